"""Makes samples of "no such object" by putting a text to another sample's image."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from deixis.samples import Sample
from deixis_heads.expressions import parse

TRIES = 20


def mismatches(samples: Sequence[Sample], share: float) -> list[Sample]:
    """Samples without a box, whose text names nothing that is said of their image.

    The object may still be there unmentioned. A text stays with its participant, so that
    withdrawing one takes all their words.
    """
    said: dict[object, set[str]] = defaultdict(set)
    texts: dict[str | None, list[str]] = defaultdict(list)
    for sample in samples:
        said[sample.image].update(parse(sample.text).description.split())
        if parse(sample.text).noun:
            texts[sample.participant].append(sample.text)
    rng = random.Random(0)
    made = []
    for sample in rng.sample(samples, round(share * len(samples))):
        pool = texts[sample.participant]
        for text in rng.sample(pool, min(TRIES, len(pool))):
            if parse(text).noun not in said[sample.image]:
                made.append(replace(sample, id=f"{sample.id} mismatched", text=text, box=None))
                break
    return made
