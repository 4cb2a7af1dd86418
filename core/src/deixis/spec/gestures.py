"""The `gestures` section."""

from deixis.plugins.options import Options


class GesturesSection(Options):
    """How gestures are timed against speech."""

    deictic_words: tuple[str, ...] = ("this", "that", "these", "those", "here", "there")
    """The words from which a gesture's lag is measured. Give those of the study's language."""
