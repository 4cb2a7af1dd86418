"""A take on the phone's side: its streams, its own recording, and its health."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from pupil_labs.realtime_api import models

from deixis import InputError
from deixis.contracts.sensor import Alarm, Details, Device, Reading, Take
from deixis_pupil import PupilSensorOptions
from deixis_pupil.glasses import EYES, GAZE, IMU, INVISIBLE, NEON, RECORDING_IDS, SCENE
from deixis_pupil.live.clock import PhoneClock
from deixis_pupil.live.phone import Phone
from deixis_pupil.live.streams import LiveStream, source_of

LAST_MARKS_S = 2
TEARDOWN_S = 1


class Capture:
    """Lives on the event loop's thread."""

    def __init__(
        self, phone: Phone, options: PupilSensorOptions, emit: Callable[[Reading], None]
    ) -> None:
        self._phone, self._options, self._emit = phone, options, emit
        self.clock = PhoneClock(phone, emit)
        self._streams: list[LiveStream] = []
        self._tasks: list[asyncio.Task[None]] = []
        self._ids: list[str] = []
        self._recording: str | None = None
        self._records = False

    async def open(self, take: Take) -> Device:
        status = await self._phone.status()
        for stream, part in ((GAZE, "glasses"), (SCENE, "scene camera")):
            if not source_of(stream, status):
                raise InputError(
                    f"The phone at {self._phone.address} doesn't see the {part}. Plug in the "
                    "glasses, attach the camera, and allow the USB device in the Companion app."
                )
        # `deixis live` names no participant, and stores nothing anywhere.
        self._records = self._options.phone_recording and bool(take.participant)
        self._ids = list(take.details.get(RECORDING_IDS, ()))
        if status.recording and status.recording.action == "START":
            if status.recording.id in self._ids:  # this take's, from before a restart
                self._recording = status.recording.id
            elif self._records:
                raise InputError(
                    f"The phone at {self._phone.address} is already recording. Stop and save that "
                    "in the Companion app, so that two takes don't share a recording."
                )
        hardware, neon = status.hardware, str(status.hardware.version).startswith("2")
        scene = replace(SCENE, details=await self._phone.scene_details()) if neon else SCENE
        optional = [IMU, EYES] if self._options.eye_video else [IMU]
        infos = [scene, GAZE, *(info for info in optional if source_of(info, status))]
        self._streams = [LiveStream(info, self._phone, self._options, self._emit) for info in infos]
        serial = hardware.module_serial if neon else hardware.glasses_serial
        return Device(infos, {"model": NEON if neon else INVISIBLE, "serial": serial})

    async def start(self) -> None:
        work = [self.clock.probe(), self.clock.forward_marks(), self._watch()]
        self._tasks = [*map(asyncio.create_task, work + [each.follow() for each in self._streams])]
        await self._await_streams()
        if self._records and not self._recording:
            self._recording = await self._phone.start_recording()
            self._emit(Details({RECORDING_IDS: [*self._ids, self._recording]}))

    async def stop(self) -> None:
        tasks, self._tasks = self._tasks, []
        if tasks:
            try:
                await asyncio.wait_for(self.clock.marks.join(), LAST_MARKS_S)
            except TimeoutError:
                self._emit(Alarm("The last marks didn't reach the phone. The session has them."))
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks, timeout=TEARDOWN_S)
        if self._recording:
            self._recording = None
            try:
                await self._phone.save_recording()
            except InputError as error:
                self._emit(Alarm(f"Stop and save the recording on the phone itself. {error}"))

    async def close(self) -> None:
        await self.stop()
        await self._phone.close()

    async def _await_streams(self) -> None:
        required = [stream for stream in self._streams if stream.info.required]
        with suppress(TimeoutError):
            async with asyncio.timeout(self._options.timeout_s):
                for stream in required:
                    await stream.delivers.wait()
        if silent := [stream for stream in required if not stream.delivers.is_set()]:
            names = " and no ".join(stream.info.name for stream in silent)
            advice = "Force-stop the Companion app, reopen it and plug the glasses in again."
            if refusal := next((stream.refusal for stream in silent if stream.refusal), None):
                advice = f"It refuses to stream ({refusal}). {advice}"
            elif self._options.transport == "udp":
                firewall = "Let UDP through the firewall, or set `transport: tcp`."
                advice = f"{firewall} If that doesn't help: {advice}"
            raise InputError(
                f"The phone at {self._phone.address} answers, but sent no {names} in "
                f"{self._options.timeout_s:g} s. {advice}"
            )

    async def _watch(self) -> None:
        raised: set[str] = set()
        async for update in self._phone.updates():
            troubles = []
            if isinstance(update, models.Phone):
                states = {"battery": update.battery_state, "storage": update.memory_state}
                troubles = [
                    f"The phone's {k} is {v.lower()}." for k, v in states.items() if v != "OK"
                ]
            elif isinstance(update, models.Recording) and update.id == self._recording:
                if update.action == "ERROR":
                    troubles = [f"The phone's own recording has a fault: {update.message}"]
                elif update.action != "START":
                    self._recording = None
                    troubles = ["The phone's own recording was stopped. The live streams go on."]
            for trouble in troubles:
                if trouble not in raised:
                    raised.add(trouble)
                    self._emit(Alarm(trouble))
