"""RefCOCO and RefCOCO+ (Yu et al. 2016) and RefCOCOg (Mao et al. 2016), an expression a sample."""

from collections import defaultdict
from dataclasses import dataclass

from deixis.contracts.dataset import Dataset, Sources
from deixis.kit import track
from deixis.samples import Sample
from deixis_datasets.benchmark import existing_folder, members, read_json_as
from deixis_datasets.boxes import corners
from deixis_datasets.faults import Faults
from deixis_datasets.options import RefcocoOptions
from deixis_datasets.pickles import read_pickle_as
from deixis_datasets.tracking import with_tracked_cues


@dataclass(frozen=True)
class Sentence:
    sent_id: int
    sent: str


@dataclass(frozen=True)
class Ref:
    ann_id: int
    image_id: int
    split: str
    sentences: tuple[Sentence, ...]

    def __str__(self) -> str:
        return f"annotation {self.ann_id}"


@dataclass(frozen=True)
class CocoImage:
    id: int
    file_name: str
    width: int
    height: int


@dataclass(frozen=True)
class Annotation:
    id: int
    bbox: tuple[float, ...]


@dataclass(frozen=True)
class Instances:
    images: list[CocoImage]
    annotations: list[Annotation]


class Refcoco(Dataset):
    official_splits = True

    def __init__(self, options: RefcocoOptions) -> None:
        self.options = options

    def samples(self, sources: Sources) -> list[Sample]:
        options = self.options
        split_by = options.split_by or ("umd" if options.variant == "refcocog" else "unc")
        file = options.path / options.variant / f"refs({split_by}).p"
        refs = read_pickle_as(list[Ref], file)
        chosen = members(options, _splits(refs))
        folder = existing_folder(options.images or options.path / "images/mscoco/images/train2014")
        instances = read_json_as(Instances, file.with_name("instances.json"))
        images = {image.id: image for image in instances.images}
        boxes = {annotation.id: annotation.bbox for annotation in instances.annotations}

        samples, faults = [], Faults()
        for ref, (_, use) in track(chosen.items(), f"Checking {options.variant}"):
            with faults.at(f"{file}: {ref}"):
                if ref.image_id not in images or ref.ann_id not in boxes:
                    raise ValueError("it or its image is not in instances.json")
                image = images[ref.image_id]
                picture = sources.picture(folder / image.file_name)
                # Boxes follow a copy of COCO that was shrunk to save space.
                scale = picture.width / image.width, picture.height / image.height
                box = corners(boxes[ref.ann_id], "xywh").scaled(*scale)
                samples += [
                    Sample(
                        id=str(sentence.sent_id),
                        image=picture,
                        text=sentence.sent,
                        box=box,
                        split=use,
                        tags={"split": ref.split},
                    )
                    for sentence in ref.sentences
                ]
        faults.raise_any()
        return with_tracked_cues(samples, self.options.tracker, sources.cache)


def _splits(refs: list[Ref]) -> dict[str, list[Ref]]:
    """As in the `refer` toolkit, `test` takes in `testA` and `testB`."""
    splits = defaultdict(list)
    for ref in refs:
        splits[ref.split].append(ref)
        if ref.split in ("testA", "testB"):
            splits["test"].append(ref)
    return splits
