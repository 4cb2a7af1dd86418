"""Frames as image files, the same for datasets, exports and the review page."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

from numpy.typing import NDArray
from PIL import Image

from deixis.sessions.frames import FrameStream


def image_files(stream: FrameStream, indices: Sequence[int]) -> Iterator[bytes]:
    """A JPEG for each frame, the camera's own if it made one. Depth gives a 16-bit PNG."""
    decoded = stream.items([index for index in indices if not stream.jpeg(index)])
    for index in indices:
        yield stream.jpeg(index) or image_file(next(decoded).data)


def image_file(pixels: NDArray[Any]) -> bytes:
    file = io.BytesIO()
    if pixels.ndim == 2:
        Image.fromarray(pixels).save(file, "PNG", compress_level=1)
    else:
        Image.fromarray(pixels).save(file, "JPEG", quality=95, subsampling=0)
    return file.getvalue()
