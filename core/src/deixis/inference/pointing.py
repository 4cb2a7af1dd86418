"""Looks for the people who point in a single image."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from PIL.Image import Image
from pydantic import TypeAdapter, ValidationError

from deixis.contracts.tracker import Tracker
from deixis.cues.seen import Seen, from_people
from deixis.kit.errors import InputError, worded
from deixis.plugins.part import Part
from deixis.plugins.registry import Registry
from deixis.spec.overrides import with_values
from deixis.spec.slots import Slot


class PointingFinder:
    """Looks for pointing in single images, and goes on without it if there is no tracker.

    It uses the default of `prepare.tracker`, as changed by any overrides of that key.
    """

    def __init__(self, registry: Registry, overrides: Mapping[str, Any]) -> None:
        self._tracker: Tracker | None = None
        self.notes: tuple[str, ...] = ()
        """Why there is no tracker, and how to get one."""
        written = with_values({}, dict(overrides)).get("prepare", {}).get("tracker", {})
        slot = TypeAdapter[Part | None](Annotated[Part, Slot("tracker", "pose")] | None)
        context = {"registry": registry, "folder": Path.cwd()}
        try:
            part = slot.validate_python(written, context=context)
            self._tracker = part.build() if part else None
        except ValidationError as error:
            problem = " ".join(worded(each) for each in error.errors())
            if written != {}:
                raise InputError(f"prepare.tracker: {problem}") from None
            self._give_up(problem)

    def __call__(self, image: Image) -> Seen:
        try:
            return from_people(self._tracker.track(image)) if self._tracker else Seen()
        except InputError as error:
            self._give_up(str(error))
            return Seen()

    def _give_up(self, reason: str) -> None:
        self._tracker, self.notes = None, (f"pointing was not looked for: {reason}",)
