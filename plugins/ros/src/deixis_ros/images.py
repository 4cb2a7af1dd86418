"""Image, CompressedImage and CameraInfo messages as Deixis's frames and cameras."""

import io
import re
import struct
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from deixis import InputError
from deixis.geometry import Camera
from deixis.sessions import Packet
from deixis_ros.messages import Unreadable

COLOR_ENCODINGS = {
    "rgb8": ("rgb24", 3),
    "bgr8": ("bgr24", 3),
    "8UC3": ("bgr24", 3),
    "rgba8": ("rgba", 4),
    "bgra8": ("bgra", 4),
    "8UC4": ("bgra", 4),
    "rgb16": ("rgb48{order}", 6),
    "bgr16": ("bgr48{order}", 6),
    "mono8": ("gray", 1),
    "8UC1": ("gray", 1),
    "yuv422": ("uyvy422", 2),
    "uyvy": ("uyvy422", 2),
    "yuv422_yuy2": ("yuyv422", 2),
    "yuyv": ("yuyv422", 2),
    **{f"bayer_{tile}8": (f"bayer_{tile}8", 1) for tile in ("rggb", "bggr", "gbrg", "grbg")},
}
"""FFmpeg's name for each, and its bytes a pixel."""
NUMBER_ENCODINGS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4", "64FC1": "f8"}
DEPTH_HEADER = struct.Struct("<4xff")
"""Before a `compressedDepth` PNG: a and b, where metres = a / (pixel - b) for float depth."""
JPEG, PNG = b"\xff\xd8", b"\x89PNG"

Pixels = NDArray[Any]


def decode_image(message: Any) -> Packet | Pixels:
    """Colour as a `Packet` or RGB, and anything of one deep channel as its own numbers."""
    return _compressed(message) if hasattr(message, "format") else _raw(message)


def camera_of(info: Any, topic: str) -> Camera:
    """The camera that took a topic's images. Raises `Unreadable` if it can't be modelled."""
    lens, projection, distortion = (
        getattr(info, name if hasattr(info, name) else name.upper()) for name in "kpd"
    )
    fx, fy, cx, cy = lens[[0, 4, 2, 5]]
    if "rect" in re.split(r"[/_]", topic) and projection[0]:
        (fx, fy, cx, cy), distortion = projection[[0, 5, 2, 6]], np.zeros(0)
    if not fx:
        raise Unreadable("says that the camera is not calibrated")
    if distortion.any() and info.distortion_model not in ("plumb_bob", "rational_polynomial"):
        raise Unreadable(f'has the lens model "{info.distortion_model}". Use a rectified topic')
    if distortion[8:].any():
        raise Unreadable("has more than 8 distortion coefficients. Use a rectified topic")
    roi = info.roi
    size_px = (roi.width, roi.height) if roi.width and roi.height else (info.width, info.height)
    try:
        coefficients = tuple(distortion[:8]) if distortion.any() else ()
        return Camera(*size_px, fx, fy, cx - roi.x_offset, cy - roi.y_offset, coefficients)
    except InputError as error:
        raise Unreadable(f"is not a valid calibration: {str(error).rstrip('.')}") from None


def _raw(image: Any) -> Pixels:
    order = ">" if image.is_bigendian else "<"
    if image.encoding in NUMBER_ENCODINGS:
        number = np.dtype(order + NUMBER_ENCODINGS[image.encoding])
        return _rows(image, number.itemsize).view(number).astype(number.type, copy=False)
    if image.encoding not in COLOR_ENCODINGS:
        known = ", ".join([*COLOR_ENCODINGS, *NUMBER_ENCODINGS])
        raise Unreadable(f'has the image encoding "{image.encoding}", which is none of {known}')
    name, pixel_bytes = COLOR_ENCODINGS[image.encoding]
    rows = _rows(image, pixel_bytes)
    if name == "rgb24":
        return rows.reshape(image.height, image.width, 3)
    name = name.format(order="be" if image.is_bigendian else "le")
    frame: Any = av.VideoFrame(image.width, image.height, name)
    plane = np.frombuffer(frame.planes[0], np.uint8).reshape(image.height, -1)
    plane[:, : rows.shape[1]] = rows
    return np.asarray(frame.to_ndarray(format="rgb24"))


def _rows(image: Any, pixel_bytes: int) -> Pixels:
    """Each row's bytes, without its padding."""
    row_bytes, size = image.width * pixel_bytes, len(image.data)
    if not image.height or size % image.height or not 0 < row_bytes <= size // image.height:
        raise Unreadable(f"has {size} bytes for {image.width}×{image.height} {image.encoding}")
    rows: Pixels = image.data.reshape(image.height, -1)[:, :row_bytes]
    return rows


def _compressed(image: Any) -> Packet | Pixels:
    payload, form = image.data.tobytes(), image.format
    # image_transport hands OpenCV's encoder these with red and blue exchanged.
    exchanged = "compressed rgb" in form
    if payload.startswith(JPEG) and not exchanged:
        return Packet("mjpeg", payload)
    has_header = payload.startswith(PNG, DEPTH_HEADER.size)
    try:
        picture = Image.open(io.BytesIO(payload[DEPTH_HEADER.size * has_header :]))
        deep = picture.mode in ("I;16", "I;16B", "F")
        pixels = np.asarray(picture if deep else picture.convert("RGB"))
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise Unreadable(
            f'has images of the format "{form}" that are neither whole JPEG, PNG or TIFF, nor '
            "H.264, H.265, VP8, VP9 or AV1"
        ) from None
    if has_header and form.startswith("32FC1"):
        a, b = DEPTH_HEADER.unpack_from(payload)
        with np.errstate(all="ignore"):
            return np.where(pixels > 0, a / (pixels - b), 0)
    if deep:
        return pixels if picture.mode == "F" else pixels.astype(np.uint16)
    return pixels[..., ::-1] if exchanged else pixels
