"""Words by which a column of the participants file is seen to hold consent, or yes and no.

No list is complete, so `consent.py` goes by the form of a column too.
"""

# ruff: noqa: RUF001 - the words are in many scripts

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PLAIN_YES = _words("""
    yes ja oui sí sì si sim tak ano áno igen kyllä jah taip jā evet da да так ναι نعم بله כן हाँ हां
    হ্যাঁ ใช่ có ya ndiyo 是 是的 同意 はい 예 네 동의 agree agreed wahr vrai verdadero waar
""")
"""As a whole answer, each is a clear yes."""
PLAIN_NO = _words("""
    no nein non não nao nie ne nem ei nej nei nee hayır nu нет ні не όχι لا نه خیر לא नहीं না ไม่
    không tidak hapana 否 不 不是 不同意 いいえ 아니오 아니요 disagree falsch faux falso onwaar
""")
OTHER_ANSWERS = _words("""
    y n true false ok okay yep yeah nope not never none on off unchecked checked ticked unticked
    accept accepted allow allowed approve approved granted given signed decline declined deny denied
    refuse refused reject rejected revoked withdrawn withdrew private public vero hayir khong
""")
"""They aren't read as a yes or a no, but show that a column asks for one."""
CODES = (_words("0 1"), _words("t f"), _words("j"))
"""A column is of yes and no if all its answers are within one of these."""
TICKS = re.compile(r"[x×+*]|[^\w\s\-–—?./]+")
"""An x, or symbols such as ✓ and 👎."""
STANCE = re.compile(r"\b(dis)?agree|\bconsent|\bdo(n['’]| no)t\b|\bopt(ed)?[ -]?(in|out)\b")

CONSENT = re.compile(
    r"con[sc]en[ts](?!r)|permission|authori[sz]|waiver|\bopt(ed|s)? ?(in|out)\b|gdpr"
    r"|einwillig|einverst|zustimm|toestemming|samty[ck]|zgod[ay]|souhlas|autori[sz]a|permiso"
    r"|соглас|同意|承諾|동의"
)
PAPERWORK = re.compile(r"\b(date|version)$")
WITHDRAWAL = re.compile(r"withdr[ae]w|revo[kc]|widerruf")
MEDIUM_OR_GRANT = re.compile(
    r"\b(video|audio|sound|voice|face|photo|image|picture|footage|recording|transcript|data)s?\b"
    r"|\b(shar(e|ed|ing)|publi\w+|releas\w+|reuse|blur\w*|anonymi\w+|withh\w+|exclu\w+)\b"
)
OPEN_QUESTION = re.compile(r"(\w{0,2}\d+ )?(what|which|how|where|when|why|who)\b")
