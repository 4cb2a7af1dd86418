"""The `simulated` sensor: delivers what the devices measure, as late as a cable would."""

import heapq
import time
from collections.abc import Callable, Iterator
from functools import partial
from operator import itemgetter
from typing import Any

from deixis.contracts.sensor import Device, Reading, Sensor, Take, TrueBox
from deixis.samples import Box
from deixis.sessions import Item, Mark, Probe, StreamInfo, host_ns
from deixis.study import Timeline
from deixis_simulator import SimulatedOptions
from deixis_simulator.acts import LOOK_S
from deixis_simulator.devices import Devices
from deixis_simulator.script import GAZE_HZ, PERIOD_NS, SECOND_NS, Script
from deixis_simulator.voice import RATE_HZ

VIRTUAL_START_NS = 1000 * SECOND_NS
"""The host's clock when a session that is faster than real time begins."""
BLOCK_FRAMES = RATE_HZ // 20
PROBE_EVERY_NS = SECOND_NS // 4
BATCH_NS = 50_000_000
KINDS = {
    "exo.color": "video",
    "exo.depth": "depth",
    "exo.skeleton": "skeleton",
    "ego.scene": "video",
    "ego.gaze": "gaze",
    "ego.events": "events",
    "mic.audio": "audio",
}

Due = tuple[int, Callable[[], Reading]]
"""The true time at which a reading reaches the host, and how to make it once it is due."""


class SimulatedRig(Sensor):
    """The exo camera's clock and the microphone's are known by arrival times alone. The glasses'
    is also probed, and logs the marks."""

    def __init__(self, options: SimulatedOptions) -> None:
        self._options = options

    @staticmethod
    def truth(timeline: Timeline) -> Iterator[TrueBox]:
        for track in timeline.of_kind("labels"):
            items = track.stream.items(track.order)
            for time_ns, item in zip(track.times_ns[track.order].tolist(), items, strict=True):
                if isinstance(facts := item.data, dict) and "frame_ns" in facts:
                    frames = facts["view"], facts["frame_ns"], facts["until_ns"]
                    yield TrueBox(
                        track.name, time_ns, *frames, Box(*facts["box"]), facts["perspective"]
                    )

    def open(self, take: Take) -> Device:
        self._realtime = take.realtime
        self._script = Script(self._options, take.session, take.participant)
        self._devices = Devices(self._script)
        streams = [self._info(name) for name in KINDS if name in self._options.streams]
        if self._options.labels:
            streams.append(StreamInfo("labels", "labels", required=False))
        if take.realtime:  # the first of each takes long to make, and would start the take late
            for view in ("exo.color", "ego.scene"):
                self._devices.video(view, 0)
            self._devices.depth(0)
            self._devices.sound(0, BLOCK_FRAMES)
        return Device(streams, {"model": "simulated rig"})

    def start(self) -> None:
        self._start_ns = host_ns() if self._realtime else VIRTUAL_START_NS
        self._schedule = heapq.merge(*self._sources(), key=itemgetter(0))
        self._next = next(self._schedule, None)

    def read(self) -> list[Reading] | None:
        if self._next is None:
            return None
        if self._realtime:
            time.sleep(0.01)
        due_ns = host_ns() - self._start_ns if self._realtime else self._next[0] + 20 * BATCH_NS
        readings, deadline_ns = [], host_ns() + BATCH_NS
        while self._next and self._next[0] <= due_ns and host_ns() < deadline_ns:
            readings.append(self._next[1]())
            self._next = next(self._schedule, None)
        return readings

    def _info(self, name: str) -> StreamInfo:
        kind = KINDS[name]
        rate_hz = {"gaze": GAZE_HZ, "audio": RATE_HZ, "events": None}.get(kind, self._options.fps)
        has_camera = kind in ("video", "depth")
        details = {"camera": self._devices.camera(name).to_json()} if has_camera else {}
        return StreamInfo(name, kind, f"{name[:3]}.device", rate_hz, kind != "events", details)

    def _sources(self) -> Iterator[Iterator[Due]]:
        devices, streams = self._devices, self._options.streams
        measures: dict[str, Callable[[int], Any]] = {
            "exo.color": partial(devices.video, "exo.color"),
            "exo.depth": devices.depth,
            "exo.skeleton": devices.bodies,
            "ego.scene": partial(devices.video, "ego.scene"),
            "ego.gaze": devices.gaze,
        }
        yield from (self._samples(name, measures[name]) for name in measures if name in streams)
        if self._options.labels:
            yield from (self._labels(name) for name in streams if KINDS.get(name) == "video")
        if "mic.audio" in streams:
            yield self._sound()
        if "marks" in streams:
            yield ((ns, partial(Mark, name, self._start_ns + ns)) for name, ns in self._marks())
        if "ego.events" in streams:
            yield self._logged_marks()
        if any(name.startswith("ego.") for name in streams):
            yield self._probes()

    def _delays_ns(self, purpose: str) -> Iterator[int]:
        rng = self._script.rng("delays", purpose)
        while True:
            yield from (rng.uniform(*self._options.delay_ms, 1024) * 1e6).astype(int).tolist()

    def _samples(self, stream: str, measure: Callable[[int], Any]) -> Iterator[Due]:
        clock, delays_ns, arrival_ns = self._script.clocks[stream[:3]], self._delays_ns(stream), 0

        def item(true_ns: int, arrival_ns: int) -> Item:
            return Item(stream, clock.at(true_ns), measure(true_ns), self._start_ns + arrival_ns)

        for true_ns in map(int, self._script.samples_ns(stream)):
            arrival_ns = max(arrival_ns, true_ns + next(delays_ns))  # nothing overtakes
            yield arrival_ns, partial(item, true_ns, arrival_ns)

    def _sound(self) -> Iterator[Due]:
        """The microphone samples by its own clock, and hands a block over once it is full."""
        clock, delays_ns, arrival_ns = self._script.clocks["mic"], self._delays_ns("mic"), 0
        block_ns = BLOCK_FRAMES * SECOND_NS // RATE_HZ
        true_block_ns = block_ns / (1 + clock.drift_ppm / 1e6)

        def item(number: int, arrival_ns: int) -> Item:
            sound = self._devices.sound(round(number * true_block_ns), BLOCK_FRAMES)
            time_ns = clock.offset_ns + number * block_ns
            return Item("mic.audio", time_ns, sound, self._start_ns + arrival_ns)

        for number in range(int(self._script.duration_ns / true_block_ns)):
            arrival_ns = max(arrival_ns, round((number + 1) * true_block_ns) + next(delays_ns))
            yield arrival_ns, partial(item, number, arrival_ns)

    def _marks(self) -> Iterator[tuple[str, int]]:
        for number in range(self._options.interactions):
            yield from self._script.marks_ns(number).items()

    def _logged_marks(self) -> Iterator[Due]:
        for (name, true_ns), delay_ns in zip(self._marks(), self._delays_ns("marks"), strict=False):
            time_ns = self._script.clocks["ego"].at(true_ns + delay_ns)
            yield true_ns + delay_ns, partial(Item, "ego.events", time_ns, name)

    def _probes(self) -> Iterator[Due]:
        delays_ns = self._delays_ns("probes")
        for sent_ns in range(0, self._script.duration_ns, PROBE_EVERY_NS):
            read_ns = sent_ns + next(delays_ns)
            received_ns = read_ns + next(delays_ns)
            round_trip = self._start_ns + sent_ns, self._start_ns + received_ns
            time_ns = self._script.clocks["ego"].at(read_ns)
            yield received_ns, partial(Probe, "ego.device", time_ns, *round_trip)

    def _labels(self, view: str) -> Iterator[Due]:
        """One box an interaction, for the frames in which the thing that is meant stays put."""
        script, clock = self._script, self._script.clocks[view[:3]]
        still_s = LOOK_S[1:3] if view == "ego.scene" else (0, PERIOD_NS / SECOND_NS)

        def label(number: int, mark_ns: int, frames_ns: list[int]) -> Item:
            raw_ns = [clock.at(true_ns) for true_ns in frames_ns]
            facts = {
                "view": view,
                "frame_ns": min(raw_ns),
                "until_ns": max(raw_ns),
                "box": list(self._devices.box(view, mark_ns)),
                "perspective": script.act(number).perspective,
            }
            return Item("labels", self._start_ns + mark_ns, facts)

        times_ns = script.samples_ns(view)
        for number in range(self._options.interactions):
            first, end = times_ns.searchsorted(
                [number * PERIOD_NS + round(s * 1e9) for s in still_s]
            )
            mark_ns = script.marks_ns(number)["canonical"]
            if first < end:
                yield mark_ns, partial(label, number, mark_ns, times_ns[first:end].tolist())
