"""A model that answers one question at a time."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self, get_args
from uuid import uuid4

import numpy as np
import torch
from numpy.typing import NDArray

from deixis.geometry import Camera, point_in_box
from deixis.geometry.depth import NEAREST_MM
from deixis.kit.errors import InputError
from deixis.learn.collate import Collator
from deixis.learn.encoder import Encoder, Sight
from deixis.learn.folder import open_model
from deixis.learn.model import Model
from deixis.learn.requests import Record, Request
from deixis.plugins.registry import Plugin
from deixis.predictions import Prediction
from deixis.samples import Cues, Perspective, Picture, Ray, Sample
from deixis.samples.pictures import ImageLike, open_image
from deixis.spec.model import FeaturesSection, ModelSection


class Predictor:
    def __init__(self, section: ModelSection, encoder: Encoder, model: Model) -> None:
        self.section, self.encoder, self.model = section, encoder, model.to(encoder.device)

    @classmethod
    def untrained(cls, section: ModelSection, features: FeaturesSection) -> Self:
        """For a head that needs no training, such as `select`."""
        encoder = Encoder(section.backbone, features)
        widths = Collator(section, encoder.encode)([Sample(id="", image=None, text="a")]).widths
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            return cls(section, encoder, Model(section, widths))

    def see(self, image: ImageLike | Sight) -> Sight:
        """Encodes an image ahead of its text. Pass the result to `predict`, any number of times."""
        if isinstance(image, Sight):
            return image
        pixels = open_image(image)
        return self.encoder.see([(Picture(Path(), uuid4().hex, *pixels.size), pixels)])[0]

    def predict(
        self,
        image: ImageLike | Sight | None,
        text: str,
        *,
        choices: Sequence[str] = (),
        ray: Sequence[float] | None = None,
        gaze: Sequence[float] | None = None,
        cues: Cues | None = None,
        perspective: Perspective | None = None,
        context: Sequence[ImageLike | Sight] = (),
        depth: NDArray[Any] | None = None,
        camera: Camera | None = None,
        depth_camera: Camera | None = None,
    ) -> Prediction:
        """Finds what `text` refers to in `image`, or picks one of `choices`.

        `ray` (x0, y0, x1, y1) and `gaze` (x, y) are in the image's pixels, and add to `cues`.
        With `depth` in mm and the image's `camera`, the prediction has a 3D point; give
        `depth_camera` unless the depth is aligned with the image.
        """
        self._check(image is not None, choices)
        if perspective not in (None, *get_args(Perspective)):
            raise InputError(f'The perspective is speaker, robot or neutral, not "{perspective}".')
        sights = [self.see(each) for each in (image, *context) if each is not None]
        if depth is not None and image is not None:
            camera = _camera_of(sights[0].picture, camera)
            _check_depth(np.asarray(depth), depth_camera or camera)
        sample = Sample(
            id="",
            image=None if image is None else sights[0].picture,
            text=text,
            choices=tuple(choices),
            context=tuple(sight.picture for sight in sights[image is not None :]),
            cues=_with(cues or Cues(), ray, gaze),
            perspective=perspective,
        )
        notes: list[str] = []
        fetch = partial(self._encode, {sight.picture.digest: sight for sight in sights}, notes)
        batch = Collator(self.section, fetch, self.model.reads_tokens)([sample])
        [prediction] = self.model.predict([batch])
        if sample.cues != Cues() and "cues" not in self.section.head.component.offers:
            notes.append(f"the {self.section.head.name} head uses no cues")
        if depth is not None and camera is not None and prediction.box:
            point_mm = point_in_box(prediction.box, depth, camera, depth_camera)
            if point_mm is None:
                notes.append("no depth reading inside the box")
            prediction = replace(prediction, point_mm=point_mm)
        return replace(prediction, notes=(*prediction.notes, *notes))

    def _encode(
        self, seen: Mapping[str, Sight], notes: list[str], requests: Sequence[Request]
    ) -> dict[str, Record]:
        records = self.encoder.encode(requests, seen)
        if any("shortened" in record for record in records.values()):
            notes.append("the text was too long and lost its end")
        return records

    def _check(self, has_image: bool, choices: Sequence[str]) -> None:
        if "choices" in self.section.head.component.needs:
            if isinstance(choices, str) or len(choices) < 2:
                raise InputError("This model picks an option: give two or more choices.")
        elif choices or not has_image:
            raise InputError("This model finds a box: give an image, and no choices.")


def load(
    model: str | Path,
    device: str = "auto",
    *,
    overrides: Mapping[str, Any] | None = None,
    plugins: Iterable[Plugin] = (),
) -> Predictor:
    """Opens a model's folder. `overrides` change its spec by dotted key, like `--set`."""
    saved = open_model(Path(model), {"features.device": device, **(overrides or {})}, plugins)
    return Predictor(saved.section, Encoder(saved.section.backbone, saved.features), saved.model)


def _camera_of(picture: Picture, camera: Camera | None) -> Camera:
    """The camera at the picture's scale, which may be a smaller copy of what it took."""
    if camera is None:
        raise InputError("A 3D point needs the image's `camera` as well as `depth`.")
    _check_shape("image", picture.width, picture.height, camera)
    return camera.resized(picture.width, picture.height)


def _check_depth(depth: NDArray[Any], camera: Camera) -> None:
    if depth.ndim != 2 or not depth.size or depth.dtype.kind not in "uif" or depth.itemsize == 1:
        raise InputError(
            "Depth is (height, width) distances in mm, of 16 bits or more, "
            f"not {depth.shape} {depth.dtype}."
        )
    _check_shape("depth image", depth.shape[1], depth.shape[0], camera)
    if depth.dtype.kind == "f" and 0 < depth.max(where=np.isfinite(depth), initial=0) < NEAREST_MM:
        raise InputError("This depth seems to be in metres. Multiply it by 1000 to give mm.")


def _check_shape(name: str, width: int, height: int, camera: Camera) -> None:
    if not math.isclose(width / height, camera.width / camera.height, rel_tol=0.02):
        raise InputError(
            f"The {name} is {width}×{height} and its camera {camera.width}×{camera.height}, which "
            "is another shape. Align depth with the image, or give each its own camera."
        )


def _with(cues: Cues, ray: Sequence[float] | None, gaze: Sequence[float] | None) -> Cues:
    if (ray is not None and len(ray) != 4) or (gaze is not None and len(gaze) != 2):
        raise InputError("A ray is x0, y0, x1, y1, and a gaze point is x, y.")
    if ray is not None:
        x0, y0, x1, y1 = map(float, ray)
        cues = replace(cues, rays=(Ray(x0, y0, x1, y1), *cues.rays))
    return cues if gaze is None else replace(cues, gaze_px=(float(gaze[0]), float(gaze[1])))
