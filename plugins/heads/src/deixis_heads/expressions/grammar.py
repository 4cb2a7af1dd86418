"""The grammar of what people say to a robot, as a parsing expression grammar.

The first alternative that fits is taken. Names in capitals are in `terminals.py`. A word that no
rule accounts for is a `stray`, and a sentence that has one is no request.
"""

from collections.abc import Iterator
from functools import cache

from parsimonious.grammar import TokenGrammar
from parsimonious.nodes import Node

from deixis_heads.expressions.terminals import TERMINALS
from deixis_heads.expressions.words import Word

RULES = """
utterance     = part* "<end>"
part          = WITHDRAWAL / idiom / aside / request / refusal / comment / correction / filler
              / false_start / introduction / state / question / statement / ruled_out
              / things / stray
stray         = ANY{1}

# Requests

request       = (lead* (command / going)) / ing_request / past_request / wish / wish_last
lead          = (BEFORE_VERB / go_and / you_can / (NAME &after_name) / greeting)
                (filler / "like")*
after_name    = BEFORE_VERB / "please" / (PAUSE command)
greeting      = ("hey" / "hi" / "hello") NAME_WORD &(PAUSE request)
go_and        = ("go" / "come" / "do") "and"? &command
you_can       = "you" ("can" / "could" / "may") &(VERB "me")
command       = !refusing ((VERB before_object &determined) / (PLAIN_VERB before_object)) objects
ing_request   = BEFORE_ING filler* ING_VERB before_object objects
past_request  = BEFORE_PAST ("could" / "would" / "can")? filler* PAST_VERB before_object objects
before_object = (particle / "me" / "us" / "him" / ("her" &determined))* hesitation
particle      = !refusing (PARTICLE / (AFTER_SWITCHING "on"))
going         = !refusing GOING (&"and" / (PARTICLE? (THERE / (direction wanted))))
direction     = side_of / RELATION / TOWARDS / INSIDE
wish          = wishing hesitation !command !"you" !("a" "look") objects
wish_last     = objects WISHED_FOR &PAUSE
wishing       = (("i" / "we") filler* (WISH / (("would" / "could") filler+ LIKING)))
              / (MAY ("i" / "we") filler* HAVE) / (ASKING_FOR &determined)
              / (OPENS ("need" / "want") &determined &(objects filler* NOT_ASKED))

objects       = wanted ((PAUSE &determined wanted)* and wanted)*
and           = AND filler* !request !refusing !statement !(&VERB !determined)
wanted        = phrase (JOINED LAST_WORD)? (hesitation (modifier / particle / event))*
event         = JOINED ((subject_clause particle?) / (PAST &link))

# Talk around a request

filler        = FILLER / (OPENS INTERJECTION &(PAUSE / request)) / (TAG &(FILLER* "<end>"))
hesitation    = (!CORRECTION !WITHDRAWAL !AND !REASON (filler / (PAUSE "like")))*
correction    = CORRECTION (CORRECTION / filler)*
false_start   = (lead / wishing / (VERB before_object) / ARTICLE)+ &(PAUSE (CORRECTION / request))
aside         = (ASIDE &(PAUSE / filler / request)) / (REASON (JOINED !refusing !"not" ANY)+)
idiom         = IDIOM &(PAUSE / filler)
introduction  = INTRODUCTION description
state         = ("i" / description) BE (DEGREE / "so" / "too")* !refusing (modifier+ / ADJECTIVE)
                &(PAUSE / filler / request)

# What is no request. These rules only find its verb and its object.

refusing      = !COMPOUND (REFUSAL / (WARNING &determined))
refusal       = (lead / "you")* (refusing / ("not" &(filler* any_command)) / ("no" JOINED &name))
                (filler* "to"? any_command before_object)?
any_command   = ING_VERB / VERB
question      = OPENS ((ASKING AUXILIARY?) / (AUXILIARY "not"? &(SUBJECT / determined / "there")))
                (SUBJECT predicate)?
statement     = SUBJECT predicate
comment       = COMMENT &determined
predicate     = (AUXILIARY / "not" / "never" / filler)* (!determined ANY_VERB particle?)?
ruled_out     = exclusion+

# Descriptions

things        = (&determined description ((PAUSE &determined description)* and description)+)
              / (!(JOINED FINITE) description) / places
places        = modifier+
description   = (fronted &determined)? phrase (hesitation (modifier / lone_back))*
fronted       = !phrase link+
determined    = quantity / ARTICLE / DEMONSTRATIVE / PRONOUN / PLACEHOLDER / NUMBER / EVERYTHING

phrase        = (quantity? determiner !FINITE items) / (quantity? !OPINION !VERBAL items)
              / (quantity? (DEMONSTRATIVE / PRONOUN) EACH?) / quantity / EVERYTHING
quantity      = (!DEGREE EACH "of"?) / ((NUMBER / (SOME "one"?) / "one") "of")
determiner    = (ARTICLE / DEMONSTRATIVE) (PAUSE (!CORRECTION FILLER / "like")+ PAUSE)?
items         = item (and_adjective / (CONTINUES !FINITE !starts_clause item))*
and_adjective = AFTER_ADJECTIVE ("and" / "or") &(COLOUR / (name name)) item
item          = COMPOUND / (AMOUNT ARTICLE?) / side / ORDINAL / count / PLACEHOLDER
              / REGION / (AFTER_SIDE "hand" &item) / COLOURED / (degree &item) / ("inside" &"of")
              / (!unsupported UNSUPPORTED) / owner / NAME_WORD
count         = !AFTER_NOUN !AFTER_PLACEHOLDER !(AFTER_CONTACT NUMBER !item) NUMBER
degree        = DEGREE / (ADVERB &ADJECTIVE)
name          = !determined item
side          = (FAR &("to"? ARTICLE? EDGE)) / near_first
              / (!relation !right_there !between !lone_back SIDE)
lone_back     = AFTER_NOUN &("back" (PAUSE / CONTACT / THERE / FILLER)) SIDE
near_first    = (OPENS / AFTER_ARTICLE) &("near" / "nearest") SIDE &name
owner         = "'s" &(items AFTER_NOUN)
starts_clause = (!(AFTER_ADJECTIVE JOINED "robot") (FILLER / refusing / CORRECTION / WITHDRAWAL))
              / (VERB before_object !relative_word determined) / (VERB DEMONSTRATIVE PAUSE)
              / (("go" / "come") direction)

modifier      = !refusing !WITHDRAWAL !(FILLER AFTER_HAND) (&also_worn / !(AND !NEGATION !"no"))
                (gesture / exclusion / lacking / (relative? DEGREE* link)
              / said_to_be / apposition / (relative_word subject_clause))
link          = right_there / in_image / between / relation / looking / unsupported / attachment
              / participle / also_worn
              / (!(PAUSE "right" PAUSE) side+ "away"? ("from"? VIEWER)? !item)
              / (AFTER_SIDE "away" ("from" VIEWER)?)
relative      = relative_word BE
relative_word = "that" / "which" / "who"
said_to_be    = relative DEGREE* (phrase / ADJECTIVE)
subject_clause = SUBJECT (AUXILIARY / "just")* !refusing ANY_VERB (JOINED INSIDE &PAUSE)?
apposition    = ("the" items AFTER_PLACEHOLDER) / (PAUSE COLOUR &PAUSE)
gesture       = relative_word? "i" "am" ("pointing" / "looking" / "showing") ("at" / "to" / "you")?
right_there   = (!AFTER_ARTICLE "right")? (PARTICLE / INSIDE)* THERE !BE
in_image      = ("in" / (AFTER_SIDE ("of" / "on"))) ("the" / "this")? IMAGE !item
between       = "right"? "in"? "between" (phrase ("and" phrase)?)?
relation      = ("right" &RELATION !AFTER_ARTICLE)? (side_of / RELATION) (VIEWER / phrase)
side_of       = ("to" ARTICLE? "far"? LATERAL REGION? "of")
              / ((INSIDE ARTICLE?)? !AFTER_EDGE LATERAL REGION? "of" !("the"? (SURFACE / IMAGE)))
looking       = FACING (TOWARDS / "at")? (("the"? LATERAL) / VIEWER / "away")
unsupported   = !CORRECTION UNSUPPORTED_LINK phrase
having        = HAVING / (relative_word ("has" / "have"))
attachment    = (having phrase worn? (worn_too / ("and" !request !DEFINITE phrase))*)
              / (!("to" MOSTLY_VERB) !("at" NUMBER PAUSE)
                (PARTICLE &CONTACT)? CONTACT (VIEWER / phrase) worn_too*)
              / (AFTER_PERSON JOINED !FINITE !starts_clause &name phrase)
worn          = JOINED ("on" / "up" / "down" / "out") &PAUSE
also_worn     = AFTER_BODY "and" !determined !request phrase
worn_too      = "and" !request phrase AFTER_BODY
participle    = (JOINED / &(ANY (link / determined))) "being"?
                (ING / ("about" &"to") / (STATE !determined)) particle?
                (JOINED "to" !refusing MOSTLY_VERB)? (JOINED !modifier phrase)?
exclusion     = (relative / (relative_word ("does" / "do")))? ("but" / "and")?
                (NEGATION / (AFTER_ANYTHING "but")) !(VERB before_object determined)
                ((JOINED !exclusion modifier)+ / (phrase (JOINED !exclusion modifier)*))
lacking       = ("without" / (relative? having "no") / (AFTER_NOUN JOINED "and"? "no" JOINED &name))
                phrase
"""


def tree_of(words: list[Word]) -> Node:
    return _grammar().parse(words)  # type: ignore[arg-type]


def find(node: Node, *names: str) -> Iterator[Node]:
    """The outermost nodes with these names below this one, in order. Look-aheads have none."""
    for child in node.children:
        if child.expr_name in names:
            yield child
        else:
            yield from find(child, *names)


def first(node: Node, *names: str) -> Node | None:
    return next(find(node, *names), None)


def words_in(node: Node) -> list[Word]:
    words: list[Word] = node.full_text[node.start : node.end]  # type: ignore[assignment]
    return words


def word_after(node: Node) -> str:
    word: Word = node.full_text[node.end]  # type: ignore[assignment]
    return word.type


def text_of(node: Node | None) -> str:
    return " ".join(word.type for word in words_in(node)).replace(" 's", "'s") if node else ""


@cache
def _grammar() -> TokenGrammar:
    return TokenGrammar(RULES, **TERMINALS)  # type: ignore[arg-type]
