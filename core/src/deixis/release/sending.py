"""Which samples a predictor may send to another computer: those that an export leaves unchanged."""

from dataclasses import replace

from deixis.kit.errors import InputError
from deixis.release.faces import must_blur_faces
from deixis.samples import Sample
from deixis.spec.loader import Spec
from deixis.study.participants import Participants
from deixis.study.selection import select
from deixis.study.study import Study


def marked_for_release(samples: list[Sample], spec: Spec, study: Study | None) -> list[Sample]:
    """Clears `may_release` on the others. `study` is given if the samples are of its sessions."""
    if study is None and not any(sample.participant for sample in samples):
        return samples
    people = Participants.of(spec.sections.study)
    unchanged = _unchanged_by_export(spec, study) if study else set()
    try:
        people.check_consent_columns()
    except InputError:  # a column may hold a refusal that Deixis can't read
        return [replace(sample, may_release=False) for sample in samples]

    def is_free(sample: Sample) -> bool:
        if study:
            return sample.interaction in unchanged
        who = sample.participant
        return who is None or people.listed is None or people.may_release(who)

    return [s if s.may_show and is_free(s) else replace(s, may_release=False) for s in samples]


def _unchanged_by_export(spec: Spec, study: Study) -> set[str]:
    return {
        each.id
        for session, interactions in select(study).released.items()
        for each in interactions
        if not each.blur and not must_blur_faces(spec, study, session, each.accepted)
    }
