"""Reads the reply to a question such as "The mug or the bowl?"."""

import math
import re
from collections.abc import Sequence

from deixis.contracts.language import Question, Reply
from deixis.predictions import Alternative
from deixis.samples import Box
from deixis_heads.expressions import Axis, Expression, parse, read_sentence, speech
from deixis_heads.expressions import vocabulary as known
from deixis_heads.expressions.sentences import LONGEST_TEXT
from deixis_heads.expressions.terminals import one_of
from deixis_heads.expressions.words import END, Word, split

OPENINGS = known.meanings(
    {
        "filler": ", ".join(speech.POLITE)
        + ", oh, ah, well, robot, sorry, actually, i mean, i meant, it is",
        "yes": """yes, yeah, yep, yup, sure, correct, exactly, ok, okay, mhm, perfect, good,
            great, go ahead, i do, all right, alright, that is it, that is right, that is correct,
            that is the one, that is the right one, you are right, you got it, of course, indeed,
            please do, do it""",
        "no": """no, nope, nah, wrong, wrong one, the wrong one, not that, not that one, not this,
            not this one, not it, that is wrong, that is not it, that is the wrong one, i do not""",
        "neither": """neither, none, neither one, neither of them, neither of those,
            neither of these, none of them, none of those, none of these, not those, not these,
            not any of them, something else""",
        "cancel": ", ".join(speech.WITHDRAWALS) + ", forget about it, cancel, stop, leave it",
    }
)
"""The words with which a reply may begin, or of which it may consist."""
FETCHING = ("give", "bring", "get", "fetch", "hand", "pass", "take", "grab", "pick up")
"""A reply with another verb, such as "throw away the left one", is a new request."""
CLEARLY = 0.02
"""The least gap that a word such as "left" can name, as a share of the image."""

_UH_HUH = re.compile(r"uh[ -]huh|mm[ -]hmm", re.IGNORECASE)
_OPENING = one_of(OPENINGS)


def read_reply(text: str, question: Question) -> Reply | None:
    """Only words that are read to their end can be a reply."""
    if len(text) > LONGEST_TEXT:
        return None
    said, rest = _openings(split(_UH_HUH.sub("yes", text)))
    words = [each.type for each in rest if each.type not in ("please", "thanks", END)]
    likely = tuple(range(len(question.objects)))
    named = [index for index in likely if question.objects[index].label] or likely[:1]
    is_that_one = words in (["that"], ["that", "one"], ["this", "one"]) and said[-1:] == ["yes"]
    if words == ["right"] and len(named) < 2:
        return Reply(likely[:1])
    if not words or is_that_one:
        if "cancel" in said:
            return Reply(cancels=True)
        if "neither" in said:
            return Reply(tuple(each for each in likely if each not in named), only_rejects=True)
        if "no" in said:
            return Reply(likely[1:], only_rejects=True)
        if said and "?" not in rest[-1].after:
            return Reply(likely[:1])
        return None if text.strip() else Reply(likely)
    if "cancel" in said:
        return None

    kept = likely
    if "other" in words or "another" in words:
        kept = tuple(named[1:]) if len(named) == 2 else likely[1:]
        if words[-2:] in (["other", "one"], ["another", "one"], ["the", "other"]) and not words[3:]:
            is_guess = len(named) != 2 and len(likely) + len(question.others) != 2
            return Reply(kept, only_rejects=is_guess)
    if words[0] == "not":
        ruled_out = _described(" ".join(words[1:]), likely, question)
        if ruled_out and not ruled_out.request and ruled_out.kept != likely:
            return Reply(tuple(n for n in likely if n not in ruled_out.kept), only_rejects=True)
    spoken = "".join(f"{each.after} {each.type}" for each in rest[:-1]).lstrip(",.! ")
    spoken = spoken.replace("the other ", "the ").replace(" 's", "'s") + rest[-1].after.strip(".")
    return _described("the right one" if words == ["right"] else spoken, kept, question)


def _openings(words: Sequence[Word]) -> tuple[list[str], Sequence[Word]]:
    """What the first words mean, and the words after them."""
    meanings, at = [], 0
    while end := _OPENING(words, at):
        meanings.append(OPENINGS[" ".join(each.type for each in words[at:end])])
        at = end
    return [each for each in meanings if each != "filler"], words[at:]


def _described(text: str, kept: tuple[int, ...], question: Question) -> Reply | None:
    asked = parse(question.request)
    if text.partition(" ")[0] in known.CONTACT or text.startswith(tuple(known.RELATIONS)):
        text = f"the one {text}" if parse(f"the one {text}").is_placed else text
    sentence, said = read_sentence(text), parse(text)
    if sentence.intent != "request" or sentence.doubts or len(sentence.mentions) != 1:
        return None
    [mention] = sentence.mentions
    is_new = mention.verb not in (None, *FETCHING) or (mention.verb and said.kind)
    if is_new or mention.count != 1 or mention.anchor or (mention.verb and mention.is_earlier):
        return None
    if not question.objects:
        return Reply(request=mention.text if said.subject or said.landmark else "")

    labelled = {index: each.label for index, each in enumerate(question.objects) if each.label}
    for index, label in labelled.items():
        if _is_label(said, parse(label), asked):
            return Reply((index,))
    if said.noun in ("former", "latter") or (not said.sides and _is_by_turn(said)):
        spoken = sorted(labelled, key=lambda index: question.text.lower().find(labelled[index]))
        place = len(spoken) if said.noun == "latter" or "last" in said.unclear else said.ordinal
        return Reply(tuple(spoken[place - 1 : place]) or kept)
    if said.kind and asked.kind and said.noun != asked.noun:
        return None
    if said.colours or said.landmark or said.excluded or said.kind not in ("", asked.kind):
        return Reply(kept, _naming(asked.kind if said.colours else asked.subject, mention.text))
    if said.unclear:
        return Reply(kept)
    return _placed(said, kept, question) or Reply(kept, _naming(asked.subject, mention.text))


def _is_label(said: Expression, label: Expression, asked: Expression) -> bool:
    """ "The red cup" and "red" both answer to "the red one"."""
    is_plain = not (said.landmark or said.excluded or said.unclear or said.perspective == "speaker")
    agrees = (said.colours, said.sides, said.ordinal) == (label.colours, label.sides, label.ordinal)
    tells_apart = said.kind == label.kind or bool(said.colours or said.sides)
    is_same_kind = not said.kind or said.noun == (label if label.kind else asked).noun
    return is_plain and agrees and tells_apart and is_same_kind and not said.from_speaker


def _is_by_turn(said: Expression) -> bool:
    """As in "the first one", which counts the objects as the question named them."""
    words = said.description.split()
    return "last" in words or not known.ORDINALS.keys().isdisjoint(words)


def _placed(said: Expression, kept: tuple[int, ...], question: Question) -> Reply | None:
    """Among all the objects that the speaker sees. None if these have no such order."""
    if not said.sides:
        return Reply(kept)
    sides = dict(said.sides)
    if said.perspective == "speaker" and question.facing_camera is not False and "x" in sides:
        sides["x"] *= -1
    if said.from_speaker and question.facing_camera and "nearness" in sides:
        sides["nearness"] *= -1
    objects = [*question.objects, *question.others]
    among = [*kept, *range(len(question.objects), len(objects))]
    if len(among) < max(said.ordinal, 3 if "centrality" in sides else 2):
        return None
    boxes = [_box(objects[index]) for index in among]
    merit = [sum(sign * _along(axis, box, boxes) for axis, sign in sides.items()) for box in boxes]
    order = sorted(range(len(boxes)), key=lambda index: -merit[index])
    chosen = merit[order[said.ordinal - 1]]
    return Reply(tuple(among[index] for index in order if abs(merit[index] - chosen) < CLEARLY))


def _naming(name: str, text: str) -> str:
    """Of cups, "the red one" and "the red" are "the red cup"."""
    words = text.split()
    if not name or parse(text).kind:
        return text
    if "one" in words:
        words[words.index("one")] = name
        return " ".join(words)
    return f"{text} {name}"


def _box(found: Alternative) -> Box:
    assert found.box is not None
    return found.box


def _along(axis: Axis, box: Box, boxes: Sequence[Box]) -> float:
    if axis == "centrality":  # among the others, not in the image
        centres = [complex(each.x1 + each.x2, each.y1 + each.y2) / 2 for each in (box, *boxes)]
        return -sum(abs(centres[0] - other) for other in centres)
    x, y = (box.x1 + box.x2) / 2, (box.y1 + box.y2) / 2
    return {"x": x, "y": y, "nearness": box.y2, "size": math.sqrt(box.area)}[axis]
