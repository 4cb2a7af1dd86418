"""The `timestamp` synchronizer against the simulated rig's truth.

An hour with 400 ppm of drift, 2 to 30 ms of delay, and a step in both cameras' clocks halfway.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.fakes.clock_accuracy import VIEWS, measure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--step-ms", type=float, default=-250)
    parser.add_argument("--seed", type=int, default=0)
    options = vars(parser.parse_args())
    print(
        "| Evidence | Worst, ms | Target | Within 3 s of the step | Reported | Canonical frames |"
    )
    print("|---|---|---|---|---|---|")
    with TemporaryDirectory() as folder:
        for view, got in measure(Path(folder), **options):
            print(
                f"| {got.method} | {got.worst_ms:.2f} | {VIEWS[view][1]} "
                f"| {got.around_step_ms:.2f} | {got.reported_ms:.2f} "
                f"| {got.moments - got.ties - got.wrong} nearest, "
                f"{got.ties} ties, {got.wrong} wrong |"
            )


if __name__ == "__main__":
    main()
