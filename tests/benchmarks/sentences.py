"""Whether the ready model acts on requests and on nothing else, and how fast it reads them.

    python -m tests.benchmarks.sentences [--half development]

The sentences are model-written, and are said on a real photo of a man who points at a bowl. Change
the grammar only for the development half. HuRIC's commands need no image.
"""

import argparse
import csv
import time
from collections import Counter, defaultdict

import deixis
from deixis.inference import Conversation
from deixis_heads.expressions import parse, read_sentence
from tests.benchmarks.grounding import table
from tests.conftest import SHARED
from tests.fakes.sentences import sentences

REPLIES = ("yes", "the left one", "that one", "no, the other one", "the bowl")
MOVING_FRAMES = {"Bringing", "Taking", "Placing"}


def on_a_photo(half):
    model, counts = deixis.load(), defaultdict(Counter)
    sight = model.see(SHARED / "pointing" / "images" / "floor_30.jpg")
    for kind, text, expected in sentences(half):
        answer = model.predict(sight, text)
        if kind == "request":
            is_right = answer.decision == model.predict(sight, expected).decision
        elif kind == "several":
            is_right = " ".join(each.role for each in answer.references) == expected
        else:
            is_right = answer.decision == "ask" if kind == "foreign" else answer.intent == kind
        counts[kind].update({"Sentences": 1, "Right": int(is_right)})
        counts[kind].update({"`act`": int(answer.decision == "act"), "`act` after a reply": 0})
        if kind not in ("request", "several"):
            counts[kind]["`act` after a reply"] += acts_after_a_reply(model, sight, text, answer)
        if not is_right:
            print(f"{kind}: {text} -> {answer.intent}, {answer.decision}")
    table(("", *counts["request"]), *((kind, *map(str, c.values())) for kind, c in counts.items()))


def acts_after_a_reply(model, sight, text, answer):
    """After talk about no object, or a remark and then a name, a description is a new request."""
    conversation = Conversation(model)
    conversation.predict(sight, text)
    is_closed = answer.decision == "none" and answer.intent != "prohibition"
    replies = REPLIES[: 1 if is_closed and answer.box is None else -1 if is_closed else None]
    return any(conversation.predict(sight, reply).decision == "act" for reply in replies)


def huric():
    with (SHARED / "commands" / "huric.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    counts = Counter()
    for row in rows:
        frames, read = row["frames"].split("; "), read_sentence(row["sentence"])
        is_request = read.intent == "request" and not read.doubts
        if MOVING_FRAMES.intersection(frames):
            nouns = [parse(each.text).noun or each.text for each in read.mentions[:1]]
            # A theme may be "it", for what an earlier clause named.
            is_theme = any(noun in row["theme"].replace(";", "").split() for noun in nouns)
            is_theme |= bool(nouns) and row["theme"] == "it"
            counts.update(moving=1, requests=is_request, themes=is_request and is_theme)
        elif set(frames) == {"Being_located"}:
            counts.update(remarks=1, taken=read.intent == "request")
    print(
        "HuRIC: of {moving} commands to bring, take or place, {requests} are read as requests, "
        "{themes} with the theme's noun. Of {remarks} remarks, {taken} are.\n".format(**counts)
    )


def reading_time():
    read_sentence("the mug that leaks")
    rows = []
    for repeats in (1, 3, 9, 10_000):
        began_s = time.process_time()
        for number in range(50):
            read_sentence(f"bring me cup {number}" + " next to the red bowl on the left" * repeats)
        rows.append((str(4 + 8 * repeats), f"{20 * (time.process_time() - began_s):.1f}"))
    table(("Words", "CPU ms"), *rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=("held-out", "development"), default="held-out")
    half = parser.parse_args().half
    huric()
    reading_time()
    on_a_photo(half)
