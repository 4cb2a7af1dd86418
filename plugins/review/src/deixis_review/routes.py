"""The page's files, and the JSON that it reads and writes. No path comes from a request."""

import json
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, request, send_file
from pydantic import BaseModel

from deixis import InputError
from deixis.kit import digest
from deixis.sessions import image_file
from deixis.study import Interaction, Study
from deixis_review.changes import Milliseconds
from deixis_review.desk import Change, Desk, Reversal, SaveResult
from deixis_review.errors import Held, explain_errors
from deixis_review.proposals import Proposer
from deixis_review.serving import guard
from deixis_review.sheets import cues_in, row, sheet
from deixis_review.subject import whole_sessions
from deixis_review.worklist import Show, Worklist

PAGE = Path(__file__).with_name("page")
# Windows lets its registry call scripts plain text, which browsers then refuse to run.
TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}

Json = dict[str, Any]
Preview = Callable[[Interaction, str, int], Any]
"""The pixels of a view's frame, as an export would have them."""
BlurNotes = Callable[[Interaction], Json]


class _Search(BaseModel):
    show: Show = "open"
    search: str = ""
    keep: str = ""


class _Span(BaseModel):
    start_ms: Milliseconds
    end_ms: Milliseconds


class _Edit(BaseModel):
    version: str
    change: Change


class _Undo(BaseModel):
    reversal: str


def create_app(
    study: Study,
    title: str,
    audio: str | None = None,
    proposer: Proposer | None = None,
    token: str | None = None,
    views: Collection[str] = (),
    preview: Preview | None = None,
    blur_notes: BlurNotes | None = None,
    skipped: Collection[str] = (),
    aliases: Callable[[str], str] = str,
) -> Flask:
    """`views` and `skipped` are as for `Worklist`. `aliases` gives the id in a report's link."""
    app = Flask(__name__, static_folder=None)
    guard(app, token)
    explain_errors(app)
    desk, worklist = Desk(study, audio), Worklist(study, views, skipped)
    files = {file.name: file for file in PAGE.iterdir() if file.suffix in TYPES}

    @app.before_request
    def follow_consent() -> None:
        """A withdrawal or a change of consent counts at once."""
        if request.endpoint not in ("page", "pulse"):
            _reload(study)

    def standing() -> Json:
        """What other people and programs may change while the page is open."""
        return {
            "progress": worklist.progress(),
            "failures": [*study.failures.values()],
            "versions": {"labels": study.labels_version(), "consent": _consent_version(study)},
        }

    def saved(outcome: SaveResult) -> Json:
        return {
            "sheet": sheet(outcome.subject, worklist),
            "reversal": outcome.reversal and outcome.reversal.model_dump_json(warnings=False),
            "added": outcome.added,
            "removed": outcome.removed,
            "versions": outcome.labels_versions,
            "progress": worklist.progress(),
        }

    @app.get("/")
    @app.get("/<name>")
    def page(name: str = "index.html") -> Response:
        file = files.get(name) or abort(404)
        return send_file(file, TYPES[file.suffix])

    @app.get("/api/worklist")
    def listing() -> Json:
        asked = _Search.model_validate(request.args.to_dict())
        study.refresh_all()  # another `deixis review` may have saved labels
        if asked.keep and asked.keep not in study:
            linked = (each.id for each in study.interactions if aliases(each.id) == asked.keep)
            asked.keep = next(linked, asked.keep)
        about = {
            "title": title,
            "simulated": study.simulated,
            "proposes": bool(proposer),
            "annotator": study.annotator,
            "sessions": _present(study),
        }
        return {"ids": worklist.ids(**vars(asked)), "kept": asked.keep, "study": about} | standing()

    @app.get("/api/pulse")
    def pulse() -> Json:
        """The page asks every few seconds. A withdrawal reaches it even while edits are held."""
        held = None
        try:
            _reload(study)
            study.refresh_all()
        except Held as reason:
            held = str(reason)
        return {"sessions": _present(study), "held": held} | standing()

    @app.get("/api/rows")
    def rows() -> list[Json]:
        sessions, names = whole_sessions(study), request.args.getlist("id")
        found = (study[name] if name in study else sessions.get(name) for name in names)
        return [row(each, worklist) for each in found if each]

    @app.get("/api/interactions/<name>")
    def read(name: str) -> Json:
        return sheet(desk.read(name), worklist)

    @app.patch("/api/interactions/<name>")
    def change(name: str) -> Json:
        edit = _Edit.model_validate_json(request.get_data())
        return saved(desk.change(name, edit.version, edit.change))

    @app.post("/api/undo")
    def undo() -> Json:
        asked = _Undo.model_validate_json(request.get_data())
        return saved(desk.reverse(Reversal.model_validate_json(asked.reversal)))

    @app.get("/api/interactions/<name>/proposals/<view>/<int:index>")
    def proposals(name: str, view: str, index: int) -> list[Json]:
        return proposer.propose(desk.read(name), view, index) if proposer else []

    @app.get("/api/interactions/<name>/frames/<view>/<int:index>")
    def frame(name: str, view: str, index: int) -> Response:
        """The cues travel with their picture, so that they are never drawn on another."""
        subject = desk.glance(name)
        jpeg = subject.footage.jpeg(view, index)
        if "blurred" in request.args:
            if preview is None:
                raise InputError("This server has no preview of blurring.")
            jpeg = image_file(preview(subject.interaction, view, index))
        cues = json.dumps(cues_in(subject, view, index))
        return Response(jpeg, mimetype="image/jpeg", headers={"X-Cues": cues})

    @app.get("/api/interactions/<name>/blurring")
    def blurring(name: str) -> Json:
        interaction = desk.glance(name).interaction
        return blur_notes(interaction) if blur_notes else {"flags": [], "sharp": None}

    @app.get("/api/sessions/<session>/speech")
    def speech(session: str) -> list[list[float]]:
        return [[ns / 1e6 for ns in each] for each in desk.footage(session).speech_ns]

    @app.get("/api/sessions/<session>/sound")
    def sound(session: str) -> Response:
        span = _Span.model_validate(request.args.to_dict())
        wav = desk.footage(session).wav(round(span.start_ms * 1e6), round(span.end_ms * 1e6))
        return Response(wav, mimetype="audio/wav") if wav else Response(status=204)

    return app


def _reload(study: Study) -> None:
    try:
        study.reload()
    except (InputError, OSError) as slip:
        raise Held(str(slip)) from None


def _present(study: Study) -> list[str]:
    return [name for name, each in [*study.sessions.items()] if each.path.is_dir()]


def _consent_version(study: Study) -> str:
    return digest(repr(study.participants.listed))
