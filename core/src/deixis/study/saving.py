"""Saves labels. Each is completed first, so that it holds what its author saw."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from deixis.kit.errors import InputError
from deixis.study.editing import Editor
from deixis.study.interactions import Interaction
from deixis.study.label_types import Label
from deixis.study.participants import Participants
from deixis.study.prepared import OpenSession
from deixis.study.recording import Recording
from deixis.study.timeline import Timeline
from deixis.study.wording import Hear, Wording


def save_labels(
    session: OpenSession, labels: dict[str, Label], participants: Participants, verbatim: bool
) -> None:
    file, participant = session.prepared.labels, session.prepared.participant
    recording, stored = Recording(session.timeline.session), file.read()
    if not verbatim:
        labels = _completed(session, labels, stored, recording)
    replaced = [name for name in labels if recording.replaced_streams(stored.get(name, Label()))]
    file.save(labels, keeping=replaced)
    # Checked afterwards: a withdrawal is recorded first, so one of the two deletes the file.
    if participant in participants.withdrawals:
        file.path.unlink(missing_ok=True)
        raise InputError(f"{participant} has withdrawn from the study.")


def _completed(
    session: OpenSession,
    labels: Mapping[str, Label],
    stored: dict[str, Label],
    recording: Recording,
) -> dict[str, Label]:
    before = session.editor(stored)
    added = {name: label for name, label in labels.items() if name not in before.unedited}
    editor = session.editor(stored | added) if added else before
    timeline, hear = session.timeline, session.words.within
    sets, completed = session.prepared.labels.sets(), {}
    for name, label in labels.items():
        if label.merged_into and name not in editor.unedited:
            completed[name] = label
            continue
        if name not in editor.unedited:
            raise InputError(f'The study has no interaction "{name}".')
        derived = editor.unedited[name]
        shown = None if name in added else before.edited(derived)
        saving = Saving(derived, before.label(name), shown, editor, timeline, hear)
        label = saving.completed(label)
        completed[name] = replace(label, recording=label.recording or recording.checksums)
        if sets.has_named(name):
            annotators = tuple(sets.by_annotator(name))
            completed[name] = replace(completed[name], settled=True, settled_over=annotators)
    return completed


@dataclass(frozen=True)
class Saving:
    """`old` is the stored label, and `shown` the interaction as it was; None if it is new."""

    derived: Interaction
    old: Label
    shown: Interaction | None
    editor: Editor
    timeline: Timeline
    hear: Hear

    def completed(self, label: Label) -> Label:
        old = self.old
        if label.seen is not None and label != old and replace(label, boxes=old.boxes) == old:
            return self._with_proposals_tied(label)
        has_moved = self.shown is not None and "label_moved" in self.shown.flags
        if has_moved and label.says("accepted") and label.status == old.status and label != old:
            # Another edit must not bring back the acceptance of what was here before.
            label = replace(label, status=None)
        label = self._with_proposals_tied(self._with_words(self._with_withheld_time(label)))
        start, end = map(self.timeline.anchor, (self.derived.start_ns, self.derived.end_ns))
        return replace(label, seen=(start, end), recording=None)

    def _with_words(self, label: Label) -> Label:
        """Whoever corrects, accepts or moves something has read the words, so they are stored."""
        old, span_ns = self.old, self.editor.bounds_ns(self.derived, label)
        is_retyped = label.transcript != old.transcript
        if label.words and label.words != old.words:
            wording = Wording.read(label.words, self.timeline)
        elif self.shown is None or (is_retyped and not label.transcript):
            wording = self.editor.wording(Label(), span_ns)
        else:
            wording = self.editor.wording(old, (self.shown.start_ns, self.shown.end_ns))
        if wording and label.bounds != old.bounds:
            wording = wording.covering(span_ns, self.hear)
        if is_retyped and label.transcript:
            wording = (wording or Wording(span_ns)).retyped(label.transcript, span_ns)
        if wording is None:
            return replace(label, words=None)
        is_read = label.bounds or label.says("accepted") or (is_retyped and label.transcript)
        if not (is_read or wording.is_corrected):
            return replace(label, transcript=None, words=None)
        return replace(label, transcript=wording.text(span_ns), words=wording.stored(self.timeline))

    def _with_withheld_time(self, label: Label) -> Label:
        """Moving a bound frees none of the time that was withheld."""
        old = self.old
        if not (old.says("withheld") and old.span and label.bounds != old.bounds):
            return label
        start_ns, end_ns = self.editor.bounds_ns(self.derived, label)
        if self.shown and start_ns <= self.shown.start_ns and self.shown.end_ns <= end_ns:
            return label
        return replace(label, withheld_time=tuple(dict.fromkeys((*label.withheld_time, old.span))))

    def _with_proposals_tied(self, label: Label) -> Label:
        """A proposal is for the words that were there when it was made."""
        if self.shown is None:
            return label
        text = label.transcript.value if label.transcript else self.shown.transcript
        boxes = []
        for box in label.boxes:
            if box.by == "model" and box.text is None:
                box = replace(box, text=self.shown.transcript if box in self.old.boxes else text)
            boxes.append(box)
        return replace(label, boxes=tuple(boxes))
