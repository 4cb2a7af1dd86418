"""Opens the server's socket, and says where it can be reached."""

import ipaddress
import socket
import ssl
from pathlib import Path

from aiohttp import web

from deixis import InputError
from deixis.kit import say, warn


def listen(host: str, port: int) -> socket.socket:
    if not host.strip():  # to a socket, that means every network
        raise InputError("--host is empty. Give an address, such as 127.0.0.1.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        raise InputError(
            f"Can't listen on {host}, port {port} ({error}). Choose another --host or --port."
        ) from None


def tls_context(certificate: Path) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate)
    except OSError as error:
        raise InputError(
            f"--certificate {certificate}: expected one PEM file with both the certificate and its "
            f"key ({error.strerror})."
        ) from None
    return context


def run(
    app: web.Application, listener: socket.socket, tls: ssl.SSLContext | None, token: str | None
) -> None:
    """Prints the page's address, with the `token` if one is given, and returns on Ctrl+C."""
    host, port = listener.getsockname()[:2]
    address = ipaddress.ip_address(host)
    if not address.is_loopback and not tls:
        warn("Without --certificate, others on the network can read the token and the images.")
    name = f"[{host}]" if address.version == 6 else host
    name = socket.gethostname() if address.is_unspecified else name
    # A browser keeps what follows "#" to itself.
    page = f"{'https' if tls else 'http'}://{name}:{port}/{f'#token={token}' if token else ''}"

    def announce(_: str) -> None:
        print(page, flush=True)
        say("Open that address to try it. The API is described at /openapi.json. Ctrl+C stops.")

    web.run_app(
        app,
        sock=listener,
        ssl_context=tls,
        print=announce,
        access_log=None,
        handler_cancellation=True,  # a client that has gone leaves the queue
        shutdown_timeout=1,
    )
