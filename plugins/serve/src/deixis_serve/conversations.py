"""The conversations that clients have begun. They are kept in memory, and not for long."""

import time
from dataclasses import dataclass, field
from secrets import token_urlsafe
from typing import Any

from deixis.inference import Conversation, Sight

REPLY_S = 120
"""How long a question stays open. Its reply may have to be typed."""
IDLE_S = 600
KEPT_CONVERSATIONS, KEPT_PIXELS = 64, 200_000_000
"""Past either of these, the conversation that has been idle the longest is forgotten."""


class UnknownConversation(LookupError):
    pass


@dataclass
class Talk:
    conversation: Conversation
    sight: Sight
    """Its latest image."""
    depth: dict[str, Any]
    """That image's `depth` and `camera`, if it had them."""
    id: str = field(default_factory=lambda: token_urlsafe(18))
    """Only the server makes ids, so that no client can guess or choose another's."""
    used_s: float = 0


class Conversations:
    """Use it from one thread."""

    def __init__(self) -> None:
        self._talks: dict[str, Talk] = {}
        """The one that has been idle the longest comes first."""

    def find(self, talk_id: str) -> Talk:
        self.forget_old()
        if talk_id not in self._talks:
            raise UnknownConversation(
                "There is no such conversation, or it has expired. Begin with `conversation=new`."
            )
        return self._talks[talk_id]

    def keep(self, talk: Talk) -> None:
        talk.used_s = time.monotonic()
        self._talks.pop(talk.id, None)
        self._talks[talk.id] = talk
        self.forget_old()

    def forget_old(self) -> None:
        for talk in list(self._talks.values()):
            if time.monotonic() - talk.used_s > IDLE_S or self._is_full():
                del self._talks[talk.id]

    def _is_full(self) -> bool:
        pictures = [talk.sight.picture for talk in self._talks.values()]
        pixels = sum(picture.width * picture.height for picture in pictures)
        return len(pictures) > KEPT_CONVERSATIONS or pixels > KEPT_PIXELS
