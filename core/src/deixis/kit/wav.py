"""Writes sound as a WAV file."""

import wave
from collections.abc import Iterable
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:  # every command imports `deixis.kit`, and most need no numpy
    import numpy as np
    from numpy.typing import NDArray


def write_wav(file: IO[bytes], rate_hz: int, blocks: Iterable["NDArray[np.int16]"]) -> None:
    """Writes blocks of mono samples one after the other, to a file that is open for writing."""
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, rate_hz, 0, "NONE", ""))
        for block in blocks:
            writer.writeframes(block.tobytes())
