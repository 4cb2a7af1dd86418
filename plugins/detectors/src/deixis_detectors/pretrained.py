"""Each family of transformers' detectors takes phrases, and gives scores, in its own way."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from PIL.Image import Image
from torch import Tensor
from transformers import (
    MODEL_FOR_OBJECT_DETECTION_MAPPING,
    MODEL_FOR_ZERO_SHOT_OBJECT_DETECTION_MAPPING,
    AutoConfig,
    AutoImageProcessor,
    AutoModelForObjectDetection,
    AutoModelForZeroShotObjectDetection,
    AutoProcessor,
)

from deixis import InputError
from deixis.contracts.detector import Detections, Detector
from deixis.learn import load_model, load_preprocessor
from deixis_detectors import TransformersOptions
from deixis_detectors.classes import classes_named

OWL = ("owlvit", "owlv2")
GROUNDING_DINO = ("grounding-dino", "mm-grounding-dino")
FAINTEST = 0.01
"""Matches with lower scores are left out where a detector lists them."""
LONGEST_PHRASE = 16
"""In tokens."""


class TransformersDetector(Detector):
    def __init__(self, options: TransformersOptions) -> None:
        self._checkpoint = options.model
        self._config = config = load_preprocessor(AutoConfig, options.model)
        self._is_open = type(config) in MODEL_FOR_ZERO_SHOT_OBJECT_DETECTION_MAPPING
        self._detect: Callable[[Image, Sequence[str]], Detections]
        if config.model_type in OWL:
            self._detect, usual = self._by_embeddings, 0.1
        elif config.model_type in GROUNDING_DINO:
            self._detect, usual = self._by_captions, 0.3
        elif self._is_open:
            self._detect, usual = self._by_labels, 0.3
        elif type(config) in MODEL_FOR_OBJECT_DETECTION_MAPPING:
            self._detect, usual = self._by_classes, 0.5
        else:
            raise InputError(f"{options.model} is a {config.model_type} model, not a detector.")
        self.threshold = options.threshold or usual

    @torch.no_grad()
    def detect(self, image: Image, phrases: Sequence[str]) -> Detections:
        return self._detect(image, phrases)

    def _by_embeddings(self, image: Image, phrases: Sequence[str]) -> Detections:
        """OWL-ViT and OWLv2 give a logit for each box and phrase."""
        longest = self._config.text_config.max_position_embeddings
        text = {"padding": "max_length", "truncation": True, "max_length": longest}
        outputs = self._run(images=image, text=[list(phrases)], **text)
        # OWLv2 pads the image to a square, and OWL-ViT stretches it.
        size_px = (max(image.size),) * 2 if self._config.model_type == "owlv2" else image.size
        scores = outputs.logits[0].float().sigmoid().cpu().numpy()
        return Detections(_corners_px(outputs.pred_boxes[0], size_px), scores)

    def _by_captions(self, image: Image, phrases: Sequence[str]) -> Detections:
        """Grounding DINO reads "cup. red box." and gives a logit for each box and token."""
        boxes_px, scores = [], []
        for caption, spans in self._captions(phrases):
            outputs = self._run(images=image, text=caption)
            by_token = outputs.logits[0].float().sigmoid().cpu()
            by_phrase = np.zeros((len(by_token), len(phrases)), np.float32)
            for column, tokens in spans.items():
                by_phrase[:, column] = by_token[:, tokens].amax(dim=-1).numpy()
            boxes_px.append(_corners_px(outputs.pred_boxes[0], image.size))
            scores.append(by_phrase)
        return Detections(np.concatenate(boxes_px), np.concatenate(scores))

    def _captions(self, phrases: Sequence[str]) -> Iterator[tuple[str, dict[int, slice]]]:
        """As few as fit the model, each with the tokens of its phrases, by their number."""
        tokenizer = self._processor.tokenizer
        labels: list[str] = []
        spans: dict[int, slice] = {}
        start = 1  # after [CLS]
        for column, phrase in enumerate(phrases):
            # A full stop or a question mark would end the phrase.
            words = re.sub(r"[.?]", " ", phrase.lower()).split()[:LONGEST_PHRASE]
            length = len(tokenizer.tokenize(" ".join(words)))
            if not 0 < length <= self._config.max_text_len - 3:
                continue
            if start + length + 2 > self._config.max_text_len:  # with its full stop and [SEP]
                yield ". ".join(labels) + ".", spans
                labels, spans, start = [], {}, 1
            labels.append(" ".join(words))
            spans[column] = slice(start, start + length)
            start += length + 1
        yield ". ".join(labels) + ".", spans

    def _by_labels(self, image: Image, phrases: Sequence[str]) -> Detections:
        """Any other open-vocabulary detector, such as OmDet-Turbo, lists its matches."""
        outputs = self._run(images=image, text=[list(phrases)])
        [found] = self._processor.post_process_grounded_object_detection(
            outputs, text_labels=[phrases], threshold=FAINTEST, target_sizes=[image.size[::-1]]
        )
        rows = found["boxes"].tolist(), found["text_labels"], found["scores"].tolist()
        return Detections.from_matches(zip(*rows, strict=True), phrases)

    def _by_classes(self, image: Image, phrases: Sequence[str]) -> Detections:
        [found] = self._processor.post_process_object_detection(
            self._run(images=image), threshold=FAINTEST, target_sizes=[image.size[::-1]]
        )
        classes = self._config.id2label
        meant = [classes_named(phrase, classes.values()) for phrase in phrases]
        is_meant = [
            [classes[label] in each for each in meant] for label in found["labels"].tolist()
        ]
        scores = found["scores"].float().cpu().numpy()[:, None]
        boxes_px = found["boxes"].float().cpu().numpy()
        return Detections(boxes_px, scores * np.reshape(is_meant, (len(scores), len(phrases))))

    def _run(self, **given: Any) -> Any:
        inputs = self._processor(**given, return_tensors="pt")
        return self._model.to(self.device)(**inputs.to(self.device))

    @cached_property
    def _model(self) -> Any:
        kind = AutoModelForZeroShotObjectDetection if self._is_open else AutoModelForObjectDetection
        return load_model(kind, self._checkpoint).eval()

    @cached_property
    def _processor(self) -> Any:
        kind = AutoProcessor if self._is_open else AutoImageProcessor
        return load_preprocessor(kind, self._checkpoint)


def _corners_px(centres_and_sizes: Tensor, size_px: tuple[int, ...]) -> np.ndarray:
    centres, sizes = np.hsplit(centres_and_sizes.float().cpu().numpy(), 2)
    corners = np.hstack([centres - sizes / 2, centres + sizes / 2])
    return np.asarray(corners * np.array(size_px * 2))
