"""The options of the `sessions` dataset."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from deixis import Options
from deixis.spec import Windows

Cue = Literal["pointing", "head", "gaze"]
Share = Annotated[float, Field(ge=0, le=1)]


class SessionsOptions(Options):
    view: str = "exo"
    """The device, or the video stream, whose canonical frames are the images."""
    context: tuple[str, ...] = ()
    """Other views, of which the model also sees the same moment."""
    cues: tuple[Cue, ...] = get_args(Cue)
    """The cues that samples carry where the view has them; `[]` leaves language alone."""
    streams: Windows = Field(default_factory=dict)
    """Streams that the model also gets, by name, each perhaps with a window of time."""
    val: Share | list[str] = 0.15
    """The participants that pick the checkpoint: their expected share, or their ids."""
    test: Share | list[str] = 0.15
    """The participants that are only reported on: their expected share, or their ids."""

    @model_validator(mode="after")
    def _splits_apart(self) -> Self:
        if isinstance(self.val, list) and isinstance(self.test, list):
            if both := sorted({*self.val} & {*self.test}):
                raise ValueError(f"{', '.join(both)} can't be in both val and test")
        elif sum(share for share in (self.val, self.test) if not isinstance(share, list)) > 1:
            raise ValueError("the shares of val and test add up to more than 1")
        return self
