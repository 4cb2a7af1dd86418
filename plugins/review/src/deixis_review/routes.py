"""The page's files, and the JSON that it reads and writes. No path comes from a request."""

import json
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, request, send_file
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import HTTPException

from deixis import InputError
from deixis.sessions import image_file
from deixis.study import Conflict, Interaction, Study
from deixis_review.changes import Milliseconds
from deixis_review.desk import Change, Desk, Reversal, SaveResult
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
) -> Flask:
    app = Flask(__name__, static_folder=None)
    guard(app, token)
    app.before_request(study.reload)  # a withdrawal or a change of consent counts at once
    _explain_errors(app)
    desk, worklist = Desk(study, audio), Worklist(study, views)
    files = {file.name: file for file in PAGE.iterdir() if file.suffix in TYPES}

    def saved(outcome: SaveResult) -> Json:
        return {
            "sheet": sheet(outcome.subject, worklist),
            "reversal": outcome.reversal and outcome.reversal.model_dump_json(warnings=False),
            "added": outcome.added,
            "removed": outcome.removed,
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
        if asked.search.strip() and not worklist.ids(asked.show, asked.search):
            asked.show = "all" if worklist.ids("all", asked.search) else asked.show
        return {
            "ids": worklist.ids(**vars(asked)),
            "show": asked.show,
            "progress": worklist.progress(),
            "failures": [*study.failures.values()],
            "study": {"title": title, "simulated": study.simulated, "proposes": bool(proposer)},
        }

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

    @app.get("/api/sessions/<session>/speech")
    def speech(session: str) -> list[list[float]]:
        return [[ns / 1e6 for ns in each] for each in desk.footage(session).speech_ns]

    @app.get("/api/sessions/<session>/sound")
    def sound(session: str) -> Response:
        span = _Span.model_validate(request.args.to_dict())
        wav = desk.footage(session).wav(round(span.start_ms * 1e6), round(span.end_ms * 1e6))
        return Response(wav, mimetype="audio/wav") if wav else Response(status=204)

    return app


def _explain_errors(app: Flask) -> None:
    @app.errorhandler(InputError)
    def refused(error: InputError) -> tuple[Json, int]:
        return {"error": str(error)}, 409 if isinstance(error, Conflict) else 422

    @app.errorhandler(ValidationError)
    def malformed(error: ValidationError) -> tuple[Json, int]:
        problem = error.errors()[0]
        return {"error": f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}."}, 400

    @app.errorhandler(OSError)
    def unwritable(error: OSError) -> tuple[Json, int]:
        return {"error": str(error)}, 500

    @app.errorhandler(HTTPException)
    def other(error: HTTPException) -> tuple[Json, int]:
        return {"error": error.description}, error.code or 500
