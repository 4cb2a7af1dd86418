"""A small simulated study in which each interaction has a gesture and the words "that cop"."""

import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from deixis.prepare import prepare
from deixis.spec import load_spec
from tests.fakes import mishearing_plugin
from tests.fakes.simulated import small_study

PLUGIN = mishearing_plugin.__file__
SPEC = "prepare: {transcriber: mishearing}\nexecutor: {workers: 1}\n"


def spoken_study(folder):
    """Six interactions of S01, without boxes. Gives the spec, which needs `PLUGIN`."""
    shutil.copytree(_original().name, folder, dirs_exist_ok=True)
    return folder / "pipeline.yaml"


def opened(spec):
    checked = load_spec(spec, plugins=[PLUGIN])
    with checked.sections.executor.build() as executor:
        return prepare(checked, executor)


@cache
def _original():
    temporary = TemporaryDirectory()
    streams = ["exo.color", "exo.skeleton", "mic.audio", "marks"]
    rig = {"interactions": 6, "fps": 8, "pointing": 1, "labels": False, "streams": streams}
    opened(small_study(Path(temporary.name), ["S01"], SPEC, drops=0, **rig))
    return temporary
