"""Reads the reply to a question such as "The left one or the right one?"."""

import math
import re
from collections.abc import Sequence

from deixis.contracts.language import Question, Reply
from deixis.samples import Box
from deixis_heads.expressions import Axis, Expression, parse
from deixis_heads.expressions import vocabulary as known
from deixis_heads.expressions.clauses import words_of
from deixis_heads.expressions.sentences import LONGEST_TEXT
from deixis_heads.expressions.vocabulary import any_of

_POLITE = any_of("please|thanks|thank you|um+|uh+(?! huh)|er|oh|well|robot")
_THAT = "(?:that|this)(?: one)?"
_YES = (
    "yes|yeah|yep|yup|sure|correct|exactly|ok|okay|uh huh|mhm|perfect|good|great|go ahead|i do"
    "|(?:that's|that is|it's|you're) (?:it|right|correct|the (?:right )?one)|all ?right"
)
_NO = f"no|nope|nah|wrong(?: one)?|the wrong one|(?:that's |that is )?(?:not (?:{_THAT}|it)|wrong)"
_CANCEL = any_of("never ?mind|forget (?:about )?(?:it|that)|cancel|stop|leave it")
_NEITHER = "(?:no )*(?:neither|none)(?: one| of (?:them|those|these))?"
_NEW_REQUEST = any_of("give|bring|hand|pass|get|fetch|show|pick|look|point|take|grab|find|move|put")
CLEARLY = 0.02
"""The least gap that a word such as "left" can name, as a share of the image."""


def read_reply(text: str, question: Question) -> Reply | None:
    words = " ".join(re.sub(f"{_POLITE}|,", " ", words_of(text[:LONGEST_TEXT])).split())
    everything = tuple(range(len(question.objects)))
    named = [index for index in everything if question.objects[index].label]
    if re.search(_CANCEL, words) and len(words.split()) <= 4:
        return Reply(cancels=True)
    if re.fullmatch(_NEITHER, words):
        return Reply(tuple(n for n in everything if n not in named), only_rejects=True)
    is_agreement = words == "right" and len(named) < 2
    if is_agreement or re.fullmatch(f"(?:{_YES})(?: (?:{_YES}|{_THAT}))*", words):
        return Reply((0,))
    if re.fullmatch(f"(?:{_NO})(?: (?:{_NO}))*", words):
        return Reply(everything[1:], only_rejects=True)

    words = re.sub(f"^(?:(?:{_NO}|{_YES}) )+", "", words)
    said = parse(re.sub(r"\b(?:an)?other\b", "", "the right one" if words == "right" else words))
    kind = parse(question.request).kind
    is_another_kind = said.kind and kind and said.noun != kind.rpartition(" ")[2]
    if is_another_kind or (said.kind and re.search(_NEW_REQUEST, words)):
        return None
    kept = everything
    if re.search(r"\b(?:an)?other\b", words):
        kept = tuple(named[1:]) if len(named) == 2 else everything[1:]
    elif text.strip() and not (words and said.refers):
        return None
    return _described(said, words, kept, question)


def _described(said: Expression, words: str, kept: tuple[int, ...], question: Question) -> Reply:
    asked, objects = parse(question.request), question.objects
    if said.colours or said.landmark or said.excluded or said.kind not in ("", asked.kind):
        name = asked.kind if said.colours else asked.subject
        return Reply(kept, words if said.kind else _naming(name, words))
    if not said.sides:
        if re.search(any_of(*known.ORDINALS, "last|former|latter"), words):
            labels = {objects[index].label: index for index in kept if objects[index].label}
            spoken = sorted(labels, key=lambda label: question.text.lower().find(label or ""))
            place = len(spoken) if re.search("last|latter", words) else said.ordinal
            return Reply(tuple(labels[label] for label in spoken[place - 1 : place]) or kept)
        return Reply(kept)

    sides = dict(said.sides)
    if said.perspective == "speaker" and question.facing_camera is not False and "x" in sides:
        sides["x"] *= -1
    if said.from_speaker and question.facing_camera and "nearness" in sides:
        sides["nearness"] *= -1
    fewest = max(said.ordinal, 3 if "centrality" in sides else 2)
    named = tuple(index for index in kept if objects[index].label)
    kept = named if len(named) >= fewest else kept  # the speaker answers the question as it was put
    if len(kept) < fewest:  # these have no such order, so the model looks at the whole image
        return Reply(kept, words if said.kind else _naming(asked.subject, words))
    boxes = [box for index in kept if (box := objects[index].box)]
    merit = [sum(sign * _along(axis, box, boxes) for axis, sign in sides.items()) for box in boxes]
    order = sorted(range(len(boxes)), key=lambda index: -merit[index])
    chosen = merit[order[said.ordinal - 1]]
    return Reply(tuple(kept[index] for index in order if abs(merit[index] - chosen) < CLEARLY))


def _naming(name: str, words: str) -> str:
    """Of cups, "the red one" is "the red cup", and "on the left" is "the cup on the left"."""
    if re.search(r"\bone\b", words):
        return re.sub(r"\bone\b", name or "one", words, count=1)
    is_adjective = len(words.removeprefix("the ").split()) == 1
    return f"{words} {name or 'one'}" if is_adjective else f"the {name or 'one'} {words}"


def _along(axis: Axis, box: Box, boxes: Sequence[Box]) -> float:
    if axis == "centrality":  # among the others, not in the image
        centres = [complex(each.x1 + each.x2, each.y1 + each.y2) / 2 for each in (box, *boxes)]
        return -sum(abs(centres[0] - other) for other in centres)
    x, y = (box.x1 + box.x2) / 2, (box.y1 + box.y2) / 2
    return {"x": x, "y": y, "nearness": box.y2, "size": math.sqrt(box.area)}[axis]
