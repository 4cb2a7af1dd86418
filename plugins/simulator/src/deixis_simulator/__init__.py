"""A simulated rig: a person who looks at, points to and names things on a table."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, NonNegativeFloat, model_validator

from deixis import Component, Options, hookimpl

CONTRACT_VERSION = 1

Share = Annotated[float, Field(ge=0, le=1)]
StreamName = Literal[
    "exo.color",
    "exo.depth",
    "exo.skeleton",
    "ego.scene",
    "ego.gaze",
    "ego.events",
    "mic.audio",
    "marks",
]


class SimulatedOptions(Options):
    interactions: int = Field(default=10, ge=1, le=10_000)
    """How many things are referred to in a session, one every 4.2 s."""
    seed: int = 0
    """Together with the participant and the session's name, it decides all that happens."""
    streams: tuple[StreamName, ...] = Field(default=get_args(StreamName), min_length=1)
    """What the rig delivers."""
    labels: bool = True
    """Label the true boxes. Without them, the study waits for `deixis review` like a real one."""
    fps: float = Field(default=10, ge=1, le=60)
    """The rate of video, depth and skeleton."""
    light: bool = False
    """Give tiny numbered frames in place of pictures, for long or many sessions."""
    look_alikes: Share = 0.9
    """The share of interactions in which other things look exactly like the one that is meant."""
    sides: Share = 0.2
    """The share of interactions with look-alikes in which the person says a side: "on my left"."""
    pointing: Share = 0.85
    """The share of interactions in which the person points."""
    bystanders: Share = 0.2
    """The share of interactions in which someone else is in view."""
    drift_ppm: float = Field(default=100, ge=-2000, le=2000)
    """How much too fast the glasses' clock runs. The exo camera's runs as much too slowly."""
    delay_ms: tuple[NonNegativeFloat, NonNegativeFloat] = (2, 30)
    """The shortest and the longest time that an item takes to reach the host."""
    step_ms: float = 0
    """How far the camera's and the glasses' clocks jump, halfway through the session."""
    drops: float = Field(default=0.002, ge=0, le=0.9)
    """The share of frames that are lost."""

    @model_validator(mode="after")
    def _delays_in_order(self) -> Self:
        if self.delay_ms[0] > self.delay_ms[1]:
            raise ValueError("give delay_ms as [shortest, longest]")
        return self


@hookimpl
def deixis_sensors() -> list[Component]:
    return [
        Component(
            "simulated",
            "deixis_simulator.rig:SimulatedRig",
            SimulatedOptions,
            summary="A simulated person, depth camera, eye tracker, microphone and operator.",
            offers=("simulated",),
        )
    ]


@hookimpl
def deixis_commands() -> list[Component]:
    return [Component("init", "deixis_simulator.quickstart:init", summary="Writes the quickstart.")]
