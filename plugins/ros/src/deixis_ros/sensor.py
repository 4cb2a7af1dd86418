"""The `ros2` sensor."""

import math
import time
from collections.abc import Iterator

from deixis import InputError
from deixis.contracts.sensor import Alarm, Device, Reading, Sensor, Take
from deixis.kit import suggest, warn
from deixis.sessions import HOST, StreamInfo, host_ns
from deixis_ros import RosSensorOptions
from deixis_ros.cameras import TRANSPORT
from deixis_ros.dds import Node, Publisher, Subscription
from deixis_ros.messages import (
    AUDIO_INFO,
    CAMERA_INFO,
    IMAGES,
    READABLE,
    STREAMED,
    TF,
    Unreadable,
    decode,
)
from deixis_ros.streams import TF_STREAM, Streams
from deixis_ros.survey import Survey, is_static

WAIT_S = 0.1
SETTLE_S = 1
"""How long discovery, and then the topics, are watched for, to learn what there is."""
SILENT_S = 3
KEPT_IMAGES, KEPT_OTHERS = 10, 500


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
        publishers = self._discover(node)
        chosen = self._options.topics or _without_copies(publishers)
        extras = {
            topic: each
            for topic, each in publishers.items()
            if each.type in (TF, CAMERA_INFO, AUDIO_INFO)
        }
        wanted = extras | {"/tf": Publisher(TF, False), "/tf_static": Publisher(TF, True)}
        for topic, (type_name, latched) in ({t: publishers[t] for t in chosen} | wanted).items():
            self._types[topic] = type_name
            self._subscriptions[topic] = node.subscribe(
                topic,
                type_name,
                KEPT_IMAGES if type_name in IMAGES else KEPT_OTHERS,
                self._options.reliable and type_name in STREAMED,
                latched and type_name not in STREAMED,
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
        return Device([*streams.infos.values(), transforms], {"domain": node.domain_id})

    def start(self) -> None:
        for topic in self._streams.infos:
            self._subscriptions[topic].take()  # these are stale, and when they arrived is unknown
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

    def _discover(self, node: Node) -> dict[str, Publisher]:
        named, deadline_s = self._options.topics, time.monotonic() + self._options.timeout_s
        while time.monotonic() < deadline_s:
            found = node.publishers()
            if all(topic in found for topic in named) if named else _without_copies(found):
                time.sleep(SETTLE_S / 2)  # for the other programs of the robot to answer too
                break
            time.sleep(WAIT_S / 2)
        found = node.publishers()
        usable = [topic for topic, each in found.items() if each.type in STREAMED]
        hint = (
            f"Found: {', '.join(sorted(found)[:20])}."
            if found
            else "No topic was found at all. Check `domain` and `network`, and that ROS runs."
        )
        problems = (
            [] if named or usable else [f"Nobody publishes images or audio {node.place}. {hint}"]
        )
        for topic in named:
            if topic not in found:
                advice = suggest(topic, usable) if usable else hint
                problems.append(f"Nobody publishes {topic} {node.place}. {advice}")
            elif found[topic].type not in READABLE:
                problems.append(f"{topic} is a {found[topic].type}, not images, audio, IMU or tf.")
        if problems:
            raise InputError(*problems)
        return found

    def _survey(self, node: Node, streamed: list[str]) -> Survey:
        """Listens until each topic has shown its format and rate."""
        survey, began_s, faults = Survey(), time.monotonic(), {}
        infos = [topic for topic, name in self._types.items() if name == CAMERA_INFO]
        folders = {TRANSPORT.sub("", topic).rpartition("/")[0] for topic in streamed}
        awaited = [*streamed, *(topic for topic in infos if topic.rpartition("/")[0] in folders)]
        while (passed_s := time.monotonic() - began_s) < self._options.timeout_s:
            node.wait(WAIT_S)
            for topic, subscription in self._subscriptions.items():
                for raw in subscription.take():
                    try:
                        message = decode(raw, self._types[topic])
                    except Unreadable as error:
                        faults[topic] = f"{topic} {error}."
                        continue
                    survey.add(topic, self._types[topic], message, time.time_ns())
                    if is_static(topic) and self._types[topic] == TF:
                        self._early_transforms.append(
                            Streams.transform_item(topic, message, host_ns())
                        )
            if passed_s > SETTLE_S and all(topic in survey.topics for topic in awaited):
                return survey
        silent = [
            faults.get(topic)
            or f"{topic} has a publisher, but no message came within {passed_s:.0f} s."
            + " Large images can be lost on the way: try `reliable: true`."
            * self._may_be_lost(topic)
            for topic in streamed
            if topic not in survey.topics
        ]
        if silent and (self._options.topics or len(silent) == len(streamed)):
            raise InputError(*silent)
        for problem in silent:
            warn(problem)
        return survey

    def _may_be_lost(self, topic: str) -> bool:
        return self._types[topic] in IMAGES and not self._options.reliable

    def _readings(self, topic: str, raw: bytes, arrival_ns: int, received_ns: int) -> list[Reading]:
        if (type_name := self._types[topic]) == TF:
            return [Streams.transform_item(topic, decode(raw, TF), arrival_ns)]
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


def _without_copies(publishers: dict[str, Publisher]) -> list[str]:
    """One transport of each image, raw if there is one: a camera compresses for each subscriber."""
    topics: dict[str, str] = {}
    for topic in sorted(t for t, each in publishers.items() if each.type in STREAMED):
        image = TRANSPORT.sub("", topic)
        if image not in topics or (topics[image] != image and "depth" in image):
            topics[image] = topic
    return list(topics.values())
