"""Sound as speech models take it, and finding the speech in it. Needs no torch."""

from deixis.voice.detector import Detector, Utterance
from deixis.voice.sound import RATE_HZ, SAMPLE_NS, Converter, Sound, joined

__all__ = ["RATE_HZ", "SAMPLE_NS", "Converter", "Detector", "Sound", "Utterance", "joined"]
