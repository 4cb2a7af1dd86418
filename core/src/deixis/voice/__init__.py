"""Finding speech in sound, for segmenters, transcribers and live answers. Needs no torch."""

from deixis.voice.detector import Detector
from deixis.voice.sound import RATE_HZ, SAMPLE_NS, Converter, Sound

__all__ = ["RATE_HZ", "SAMPLE_NS", "Converter", "Detector", "Sound"]
