"""Listens on loopback, and answers only the review page itself."""

import logging
import os
import sys
import webbrowser
from hmac import compare_digest
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request
from waitress.server import BaseWSGIServer, create_server

from deixis import InputError
from deixis.kit import say

HOST = "127.0.0.1"
USUAL_PORT = 8360
LARGEST_BODY_BYTES = 1 << 20
NO_TOKEN = (
    "Open the address that `deixis review` printed in the terminal. It holds a token, which is new "
    "each time that the command starts."
)
HEADERS = {
    # Pictures of people stay out of the browser's cache, which `deixis withdraw` can't reach.
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def guard(app: Flask, token: str | None) -> None:
    """Keeps other sites in the same browser, and other accounts on the machine, from the study.

    The `token` comes in the address at first, and from then on in a cookie.
    """
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_BODY_BYTES

    @app.before_request
    def refuse_strangers() -> None:
        # Any port will do, as an SSH tunnel may change it.
        if urlsplit(request.host_url).hostname not in (HOST, "localhost", "::1"):
            abort(403, f"Open this page as {HOST} or localhost.")
        own = f"http://{request.host}"
        if request.headers.get("Origin", own if request.method in ("GET", "HEAD") else "") != own:
            abort(403, "Only the review page itself may ask this.")
        offered = (
            request.args.get("token", ""),
            request.cookies.get(_cookie(), ""),
            request.headers.get("Authorization", "").removeprefix("token "),
        )
        if token and not any(compare_digest(each.encode(), token.encode()) for each in offered):
            abort(403, NO_TOKEN)

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        if token and response.status_code != 403 and request.args.get("token") == token:
            # Lax, so that a link in a report opens the page. Only the page itself may write.
            response.set_cookie(_cookie(), token, httponly=True, samesite="Lax")
        return response


def _cookie() -> str:
    """Browsers share cookies between ports, and two studies may be open at once."""
    return f"deixis-review-{urlsplit(request.host_url).port}"


def serve(app: Flask, token: str, port: int | None, browser: bool) -> None:
    """Prints the page's address, and returns on Ctrl-C."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # frames are asked for in bursts
    server = _listen(app, port)
    address = f"http://{HOST}:{server.getsockname()[1]}/?token={token}"
    print(address, flush=True)
    say("Review at that address. Every edit is saved at once; Ctrl-C stops the server.")
    with TemporaryDirectory(prefix="deixis-review-") as private:
        # Without a screen, `webbrowser` would start a text browser in this terminal.
        if browser and (sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & {*os.environ}):
            # Every account can read a browser's command line, so the token goes through a file.
            redirect = Path(private, "open.html")
            redirect.write_text(f'<meta http-equiv="refresh" content="0;url={address}">')
            Thread(target=webbrowser.open, args=[redirect.as_uri()], daemon=True).start()
        server.run()


def _listen(app: Flask, port: int | None) -> BaseWSGIServer:
    try:
        server = create_server(
            app,
            host=HOST,
            port=USUAL_PORT if port is None else port,
            threads=8,
            max_request_body_size=LARGEST_BODY_BYTES,
        )
    except OSError as error:
        if port is None:
            return _listen(app, 0)
        raise InputError(f"--port {port}: {error.strerror}. Choose another.") from None
    assert isinstance(server, BaseWSGIServer)
    return server
