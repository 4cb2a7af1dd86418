"""Stand-ins for all weights, for commands that answer about `talks.table`. See `OPTIONS`."""

from deixis import Component, Options, hookimpl
from deixis.contracts.transcriber import Transcriber, Transcript
from tests.fakes.maskers import deixis_maskers
from tests.fakes.talks import Squares
from tests.fakes.trackers import deixis_trackers

__all__ = ["deixis_maskers", "deixis_trackers"]

CONTRACT_VERSION = 1
SETTINGS = {
    "model": "squares",
    "features.masker": "paint",
    "prepare.tracker": "dots",
    "prepare.transcriber": "scripted",
}
OPTIONS = ["--plugin", __file__, *(f"--set={key}={value}" for key, value in SETTINGS.items())]


class ScriptOptions(Options):
    text: str = "give me that square"


class Scripted(Transcriber):
    """Hears its text in any sound that is loud enough."""

    def __init__(self, options):
        self.text = options.text

    def transcribe(self, clips):
        return [Transcript(self.text if clip.std() > 0.005 else "") for clip in clips]


@hookimpl
def deixis_predictors():
    return [Component("squares", Squares, needs=("boxes",), offers=("cues",))]


@hookimpl
def deixis_transcribers():
    return [Component("scripted", Scripted, ScriptOptions)]
