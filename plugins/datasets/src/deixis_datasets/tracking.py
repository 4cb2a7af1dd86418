"""`data.tracker`: looks for pointing in the images that came without a ray."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from deixis import InputError
from deixis.contracts.tracker import Person, Tracker
from deixis.cues import MissingCue, from_people
from deixis.kit import Cache, digest, say, track, warn
from deixis.plugins import Part
from deixis.samples import Picture, Sample
from deixis.samples.pictures import open_image

PEOPLE = TypeAdapter(list[Person])
FILE = "people.json"


def with_tracked_cues(samples: Sequence[Sample], part: Part | None, cache: Cache) -> list[Sample]:
    """Each image is tracked once, and cached. What a sample says of gaze and facing stands."""
    if part is None:
        return list(samples)
    try:
        part.options.fetch()
    except InputError as error:
        warn(f"No pointing is looked for. {error}")
        return list(samples)
    tracker: Tracker = part.build()
    fingerprint = part.fingerprint(cache)
    lacks: Counter[MissingCue] = Counter()

    def people_in(picture: Picture, participant: str | None) -> list[Person]:
        def make(folder: Path) -> None:
            (folder / FILE).write_bytes(PEOPLE.dump_json([*tracker.track(open_image(picture))]))

        entry = cache.entry("track", digest(picture.digest, fingerprint), make, participant)
        return PEOPLE.validate_json((entry / FILE).read_bytes())

    def tracked(sample: Sample) -> Sample:
        if sample.image is None or sample.cues.rays:
            return sample
        seen, given = from_people(people_in(sample.image, sample.participant)), sample.cues
        lacks.update(seen.lacks)
        facing = seen.cues.facing_camera if given.facing_camera is None else given.facing_camera
        return replace(sample, cues=replace(seen.cues, gaze_px=given.gaze_px, facing_camera=facing))

    found = [tracked(sample) for sample in track(samples, "Tracking")]
    for lack, count in lacks.most_common():
        say(f"In {count} of {len(found)} samples, {lack}.")
    return found
