"""Listens on loopback, and answers only the review page itself."""

import logging
import os
import sys
import webbrowser
from threading import Thread
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request
from waitress.server import BaseWSGIServer, create_server

from deixis import InputError
from deixis.kit import say

HOST = "127.0.0.1"
USUAL_PORT = 8360
LARGEST_BODY_BYTES = 1 << 20
HEADERS = {
    # Pictures of people stay out of the browser's cache, which `deixis withdraw` can't reach.
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def guard(app: Flask) -> None:
    """Keeps other sites, open in the same browser, from reading or changing the study."""
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_BODY_BYTES

    @app.before_request
    def refuse_strangers() -> None:
        # Any port will do, as an SSH tunnel may change it.
        if urlsplit(request.host_url).hostname not in (HOST, "localhost", "::1"):
            abort(403, f"Open this page as {HOST} or localhost.")
        own = f"http://{request.host}"
        if request.headers.get("Origin", own if request.method in ("GET", "HEAD") else "") != own:
            abort(403, "Only the review page itself may ask this.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response


def serve(app: Flask, port: int | None, browser: bool) -> None:
    """Prints the page's address, and returns on Ctrl-C."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # frames are asked for in bursts
    server = _listen(app, port)
    address = f"http://{HOST}:{server.getsockname()[1]}/"
    print(address, flush=True)
    say("Review at that address. Every edit is saved at once; Ctrl-C stops the server.")
    # Without a screen, `webbrowser` would start a text browser in this terminal.
    if browser and (sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & {*os.environ}):
        Thread(target=webbrowser.open, args=[address], daemon=True).start()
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
