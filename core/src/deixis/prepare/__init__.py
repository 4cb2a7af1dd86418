"""From sessions to interactions: synchronise, segment, transcribe. See docs/preparing.md."""

from deixis.prepare.sessions import prepare

__all__ = ["prepare"]
