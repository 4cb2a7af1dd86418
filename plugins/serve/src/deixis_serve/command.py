"""`deixis serve`."""

import os
from pathlib import Path
from secrets import token_urlsafe
from typing import Annotated

import typer

from deixis import InputError
from deixis.cli import AnyModel, PluginFiles, Settings, parse_settings

USUAL_PORT = 8361


def serve(
    model: AnyModel = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen; 0.0.0.0 is every network.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = USUAL_PORT,
    certificate: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Use HTTPS, with this PEM of a certificate and its key."),
    ] = None,
    settings: Settings = None,
    plugins: PluginFiles = None,
) -> None:
    """Answer over HTTP, and show a page for trying it. Clients need the token in DEIXIS_TOKEN.

    If that isn't set, a token is made up and printed.
    """
    given_token = os.environ.get("DEIXIS_TOKEN", "").strip()
    if not (given_token.isascii() and given_token.isprintable()):
        raise InputError("DEIXIS_TOKEN goes into an HTTP header, so it must be plain ASCII.")
    token = given_token or token_urlsafe(24)

    from deixis.spec import load_spec
    from deixis_serve.answering import Answerer
    from deixis_serve.api import create_app
    from deixis_serve.listening import listen, run, tls_context

    overrides = parse_settings(settings or ())
    prepare = load_spec({"prepare": {}}, overrides, plugins or (), ("prepare",)).sections.prepare
    tls = tls_context(certificate) if certificate else None
    with listen(host, port) as listener:  # a port that is taken is named before the model loads
        from deixis import load

        predictor = load(model, overrides=overrides, plugins=plugins or ())
        answerer = Answerer(predictor, prepare.transcriber if prepare else None)
        answerer.warm_up()
        run(create_app(answerer, token), listener, tls, None if given_token else token)
