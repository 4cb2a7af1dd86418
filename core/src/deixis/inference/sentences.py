"""Reads a text in a language, for the policy."""

from functools import cache

from deixis.contracts.language import Language, Mention, Sentence
from deixis.cues.seen import MissingCue
from deixis.kit.errors import InputError
from deixis.plugins.registry import Registry

LONGEST_TEXT = 100_000
"""In characters. A language or a backbone may read far fewer."""


def check_text(text: str) -> None:
    if len(text) > LONGEST_TEXT:
        raise InputError(f"The text has {len(text):,} characters. The most is {LONGEST_TEXT:,}.")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"The text isn't valid UTF-8 at character {error.start + 1}. Convert it, "
            "for example with `iconv -f latin1 -t utf-8`."
        ) from None


@cache
def default_language() -> Language:
    language: Language = Registry().part("language", "english").build()
    return language


def sentence_of(text: str, language: Language | None = None) -> Sentence:
    """By default in English. Without that plugin, no text is known to be a request."""
    if not text.strip():
        return Sentence("request", (Mention(text),), (str(MissingCue.NO_WORDS),))
    try:
        language = language or default_language()
    except InputError as error:
        return Sentence("request", (Mention(text),), (f"the words could not be read: {error}",))
    return language.read(text) or _from_references(text, language)


def _from_references(text: str, language: Language) -> Sentence:
    """For a language that doesn't tell intents. Its references go to the model as they are."""
    references = language.references(text.split())
    mentions = [Mention(*each) for each in references] if references[1:] else [Mention(text)]
    readings = [sentence_of(each.text) for each in mentions]
    intents = (each.intent for each in readings if each.intent != "request" and each.mentions)
    return Sentence(next(intents, "request"), tuple(mentions))
