"""Puts questions to the ready model, and keeps all that the scorer's fit needs of each."""

import random
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
from unittest.mock import patch

import deixis
from deixis.cues import from_people
from deixis.learn import Batch, Features
from deixis.samples import Sample
from deixis_heads.select import outlines
from deixis_heads.select.head import SelectHead
from deixis_heads.select.mismatches import mismatches
from deixis_pose import PoseOptions
from deixis_pose.tracker import PoseTracker, people_of
from tests.benchmarks.fitting import photos, remembering

MISMATCHES = 0.5
"""For each RefCOCO expression. They are weighted as fewer, but more make the fit steadier."""
ABSENT = ("cup", "bottle", "book", "banana", "box", "laptop", "bowl", "phone", "cube", "apple")
PRESENT = {
    **dict.fromkeys(
        ("table", "floor"), ("cup", "bottle", "book", "banana", "box", "laptop", "bowl")
    ),
    **dict.fromkeys(("open_hand", "cubes"), ("box", "cube", "book")),
}
"""Those of `ABSENT` that a group's photos show, or nearly."""


@dataclass(frozen=True)
class Scene:
    name: str
    group: str
    copy: str
    points: bool
    figures: list
    arm: object
    """The outlined arm, if one was sought and found."""
    batch: Batch
    """Of one sample, with its candidates."""

    @property
    def sample(self):
        return self.batch.samples[0]

    @property
    def source(self):
        """Its group, but one for all of `tabletop`."""
        return "tabletop" if self.group.startswith("tabletop") else self.group

    @property
    def is_absent(self):
        """Whether the words name something that isn't there."""
        return self.sample.box is None and self.sample.text != "that one"

    def saying(self, text):
        """With other words, but the same candidates and matches."""
        return replace(self, batch=replace(self.batch, samples=[replace(self.sample, text=text)]))

    def cues(self):
        """By the present weights."""
        size_px = self.sample.image.width, self.sample.image.height
        cues = cues_of(self.figures, size_px)
        if self.arm and not cues.rays:
            cues = outlines.with_arm(cues, self.arm)
        return replace(cues, outlines=self.sample.cues.outlines)


def ready_model(folder):
    engine = {"use": "remembering", "folder": str(folder)}
    return deixis.load(overrides={"features.engine": engine}, plugins=[remembering])


def collect(model):
    tracker, rng = PoseTracker(PoseOptions()), random.Random(0)
    for photo in photos.with_copies([*photos.pointing_photos(), *photos.idle_photos()]):
        figures, points = tracker.figures(photo.image), photo.box is not None
        for text in sorted({photo.text, "that one"}):
            yield scene_of(model, photo, figures, text, photo.box, points)
        if points and photo.copy == "as_taken":
            shown = (photo.text.split()[-1], *PRESENT.get(photo.group, ()))
            name = rng.choice([name for name in ABSENT if name not in shown])
            yield scene_of(model, photo, figures, f"that {name}", None, points)

    refcoco = with_mismatches(list(photos.refcoco_photos("train")))
    # The things on these tables are already as small as a detector can find.
    tabletop = photos.with_copies(photos.tabletop_photos(), (photos.mirrored, photos.cropped))
    in_order = sorted([*refcoco, *tabletop], key=attrgetter("name", "copy"))
    for image, same_image in groupby(in_order, attrgetter("image")):
        figures = tracker.figures(image)
        for photo in same_image:
            yield scene_of(model, photo, figures, photo.text, photo.box, points=False)


def with_mismatches(questions):
    by_name = {photo.name: photo for photo in questions}
    samples = [Sample(id=str(n), text=it.text, image=it.name) for n, it in enumerate(questions)]
    made = mismatches(samples, MISMATCHES)
    return questions + [replace(by_name[it.image], text=it.text, box=None) for it in made]


def cues_of(figures, size_px):
    return from_people(people_of(figures, size_px)).cues


def scene_of(model, photo, figures, text, box, points):
    arms, batches = [None], []
    find_arm, forward = outlines.find_arm, SelectHead.forward

    def finding(*given):
        arms.append(find_arm(*given))
        return arms[-1]

    def forwarding(head, fused, batch):
        batches.append(batch)
        return forward(head, fused, batch)

    with (
        patch.object(outlines, "find_arm", finding),
        patch.object(SelectHead, "forward", forwarding),
    ):
        model.predict(photo.image, text, cues=cues_of(figures, photo.image.size))
    batch = _without_tokens(batches[-1], box)
    return Scene(photo.name, photo.group, photo.copy, points, figures, arms[-1], batch)


def _without_tokens(batch, box):
    """The untrained head reads none, and they and the pixels would fill the memory."""
    [sample], found = batch.samples, batch.candidates
    sample = replace(sample, box=box, image=replace(sample.image, pixels=None, encoded=None))
    features = Features(found.features.tokens[..., :1].clone(), found.features.mask, None)
    return Batch([sample], {}, replace(found, features=features))
