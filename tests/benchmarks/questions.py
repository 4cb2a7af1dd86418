"""How often two questions lead to the right object, on real photos of people who point.

    python -m tests.benchmarks.questions [--photos gestures]

The speaker is simulated. They know which object each label of a question stands for, and reply
truthfully with that label, "yes", "no" or "none of them".
"""

import argparse
import csv
from collections import Counter

import deixis
from deixis.inference import Conversation
from deixis.samples import SAME_OBJECT_IOU, Box
from tests.benchmarks.grounding import CORNERS, table
from tests.conftest import SHARED

MOST_QUESTIONS = 2


def truthful_reply(answer, target):
    offered = [each for each in (answer, *answer.alternatives) if each.label]
    right = [each.label for each in offered if each.box.iou(target) >= SAME_OBJECT_IOU]
    if len(offered) == 1:
        return "yes" if right else "no"
    return right[0] if right else "none of them"


def talk(model, sight, text, target):
    """The last answer, and all that was said."""
    conversation, said = Conversation(model), [text]
    answer = conversation.predict(sight, text)
    while answer.decision == "ask" and len(said) < 2 * MOST_QUESTIONS:
        said += [answer.question, truthful_reply(answer, target)]
        answer = conversation.predict(sight, said[-1])
    return answer, said


def main(folder, verbose):
    model, counts = deixis.load(), {"named": Counter(), "that_one": Counter()}
    tables = {}
    for name in counts:
        with (folder / f"{name}.csv").open(encoding="utf-8") as file:
            tables[name] = list(csv.DictReader(file))
    for rows in zip(*tables.values(), strict=True):
        for name, row in zip(tables, rows, strict=True):
            target = Box(*(float(row[key]) for key in CORNERS))
            answer, said = talk(model, model.see(folder / row["image"]), row["text"], target)
            is_right = answer.decision == "act" and answer.box.iou(target) >= SAME_OBJECT_IOU
            outcome = "right" if is_right else "wrong" if answer.decision == "act" else "open"
            counts[name].update(["all", outcome, (outcome, len(said) // 2)])
            if verbose:
                print(row["image"], " / ".join(said), "->", answer.decision, outcome, flush=True)
    columns = ("all", ("right", 0), ("right", 1), ("right", 2), "wrong", "open")
    heads = (
        "Photos",
        "Right at once",
        "After one question",
        "After two",
        "Wrong `act`",
        "No `act`",
    )
    table(("", *heads), *((name, *(str(c[key]) for key in columns)) for name, c in counts.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", choices=("pointing", "gestures"), default="pointing")
    parser.add_argument("--verbose", action="store_true")
    given = parser.parse_args()
    main(SHARED / given.photos, given.verbose)
