"""Reads when each frame of a folder was taken, or its number, from the names of the files.

A name can often be read in several ways. A reading counts only if it fits all the names, and gives
a rate that a camera could have.
"""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

from deixis import InputError

S_NS, DAY_S = 10**9, 86_400
UNITS_NS = {"s": S_NS, "ms": 10**6, "us": 10**3, "ns": 1}
UNIX_DIGITS = 10
"""Of a Unix time in seconds. Each further three make it ms, µs or ns."""
SHORTEST_NS, LONGEST_NS = S_NS // 300, 15 * S_NS
"""The usual time from one frame to the next lies between these."""
WIDEST_COUNT_STEP = 15
"""Numbers that are usually further apart than this may be times."""
FAR_STEPS = 100_000
"""A frame that is this many usual steps from its neighbour isn't of the same take."""

NUMBER = re.compile(r"\d+(?:\.\d+)?")
_FRACTION = r"s?(?:(?P<mark>[-_.,]?)(?P<fraction>\d{1,9}))?(?!\d)"
_TIME_OF_DAY = r"([01]\d|2[0-3])[-_.:h]?([0-5]\d)[-_.:m]?([0-5]\d)" + _FRACTION
_DATED = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)\D{0,4}" + _TIME_OF_DAY)
_UNDATED = re.compile(r"(?<!\d)" + _TIME_OF_DAY + r"\D*$")
_STAMP = re.compile(r"(?<![\d.])(\d{10}|\d+(?=[-_]\d{9}))(?P<mark>[-_])(?P<fraction>\d{1,9})\D*$")


class Frames(NamedTuple):
    files: dict[int, Path]
    """By their time in ns, or else by their number."""
    are_timed: bool


def read_names(files: Sequence[Path], meaning: str | None = None) -> Frames:
    """`meaning` is `count` or one of `UNITS_NS`, if the user has said what the numbers are."""
    stems = [file.stem for file in files]
    times_ns = None if meaning else _clock_times_ns(stems)
    if times_ns is not None:
        keys, are_timed = times_ns, True
    else:
        numbers = _numbers(stems)
        if numbers is None:
            raise _unclear(files, "have several numbers that change, in different orders")
        unit_ns = UNITS_NS.get(meaning) if meaning else _unit_ns(numbers)
        keys, are_timed = [int(number * (unit_ns or 1)) for number in numbers], bool(unit_ns)
    found: dict[int, Path] = {}
    for key, file in zip(keys, files, strict=True):
        if found.setdefault(key, file) != file:
            raise InputError(
                f"{found[key]} and {file} have the same number. Keep one in the folder."
            )
    frames = Frames(dict(sorted(found.items())), are_timed)
    if not meaning:
        _check(frames)
    return frames


def usual_step(keys: Sequence[int]) -> float:
    return median([later - earlier for earlier, later in pairwise(sorted(keys))] or [0])


def _check(frames: Frames) -> None:
    keys, files = list(frames.files), list(frames.files.values())
    if len(keys) < 2:
        return
    step = usual_step(keys)
    if frames.are_timed and not SHORTEST_NS <= step <= LONGEST_NS:
        raise _unclear(files, f"would be {step / S_NS:.3g} s apart, if they are times")
    if not frames.are_timed and step > WIDEST_COUNT_STEP:
        raise _unclear(files, f"have numbers about {step:.0f} apart, which may be times")
    for earlier, later in pairwise(keys):
        if later - earlier > FAR_STEPS * step:
            raise _unclear([frames.files[earlier], frames.files[later]], "are far apart")


def _unclear(files: Sequence[Path], why: str) -> InputError:
    return InputError(
        f"{files[0].parent}: the names {files[0].name} and {files[1].name} {why}. Say what their "
        "number is, with --set media.numbers=count, s, ms, us or ns. Or name each frame by its "
        "number or its Unix time alone, as in 000012.png or 1710238507.414.png."
    )


def _clock_times_ns(stems: Sequence[str]) -> list[int] | None:
    """Of names with a date and time, a ROS stamp's seconds and nanoseconds, or a time of day."""
    for pattern, read in ((_DATED, _dated_s), (_STAMP, _stamped_s), (_UNDATED, _undated_s)):
        matches = [match for match in map(pattern.search, stems) if match]
        seconds = read(matches) if len(matches) == len(stems) else None
        if seconds is None:
            continue
        fractions_ns = _fractions_ns(matches)
        times_ns = [s * S_NS + ns for s, ns in zip(seconds, fractions_ns, strict=True)]
        if usual_step(times_ns) >= SHORTEST_NS and not _ends_in_a_count(matches, times_ns):
            return times_ns
    return None


def _ends_in_a_count(matches: list[re.Match[str]], times_ns: list[int]) -> bool:
    """Whether what follows the seconds counts the frames: all of them, or those of each second."""
    numbers = [int(match["fraction"] or 0) for match in matches]
    if len(set(numbers)) == len(numbers) > 2 and usual_step(numbers) == 1:
        return True
    each_second = Counter(time_ns // S_NS for time_ns in times_ns)
    is_crowded = all(time_ns % S_NS < S_NS / 2 for time_ns in times_ns)
    return is_crowded and len(each_second) > 1 and max(each_second.values()) > 2


def _dated_s(matches: list[re.Match[str]]) -> list[int] | None:
    try:
        moments = [datetime.fromisoformat("{}{}{}T{}{}{}Z".format(*m.groups())) for m in matches]
    except ValueError:
        return None
    return [int(moment.timestamp()) for moment in moments]


def _stamped_s(matches: list[re.Match[str]]) -> list[int]:
    return [int(match[1]) for match in matches]


def _undated_s(matches: list[re.Match[str]]) -> list[int] | None:
    """Six digits in a row are a count, unless they skip from 59 to the next minute."""
    seconds = [3600 * int(match[1]) + 60 * int(match[2]) + int(match[3]) for match in matches]
    if max(seconds) - min(seconds) > DAY_S / 2:  # the take ran over midnight
        seconds = [each + DAY_S * (each < DAY_S / 2) for each in seconds]
    is_spelt_out = all(match.end(1) < match.start(2) or match["mark"] for match in matches)
    has_minutes = min(seconds) // 60 < max(seconds) // 60 and usual_step(seconds) <= 5
    is_one_number = all(NUMBER.fullmatch(match[0]) for match in matches)
    return seconds if has_minutes or (is_spelt_out and not is_one_number) else None


def _fractions_ns(matches: list[re.Match[str]]) -> list[int]:
    """After a point they are decimals. Otherwise they count ms, µs or ns, and may lack zeros."""
    texts = [match["fraction"] or "0" for match in matches]
    widths = {len(text) for text in texts}
    if len(widths) == 1 or any(match["mark"] in (".", ",") for match in matches):
        return [int(text.ljust(9, "0")) for text in texts]
    digits = next(digits for digits in (3, 6, 9) if digits >= max(widths))
    return [int(text) * 10 ** (9 - digits) for text in texts]


def _numbers(stems: Sequence[str]) -> list[Decimal] | None:
    """The number that changes from name to name. Of several, the Unix time, or else the last, if
    it agrees with the others on the order."""
    rows = [list(map(Decimal, NUMBER.findall(stem))) for stem in stems]
    if len(set(map(len, rows))) > 1:
        return [row[-1] for row in rows]
    columns = [list(column) for column in zip(*rows, strict=True)]
    changing = [column for column in columns if len(set(column)) > 1] or columns[-1:]
    unique = [column for column in changing if len(set(column)) == len(column)]
    chosen = next((column for column in unique if _is_unix_time(column)), changing[-1])
    by_all = [number for *_, number in sorted(zip(*changing, chosen, strict=True))]
    is_in_order = all(earlier < later for earlier, later in pairwise(by_all))
    return chosen if is_in_order or len(changing) == 1 else None


def _is_unix_time(numbers: list[Decimal]) -> bool:
    return len(str(int(min(numbers)))) >= UNIX_DIGITS


def _unit_ns(numbers: list[Decimal]) -> int | None:
    """None if they are counts."""
    if _is_unix_time(numbers):
        thousands = (len(str(int(min(numbers)))) - UNIX_DIGITS) // 3
        return int(S_NS // 1000 ** min(thousands, 3))
    return S_NS if any(number.as_tuple().exponent for number in numbers) else None
