"""YouRefIt (Chen et al. 2021), with the Touch-Line Transformer's keypoints if they lie there."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from deixis.contracts.dataset import Dataset, Sources
from deixis.kit import read_table, track
from deixis.samples import Box, Cues, Picture, Ray, Sample
from deixis_datasets.benchmark import existing, members, read_json_as
from deixis_datasets.boxes import corners
from deixis_datasets.faults import Faults
from deixis_datasets.options import YourefitOptions
from deixis_datasets.pickles import read_pickle_as
from deixis_datasets.tracking import with_tracked_cues

SMALL_SHARE, MEDIUM_SHARE = 0.0048, 0.0175
"""The official limits on a target's share of the image's area."""

EYE_TO_FINGERTIP = ("eye_x", "eye_y", "fingertip_x", "fingertip_y")

Point = tuple[float, float]


@dataclass(frozen=True)
class ReferenceRecord:
    bbox: tuple[float, ...]
    """Corners, though the official training code reads them as x, y, w, h."""
    anno_sentence: str


class Yourefit(Dataset):
    official_splits = True

    def __init__(self, options: YourefitOptions) -> None:
        self.options = options

    def samples(self, sources: Sources) -> list[Sample]:
        root, faults = self.options.path, Faults()
        existing(root / "train_id.txt")
        splits = {
            file.name.removesuffix("_id.txt"): file.read_text(encoding="utf-8-sig").split()
            for file in root.glob("*_id.txt")
        }
        rays = _rays(root, faults)
        samples = []
        for name, (_, use) in track(members(self.options, splits).items(), "Checking YouRefIt"):
            with faults.at(name):
                reference = read_pickle_as(ReferenceRecord, root / "pickle" / f"{name}.p")
                picture = sources.picture(root / "images" / f"{name}.jpg")
                box = corners(reference.bbox, "xyxy")
                sample = Sample(
                    id=name,
                    image=picture,
                    text=reference.anno_sentence,
                    box=box,
                    split=use,
                    group="_".join(name.split("_")[:3]),  # `cs_p_290_4_0_666` is from `cs_p_290`
                    cues=Cues(tuple(rays[name])),
                    tags={"size": _size(box, picture)},
                )
                samples.append(sample)
        faults.raise_any()
        return with_tracked_cues(samples, self.options.tracker, sources.cache)


def _size(box: Box, picture: Picture) -> str:
    share = box.area / (picture.width * picture.height)
    return "small" if share < SMALL_SHARE else "medium" if share < MEDIUM_SHARE else "large"


def _rays(root: Path, faults: Faults) -> dict[str, list[Ray]]:
    """By name. A keypoint that wasn't marked, or two that coincide, give no ray."""
    rays = defaultdict(list)
    for file in sorted(root.glob("eye_to_fingertip/*.csv")):
        for row in read_table(file, ("name", *EYE_TO_FINGERTIP)).rows:
            with faults.at(row.where):
                numbers = [n for key in EYE_TO_FINGERTIP if (n := row.number(key)) is not None]
                if len(numbers) == 4 and min(numbers) >= 0 and numbers[:2] != numbers[2:]:
                    x0, y0, x1, y1 = numbers
                    rays[row.text("name").removesuffix(".jpg")] = [Ray(x0, y0, x1, y1, "finger")]
    if (file := root / "arms.json").exists():
        for name, (elbow, wrist) in read_json_as(dict[str, tuple[Point, Point]], file).items():
            if elbow != wrist:
                rays[name].append(Ray(*elbow, *wrist, "forearm"))
    return rays
