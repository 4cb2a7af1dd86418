"""`deixis run` on a light simulated study of the paper's size, each run in a process of its own.

Six sessions of 36 interactions are simulated, and each participant gets linked copies of them,
which the cache treats as separate. The default transcriber only detects speech. A real one does
that and then decodes, so its first run is longer and a re-run is a smaller share of it.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from deixis.sessions.manifest import read_manifest
from tests.fakes import length_plugin
from tests.fakes.simulated import record_session

TAKES = 6
PREPARED = "c/**/participant-*/prepared/*"
WATCHED_RUN = """
import json, re, sys
from pathlib import Path
import av
from deixis.cli.app import main

videos, open_video = [], av.open
av.open = lambda *given, **options: videos.append(given) or open_video(*given, **options)
sys.addaudithook(lambda name, given: name == "open" and "part-" in str(given) and videos.append(1))
try:
    main(sys.argv[1:])
finally:
    peak_kb = re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]
    print(json.dumps({"videos": len(videos), "peak_mb": int(peak_kb) / 1000}))
"""


class Study:
    def __init__(self, folder, takes, count, transcriber):
        self.folder, self.takes, self.count, self.transcriber = folder, takes, 0, transcriber
        for _ in range(count):
            self.add(os.link)

    def add(self, copy):
        participant, take = divmod(self.count, len(self.takes))
        path = self.folder / "sessions" / f"P{participant:02}-{take}"
        shutil.copytree(self.takes[take], path, copy_function=copy)
        facts = {"id": path.name, "participant": f"P{participant:02}"}
        read_manifest(path).model_copy(update=facts).save(path)
        self.count += 1

    def run(self, workers=1):
        spec = self.folder / "study.yaml"
        stages = f"prepare: {{transcriber: {self.transcriber}}}"
        spec.write_text(f"{stages}\nexecutor: {{workers: {workers}}}\n")
        command = [
            sys.executable,
            "-c",
            WATCHED_RUN,
            "run",
            spec,
            "--plugin",
            length_plugin.__file__,
        ]
        environment = os.environ | {"OMP_NUM_THREADS": "1", "DEIXIS_CACHE": str(self.folder / "c")}
        before, start_s = set(self.folder.glob(PREPARED)), time.perf_counter()
        printed = subprocess.check_output(command, env=environment).splitlines()[-1]
        wall_s = time.perf_counter() - start_s
        return SimpleNamespace(
            **json.loads(printed),
            wall_s=wall_s,
            prepared=len(set(self.folder.glob(PREPARED)) - before),
            interactions=(self.folder / "out/study/interactions.jsonl").read_bytes().splitlines(),
        )


def row(name, run, remark=""):
    print(
        f"| {name} | {len(run.interactions):,} | {run.prepared} | {run.wall_s:.1f} "
        f"| {run.peak_mb:.0f} | {run.videos} | {remark} |",
        flush=True,
    )


def growth(study_of, count):
    small, study = study_of("tenth", round(count / 10)), study_of("whole", count)
    tenth, first = small.run(), study.run()
    row(f"{small.count} sessions", tenth)
    row(
        f"{count} sessions",
        first,
        f"{first.wall_s / tenth.wall_s:.1f}× the time and {first.peak_mb / tenth.peak_mb:.2f}× "
        f"the memory for {count / small.count:.1f}× the sessions",
    )
    again = study.run()
    assert again.interactions == first.interactions
    row("Nothing changed", again, f"{again.wall_s / first.wall_s:.1%} of the first; target < 2%")
    study.add(shutil.copy)  # a link would touch the others' files, and have them checked again
    row("One session added", study.run(), "target: 1 prepared")


def workers(study_of, count):
    one, two = (study_of(f"workers-{n}", round(count / 3)).run(n) for n in (1, 2))
    assert one.interactions == two.interactions
    row("A third, one worker", one)
    row("A third, two workers", two, f"{one.wall_s / two.wall_s:.2f}× faster; target ≥ 1.6×")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=392)
    parser.add_argument("--transcriber", default="voiced", help="as in a spec; `null` for none")
    parser.add_argument("--only", choices=["growth", "workers"])
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        rig = {"light": True, "interactions": 36, "fps": 2}
        takes = [record_session(Path(name), f"T{n}", **rig)[0] for n in range(TAKES)]

        def study_of(folder, count):
            return Study(Path(name, folder), takes, count, options.transcriber)

        print(
            "| Run | Interactions | Sessions prepared | s | Main process, MB | Media files read | |"
        )
        print("|---|---|---|---|---|---|---|")
        for part in (growth, workers):
            if options.only in (None, part.__name__):
                part(study_of, options.sessions)


if __name__ == "__main__":
    main()
