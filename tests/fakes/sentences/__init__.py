"""300 model-written sentences, drawn by lot into two halves before the grammar was written.

`expected` is a request's bare description, or the roles of a sentence's references.
"""

import csv
from pathlib import Path


def sentences(half):
    """(kind, text, expected) of the `development` or the `held-out` half."""
    with Path(__file__).with_name(f"{half}.csv").open(encoding="utf-8") as file:
        return list(csv.reader(file))[1:]
