"""A one-file plugin: backbones with no weights that log all they encode, and a question dataset."""

import os
from pathlib import Path

import numpy as np
import torch

from deixis import Component, Options, hookimpl
from deixis.contracts.dataset import Dataset
from deixis.learn import Features, JointBackbone, SeparableBackbone
from deixis.samples import Sample

WIDTH = 16


def log(*lines):
    if name := os.environ.get("COUNTING_LOG"):
        with Path(name).open("a") as file:
            file.writelines(f"{line}\n" for line in lines)


def features(rows):
    tokens = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
    mask = torch.arange(tokens.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
    return Features(tokens, mask, torch.stack([row.mean(dim=0) for row in rows]))


def image_tokens(image):
    return torch.tensor(np.array(image.resize((4, 4))) / 255.0).float().reshape(WIDTH, 3).T


def text_tokens(text):
    seeds = [torch.Generator().manual_seed(sum(word.encode())) for word in ["^", *text.split()]]
    return torch.stack([torch.randn(WIDTH, generator=seed) for seed in seeds])


class CountingOptions(Options):
    max_words: int | None = None


class Apart(SeparableBackbone):
    def __init__(self, options):
        super().__init__()
        self.max_text_tokens = options.max_words
        log("load")

    def encode_images(self, images):
        log(*["image"] * len(images))
        return features([image_tokens(image) for image in images])

    def encode_texts(self, texts):
        log(*(f"text {text}" for text in texts))
        return features([text_tokens(text) for text in texts])


class Together(JointBackbone):
    def __init__(self, options):
        super().__init__()

    def encode_pairs(self, images, texts):
        log(*["pair"] * len(images))
        return features(list(map(image_tokens, images))), features(list(map(text_tokens, texts)))


class Questions(Dataset):
    """Two to four options, no images, and `right` is always the right one."""

    def __init__(self, options):
        pass

    def samples(self, sources):
        for number in range(24):
            choices = ["no", "never", "not"][: 1 + number % 3]
            choices.insert(answer := number % 2, "right")
            yield Sample(
                id=str(number),
                image=None,
                text=f"question {number} has quite a few words",
                choices=tuple(choices),
                answer=answer,
                split=("train", "train", "val", "test")[number % 4],
            )


@hookimpl
def deixis_backbones():
    return [Component("apart", Apart, CountingOptions), Component("together", Together)]


@hookimpl
def deixis_datasets():
    return [Component("questions", Questions, offers=("choices",))]
