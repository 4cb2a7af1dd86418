"""Importing, `export refer360` and `import-boxes`, on video so small that only overhead is left.

Each command runs in a process of its own, and is timed in CPU seconds with its children. Give
`--baseline` the `deixis` program of another release to time the same commands with it. Beside
`import` stands the libraries' own cost: a plain loop that copies the file, lists its packets
and writes its sound as a WAV.
"""

import argparse
import json
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from deixis.study import Edit, Label
from tests.fakes.reviewed import prepared

UNTRACKED = "prepare: {transcriber: null, tracker: null}\nrelease: {faces: keep}"
"""Benchmark `blurring` times what blurring adds."""
BARE = """
import av, shutil, sys, wave
shutil.copy(sys.argv[1], "copy.mp4")
with av.open(sys.argv[1]) as file, wave.open("sound.wav", "wb") as wav:
    wav.setparams((1, 2, 48000, 0, "NONE", ""))
    times, converter = [], av.AudioResampler("s16", frame_size=48000)
    for packet in file.demux():
        times.append(packet.pts)
        for frame in packet.decode() if packet.stream.type == "audio" else ():
            for block in converter.resample(frame):
                wav.writeframesraw(block.to_ndarray())
"""


def cpu_s(folder, *command):
    def used_s():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before_s = used_s()
    done = subprocess.run([*map(str, command)], cwd=folder, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    return used_s() - before_s


def film(file, seconds, fps):
    """Ten seconds of 64x48 H.264 with 48 kHz AAC, over and over."""
    sources = f"-f lavfi -i testsrc=s=64x48:r={fps} -f lavfi -i sine=r=48000 -t 10 -g 30"
    cpu_s(file.parent, "ffmpeg", "-y", *sources.split(), "-pix_fmt", "yuv420p", "loop.mp4")
    cpu_s(file.parent, *f"ffmpeg -stream_loop -1 -i loop.mp4 -t {seconds} -c copy".split(), file)
    return file


def study(folder, deixis, video, count):
    """With an interaction every 2 s, synchronised and segmented already."""
    folder.mkdir()
    marks = (f"{2 * n},start\n{2 * n + 0.5},canonical\n{2 * n + 1.5},end\n" for n in range(count))
    (folder / "marks.csv").write_text("time,name\n" + "".join(marks))
    (folder / "participants.csv").write_text("id,release_consent\nP1,yes\n")
    is_ours = Path(deixis).parent == Path(sys.executable).parent
    (spec := folder / "s.yaml").write_text(UNTRACKED if is_ours else "prepare: {transcriber: null}")
    cpu_s(folder, deixis, "import", video, "marks.csv", "--to", "sessions/a", "--participant", "P1")
    if is_ours:
        found, accepted = prepared(spec), Label(status=Edit("accepted"))
        found.save_many({each.id: accepted for each in found.interactions})
    cpu_s(folder, deixis, "run", "s.yaml", "--until", "transcribe")
    return folder


def export_s(folder, deixis):
    return cpu_s(folder, deixis, "export", "s.yaml", "refer360", "--to", "clips")


def boxes_s(folder, deixis):
    cpu_s(folder, deixis, "export", "s.yaml", "coco", "--to", "sent")
    document = json.loads((folder / "sent/annotations/instances_default.json").read_text())
    document["annotations"] = [
        {"image_id": i["id"], "bbox": [1, 1, 9, 9]} for i in document["images"]
    ]
    (folder / "back.json").write_text(json.dumps(document))
    return cpu_s(folder, deixis, "import-boxes", "s.yaml", "back.json")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path, help="another release's `deixis` program")
    parser.add_argument("--minutes", type=int, nargs="*", default=[60])
    parser.add_argument("--interactions", type=int, nargs="*", default=[300])
    parser.add_argument("--boxes", type=int, nargs="*", default=[100, 400, 1000])
    given = parser.parse_args()
    programs = [Path(sys.executable).with_name("deixis"), *filter(None, [given.baseline])]

    def row(name, times_s):
        ratio = f"{times_s[1] / times_s[0]:.1f}×" if given.baseline else ""
        print("|", name, "|", " | ".join(f"{s:.1f}" for s in times_s), "|", ratio, "|", flush=True)

    print("| Command | Deixis, CPU s | Baseline, CPU s | Faster |\n|---|---|---|---|")
    with TemporaryDirectory() as name:
        root = Path(name)
        for minutes in given.minutes:
            video = film(root / f"{minutes}.mp4", 60 * minutes, 30)
            bare_s = cpu_s(root, sys.executable, "-c", BARE, video)
            flags = (["--to", f"{minutes}-{n}", "--participant", "P1"] for n in range(2))
            times_s = [cpu_s(root, each, "import", video, *next(flags)) for each in programs]
            row(f"`import`, {minutes} min (PyAV alone: {bare_s:.1f})", times_s)
        for command, measure, counts, fps in (
            ("export refer360", export_s, given.interactions, 10),
            ("import-boxes", boxes_s, given.boxes, 2),
        ):
            for count in counts:
                video = film(root / f"{count}-{fps}.mp4", 2 * count, fps)
                folders = (root / f"{command}-{count}-{n}" for n in range(2))
                times_s = [measure(study(next(folders), p, video, count), p) for p in programs]
                row(f"`{command}`, {count} interactions", times_s)


if __name__ == "__main__":
    main()
