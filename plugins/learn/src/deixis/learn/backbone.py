"""The backbone contract.

A backbone is built from its options; Deixis freezes it, moves it to a device and calls it without
gradients. An input's features must not depend on what else is in its batch. Preprocessing must
keep the whole image: resize or pad, never crop.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar

import torch
from PIL.Image import Image
from torch import nn

from deixis.learn.tensors import Candidates, Features
from deixis.samples import Box


class Backbone(nn.Module, ABC):
    """What all backbones have. Subclass `SeparableBackbone` or `JointBackbone`."""

    max_text_tokens: int | None = None
    """Deixis shortens a longer text beforehand, counts it, and spares the option being scored."""
    reads_streams: Collection[str] = ()
    """Name any on the class, and `encode_images` or `encode_pairs` gets their arrays as a last
    argument, like `Batch.streams`, with a row for each image."""
    tower_options: ClassVar[Mapping[str, Collection[str]]] = {}
    """By a tower's name, the options that it depends on besides its weights and inputs. Models that
    agree in them share one conversion. A tower that isn't listed depends on all options."""

    def with_option(self, question: str, option: str) -> str:
        """The one text that is encoded to score an option."""
        return f"{question} {option}".strip()

    def count_tokens(self, text: str) -> int:
        """The untruncated length of `text`, special tokens included.

        By default a Hugging Face tokenizer in `self.tokenizer` counts it, or else it is in words.
        """
        tokenizer: Any = getattr(self, "tokenizer", None)
        if hasattr(tokenizer, "all_special_tokens"):
            return len(tokenizer(text, verbose=False)["input_ids"])
        return len(text.split())

    def load_deferred(self) -> None:
        """Loads any weights that `__init__` put off, before a tower runs in torch.

        A backbone that needs them only in its towers then starts without them under an engine.
        On a GPU it is called before the backbone is moved there.
        """

    @property
    def device(self) -> torch.device:
        return next(self.parameters(), next(self.buffers(), torch.empty(0))).device


class SeparableBackbone(Backbone):
    """Encodes images and texts apart, so each distinct one is encoded and cached once."""

    @abstractmethod
    def encode_images(self, images: Sequence[Image]) -> Features: ...

    @abstractmethod
    def encode_texts(self, texts: Sequence[str]) -> Features: ...


class ProposingBackbone(SeparableBackbone):
    """Also offers candidate boxes; its component `offers=("candidates",)`.

    The candidates' tokens stand for the image in the residual.
    """

    @abstractmethod
    def propose(self, image: Features, size_px: tuple[int, int], texts: Features) -> Candidates:
        """A row of candidates for each text, in one image of this original width and height."""

    def propose_in(
        self, image: Features, size_px: tuple[int, int], texts: Features, region: Box
    ) -> Candidates | None:
        """Further candidates, which `propose` passed over, in a region given as fractions."""
        return None


class JointBackbone(Backbone):
    """Encodes an image and a text together, so each distinct pair is encoded and cached once."""

    @abstractmethod
    def encode_pairs(
        self, images: Sequence[Image], texts: Sequence[str]
    ) -> tuple[Features, Features]:
        """The vision features and the language features of each pair."""


class DetectingBackbone(JointBackbone):
    """Offers candidate boxes for an image and a text together; it `offers=("candidates",)`.

    To add a detector, `deixis.contracts.detector.Detector` is the shorter way.
    """

    @abstractmethod
    def propose(self, image: Image, text: str) -> Candidates:
        """One row of candidates. Their tokens stand for both the image and the text."""

    def propose_in(self, image: Image, text: str, region: Box) -> Candidates | None:
        """Further candidates, which `propose` passed over, in a region given as fractions."""
        return None

    def encode_pairs(
        self, images: Sequence[Image], texts: Sequence[str]
    ) -> tuple[Features, Features]:
        pairs = zip(images, texts, strict=True)
        pooled = torch.cat([self.propose(image, text).features.pooled for image, text in pairs])
        features = Features(pooled[:, None], torch.ones_like(pooled[:, :1]).bool(), pooled)
        return features, features
