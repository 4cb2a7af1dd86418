"""Turns surveyed topics into streams, and their messages into items, for bags and live alike.

All topics share the clock of their headers. The main camera, the sound, the IMUs and tf are one
device, and each further camera is another, so that it can be chosen as a view.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from deixis.kit import as_name
from deixis.sessions import Item, StreamInfo
from deixis_ros import TopicOptions
from deixis_ros.audio import AudioDecoder, Flow
from deixis_ros.cameras import TRANSPORT, CameraGroup, ImageTopic, group_cameras, shared_path
from deixis_ros.frames import FrameReader, is_infrared
from deixis_ros.imus import ImuReader, imu_readers
from deixis_ros.messages import (
    AUDIO,
    AUDIO_INFO,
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
        """By topic. The two topics of one IMU share theirs."""
        self.unreadable: list[str] = []
        self._notes: list[str] = []
        self._survey, self._options, self._device = survey, options, device
        self._decoders: dict[str, AudioDecoder] = {}
        self._frames: dict[str, FrameReader] = {}
        self._imus: dict[str, ImuReader] = {}
        self._taken = Counter[str]()
        named = options.topics or sorted(survey.topics)
        topics = [t for name in named if (t := survey.topics.get(name)) and t.type in STREAMED]
        self._add_cameras([topic for topic in topics if topic.type in IMAGES])
        self._add_sounds([topic for topic in topics if topic.type in SOUNDS])
        self._add_imus([topic for topic in topics if topic.type == IMU])
        self._shifts_ns, self._arrival_shift_ns = self._clocks()

    @property
    def notes(self) -> list[str]:
        """What is missing or was assumed so far, in sentences."""
        readers: dict[str, FrameReader | AudioDecoder] = {**self._frames, **self._decoders}
        assumed = [f"{topic} {reader.note}." for topic, reader in readers.items() if reader.note]
        return [*self._notes, *assumed]

    @property
    def declared(self) -> list[StreamInfo]:
        return list({info.name: info for info in self.infos.values()}.values())

    @property
    def transforms(self) -> list[StreamInfo]:
        """One stream for all tf topics, if there are any."""
        info = StreamInfo(TF_STREAM, "transforms", CLOCK, required=False)
        return [info] if self._survey.of_type(*TRANSFORMS) else []

    def items(
        self, topic: str, message: Any, received_ns: int, mended_ns: int | None = None
    ) -> Iterator[Item]:
        """Of a message on one of the topics in `infos`. Raises `Unreadable`.

        `mended_ns` takes the place of the message's own stamp, and 0 says that it has none.
        """
        info, stamp = self.infos[topic], stamp_ns(message) if mended_ns is None else mended_ns
        time_ns = stamp + self._shifts_ns.get(topic, 0) if stamp else self.arrival_ns(received_ns)
        timed: Iterator[tuple[int, Any]]
        if info.kind == "audio":
            timed = self._decoders[topic].blocks(message, time_ns, bool(stamp))
        elif info.kind == "imu":
            timed = self._imus[topic].readings(topic, message, time_ns)
        else:
            timed = self._frames[topic].frames(message, time_ns)
        return (Item(info.name, *each) for each in timed)

    def finish(self) -> Iterator[Item]:
        """The items that were waiting for later messages."""
        for readers in (self._frames, self._imus):
            for topic, reader in readers.items():
                yield from (Item(self.infos[topic].name, *each) for each in reader.finish())

    def arrival_ns(self, received_ns: int) -> int:
        """On the headers' clock."""
        return received_ns - self._arrival_shift_ns

    @staticmethod
    def transform_item(topic: str, message: Any, time_ns: int) -> Item:
        """Each link keeps its own stamp, since tf's publishers stamp late, early or not at all."""
        links = [link.to_json() for link in transforms(topic, message) if link.is_valid]
        return Item(TF_STREAM, time_ns, {"transforms": links})

    def _add_cameras(self, topics: list[Topic]) -> None:
        images = self._best_transports(topics)
        if not self._options.topics:
            images.sort(key=lambda image: image.is_colourless)
        groups = group_cameras(images, self._survey, self._notes)
        if not self._options.topics:
            groups.sort(key=_rank)
        for index, group in enumerate(groups):
            parts = group.images[0].name.split("/")[1:]
            own = parts[shared_path(group.images[0].name, groups[0].images[0].name) :] or parts
            device = self._numbered(as_name(f"{self._device}-{own[0]}")) if index else ""
            for image in group.images:
                camera = {"camera": image.camera.to_json()} if image.camera else {}
                self._add(image.topic, image.kind, image.topic.rate_hz, device, **camera)
                self._frames[image.topic.name] = image.reader

    def _best_transports(self, topics: list[Topic]) -> list[ImageTopic]:
        """One topic for each image. A copy that can't be read matters only if all others fail."""
        images: dict[str, ImageTopic] = {}
        faults = {}
        for topic in topics:
            try:
                reader = FrameReader(topic.name, topic.first, self._options.depth_unit_mm)
            except Unreadable as error:
                faults[topic.name] = f"{topic.name} {error}."
                continue
            image = ImageTopic(topic, reader)
            if image.name not in images or image.preference < images[image.name].preference:
                images[image.name] = image
        for name, fault in faults.items():
            if self._options.topics or TRANSPORT.sub("", name) not in images:
                self.unreadable.append(fault)
        return list(images.values())

    def _add_imus(self, topics: list[Topic]) -> None:
        for reader in imu_readers(topics):
            first = reader.topics[0]
            self._add(first, "imu", first.rate_hz)
            for topic in reader.topics:
                self.infos[topic.name], self._imus[topic.name] = self.infos[first.name], reader

    def _add_sounds(self, topics: list[Topic]) -> None:
        stamped = {topic.name.removesuffix("_stamped") for topic in topics if topic.type != AUDIO}
        for topic in topics:
            if topic.type == AUDIO and topic.name in stamped:
                continue  # audio_capture publishes each block both ways
            beside = f"{topic.name.rpartition('/')[0]}/"
            infos = (i for i in self._survey.of_type(AUDIO_INFO) if i.name.startswith(beside))
            info = min(infos, key=lambda each: len(each.name), default=None)
            flow = Flow(topic.bytes_per_s, topic.span_s)
            try:
                self._decoders[topic.name] = decoder = AudioDecoder(
                    b"".join(topic.payloads), info and info.first, flow, self._options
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
                self._notes.append(
                    f"The stamps of {topic.name} are {abs(apart_ns) / 1e9:.1f} s from those of "
                    f"{main.name}, so the two were lined up by when their messages arrived."
                )
        return shifts_ns, 0 if 0 <= main.delay_ns <= LATENCY_NS else main.delay_ns


def _rank(group: CameraGroup) -> tuple[bool, bool, bool]:
    """The main camera is one that has colour, and if possible depth too."""
    return not group.of_kind("video"), group.images[0].is_colourless, not group.of_kind("depth")
