"""The tracker contract as a check."""

import math

from PIL import Image

from deixis.contracts.tracker import Person, Tracker
from deixis.samples import Box

__all__ = ["check_tracker"]


def check_tracker(tracker: Tracker, pointing: Image.Image) -> None:
    """`pointing` is an RGB image in which this tracker should find someone who points."""
    tracker.warm_up()
    for size in ((1, 1), (640, 480), (2, 900)):
        assert not tracker.track(Image.new("RGB", size, "gray")), "a blank image must show nobody"

    given = pointing.copy()
    people = list(tracker.track(given))
    assert given == pointing.copy(), "the image must be left as it was"
    assert any(person.pointing for person in people), "someone who points must have a ray"
    assert list(tracker.track(given)) == people, "the same image must give the same people"
    for person in people:
        _check_person(person, Box(0, 0, *pointing.size))

    followed = list(tracker.follow([(0, given), (200_000_000, given)]))
    assert len(followed) == 2, "`follow` must give the people of each frame"
    assert all(any(p.pointing for p in each) for each in followed), "`follow` must find the ray too"

    doubled = tracker.track(pointing.resize((2 * pointing.width, 2 * pointing.height)))
    boxes = [person.box_px.scaled(2, 2) for person in people if person.pointing]
    assert any(box.iou(other.box_px) > 0.5 for box in boxes for other in doubled), (
        "coordinates must be pixels of the image that was given"
    )


def _check_person(person: Person, image: Box) -> None:
    for box in filter(None, (person.box_px, person.face_px)):
        assert 0 <= box.x1 < box.x2 <= image.x2, "a box must lie within the image"
        assert 0 <= box.y1 < box.y2 <= image.y2, "a box must lie within the image"
    assert person.height_px > 0, "`height_px` must be above 0"
    assert 0 <= person.certainty <= 1, "a certainty must lie between 0 and 1"
    for ray in filter(None, (person.pointing, person.head)):
        assert 0 < math.dist(ray[:2], ray[2:4]) < math.inf, "a ray must have a length"
        assert (ray.source == "head") == (ray is person.head), "a ray must name its source"
