"""Reads the JSON that the Body Tracking SDK's `offline_processor` makes from a recording."""

import json
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from deixis import InputError
from deixis.contracts.importer import Lack
from deixis.geometry import Joint
from deixis.sessions import Body, Item

OBSERVED = np.full(len(Joint), 2, np.uint8)
"""The file has no confidence, and a lower level would make later stages pass over every joint."""


class TrackedBodies:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.items: list[Item] = []
        self.lacks: list[Lack] = []
        self.source_name = ""
        """The recording's file name. It comes last, so a cut-off file has none."""
        try:
            whole = json.loads(path.read_bytes(), object_hook=self._take_frame)
            self.source_name = PureWindowsPath(whole.get("source_file", "")).name
        except (json.JSONDecodeError, UnicodeDecodeError) as error:
            cut = f"is cut off or damaged after {len(self.items)} frames ({error})"
            if not self.items:
                raise InputError(f"{path} {cut}. Run offline_processor again.") from None
            self.lacks.append(Lack(f"{path.name} {cut}; the rest is missing."))
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(
                f"{path}: frame {len(self.items)} is not in the tracker's form ({error!r})."
            ) from None
        if not self.items:
            raise InputError(f"{path} holds no frame. Run offline_processor again.")

    def _take_frame(self, value: dict[str, Any]) -> Any:
        """Takes each frame as the parser ends it, which saves memory and outlives a later error."""
        if "timestamp_usec" not in value:
            return value
        bodies = tuple(map(self._body, value.get("bodies") or ()))
        self.items.append(Item("skeleton", 1000 * int(value["timestamp_usec"]), bodies))
        return None

    def _body(self, stored: dict[str, Any]) -> Body:
        joints_mm = np.array(stored["joint_positions"], np.float32)
        if len(joints_mm) != len(Joint):
            raise InputError(
                f"{self.path} has {len(joints_mm)} joints per body, not {len(Joint)}. Track the "
                "recording again with Body Tracking SDK 1.0 or later."
            )
        joints_mm = joints_mm.reshape(len(Joint), 3)
        orientations = np.array(stored["joint_orientations"], np.float32).reshape(len(Joint), 4)
        # The processor writes null for a number that is not finite.
        confidence = OBSERVED * np.isfinite(joints_mm).all(-1)
        return Body(int(stored["body_id"]), np.nan_to_num(joints_mm), orientations, confidence)
