"""The dataset contract as a check."""

from pathlib import Path

from deixis.contracts.dataset import Dataset, Sources
from deixis.kit.cache import Cache
from deixis.samples import SPLITS

__all__ = ["check_dataset", "example_sources"]


def check_dataset(dataset: Dataset, sources: Sources) -> None:
    """Checks that the samples are well formed, and the same each time."""
    samples = list(dataset.samples(sources))
    assert samples, "a dataset must have samples"
    assert samples == list(dataset.samples(sources)), "the samples must be the same each time"
    assert len({sample.id for sample in samples}) == len(samples), "ids must be unique"
    for sample in samples:
        assert sample.split in (*SPLITS, None), f"{sample.id}: a split is train, val or test"
        assert sample.image or sample.choices, f"{sample.id}: a sample needs an image or choices"
        if sample.answer is not None:
            assert 0 <= sample.answer < len(sample.choices), f"{sample.id}: no such option"
        if sample.box:
            assert sample.box.area > 0, f"{sample.id}: a box is x1, y1, x2, y2"


def example_sources(folder: Path) -> Sources:
    """For a dataset that needs no study: an empty cache in `folder`."""
    return Sources(Cache(folder / "cache"))
