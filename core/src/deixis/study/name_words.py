"""The words by which `names` tells a name from other text, in lower case with no accents."""

import re


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


NAME_HEADER = re.compile(
    r"\b(\w*names?|\w*naam|\w*navn|\w*namn|\w*nimi|(pre)?nom|(cog|sobre)?nome|nombres?|apellidos?"
    r"|imie|nazwisko|jmeno|prijmeni|imya|familiya|fio|otchestvo|onoma\w*|isim|(soy)?adi|nama|ho ten"
    r"|alias|initials|signature|signed by|known as|call you)\b"
    r"|^(participant|subject|person|respondent|volunteer|who|first|last|given|family)$"
)
UNSPACED_HEADERS = _set("姓名 名字 氏名 名前 姓氏 이름 성명 اسم نام שם नाम ชื่อ")
NOT_PEOPLE = _set(
    "object objects item file filename device camera robot condition study task session lab "
    "room product school university department company city country language"
)
"""A header with one of these asks for the name of a thing, unless it has one of `PEOPLE`."""
PEOPLE = _set("participant subject person student volunteer first last full given family")

TITLES = _set("mr mrs ms mx miss dr doctor prof professor sir madam herr frau mme sr sra senor")
UNSPACED_TITLES = _set("先生 女士 小姐 老师 老師 博士 教授 医生 同学 さん 씨 님 선생 박사 교수")
"""They follow the family name."""
PARTICLES = _set("van von der den de del della di da dos du la le el al bin ibn the of jr")
BEFORE_PEOPLE = _set("to for from with ask tell thanks you hi hello hey am is and give show pass")

ORDINARY = _set(
    "black white grey gray green brown blue red pink violet amber rose olive ruby gold silver "
    "will may can do an so he her his you my no on in to be go long short little small young "
    "old new right west east north south left low light bright sharp close best mark bill pat "
    "sue chase grant hope just case page bell ball box book cup glass bowl plate pot pan key "
    "lamp stone wood brick wall hall house park field hill lane street kitchen garden apple "
    "berry cherry lemon ginger pepper rice cook hand head arm foot back sample test pilot "
    "speech speaker robot point color scene depth audio video camera marks cam mic none unknown"
)
"""Names that are also words for things, colours or places, or that often begin a sentence."""
