"""Small made-up recordings in Pupil's formats, and a session as the `pupil` sensor leaves it."""

import json
from fractions import Fraction

import av
import numpy as np

from deixis.contracts.sensor import Device
from deixis.sessions import Gaze, Item, Probe, SessionWriter, StreamInfo

START_NS = 1_760_000_000_000_000_001  # odd, so that a float can't hold it
ID = "5e1f0c2a-0000-4000-8000-000000000001"
WEARER = "Ada Lovelace"
FILLERS = 4
LENS = {"camera_matrix": [[50, 0, 32], [0, 51, 24], [0, 0, 1]]}


def every(step_ns, seconds, start_ns=START_NS):
    return start_ns + np.arange(0, seconds * 10**9, step_ns, dtype=np.int64)


def write_video(path, times_ns, levels, click_s=None):
    """H.264 frames of these grey levels. Like a phone's, its first track is sound."""
    with av.open(path, "w", container_options={"movflags": "faststart"}) as container:
        audio = container.add_stream("aac", rate=16000, layout="mono")
        video = container.add_stream("libx264", rate=30, options={"preset": "ultrafast", "g": "10"})
        video.width, video.height = 64, 48
        video.codec_context.time_base = Fraction(1, 90_000)
        for time_ns, level in zip(times_ns, levels, strict=True):
            frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), level, np.uint8), "rgb24")
            frame.pts = int(time_ns - times_ns[0]) * 9 // 100_000
            container.mux(video.encode(frame))
        container.mux(video.encode())
        sound = np.zeros((1, 16000), np.float32)
        if click_s:
            sound[0, round(click_s * 16000) :][:8] = 0.9
        frame = av.AudioFrame.from_ndarray(sound, "fltp", "mono")
        frame.sample_rate, frame.pts = 16000, 0
        container.mux(audio.encode(frame) + audio.encode())


def write_info(folder, id, start_ns, **more):
    folder.mkdir(parents=True)
    info = {"recording_id": id, "start_time": start_ns, "wearer_name": WEARER, **more}
    info["template_data"] = {"recording_name": WEARER}
    (folder / "info.json").write_text(json.dumps(info))
    (folder / "wearer.json").write_text(json.dumps({"name": WEARER}))


def cloud_export(folder, seconds=1, id=ID, start_ns=START_NS, serial="123456", click_s=None):
    """A Neon's. Its video opens with `FILLERS` grey frames; real frame `n` has level `8 n`."""

    def table(name, header, rows):
        lines = [f"section id,recording id,{header}", *(f"s,{id},{row}" for row in rows)]
        (folder / name).write_text("\n".join(lines) + "\n")

    write_info(folder, id, start_ns, module_serial_number=serial)
    gaze_ns = every(5_000_000, seconds, start_ns)
    header = "timestamp [ns],gaze x [px],gaze y [px],worn,fixation id"
    table("gaze.csv", header, (f"{t},{n}.5,20,{float(n > 0)}," for n, t in enumerate(gaze_ns)))
    header = "timestamp [ns],pupil diameter left [mm],pupil diameter right [mm]"
    table("3d_eye_states.csv", header, (f"{t},3.5,4.5" for t in gaze_ns[10:]))
    header = "start timestamp [ns],end timestamp [ns],fixation x [px],fixation y [px]"
    table("fixations.csv", header, [f"{start_ns},{start_ns + 300},5,6"])
    table("events.csv", "timestamp [ns],name,type", [f'{start_ns},"look, there",recording'])
    real_ns = every(33_340_000, seconds, start_ns + (FILLERS - 1) * 50_000_000 + 8_900_000)
    frames_ns = np.r_[start_ns + np.arange(FILLERS) * 50_000_000, real_ns]
    table("world_timestamps.csv", "timestamp [ns]", frames_ns)
    levels = [100] * FILLERS + [8 * n % 256 for n in range(len(real_ns))]
    write_video(folder / "fc7f4f44_0.0-8.235.mp4", frames_ns, levels, click_s)
    lens = LENS | {"distortion_coefficients": [[0.1, 0, 0, 0, 0, 0, 0, 0.2]]}
    (folder / "scene_camera.json").write_text(json.dumps(lens))
    return folder


def invisible_recording(folder, parts=(1, 2, 10)):
    """Each part is a second long, and part `n` begins after `n` seconds with gaze at x = 1000 n."""
    write_info(folder, ID, START_NS, glasses_serial_number="k4x9p")
    for part in parts:
        start_ns = START_NS + part * 10**9
        gaze_ns, frames_ns = every(5_000_000, 1, start_ns), every(33_340_000, 1, start_ns)
        arrays = {
            "gaze ps{}.time": gaze_ns,
            "gaze ps{}.raw": np.array([(1000 * part + n, 7) for n in range(200)], "<f4"),
            "worn ps{}.raw": np.array([0] + [255] * 199, "u1"),
            "extimu ps{}.time": gaze_ns,
            "extimu ps{}.raw": np.array([(90, 0, 0, 0, 1, 0)] * 200, "<f4"),
            "PI world v1 ps{}.time": frames_ns,
        }
        for name, array in arrays.items():
            array.tofile(folder / name.format(part))
        write_video(folder / f"PI world v1 ps{part}.mp4", frames_ns, [20 * part] * 30)
    lens = np.r_[np.ravel(LENS["camera_matrix"]), 0.1, np.zeros(7), np.eye(3).ravel()]
    (folder / "calibration.bin").write_bytes(b"w8r2t" + lens.astype("<f8").tobytes())
    (folder / "event.txt").write_text("recording.begin\nrecording.end\n")
    np.array([START_NS, START_NS + 11 * 10**9]).tofile(folder / "event.time")
    return folder


def live_session(path, seconds=1, ids=(ID,)):
    """The device `head`, whose live streams lost most of their items."""
    streams = [StreamInfo("scene", "video", "phone", 30), StreamInfo("gaze", "gaze", "phone", 200)]
    device = Device(streams, {"serial": "123456", "recording_ids": list(ids)})
    with SessionWriter.create(path, "P01", started_unix_ns=START_NS, started_host_ns=0) as session:
        head = session.add_device("head", device, "pupil")
        for time_ns in every(200_000_000, seconds).tolist():
            host_ns = time_ns - START_NS
            frame = Item("scene", time_ns, np.zeros((48, 64, 3), np.uint8))
            probe = Probe("phone", time_ns, host_ns - 1000, host_ns + 1000)
            head.write([frame, Item("gaze", time_ns, Gaze(0, 0)), probe])
    return path
