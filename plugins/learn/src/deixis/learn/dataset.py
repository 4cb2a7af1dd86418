"""Samples as a torch `Dataset`, for a training loop of your own."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.utils.data import Dataset

from deixis.samples import Sample
from deixis.samples.pictures import open_image


class SampleDataset(Dataset[dict[str, Any]]):
    """Each item has the same keys, so with `size_px` a plain `DataLoader` can batch them.

    `image` is (3, H, W) uint8. `box` (4,), `ray` (4,) and `gaze` (2,) are in its pixels, and NaN
    where the sample has none. `answer` is the right choice, or -1. `streams` has the arrays of
    `data.streams`, with NaN for no reading. The rest is in `samples[index]`.
    """

    def __init__(self, samples: Sequence[Sample], size_px: tuple[int, int] | None = None) -> None:
        self.samples, self.size_px = samples, size_px

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> dict[str, Any]:
        sample = self.samples[index]
        image = open_image(sample.image or np.zeros((1, 1, 3), np.uint8))
        resized = image.resize(self.size_px or image.size)
        scale = torch.tensor(resized.size) / torch.tensor(image.size)

        def points(xy: Sequence[float] | None, count: int) -> torch.Tensor:
            return torch.tensor(xy or [torch.nan] * 2 * count) * scale.repeat(count)

        return {
            "index": index,
            "id": sample.id,
            "text": sample.text,
            "image": torch.from_numpy(np.array(resized)).permute(2, 0, 1),
            "box": points(sample.box, 2),
            "ray": points(sample.cues.rays[0][:4] if sample.cues.rays else None, 2),
            "gaze": points(sample.cues.gaze_px, 1),
            "answer": -1 if sample.answer is None else sample.answer,
            "streams": {name: torch.tensor(it.load()) for name, it in sample.streams.items()},
        }

    def __repr__(self) -> str:
        return f"<SampleDataset of {len(self)} samples>"
