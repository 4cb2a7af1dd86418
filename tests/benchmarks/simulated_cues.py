"""What cues add on simulated sessions with look-alike objects, through the whole pipeline.

The rig is recorded, synchronised, segmented and transcribed, and OWL-ViT with `select` is trained
with three seeds. No test participant is in train or val.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np

import deixis
from deixis.runner.intervals import estimate

SEEDS = [1, 2, 3]
ROWS = {
    "Language alone": ([], "≤ 60"),
    "With pointing": (["pointing"], ""),
    "With pointing and the head": (["pointing", "head"], "≥ 85"),
}


def spec(given):
    train, val = ([f"{split}{n}" for n in range(count)] for split, count in (("A", 3), ("B", 1)))
    test = [f"C{n}" for n in range(given.test_participants)]
    rig = {"use": "simulated", "interactions": given.interactions, "seed": given.seed, "fps": 5}
    streams = ["exo.color", "exo.skeleton", "mic.audio", "marks"]
    return {
        "record": {
            "sensors": {"rig": rig | {"streams": streams}},
            "participants": train + val + test,
        },
        "prepare": {"transcriber": {"use": "faster-whisper", "model": "base", "language": "en"}},
        "data": {"use": "sessions", "val": val, "test": test},
        "model": {"backbone": {"use": "owlvit", "size_px": given.size_px}, "head": "select"},
        "train": {"batch_size": 16},
        "sweep": {"data.cues": [cues for cues, _ in ROWS.values()], "train.seed": SEEDS},
    }


def measure(given, folder):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "spec.yaml").write_text(json.dumps(spec(given)))
    results = deixis.run(folder / "spec.yaml").results
    test = results[0].job.data.test
    print(f"{len(test)} simulated test samples of {given.test_participants} unseen participants.")
    print("Means of three seeds, with 95% intervals over participants.\n")
    print("| Model is given | % right (IoU ≥ 0.5) | Each seed | Target |\n|---|---|---|---|")
    for name, (cues, target) in ROWS.items():
        cells = [result for result in results if result.job.swept["data.cues"] == cues]
        right = np.array([[scores["iou50"] for scores in cell.scores] for cell in cells])
        mean = estimate(right.mean(0), [sample.participant for sample in test])
        each = ", ".join(f"{100 * share:.1f}" for share in right.mean(1))
        print(f"| {name} | {mean.text()} | {each} | {target} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--interactions", type=int, default=15, help="of each participant")
    parser.add_argument("--test-participants", type=int, default=8)
    parser.add_argument("--size-px", type=int, default=576, help="what OWL-ViT sees")
    parser.add_argument("--seed", type=int, default=1, help="of the rig")
    parser.add_argument("--keep", type=Path, help="a folder to keep the study in")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(given, given.keep or Path(scratch))


if __name__ == "__main__":
    main()
