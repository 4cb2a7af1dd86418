"""The API's description, in OpenAPI 3.1."""

from importlib.metadata import version
from typing import Any, get_args

from deixis.predictions import Decision, Intent, Role
from deixis_serve import limits
from deixis_serve.form import Form

Schema = dict[str, Any]

REFUSALS = {
    400: "The form can't be used, such as for a file that is no image, an image of more than "
    f"{limits.MOST_PIXELS:,} pixels, or a clip of more than {limits.LONGEST_CLIP_S} s.",
    401: "The token is missing or wrong.",
    404: "The conversation is unknown, or has expired.",
    408: f"The upload took more than {limits.UPLOAD_S} s.",
    413: f"The request has more than {limits.LARGEST_BODY_BYTES >> 20} MiB.",
    415: "The body isn't multipart/form-data.",
    503: f"{limits.MOST_WAITING} requests are waiting already.",
}


def description() -> Schema:
    responses = {str(status): _json("Error", cause) for status, cause in REFUSALS.items()}
    form = {"multipart/form-data": {"schema": _named("Form")}}
    predict = {
        "operationId": "predict",
        "summary": "Say which object a sentence means.",
        "requestBody": {"required": True, "content": form},
        "responses": {"200": _json("Answer", "What `deixis predict --json` prints."), **responses},
    }
    error = {"type": "object", "properties": {"error": _of("string", "The cause.")}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Deixis", "version": version("deixis-serve")},
        "security": [{"token": []}],
        "paths": {"/v1/predict": {"post": predict}},
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": {"Form": Form.model_json_schema(), "Answer": _answer(), "Error": error},
        },
    }


def _answer() -> Schema:
    rle = {"size": _numbers(2, "The height and the width."), "counts": _of("string", "The runs.")}
    properties = {
        "decision": _one_of(Decision, "Only `act` lets a robot move."),
        "question": _of("string", "With `ask`: what to say."),
        "intent": _one_of(Intent, "What the speaker does with the sentence."),
        "verb": _of("string", "What is to be done, or not done."),
        "box": _numbers(4, "x1, y1, x2, y2 in pixels of the upright image."),
        "score": _of("number", "The probability that this object is meant."),
        "presence": _of("number", "The probability that the image holds what the words name."),
        "name": _of("string", "A plain name for the object, where that is sure."),
        "object_id": _of("integer", "In a conversation, it lasts while the object is in view."),
        "mask": _of("object", "In COCO's run-length encoding.") | {"properties": rle},
        "point_mm": _numbers(3, "Given depth, where the object is in the camera's frame."),
        "size_mm": _numbers(3, "Given depth, its size along the camera's axes."),
        "points_mm": _list(_numbers(3, "A point."), "Given depth and `mask`, the object's points."),
        "point_px": _numbers(2, "A free spot, which has no box."),
        "role": _one_of(Role, "What this reference is to the verb."),
        "references": _list(_named("Answer"), "Each object and destination, if there are several."),
        "alternatives": _list(_named("Answer"), "The next likeliest objects."),
        "rays": _list({"type": "array"}, "x0, y0, x1, y1 and the source of each ray."),
        "notes": _list({"type": "string"}, "What the model had to go without."),
        "transcript": _of("string", "The words of the `sound`."),
        "conversation": _of("string", "The id to send with the next request."),
    }
    return {"type": "object", "required": ["score"], "properties": properties}


def _of(kind: str, meaning: str) -> Schema:
    return {"type": [kind, "null"], "description": meaning}


def _one_of(literal: object, meaning: str) -> Schema:
    return {"enum": [*get_args(literal), None], "description": meaning}


def _list(item: Schema, meaning: str) -> Schema:
    return {"type": "array", "items": item, "description": meaning}


def _numbers(count: int, meaning: str) -> Schema:
    return _list({"type": "number"}, meaning) | {"minItems": count, "maxItems": count}


def _named(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def _json(name: str, meaning: str) -> Schema:
    return {"description": meaning, "content": {"application/json": {"schema": _named(name)}}}
