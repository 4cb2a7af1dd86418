"""A study: its timelines, interactions, labels and participants.

See docs/explanation/preparing.md.
"""

from deixis.study.annotators import UNNAMED, annotator_name, in_share
from deixis.study.audio import NoAudio, audio_track, speech_ns
from deixis.study.consent import CONSENT_COLUMN, NO, YES
from deixis.study.disagreements import both_judged, box_ious, disagreements, is_kept, plain_words
from deixis.study.gestures import Phases
from deixis.study.interactions import FrameBox, Interaction
from deixis.study.label_types import (
    BlurRegion,
    BoxLabel,
    CueLabel,
    Edit,
    How,
    Label,
    Moment,
    Origin,
    Status,
)
from deixis.study.labels import Conflict
from deixis.study.names import Names, is_name_column
from deixis.study.participants import Participant
from deixis.study.prepared import PreparedSession
from deixis.study.selection import select, stream_aliases
from deixis.study.study import OPEN_SESSIONS, Study
from deixis.study.timeline import UNKNOWN_NS, Timeline, Track
from deixis.study.wording import Wording
from deixis.study.words import is_within, without

__all__ = [
    "CONSENT_COLUMN",
    "NO",
    "OPEN_SESSIONS",
    "UNKNOWN_NS",
    "UNNAMED",
    "YES",
    "BlurRegion",
    "BoxLabel",
    "Conflict",
    "CueLabel",
    "Edit",
    "FrameBox",
    "How",
    "Interaction",
    "Label",
    "Moment",
    "Names",
    "NoAudio",
    "Origin",
    "Participant",
    "Phases",
    "PreparedSession",
    "Status",
    "Study",
    "Timeline",
    "Track",
    "Wording",
    "annotator_name",
    "audio_track",
    "both_judged",
    "box_ious",
    "disagreements",
    "in_share",
    "is_kept",
    "is_name_column",
    "is_within",
    "plain_words",
    "select",
    "speech_ns",
    "stream_aliases",
    "without",
]
