"""Key marks, clock synchronisation and segmentation by marks, for Deixis."""

from typing import Literal, Self

from pydantic import Field, model_validator

from deixis import Component, Options, hookimpl

CONTRACT_VERSION = 1


class KeystrokeSensorOptions(Options):
    canonical_key: str = Field(default="g", pattern=r"^\S$")
    """Marks a canonical moment."""
    discard_key: str = Field(default="x", pattern=r"^\S$")
    """Discards the open interaction, or else the last one."""
    quit_key: str = Field(default="q", pattern=r"^\S$")
    """Ends the take."""

    @model_validator(mode="after")
    def _keys_differ(self) -> Self:
        if len({key.lower() for key in (self.canonical_key, self.discard_key, self.quit_key)}) < 3:
            raise ValueError("canonical_key, discard_key and quit_key must be three different keys")
        return self


class MarksOptions(Options):
    of: str | None = None
    """The device whose start the times count from, if the session has several recordings."""
    tier: str | None = None
    """The tier or BORIS behaviour whose spans are the interactions, if there are several."""
    other: tuple[str, ...] = ()
    """Events whose names resemble a mark's, such as `send`, and are not mistyped."""


class TimestampOptions(Options):
    evidence: tuple[Literal["probes", "arrivals", "sound", "marks"], ...] = Field(
        default=("probes", "arrivals", "sound", "marks"), min_length=1
    )
    """What may be used to synchronise a clock, the most trusted first."""
    latency_ms: dict[str, float] = Field(default_factory=dict)
    """The constant delay of a device or clock, as in `{webcam: 80}`. Arrivals can't show it."""
    reference: str | None = None
    """The clock that gives session time in a session that was only imported."""


class KeystrokeSegmenterOptions(Options):
    start: str = "start"
    """The event that starts an interaction."""
    end: str = "end"
    """The event that ends one. It may be the same as `start`."""
    canonical: str = "canonical"
    """The event that marks a canonical moment."""
    discard: str = "discard"
    """The event that discards the last interaction."""
    stream: str | None = None
    """The stream with the marks. By default, marks that were imported to correct the recorder's
    come first, then the recorder's own, then a device's."""

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if self.canonical == self.discard or {self.start, self.end} & {
            self.canonical,
            self.discard,
        }:
            raise ValueError(
                "of start, end, canonical and discard, only start and end may be the same"
            )
        return self


@hookimpl
def deixis_sensors() -> list[Component]:
    return [
        Component(
            "keystroke",
            "deixis_keystroke_sync.keys:Keystroke",
            KeystrokeSensorOptions,
            summary="The operator's marks, from the terminal.",
            offers=("keys",),
        )
    ]


@hookimpl
def deixis_importers() -> list[Component]:
    return [
        Component(
            "marks",
            "deixis_keystroke_sync.marks:Marks",
            MarksOptions,
            summary="Marks for imported media, from a CSV, ELAN, Praat, BORIS or Audacity.",
        )
    ]


@hookimpl
def deixis_synchronizers() -> list[Component]:
    return [
        Component(
            "timestamp",
            "deixis_keystroke_sync.synchronizer:Timestamp",
            TimestampOptions,
            summary="Fits each clock's offset and drift from probes, arrivals, sound or marks.",
        )
    ]


@hookimpl
def deixis_segmenters() -> list[Component]:
    return [
        Component(
            "keystroke",
            "deixis_keystroke_sync.segmenter:KeystrokeSegmenter",
            KeystrokeSegmenterOptions,
            summary="Interactions between the operator's marks; without marks, each utterance.",
        )
    ]
