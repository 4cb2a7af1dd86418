"""The English that the parser knows, as regular expressions over lower-case words."""

from typing import Literal

Axis = Literal["x", "y", "nearness", "size", "centrality"]
Relation = Literal["left", "right", "above", "below", "front", "behind", "near", "far", "with"]


def any_of(*patterns: str) -> str:
    return rf"\b(?:{'|'.join(patterns)})\b(?!')"


DETERMINER = "(?:the|that|this|those|these|an?|my|your|our|his|her|their|some|any)"

# Where a thing lies

SIDES: dict[tuple[Axis, int], str] = {
    ("x", -1): "left(?:most|est|hand)?|lft",
    ("x", 1): "right(?:most|est|hand)?",
    ("y", -1): "top(?:most)?|upper(?:most)?|high(?:er|est)",
    ("y", 1): "bottom(?:most)?|low(?:er|est)",
    ("nearness", 1): "front(?:most)?|foreground|forefront|close(?:r|st)?|near(?:er|est)|^near"
    "|(?<=the )near|near (?:me|us|you)",
    ("nearness", -1): "back(?:ground)?(?! (?:to|of|turned)\\b)|rear|behind|distan(?:t|ce)"
    "|f[au]r(?:ther|thest)?(?! (?:to |on |the |my |your )*(?:left|right|top|bottom))",
    ("size", 1): "big(?:ger|gest)?|large(?:r|st)?|tall(?:er|est)?",
    ("size", -1): "small(?:er|est)?|little|tiny|short(?:er|est)",
    ("centrality", 1): "middle|mid|cent(?:er|re|ral)",
}
ORDINALS = ("first|1st", "second|2nd", "third|3rd", "fourth|4th", "fifth|5th", "sixth|6th")
# "On the left of the table" is a place on the table, and "to the left of the table" one beside it.
_SURFACE = "(?:the )?(?:table|desk|shelf|counter|floor|room|wall|tray|plate|bed|couch|sofa)"
_OF = "(?:hand )?(?:side )?of"
RELATIONS: dict[Relation, str] = {
    "left": f"(?<=to the )left {_OF}|left {_OF}(?! {_SURFACE})",
    "right": f"(?<=to the )right {_OF}|right {_OF}(?! {_SURFACE})",
    "above": "above|over(?! (?:t?here|on|by|in|at|to)\\b)|on top of|atop",
    "below": "below|under(?:neath)?|beneath",
    "front": "(?:in|out) ?front of",
    "behind": "behind|in back of",
    "near": "next to|beside|(?:near|close)(?:est|er|st|r)? to|near(?:est|er)?(?= the| an? )"
    "|(?<=.)(?<!the )near(?:est)?|by|(?:in ?)?between",
    "far": "(?:f[au]r(?:ther|thest)?|away)(?: away)? from",
}
NO_SIDE = (
    r"(?<!the )(?<!my )(?<!your )(?<!far )(?<!top )(?<!bottom )"
    r"\bright (?=(?:t?here|now|next|behind|in front|beside|by|between|over|above|below|under)\b)"
    r"| (?:looking|facing|pointing|heading) (?:to |towards )?(?:the )?(?:left|right)\b"
)
THE_IMAGE = (
    r"(?<!to the left)(?<!to the right)(?<!in front)(?<!on top)(?<=\w)"
    r" (?:in|of) (?:the |this )?(?:picture|photo|frame|screen)$"
    r"|(?<=\w) (?:in|of|on) (?:the |this )?(?:image|pic)$"
)
"""The image itself, as in "top of the picture". Elsewhere a picture or a screen is an object."""
THE_VIEWER = (
    r"\b((?:near|clos|far|furth|fac|look|toward|away)\w*(?: to| from| at)?) (?:the )?camera$"
)

# What it is called

COLOURS = {
    "red": "red|maroon|burgundy",
    "orange": "orange(?= )",  # alone, it is the fruit
    "yellow": "yellow|gold(?:en)?",
    "green": "green",
    "blue": "blue|navy|turquoise|teal",
    "purple": "purple|violet",
    "pink": "pink",
    "brown": "brown|tan|beige",
    "black": "black",
    "white": "white",
    "grey": "gr[ae]y|silver",
}
COLOUR = any_of(*COLOURS.values())
_PEOPLE = ("man", "woman", "guy", "lady", "girl", "boy", "kid", "child", "person", "player")
BODY = any_of(
    *_PEOPLE,
    "m[ae]n|women|people|dude|baby|myself|arm|hand|finger|head|face|hair|leg|knee|foot|feet|wrist"
    "|t?shirt|jacket|coat|sweater|hoodie|jersey|suit|dress|vest|tie|pants|trousers|jeans|shorts",
)
"""People, their parts, and the clothes by which they are named."""
_NOUN_IN_ING = (
    "(?:build|ceil|cloth|paint|earr|dumpl|pudd|draw|someth|str|spr|frost|topp|rail|duckl"
    "|park|din|liv|wedd|fry|serv|mix|wash|shopp|roll|measur|water|charg|chopp|sew|stock)ing"
    "|cutting board"
)
_AMOUNTS = ("piece", "slice", "part", "portion", "half", "pair", "bunch", "stack", "pile")
CONTACT = "|".join(
    [
        "with|w|in|inside|on|at|for|from|to|and|that(?:'?s)?|which|who|whose|is|are|has",
        "".join(f"(?<!{amount} )" for amount in _AMOUNTS) + "of",
        f"(?!{_NOUN_IN_ING})[a-z]{{3,}}ing",
        *(rf"(?<=\b{word}) " for word in _PEOPLE),  # as in "guy red shirt"
    ]
)
SOMETHING = "ones?|thing(?:s|y)?|objects?|items?|stuff"
FILLER = (
    f"{DETERMINER}|{SOMETHING}|its|me|you|us|it|please|t?here(?:'?s)?|very|most|far|just|directly"
    "|side|corner|edge|end|row|hand side|other|another|out|up|down|near|over|all|way|away|last"
    "|uh|um|anything|something|instead|colou?r(?:ed)?"
)

# What is said around it

REQUEST = (
    "give|bring|hand|pass|get|fetch|show|pick|look|point|take|grab|find|move|put|lift|hold|touch"
    "|use|open|want|need|mean|meant|like|have|see"
)
LEAD_IN = (
    "hey|hi|hello|ok|okay|alright|all right|now|so|well|oh|um+|uh+|er|hm+|robot|please|kindly|yes"
    "|yeah|no|and|but|then|next(?! to)|just|go|can|could|would|will|do|may|you|i|i'd|i'll|we|me|us"
    "|to|at|up|for|what|what's|where|where's|how about|is|are|(?:that|there|here|it)'?s"
    "|(?:this|that|there|here|it) is|over here is|these are|those are"
)
"""With a request's verb, what may come before the name: "okay, could you please hand me"."""
SMALL_TALK = (
    "i|i'(?:m|ll|ve|d)|im|(?:we|you|they)'(?:re|ll|ve|d)|we|he|she|they|it's|let'?s|let|am|was|were"
    "|be|been|do|does|did|should|shall|will|would|could|can(?= (?:i|you|we))|what|what's|when|why"
    "|how|hey|hi|hello|bye|goodbye|ok|okay|alright|all right|oh|ah|wow|oops|hm+|mhm|huh|yes|yeah"
    "|yep|no|nope|sure|maybe|thanks?|sorry|excuse|welcome|ready|done|finished|fine|good|great|nice|cool"
    "|perfect|correct|wrong|enough|again|now|later|today|so|well|really|too|then|stop|wait|start"
    "|begin|continue|go|come|think|know|guess|hear|say|said|try|understand|works?|mind|nothing"
    "|(?:an?|one) (?:sec|second(?! \\w)|minute|moment|break)|^a hand$"
    "|(?:hold|hang) on|time|help|job|morning"
    "|that(?:'?s| is) (?:not )?(?:it|all|right)|are you|(?:this|that|it) on$|got|not|yet|robot"
)
"""Words that name no object, and that make a sentence with no name mere talk."""
CORRECTION = (
    rf"(?:no|nope|wait|sorry|actually|oops)(?= , | {DETERMINER} | (?:no|not|wait|sorry|i)\b)"
    "|i meant?|or rather|make that|scratch that"
)
WITHDRAWN = any_of("no|nope|wait|never ?mind|forget it|cancel(?: that)?|scratch that") + "[ ,]*$"
LACKING = "without|(?:with |has |wearing )?no(?= [a-z])"
NEGATION = (
    "not|never|neither|nor|non|except(?: for)?|excluding|(?:other|rather) than|instead of"
    f"|(?:apart|aside) from|besides|ignore|leave|avoid|skip|but(?= {DETERMINER} )"
)
UNSUPPORTED = (
    "than|same|similar|different|opposite|across|diagonal\\w*|both|all(?! the way)|every|each"
    "|either|or|if|unless|another|(?<=the )other(?= \\w+$)|last|previous|earlier|before|after"
    "|yesterday|usual|favou?rite|mine|yours|north|south|east|west|clockwise|o'?clock|seventh"
    "|eighth|ninth|tenth"
    "|(?:cheap|heavi|light|dark|new|old|long|wid|thick|thinn|full|empti|clean)(?:er|est)"
)
"""English that picks out an object in a way that no rule here follows."""
