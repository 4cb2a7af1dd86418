"""What a speaker's body says: pointing, head direction and gaze. See docs/cues.md."""

from deixis.cues.recorded import DepthFrame, SessionCues
from deixis.cues.seen import Lack, only
from deixis.cues.views import video_of

__all__ = ["DepthFrame", "Lack", "SessionCues", "only", "video_of"]
