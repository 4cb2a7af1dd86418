"""Turns surveyed topics into streams, and their messages into items, for bags and live alike.

All topics share the clock of their headers. The main camera, the sound, the IMUs and tf are one
device, and each further camera is another, so that it can be chosen as a view.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from deixis.kit import as_name
from deixis.sessions import Imu, Item, StreamInfo
from deixis_ros import TopicOptions
from deixis_ros.audio import AudioDecoder
from deixis_ros.cameras import ImageTopic, group_cameras, shared_path
from deixis_ros.images import decode_image, is_infrared, stream_kind
from deixis_ros.messages import (
    AUDIO,
    AUDIO_INFO,
    COMPRESSED_IMAGE,
    IMAGES,
    IMU,
    SOUNDS,
    STREAMED,
    TRANSFORMS,
    Unreadable,
    stamp_ns,
)
from deixis_ros.survey import Survey, Topic, transforms

CLOCK, TF_STREAM = "ros", "tf"
NAMES = {"video": "color", "depth": "depth", "infrared": "infrared", "audio": "audio", "imu": "imu"}
LATENCY_NS = 250_000_000
"""A stamp that is at most this much older than its arrival is on the receiver's own clock."""
OTHER_CLOCK_NS = 3_000_000_000
"""A topic whose stamps lag this much more, or less, than the main one's is on another clock."""


class Streams:
    def __init__(self, survey: Survey, options: TopicOptions, device: str) -> None:
        self.infos: dict[str, StreamInfo] = {}
        """By topic."""
        self.unreadable: list[str] = []
        self.notes: list[str] = []
        """What is missing or was assumed, in sentences."""
        self._survey, self._options, self._device = survey, options, device
        self._decoders: dict[str, AudioDecoder] = {}
        self._taken = Counter[str]()
        named = options.topics or sorted(survey.topics)
        topics = [t for name in named if (t := survey.topics.get(name)) and t.type in STREAMED]
        self._add_cameras([topic for topic in topics if topic.type in IMAGES])
        self._add_sounds([topic for topic in topics if topic.type in SOUNDS])
        for topic in (each for each in topics if each.type == IMU):
            self._add(topic, "imu", topic.rate_hz)
        self._shifts_ns, self._arrival_shift_ns = self._clocks()

    @property
    def transforms(self) -> list[StreamInfo]:
        """One stream for all tf topics, if there are any."""
        info = StreamInfo(TF_STREAM, "transforms", CLOCK, required=False)
        return [info] if self._survey.of_type(*TRANSFORMS) else []

    def time_ns(self, topic: str, message: Any, received_ns: int) -> int:
        """On the headers' clock."""
        if (stamp := stamp_ns(message)) is None:
            return received_ns - self._arrival_shift_ns
        return stamp + self._shifts_ns.get(topic, 0)

    def items(self, topic: str, message: Any, received_ns: int) -> Iterator[Item]:
        """Of a message on one of the topics in `infos`. Raises `Unreadable`."""
        info, time_ns = self.infos[topic], self.time_ns(topic, message, received_ns)
        if info.kind == "audio":
            blocks = self._decoders[topic].blocks(message, time_ns, bool(stamp_ns(message)))
            yield from (Item(info.name, start_ns, block) for start_ns, block in blocks)
        elif info.kind == "imu":
            accel, gyro = message.linear_acceleration, message.angular_velocity
            yield Item(
                info.name, time_ns, Imu((accel.x, accel.y, accel.z), (gyro.x, gyro.y, gyro.z))
            )
        elif stream_kind(topic, frame := decode_image(message)) == info.kind:
            yield Item(info.name, time_ns, frame)
        else:
            raise Unreadable(f"began with {info.kind} images, and has others too")

    @staticmethod
    def transform_item(topic: str, message: Any, time_ns: int) -> Item:
        """Each link keeps its own stamp, since tf's publishers stamp late, early or not at all."""
        links = [link.to_json() for link in transforms(topic, message) if link.is_valid]
        return Item(TF_STREAM, time_ns, {"transforms": links})

    def _add_cameras(self, topics: list[Topic]) -> None:
        images: dict[str, ImageTopic] = {}
        for topic in topics:
            try:
                image = ImageTopic(topic, stream_kind(topic.name, decode_image(topic.first)))
            except Unreadable as error:
                self.unreadable.append(f"{topic.name} {error}.")
                continue
            # Of two transports of one image, depth is exact when raw, and a JPEG is kept as it is.
            is_better = (topic.type == COMPRESSED_IMAGE) == (image.kind == "video")
            if image.name not in images or is_better:
                images[image.name] = image
        groups = group_cameras(list(images.values()), self._survey, self.notes)
        if not self._options.topics:
            groups.sort(key=lambda group: (not group.of_kind("video"), not group.of_kind("depth")))
        for index, group in enumerate(groups):
            parts = group.images[0].name.split("/")[1:]
            own = parts[shared_path(group.images[0].name, groups[0].images[0].name) :] or parts
            device = self._numbered(as_name(f"{self._device}-{own[0]}")) if index else ""
            for image in group.images:
                camera = {"camera": image.camera.to_json()} if image.camera else {}
                self._add(image.topic, image.kind, image.topic.rate_hz, device, **camera)

    def _add_sounds(self, topics: list[Topic]) -> None:
        stamped = {topic.name.removesuffix("_stamped") for topic in topics if topic.type != AUDIO}
        for topic in topics:
            if topic.type == AUDIO and topic.name in stamped:
                continue  # audio_capture publishes each block both ways
            beside = f"{topic.name.rpartition('/')[0]}/"
            infos = (i for i in self._survey.of_type(AUDIO_INFO) if i.name.startswith(beside))
            info = min(infos, key=lambda each: len(each.name), default=None)
            try:
                self._decoders[topic.name] = decoder = AudioDecoder(
                    b"".join(topic.payloads), info and info.first, topic.bytes_per_s, self._options
                )
            except Unreadable as error:
                self.unreadable.append(f"{topic.name} {error}.")
            else:
                self._add(topic, "audio", decoder.rate_hz)

    def _add(
        self, topic: Topic, kind: str, rate_hz: float | None, device: str = "", **details: Any
    ) -> None:
        word = "infrared" if kind == "video" and is_infrared(topic.name) else NAMES[kind]
        name = self._numbered(f"{device}.{word}".lstrip("."))
        details |= {"topic": topic.name} | ({"frame": topic.frame} if topic.frame else {})
        required = kind in ("video", "depth", "audio")
        self.infos[topic.name] = StreamInfo(name, kind, CLOCK, rate_hz, required, details)

    def _numbered(self, name: str) -> str:
        self._taken[name] += 1
        return name if self._taken[name] == 1 else f"{name}-{self._taken[name]}"

    def _clocks(self) -> tuple[dict[str, int], int]:
        """What to add to each topic's stamps, and what to take from an arrival time."""
        topics = [self._survey.topics[name] for name in self.infos]
        main, *others = [topic for topic in topics if topic.is_stamped] or [Topic("", "")]
        shifts_ns = {}
        for topic in others:
            if abs(apart_ns := topic.delay_ns - main.delay_ns) > OTHER_CLOCK_NS:
                shifts_ns[topic.name] = apart_ns
                self.notes.append(
                    f"The stamps of {topic.name} are {abs(apart_ns) / 1e9:.1f} s from those of "
                    f"{main.name}, so the two were lined up by when their messages arrived."
                )
        return shifts_ns, 0 if 0 <= main.delay_ns <= LATENCY_NS else main.delay_ns
