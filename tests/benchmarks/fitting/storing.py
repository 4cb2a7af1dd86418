"""Writes the fitted weights as a module, which the cache's keys cover as they do all code."""

import json
import subprocess
import sys
from pathlib import Path

from deixis.cues import fitted

HEADER = '''"""The weights by which Deixis judges gestures and objects. Don't edit them.

`python -m tests.benchmarks.fitting` writes this file. A weight is in log-odds for each unit of the
sign of its name, but for the parts that end in `_aim` and `_reach`, `second_look` and
`usual_share`.
"""

VERSION = {version}
"""Rises with each fit that changes a number."""

FITTED: dict[str, dict[str, float]] = {weights}
'''
STORED = json.dumps(fitted.FITTED, sort_keys=True)


def write():
    is_new = json.dumps(fitted.FITTED, sort_keys=True) != STORED
    weights = json.dumps(fitted.FITTED, indent=4, sort_keys=True)
    file = Path(fitted.__file__)
    file.write_text(HEADER.format(version=fitted.VERSION + is_new, weights=weights), "utf-8")
    subprocess.run([sys.executable, "-m", "ruff", "format", "--quiet", file], check=True)
