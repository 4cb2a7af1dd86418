"""What every layer uses: errors, progress, atomic files, tables, the cache and checkpoints."""

import os

from deixis.kit.cache import Cache, prune
from deixis.kit.checkpoints import locate, revision, weights_cache
from deixis.kit.digests import BLOCK_BYTES, digest, digest_file, files_under
from deixis.kit.errors import SHOWN_PROBLEMS, problems_of, suggest
from deixis.kit.files import (
    UNFINISHED,
    as_name,
    read_json,
    whole,
    write_json,
    write_jsonl,
    write_text,
)
from deixis.kit.progress import counter, say, stdout, track, warn
from deixis.kit.tables import SEPARATORS, Row, column_key, read_table
from deixis.kit.wav import write_wav
from deixis.kit.withdrawals import participant_key

__all__ = [
    "BLOCK_BYTES",
    "SEPARATORS",
    "SHOWN_PROBLEMS",
    "UNFINISHED",
    "Cache",
    "Row",
    "as_name",
    "column_key",
    "counter",
    "digest",
    "digest_file",
    "files_under",
    "locate",
    "participant_key",
    "problems_of",
    "prune",
    "read_json",
    "read_table",
    "revision",
    "say",
    "stdout",
    "suggest",
    "track",
    "warn",
    "weights_cache",
    "whole",
    "write_json",
    "write_jsonl",
    "write_text",
    "write_wav",
]

# ONNX Runtime reports to Microsoft unless this is set before anything imports it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
