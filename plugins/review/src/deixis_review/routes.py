"""The page's files, and the JSON that it reads and writes. No path comes from a request."""

import json
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, request, send_file
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import HTTPException

from deixis import InputError
from deixis.study import OPEN_SESSIONS, Conflict, Study
from deixis_review.changes import Change, Milliseconds
from deixis_review.desk import Desk
from deixis_review.footage import Footage
from deixis_review.proposals import Proposer
from deixis_review.serving import guard
from deixis_review.sheets import row, sheet
from deixis_review.subject import Subject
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
    version: str
    snapshot: str


def create_app(
    study: Study,
    title: str,
    audio: str | None = None,
    proposer: Proposer | None = None,
    token: str | None = None,
) -> Flask:
    app = Flask(__name__, static_folder=None)
    guard(app, token)
    app.before_request(study.reload)  # a withdrawal or a change of consent counts at once
    _explain_errors(app)
    desk, worklist = Desk(study), Worklist(study)
    files = {file.name: file for file in PAGE.iterdir() if file.suffix in TYPES}
    opened = lru_cache(OPEN_SESSIONS)(Footage)

    def footage(session: str) -> Footage:
        return opened(desk.timeline(session), audio)

    def saved(subject: Subject) -> Json:
        return {"sheet": sheet(subject, study), "progress": worklist.progress()}

    @app.get("/")
    @app.get("/<name>")
    def page(name: str = "index.html") -> Response:
        file = files.get(name) or abort(404)
        return send_file(file, TYPES[file.suffix])

    @app.get("/api/worklist")
    def listing() -> Json:
        return {
            "ids": worklist.ids(**vars(_Search.model_validate(request.args.to_dict()))),
            "progress": worklist.progress(),
            "study": {"title": title, "simulated": study.simulated, "proposes": bool(proposer)},
        }

    @app.get("/api/rows")
    def rows() -> list[Json]:
        return [row(study[name]) for name in request.args.getlist("id") if name in study]

    @app.get("/api/interactions/<name>")
    def read(name: str) -> Json:
        return sheet(desk.read(name), study)

    @app.patch("/api/interactions/<name>")
    def change(name: str) -> Json:
        edit = _Edit.model_validate_json(request.get_data())
        return saved(desk.change(name, edit.version, edit.change))

    @app.put("/api/interactions/<name>")
    def restore(name: str) -> Json:
        undo = _Undo.model_validate_json(request.get_data())
        return saved(desk.restore(name, undo.version, undo.snapshot))

    @app.get("/api/interactions/<name>/proposals/<view>/<int:index>")
    def proposals(name: str, view: str, index: int) -> list[Json]:
        subject = desk.read(name)
        cues = footage(subject.interaction.session).cues
        return proposer.propose(subject, cues, view, index) if proposer else []

    @app.get("/api/sessions/<session>/frames/<view>/<int:index>")
    def frame(session: str, view: str, index: int) -> Response:
        """The cues travel with their picture, so that they are never drawn on another."""
        jpeg, seen = footage(session).jpeg(view, index), footage(session).cues.at(view, index)
        cues = json.dumps(asdict(seen.cues) | {"lacks": seen.lacks})
        return Response(jpeg, mimetype="image/jpeg", headers={"X-Cues": cues})

    @app.get("/api/sessions/<session>/sound")
    def sound(session: str) -> Response:
        span = _Span.model_validate(request.args.to_dict())
        wav = footage(session).wav(round(span.start_ms * 1e6), round(span.end_ms * 1e6))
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
