"""`deixis predict`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from deixis.cli.arguments import AsJson, PluginFiles, Settings
from deixis.kit.errors import InputError
from deixis.kit.files import whole
from deixis.kit.progress import warn
from deixis.predictions import Alternative, Prediction
from deixis.samples import Perspective, Sample
from deixis.spec.overrides import parse_settings

DRAWN_AS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
NEEDS_BOTH = "A 3D point needs both --depth and --intrinsics."


def predict(
    text: Annotated[str, typer.Option(help="The referring expression, or the question.")],
    model: Annotated[
        Path | None,
        typer.Argument(
            metavar="MODEL", help="A trained model's folder; by default the ready model."
        ),
    ] = None,
    image: Annotated[Path | None, typer.Option(metavar="FILE", help="The picture.")] = None,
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
        Path | None, typer.Option(metavar="OUT.png", help="Save the picture with the answer on it.")
    ] = None,
    as_json: AsJson = False,
    settings: Settings = None,
    plugins: PluginFiles = None,
) -> None:
    """Say which object is meant. Without MODEL, the ready model answers, with no training."""
    ray_px, gaze_px = _numbers("--ray", ray, 4), _numbers("--gaze", gaze, 2)
    if depth is None and intrinsics is not None:
        raise InputError(NEEDS_BOTH)
    if model is not None:
        _check_model(model)
    if draw is not None:
        _check_drawing(draw, image)

    from deixis.samples.pictures import open_image

    pixels = None if image is None else open_image(image)
    depth_mm, camera = None, None
    if pixels and depth:
        depth_mm, camera = _read_depth(depth, intrinsics, depth_unit_mm, pixels.size)
    arrays = dict(map(_read_stream, streams or ()))

    from deixis.inference.model import load

    predictor = load(model, overrides=parse_settings(settings or ()), plugins=plugins or ())
    prediction = predictor.predict(
        pixels,
        text,
        choices=choices or (),
        ray=ray_px,
        gaze=gaze_px,
        pointing=pointing,
        perspective=perspective,
        context=context or (),
        depth=depth_mm,
        camera=camera,
        streams=arrays,
    )
    for note in prediction.notes:
        warn(note)
    if draw is not None:
        with whole(draw) as draft:
            prediction.draw().save(draft, DRAWN_AS[draw.suffix.lower()])
    if as_json:
        print(json.dumps(prediction.to_json()))
        return
    question = Sample(id="", image=None, text=text, choices=tuple(choices or ()))
    answers: list[Prediction | Alternative] = [prediction, *prediction.alternatives]
    for answer in answers:
        given = predictor.task.answer(answer)
        shown = "no answer" if given is None else predictor.task.describe(given, question)
        score = "" if answer.score is None else f" (score {answer.score:.2f})"
        print(f"{'' if answer is prediction else 'or '}{shown}{score}")
        if answer is prediction and prediction.point_mm:
            print("at " + ", ".join(f"{mm:.0f}" for mm in prediction.point_mm) + " mm")
    print(": ".join(filter(None, (prediction.decision, prediction.question))))


def _check_model(path: Path) -> None:
    """Any stray word of the command becomes MODEL."""
    if path.is_file():
        raise InputError(
            f"{path} is a file, but MODEL is a trained model's folder. "
            "Give a picture as `--image FILE`."
        )
    if not path.exists():
        raise InputError(
            f"{path}: no such model's folder. A run's results.json names the folder of each "
            "model. If this is a word of --text, put the text in quotes."
        )


def _check_drawing(path: Path, image: Path | None) -> None:
    if image is None:
        raise InputError("--draw needs an --image to draw on.")
    if path.suffix.lower() not in DRAWN_AS or path.is_dir():
        raise InputError(f"--draw {path}: expected the name of a .png or .jpg file.")
    if path.exists() and image.exists() and path.samefile(image):
        raise InputError(f"--draw {path} would overwrite the --image. Choose another name.")


def _read_depth(
    path: Path, intrinsics: str | None, unit_mm: float | None, size_px: tuple[int, int]
) -> tuple[Any, Any]:
    from deixis.geometry import intrinsics_beside, read_rgbd

    given = intrinsics or intrinsics_beside(path.parent, "--intrinsics")
    if given is None:
        raise InputError(NEEDS_BOTH)
    return read_rgbd(path, given, size_px, unit_mm, ("--intrinsics", "--depth-unit-mm"))


def _read_stream(given: str) -> tuple[str, Any]:
    from deixis.samples.streams import read_step

    name, _, value = (part.strip() for part in given.partition("="))
    if not value:
        raise InputError(f'--stream: expected NAME=VALUE, not "{given}".')
    try:
        return name, read_step(value, Path())
    except InputError as error:
        raise InputError(f"--stream {name}: {error}.") from None


def _numbers(option: str, text: str | None, count: int) -> list[float] | None:
    if text is None:
        return None
    try:
        numbers = [float(number) for number in text.strip("()[] ").split(",")]
    except ValueError:
        numbers = []
    if len(numbers) != count:
        raise InputError(f'{option}: expected {count} numbers with commas between, not "{text}".')
    return numbers
