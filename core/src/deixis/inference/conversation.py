"""Lets an utterance settle an open question, or refer to what the last one did."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from deixis.contracts.language import Language, Sentence
from deixis.inference.decisions import is_absent, is_clear
from deixis.inference.identities import ObjectIds
from deixis.inference.model import LoadedModel, Sight
from deixis.inference.referents import Moment, Referent, joined, lead_of
from deixis.inference.replies import Asked
from deixis.inference.resolving import Resolver, apart_from
from deixis.inference.sentences import check_text, default_language, sentence_of
from deixis.predictions import Prediction
from deixis.samples.pictures import ImageLike
from deixis.spec.live import REPLY_S

MEMORY_S = 120
"""For so long, "it" means the object that was last referred to."""


@dataclass(frozen=True)
class Exchange:
    """One utterance and its answer."""

    resolver: Resolver
    """Of the sentence that is answered, which for a reply is the earlier request."""
    referents: Sequence[Referent]
    answers: Sequence[Prediction]
    """One for each object and destination."""
    reply_to: str | None = None

    @property
    def moments(self) -> list[Moment]:
        """For each answer, the moment that its boxes are in."""
        return [each.moment for each in self.referents for _ in each.answers()]

    @property
    def lead(self) -> Referent:
        return self.referents[lead_of([each.prediction for each in self.referents])]


class Conversation:
    """Answers as its model does, but after an `ask` it takes the next text as the reply.

    A new request drops the question, and so does `reply_s` without a reply. "It" is the object that
    was last referred to, and each object keeps its `object_id` while it stays in view.
    """

    def __init__(
        self, model: LoadedModel, *, reply_s: float = REPLY_S, language: Language | None = None
    ) -> None:
        self.model, self._reply_s = model, reply_s
        self._language = language or default_language()
        self._ids = ObjectIds()
        self._last: Exchange | None = None
        """The last one that was about an object."""
        self._last_s = 0.0

    def predict(self, image: ImageLike | Sight, text: str, **given: Any) -> Prediction:
        """Takes the arguments of `LoadedModel.predict`. A reply may bring a new `ray` or `gaze`."""
        if not self.model.task.takes_requests:
            return self.model.predict(image, text, **given)
        tracks = given.get("pointing", True) and given.get("ray") is given.get("cues") is None
        began_s = time.monotonic()
        moment = Moment(self.model.see(image, pointing=tracks), given)
        exchange = self.consider(text, [moment], began_s)
        return self.accept(exchange, time.monotonic())

    def consider(self, text: str, moments: Sequence[Moment], now_s: float) -> Exchange:
        """Works an answer out and changes nothing, so it may be called ahead of need.

        There is a moment for each of the language's `references`, or one for all.
        """
        check_text(text)
        sentence = sentence_of(text, self._language)
        last = self._recent(now_s)
        if last and _is_open(last) and len(moments) == 1:
            asked = Asked(last.resolver, last.lead)
            reply = self._language.reply(text, asked.question())
            if reply and (text.strip() or _points(moments[0])):
                settled = asked.after(reply, moments[0] if moments[0].sight else None)
                return self._replied(last, settled)
            if reply:  # a cough and a glance are no reply
                return replace(last, reply_to=last.lead.mention.text)
        if last and _continues(sentence, last.resolver.sentence):
            sentence = _in_the_spirit_of(last.resolver.sentence, sentence)
        resolver = Resolver(self.model, text, sentence, self._earlier(now_s))
        return self._exchange(resolver, resolver.referents(moments))

    def accept(self, exchange: Exchange, now_s: float) -> Prediction:
        """Goes on from this exchange, and gives its answer."""
        if not _is_other_talk(exchange, self._recent(now_s)):
            self._last, self._last_s = exchange, now_s
        pictures = [each.sample.image for each in exchange.referents for _ in each.answers()]
        answers = []
        for answer, picture in zip(exchange.answers, pictures, strict=True):
            answers.append(self._ids.assign(answer, picture) if picture else answer)
        return joined(answers)

    def forget(self) -> None:
        """Closes any open question, and forgets what "it" means. Objects keep their ids."""
        self._last = None

    def _recent(self, now_s: float) -> Exchange | None:
        return self._last if now_s - self._last_s <= self._reply_s else None

    def _replied(self, last: Exchange, settled: Referent) -> Exchange:
        lead = last.lead
        others = [each for each in last.referents if each is not lead]
        settled = last.resolver.decided(apart_from(others, settled))
        referents = [settled if each is lead else each for each in last.referents]
        return replace(self._exchange(last.resolver, referents), reply_to=lead.mention.text)

    def _exchange(self, resolver: Resolver, referents: Sequence[Referent]) -> Exchange:
        # Without what it remembered, or each exchange would keep all earlier images alive.
        return Exchange(replace(resolver, earlier=()), referents, self.model.shaped(referents))

    def _earlier(self, now_s: float) -> list[Referent]:
        """The objects of the last exchange, if it was clear which they are."""
        if self._last is None or now_s - self._last_s > MEMORY_S:
            return []
        objects = [each for each in self._last.referents if each.mention.role == "object"]
        unread, earlier = self._last.resolver.sentence.doubts, []
        for referent in objects:
            for answer in referent.answers():
                if unread:  # "What should I do with the mug?" "Bring it."
                    doubts = tuple(each for each in answer.doubts if each not in unread)
                    answer = replace(answer, doubts=doubts, decision=None, notes=())
                if not (answer.box and is_clear(answer)):
                    return []
                earlier.append(replace(referent, prediction=answer, members=()))
        return earlier


def _is_open(exchange: Exchange) -> bool:
    """Words that were not understood leave nothing to choose: the speaker has to ask anew."""
    return exchange.lead.prediction.decision == "ask" and not exchange.resolver.sentence.doubts


def _is_other_talk(exchange: Exchange, last: Exchange | None) -> bool:
    """Talk about no object changes nothing. Nor does talk about none in view before a reply."""
    resolver, found = exchange.resolver, exchange.lead.prediction
    if exchange.reply_to or resolver.sentence.intent == "prohibition":
        return False
    if not resolver.text.strip() or not resolver.sentence.mentions or found.decision is None:
        return True
    return last is not None and _is_open(last) and found.decision != "ask" and is_absent(found)


def _points(moment: Moment) -> bool:
    return moment.given.get("ray") is not None or any(r.source != "head" for r in moment.cues.rays)


def _continues(sentence: Sentence, earlier: Sentence) -> bool:
    """Whether it only says which object was meant, as "the left one" after "don't touch that"."""
    has_verb = any(each.verb for each in sentence.mentions)
    if has_verb or sentence.intent != "request" or not earlier.mentions:
        return False
    if earlier.intent == "prohibition" or earlier.doubts:
        return True
    return earlier.intent != "request" and not any(each.is_named for each in sentence.mentions)


def _in_the_spirit_of(earlier: Sentence, sentence: Sentence) -> Sentence:
    return replace(sentence, intent=earlier.intent, doubts=(*earlier.doubts, *sentence.doubts))
