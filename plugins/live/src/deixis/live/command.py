"""`deixis live`."""

from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deixis.cli.arguments import PluginFiles, Settings
from deixis.cli.predict_inputs import refuse_video
from deixis.kit.errors import InputError
from deixis.spec.loader import load_spec
from deixis.spec.overrides import parse_settings
from deixis.spec.study import PrepareSection

if TYPE_CHECKING:
    from deixis.live.feed import Feed

WEBCAM = {"record": {"sensors": {"camera": {"use": "camera"}, "microphone": {"use": "microphone"}}}}
"""The spec where none is given."""


def live(
    spec: Annotated[
        Path | None,
        typer.Argument(
            metavar="SPEC", help="The YAML spec. Without one: the default camera and microphone."
        ),
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(
            "--model", metavar="MODEL", help="A trained model, in place of the ready one."
        ),
    ] = None,
    session: Annotated[
        Path | None,
        typer.Option("--replay", metavar="SESSION", help="Play a session in place of the sensors."),
    ] = None,
    fast: Annotated[
        bool, typer.Option("--fast", help="Replay as fast as answers come, and skip none.")
    ] = False,
    pause_s: Annotated[
        float, typer.Option(min=0.05, max=10, help="The silence that ends an utterance.")
    ] = 0.4,
    settings: Settings = None,
    plugins: PluginFiles = None,
) -> None:
    """Answer as a person speaks: which object they mean, and where it is."""
    for path, wanted in ((spec, "a spec"), (session, "a session")):
        if path is not None:
            refuse_video(path, wanted)
    default = WEBCAM if session is None else {}
    overrides = parse_settings(settings or ())
    loaded = load_spec(spec or default, overrides, plugins or ())
    record, data, section = loaded.sections.record, loaded.sections.data, loaded.sections.live
    context = {"folder": loaded.folder, "registry": loaded.registry}
    prepare = loaded.sections.prepare or PrepareSection.model_validate({}, context=context)
    if fast and session is None:
        raise InputError("--fast needs a session to --replay.")
    options = data.as_written() if data else {}
    views = [options["view"], *options.get("context", ())] if "view" in options else []

    source: AbstractContextManager[Feed]
    if session is not None:
        from deixis.inference.folder import locate_model, read_facts
        from deixis.live.replay import replay
        from deixis.live.streams import stream_of
        from deixis.sessions.manifest import read_manifest

        read_manifest(session)  # a wrong session is named before a wrong model
        needed = read_facts(locate_model(model, plugins or ())).get("streams", {}) if model else {}
        also = {stream_of(name, needed) for name in needed}
        source = nullcontext(replay(session, prepare.synchronizer.build(), not fast, also))
    elif record is not None:
        from deixis.live.sensors import from_sensors

        source = from_sensors(record)
    else:
        raise InputError(f"{spec} has no record.sensors. Add them, or --replay a session.")

    from deixis.cues.seen import CUES
    from deixis.inference.model import load
    from deixis.live.loop import answer_live
    from deixis.live.sinks import Sinks

    if spec is not None:  # its `model` and `features` are for training, but for the masker
        masker = loaded.sections.features.masker
        overrides = {"features.masker": masker.as_written() if masker else None}
    predictor = load(model, overrides=overrides, plugins=plugins or ())
    with (
        suppress(KeyboardInterrupt),
        source as feed,
        Sinks(section, feed, views) as sinks,
    ):
        answer_live(
            sinks.feed,
            predictor,
            prepare.transcriber.build() if prepare.transcriber else None,
            sinks.send,
            views=views,
            audio=prepare.audio,
            cues=options.get("cues", CUES),
            pause_s=pause_s,
            tracker=prepare.tracker.build() if prepare.tracker else None,
            on_people=sinks.previews.see,
            language=section.language.build() if section.language else None,
            reply_s=section.reply_s,
        )
