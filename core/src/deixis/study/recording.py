"""Ties a label to the recording that its author saw."""

from dataclasses import replace
from functools import cached_property

from deixis.sessions import storage
from deixis.sessions.reader import Session
from deixis.study.label_types import Label

SEEN_KINDS = ("video", "audio")


class Recording:
    """What a reviewer sees and hears of a session. Importing marks again doesn't change it."""

    def __init__(self, session: Session) -> None:
        self._session = session

    @cached_property
    def checksums(self) -> dict[str, str]:
        """By stream, as `Label.recording` stores them."""
        streams = self._session.streams.values()
        return {
            each.name: storage.data_checksum(each.folder)
            for each in streams
            if each.kind in SEEN_KINDS
        }

    def replaced_streams(self, label: Label) -> set[str]:
        """Those that the label is about, and that the session no longer holds."""
        return {name for name, seen in (label.recording or {}).items() if seen not in self._stored}

    def has_unseen_streams(self, label: Label) -> bool:
        """Whether a video or a sound was added since, which may show a bystander."""
        seen = (label.recording or self.checksums).values()
        return not {*self.checksums.values()} <= {*seen}

    def applicable(self, label: Label) -> Label:
        """Of a label about another recording, only the boxes on unchanged videos still hold.

        So does withholding: the new file may be the same take, converted.
        """
        if not (replaced := self.replaced_streams(label)):
            return label
        boxes = tuple(box for box in label.boxes if box.frame.stream not in replaced)
        kept = Label(label.revision, boxes=boxes, withheld_time=label.withheld_time)
        if label.says("withheld"):
            return replace(kept, seen=label.seen, status=label.status, bounds=label.bounds)
        return kept

    @cached_property
    def _stored(self) -> set[str]:
        """A stream is still the same recording when a device's own file has taken over from it,
        or when it has gained a chapter."""
        superseded = (each for each in self._session.superseded if each.kind in SEEN_KINDS)
        earlier = (storage.data_checksum(each.folder) for each in superseded)
        shorter = (s.details.get(storage.GREW_FROM, ()) for s in self._session.all_streams)
        return {*self.checksums.values(), *earlier}.union(*shorter)
