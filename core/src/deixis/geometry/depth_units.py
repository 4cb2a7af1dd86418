"""Works out the unit of depth that doesn't state one, from the scene that it shows."""

import numpy as np
from numpy.typing import NDArray

from deixis.kit.errors import InputError

NEAREST_MM = 200
"""Most of a scene lies further away than this. If not, the values may be centimetres."""
FAR_MM, CLEAR_MM = 5000, 2500
"""A scene that is mostly this far, with nothing in front of this, is probably in a finer unit."""
METRES = 0.05, 65
FEWEST_SHARE = 0.01
"""An image with fewer readings, as from a camera that is starting, shows no scene."""
FEWEST_LEVELS, COARSE_STEP = 32, 4


def depth_unit_mm(values: NDArray[np.generic], option: str = "unit_mm") -> float | None:
    """How many mm a value of 1 is in a depth image: 1, or 1000 for floats that fit metres.

    None if the image is blank. If neither unit gives a likely scene, it raises an `InputError`
    that asks for `option`, in words that follow the name of the image.
    """
    numbers = values.astype(float)
    readings = numbers[np.isfinite(numbers) & (numbers > 0)]
    if len(readings) <= FEWEST_SHARE * values.size:
        return None
    nearest, usual = np.quantile(readings, [0.01, 0.5])
    # Simulators and learnt depth put the sky at any distance, so the nearest things decide.
    if values.dtype.kind == "f" and usual >= METRES[0] and nearest < METRES[1] / 2:
        return 1000
    is_far = usual > FAR_MM and nearest > CLEAR_MM
    if usual >= NEAREST_MM and not is_far and not (usual > CLEAR_MM and _is_multiplied(readings)):
        return 1
    raise InputError(
        f"has depth values of around {usual:.4g}, which may not be millimetres. Say how many mm a "
        f"value of 1 is, with {option}: 1 if they are, 0.2 for TUM's format, or 10 for centimetres."
    )


def _is_multiplied(readings: NDArray[np.float64]) -> bool:
    """Whether all are multiples of one number, as millimetres are after scaling."""
    levels = np.unique(readings.clip(max=1 << 32).round().astype(np.int64))
    return len(levels) >= FEWEST_LEVELS and np.gcd.reduce(levels) >= COARSE_STEP
