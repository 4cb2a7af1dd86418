"""The CPU time that `deixis live` needs after speech has ended, beside an earlier version's.

Unlike `live_delay` it needs no quiet machine: a session of the quickstart is replayed with
`--fast` on one thread, and only the work on drafts and answers is counted.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median

COUNTING = """
import sys, time
from deixis.cli.app import main
from deixis.live.answerer import Answerer

draft, answer, spent_s = Answerer.draft, Answerer.answer, {}

def timed_draft(self, query, *rest):
    began_s = time.process_time()
    result = draft(self, query, *rest)
    spent_s[query.span] = spent_s.get(query.span, 0) + time.process_time() - began_s
    return result

Answerer.draft = timed_draft
Answerer.answer = lambda self, query: answer(self, query) | {"cpu_s": spent_s[query.span]}
main(sys.argv[1:])
"""


def answers(python, quickstart, participant):
    [model] = quickstart.glob("out/pipeline/models/owlvit-*")
    session = quickstart / "sessions" / f"{participant}-01"
    arguments = ["live", "pipeline.yaml", "--model", model, "--replay", session, "--fast"]
    variables = os.environ | {"OMP_NUM_THREADS": "1"}
    command = [python, "-c", COUNTING, *arguments]
    printed = subprocess.check_output(command, env=variables, cwd=quickstart)
    return [json.loads(line) for line in printed.splitlines()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("quickstart", type=Path, help="as the earlier version left it")
    parser.add_argument("earlier", type=Path, help="the Python of the earlier version")
    parser.add_argument("--participants", nargs="+", default=["S05"])
    given = parser.parse_args()
    versions = {"Earlier version": given.earlier.absolute(), "This version": sys.executable}
    told = {name: [] for name in versions}
    for participant in given.participants:
        for name, python in versions.items():
            told[name] += answers(python, given.quickstart.resolve(), participant)
    baseline_s = median(each["cpu_s"] for each in told["Earlier version"])
    print("| | Answers | With a mask | Median CPU s | Ratio |\n" + "|---" * 5 + "|")
    for name, rows in told.items():
        masks, cpu_s = sum(bool(it.get("mask")) for it in rows), median(it["cpu_s"] for it in rows)
        print(f"| {name} | {len(rows)} | {masks} | {cpu_s:.2f} | {cpu_s / baseline_s:.2f} |")


if __name__ == "__main__":
    main()
