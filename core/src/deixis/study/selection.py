"""Decides which interactions may leave the study, and why the others may not."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from deixis.sessions.manifest import read_manifest
from deixis.sessions.reader import Session
from deixis.sessions.storage import PROBES
from deixis.study.interactions import Interaction
from deixis.study.names import Names
from deixis.study.prepared import PreparedSession
from deixis.study.study import Study

SHOWN_IDS = 3
NOT_REVIEWED = "not reviewed"


@dataclass
class Selection:
    """`released` and `withheld_ns` are by session."""

    released: dict[str, list[Interaction]] = field(default_factory=lambda: defaultdict(list))
    withheld_ns: dict[str, list[tuple[int, int]]] = field(default_factory=lambda: defaultdict(list))
    people: dict[str, str] = field(default_factory=dict)
    """Why each participant is left out."""
    interactions: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The other participants' interactions that are left out, by the reason."""

    @property
    def unreviewed(self) -> list[str]:
        """The ids of the released interactions that no person has accepted."""
        return [each.id for some in self.released.values() for each in some if not each.accepted]

    def narrow_to(self, wanted: Collection[str]) -> None:
        """Leaves out the released interactions that an exporter didn't ask for."""
        wanted = set(wanted)
        for session, interactions in list(self.released.items()):
            self.released[session] = [each for each in interactions if each.id in wanted]
            if not self.released[session]:
                del self.released[session]
            for each in interactions:
                if each.id not in wanted:
                    self.interactions["outside the share that was asked for"].append(each.id)

    def omissions(self, study: Study) -> Iterator[str]:
        """A line for each participant, and for each reason, that kept something out."""
        counts = Counter(each.participant for each in study.interactions)
        for participant, reason in sorted(self.people.items()):
            yield f"{participant} ({counted(counts[participant], 'interaction')}): {reason}"
        for reason, ids in self.interactions.items():
            yield f"{counted(len(ids), 'interaction')} {reason}: {some_of(ids)}"
        yield from study.failures.values()


def select(study: Study, unreviewed: bool | None = None, only: str | None = None) -> Selection:
    """By default, interactions that no person has accepted leave only simulated sessions.

    `only` is the id of an interaction, if no other is asked about.
    """
    sessions = study.sessions.values() if only is None else [study.sessions[study[only].session]]
    needs_review = {
        each.id: is_real(each) if unreviewed is None else not unreviewed for each in sessions
    }
    selection, names = Selection(), Names(study.participants)
    for participant in {session.participant for session in sessions}:
        if reason := study.participants.why_withheld(participant):
            selection.people[participant] = reason
        elif names.in_id(participant, participant):
            selection.people[participant] = "the id gives away their name"
    for each in study.interactions:
        if each.status == "withheld":
            selection.withheld_ns[each.session].append((each.start_ns, each.end_ns))

    named = {
        each.id
        for each in sessions
        for text in (each.id, each.condition, each.environment)
        if text and names.in_id(text, each.participant)
    }

    def objection(interaction: Interaction) -> str | None:
        if status := study.why_withheld(interaction):
            return f"{status} in review"
        if needs_review[interaction.session] and not interaction.accepted:
            return NOT_REVIEWED
        if any(
            start_ns < interaction.end_ns and interaction.start_ns < end_ns
            for start_ns, end_ns in selection.withheld_ns[interaction.session]
        ):
            return "overlapping a withheld one"
        if interaction.session in named:
            return "whose session has a participant's name in its id, condition or environment"
        # Correcting a transcript leaves the sound as it was.
        is_edited = "transcript" in interaction.edited_by
        if names.in_speech(interaction.transcript) or (
            is_edited and names.whole_in(study.heard(interaction.id))
        ):
            return "in which a participant's name is said"
        return None

    for each in study.interactions if only is None else [study[only]]:
        if each.participant in selection.people:
            continue
        if reason := objection(each):
            selection.interactions[reason].append(each.id)
        else:
            selection.released[each.session].append(each)
    return selection


def is_real(session: PreparedSession, kinds: Collection[str] | None = None) -> bool:
    """Whether a device that isn't known to be simulated recorded a stream of one of these `kinds`.

    By default, that is anything but marks and the probes of a clock.
    """
    if not session.simulated:
        return True
    manifest = read_manifest(session.path)
    return any(
        each.kind in kinds if kinds else each.kind not in ("events", PROBES)
        for each in manifest.streams
        if not manifest.is_simulated(each.device)
    )


def stream_aliases(session: Session, names: Names) -> dict[str, str]:
    """What the streams with a name in theirs leave as. A file's name often becomes a device's."""

    def has_name(text: str) -> bool:
        return names.in_id(text, session.participant)

    aliases, devices = {}, list(session.devices)
    for number, stream in enumerate(session.streams.values(), 1):
        device, name = stream.device, stream.short_name
        device = f"device{devices.index(device) + 1}" if has_name(device) else device
        name = f"stream{number}" if has_name(name) else name
        if f"{device}.{name}" != stream.name:
            aliases[stream.name] = f"{device}.{name}"
    return aliases


def some_of(ids: Sequence[str]) -> str:
    return ", ".join(ids[:SHOWN_IDS]) + (", ..." if ids[SHOWN_IDS:] else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
