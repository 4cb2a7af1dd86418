"""Decides which interactions may leave the study, and why the others may not."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from deixis.release.names import Names
from deixis.study.interactions import Interaction
from deixis.study.study import Study

SHOWN_IDS = 3


@dataclass
class Selection:
    """`released` and `withheld_ns` are by session."""

    released: dict[str, list[Interaction]] = field(default_factory=lambda: defaultdict(list))
    withheld_ns: dict[str, list[tuple[int, int]]] = field(default_factory=lambda: defaultdict(list))
    people: dict[str, str] = field(default_factory=dict)
    """Why each participant is left out."""
    interactions: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The other participants' interactions that are left out, by the reason."""

    def omissions(self, study: Study) -> Iterator[str]:
        """A line for each participant, and for each reason, that kept something out."""
        counts = Counter(each.participant for each in study.interactions)
        for participant, reason in sorted(self.people.items()):
            yield f"{participant} ({counted(counts[participant], 'interaction')}): {reason}"
        for reason, ids in self.interactions.items():
            more = ", ..." if ids[SHOWN_IDS:] else ""
            yield f"{counted(len(ids), 'interaction')} {reason}: {', '.join(ids[:SHOWN_IDS])}{more}"
        yield from study.failures.values()


def select(study: Study, accepted_only: bool = False) -> Selection:
    selection, names = Selection(), Names(study.participants)
    for participant in {session.participant for session in study.sessions.values()}:
        if reason := study.participants.why_withheld(participant):
            selection.people[participant] = reason
        elif names.in_id(participant, participant):
            selection.people[participant] = "the id gives away their name"
    for each in study.interactions:
        if each.status == "withheld":
            selection.withheld_ns[each.session].append((each.start_ns, each.end_ns))

    def objection(interaction: Interaction) -> str | None:
        if status := study.why_withheld(interaction):
            return f"{status} in review"
        if accepted_only and interaction.status != "accepted":
            return "not reviewed"
        if any(
            start_ns < interaction.end_ns and interaction.start_ns < end_ns
            for start_ns, end_ns in selection.withheld_ns[interaction.session]
        ):
            return "overlapping a withheld one"
        session = study.sessions[interaction.session]
        described = " ".join(filter(None, (session.id, session.condition, session.environment)))
        if names.in_id(described, session.participant):
            return "whose session has the participant's name in its id, condition or environment"
        if names.in_speech(interaction.transcript):
            return "in which a participant's name is said"
        return None

    for each in study.interactions:
        if each.participant in selection.people:
            continue
        if reason := objection(each):
            selection.interactions[reason].append(each.id)
        else:
            selection.released[each.session].append(each)
    return selection


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
