"""What `live` listens to, whether from sensors or from a recording."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from deixis.sessions.items import StreamInfo


class FeedItem(NamedTuple):
    stream: str
    time_ns: int
    """On the host's clock."""
    data: Any
    """As in an `Item`. A frame may instead be a function that reads it, should it be needed."""
    stamp_ns: int | None = None
    """On the stream's own clock."""


@dataclass(frozen=True)
class Feed:
    streams: Mapping[str, StreamInfo]
    """By `<device>.<name>`."""
    items: Iterable[FeedItem]
    realtime: bool = True
    """Otherwise the items wait for their reader, and their times are not the present."""

    def of_kind(self, kind: str, beside: str | None = None) -> list[str]:
        """The streams of a kind; with `beside`, only those of that stream's device."""
        device = "" if beside is None else f"{beside.partition('.')[0]}."
        return [n for n, info in self.streams.items() if info.kind == kind and n.startswith(device)]
