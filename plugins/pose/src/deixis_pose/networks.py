"""Runs MediaPipe's networks in LiteRT, and decodes what its three detectors give.

The input ranges and anchors are those of the models' cards and graphs.
"""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from threading import Lock
from typing import NamedTuple, Self

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import ArrayLike

from deixis.kit import digest, weights_cache
from deixis_pose.crops import Crop, Points, Pyramid

BODY_OUTPUTS = (0, 1, 4)
"""The landmarks in the image, the score, and the landmarks in metres."""


def sigmoid(logits: ArrayLike) -> Points:
    return np.asarray(0.5 + 0.5 * np.tanh(np.divide(logits, 2)), float)


class Network:
    def __init__(self, weights: bytes, darkest: float = 0) -> None:
        """The network takes pixels from `darkest` to 1."""
        self._interpreter = Interpreter(model_content=weights, num_threads=1)
        self._interpreter.allocate_tensors()
        (given,) = self._interpreter.get_input_details()
        self.side, self._input = int(given["shape"][1]), given["index"]
        self._outputs = [each["index"] for each in self._interpreter.get_output_details()]
        self._darkest, self._busy = darkest, Lock()

    def __call__(self, image: Pyramid, crop: Crop) -> list[Points]:
        pixels = image.pixels(crop, self.side)[None].astype(np.float32)
        pixels *= (1 - self._darkest) / 255
        pixels += self._darkest
        with self._busy:
            self._interpreter.set_tensor(self._input, pixels)
            self._interpreter.invoke()
            return [self._interpreter.get_tensor(index)[0] for index in self._outputs]


class Detection(NamedTuple):
    score: float
    centre: Points
    side_px: float
    keypoints: Points

    def is_at(self, point: Points) -> bool:
        return bool(np.linalg.norm(point - self.centre) < 0.6 * self.side_px)


class AnchorDetector:
    def __init__(self, network: Network, anchors: Mapping[int, int]) -> None:
        """`anchors` gives the number in each cell of a grid, by the grid's stride in pixels."""
        self._network = network
        grids = []
        for stride, count in anchors.items():
            cells = network.side // stride
            centres = (np.mgrid[:cells, :cells][::-1].reshape(2, -1).T + 0.5) / cells
            grids.append(centres.repeat(count, 0))
        self._anchors = np.concatenate(grids)

    def __call__(self, image: Pyramid, crops: Iterable[Crop], least: float) -> list[Detection]:
        """What scores at least `least` in any of the crops, once each, the best first."""
        found = [each for crop in crops for each in self._in(image, crop, least)]
        found.sort(key=lambda each: -each.score)
        merged = []
        while found:
            best = found[0]
            same = [e for e in found if best.is_at(e.centre) and e.side_px < 2 * best.side_px]
            found = [e for e in found[1:] if not any(e is other for other in same)]
            scores, *places = zip(*same, strict=True)
            centre, side_px, keypoints = (np.average(each, 0, scores) for each in places)
            merged.append(Detection(best.score, centre, float(side_px), keypoints))
        return merged

    def _in(self, image: Pyramid, crop: Crop, least: float) -> Iterable[Detection]:
        offsets, logits = self._network(image, crop)
        scores = sigmoid(logits[:, 0])
        for index in np.flatnonzero(scores >= least):
            shares = offsets[index].reshape(-1, 2) / self._network.side
            centre, _, *keypoints = crop.to_image(shares + self._anchors[index])
            if (side_px := float(shares[1].max()) * crop.side_px) > 1:
                yield Detection(scores[index], centre, side_px, np.array(keypoints))


class Networks(NamedTuple):
    faces: AnchorDetector
    heads: AnchorDetector
    """Finds a body by its head, from any side. Its first keypoints are the hips and the top."""
    palms: AnchorDetector
    body: Network
    hand: Network

    @classmethod
    def load(cls, weights: Mapping[str, bytes]) -> Self:
        def network(name: str, darkest: float = 0) -> Network:
            return Network(weights[f"{name}.tflite"], darkest)

        return cls(
            AnchorDetector(network("face_detection_full_range_sparse", -1), {4: 1}),
            AnchorDetector(network("pose_detection", -1), {8: 2, 16: 2, 32: 6}),
            AnchorDetector(network("palm_detection_full"), {8: 2, 16: 6}),
            Network(_landmarks_only(weights["pose_landmark_full.tflite"])),
            network("hand_landmark_full"),
        )


def _landmarks_only(weights: bytes) -> bytes:
    """The body's network without its outline and its heat maps, which take a third of its time."""

    def write(folder: Path) -> None:
        from ai_edge_litert.tools import flatbuffer_utils

        model = flatbuffer_utils.read_model_from_bytearray(bytearray(weights))
        graph = model.subgraphs[0]
        graph.outputs = [graph.outputs[index] for index in BODY_OUTPUTS]
        needed, kept = set(graph.outputs), []
        for operator in reversed(graph.operators):
            if needed.intersection(operator.outputs):
                needed.update(operator.inputs)
                kept.append(operator)
        graph.operators = kept[::-1]
        flatbuffer_utils.write_model(model, str(folder / "body.tflite"))

    key = digest(hashlib.sha256(weights).hexdigest(), BODY_OUTPUTS)
    return (weights_cache().entry("pose", key, write) / "body.tflite").read_bytes()
