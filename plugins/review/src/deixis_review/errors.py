"""What the server answers when it can't do what was asked: JSON to the page, words to a person."""

from html import escape

from flask import Flask, Response, jsonify, request
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from deixis import InputError
from deixis.study import Conflict

PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Deixis review</title>
<h1>The review page can't be opened</h1>
<p>{why}</p>
</html>
"""


class Held(Exception):
    """The participants file can't be read. The page keeps its edits, and asks until it can."""


def explain_errors(app: Flask) -> None:
    @app.errorhandler(InputError)
    def refused(error: InputError) -> tuple[Response, int]:
        return _explained(str(error)), 409 if isinstance(error, Conflict) else 422

    @app.errorhandler(Held)
    def held(error: Held) -> tuple[Response, int]:
        return _explained(str(error)), 503

    @app.errorhandler(ValidationError)
    def malformed(error: ValidationError) -> tuple[Response, int]:
        problem = error.errors()[0]
        return _explained(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}."), 400

    @app.errorhandler(OSError)
    def unwritable(error: OSError) -> tuple[Response, int]:
        return _explained(str(error)), 500

    @app.errorhandler(HTTPException)
    def other(error: HTTPException) -> tuple[Response, int]:
        return _explained(str(error.description)), error.code or 500


def _explained(why: str) -> Response:
    is_for_person = "text/html" in request.headers.get("Accept", "")
    if request.path.startswith("/api/") and not is_for_person:
        return jsonify(error=why)
    return Response(PAGE.format(why=escape(why)), mimetype="text/html")
