"""What a session says about a clock's offset: session time less raw time.

A round trip bounds the offset from both sides. An arrival bounds it from above, as an item can't
arrive before it is made.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from deixis.contracts.synchronizer import Times
from deixis.sessions import Rows, Stream

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Evidence:
    """Observations in order of session time."""

    at_ns: Times
    upper_ns: Times
    lower_ns: Times | None
    jumps_ns: Floats
    """How much longer than usual the raw time's pause before each observation was."""
    counts_samples: bool = False
    """Whether raw time may be a count of samples, which falls behind with no jump to show it."""

    @classmethod
    def of_probes(cls, probes: Rows) -> Self | None:
        probes = probes[probes["received_ns"] >= probes["sent_ns"]]
        if not len(probes):
            return None
        probes = probes[np.argsort(probes["received_ns"], kind="stable")]
        raw_ns, sent_ns, received_ns = (probes[f"{n}_ns"] for n in ("time", "sent", "received"))
        at_ns = sent_ns + (received_ns - sent_ns) // 2
        return cls(at_ns, received_ns - raw_ns, sent_ns - raw_ns, _jumps(raw_ns))

    @classmethod
    def of_arrivals(cls, streams: Sequence[Stream], segment: int, latency_ns: int) -> Self | None:
        """Pools the streams of one clock: the quickest of them decides."""
        parts, has_audio = [], False
        for stream in streams:
            if not (known := stream.has_arrival & (stream.segments == segment)).any():
                continue
            raw_ns = stream.times_ns[known]
            if stream.kind == "audio" and stream.rate_hz:
                # A block is stamped at its first frame, and can't arrive before its last.
                raw_ns += np.rint(stream.rows["size"][known] * 1e9 / stream.rate_hz).astype(int)
                has_audio = True
            parts.append((stream.arrivals_ns[known] - latency_ns, raw_ns, _jumps(raw_ns)))
        if not parts:
            return None
        at_ns, raw_ns, jumps_ns = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(at_ns, kind="stable")
        return cls(at_ns[order], (at_ns - raw_ns)[order], None, jumps_ns[order], has_audio)


def _jumps(raw_ns: Times) -> Floats:
    pauses_ns = np.diff(raw_ns).astype(float)
    return np.pad(pauses_ns - (np.median(pauses_ns) if len(pauses_ns) else 0), (1, 0))
