"""`deixis predict`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from deixis.cli import predict_inputs as inputs
from deixis.cli.arguments import AnyModel, AsJson, PluginFiles, Settings
from deixis.kit.errors import InputError
from deixis.kit.files import whole
from deixis.kit.progress import warn
from deixis.predictions import Prediction
from deixis.samples import Perspective, Sample
from deixis.spec.overrides import parse_settings

DRAWN_AS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
FILMED_AS = (".mp4", ".mov", ".mkv")


def predict(
    model: AnyModel = None,
    text: Annotated[
        str | None, typer.Option(help="The sentence or the question. A --video may speak it.")
    ] = None,
    image: Annotated[Path | None, typer.Option(metavar="FILE", help="The picture.")] = None,
    video: Annotated[
        Path | None,
        typer.Option(metavar="CLIP", help="Answer each utterance of a video, or else --text."),
    ] = None,
    choices: Annotated[
        list[str] | None,
        typer.Option("--choice", metavar="TEXT", help="An option of the question; repeatable."),
    ] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="X0,Y0,X1,Y1", help="Pointing: its origin, then a point.")
    ] = None,
    pointing: Annotated[
        bool, typer.Option(help="Without --ray, look in the picture for someone who points.")
    ] = True,
    gaze: Annotated[str | None, typer.Option(metavar="X,Y", help="The point looked at.")] = None,
    perspective: Annotated[
        Perspective | None, typer.Option(help="Whose left and right, unless the text says.")
    ] = None,
    depth: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Depth, aligned with the image: a PNG, TIFF or .npy."),
    ] = None,
    intrinsics: Annotated[
        str | None,
        typer.Option(
            metavar="FILE|FX,FY,CX,CY",
            help="The camera, for --depth; by default a file such as intrinsics.json beside it.",
        ),
    ] = None,
    depth_unit_mm: Annotated[
        float | None,
        typer.Option(
            metavar="MM", min=1e-6, help="A depth value of 1; by default 1 mm, or 1 m in floats."
        ),
    ] = None,
    context: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Another view; repeatable.")
    ] = None,
    streams: Annotated[
        list[str] | None,
        typer.Option(
            "--stream",
            metavar="NAME=VALUE",
            help="An array of the model's data.streams: numbers, a .npy file or an image.",
        ),
    ] = None,
    draw: Annotated[
        Path | None,
        typer.Option(metavar="OUT.png|OUT.mp4", help="Save the picture or video, with answers."),
    ] = None,
    mask: Annotated[
        Path | None,
        typer.Option(metavar="OUT.png", help="Save the object's mask, and add it to the JSON."),
    ] = None,
    as_json: AsJson = False,
    settings: Settings = None,
    plugins: PluginFiles = None,
) -> None:
    """Say which object is meant. Without MODEL, the ready model answers, with no training."""
    if model is not None:
        inputs.check_model(model)
    if depth is None and intrinsics is not None:
        raise InputError(inputs.NEEDS_BOTH)
    overrides = parse_settings(settings or ())

    if video is not None:
        for_images: dict[str, object] = {"--image": image, "--mask": mask, "--choice": choices}
        for_images |= {"--ray": ray, "--gaze": gaze, "--perspective": perspective}
        _check_video(video, draw, for_images | {"--context": context, "--stream": streams})

        from deixis.live.video import Clip, print_answers

        clip = Clip(video, depth, intrinsics, depth_unit_mm)
        print_answers(clip, text, model, overrides, plugins or (), pointing, draw, as_json)
        return

    if text is None:
        raise InputError("Give the sentence as --text, or a --video in which it is spoken.")
    given: dict[str, Any] = {
        "choices": choices or (),
        "ray": inputs.numbers_of("--ray", ray, 4),
        "gaze": inputs.numbers_of("--gaze", gaze, 2),
        "pointing": pointing,
        "perspective": perspective,
        "context": context or (),
        "streams": dict(map(inputs.read_stream, streams or ())),
        "mask": mask is not None,
    }
    _check_files(image, depth, draw, mask)

    from deixis.inference.model import load
    from deixis.inference.sentences import check_text
    from deixis.inference.wording import in_words
    from deixis.samples.pictures import open_image

    check_text(text)
    pixels = None if image is None else open_image(image)
    if pixels and depth:
        given |= inputs.read_depth(depth, intrinsics, depth_unit_mm, pixels.size)
    predictor = load(model, overrides=overrides, plugins=plugins or ())
    prediction = predictor.predict(pixels, text, **given)
    for note in prediction.notes:
        warn(note)
    if draw is not None:
        with whole(draw) as draft:
            prediction.draw().save(draft, DRAWN_AS[draw.suffix.lower()])
    if pixels and mask:
        _save_mask(prediction, pixels.size, mask)
    question = Sample(id="", image=None, text=text, choices=tuple(choices or ()))
    if as_json:
        print(json.dumps(prediction.to_json()))
    else:
        print(in_words(prediction, question, predictor.task))


def _check_video(video: Path, draw: Path | None, for_images: dict[str, object]) -> None:
    for option, value in for_images.items():
        if value:
            raise InputError(f"{option} is for one picture, and can't go with --video.")
    if inputs.media_type(video) == "image":
        raise InputError(f"{video} is a picture, not a video. Give it as --image.")
    if draw is not None:
        inputs.check_output("--draw", draw, FILMED_AS, {"--video": video})


def _check_files(
    image: Path | None, depth: Path | None, draw: Path | None, mask: Path | None
) -> None:
    if image is None:
        for option, path in {"--depth": depth, "--draw": draw, "--mask": mask}.items():
            if path is not None:
                raise InputError(f"{option} needs an --image.")
        return
    inputs.refuse_video(image, "a picture")
    sources = {"--image": image, "--depth": depth}
    if draw is not None:
        inputs.check_output("--draw", draw, DRAWN_AS, sources)
    if mask is not None:
        inputs.check_output("--mask", mask, [".png"], sources | {"--draw": draw})


def _save_mask(prediction: Prediction, size_px: tuple[int, int], path: Path) -> None:
    """White on the object. With no object it is all black, so that no earlier mask is left."""
    from PIL import Image

    if prediction.mask is not None:
        image = Image.fromarray(prediction.mask).convert("L")
    elif prediction.box is None or prediction.decision == "absent":
        image = Image.new("L", size_px)
    else:
        raise InputError(f"--mask {path} was not written, as the masker can't be used.")
    with whole(path) as draft:
        image.save(draft, "PNG")
