"""The `speech` segmenter: each utterance is an interaction, so a session needs no operator."""

from pydantic import Field

from deixis import Component, Options, hookimpl

__all__ = ["SpeechOptions"]

CONTRACT_VERSION = 1


class SpeechOptions(Options):
    audio: str | None = None
    """The stream to listen to, such as `mic.audio`; by default the first with speech."""
    pause_s: float = Field(default=1.0, ge=0.1, le=60)
    """A silence this long ends an interaction."""
    margin_s: float = Field(default=0.5, ge=0, le=60)
    """Kept before and after the speech. An interaction then grows to hold its whole gesture."""
    shortest_s: float = Field(default=0.2, ge=0, le=60)
    """Less speech than this is taken for a cough or a click."""
    threshold: float = Field(default=0.5, gt=0, lt=1)
    """How sure the detector must be that someone speaks. Lower it if soft speech is missed."""


@hookimpl
def deixis_segmenters() -> list[Component]:
    return [
        Component(
            "speech",
            "deixis_speech.segmenter:SpeechSegmenter",
            SpeechOptions,
            summary="An interaction for each utterance, with its canonical moment at the gesture.",
            offers=("loose_bounds",),
        )
    ]
