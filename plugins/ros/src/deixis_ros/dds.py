"""ROS 2 topics over DDS. Cyclone DDS carries the bytes, and rosbags reads and writes them.

ROS 2 calls the topic `/a/b` `rt/a/b` in DDS, and the type `pkg/msg/T` `pkg::msg::dds_::T_`.
"""

import os
import re
import socket
import sys
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple, Self, cast

import psutil
from rosbags.interfaces import Nodetype

from deixis import InputError
from deixis.kit import warn
from deixis_ros import NetworkOptions
from deixis_ros.messages import typestore

try:
    from cyclonedds.builtin import BuiltinDataReader, BuiltinTopicDcpsPublication
    from cyclonedds.core import DDSException, DDSStatus, InstanceState, Policy, Qos, WaitSet
    from cyclonedds.domain import Domain, DomainParticipant
    from cyclonedds.idl import IdlStruct, make_idl_struct, types
    from cyclonedds.pub import DataWriter
    from cyclonedds.sub import DataReader
    from cyclonedds.topic import Topic
except ImportError as error:
    raise InputError(
        f"ROS 2 topics need the cyclonedds package ({error}). It has wheels up to Python 3.13, "
        "and none for Linux on ARM: there, build Cyclone DDS and `pip install cyclonedds`."
    ) from None

PARTICIPANTS = 64
"""How many programs of one computer are looked for where there is no multicast."""
BATCH = 256
FIRST_PORT, PORTS_PER_DOMAIN = 7400, 250
RECEIVE_BYTES, ENOUGH_BYTES = 16 << 20, 4 << 20
"""The receive buffer that is asked for, and the least with which raw images come whole. Fast DDS
sends an image in one burst, and many Linux systems allow only 208 KiB."""


class Publisher(NamedTuple):
    type: str
    latched: bool
    """Whether it keeps its last messages for a late subscriber."""
    reliable: bool = True
    """Whether it sends lost messages again, if a subscriber asks for that."""


class Subscription:
    def __init__(self, reader: Any) -> None:
        self._reader = reader

    def take(self) -> list[bytes]:
        """What has come since the last call."""
        raws: list[bytes] = []
        while samples := self._reader.take(BATCH):
            raws += [sample.raw for sample in samples if hasattr(sample, "raw")]
        return raws


class Node:
    """A member of a ROS 2 network. Nothing leaves this computer unless the options name one."""

    def __init__(self, options: NetworkOptions) -> None:
        self.domain_id = _domain_id(options)
        self.place = f"on {options.network or 'this computer'}, in ROS domain {self.domain_id}"
        try:
            self._domain = _domain(self.domain_id, configuration(options))
            if not options.network:
                _hear_only_this_computer(self.domain_id)
            self._participant = DomainParticipant(self.domain_id)
        except DDSException as error:
            raise InputError(
                f"DDS did not start {self.place} ({error}). `network` must be one of this "
                "computer's interfaces, and all `ros2` sinks of a domain must name the same one."
            ) from None
        self._discovery: Any = None
        self._publishers: dict[Any, tuple[str, Publisher]] = {}
        self._waiting = WaitSet(self._participant)

    def publishers(self) -> dict[str, Publisher]:
        """By topic, as far as they have been discovered."""
        self._discovery = self._discovery or BuiltinDataReader(
            self._participant, BuiltinTopicDcpsPublication
        )
        while found := self._discovery.take(BATCH):
            for each in found:
                if each.sample_info.instance_state != InstanceState.Alive:
                    self._publishers.pop(each.key, None)
                elif each.topic_name.startswith("rt/"):
                    name = re.sub(r"::(dds_::)?", "/", each.type_name).removesuffix("_")
                    latched = Policy.Durability.TransientLocal in each.qos
                    reliable = Policy.Reliability.BestEffort not in each.qos
                    publisher = Publisher(name, latched, reliable)
                    self._publishers[each.key] = each.topic_name[2:], publisher
        # Of a topic's publishers, one that isn't reliable stands for all: what fits it fits them.
        return dict(sorted(self._publishers.values(), key=lambda pair: not pair[1].reliable))

    def subscribe(
        self, topic: str, type_name: str, kept: int, reliable: bool = False, latched: bool = False
    ) -> Subscription:
        """By default with ROS's sensor-data QoS, which fits any publisher."""
        qos = _qos(type_name, kept, reliable or latched, latched)
        lenient = Policy.TypeConsistency.AllowTypeCoercion(ignore_member_names=True)
        qos = Qos(lenient, base=qos)  # some versions of ROS end each field's name with "_"
        reader = DataReader(self._participant, self._topic(topic, type_name), qos)
        reader.set_status_mask(DDSStatus.DataAvailable)
        self._waiting.attach(reader)
        return Subscription(reader)

    def wait(self, seconds: float) -> None:
        """Until any subscription has something."""
        self._waiting.wait(round(seconds * 1e9))

    def advertise(
        self, topic: str, type_name: str, kept: int, latched: bool = False
    ) -> "Publication":
        """Reliable, which fits any subscriber."""
        qos = _qos(type_name, kept, True, latched)
        return Publication(DataWriter(self._participant, self._topic(topic, type_name), qos))

    def close(self) -> None:
        self._participant.__del__()  # the library's only way to leave at a known time

    def _topic(self, topic: str, type_name: str) -> Any:
        return Topic(self._participant, f"rt{topic}", _dds_type(type_name))


class Publication:
    def __init__(self, writer: Any) -> None:
        self._writer = writer

    def publish(self, message: Any) -> None:
        raw = typestore().serialize_cdr(message, message.__msgtype__)
        self._writer.write(self._writer.topic.data_type.deserialize(raw))

    def flush(self, seconds: float) -> None:
        """Waits until reliable subscribers have everything. One that has died never will."""
        with suppress(AttributeError):  # how cyclonedds 11.0.1 reports a time-out, by a slip
            self._writer.wait_for_acks(round(seconds * 1e9))


def has_room_for_images() -> bool:
    """Whether the system grants a receive buffer that is large enough."""
    with socket.socket(type=socket.SOCK_DGRAM) as unbound:
        with suppress(OSError):  # macOS refuses, where Linux gives less
            unbound.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, ENOUGH_BYTES)
        return unbound.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF) >= ENOUGH_BYTES


def configuration(options: NetworkOptions) -> str:
    """Given this, Cyclone DDS ignores CYCLONEDDS_URI."""
    network = options.network or "127.0.0.1"
    peers = options.peers if options.network else [network]
    key = "address" if re.fullmatch(r"[\d.]+", network) else "name"
    addresses = "".join(f'<Peer address="{peer}"/>' for peer in peers)
    return f"""<CycloneDDS><Domain id="any">
        <General>
            <Interfaces><NetworkInterface {key}="{network}"/></Interfaces>
            <AllowMulticast>{"false" if peers else "default"}</AllowMulticast>
        </General>
        <Discovery>
            <ParticipantIndex>auto</ParticipantIndex>
            <MaxAutoParticipantIndex>{PARTICIPANTS}</MaxAutoParticipantIndex>
            <Peers>{addresses}</Peers>
        </Discovery>
        <Internal><SocketReceiveBufferSize max="{RECEIVE_BYTES}B"/></Internal>
    </Domain></CycloneDDS>"""


@cache
def _domain(domain_id: int, xml: str) -> Any:
    """A process can configure a domain only once."""
    return Domain(domain_id, xml)


def _hear_only_this_computer(domain_id: int) -> None:
    """Cyclone DDS receives on 0.0.0.0 whatever its interface, and has no setting against that."""
    unguarded = "DDS can be reached from other computers here. Block it in your firewall."
    if sys.platform != "linux":
        warn(unguarded)
        return
    for each in psutil.Process().net_connections("udp4"):
        if each.laddr and (each.laddr.port - FIRST_PORT) // PORTS_PER_DOMAIN == domain_id:
            with socket.fromfd(each.fd, each.family, each.type) as receiver:
                try:
                    if not receiver.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16):
                        receiver.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
                except OSError:  # before Linux 5.7, only root may
                    warn(unguarded)
                    return


def _domain_id(options: NetworkOptions) -> int:
    given = os.environ.get("ROS_DOMAIN_ID") or "0"
    if options.domain is None and not (given.isdecimal() and int(given) <= 232):
        raise InputError(f'ROS_DOMAIN_ID is "{given}", and must be a number from 0 to 232.')
    return int(given) if options.domain is None else options.domain


def _qos(type_name: str, kept: int, reliable: bool, latched: bool) -> Any:
    return Qos(
        Policy.Reliability.Reliable(100_000_000) if reliable else Policy.Reliability.BestEffort,
        Policy.Durability.TransientLocal if latched else Policy.Durability.Volatile,
        Policy.History.KeepLast(kept),
        Policy.DataRepresentation(use_cdrv0_representation=True),
        # From Iron on, ROS warns of every endpoint that doesn't state its type's hash.
        Policy.Userdata(f"typehash={typestore().hash_rihs01(type_name)};".encode()),
    )


class _Serialized(IdlStruct):
    """A sample that stays bytes. Cyclone's own Python codec takes an image a byte at a time."""

    def serialize(self, *_: Any, **__: Any) -> bytes:
        return bytes(vars(self)["raw"])

    @classmethod
    def deserialize(cls, data: bytes, *_: Any, **__: Any) -> Self:
        sample = object.__new__(cls)
        vars(sample)["raw"] = data
        return sample


@cache
def _dds_type(type_name: str) -> Any:
    """The type as DDS announces it, field by field."""
    package, _, name = type_name.split("/")
    fields = {field: _dds_field(*form) for field, form in typestore().fielddefs[type_name][1]}
    return make_idl_struct(name, f"{package}::msg::dds_::{name}_", fields, bases=(_Serialized,))


def _dds_field(node: Nodetype, details: Any) -> Any:
    if node == Nodetype.NAME:
        return _dds_type(details)
    if node == Nodetype.BASE:
        return {"string": str, "bool": bool}.get(details[0]) or getattr(types, details[0])
    element, containers = _dds_field(*details[0]), cast(Any, types)
    return (
        containers.array[element, details[1]]
        if node == Nodetype.ARRAY
        else containers.sequence[element]
    )
