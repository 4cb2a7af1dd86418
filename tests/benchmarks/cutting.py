"""Synchronise, segment and take the canonical frames, against one ffmpeg call for each cut.

The recording is FFmpeg's 720p test pattern at 30 fps, with dropped frames and a drifting clock.
Every 5 s has an interaction with two canonical moments. Both sides leave each canonical frame as
a JPEG file. ffmpeg also re-encodes each interaction as a clip, which Deixis needs only on export.
It is given the cuts' times and an indexed file to seek in. Deixis starts with an empty cache, and
with its modules imported.
"""

import argparse
import resource
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
from PIL import Image

from deixis.prepare import prepare
from deixis.sessions import Item, Packet, StreamInfo
from deixis.spec import load_spec
from tests.fakes.clocks import Clock, delays_s, host_ns, pressed, write_session

FPS = 30
TARGETS = {"mjpeg": 100, "h264": 5}
ENCODING = {
    "mjpeg": "-c:v mjpeg -q:v 4",
    "h264": "-c:v libx264 -preset veryfast -tune zerolatency -g 60",  # as a camera streams it
}
MARKS = ((0.5, "start"), (1.81, "canonical"), (3.11, "canonical"), (4.5, "end"))


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *map(str, arguments)], check=True)


def record(folder, codec, count):
    """Returns the stream, each frame's true time, and the marks."""
    times_s = np.arange(5 * count * FPS) / FPS
    times_s = times_s[np.random.default_rng(0).random(len(times_s)) > 0.02]
    source = folder / f"source.{codec}"
    pattern = ("-f", "lavfi", "-i", f"testsrc2=size=1280x720:rate={FPS}")
    ffmpeg(*pattern, "-frames:v", len(times_s), *ENCODING[codec].split(), "-f", codec, source)
    with av.open(source, format=codec) as video:
        packets = [Packet(codec, bytes(p), p.is_keyframe) for p in video.demux() if p.size]
    stamps_ns = Clock(drift_ppm=-390)(times_s)
    arrivals_ns = host_ns(times_s + delays_s(len(times_s)))
    frames = [Item("color", *each) for each in zip(stamps_ns, packets, arrivals_ns, strict=True)]
    marks = [(5 * n + time_s, name) for n in range(count) for time_s, name in MARKS]
    streams = [StreamInfo("color", "video", "device", FPS)]
    session = write_session(folder / "sessions/A", streams, exo=frames, keys=pressed(marks))
    (folder / "spec.yaml").write_text("prepare: {transcriber: null, tracker: null}")
    return session.streams["exo.color"], times_s, marks


def with_ffmpeg(folder, video, marks):
    for number, (time_s, name) in enumerate(marks):
        if name == "start":
            ffmpeg("-ss", time_s, "-t", 4, "-i", video, folder / f"{number}.mp4")
        elif name == "canonical":
            ffmpeg("-ss", time_s, "-i", video, "-frames:v", 1, folder / f"{number}.jpg")


def with_deixis(folder, spec):
    with spec.sections.executor.build() as executor:
        study = prepare(spec, executor)
    track = study.timeline("A")["exo.color"]
    indices = [track.nearest(ns) for each in study.interactions for ns in each.canonical_ns]
    decoded = track.stream.items(indices)
    for index in indices:
        if jpeg := track.stream.jpeg(index):
            (folder / f"frame-{index}.jpg").write_bytes(jpeg)
        else:
            Image.fromarray(next(decoded).data).save(folder / f"frame-{index}.jpg")
    return indices


def timed(function, *arguments):
    """Its result, and an array of its CPU and wall seconds."""

    def now_s():
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu_s = time.process_time() + children.ru_utime + children.ru_stime
        return np.array([cpu_s, time.perf_counter()])

    before_s = now_s()
    return function(*arguments), now_s() - before_s


def measure(codec, count, baseline=True):
    with TemporaryDirectory() as name:
        folder = Path(name)
        stream, times_s, marks = record(folder, codec, count)
        indices, ours_s = timed(with_deixis, folder, load_spec(folder / "spec.yaml"))
        moments_s = [time_s for time_s, name in marks if name == "canonical"]
        assert indices == [np.abs(times_s - time_s).argmin() for time_s in moments_s]
        ffmpeg("-v", "fatal", "-i", stream.files[0], "-c", "copy", video := folder / "indexed.mkv")
        return ours_s, timed(with_ffmpeg, folder, video, marks if baseline else [])[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--interactions", type=int, default=8)
    count = parser.parse_args().interactions
    measure("h264", 1, baseline=False)  # imports what is loaded on first use
    print(f"{5 * count} s of 720p, {count} interactions; every canonical frame is checked.\n")
    print("| Video | ffmpeg, CPU s | Deixis, CPU s | Faster | By wall time | Target |")
    print("|---|---|---|---|---|---|")
    for codec, target in TARGETS.items():
        ours_s, theirs_s = measure(codec, count)
        cpu, wall = theirs_s / ours_s
        print(
            f"| {codec} | {theirs_s[0]:.1f} | {ours_s[0]:.3f} | {cpu:.0f}× | {wall:.0f}× "
            f"| {target}× |"
        )


if __name__ == "__main__":
    main()
