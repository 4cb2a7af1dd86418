"""The memory of `live` over an hour of simulated talk, replayed fast to a weightless model.

Requests, questions and replies alternate, with gaze, a tracker, and a camera that moves.
"""

import argparse
import os
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import psutil

from deixis.live.loop import answer_live
from deixis.live.sinks import Sinks
from deixis.spec import load_spec
from tests.fakes.talks import LEFT, RIGHT, Talk, squares_model, table
from tests.fakes.trackers import DotTracker

TEXTS = ("the square", "the left one", "put that in there", "nice weather")


def image(number, time_s):
    """A new one of 58 kB each time, so one frame kept from each utterance would add 80 MB."""
    return table(pointed_px=RIGHT if number % 4 == 2 else None, shift_px=number % 9)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    minutes = parser.parse_args().minutes
    texts = [TEXTS[number % 4] for number in range(round(minutes * 60 / Talk.period_s))]
    talk, used_mb = Talk(texts, image, lambda number, _: LEFT if number % 4 else -1), []
    with (
        Path(os.devnull).open("w") as nowhere,
        redirect_stdout(nowhere),
        Sinks(load_spec({}).sections.live, talk.feed()) as sinks,
    ):

        def tell(answer):
            sinks.send(answer)
            used_mb.append(psutil.Process().memory_info().rss / 1e6)

        answer_live(sinks.feed, squares_model(), talk, tell, tracker=DotTracker())
    print(f"{len(used_mb)} answers. Most MB in each sixth of {minutes:g} minutes:")
    print(*(f"{max(part):.0f}" for part in np.array_split(used_mb, 6)))


if __name__ == "__main__":
    main()
