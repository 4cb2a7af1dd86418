"""From sessions to interactions: synchronise, segment, transcribe.

See docs/explanation/preparing.md.
"""

from deixis.prepare.sessions import prepare

__all__ = ["prepare"]
