"""The time from the end of speech to the answer of `deixis live`, beside an earlier version's.

Each replays simulated sessions of the quickstart in real time, with its spec and its `select`
model. The delay includes the 0.4 s pause that ends an utterance. It needs a quiet machine.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from tests.fakes.librispeech import word_errors_percent
from tests.fakes.simulated import record_session

QUICKSTART = {"interactions": 12, "fps": 5}
PLAIN = ["exo.color", "mic.audio", "marks"]


def answers(python, quickstart, session, settings):
    [model] = quickstart.glob("out/pipeline/models/owlvit-*")
    arguments = ["live", quickstart / "pipeline.yaml", "--model", model, "--replay", session]
    variables = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    printed = subprocess.check_output(
        [python, "-m", "deixis", *arguments, *(f"--set={each}" for each in settings)],
        env=variables | {"ORT_DISABLE_TELEMETRY": "1"},
        cwd=quickstart,
    )
    return [json.loads(line) for line in printed.splitlines()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("quickstart", type=Path, help="as the earlier version left it")
    parser.add_argument("earlier", type=Path, help="the Python of the earlier version")
    parser.add_argument("--participants", nargs="+", default=["S05", "S06"])
    parser.add_argument("--set", action="append", default=[], help="for both versions' spec")
    given = parser.parse_args()
    quickstart, said, told = given.quickstart.resolve(), [], {}
    for participant in given.participants:
        whole = quickstart / "sessions" / f"{participant}-01"
        with tempfile.TemporaryDirectory() as folder:
            plain, script = record_session(Path(folder), participant, streams=PLAIN, **QUICKSTART)
            said += [script.act(number).sentence for number in range(script.options.interactions)]
            for name, python, session in (
                ("Earlier version", given.earlier.absolute(), whole),
                ("This version", sys.executable, whole),
                ("This version, colour camera and tracker", sys.executable, plain),
            ):
                told.setdefault(name, []).extend(answers(python, quickstart, session, given.set))
    print("| | Answers | Median ms | Longest ms | Sooner | Word errors |\n" + "|---" * 6 + "|")
    baseline_ms = median(each["delay_ms"] for each in told["Earlier version"])
    for name, rows in told.items():
        delays_ms = [each["delay_ms"] for each in rows]
        errors = word_errors_percent([" ".join(said)], [" ".join(each["text"] for each in rows)])
        times = (
            f"{median(delays_ms):.0f} | {max(delays_ms)} | {baseline_ms / median(delays_ms):.2f}×"
        )
        print(f"| {name} | {len(rows)} of {len(said)} | {times} | {errors:.1f}% |")


if __name__ == "__main__":
    main()
