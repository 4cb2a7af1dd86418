"""Blurs boxes in a frame, and touches none of its other pixels."""

from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange
from numpy.typing import NDArray
from PIL import Image

from deixis.samples import Box
from deixis.sessions.display import as_rgb

CELLS = 4
"""A region keeps only this many colours across and down, so the blur can't be undone."""
BT709, UNSPECIFIED, BT470, BT601 = 1, 2, 5, 6
"""FFmpeg's numbers for colour matrices. It takes the last three for the same."""


def blurred_pixels(pixels: NDArray[Any], boxes: list[Box]) -> NDArray[Any]:
    if boxes:
        pixels = pixels.copy()
        _blur(pixels, boxes)
    return pixels


def portable(frame: av.VideoFrame) -> av.VideoFrame:
    """A copy with the pixels and nothing else: as `yuv420p` if it is the usual kind, or `rgb24`."""
    is_usual = (
        frame.format.name == "yuv420p"
        and frame.color_range != ColorRange.JPEG
        and frame.colorspace in (BT709, UNSPECIFIED, BT470, BT601)
        and frame.width % 2 == frame.height % 2 == 0
    )
    if not is_usual:
        return av.VideoFrame.from_ndarray(as_rgb(frame), "rgb24")
    copy = av.VideoFrame(frame.width, frame.height, "yuv420p")
    copy.colorspace = BT709 if frame.colorspace == BT709 else BT601
    copy.color_range = ColorRange.MPEG
    for target, source in zip(_planes(copy), _planes(frame), strict=True):
        target[:] = source
    return copy


def blurred_video_frame(frame: av.VideoFrame, boxes: list[Box]) -> av.VideoFrame:
    """Changes a `portable` frame in place."""
    for plane in _planes(frame):
        share = len(plane) / frame.height
        _blur(plane, [box.scaled(share, share) for box in boxes])
    return frame


def _planes(frame: av.VideoFrame) -> list[NDArray[np.uint8]]:
    """Views of a frame's own memory, without the padding of its rows."""
    planes: Any = frame.planes
    rows = [np.frombuffer(each, np.uint8).reshape(-1, each.line_size) for each in planes]
    if frame.format.is_rgb:
        return [rows[0][: frame.height, : 3 * frame.width].reshape(frame.height, frame.width, 3)]
    sizes = [(each.height, each.width) for each in planes]
    return [plane[:height, :width] for plane, (height, width) in zip(rows, sizes, strict=True)]


def _blur(pixels: NDArray[Any], boxes: list[Box]) -> None:
    # The largest last, so that no smaller box leaves its outline or finer colours inside it.
    for box in sorted(boxes, key=lambda each: each.area):
        corners = np.clip([np.floor(box[:2]), np.ceil(box[2:])], 0, pixels.shape[1::-1])
        x1, y1, x2, y2 = corners.astype(int).ravel().tolist()
        if x1 < x2 and y1 < y2:
            patch = Image.fromarray(np.ascontiguousarray(pixels[y1:y2, x1:x2]))
            cells = patch.resize((CELLS, CELLS), Image.Resampling.BOX)
            pixels[y1:y2, x1:x2] = cells.resize(patch.size, Image.Resampling.BILINEAR)
