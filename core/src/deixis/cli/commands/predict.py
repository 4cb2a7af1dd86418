import json
from pathlib import Path
from typing import Annotated

import typer

from deixis.cli.arguments import AsJson, ModelFolder, PluginFiles, Settings
from deixis.errors import InputError
from deixis.progress import warn
from deixis.spec.overrides import parse_settings


def predict(
    model: ModelFolder,
    text: Annotated[str, typer.Option(help="The referring expression, or the question.")],
    image: Annotated[Path | None, typer.Option(metavar="FILE", help="The picture.")] = None,
    choices: Annotated[
        list[str] | None, typer.Option("--choice", help="An option of the question; repeatable.")
    ] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="X0,Y0,X1,Y1", help="Pointing: its origin, then a point.")
    ] = None,
    gaze: Annotated[str | None, typer.Option(metavar="X,Y", help="The point looked at.")] = None,
    context: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Another view; repeatable.")
    ] = None,
    as_json: AsJson = False,
    settings: Settings = None,
    plugins: PluginFiles = None,
) -> None:
    """Ask a trained model which object, or which option, is meant."""
    ray_px, gaze_px = _numbers("--ray", ray, 4), _numbers("--gaze", gaze, 2)

    from deixis.pictures import open_image

    pixels = None if image is None else open_image(image)

    from deixis.learn.predictor import load

    predictor = load(model, overrides=parse_settings(settings or ()), plugins=plugins or ())
    prediction = predictor.predict(
        pixels, text, choices=choices or (), ray=ray_px, gaze=gaze_px, context=context or ()
    )
    for note in prediction.notes:
        warn(note)
    if as_json:
        print(json.dumps(prediction.to_json()))
        return
    for answer in (prediction, *prediction.alternatives):
        if choices and answer.choice is not None:
            shown = choices[answer.choice]
        else:
            shown = "box " + ", ".join(f"{edge:.0f}" for edge in answer.box or ())
        score = "" if answer.score is None else f" (score {answer.score:.2f})"
        print(f"{'' if answer is prediction else 'or '}{shown}{score}")


def _numbers(option: str, text: str | None, count: int) -> list[float] | None:
    if text is None:
        return None
    try:
        numbers = [float(number) for number in text.split(",")]
    except ValueError:
        numbers = []
    if len(numbers) != count:
        raise InputError(f'{option}: expected {count} numbers with commas between, not "{text}".')
    return numbers
