"""What looking for a gesture adds to a warm `predict`, with the tracker and with the masker too.

    OMP_NUM_THREADS=1 python -m tests.benchmarks.pointing [--photos 4]

The models take turns on each photo. For accuracy, see `tests.benchmarks.fitting`.
"""

import argparse
import statistics
import time

import deixis
from tests.benchmarks.fitting.photos import pointing_photos
from tests.benchmarks.grounding import table

SETTINGS = {
    "Words alone": {"prepare.tracker": None},
    "With the tracker": {"features.masker": None},
    "And the masker": {},
}
VIEWS = {"A body is seen": ("table", "floor"), "From the pointer's head": ("ego",)}


def cpu_s(model, photo):
    start_s = time.process_time()
    model.predict(photo.image, photo.text)
    return time.process_time() - start_s


def main(count):
    models = [deixis.load(device="cpu", overrides=each) for each in SETTINGS.values()]
    rows = []
    for view, groups in VIEWS.items():
        photos = [photo for photo in pointing_photos() if photo.group in groups][-count - 1 :]
        _warming_up, *times_s = [[cpu_s(model, photo) for model in models] for photo in photos]
        alone_s, *others_s = map(statistics.median, zip(*times_s, strict=True))
        rows.append((view, f"{alone_s:.2f} s", *(f"{each / alone_s:.2f}×" for each in others_s)))
    table(("CPU time", *SETTINGS), *rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=4)
    main(parser.parse_args().photos)
