"""Checks a sink against `deixis.contracts.sink`."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from copy import deepcopy

import numpy as np

from deixis.contracts.sink import Answer, Preview, Sink
from deixis.geometry.camera import Camera
from deixis.sessions.items import StreamInfo

__all__ = ["ANSWER", "check_sink"]

VIEW = StreamInfo(
    "robot.color",
    "video",
    details={"camera": Camera(64, 48, 60, 60, 32, 24).to_json(), "frame": "camera_optical"},
)
NO_DEPTH = {"point_mm": None, "size_mm": None}
ANSWER: Answer = {
    "text": 'the "café" cup <left>\n=1+1',
    "decision": "act",
    "question": None,
    "intent": "request",
    "references": [],
    "object_id": 1,
    "mask": None,
    "dropped": False,
    "box": [10, 12, 22, 30],
    "score": 0.8,
    "presence": 0.9,
    "point_mm": [1200.0, 300.0, 750.0],
    "size_mm": [80.0, 120.0, 80.0],
    "alternatives": [
        {
            "box": [40, 12, 50, 30],
            "score": 0.1,
            "point_mm": [1250, -200, 750],
            "size_mm": [70, 120, 70],
        },
        {"box": [0, 0, 5, 5], "score": 0.05, **NO_DEPTH},
    ],
    "rays": [[2, 2, 8, 10, "finger"]],
    "view": VIEW.name,
    "size_px": [64, 48],
    "stamp_ns": 1_700_000_000_123_456_789,
    "unix_ns": 1_700_000_000_125_000_000,
    "frame": "base_link",
    "camera_xyzw": [-0.5, 0.5, -0.5, 0.5],
    "cues": ["finger"],
    "notes": [],
    "start_s": 1.0,
    "end_s": 2.5,
    "delay_ms": 500,
}
"""A live answer to try a sink on."""
_NO_FRAME = (
    "decision",
    "intent",
    "object_id",
    "view",
    "box",
    "score",
    "presence",
    "size_px",
    "stamp_ns",
    "unix_ns",
    "camera_xyzw",
    *NO_DEPTH,
)
ANSWERS = [
    ANSWER,
    ANSWER | {"decision": "ask", "question": "The left one or the right one?"},
    ANSWER | NO_DEPTH | {"score": None, "alternatives": [], "camera_xyzw": None},
    ANSWER | dict.fromkeys(_NO_FRAME) | {"text": "", "alternatives": [], "rays": []},
]
"""A full answer, a doubt, one with no depth or score, and one with no frame."""


def check_sink(build: Callable[[], Sink]) -> None:
    """Sends it `ANSWERS`, and previews if it wants them. Check for yourself that they arrived."""
    try:
        build().close()
    except Exception as error:
        raise AssertionError(f"`close` must work without `open`, and raised {error!r}") from error
    sink = build()
    assert isinstance(sink, Sink), "it must be a subclass of `Sink`"
    sink.open(VIEW)

    def use() -> None:
        with closing(sink):
            for number, answer in enumerate(ANSWERS):
                if sink.previews:
                    arm = {
                        "SHOULDER_RIGHT": (2.0, 2.0),
                        "ELBOW_RIGHT": (5.0, 6.0),
                        "ODD": (1.0, 1.0),
                    }
                    image = np.zeros((48, 64, 3), np.uint8)
                    sink.show(Preview(time.time_ns(), image, [arm] * (number % 2)))
                sink.send(deepcopy(answer))

    with ThreadPoolExecutor(1) as thread:
        if failure := thread.submit(use).exception():
            raise AssertionError(
                f"it must take every answer, from any thread, and raised {failure!r}"
            ) from failure
