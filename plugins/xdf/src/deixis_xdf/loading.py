"""Reads an XDF file through pyxdf, as far as the file is whole."""

import io
import logging
import struct
import zlib
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import ParseError

import pyxdf

from deixis import InputError
from deixis_xdf.outlets import Outlet, joined, text

MAGIC = b"XDF:"
GZIP = b"\x1f\x8b"
BOUNDARY = bytes.fromhex("43a546dccbf5410fb30ed5467383cbe4")
"""The mark from which pyxdf reads on after damage."""
MAX_BYTES = 4 << 30
"""pyxdf holds a whole file in memory."""


class XdfFile(NamedTuple):
    outlets: list[Outlet]
    """With their clock offsets applied."""
    lacks: list[str]
    date: str
    """When LabRecorder began the file, if it says."""


def load(path: Path) -> XdfFile:
    content, lacks = _content(path), []
    if (whole := _whole_bytes(content)) < len(content):
        # pyxdf would fail on the partial chunk, or fill it out with the sample before.
        content = content[:whole]
        lacks.append(f"The file is cut off after {whole} bytes.")
    logger, complaints = logging.getLogger("pyxdf"), BufferingHandler(capacity=1 << 30)
    logger.addHandler(complaints)
    try:
        # Dejittering would move the samples of a stream that drops some.
        streams, header = pyxdf.load_xdf(io.BytesIO(content), dejitter_timestamps=False)
    except (struct.error, ParseError, LookupError, ValueError, TypeError, MemoryError) as error:
        raise InputError(f"{path} is damaged ({error!r}). Copy it again.") from None
    finally:
        logger.removeHandler(complaints)
    if any(record.levelno >= logging.ERROR for record in complaints.buffer):
        lacks.append("Damaged parts of the file were skipped.")
    elif not lacks and not all("footer" in stream for stream in streams):
        lacks.append("The file was never closed, and may lack its last seconds.")
    return XdfFile(joined(streams), lacks, text((header or {}).get("info"), "datetime"))


def _content(path: Path) -> bytes:
    too_large = InputError(f"{path} holds over {MAX_BYTES >> 30} GiB. Record shorter XDF files.")
    if path.stat().st_size > MAX_BYTES:
        raise too_large
    content = path.read_bytes()
    if content.startswith(GZIP):
        try:  # unlike the gzip module, this keeps what a cut-off file holds
            content = zlib.decompressobj(wbits=31).decompress(content, MAX_BYTES + 1)
        except zlib.error as error:
            raise InputError(f"{path} can't be unpacked ({error}). Copy it again.") from None
    if len(content) > MAX_BYTES:
        raise too_large
    if not content.startswith(MAGIC):
        raise InputError(f'{path} is not an XDF file: it begins with {content[:8]!r}, not "XDF:".')
    return content


def _whole_bytes(content: bytes) -> int:
    """Where the last whole chunk ends. A chunk is the width of its length, its length, its body."""
    start = len(MAGIC)
    while start < len(content):
        width = content[start]
        body = start + 1 + width
        end = body + int.from_bytes(content[start + 1 : body], "little")
        if width not in (1, 4, 8) or end > len(content):
            if (boundary := content.find(BOUNDARY, start)) < 0:
                break
            end = boundary + len(BOUNDARY)
        start = end
    return start
