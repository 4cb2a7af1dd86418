"""What the first messages of each topic show: its format, its rate, its clock and its frame."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from deixis.geometry import Transform, TransformTree
from deixis_ros import audio
from deixis_ros.messages import IMU, SOUNDS, TRANSFORMS, frame_name, stamp_ns

SAMPLED, SAMPLED_LONG = 60, 1000
"""How many messages of a topic are looked at. On tf, a fast publisher must not hide a slow one,
and the rate of sound must be measured closely."""


@dataclass(eq=False)
class Topic:
    name: str
    type: str
    first: Any = None
    received_ns: list[int] = field(default_factory=list)
    stamps_ns: list[int | None] = field(default_factory=list)
    payloads: list[bytes] = field(default_factory=list)
    """Of audio."""
    has_accel: bool = False
    has_gyro: bool = False
    """Whether an IMU gave a reading other than zero."""

    @property
    def frame(self) -> str:
        return frame_name(self.first.header.frame_id) if hasattr(self.first, "header") else ""

    @property
    def is_stamped(self) -> bool:
        return any(self.stamps_ns)

    @property
    def delay_ns(self) -> int:
        """The least time from a stamp to its arrival. It is large if their clocks differ."""
        pairs = zip(self.received_ns, self.stamps_ns, strict=True)
        return min((received - stamp for received, stamp in pairs if stamp), default=0)

    @property
    def rate_hz(self) -> float | None:
        pauses_ns = np.diff(self._times_ns)
        usual_ns = np.median(pauses_ns) if len(pauses_ns) else 0
        return float(f"{1e9 / usual_ns:.3g}") if usual_ns > 0 else None

    @property
    def span_s(self) -> float:
        return (self._times_ns[-1] - self._times_ns[0]) / 1e9

    @property
    def bytes_per_s(self) -> float:
        """The median of overlapping stretches, which a burst or a loss doesn't move."""
        times_ns = np.array(self._times_ns)
        totals = np.cumsum([len(payload) for payload in self.payloads[: len(times_ns)]])
        step = max(len(totals) // 5, 1)
        sizes, spans_ns = totals[step:] - totals[:-step], times_ns[step:] - times_ns[:-step]
        rates = sizes[spans_ns > 0] * 1e9 / spans_ns[spans_ns > 0]
        return float(np.median(rates)) if len(rates) else 0

    @property
    def _times_ns(self) -> list[int]:
        return [stamp for stamp in self.stamps_ns if stamp] or self.received_ns


class Survey:
    def __init__(self) -> None:
        self.topics: dict[str, Topic] = {}
        self.tree = TransformTree()

    def wants(self, name: str) -> bool:
        if (known := self.topics.get(name)) is None or is_static(name):
            return True
        is_long = known.type in (*TRANSFORMS, *SOUNDS)
        return len(known.received_ns) < (SAMPLED_LONG if is_long else SAMPLED)

    def add(self, name: str, type_name: str, message: Any, received_ns: int) -> None:
        topic = self.topics.setdefault(name, Topic(name, type_name, message))
        topic.received_ns.append(received_ns)
        topic.stamps_ns.append(stamp_ns(message))
        if type_name in SOUNDS:
            topic.payloads.append(audio.payload(message))
        elif type_name == IMU:
            accel, gyro = message.linear_acceleration, message.angular_velocity
            topic.has_accel |= any((accel.x, accel.y, accel.z))
            topic.has_gyro |= any((gyro.x, gyro.y, gyro.z))
        elif type_name in TRANSFORMS:
            for link in transforms(name, message):
                self.tree.add(link)

    def of_type(self, *types: str) -> list[Topic]:
        return [topic for topic in self.topics.values() if topic.type in types]


def is_static(topic: str) -> bool:
    return topic.endswith("_static")


def transforms(topic: str, message: Any) -> list[Transform]:
    def link(stamped: Any) -> Transform:
        shift, turn = stamped.transform.translation, stamped.transform.rotation
        return Transform(
            frame_name(stamped.header.frame_id),
            frame_name(stamped.child_frame_id),
            (1000 * shift.x, 1000 * shift.y, 1000 * shift.z),
            (turn.x, turn.y, turn.z, turn.w),
            None if is_static(topic) else stamp_ns(stamped) or 0,
        )

    return list(map(link, message.transforms))
