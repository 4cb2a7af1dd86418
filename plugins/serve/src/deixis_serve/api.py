"""The routes, and the guards before them. Only the page and the API's description need no token."""

import asyncio
import logging
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from hmac import compare_digest
from pathlib import Path

from aiohttp import BodyPartReader, web
from aiohttp.http_exceptions import HttpProcessingError
from aiohttp.typedefs import Handler
from pydantic import ValidationError

from deixis import InputError
from deixis.kit import problems_of, suggest
from deixis_serve.answering import Answerer
from deixis_serve.conversations import UnknownConversation
from deixis_serve.form import Form
from deixis_serve.limits import LARGEST_BODY_BYTES, MOST_WAITING, UPLOAD_S
from deixis_serve.openapi import description

PAGE = Path(__file__).with_name("page")
TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
ADVICE = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}
CHUNK_BYTES = 1 << 18
TIDY_EVERY_S = 30


class Refusal(Exception):
    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


class Api:
    """Requests are read side by side, and answered one at a time, in the order of their coming."""

    def __init__(self, answerer: Answerer, token: str) -> None:
        self._answerer, self._token = answerer, token
        self._worker = ThreadPoolExecutor(1)
        self._admitted = 0

    async def predict(self, request: web.Request) -> web.Response:
        self._check_token(request)
        if (request.content_length or 0) > LARGEST_BODY_BYTES:
            raise _too_large()
        if self._admitted > MOST_WAITING:
            raise Refusal(503, f"The server is busy, and {MOST_WAITING} requests wait. Try again.")
        self._admitted += 1
        try:
            form = await _read_form(request)
            answer = await asyncio.wrap_future(self._worker.submit(self._answerer.answer, form))
        finally:
            self._admitted -= 1
        return web.json_response(answer)

    async def tidying(self, _: web.Application) -> AsyncIterator[None]:
        """Lets go of an idle conversation's image even if no other request comes."""

        async def tidy() -> None:
            while True:
                await asyncio.sleep(TIDY_EVERY_S)
                self._worker.submit(self._answerer.conversations.forget_old)

        task = asyncio.create_task(tidy())
        yield
        task.cancel()
        self._worker.shutdown(wait=False, cancel_futures=True)

    def _check_token(self, request: web.Request) -> None:
        scheme, _, offered = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise Refusal(401, "The token is missing. Send `Authorization: Bearer TOKEN`.")
        if not (offered.isascii() and compare_digest(offered.strip(), self._token)):
            raise Refusal(401, "The token is wrong.")


def create_app(answerer: Answerer, token: str) -> web.Application:
    api = Api(answerer, token)
    app = web.Application(middlewares=[_errors_as_json], handler_args={"auto_decompress": False})
    app.cleanup_ctx.append(api.tidying)
    app.router.add_post("/v1/predict", api.predict)
    app.router.add_get("/openapi.json", _openapi)
    app.router.add_get("/", _page)
    app.router.add_get("/page/{name}", _page)
    return app


async def _openapi(_: web.Request) -> web.Response:
    return web.json_response(description())


async def _page(request: web.Request) -> web.Response:
    files = {file.name: file for file in PAGE.iterdir() if file.suffix in TYPES}
    file = files.get(request.match_info.get("name", "index.html"))
    if file is None:
        raise web.HTTPNotFound
    return web.Response(body=file.read_bytes(), content_type=TYPES[file.suffix], charset="utf-8")


@web.middleware
async def _errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        response = await handler(request)
    except Refusal as refusal:
        response = _error(refusal.status, str(refusal))
    except InputError as error:
        response = _error(400, str(error))
    except UnknownConversation as error:
        response = _error(404, str(error))
    except web.HTTPException as error:
        response = _error(error.status, f"{error.reason}. The API is POST /v1/predict.")
    except Exception:
        logging.getLogger(__name__).exception("A request failed")
        response = _error(500, "The server failed. Its terminal shows why.")
    response.headers.update(HEADERS)
    return response


def _error(status: int, cause: str) -> web.Response:
    return web.json_response({"error": cause}, status=status, headers=ADVICE.get(status))


def _too_large() -> Refusal:
    return Refusal(413, f"The request is too large. The limit is {LARGEST_BODY_BYTES >> 20} MiB.")


async def _read_form(request: web.Request) -> Form:
    if request.content_type != "multipart/form-data":
        raise Refusal(415, "Send a form as multipart/form-data, as `curl -F` does.")
    try:
        async with asyncio.timeout(UPLOAD_S):
            fields = await _read_fields(request)
    except TimeoutError:
        raise Refusal(408, f"The upload took more than {UPLOAD_S} s.") from None
    except (ValueError, RuntimeError, AssertionError, HttpProcessingError) as error:
        raise InputError(f"The form is malformed ({error}).") from None
    try:
        return Form.model_validate(fields)
    except ValidationError as error:
        raise InputError(*problems_of(error)) from None


async def _read_fields(request: web.Request) -> dict[str, bytes]:
    """In memory. aiohttp's own `post` would write files to the disk."""
    fields: dict[str, bytes] = {}
    async for part in await request.multipart():
        if not isinstance(part, BodyPartReader) or not part.name:
            raise ValueError("a part of it has no name")
        if part.name not in Form.model_fields:
            advice = suggest(part.name[:80], Form.model_fields)
            raise InputError(f'The form has no field "{part.name[:80]}". {advice}')
        if part.name in fields:
            raise InputError(f"The form has `{part.name}` twice.")
        chunks = []
        while not part.at_eof():
            chunks.append(await part.read_chunk(CHUNK_BYTES))
            if request.content.total_bytes > LARGEST_BODY_BYTES:
                raise _too_large()
        fields[part.name] = b"".join(chunks)
    return fields
