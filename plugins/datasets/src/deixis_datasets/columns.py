"""Which of a table's columns plays which role, and what a row's cells mean."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeVar, get_args

from deixis import InputError
from deixis.kit import Row, column_key, suggest
from deixis.samples import Box, Cues, Perspective, Ray, RaySource, Split
from deixis_datasets.boxes import corners
from deixis_datasets.options import Role, TableOptions

T = TypeVar("T")

CORNERS = ("x1", "y1", "x2", "y2")
SIZED = ("x", "y", "w", "h")
FORMATS: dict[tuple[str, ...], str] = {CORNERS: "xyxy", SIZED: "xywh"}
RAY = ("ray_x0", "ray_y0", "ray_x1", "ray_y1")
GAZE = ("gaze_x", "gaze_y")

SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing", "testa", "testb"), "test"),
}
PERSPECTIVES: dict[str, Perspective] = {name: name for name in get_args(Perspective)}
RAY_SOURCES: dict[str, RaySource] = {
    "hand": "hand",
    "finger": "finger",
    "forearm": "forearm",
    "head": "head",
}
TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
NO_CUES = Cues()


class Columns:
    def __init__(self, options: TableOptions, present: Sequence[str], where: str) -> None:
        """Raises `InputError` unless the columns `present` hold a box, and whole cues or none."""
        self.names: dict[str, str] = {
            role: name
            for role in get_args(Role)
            if column_key(name := options.columns.get(role, role)) in present
        }
        if "group" not in self.names and "participant" in present:
            self.names["group"] = "participant"
        mapped = [roles for roles in (CORNERS, SIZED, ("box",)) if {*roles} & {*options.columns}]
        whole = [roles for roles in mapped or (CORNERS, SIZED, ("box",)) if self.has(*roles)]
        if not whole:
            raise InputError(
                f"{where}: a box needs the columns x1 y1 x2 y2, or x y w h, or box. It has: "
                f"{', '.join(present)}. Name yours in `columns`, such as `columns: {{box: bbox}}`."
            )
        self.box_roles = whole[0]
        self.box_format = options.box_format or FORMATS.get(whole[0], "")
        if not self.box_format:
            raise InputError(
                f'{where}: say how to read the column "{self.names["box"]}": '
                "`box_format` is xyxy (corners), xywh (as in COCO) or cxcywh (as in YOLO)."
            )
        for roles in (RAY, GAZE):
            if 0 < len(lacking := [role for role in roles if not self.has(role)]) < len(roles):
                raise InputError(f"{where}: no column named {', '.join(lacking)}, of {roles}.")
        self._names_of: dict[tuple[str, ...], list[str]] = {
            roles: [self.names[role] for role in roles if self.has(*roles)]
            for roles in (self.box_roles, RAY, GAZE)
        }
        self._has_cues = any(map(self.has, (RAY[0], GAZE[0], "facing_camera")))

    def has(self, *roles: str) -> bool:
        return all(map(self.names.__contains__, roles))

    def text(self, row: Row, role: str) -> str:
        return row.text(self.names[role]) if role in self.names else ""

    def choice(self, row: Row, role: str, known: Mapping[str, T]) -> T | None:
        if not (word := self.text(row, role)):
            return None
        if word.lower() not in known:
            raise ValueError(f'no {role} "{word}". {suggest(word, known)}')
        return known[word.lower()]

    def box(self, row: Row) -> Box | None:
        """In the table's own units."""
        if self.box_roles != ("box",):
            numbers = self._numbers(row, self.box_roles)
        else:
            parts = re.findall(r"[^\s,;()\[\]]+", self.text(row, "box"))
            numbers = [Row(row.where, {"box": part}).number("box") or 0.0 for part in parts]
        return corners(numbers, self.box_format) if numbers else None

    def cues(self, row: Row, x_px: float, y_px: float) -> Cues:
        """`x_px` and `y_px` are the pixels in one of the table's units."""
        if not self._has_cues:
            return NO_CUES
        rays: tuple[Ray, ...] = ()
        if ray := self._numbers(row, RAY):
            source = self.choice(row, "ray_source", RAY_SOURCES) or "finger"
            rays = (Ray(ray[0] * x_px, ray[1] * y_px, ray[2] * x_px, ray[3] * y_px, source),)
        gaze = self._numbers(row, GAZE)
        gaze_px = (gaze[0] * x_px, gaze[1] * y_px) if gaze else None
        return Cues(rays, gaze_px, self.choice(row, "facing_camera", TRUTHS))

    def _numbers(self, row: Row, roles: tuple[str, ...]) -> list[float]:
        """All of them, or none."""
        names = self._names_of[roles]
        numbers = [number for number in map(row.number, names) if number is not None]
        if 0 < len(numbers) < len(roles):
            empty = [name for name in names if not row.text(name)]
            raise ValueError(f"{', '.join(empty)} is empty; fill in all of {', '.join(names)}")
        return numbers
