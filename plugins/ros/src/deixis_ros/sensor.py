"""The `ros2` sensor."""

import math
import re
import time
from collections.abc import Iterator

from deixis import InputError
from deixis.contracts.sensor import Alarm, Device, Reading, Sensor, Take
from deixis.kit import warn
from deixis.sessions import HOST, Item, StreamInfo, host_ns
from deixis_ros import RosSensorOptions
from deixis_ros.cameras import TRANSPORT
from deixis_ros.dds import ENOUGH_BYTES, Node, Publisher, Subscription, has_room_for_images
from deixis_ros.discovery import STRING, discover, without_copies
from deixis_ros.messages import (
    AUDIO_INFO,
    CAMERA_INFO,
    IMAGE,
    IMAGES,
    SOUNDS,
    STREAMED,
    TF,
    Unreadable,
    decode,
)
from deixis_ros.streams import TF_STREAM, Streams
from deixis_ros.survey import Survey, is_static

WAIT_S = 0.1
SETTLE_S = 1
"""How long the topics are watched for, to learn their formats and rates."""
AUDIO_INFO_S = 6
"""audio_capture doesn't latch its audio_info, and repeats it every 5 s."""
MP3_START = re.compile(rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]")
SILENT_S = 3
KEPT_IMAGES, KEPT_OTHERS = 10, 500
TEXT_STREAM = "text"


class Ros2Sensor(Sensor):
    def __init__(self, options: RosSensorOptions) -> None:
        self._options = options
        self._node: Node | None = None
        self._types: dict[str, str] = {}
        self._subscriptions: dict[str, Subscription] = {}
        self._early_transforms: list[Reading] = []
        self._reported: set[str] = set()

    def open(self, take: Take) -> Device:
        self._node = node = Node(self._options)
        publishers = discover(node, self._options)
        chosen = self._options.topics or without_copies(publishers)
        extras = {
            topic: each
            for topic, each in publishers.items()
            if each.type in (TF, CAMERA_INFO, AUDIO_INFO)
        }
        wanted = extras | {"/tf": Publisher(TF, False), "/tf_static": Publisher(TF, True)}
        for topic, publisher in ({topic: publishers[topic] for topic in chosen} | wanted).items():
            self._subscribe(node, topic, publisher)
        if IMAGE in self._types.values() and not has_room_for_images():
            warn(
                "This computer's receive buffer is too small for raw images, so some may be lost "
                f"or late. On Linux, run `sudo sysctl -w net.core.rmem_max={ENOUGH_BYTES}`."
            )
        survey = self._survey(node, [topic for topic in chosen if self._types[topic] in STREAMED])
        self._streams = streams = Streams(survey, self._options, take.sensor)
        if streams.unreadable and (self._options.topics or not streams.infos):
            raise InputError(*streams.unreadable)
        for note in (*streams.unreadable, *streams.notes):
            warn(note)
        # On the host's clock, because tf's stamps are no evidence of the cameras' clock.
        transforms = StreamInfo(
            TF_STREAM, "transforms", HOST, None, False, {"topic": "/tf and /tf_static"}
        )
        infos = [*streams.declared, transforms]
        if texts := self._options.text_topic:  # its publisher may come later
            self._subscribe(node, texts, publishers.get(texts, Publisher(STRING, False)))
            infos.append(StreamInfo(TEXT_STREAM, "text", HOST, None, False, {"topic": texts}))
        return Device(infos, {"domain": node.domain_id})

    def start(self) -> None:
        for topic, subscription in self._subscriptions.items():
            if self._types[topic] != TF:
                subscription.take()  # these are stale, and when they arrived is unknown
        self._heard_s = dict.fromkeys(self._streams.infos, time.monotonic())

    def read(self) -> list[Reading]:
        assert self._node is not None
        self._node.wait(WAIT_S)
        readings, self._early_transforms = self._early_transforms, []
        for topic, subscription in self._subscriptions.items():
            raws, arrival_ns, received_ns = subscription.take(), host_ns(), time.time_ns()
            for raw in raws:
                try:
                    readings += self._readings(topic, raw, arrival_ns, received_ns)
                except Unreadable as error:
                    readings += self._once(f"{topic} {error}.")
        return [*readings, *self._silences(self._node)]

    def close(self) -> None:
        if self._node:
            self._node.close()
            self._node = None

    def _subscribe(self, node: Node, topic: str, publisher: Publisher) -> None:
        self._types[topic] = type_name = publisher.type
        kept = KEPT_IMAGES if type_name in IMAGES else KEPT_OTHERS
        # An old image is of no use, and an old sentence must not move the robot.
        latched = publisher.latched and type_name not in (*STREAMED, STRING)
        reliable = self._is_reliable(publisher)
        self._subscriptions[topic] = node.subscribe(topic, type_name, kept, reliable, latched)

    def _is_reliable(self, publisher: Publisher) -> bool:
        if publisher.type in STREAMED and self._options.reliable is not None:
            return self._options.reliable
        if publisher.type in IMAGES:
            return publisher.reliable and not has_room_for_images()
        return publisher.reliable and publisher.type in (STRING, AUDIO_INFO)

    def _survey(self, node: Node, streamed: list[str]) -> Survey:
        """Listens until each topic has shown its format and rate."""
        survey, began_s = Survey(), time.monotonic()
        faults: dict[str, str] = {}
        awaited = [*streamed, *self._beside(streamed, CAMERA_INFO)]
        while True:
            node.wait(WAIT_S)
            self._take_into(survey, faults)
            passed_s = time.monotonic() - began_s
            if passed_s < AUDIO_INFO_S and self._lacks_audio_info(survey):
                continue
            if passed_s > SETTLE_S and all(topic in survey.topics for topic in awaited):
                return survey
            if passed_s >= self._options.timeout_s:
                break
        silent = [
            faults.get(topic) or self._never_came(topic, passed_s)
            for topic in streamed
            if topic not in survey.topics
        ]
        if silent and (self._options.topics or len(silent) == len(streamed)):
            raise InputError(*silent)
        for problem in silent:
            warn(problem)
        return survey

    def _take_into(self, survey: Survey, faults: dict[str, str]) -> None:
        for topic, subscription in self._subscriptions.items():
            for raw in subscription.take():
                try:
                    message = decode(raw, self._types[topic])
                except Unreadable as error:
                    faults[topic] = f"{topic} {error}."
                    continue
                survey.add(topic, self._types[topic], message, time.time_ns())
                if is_static(topic) and self._types[topic] == TF:
                    self._early_transforms.append(Streams.transform_item(topic, message, host_ns()))

    def _beside(self, topics: list[str], type_name: str) -> list[str]:
        """The subscribed topics of a type that are in the same namespace as one of these."""
        namespaces = {TRANSPORT.sub("", topic).rpartition("/")[0] for topic in topics}
        typed = (topic for topic, name in self._types.items() if name == type_name)
        return [topic for topic in typed if topic.rpartition("/")[0] in namespaces]

    def _lacks_audio_info(self, survey: Survey) -> bool:
        """MP3 needs none, as it states its own format."""
        plain = [it.name for it in survey.of_type(*SOUNDS) if not MP3_START.match(it.payloads[0])]
        infos = [] if self._options.audio_rate_hz else self._beside(plain, AUDIO_INFO)
        return any(topic not in survey.topics for topic in infos)

    def _never_came(self, topic: str, passed_s: float) -> str:
        problem = f"{topic} has a publisher, but no message came within {passed_s:.0f} s."
        if self._types[topic] in IMAGES and not self._options.reliable:
            return f"{problem} Large images can be lost on the way: try `reliable: true`."
        return problem

    def _readings(self, topic: str, raw: bytes, arrival_ns: int, received_ns: int) -> list[Reading]:
        type_name = self._types[topic]
        if type_name == TF:
            return [Streams.transform_item(topic, decode(raw, TF), arrival_ns)]
        if type_name == STRING:
            return [Item(TEXT_STREAM, arrival_ns, {"text": _text(raw)})]
        if topic not in self._streams.infos:
            return []
        self._heard_s[topic] = time.monotonic()
        items = self._streams.items(topic, decode(raw, type_name), received_ns)
        return [item._replace(arrival_ns=arrival_ns) for item in items]

    def _silences(self, node: Node) -> Iterator[Alarm]:
        for topic, heard_s in self._heard_s.items():
            if time.monotonic() - heard_s > max(
                SILENT_S, 3 / (self._streams.infos[topic].rate_hz or 1)
            ):
                self._heard_s[topic] = math.inf  # until it is heard again
                cause = (
                    "Its publisher is still there"
                    if topic in node.publishers()
                    else "Its publisher has gone"
                )
                yield Alarm(f"{topic} has fallen silent. {cause}.")

    def _once(self, problem: str) -> list[Reading]:
        is_new = problem not in self._reported and len(self._reported) < 20
        self._reported |= {problem} if is_new else set()
        return [Alarm(problem)] if is_new else []


def _text(raw: bytes) -> str:
    try:
        return str(decode(raw, STRING).data)
    except UnicodeDecodeError:
        raise Unreadable("holds text that isn't UTF-8") from None
