"""A Pupil Companion phone on 127.0.0.1: HTTP, the status websocket, RTSP and the time echo."""

import asyncio
import struct
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from aiohttp import web
from pupil_labs.neon_recording.timeseries.imu.imu_pb2 import ImuPacket

from tests.fakes.rtsp import Connection, h264_clip, h264_payloads

CAMERA_MATRIX = (890.0, 0.0, 800.0, 0.0, 891.0, 600.0, 0.0, 0.0, 1.0)
DISTORTION = (-0.13, 0.11, 0.001, 0.002, 0.0, 0.17, 0.05, 0.03)


def neon_calibration():
    camera = struct.pack("<33d", *CAMERA_MATRIX, *DISTORTION, *[0.0] * 16)
    return b"\x01123456" + camera * 3 + bytes(4)


@dataclass
class FakePhone:
    """A context manager. The fields that describe faults may be changed while it runs.

    Gaze sample `n` of a connection is at (n, 600), with pupils of 3 and 4 mm on a Neon.
    """

    model: str = "neon"
    host_ns: Callable[[], int] = time.perf_counter_ns
    """The recording computer's clock. A faster one accelerates the phone."""
    ahead_s: float = 2.0
    drift_ppm: float = 0.0
    gaze_hz: float = 200
    scene_hz: float = 30
    gaze_bytes: int | None = None
    first_tick: int = 1234
    first_report_s: float = 0.0
    report_every_s: float = 1.0
    time_echo: bool = True
    battery_state: str = "OK"
    unplugged: set = field(default_factory=set)
    silent: set = field(default_factory=set)
    refuses_play: set = field(default_factory=set)
    refusals: dict = field(default_factory=dict)
    """By endpoint (`recording:start`, `event`, ...), the message of its HTTP 500."""
    network: Callable = lambda camera, packets: packets
    """Loses or reorders a list of (sample's index, RTP packet)."""
    recording: str | None = None

    def __enter__(self):
        self.sent, self.events, self.saved = defaultdict(list), [], []
        self.rates_hz = {"gaze": self.gaze_hz, "world": self.scene_hz}
        if self.model == "neon":
            self.rates_hz |= {"imu": 110, "eyes": 200}
        h264_clip()
        self._began_ns = self.host_ns()
        self._epoch_ns = time.time_ns() + round(self.ahead_s * 1e9)
        self._writers, self._websockets = [], []
        ready = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve(ready)], daemon=True)
        self._thread.start()
        assert ready.wait(60)
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._done.set)
        self._thread.join()

    def time_ns(self, host_ns):
        """What the phone's clock shows at that host time."""
        return self._epoch_ns + round((host_ns - self._began_ns) * (1 + self.drift_ppm / 1e6))

    def true_host_ns(self, phone_ns):
        return self._began_ns + round((int(phone_ns) - self._epoch_ns) / (1 + self.drift_ppm / 1e6))

    def step_clock(self, seconds):
        self._epoch_ns += round(seconds * 1e9)

    def drop_connections(self):
        for writer in self._writers:
            self._loop.call_soon_threadsafe(writer.close)

    def end_recording(self, action, message=""):
        """As when the wearer presses stop (`SAVE`) or the app gives up (`ERROR`)."""
        asyncio.run_coroutine_threadsafe(self._end(action, message), self._loop).result()

    def payloads(self, camera, index, phone_ns):
        if camera == "gaze":
            length = self.gaze_bytes or (89 if self.model == "neon" else 9)
            rest = [3.0, *[0.0] * 6, 4.0] if length >= 65 else [index + 2, 604]
            packed = struct.pack(f"!ffB{len(rest)}f", index, 600, 255, *rest)
            return [packed.ljust(length, b"\0")[:length]]
        if camera == "imu":
            packet = ImuPacket(tsNs=phone_ns)
            packet.accelData.z, packet.gyroData.x = 1.0, 180.0
            return [packet.SerializeToString()]
        return h264_payloads(index)

    async def _serve(self, ready):
        self._loop, self._done = asyncio.get_running_loop(), asyncio.Event()
        app = web.Application()
        app.router.add_get("/api/status", self._status)
        app.router.add_post("/api/{endpoint}", self._post)
        if self.model == "neon":
            app.router.add_get("/calibration.bin", self._calibration)
        runner = web.AppRunner(app, shutdown_timeout=0.1)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        self.address = f"127.0.0.1:{runner.addresses[0][1]}"
        servers = [await asyncio.start_server(f, "127.0.0.1", 0) for f in (self._rtsp, self._echo)]
        self._rtsp_port, self._echo_port = (each.sockets[0].getsockname()[1] for each in servers)
        ready.set()
        await self._done.wait()
        for each in (*servers, *self._writers):
            each.close()
        await runner.cleanup()

    async def _rtsp(self, reader, writer):
        self._writers.append(writer)
        await Connection(self, reader, writer).serve()

    async def _echo(self, reader, writer):
        self._writers.append(writer)
        try:
            while True:
                asked = await reader.readexactly(8)
                writer.write(asked + struct.pack("!Q", self.time_ns(self.host_ns()) // 10**6))
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    def _components(self):
        phone = {
            "ip": "127.0.0.1", "device_id": "f00d", "device_name": "Ada's phone",
            "battery_level": 80, "battery_state": self.battery_state,
            "memory": 10**11, "memory_state": "OK",
        }  # fmt: skip
        if self.time_echo:
            phone["time_echo_port"] = self._echo_port
        hardware = {"version": "2.0", "module_serial": "123456"}
        if self.model != "neon":
            hardware = {"version": "1.0", "glasses_serial": "k4x9p", "world_camera_serial": "w8r2t"}
        components = [("FromANewerApp", {}), ("Phone", phone), ("Hardware", hardware)]
        for camera in self.rates_hz:
            sensor = {
                "sensor": camera, "conn_type": "DIRECT", "connected": camera not in self.unplugged,
                "protocol": "rtsp", "ip": "127.0.0.1", "port": self._rtsp_port,
                "params": f"camera={camera}",
            }  # fmt: skip
            components.append(("Sensor", sensor))
        if self.recording:
            components.append(("Recording", self._recording("START")))
        return [{"model": model, "data": data} for model, data in components]

    def _recording(self, action, message=""):
        return {"id": self.recording, "action": action, "message": message, "rec_duration_ns": 0}

    async def _end(self, action, message=""):
        update = {"model": "Recording", "data": self._recording(action, message)}
        self.saved.append(self.recording)
        self.recording = None
        for websocket in self._websockets:
            if not websocket.closed:
                await websocket.send_json(update)

    async def _status(self, request):
        websocket = web.WebSocketResponse()
        if not websocket.can_prepare(request):
            return web.json_response({"message": "Success", "result": self._components()})
        await websocket.prepare(request)
        self._websockets.append(websocket)
        for component in self._components():
            await websocket.send_json(component)
        async for _ in websocket:
            pass
        return websocket

    async def _calibration(self, _):
        return web.Response(body=neon_calibration())

    async def _post(self, request):
        endpoint = request.match_info["endpoint"]
        refusal = self.refusals.get(endpoint)
        if endpoint == "recording:start" and self.recording:
            refusal = "Already recording"
        if endpoint == "recording:stop_and_save" and not self.recording:
            refusal = "Recording not running"
        if refusal:
            return web.json_response({"message": refusal, "result": None}, status=500)
        if endpoint == "recording:start":
            self.recording = str(uuid.uuid4())
            result = {"id": self.recording}
        elif endpoint == "recording:stop_and_save":
            result = {"id": self.recording, "rec_duration_ns": 0}
            await self._end("SAVE")
        elif endpoint == "event":
            event = await request.json()
            time_ns = event.get("timestamp", self.time_ns(self.host_ns()))
            self.events.append((event["name"], time_ns))
            result = {"timestamp": time_ns, "recording_id": self.recording}
        else:
            raise web.HTTPNotFound
        return web.json_response({"message": "Success", "result": result})
