"""The consent columns of the participants file, and those that only look like one."""

import re
from collections.abc import Iterable
from contextlib import suppress
from difflib import get_close_matches

CONSENT_COLUMN = "release_consent"
FACE_COLUMN = "face_consent"
VOICE_COLUMN = "voice_consent"
KNOWN_COLUMNS = (CONSENT_COLUMN, FACE_COLUMN, VOICE_COLUMN)
YES = frozenset({"yes", "y", "true", "1"})
NO = frozenset({"no", "n", "false", "0"})

_CONSENT = re.compile(
    r"consen[ts]|permission|authori[sz]|waiver|\bopt(ed|s)? ?(in|out)\b|gdpr|einwillig|einverst"
    r"|zustimm|toestemming|samty[ck]|zgod[ay]|souhlas|autori[sz]a|permiso|соглас|同意|承諾|동의"
)
_GRANT = re.compile(
    r"\b(ok|okay|no|not|may|agree[ds]?|allow(ed)?|approv\w+|permit\w*|shar(e|ed|ing|e?able)"
    r"|publi\w+|releas\w+|reuse|blur\w*|anonymi\w+|hide|mute|withh\w+)\b"
)
_MEDIUM = re.compile(
    r"\b(video|audio|sound|voice|face|photo|image|picture|footage|recording|transcript|data|gaze"
    r"|depth|skeleton)s?\b"
)
_PAPERWORK = re.compile(r"\b(date|version)$")
LONGEST_GRANT = 6
"""In words. A longer header that only hints at consent is a survey's question."""


def answer_in(cell: str) -> bool | None:
    """None unless it is clearly yes or no. A spreadsheet may write 1 as `1.0` or `1.00E+00`."""
    text = cell.lower()
    with suppress(ValueError):
        text = {1.0: "1", 0.0: "0"}.get(float(text.replace(",", ".")), text)
    return text in YES if text in YES | NO else None


def unknown_consent_columns(columns: Iterable[str]) -> list[str]:
    """Such as `video_consent`, `voice_concent` and `ok_to_share_video`, but not `consent_date`."""
    return [each for each in columns if each not in KNOWN_COLUMNS and _looks_like_consent(each)]


def _looks_like_consent(column: str) -> bool:
    text = " ".join(words := re.findall(r"[^\W_]+", column))
    if _PAPERWORK.search(text):
        return False
    if _CONSENT.search(text):
        return True
    if len(words) > LONGEST_GRANT:
        return False
    # "content" is a word in its own right, but after a medium it is a slip for "consent".
    is_misspelt = get_close_matches("consent", set(words) - {"content", "contents"}, cutoff=0.8)
    is_near = get_close_matches("_".join(words), KNOWN_COLUMNS, cutoff=0.9)
    return bool(is_misspelt or is_near or (_GRANT.search(text) and _MEDIUM.search(text)))
