"""The `rosbag` importer. It reads a bag twice: to learn its topics, and to copy them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from deixis import InputError, Session
from deixis.contracts.importer import Content, Imported, Importer, Lack
from deixis.contracts.sensor import Device
from deixis.kit import UNFINISHED, suggest, track
from deixis_ros import TopicOptions, bags
from deixis_ros.messages import READABLE, STREAMED, TRANSFORMS, Unreadable, decode
from deixis_ros.repair import is_realsense_recording
from deixis_ros.streams import Streams
from deixis_ros.survey import Survey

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
            lacks = [*bag.lacks, *(f"Left out: {why}" for why in unreadable), *streams.notes]
            device = Device([*streams.infos.values(), *streams.transforms])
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
        for topic, type_name, received_ns, raw, ros1 in track(self._records(), "Finding topics"):
            if self.types.setdefault(topic, type_name) in READABLE and self.survey.wants(topic):
                try:
                    message = decode(raw, self.types[topic], bool(ros1))
                except Unreadable as error:
                    self.unreadable[topic] = f"{topic} {error}."
                else:
                    self.survey.add(topic, self.types[topic], message, received_ns)
        for topic in self.survey.topics:
            self.unreadable.pop(topic, None)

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
        skipped = Counter[str]()
        for topic, _, received_ns, raw, ros1 in self._records():
            try:
                if topic in streams.infos:
                    yield from streams.items(
                        topic, decode(raw, self.types[topic], bool(ros1)), received_ns
                    )
                elif self.types[topic] in TRANSFORMS and topic in self.survey.topics:
                    message = decode(raw, self.types[topic], bool(ros1))
                    time_ns = streams.time_ns(topic, message, received_ns)
                    yield streams.transform_item(topic, message, time_ns)
            except Unreadable as error:
                skipped[f"{topic} {error}"] += 1
        for why, number in list(skipped.items())[:LISTED]:
            yield Lack(f"{number} of its messages were left out: {why}.")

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
