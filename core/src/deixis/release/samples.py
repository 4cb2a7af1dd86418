"""A sample as it may leave this computer. `sending.py` marks each with what that takes."""

from dataclasses import replace
from typing import Any

from deixis.samples import Sample


def released(sample: Sample) -> Sample:
    """Blurred where it must be, or blank unless it `may_show`.

    Raises `InputError` if faces must be blurred and the tracker can't run.
    """
    if sample.as_released:
        return sample.as_released(replace(sample, as_released=None))
    return sample if sample.may_show else blank(sample)


def blank(sample: Sample, **facts: Any) -> Sample:
    """Nothing of the sample but its split and these `facts`."""
    hidden = Sample(id="", image=None, text="", may_show=False, may_release=False)
    return replace(hidden, split=sample.split, **facts)
