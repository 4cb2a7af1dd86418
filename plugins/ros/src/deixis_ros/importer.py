"""The `rosbag` importer. It reads a bag twice: to learn its topics, and to copy them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from deixis import InputError, Session
from deixis.contracts.importer import Content, Imported, Importer, Lack
from deixis.contracts.sensor import Device
from deixis.kit import UNFINISHED, suggest, track
from deixis.sessions import Item
from deixis_ros import TopicOptions, bags
from deixis_ros.messages import READABLE, STREAMED, TRANSFORMS, Unreadable, decode, peek_stamp_ns
from deixis_ros.repair import is_realsense_recording
from deixis_ros.stamps import Mended, Times, mend
from deixis_ros.streams import Streams
from deixis_ros.survey import Survey, Topic
from deixis_ros.video import decoder_for

NAME = "robot"
LOGS = ("/rosout", "/rosout_agg", "/parameter_events", "/clock", "/events/write_split")
LISTED = 20


class BagImporter(Importer):
    accepts = "a ROS 1 .bag, or a ROS 2 bag's folder, .mcap or .db3"

    def __init__(self, options: TopicOptions) -> None:
        self._options = options

    def recognises(self, path: Path) -> bool:
        files = [file for file in bags.bag_files(path) if file.is_file()]
        if not files or is_realsense_recording(files[0]):
            return False
        head = bags.head(files[0])
        return head.startswith((bags.ROS1, bags.MCAP)) or bool(bags.PART.search(files[0].name))

    def read(self, path: Path, session: Session) -> Iterator[Imported]:
        taken = {name.lower() for name in session.devices}
        names = (f"{NAME}-{number}" if number > 1 else NAME for number in count(1))
        name = next(name for name in names if name not in taken)
        # In the session, so that a withdrawal deletes it if the import is killed.
        with TemporaryDirectory(prefix=UNFINISHED, dir=session.path) as temporary:
            bag = _Bag([bags.unpacked(file, Path(temporary)) for file in bags.bag_files(path)])
            self._check_topics(path, bag.types)
            streams = Streams(bag.survey, self._options, name)
            unreadable = [*bag.unreadable.values(), *streams.unreadable]
            if not streams.infos:
                raise InputError(
                    f"{path} holds no images, audio or IMU data that can be read.",
                    *unreadable,
                    *bag.lacks,
                )
            lacks = [*bag.lacks, *(f"Left out: {why}" for why in unreadable)]
            device = Device([*streams.declared, *streams.transforms])
            yield Imported(name, device, bag.contents(streams, lacks))

    def _check_topics(self, path: Path, types: dict[str, str]) -> None:
        usable = [topic for topic, type_name in types.items() if type_name in STREAMED]
        for topic in self._options.topics:
            if topic not in types:
                raise InputError(f"{path} has no topic {topic}. {suggest(topic, usable)}")
            if types[topic] not in READABLE:
                raise InputError(f"{path}: {topic} is a {types[topic]}, not images, audio or IMU.")


class _Bag:
    def __init__(self, files: Sequence[Path]) -> None:
        self.survey = Survey()
        self.types: dict[str, str] = {}
        self.unreadable: dict[str, str] = {}
        self._files = files
        self._cuts: dict[Path, str] = {}
        times_ns = defaultdict[str, list[tuple[int, int]]](list)
        for topic, type_name, received_ns, raw, ros1 in track(self._records(), "Finding topics"):
            if self.types.setdefault(topic, type_name) in STREAMED:
                times_ns[topic].append((peek_stamp_ns(raw, type_name, bool(ros1)), received_ns))
            if self.types[topic] in READABLE and self.survey.wants(topic):
                try:
                    message = decode(raw, self.types[topic], bool(ros1))
                except Unreadable as error:
                    self.unreadable[topic] = f"{topic} {error}."
                else:
                    self.survey.add(topic, self.types[topic], message, received_ns)
        for topic in self.survey.topics:
            self.unreadable.pop(topic, None)
        self._mended = {
            topic.name: self._mend(topic, *np.array(times_ns[topic.name]).T)
            for topic in self.survey.of_type(*STREAMED)
        }

    def _mend(self, topic: Topic, stamps_ns: Times, received_ns: Times) -> Mended:
        """The survey's rates and delays then come from the mended stamps too."""
        mended = mend(stamps_ns, received_ns, bool(decoder_for(getattr(topic.first, "format", ""))))
        surveyed = len(topic.received_ns)
        topic.stamps_ns = mended.stamps_ns[:surveyed].tolist()
        topic.received_ns = received_ns[:surveyed].tolist()
        if mended.stuck and not topic.is_stamped and not np.ptp(received_ns):
            self.unreadable[topic.name] = f"{topic.name} has the same time on all its messages."
            del self.survey.topics[topic.name]
        return mended

    @property
    def lacks(self) -> list[str]:
        others = [
            f"{topic} ({type_name})"
            for topic, type_name in sorted(self.types.items())
            if type_name not in READABLE and topic not in LOGS
        ]
        more = f" and {len(others) - LISTED} more" if len(others) > LISTED else ""
        left_out = f"Topics of other types were left out: {', '.join(others[:LISTED])}{more}."
        return [*self._cuts.values(), *[left_out] * bool(others)]

    def contents(self, streams: Streams, lacks: Sequence[str]) -> Iterator[Content]:
        yield from map(Lack, lacks)
        skipped, filled = Counter[str](), set[str]()
        for item in chain(self._items(streams, skipped), streams.finish()):
            filled.add(item.stream)
            yield item
        yield from map(Lack, streams.notes)
        for why, number in list(skipped.items())[:LISTED]:
            yield Lack(f"{number} of its messages were left out: {why}.")
        for topic, info in streams.infos.items():
            _, stuck, jumped = self._mended[topic]
            for number, fault in ((stuck, "stick"), (jumped, "jump")):
                if number:
                    yield Lack(
                        f"The stamps of {topic} {fault}, so {number} of its messages are timed by "
                        "when they arrived."
                    )
            if info.name not in filled:
                yield Lack(f"Left out: {topic} has nothing that can be decoded, or no keyframe.")

    def _items(self, streams: Streams, skipped: Counter[str]) -> Iterator[Item]:
        seen = Counter[str]()
        for topic, _, received_ns, raw, ros1 in self._records():
            seen[topic] += 1
            try:
                if topic in streams.infos:
                    message = decode(raw, self.types[topic], bool(ros1))
                    stamp_ns = int(self._mended[topic].stamps_ns[seen[topic] - 1])
                    yield from streams.items(topic, message, received_ns, stamp_ns)
                elif self.types[topic] in TRANSFORMS and topic in self.survey.topics:
                    message = decode(raw, self.types[topic], bool(ros1))
                    yield streams.transform_item(topic, message, streams.arrival_ns(received_ns))
            except Unreadable as error:
                skipped[f"{topic} {error}"] += 1

    def _records(self) -> Iterator[bags.Record]:
        for file in self._files:
            first_ns = last_ns = 0
            try:
                for record in bags.records(file):
                    first_ns, last_ns = first_ns or record.received_ns, record.received_ns
                    yield record
            except bags.CutOff:
                where = f"after {(last_ns - first_ns) / 1e9:.1f} s" if last_ns else "at its start"
                self._cuts[file] = f"{file.name} is cut off or damaged {where}."
