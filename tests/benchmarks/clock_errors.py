"""How often the stated clock error is true, and how a missed Space is handled, in seeded trials."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tests.fakes import clock_trials, presses

FIRST_SEED = 1000
"""The tests use lower seeds."""
OPERATORS = {
    "No press missed": {"missing": False},
    "No press missed, no sound, pauses as long as interactions": {"missing": False, "alike": True},
    "One missed, with speech": {"missing": True, "spoken": True},
    "One missed, no sound": {"missing": True},
    "One missed, no sound, pauses as long as interactions": {"missing": True, "alike": True},
}


def results(trial, count, **options):
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        with TemporaryDirectory() as folder:
            yield trial(Path(folder, "session"), seed, **options)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    count = parser.parse_args().trials
    print("| Evidence | Tied | Within `error_ns` | Median true, ms | Median stated, ms |")
    print("|---|---|---|---|---|")
    for kind, trial in clock_trials.KINDS.items():
        tied = np.array([each[1:] for each in results(trial, count) if each.method != "none"])
        true_ms, stated_ms = np.median(tied, axis=0)
        within = np.mean(tied[:, 0] <= tied[:, 1])
        print(f"| {kind} | {len(tied)} | {within:.1%} | {true_ms:.1f} | {stated_ms:.1f} |")
    print("\n| Operator | Interactions | Exact | Flagged | Wrong and not flagged |")
    print("|---|---|---|---|---|")
    for name, options in OPERATORS.items():
        total, *parts = np.sum(list(results(presses.trial, count // 2, **options)), axis=0)
        print(f"| {name} | {total} |", " | ".join(f"{part / total:.1%}" for part in parts), "|")


if __name__ == "__main__":
    main()
