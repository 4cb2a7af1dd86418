"""Which of a detector's fixed classes a phrase names."""

import re
from collections.abc import Collection

PEOPLE = ("person", "man", "woman", "boy", "girl", "guy", "lady", "child", "kid", "people")


def classes_named(phrase: str, classes: Collection[str]) -> set[str]:
    """For example, "red cups" names `cup`, "hot dog" not `dog`, and "table" `dining table`."""
    if phrase == "object":
        return {name for name in classes if name.lower() not in PEOPLE}
    said = " ".join("person" if word in PEOPLE else word for word in _words(phrase).split())
    spelt = {name: _words(name) for name in classes if _words(name)}
    within = {name for name, words in spelt.items() if re.search(rf"\b{words}(e?s)?\b", said)}
    longest = {
        name
        for name in within
        if not any(spelt[name] != spelt[other] and spelt[name] in spelt[other] for other in within)
    }
    last = said.rpartition(" ")[2]
    return longest or {name for name, words in spelt.items() if words.endswith(f" {last}")}


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.lower()))
