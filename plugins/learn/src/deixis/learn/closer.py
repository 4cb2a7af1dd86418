"""Lets a head look closer at a sample with the masker, and goes on without it if that fails."""

from deixis.contracts.masker import masker_of
from deixis.kit.errors import InputError
from deixis.learn.head import Head
from deixis.learn.tensors import Batch
from deixis.predictions import Prediction
from deixis.samples import Sample
from deixis.spec.model import FeaturesSection


class CloserLook:
    def __init__(self, settings: FeaturesSection) -> None:
        self._masker = masker_of(settings)
        self._note = ""
        """Why the masker was given up, and how to get it."""

    def __call__(self, head: Head, batch: Batch) -> Sample:
        """For a batch of one sample."""
        [sample], found = batch.samples, batch.candidates
        if found is None:
            return sample
        try:
            return head.look_closer(sample, found, self._masker)
        except InputError as error:
            unmasked = head.look_closer(sample, found, None)  # it raises any fault but the masker's
            self._masker = None
            self._note = (
                f"arms and objects were not outlined: {error} `deixis fetch` gets the masker's "
                "weights, and `--set features.masker=null` does without them"
            )
            return unmasked

    def noted(self, prediction: Prediction, sample: Sample) -> Prediction:
        was_tracked = sample.cues.bodies_px is not None
        return prediction.noting(self._note) if self._note and was_tracked else prediction
