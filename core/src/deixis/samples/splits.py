"""Splits by group, so that adding or removing one group moves no other."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, partial

from deixis.kit.digests import digest
from deixis.kit.errors import InputError
from deixis.kit.withdrawals import participant_key
from deixis.samples import SPLITS, Sample, Split


def split_of(group: str, val: float = 0.15, test: float = 0.15) -> Split:
    """The group's split, from its name alone. `val` and `test` are expected shares of groups."""
    position = int(digest("split", group)[:8], 16) / 16**8
    return "test" if position < test else "val" if position < test + val else "train"


def group_of(sample: Sample) -> str:
    return (
        sample.group or sample.participant or (sample.image.digest if sample.image else sample.id)
    )


def with_one_spelling(samples: Sequence[Sample]) -> list[Sample]:
    """Ids that differ only in case or spaces are one participant, or one group."""
    written = {name for each in samples for name in (each.participant, each.group) if name}
    firsts: dict[str, str] = {}
    spellings = {name: firsts.setdefault(participant_key(name), name) for name in sorted(written)}
    if len(firsts) == len(written):
        return list(samples)
    return [
        replace(
            each,
            participant=each.participant and spellings[each.participant],
            group=each.group and spellings[each.group],
        )
        for each in samples
    ]


def with_splits(samples: Iterable[Sample], lend: bool = True) -> list[Sample]:
    """Gives every sample a group and a split. With no val split given, train may `lend` a fifth."""
    samples = list(samples)
    lend = lend and not {sample.split for sample in samples} & {"val", None}

    @cache
    def decided(group: str, given: Split | None) -> Split:
        if given is None:
            return split_of(group)
        return split_of(group, val=0.2, test=0) if lend and given == "train" else given

    groups = zip(samples, map(group_of, samples), strict=True)
    return [_placed(sample, group, decided(group, sample.split)) for sample, group in groups]


def _placed(sample: Sample, group: str, split: Split) -> Sample:
    """As `replace` would give it, in a tenth of the time. This is done for every sample."""
    placed = object.__new__(type(sample))
    vars(placed).update(vars(sample), group=group, split=split)
    return placed


def folds_of(samples: Sequence[Sample], folds: int | str) -> list[list[Sample]]:
    """The samples with the splits of each fold, in place of their own. Each is tested once.

    `folds` is their number, or `"participants"`. In each, 15% of the groups serve as val.
    """
    if folds == "participants":
        if nameless := [s.id for s in samples if not (s.participant or s.group)]:
            raise InputError(
                f'data.folds: the sample "{nameless[0]}" has no participant to be left out with. '
                "Give each a `participant`, or a number of folds."
            )
        samples = [replace(s, group=s.participant or s.group) for s in samples]
    groups = sorted({group_of(s) for s in samples if s.confirmed}, key=partial(digest, "fold"))
    count = folds if isinstance(folds, int) else len(groups)
    if len(groups) < (needed := max(count, 4 if count == 2 else 3)):
        raise InputError(
            f"data.folds: {folds} needs at least {needed} groups (participants, else images), "
            f"and the data has {len(groups)}. Each fold needs its own for test, val and train."
        )
    copies = [{each: _placed(s, group_of(s), each) for each in SPLITS} for s in samples]
    divisions = []
    for fold in range(count):
        test = set(groups[fold::count])
        start = fold * len(groups) // count
        others = [group for group in groups[start:] + groups[:start] if group not in test]
        splits: dict[str, Split] = dict.fromkeys(test, "test")
        splits |= dict.fromkeys(others[: max(1, round(0.15 * len(groups)))], "val")
        divisions.append([each[splits.get(group_of(each["test"]), "train")] for each in copies])
    return divisions


def leaks(samples: Iterable[Sample]) -> list[str]:
    """A sentence for each pair or triple of splits that share images or groups."""
    seen: dict[tuple[str, str], list[Sample]] = defaultdict(list)
    for sample in samples:
        if sample.image:
            seen["images", sample.image.digest].append(sample)
        if not sample.image or group_of(sample) != sample.image.digest:
            seen["groups", group_of(sample)].append(sample)
    shared: dict[tuple[str, str], list[list[Sample]]] = defaultdict(list)
    for (what, _), members in seen.items():
        if len(splits := {str(member.split) for member in members}) > 1:
            shared[what, " and ".join(sorted(splits))].append(members)
    return [
        f"{what} in {splits}: {len(sets)}, with {sum(map(len, sets))} samples "
        f"(such as {_example(what, sets[0][0])})"
        for (what, splits), sets in shared.items()
    ]


def _example(what: str, sample: Sample) -> str:
    if what == "images" and sample.image:
        return "/".join(sample.image.path.parts[-2:])
    return group_of(sample)
