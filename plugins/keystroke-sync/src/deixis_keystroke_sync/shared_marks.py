"""Pairs the marks that two devices both logged, by their names and the pauses between them.

Either device may have missed some or started late, and the offset may be anything.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

Marks = Sequence[tuple[int, str]]
"""Times and names, in the order logged."""
Pairs = list[tuple[int, int]]

JITTER_NS = 50_000_000
HAND_NS = 750_000_000
"""How much a pause may differ between two devices' logs, and between two people's."""
MAX_DRIFT = 1e-3
MAX_MISSES = 3
SEEDS = 6
NEIGHBOURS = 12
CONVINCING = 3
"""Fewer marks than this agree by chance too easily, unless they are all that there is."""


def match(own: Marks, known: Marks) -> list[Pairs]:
    """Indices into `own` and `known`: one list for each stretch between steps of `own`'s clock.

    `known` is in order of time. Empty unless at least half of the shorter log finds a partner.
    """
    names = {name for _, name in own} & {name for _, name in known}
    shared = [sum(name in names for _, name in marks) for marks in (own, known)]
    least = max(shared) if max(shared) < CONVINCING else CONVINCING
    if in_order := _one_for_one(own, known):
        return in_order
    everything = range(len(own)), range(len(known)), max(least, 1)
    # Rough marks agree by chance more often, so most of them must, and in one stretch.
    rough = _Matcher(own, known, HAND_NS).longest(*everything)
    exact = _Matcher(own, known, JITTER_NS).stretches(*everything)
    paired = sum(map(len, exact))
    if 3 * len(rough) >= 2 * min(shared) and len(rough) >= max(paired, 1):
        return [rough]
    return exact if 2 * paired >= min(shared) else []


def _one_for_one(own: Marks, known: Marks) -> list[Pairs]:
    """The usual case, in which both devices have every mark. Empty if the pauses disagree."""
    if not own or [name for _, name in own] != [name for _, name in known]:
        return []
    stretches = [[(0, 0)]]
    for i in range(1, len(own)):
        pause_ns = known[i][0] - known[i - 1][0]
        if not _agree(own[i][0] - own[i - 1][0] - pause_ns, pause_ns, HAND_NS):
            stretches.append([])
        stretches[-1].append((i, i))
    lasting = [pairs for pairs in stretches if len(pairs) >= min(CONVINCING, len(own))]
    return lasting if len(stretches) <= 1 + len(own) // 10 else []


def _agree(miss_ns: int, pause_ns: int, jitter_ns: int) -> bool:
    return abs(miss_ns) <= jitter_ns + MAX_DRIFT * abs(pause_ns)


class _Matcher:
    def __init__(self, own: Marks, known: Marks, jitter_ns: int) -> None:
        self.own, self.known, self.jitter_ns = own, known, jitter_ns
        self.by_name: dict[str, list[int]] = defaultdict(list)
        for index, (_, name) in enumerate(known):
            self.by_name[name].append(index)

    def stretches(self, own: range, known: range, least: int) -> list[Pairs]:
        """The longest chain of pairs, and then those to be found on either side of it."""
        if not (best := self.longest(own, known, least)):
            return []
        (first_i, first_j), (last_i, last_j) = best[0], best[-1]
        return [
            *self.stretches(range(own.start, first_i), range(known.start, first_j), CONVINCING),
            best,
            *self.stretches(range(last_i + 1, own.stop), range(last_j + 1, known.stop), CONVINCING),
        ]

    def longest(self, own: range, known: range, least: int) -> Pairs:
        candidates = [index for index in own if self.own[index][1] in self.by_name]
        chains = {
            self._chain(i, j, own, known)
            for i in candidates[:: max(len(candidates) // SEEDS, 1)]
            for j in self._likely_partners(i, own, known)
        }
        best, rival, *_ = [*sorted(chains, key=len, reverse=True), (), ()]
        # Evenly spaced marks fit in several places, and nothing tells which is right.
        if len(best) < least or (len(rival) == len(best) and not {*rival} & {*best}):
            return []
        return list(best)

    def _likely_partners(self, i: int, own: range, known: range) -> list[int]:
        """The few that agree best about the marks around `own[i]`; none if many agree as well."""
        around = range(max(i - NEIGHBOURS, own.start), min(i + NEIGHBOURS, own.stop))
        partners = (j for j in self.by_name[self.own[i][1]] if j in known)
        lengths = {j: len(self._chain(i, j, around, known)) for j in partners}
        longest = max(lengths.values(), default=0)
        likely = [j for j, length in lengths.items() if length == longest]
        return likely if len(likely) <= CONVINCING else []

    def _chain(self, i: int, j: int, own: range, known: range) -> tuple[tuple[int, int], ...]:
        before, after = (self._follow(i, j, own, known, direction) for direction in (-1, 1))
        return (*reversed(before), (i, j), *after)

    def _follow(self, i: int, j: int, own: range, known: range, direction: int) -> Pairs:
        """The pairs that follow from `own[i]` being `known[j]`, going one way."""
        pairs, misses = [], 0
        for index in range(i + direction, own.stop if direction > 0 else own.start - 1, direction):
            time_ns, name = self.own[index]
            if not (partners := self.by_name.get(name)):
                continue
            pause_ns = time_ns - self.own[i][0]
            expected_ns = self.known[j][0] + pause_ns
            after = bisect_left(partners, expected_ns, key=lambda at: self.known[at][0])
            miss_ns, partner = min(
                (abs(self.known[at][0] - expected_ns), at)
                for at in partners[max(after - 1, 0) : after + 1]
            )
            is_next = partner in known and (partner - j) * direction > 0
            if is_next and _agree(miss_ns, pause_ns, self.jitter_ns):
                i, j, misses = index, partner, 0
                pairs.append((i, j))
            elif (misses := misses + 1) > MAX_MISSES:
                break
        return pairs
