"""How much a study holds, as in Table 2 of the Refer360 paper."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass
from typing import Any

from deixis.contracts.exporter import canonical_frames
from deixis.kit import track
from deixis.study import Interaction, Names, Study, Timeline

FACTORS = ("environment", "condition")
UNSTATED = "not stated"
NAMED = "(has a name in it)"


@dataclass(frozen=True)
class Amount:
    """Frames are the video frames of every view; durations are those of the interactions."""

    interactions: int
    frames: int
    canonical_frames: int
    duration_ns: int

    @classmethod
    def of(cls, interactions: Sequence[Interaction], timeline: Timeline) -> "Amount":
        spans_ns = [(each.start_ns, each.end_ns) for each in interactions]
        return cls(
            len(interactions),
            sum(
                len(view.between(*span)) for view in timeline.of_kind("video") for span in spans_ns
            ),
            sum(len(list(canonical_frames(each, timeline))) for each in interactions),
            sum(end_ns - start_ns for start_ns, end_ns in spans_ns),
        )


def breakdown(
    study: Study, interactions: Mapping[str, Sequence[Interaction]], names: Names
) -> dict[str, Any]:
    """The `total`, and a row for each `environment` and `condition`, of these sessions'
    interactions."""
    amounts = {
        session: Amount.of(own, study.timeline(session))
        for session, own in track(interactions.items(), "Counting frames")
    }

    def row(sessions: Sequence[str]) -> dict[str, Any]:
        columns = zip(
            astuple(Amount(0, 0, 0, 0)), *(astuple(amounts[s]) for s in sessions), strict=True
        )
        total = asdict(Amount(*map(sum, columns)))
        duration_s, count = total.pop("duration_ns") / 1e9, total["interactions"]
        return {
            "participants": len({study.sessions[each].participant for each in sessions}),
            "sessions": len(sessions),
            **total,
            "mean_duration_s": duration_s / count if count else None,
            "total_duration_s": duration_s,
        }

    rows: dict[str, Any] = {"total": row(list(amounts))}
    for factor in FACTORS:
        levels = defaultdict(list)
        for session in amounts:
            level = getattr(found := study.sessions[session], factor) or UNSTATED
            levels[NAMED if names.in_id(level, found.participant) else level].append(session)
        rows[factor] = {level: row(sessions) for level, sessions in sorted(levels.items())}
    return rows


def not_rejected(study: Study) -> dict[str, list[Interaction]]:
    """By session."""
    interactions: dict[str, list[Interaction]] = {session: [] for session in study.sessions}
    for each in study.interactions:
        if each.status != "rejected":
            interactions[each.session].append(each)
    return interactions
