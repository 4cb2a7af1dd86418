"""A camera: OpenCV's rational lens model, and a pose."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deixis.kit.errors import InputError

VERSION = 1
NEWTON_STEPS = 20
TOLERANCE_PX = 1e-4

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Camera:
    """`Camera(width, height, fx, fy, cx, cy)` is a pinhole at the depth camera's own place.

    Methods take one point or any array of points, with the coordinates on the last axis.
    """

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    """In OpenCV's order: k1, k2, p1, p2, k3, k4, k5, k6. Those left off are 0."""
    rotation: tuple[float, ...] = (1, 0, 0, 0, 1, 0, 0, 0, 1)
    """Row-major. A point p in the depth camera's frame is at rotation @ p + translation here."""
    translation_mm: tuple[float, ...] = (0, 0, 0)
    max_radius: float | None = None
    """The largest hypot(x / z, y / z) for which the lens model holds."""
    distortion_centre: tuple[float, ...] = (0, 0)
    """In x / z and y / z. OpenCV has it at 0."""
    tangential_cross: float = 2
    """The factor on the xy terms of tangential distortion: 2 in OpenCV, 1 in Rational 6KT."""

    def __post_init__(self) -> None:
        lengths = {"rotation": [9], "translation_mm": [3], "distortion_centre": [2]}
        for name, allowed in (lengths | {"distortion": [0, 4, 5, 8]}).items():
            values = np.ravel(getattr(self, name)).astype(float)
            if len(values) not in allowed or not np.isfinite(values).all():
                counts = " or ".join(map(str, allowed))
                raise InputError(f"A camera's {name} is {counts} numbers, not {values.tolist()}.")
            object.__setattr__(self, name, tuple(values.tolist()))
        for name in ("width", "height", "fx", "fy", "cx", "cy"):
            value, signed = getattr(self, name), name in ("cx", "cy")
            if not math.isfinite(value) or (value <= 0 and not signed):
                wanted = "a finite number" if signed else "a number above 0"
                raise InputError(f"A camera's {name} is {wanted}, not {value}.")
            object.__setattr__(self, name, (int if name in ("width", "height") else float)(value))

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """Reads what `to_json` wrote."""
        fields = dict(stored)
        if fields.pop("version", VERSION) > VERSION:
            raise InputError("This camera was stored by a newer Deixis. Upgrade deixis-core.")
        try:
            return cls(**fields)
        except (TypeError, ValueError) as error:
            raise InputError(f"Not a camera: {error}.") from None

    @classmethod
    def of(cls, details: Mapping[str, Any]) -> Self | None:
        """The camera in a stream's `details`; None if the stream has no calibration."""
        return cls.from_json(details["camera"]) if details.get("camera") else None

    def to_json(self) -> dict[str, Any]:
        fields = asdict(self).items()
        return {"version": VERSION} | {k: list(v) if isinstance(v, tuple) else v for k, v in fields}

    def resized(self, width: int, height: int) -> Self:
        """The camera whose images are this one's, scaled to that size."""
        x, y = width / self.width, height / self.height
        centre = {"cx": (self.cx + 0.5) * x - 0.5, "cy": (self.cy + 0.5) * y - 0.5}
        scaled: dict[str, Any] = {"fx": self.fx * x, "fy": self.fy * y, **centre}
        return replace(self, width=width, height=height, **scaled)

    def from_depth_frame(self, points_mm: ArrayLike) -> Floats:
        """Points in the frame of the device's depth camera, such as joints, in this camera's."""
        turned: Floats = np.asarray(points_mm, float) @ np.reshape(self.rotation, (3, 3)).T
        return turned + self.translation_mm

    def to_depth_frame(self, points_mm: ArrayLike) -> Floats:
        """The inverse of `from_depth_frame`."""
        shifted: Floats = np.asarray(points_mm, float) - self.translation_mm
        return np.asarray(shifted @ np.reshape(self.rotation, (3, 3)))

    def project(self, points_mm: ArrayLike) -> Floats:
        """(..., 3) in this camera's frame to (..., 2) pixels, which may lie outside the image.

        A point behind the camera or beyond the lens model gives NaN.
        """
        points = np.asarray(points_mm, float)
        with np.errstate(all="ignore"):
            plane = points[..., :2] / points[..., 2:]
            pixels = self._distort(plane) * (self.fx, self.fy) + (self.cx, self.cy)
            seen = (points[..., 2] > 0) & self._holds(plane) & np.isfinite(pixels).all(-1)
        return np.where(seen[..., None], pixels, np.nan)

    def unproject(self, pixels: ArrayLike, z_mm: ArrayLike = 1.0) -> Floats:
        """(..., 2) pixels to the (..., 3) points in this camera's frame that have that z.

        A pixel beyond the lens model gives NaN.
        """
        target = (np.asarray(pixels, float) - (self.cx, self.cy)) / (self.fx, self.fy)
        tolerance, h = TOLERANCE_PX / max(self.fx, self.fy), 1e-7
        plane = target
        with np.errstate(all="ignore"):
            for _ in range(NEWTON_STEPS):
                here = self._distort(plane)
                miss = here - target
                if not (abs(miss) > tolerance).any():
                    break
                by_x, by_y = ((self._distort(plane + h * axis) - here) / h for axis in np.eye(2))
                step = np.stack([_cross(miss, by_y), _cross(by_x, miss)], -1)
                plane = plane - step / _cross(by_x, by_y)[..., None]
            found = (abs(miss) <= tolerance).all(-1) & self._holds(plane)
        rays = np.concatenate([plane, np.ones_like(plane[..., :1])], -1)
        rays[~found] = np.nan
        return np.asarray(rays * np.asarray(z_mm, float)[..., None])

    def contains(self, pixels: ArrayLike) -> NDArray[np.bool_]:
        """Whether each pixel lies in the image. NaN does not."""
        corner_based = np.asarray(pixels, float) + 0.5
        inside = (corner_based >= 0) & (corner_based < (self.width, self.height))
        return np.asarray(inside.all(-1))

    def _holds(self, plane: Floats) -> NDArray[np.bool_]:
        radius = np.linalg.norm(plane - self.distortion_centre, axis=-1)
        return np.asarray(radius <= (self.max_radius or math.inf))

    def _distort(self, plane: Floats) -> Floats:
        if not any(self.distortion):
            return plane
        k1, k2, p1, p2, k3, k4, k5, k6 = (*self.distortion, 0, 0, 0, 0)[:8]
        x, y = np.moveaxis(plane - self.distortion_centre, -1, 0)
        r2, cross = x * x + y * y, self.tangential_cross * x * y
        radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
        bent_x = x * radial + p1 * cross + p2 * (r2 + 2 * x * x)
        bent_y = y * radial + p2 * cross + p1 * (r2 + 2 * y * y)
        bent: Floats = np.stack([bent_x, bent_y], -1)
        return bent + self.distortion_centre


def _cross(a: Floats, b: Floats) -> Floats:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
