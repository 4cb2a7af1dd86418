"""The `sessions` dataset: a sample for each canonical frame that has a box."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from deixis import InputError
from deixis.contracts.dataset import Dataset, Sources, split_of
from deixis.cues import MissingCue, names_view, only, video_of
from deixis.kit import participant_key, say, suggest, track, warn
from deixis.plugins import module_digest
from deixis.samples import Sample, Split
from deixis.study import FrameBox, Interaction, Study
from deixis_datasets import sessions_frames
from deixis_datasets.sessions_frames import CanonicalPictures, Stills
from deixis_datasets.sessions_options import SessionsOptions
from deixis_datasets.streams import check_streams, session_streams

Labelled = tuple[Interaction, FrameBox]


class SessionsDataset(Dataset):
    def __init__(self, options: SessionsOptions) -> None:
        self._options = options

    def samples(self, sources: Sources) -> Iterator[Sample]:
        study = sources.study
        assert study is not None
        self._check_names(study)
        code = module_digest(sessions_frames.__name__)
        stills = Stills(study, sources.cache, self._options.context, code)
        left_out: Counter[str] = Counter()
        lacks: Counter[MissingCue] = Counter()
        count = 0
        by_session, windows = self._labelled(study, left_out), self._options.streams
        check_streams(study, by_session, windows)
        given: set[str] = set()
        for session, labelled in track(by_session.items(), "Taking frames"):
            try:
                taken = stills.of(study.sessions[session], labelled)
            except InputError as error:
                warn(f"The session {session} is left out of the samples: {error}")
                continue
            boxes = [box for _, box in labelled]
            arrays = session_streams(study, sources.cache, study.sessions[session], boxes, windows)
            for (interaction, box), still, streams in zip(labelled, taken, arrays, strict=True):
                if None in still.context:
                    left_out["frames that a context view missed"] += 1
                    continue
                count += 1
                lacks.update([*still.lacks, *[MissingCue.NO_WORDS] * (not interaction.transcript)])
                given.update(each.window["stream"] for each in streams.values() if each.window)
                yield replace(self._sample(study, interaction, box, still), streams=streams)
        if left_out:
            say(f"Left out: {', '.join(f'{n} {what}' for what, n in left_out.items())}.")
        if not count:
            raise InputError(
                f'No usable canonical frame of "{self._options.view}" has a box. '
                "Draw or confirm some with `deixis review`."
            )
        if empty := sorted(windows.keys() - given):
            raise InputError(
                f"data.streams: {', '.join(empty)} has no numbers near any canonical frame. "
                "If its readings are rare, raise `within_s`."
            )
        for lack, n in lacks.most_common():
            say(f"In {n} of {count} samples, {lack}.")

    def _labelled(self, study: Study, left_out: Counter[str]) -> dict[str, list[Labelled]]:
        by_session: dict[str, list[Labelled]] = defaultdict(list)

        @cache
        def video(session: str) -> str | None:
            """A device's other videos, such as an eye tracker's of the eyes, are not the view."""
            names = (each.name for each in study.timeline(session).session.of_kind("video"))
            return next((name for name in names if names_view(self._options.view, name)), None)

        for interaction in study.interactions:
            # Two canonical moments may share their nearest frame.
            boxes = {
                (box.view, box.index): box
                for box in interaction.boxes
                if box.view == video(interaction.session)
            }
            if interaction.status == "rejected":
                left_out["rejected interactions"] += 1
                continue
            if not boxes:
                left_out["interactions with no box in this view"] += 1
            for box in boxes.values():
                if box.confirmed or self.split_of(interaction.participant) == "train":
                    by_session[interaction.session].append((interaction, box))
                else:
                    left_out["unconfirmed proposals in val or test"] += 1
        return by_session

    def _sample(
        self, study: Study, interaction: Interaction, box: FrameBox, still: CanonicalPictures
    ) -> Sample:
        session = study.sessions[interaction.session]
        tags = {"condition": session.condition, "environment": session.environment}
        return Sample(
            id=interaction.sample_id(box.view, still.raw_ns),
            image=still.image,
            text=interaction.transcript,
            box=box.box_px,
            split=self.split_of(interaction.participant),
            group=interaction.participant,
            context=tuple(picture for picture in still.context if picture),
            cues=only(self._options.cues, still.cues),
            perspective=interaction.perspective,
            participant=interaction.participant,
            interaction=interaction.id,
            confirmed=box.confirmed,
            locate=still.depth.point_mm if still.depth else None,
            may_show=study.why_withheld(interaction) is None,
            tags={name: value for name, value in tags.items() if value},
        )

    def split_of(self, participant: str) -> Split:
        val, test = self._options.val, self._options.test
        if isinstance(test, list) and _is_among(participant, test):
            return "test"
        if isinstance(val, list) and _is_among(participant, val):
            return "val"
        return split_of(participant, *(0 if isinstance(s, list) else s for s in (val, test)))

    def _check_names(self, study: Study) -> None:
        recorded = {session.participant for session in study.sessions.values()}
        known = recorded | study.participants.withdrawn | {*(study.participants.listed or ())}
        problems = [
            f'data.{split}: no participant "{participant}". {suggest(participant, recorded)}'
            for split, ids in (("val", self._options.val), ("test", self._options.test))
            for participant in (ids if isinstance(ids, list) else ())
            if not _is_among(participant, known)
        ]
        for key, views in (("view", [self._options.view]), ("context", self._options.context)):
            problems += (f"data.{key}: {why}" for view in views if (why := _absent(view, study)))
        if problems:
            raise InputError(*problems)


def _is_among(participant: str, ids: Iterable[str]) -> bool:
    return participant_key(participant) in map(participant_key, ids)


def _absent(view: str, study: Study) -> InputError | None:
    """Why no session has this view. It reads only manifests, and usually only one."""
    absence = None
    for session in study.sessions:
        try:
            video_of(view, [s.name for s in study.timeline(session).session.of_kind("video")])
        except InputError as error:
            absence = error
        else:
            return None
    return absence
