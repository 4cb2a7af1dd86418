"""A model that answers one question at a time."""

import math
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from xxhash import xxh3_128_hexdigest

from deixis.contracts.masker import masker_of
from deixis.contracts.predictor import Predictor
from deixis.contracts.task import Task
from deixis.cues.seen import POINTING_LACKS, Seen, with_depth
from deixis.geometry import Camera
from deixis.inference.decisions import decided
from deixis.inference.drawing import Drawing
from deixis.inference.folder import (
    MODEL_SECTIONS,
    build_predictor,
    locate_model,
    read_facts,
    read_spec,
)
from deixis.inference.locating import camera_of, check_depth, located, point_mm
from deixis.inference.pointing import PointingFinder
from deixis.inference.referents import Moment, Referent, joined
from deixis.inference.resolving import Resolver
from deixis.inference.sentences import check_text, sentence_of
from deixis.inference.shapes import Shapes
from deixis.inference.streams import Needed, series_of
from deixis.kit.digests import digest
from deixis.kit.errors import InputError
from deixis.plugins.registry import Plugin
from deixis.predictions import Prediction
from deixis.samples import Cues, Perspective, Picture, Ray, Sample
from deixis.samples.pictures import ImageLike, excluded_area, open_image
from deixis.spec.loader import load_spec
from deixis.spec.sections import Sections

READY = "ready"
"""The predictor that answers when no model is named. A plugin gives it."""
RECENT_IMAGES = 4
"""So many are remembered by their pixels, and aren't encoded again for another question."""


@dataclass(frozen=True)
class Sight:
    """An image in memory, on which the model has done all the work that needs no text."""

    picture: Picture
    seen: Seen | None = None
    """The cues that the tracker found, and why any are missing; None if it didn't look."""


class LoadedModel:
    """A model that is ready to answer. `deixis.load` gives one."""

    def __init__(
        self, sections: Sections, folder: Path | None = None, finder: PointingFinder | None = None
    ) -> None:
        """The spec's model as it was trained in `folder`. Without one it is untrained."""
        assert sections.model is not None
        self.part = sections.model
        self.predictor = build_predictor(sections, folder=folder)
        self.task = self.predictor.setup.task
        self.streams: Needed = read_facts(folder).get("streams", {}) if folder else {}
        """The arrays that `predict` needs: each one's `shape`, and its `window` in a session."""
        self.shapes = Shapes(masker_of(sections.features))
        self._parts = [self.part, *self.part.inner]
        self._uses_cues = any("cues" in each.component.offers for each in self._parts)
        self._finder = finder if self._uses_cues else None
        self._recent: deque[Sight] = deque(maxlen=RECENT_IMAGES)

    def __repr__(self) -> str:
        return f"<LoadedModel {self.part.label}>"

    def see(self, image: ImageLike | Sight, *, pointing: bool = True) -> Sight:
        """Encodes an image ahead of its text, and looks for someone who points.

        Pass the result to `predict`, any number of times.
        """
        finder = self._finder if pointing else None
        if isinstance(image, Sight):
            if image.seen or not finder:
                return image
            return Sight(image.picture, finder(open_image(image.picture)))
        pixels = open_image(image)
        name = digest(pixels.size, xxh3_128_hexdigest(pixels.tobytes()))
        if known := next((it for it in self._recent.copy() if it.picture.digest == name), None):
            return self.see(known) if finder else Sight(known.picture)
        with ThreadPoolExecutor(1) as beside:
            seen = beside.submit(finder, pixels) if finder else None
            encoded = self.predictor.encode_image(pixels)
        picture = Picture(Path(), name, *pixels.size, pixels, encoded)
        self._recent.append(sight := Sight(picture, seen.result() if seen else None))
        return sight

    def predict(
        self,
        image: ImageLike | Sight | None,
        text: str,
        *,
        choices: Sequence[str] = (),
        ray: Sequence[float] | None = None,
        gaze: Sequence[float] | None = None,
        cues: Cues | None = None,
        pointing: bool = True,
        perspective: Perspective | None = None,
        context: Sequence[ImageLike | Sight] = (),
        depth: NDArray[Any] | None = None,
        camera: Camera | None = None,
        depth_camera: Camera | None = None,
        streams: Mapping[str, Any] | None = None,
        exclude: ArrayLike | None = None,
        mask: bool = False,
    ) -> Prediction:
        """Finds what `text` refers to in `image`, or picks one of `choices`.

        `ray` (x0, y0, x1, y1) and `gaze` (x, y) are in the image's pixels, and add to `cues`.
        Unless `ray` or `cues` is given, or `pointing` is false, the tracker looks for a ray.
        With `depth` in mm and the image's `camera`, the prediction has a 3D point; give
        `depth_camera` unless the depth is aligned with the image. `streams` has, by name, the
        (steps, ...) arrays of the model's `data.streams`, with NaN where there is no reading.
        With `mask`, the prediction has the object's pixels, and given depth its points.
        `exclude` is a box, or a mask of the image's size, of what can't be the answer or the
        speaker's arm, such as the robot's own arm.
        """
        check_text(text)
        given: dict[str, Any] = {
            "choices": choices,
            "ray": ray,
            "gaze": gaze,
            "cues": cues,
            "pointing": pointing,
            "perspective": perspective,
            "context": context,
            "streams": streams,
            "mask": mask,
            "depth": depth,
            "camera": camera,
            "depth_camera": depth_camera,
            "exclude": exclude,
        }
        if image is None or not self.task.takes_requests:
            sample, found = self.ground(image, text, **given)
            found = _decided(found, sample, self.task)
            found = self.shapes.add(found, sample.image, **given) if sample.image else found
            return replace(found, drawing=Drawing.of(sample, self.task))
        moment = Moment(self.see(image, pointing=pointing and ray is None and cues is None), given)
        return joined(self.shaped(Resolver(self, text, sentence_of(text)).referents([moment])))

    def ground(
        self, image: ImageLike | Sight | None, text: str, **given: Any
    ) -> tuple[Sample, Prediction]:
        """The predictor's own answer for one object, before the policy has decided."""
        sample, seen, pointing = self._sample(image, text, **given)
        self.task.check_question(sample)
        [prediction] = _found(self.predictor, [sample])
        found_a_ray = any(each.source != "head" for each in prediction.rays)
        notes = [str(lack) for lack in seen.lacks if not (found_a_ray and lack in POINTING_LACKS)]
        notes += self._finder.notes if self._finder and pointing else ()
        if sample.cues != Cues() and not self._uses_cues:
            last = self._parts[-1]
            notes.append(f"the {last.name} {last.source.kind} uses no cues")
        return sample, replace(prediction, notes=(*prediction.notes, *notes))

    def shaped(self, referents: Sequence[Referent]) -> list[Prediction]:
        """An answer for each object, with its mask and points if they were asked for."""
        answers = []
        for referent in referents:
            picture, given = referent.sample.image, referent.moment.given
            for each in referent.answers():
                answers.append(self.shapes.add(each, picture, **given) if picture else each)
        return answers

    def _sample(
        self,
        image: ImageLike | Sight | None,
        text: str,
        *,
        choices: Sequence[str] = (),
        ray: Sequence[float] | None = None,
        gaze: Sequence[float] | None = None,
        cues: Cues | None = None,
        pointing: bool = True,
        perspective: Perspective | None = None,
        context: Sequence[ImageLike | Sight] = (),
        depth: NDArray[Any] | None = None,
        camera: Camera | None = None,
        depth_camera: Camera | None = None,
        streams: Mapping[str, Any] | None = None,
        exclude: ArrayLike | None = None,
        mask: bool = False,
    ) -> tuple[Sample, Seen, bool]:
        """Also what the cues came from, and whether the tracker was to look for them."""
        if perspective not in (None, *get_args(Perspective)):
            raise InputError(f'The perspective is speaker, robot or neutral, not "{perspective}".')
        if isinstance(choices, str):
            raise InputError("The choices are a list of two or more texts.")
        series = series_of(streams or {}, self.streams)
        pointing = pointing and ray is None and cues is None
        sight = None if image is None else self.see(image, pointing=pointing)
        seen = sight.seen if sight and sight.seen and pointing else Seen(cues or Cues())
        locate = None
        if depth is not None and sight is not None:
            camera = camera_of(sight.picture, camera)
            check_depth(np.asarray(depth), depth_camera or camera)
            locate = partial(point_mm, depth, camera, depth_camera)
            seen = with_depth(seen, depth, camera, depth_camera) if pointing else seen
        sample = Sample(
            id="",
            image=sight.picture if sight else None,
            text=text,
            choices=tuple(choices),
            context=tuple(self.see(each, pointing=False).picture for each in context),
            streams=series,
            cues=_with(seen.cues, ray, gaze),
            perspective=perspective,
            locate=locate,
            excluded=excluded_area(exclude, sight.picture if sight else None),
        )
        return sample, seen, pointing


def load(
    model: str | Path | None = None,
    device: str = "auto",
    *,
    overrides: Mapping[str, Any] | None = None,
    plugins: Iterable[Plugin] = (),
) -> LoadedModel:
    """Opens a model's folder, or `owner/name[@revision]` on the hub.

    With none it opens the ready model, which needs no training. `overrides` change its spec by
    dotted key, like `--set`.
    """
    overrides = {"features.device": device, **(overrides or {})}
    if model is None:
        folder, spec = None, load_spec({"model": READY}, overrides, plugins, MODEL_SECTIONS)
    else:
        plugins = list(plugins)
        folder = locate_model(model, plugins)
        spec = read_spec(folder, overrides, plugins)
    return LoadedModel(spec.sections, folder, PointingFinder(spec.registry, overrides))


def answer(predictor: Predictor, samples: Sequence[Sample]) -> list[Prediction]:
    """A run's answers, with their decisions. Each is about the first object of its sentence."""
    pairs = zip(_found(predictor, samples), samples, strict=True)
    return [_decided(found, sample, predictor.setup.task) for found, sample in pairs]


def _decided(found: Prediction, sample: Sample, task: Task) -> Prediction:
    """A box may move a robot, whatever its task says."""
    if not task.takes_requests and found.box is None:
        return decided(found, sample, task)
    sentence = sentence_of(sample.text)
    verb = sentence.mentions[0].verb if sentence.mentions else None
    return decided(replace(found, verb=verb), sample, task, sentence)


def _found(predictor: Predictor, samples: Sequence[Sample]) -> list[Prediction]:
    """With their rays, and 3D points where there is depth."""
    pairs = zip(predictor.predict(samples), samples, strict=True)
    return [located(_with_rays(prediction, sample), sample) for prediction, sample in pairs]


def _with_rays(prediction: Prediction, sample: Sample) -> Prediction:
    if prediction.rays:
        return prediction
    rays = [ray for ray in sample.cues.rays if 0 < math.dist(ray[:2], ray[2:4]) < math.inf]
    return replace(prediction, rays=tuple(sorted(rays, key=lambda ray: ray.source == "head")))


def _with(cues: Cues, ray: Sequence[float] | None, gaze: Sequence[float] | None) -> Cues:
    if (ray is not None and len(ray) != 4) or (gaze is not None and len(gaze) != 2):
        raise InputError("A ray is x0, y0, x1, y1, and a gaze point is x, y.")
    if ray is not None:
        x0, y0, x1, y1 = map(float, ray)
        cues = replace(cues, rays=(Ray(x0, y0, x1, y1), *cues.rays))
    return cues if gaze is None else replace(cues, gaze_px=(float(gaze[0]), float(gaze[1])))
