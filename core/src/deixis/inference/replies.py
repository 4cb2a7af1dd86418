"""What a reply does to an open question. It chooses among objects, and the policy decides anew."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from deixis.contracts.language import Question, Reply
from deixis.inference.decisions import is_absent, is_in_doubt, objects_of, pointing_to, threshold
from deixis.inference.groups import fitting
from deixis.inference.referents import Moment, Referent, is_same
from deixis.inference.resolving import Resolver, shows_the_same
from deixis.predictions import Alternative, Decision

LIKELY = 0.1
"""A reply is about the objects that have this share of the best one's score."""


@dataclass(frozen=True)
class Asked:
    """A referent whose decision was `ask`."""

    resolver: Resolver
    referent: Referent

    def question(self) -> Question:
        image = self.referent.sample.image
        assert image is not None
        likely, rest = self._likely(), self._rest()
        scaled = [_scaled(each, 1 / image.width, 1 / image.height) for each in (*likely, *rest)]
        return Question(
            self.referent.mention.text,
            self.referent.prediction.question or "",
            scaled[: len(likely)],
            self.referent.moment.cues.facing_camera,
            scaled[len(likely) :],
        )

    def after(self, reply: Reply, moment: Moment | None) -> Referent:
        """`moment` is the reply's own, and matters if the words leave a choice."""
        if reply.cancels:
            return self._closed("none", "the speaker withdrew the request")
        found, mention = self.referent.prediction, self.referent.mention
        objects = [*self._likely(), *self._rest()]
        kept = [objects[index] for index in reply.kept]
        if reply.request or len(kept) > 1 or found.box is None or is_in_doubt(found):
            is_news = moment and (reply.request or not moment.repeats(self.referent.moment))
            if moment and is_news and moment.has_gesture and not reply.only_rejects:
                return self._asked_again(reply.request, kept, moment, with_gesture=True)
            if reply.request:
                return self._asked_again(reply.request, kept, self.referent.moment, False)
        if found.box is None:
            return self.referent
        if is_in_doubt(found):
            return self._closed("absent", "a reply can't settle whether it is there")
        is_group = mention.count != 1
        if kept and not reply.only_rejects and (is_group or len(kept) == 1):
            return _chosen(self._likely()[0] if is_group else kept[0], self.referent)
        rejected = [each.box for each in self._likely() if each.box and each not in kept]
        remaining = kept or self._rest()
        if not remaining or is_group:
            return self._closed("absent", "the reply leaves no object")
        narrowed = replace(self.referent, rejected=(*self.referent.rejected, *rejected))
        return _among(remaining, narrowed)

    def _likely(self) -> list[Alternative]:
        objects = objects_of(self.referent.prediction)
        return [it for it in objects if it.label or it.score >= LIKELY * objects[0].score]

    def _rest(self) -> list[Alternative]:
        """The other objects that the words fit, likeliest first."""
        found = self.referent.prediction
        known = [*self.referent.rejected, *(each.box for each in self._likely())]
        in_view = [replace(each, score=1e-3 * each.score) for each in fitting(found)]
        rest = []
        for each in (*objects_of(found), *in_view):
            if not any(is_same(each.box, box) for box in known):
                rest.append(each)
                known.append(each.box)
        return rest

    def _asked_again(
        self, text: str, kept: Sequence[Alternative], moment: Moment, with_gesture: bool
    ) -> Referent:
        """The model's new answer, among the same objects unless they can't be what is meant."""
        before = self.referent
        mention = before.mention
        if text:
            mention = replace(mention, text=text, is_spot=False, is_earlier=False, anchor=None)
        resolver = replace(self.resolver, text=mention.text)
        if before.prediction.box is None or mention.count != 1 or mention.anchor:
            return resolver.find(mention, moment, with_gesture)[0]
        fresh = resolver.ask(mention, moment, mention.text, with_gesture)
        found = objects_of(fresh.prediction)
        scores = [sum(each.score for each in found if is_same(each.box, it.box)) for it in kept]
        is_elsewhere = 2 * sum(scores) <= sum(each.score for each in found)
        has_doubts = is_in_doubt(before.prediction) or is_in_doubt(fresh.prediction)
        if is_absent(fresh.prediction) or is_elsewhere or has_doubts:
            return fresh
        if not shows_the_same(before.sample, fresh.sample):
            return fresh
        told = {name: getattr(fresh.prediction, name) for name in ("rays", "notes", "presence")}
        same = replace(before, mention=mention).with_prediction(**told)
        rescored = [replace(it, score=score) for it, score in zip(kept, scores, strict=True)]
        is_settled = max(scores) >= threshold(fresh.prediction) * sum(scores)
        if is_settled and fresh.prediction.decision != "ask":
            return _chosen(max(rescored, key=lambda each: each.score), same)
        return _among(rescored, same)

    def _closed(self, decision: Decision, note: str) -> Referent:
        closed = self.referent.with_prediction(decision=decision, question=None, score=0.0)
        return replace(closed, prediction=closed.prediction.noting(note))


def _chosen(chosen: Alternative, referent: Referent) -> Referent:
    """It is then right if the thing is there at all, which no reply can make surer."""
    found = referent.prediction
    presence = 1 if found.presence is None else found.presence
    return replace(referent, prediction=pointing_to(found, replace(chosen, score=presence)))


def _among(objects: Sequence[Alternative], referent: Referent) -> Referent:
    """They share the chance that any of those found was meant, and the speaker is asked again."""
    total = min(sum(each.score for each in objects_of(referent.prediction)), 1)
    scale = total / (sum(each.score for each in objects) or 1)
    ranked = sorted(objects, key=lambda each: -each.score)
    scaled = [replace(each, score=each.score * scale) for each in ranked]
    narrowed = pointing_to(referent.prediction, *scaled)
    return replace(referent, prediction=replace(narrowed, decision="ask"))


def _scaled(found: Alternative, x: float, y: float) -> Alternative:
    return replace(found, box=found.box.scaled(x, y) if found.box else None)
