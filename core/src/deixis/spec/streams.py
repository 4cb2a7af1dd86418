"""`data.streams` of a study: which streams a model gets, and over what time."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from deixis.plugins.options import Options

Side = Annotated[int, Field(ge=1, le=4096)]


class Window(Options):
    """The stretch of a stream that a sample gets, around its canonical frame."""

    before_s: float = Field(default=0, ge=0, le=600)
    """How long before the canonical frame the first step is."""
    after_s: float = Field(default=0, ge=0, le=600)
    """How long after it the last step is."""
    steps: int = Field(default=1, ge=1, le=100_000)
    """How many evenly spaced times are taken. Each gets the reading nearest to it."""
    within_s: float | None = Field(default=None, gt=0, le=600)
    """A step with no reading this near is masked. By default 0.25 s, or a slow stream's period."""
    size_px: tuple[Side, Side] = (224, 224)
    """The width and height that video, depth and infrared frames are stretched to."""

    @model_validator(mode="after")
    def _steps_have_a_span(self) -> Self:
        if self.steps > 1 and not self.before_s + self.after_s:
            raise ValueError("several steps need a span of time: give `before_s` or `after_s`")
        return self


def _by_name(given: Any) -> Any:
    names = [given] if isinstance(given, str) else given or []
    if isinstance(names, list) and all(isinstance(name, str) for name in names):
        return {name: {} for name in names}
    return {name: each or {} for name, each in names.items()} if isinstance(names, dict) else names


Windows = Annotated[
    dict[str, Window],
    BeforeValidator(
        _by_name, json_schema_input_type=str | list[str] | dict[str, Window | None] | None
    ),
]
"""The type of `data.streams`: a name, a list of names, or a window for each name."""
