"""Finds what each mention of a sentence means, by its words, a gesture, or what was said before."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from deixis.contracts.language import Mention, Sentence
from deixis.cues.motion import is_same_view, outline
from deixis.inference import groups
from deixis.inference.decisions import decided, is_absent, is_clear, objects_of, pointing_to
from deixis.inference.drawing import Drawing
from deixis.inference.locating import located
from deixis.inference.referents import Moment, Referent, is_same
from deixis.inference.spots import WHERE, spot
from deixis.predictions import Alternative, Prediction
from deixis.samples import Sample
from deixis.samples.pictures import open_image

if TYPE_CHECKING:
    from deixis.inference.model import LoadedModel

THAT_ONE = "that one"


@dataclass(frozen=True)
class Resolver:
    model: "LoadedModel"
    text: str
    sentence: Sentence
    earlier: Sequence[Referent] = ()
    """What "it" or "them" would mean."""

    def referents(self, moments: Sequence[Moment]) -> list[Referent]:
        """There is a moment for each mention, or one for all."""
        mentions = self.sentence.mentions or (Mention(self.text),)
        if len(moments) != len(mentions):
            moments = [moments[0]] * len(mentions)
        pairs = list(zip(mentions, moments, strict=True))
        found: list[Referent] = []
        for index, (mention, moment) in enumerate(pairs):
            rivals = [n for n, (m, at) in enumerate(pairs) if at is moment and m.is_pointed_at]
            # One gesture shows one thing: the first that has no name to be found by.
            owner = min(rivals, key=lambda n: mentions[n].is_named, default=index)
            for each in self.find(mention, moment, has_the_gesture=owner == index):
                found.append(self.decided(apart_from(found, each)))
        return found

    def find(self, mention: Mention, moment: Moment, has_the_gesture: bool) -> list[Referent]:
        if moment.sight is None:
            return [Referent(mention, moment, Sample(id="", image=None, text=""), Prediction())]
        if mention.is_earlier:
            is_plural, mention = mention.count is None, replace(mention, count=1)
            if self.earlier and (is_plural or len(self.earlier) == 1):
                return [self._again(each, mention, moment) for each in self.earlier]
        if mention.anchor:
            return [self._beside(mention, moment)]
        if mention.is_spot or (mention.is_earlier and not has_the_gesture):
            asked = self.ask(mention, moment, THAT_ONE, has_the_gesture)
            unknown = asked.asking("Which object do you mean?", "nothing was referred to before")
            return [spot(asked) if mention.is_spot else unknown]
        found = self._described(mention, moment, has_the_gesture)
        if mention.count != 1:
            return [groups.group(found)]
        return [groups.any_one(found) if mention.any_will_do else found]

    def ask(self, mention: Mention, moment: Moment, text: str, with_gesture: bool) -> Referent:
        shown = moment if with_gesture else moment.without_gesture()
        return Referent(mention, moment, *self.model.ground(shown.sight, text, **shown.given))

    def decided(self, referent: Referent) -> Referent:
        found, sample = referent.prediction, referent.sample
        if sample.image is None:  # there was no frame, and so there is no decision
            return referent.with_prediction(intent=self.sentence.intent)
        if not self.sentence.mentions:
            found = replace(pointing_to(found, Alternative(0)), presence=0)
        if found.point_mm is None:
            found = located(found, sample)
            found = replace(found, notes=tuple(dict.fromkeys(found.notes)))
        members = referent.members
        if members and sample.locate:
            members = located(replace(found, alternatives=members), sample).alternatives
        found = decided(found, sample, self.model.task, self.sentence)
        drawing = Drawing.of(replace(sample, text=self.text), self.model.task)
        return replace(referent, prediction=replace(found, drawing=drawing), members=members)

    def _described(self, mention: Mention, moment: Moment, has_the_gesture: bool) -> Referent:
        """Where a gesture may be for something else, a name that is clear without it decides."""
        sentence = self.sentence
        if sentence.doubts and mention.text == THAT_ONE:  # as for another language
            pointed = self.ask(mention, moment, THAT_ONE, with_gesture=True)
            if moment.has_gesture or pointed.prediction.rays:
                return pointed
            return self.ask(mention, moment, self.text, with_gesture=True)
        is_alone = len(sentence.mentions) < 2
        text = self.text if is_alone and mention.count == 1 else mention.text
        is_requested = is_alone and sentence.intent == "request"
        if not has_the_gesture or is_requested or mention.is_pointed_at or not mention.is_named:
            return self.ask(mention, moment, text, has_the_gesture)
        by_name = self.ask(mention, moment, text, with_gesture=False)
        if is_clear(by_name.prediction) or not moment.has_gesture:
            return by_name
        pointed = self.ask(mention, moment, text, with_gesture=True)
        return pointed if is_clear(pointed.prediction) else by_name

    def _again(self, earlier: Referent, mention: Mention, moment: Moment) -> Referent:
        """The earlier object if it is still in its place. If it isn't, the speaker must confirm."""
        was = earlier.prediction
        text = earlier.mention.text if earlier.mention.is_named else f"the {was.name or 'one'}"
        remembered = replace(mention, text=text, is_named=earlier.mention.is_named)
        fresh = self.ask(remembered, moment, text, with_gesture=False)
        found = fresh.prediction
        before, now = earlier.sample.image, fresh.sample.image
        assert before is not None
        assert now is not None
        in_place = [it for it in (*objects_of(found), *found.in_view) if is_same(it.box, was.box)]
        if before.digest == now.digest:
            return replace(fresh, prediction=pointing_to(was, objects_of(was)[0]))
        if in_place and not is_absent(found) and shows_the_same(earlier.sample, fresh.sample):
            still = replace(in_place[0], score=was.score or 1)
            return replace(fresh, prediction=pointing_to(found, still))
        return fresh if is_absent(found) else fresh.with_prediction(decision="ask")

    def _beside(self, mention: Mention, moment: Moment) -> Referent:
        assert mention.anchor is not None
        if mention.anchor.is_earlier and self.earlier:
            anchor = self._again(self.earlier[0], mention, moment).prediction
        else:
            anchor = self.ask(mention, moment, THAT_ONE, with_gesture=True).prediction
        found = self.ask(mention, moment, mention.text, with_gesture=False)
        found = found.with_prediction(rays=anchor.rays, notes=anchor.notes)
        if anchor.box is None or not (anchor.rays or moment.has_gesture or self.earlier):
            return found.asking("Next to what? Please name it.", "no gesture shows where to look")
        found = groups.beside(found, anchor.box, mention.anchor.relation, anchor.score or 0.5)
        return found if is_clear(anchor) else found.with_prediction(decision="ask")


def apart_from(others: Sequence[Referent], referent: Referent) -> Referent:
    """Two mentions are of two things, so a second one that finds the same is still open."""
    found = referent.prediction
    taken = [answer.box for each in others for answer in each.answers() if is_clear(answer)]
    is_taken = any(is_same(box, found.box) for box in taken) and not is_absent(found)
    if found.point_px:
        x, y = found.point_px
        is_taken = any(box and box.x1 <= x <= box.x2 and box.y1 <= y <= box.y2 for box in taken)
    if not is_taken:
        return referent
    question = WHERE if referent.mention.role == "destination" else "Which is the other one?"
    return referent.asking(question, "it seems to be the same as another object of the sentence")


def shows_the_same(one: Sample, other: Sample) -> bool:
    """Whether the camera has stayed where it was."""
    return is_same_view(*(outline(open_image(each.image)) for each in (one, other) if each.image))
