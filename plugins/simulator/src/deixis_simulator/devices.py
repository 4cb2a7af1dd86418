"""What each simulated device measures at a true time."""

from functools import lru_cache
from io import BytesIO

import numpy as np
from PIL import Image

from deixis.geometry import Camera
from deixis.samples import Box
from deixis.sessions import Body, Gaze, Packet
from deixis_simulator.acts import AHEAD, DEPTH, EXO, SPEECH_S, Act
from deixis_simulator.canvas import Canvas, box_of, still_life
from deixis_simulator.person import SHOULDER, Pose, SimulatedPerson
from deixis_simulator.script import PERIOD_NS, Script
from deixis_simulator.viewpoint import UP, Array, Viewpoint, as_point, unit
from deixis_simulator.voice import RATE_HZ, spoken

EGO = Viewpoint((0, 0, 0), AHEAD, 400, 300, focal_px=260)
LIGHT_WIDTH = 64
JOINT_NOISE_MM, GAZE_NOISE_PX, GAZE_OFFSET_PX, HISS = 3, 1, 3, 12
FINGERTIPS = [first + 4 for first in SHOULDER.values()]


class Devices:
    def __init__(self, script: Script) -> None:
        self._script = script
        self._light = script.options.light
        self._noise = {name: script.rng("noise", name) for name in ("joints", "gaze", "sound")}
        self._gaze_offset_px = self._noise["gaze"].normal(0, GAZE_OFFSET_PX, 2)
        self._pattern = script.rng("pattern").integers(0, 256, (3, 8, 3), np.uint8)
        # People hold still much of the time, and a frame is then the same as the one before.
        self._jpeg = lru_cache(4)(self._jpeg_anew)
        self._depth = lru_cache(1)(self._depth_anew)
        self._backdrop = lru_cache(2)(self._backdrop_anew)
        self._glasses = lru_cache(4)(self._glasses_anew)

    def camera(self, stream: str) -> Camera:
        """The calibration that the device reports."""
        view = self._sized({"exo.color": EXO, "exo.depth": DEPTH, "ego.scene": EGO}[stream])
        origin = view if stream == "ego.scene" else DEPTH
        return Camera(
            view.width,
            view.height,
            view.focal_px,
            view.focal_px,
            *view.centre_px,
            rotation=(view.rotation.astype(float) @ origin.rotation.T).tolist(),
            translation_mm=view.in_frame(np.array(origin.position_mm)).tolist(),
        )

    def video(self, stream: str, true_ns: int) -> Packet:
        if self._light:
            return _jpeg(self._numbered(int(self._script.samples_ns(stream).searchsorted(true_ns))))
        act, time_s = self._script.at(true_ns)
        return self._jpeg(stream, act, act.pose(time_s))

    def depth(self, true_ns: int) -> Array:
        if self._light:
            return np.full((48, LIGHT_WIDTH), 2000, np.uint16)
        act, time_s = self._script.at(true_ns)
        return self._depth(act, act.pose(time_s))

    def bodies(self, true_ns: int) -> tuple[Body, ...]:
        act, time_s = self._script.at(true_ns)
        bodies = [self._body(1, self._script.person, act.pose(time_s), act.hands_unsure)]
        if act.bystander:  # first in the list, and under a new id at each visit
            bodies.insert(0, self._body(2 + true_ns // PERIOD_NS, *act.bystander, False))
        return tuple(bodies)

    def gaze(self, true_ns: int) -> Gaze:
        act, time_s = self._script.at(true_ns)
        x, y, _ = self._glasses(act.pose(time_s).facing).project(act.looks_at_mm(time_s))
        error_px = self._gaze_offset_px + self._noise["gaze"].normal(0, GAZE_NOISE_PX, 2)
        return Gaze(*(np.add((x, y), error_px) * self._sized(EGO).width / EGO.width).tolist())

    def sound(self, true_ns: int, frames: int) -> Array:
        """(frames, 1) int16, from `true_ns` on."""
        act, time_s = self._script.at(true_ns)
        block = self._noise["sound"].integers(-HISS, HISS, frames, np.int16)
        first = round((time_s - SPEECH_S) * RATE_HZ)
        said = spoken(act.phrases)[max(first, 0) : max(first + frames, 0)]
        block[max(-first, 0) :][: len(said)] += said
        return block[:, None]

    def box(self, stream: str, true_ns: int) -> Box:
        """Where the thing that is meant lies in a frame."""
        act, time_s = self._script.at(true_ns)
        view = self._view(stream, act.pose(time_s))
        scale = self._sized(view).width / view.width
        return box_of(act.target, view).scaled(scale, scale)

    def _sized(self, view: Viewpoint) -> Viewpoint:
        return view.resized(LIGHT_WIDTH) if self._light else view

    def _view(self, stream: str, pose: Pose) -> Viewpoint:
        return EXO if stream == "exo.color" else self._glasses(pose.facing)

    def _glasses_anew(self, facing: tuple[float, float, float]) -> Viewpoint:
        position, forward = self._script.person.eyes_mm(facing), unit(np.array(facing)) - 0.1 * UP
        return Viewpoint(as_point(position), as_point(forward), EGO.width, EGO.height, EGO.focal_px)

    def _jpeg_anew(self, stream: str, act: Act, pose: Pose) -> Packet:
        if stream == "exo.color":
            return _jpeg(self._from_outside(EXO, act, pose).rgb)
        return _jpeg(still_life(self._view(stream, pose), self._script.wall, act.things).rgb)

    def _depth_anew(self, act: Act, pose: Pose) -> Array:
        depth_mm = self._from_outside(DEPTH, act, pose).depth_mm
        result: Array = np.nan_to_num(depth_mm, posinf=0).round().astype(np.uint16)
        return result

    def _from_outside(self, view: Viewpoint, act: Act, pose: Pose) -> Canvas:
        return self._backdrop(view, act).with_limbs(self._script.person.head_and_arms(pose))

    def _backdrop_anew(self, view: Viewpoint, act: Act) -> Canvas:
        limbs = list(self._script.person.trunk())
        if act.bystander:
            other, pose = act.bystander
            limbs += [*other.trunk(), *other.head_and_arms(pose)]
        return still_life(view, self._script.wall, act.things).with_limbs(limbs)

    def _body(self, body_id: int, person: SimulatedPerson, pose: Pose, hands_unsure: bool) -> Body:
        joints_mm = DEPTH.in_frame(person.joints_mm(pose))
        joints_mm += self._noise["joints"].normal(0, JOINT_NOISE_MM, joints_mm.shape)
        confidence = np.full(32, 2, np.uint8)
        if hands_unsure:
            confidence[FINGERTIPS] = 1
            joints_mm[FINGERTIPS] += self._noise["joints"].normal(0, 50, (2, 3))
        unturned = np.tile(np.array([1, 0, 0, 0], np.float32), (32, 1))
        return Body(body_id, joints_mm.astype(np.float32), unturned, confidence)

    def _numbered(self, number: int) -> Array:
        """A pattern of the session's own, under 3 × 8 squares that are the number's bits."""
        bits = (number >> np.arange(24) & 1).astype(np.uint8).reshape(3, 8, 1).repeat(3, 2)
        return np.vstack([bits * 255, self._pattern]).repeat(8, 0).repeat(8, 1)


def frame_number(rgb: Array) -> int:
    """Which of its stream's frames a light frame is."""
    return int((rgb[4:24:8, 4::8, 1].ravel() > 127) @ (1 << np.arange(24)))


def _jpeg(rgb: Array) -> Packet:
    file = BytesIO()
    Image.fromarray(rgb).save(file, "JPEG", quality=88)
    return Packet("mjpeg", file.getvalue())
