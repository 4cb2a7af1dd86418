"""Turns a decoded frame into the picture that a video player shows, with FFmpeg's filters."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from threading import Lock, local
from typing import NamedTuple

import av
import numpy as np
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

Size = tuple[int, int]
Filters = tuple[str, ...]

QUARTER_TURNS: dict[int, Filters] = {
    0: (),
    90: ("transpose=clock",),
    180: ("hflip", "vflip"),
    270: ("transpose=cclock",),
}

# PyAV's FFmpeg has no `zscale`, and `scale` takes seconds to set up for HDR. So lookup filters
# are given the curves of ITU-R BT.2100, from a signal to light as a share of 1000 nits.
PQ, HLG = 16, 18
_TO_LIGHT = {
    PQ: "st(1,pow(ld(0),1/78.84375));"
    "10*pow(max(ld(1)-0.8359375,0)/(18.8515625-18.6875*ld(1)),1/0.1593017578)",
    HLG: "pow(if(lte(ld(0),0.5),ld(0)*ld(0)/3,"
    "(exp((ld(0)-0.55991073)/0.17883277)+0.28466892)/12),1.2)",
}
# White is at 203 nits (BT.2408), and what is brighter is squeezed into the top of the range.
_TO_SDR = "st(1,ld(0)/0.203);pow(if(lte(ld(1),0.8),ld(1),1-0.04/(ld(1)-0.6)),1/2.4)"
BT2020 = 9
_BT2020_TO_BT709 = (
    "colorchannelmixer=rr=1.6605:rg=-0.5876:rb=-0.0728:gr=-0.1246:gg=1.1329:gb=-0.0083"
    ":br=-0.0182:bg=-0.1006:bb=1.1187"
)


class _PerThread(local):
    """Setting a converter up takes longer than converting a small frame."""

    def __init__(self) -> None:
        self.converter = VideoReformatter()


_kept = _PerThread()


class _Orientation(NamedTuple):
    mirrored: bool
    clockwise_deg: int
    """After the mirroring."""


def shown_size(frame: av.VideoFrame, pixel_aspect: Fraction) -> Size:
    """(width, height) once the frame is upright and its pixels are square."""
    width, height = max(1, round(frame.width * pixel_aspect)), frame.height
    return (height, width) if _orientation(frame).clockwise_deg % 180 == 90 else (width, height)


def shown_frame(
    frame: av.VideoFrame, pixel_aspect: Fraction, size_px: Size | None
) -> av.VideoFrame:
    """Upright, and fitted into `size_px` between black bars if its own size is another.

    With no `size_px`, pixels are only turned by right angles: boxes were drawn on such frames
    in sessions that state no size.
    """
    if size_px is None:
        before, after = "", QUARTER_TURNS[-90 * round(frame.rotation / 90) % 360]
    else:
        before, after = _geometry(frame, pixel_aspect, size_px)
    if filters := (*filter(None, [before]), *_colours(frame), *after):
        graph, lock = _graph(_source(frame), (*filters, "format=rgb24"))
        with lock:
            graph.vpush(frame)
            frame = graph.vpull()
    return frame


def as_rgb(frame: av.VideoFrame) -> NDArray[np.uint8]:
    """(H, W, 3)"""
    rgb = _kept.converter.reformat(frame, format="rgb24", threads=1)
    return np.ascontiguousarray(rgb.to_ndarray(), np.uint8)


def deinterlaced(frames: Sequence[av.VideoFrame]) -> av.VideoFrame:
    """The second of three frames in a row, at the moment of its first field."""
    source = _source(frames[1])
    graph = _configured(source, ("bwdif=mode=send_frame",))
    for frame in frames:
        graph.vpush(frame if _source(frame) == source else frames[1])
    graph.vpull()
    return graph.vpull()


def _orientation(frame: av.VideoFrame) -> _Orientation:
    # Not `frame.side_data`, whose reference cycle would keep each frame until the next collection.
    side_data = SideDataContainer(frame)  # type: ignore[call-arg]
    if (matrix := side_data.get("DISPLAYMATRIX")) is None:
        return _Orientation(False, 0)
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    sign = -1 if a * d < b * c else 1
    x, y = sign * a / (math.hypot(a, c) or 1), sign * b / (math.hypot(b, d) or 1)
    return _Orientation(sign < 0, round(math.degrees(math.atan2(y, x))) % 360)


def _geometry(frame: av.VideoFrame, pixel_aspect: Fraction, size_px: Size) -> tuple[str, Filters]:
    """The scaling, which is cheapest before the colours are converted, and what follows it."""
    mirrored, angle_deg = _orientation(frame)
    own_px = shown_size(frame, pixel_aspect)
    zoom = min(side / own for side, own in zip(size_px, own_px, strict=True))
    fitted_px = tuple(max(1, round(own * zoom)) for own in own_px)
    width, height = fitted_px[::-1] if angle_deg % 180 == 90 else fitted_px
    turn = QUARTER_TURNS.get(angle_deg, (f"rotate={math.radians(angle_deg)}",))
    bars = ("pad={}:{}:-1:-1".format(*size_px),) * (fitted_px != size_px)
    after = (*("hflip",) * mirrored, *turn, *bars)
    scale = f"scale={width}:{height}" * ((width, height) != (frame.width, frame.height))
    return scale, ("format=rgb24", *after) if after else ()


def _colours(frame: av.VideoFrame) -> Filters:
    if frame.color_trc not in _TO_LIGHT:
        return ()
    to_light, to_sdr = (
        "lutrgb=" + ":".join(f"{c}='st(0,val/maxval);st(0,({curve}));ld(0)*maxval'" for c in "rgb")
        for curve in (_TO_LIGHT[frame.color_trc], _TO_SDR)
    )
    gamut = (_BT2020_TO_BT709,) * (frame.color_primaries == BT2020)
    return ("format=gbrp16le", to_light, *gamut, to_sdr)


def _source(frame: av.VideoFrame) -> str:
    return (
        f"buffer=video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}"
        f":colorspace={frame.colorspace}:range={frame.color_range}:time_base=1/1000"
    )


def _configured(source: str, filters: Filters) -> av.filter.Graph:
    graph = av.filter.Graph()
    graph.threads = 1
    nodes = (graph.add(*each.split("=", 1)) for each in (source, *filters, "buffersink"))
    graph.link_nodes(*nodes).configure()
    return graph


@lru_cache(8)
def _graph(source: str, filters: Filters) -> "tuple[av.filter.Graph, Lock]":
    """For filters that keep nothing from one frame to the next."""
    return _configured(source, filters), Lock()
