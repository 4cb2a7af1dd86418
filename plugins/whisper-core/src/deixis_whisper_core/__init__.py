"""All of a Whisper transcriber but its engine. It offers no component of its own.

An engine's plugin takes its options from here, and subclasses `transcriber.WindowTranscriber`.
"""

from deixis_whisper_core.options import WhisperOptions

__all__ = ["WhisperOptions"]
