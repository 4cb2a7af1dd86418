"""What a speaker's body says: pointing, head direction and gaze. See docs/explanation/cues.md."""

from deixis.cues.gestures import gestures_of
from deixis.cues.recorded import DepthFrame, SessionCues
from deixis.cues.seen import MissingCue, Seen, from_people, only, with_depth
from deixis.cues.timing import TimedGesture, timed_gestures
from deixis.cues.views import names_view, video_of
from deixis.cues.windows import StreamWindow

__all__ = [
    "DepthFrame",
    "MissingCue",
    "Seen",
    "SessionCues",
    "StreamWindow",
    "TimedGesture",
    "from_people",
    "gestures_of",
    "names_view",
    "only",
    "timed_gestures",
    "video_of",
    "with_depth",
]
