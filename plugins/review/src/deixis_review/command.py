"""`deixis review`."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path
from secrets import token_urlsafe
from typing import Annotated

import typer

import deixis
from deixis import InputError
from deixis.cli import PluginFiles, Settings, SpecFile, open_spec
from deixis.kit import say
from deixis.plugins import how_to_install


def review(
    spec: SpecFile,
    annotator: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Label as this person, blind to others' labels and to proposals."
        ),
    ] = None,
    share: Annotated[
        float,
        typer.Option(min=0, max=1, help="List only this random share of the interactions."),
    ] = 1.0,
    seed: Annotated[int, typer.Option(help="Decides which interactions --share lists.")] = 0,
    model: Annotated[
        Path | None,
        typer.Option(
            "--model", metavar="MODEL", help="Propose boxes with this, not the ready model."
        ),
    ] = None,
    zero_shot: Annotated[
        bool, typer.Option("--zero-shot", help="Propose boxes with the spec's detector, untrained.")
    ] = False,
    propose: Annotated[bool, typer.Option(help="Let a model propose boxes.")] = True,
    propose_all: Annotated[
        bool,
        typer.Option(
            "--propose-all", help="Store a proposal for every frame without a box, then exit."
        ),
    ] = False,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="By default 8360, or else any free one."),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    settings: Settings = None,
    plugins: PluginFiles = None,
) -> None:
    """Check and label a study's interactions in a local web page."""
    if model and zero_shot:
        raise InputError("Give either --model or --zero-shot, not both.")
    if not propose and (model or zero_shot or propose_all):
        raise InputError("--no-propose can't go with --model, --zero-shot or --propose-all.")
    if annotator is not None and (model or zero_shot or propose_all):
        raise InputError(
            "An annotator works without proposals, so --annotator can't go with --model, "
            "--zero-shot or --propose-all."
        )
    if not share > 0:
        raise InputError("--share must be above 0. A fifth of the interactions is 0.2.")
    if model and not find_spec("torch"):
        raise InputError(f"--model needs torch: {how_to_install('plugins/learn')}.")
    # Training's sections are left unchecked, so that a laptop without torch can review.
    loaded = open_spec(spec, settings, plugins, ("study", "prepare", "release", "executor"))

    from deixis.inference import READY
    from deixis.prepare import prepare
    from deixis.study import in_share
    from deixis_review.proposals import Proposer, store_proposals

    with loaded.sections.executor.build() as executor:
        study = prepare(loaded, executor)
    everything = {each.id for each in study.interactions}
    skipped = everything - in_share(everything, share, seed)
    if annotator is not None:
        study, propose = study.as_annotator(annotator), False
        say(f"{study.annotator} has labelled {len(study.labelled())} interactions so far.")
    proposer = None
    if model:
        proposer = Proposer.trained(model, plugins or ())
    elif zero_shot:
        proposer = Proposer.zero_shot(open_spec(spec, settings, plugins))
    elif propose_all:
        proposer = Proposer(deixis.load(plugins=plugins or ()), READY)
    elif propose and READY in (p.component.name for p in loaded.registry.of_kind("predictor")):
        proposer = Proposer(None, READY)
    if proposer and propose_all:
        print(f"Stored {store_proposals(study, proposer)} proposals.")
        return

    from deixis.contracts.exporter import blurred_frame, undated_id
    from deixis_review.blurring import blur_notes
    from deixis_review.routes import create_app
    from deixis_review.serving import serve

    audio = loaded.sections.prepare.audio if loaded.sections.prepare else None
    token = token_urlsafe(24)
    views = _trained_views(spec, settings, plugins)
    preview = partial(blurred_frame, loaded, study)
    aliases = partial(undated_id, secret=loaded.locations.identity())
    notes = partial(blur_notes, loaded, study)
    app = create_app(
        study, loaded.folder.name, audio, proposer, token, views, preview, notes, skipped, aliases
    )
    serve(app, token, port, browser)


def _trained_views(spec: Path, settings: Settings, plugins: PluginFiles) -> list[str]:
    """Those in which the spec's `data` needs a box. A fault in `data` doesn't stop a review."""
    try:
        cells = open_spec(spec, settings, plugins, ("study", "prepare", "data")).cells
    except InputError:
        return []
    parts = (cell.sections.data for cell in cells)
    options = (part.options for part in parts if part and "sessions" in part.component.needs)
    return sorted({each.view for each in options if hasattr(each, "view")})
