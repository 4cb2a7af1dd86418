"""A study: its timelines, interactions, labels and participants. See docs/preparing.md."""

from deixis.study.audio import NoAudio, audio_track
from deixis.study.interactions import FrameBox, Interaction
from deixis.study.labels import BoxLabel, Conflict, Edit, Label, Moment, Status
from deixis.study.study import OPEN_SESSIONS, PreparedSession, Study
from deixis.study.timeline import UNKNOWN_NS, Timeline, Track

__all__ = [
    "OPEN_SESSIONS",
    "UNKNOWN_NS",
    "BoxLabel",
    "Conflict",
    "Edit",
    "FrameBox",
    "Interaction",
    "Label",
    "Moment",
    "NoAudio",
    "PreparedSession",
    "Status",
    "Study",
    "Timeline",
    "Track",
    "audio_track",
]
