import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deixis import InputError
from deixis.sessions import Item, StreamInfo
from deixis.testing.segmenter import check_segmenter
from tests.fakes import presses
from tests.fakes.clocks import (
    GAZE,
    REGISTRY,
    START_S,
    Clock,
    delays_s,
    logged,
    pressed,
    samples,
    synchronised,
    write_session,
)

TIMES_S = np.arange(0, 101.0)
NAMES = {"[": "start", "]": "end", "g": "canonical", "x": "discard"}


def segmenter(**options):
    return REGISTRY.part("segmenter", "keystroke", options).build()


def seconds(time_ns):
    return round(time_ns / 1e9 - START_S, 1)


def typed(line):
    """A mark for each character, one a second. `_` is Space, which starts and ends in turn."""
    marks, inside = [], False
    for time_s, key in enumerate(line):
        if key == "_":
            key, inside = "]" if inside else "[", not inside
        if key != " ":
            marks.append((time_s, NAMES.get(key, key)))
    return marks


@pytest.fixture(scope="module")
def timeline(tmp_path_factory):
    def of(marks, copies=()):
        device = samples(Clock(), TIMES_S, np.zeros(len(TIMES_S))) + logged(Clock(), copies)
        path = tmp_path_factory.mktemp("marks") / "session"
        return synchronised(write_session(path, device=device, keys=pressed(marks)))

    return of


@pytest.fixture(scope="module")
def found(timeline):
    """Each span as (start, end, [canonical moments], *flags), in seconds."""

    def segment(line, copies="", **options):
        spans = segmenter(**options).segment(timeline(typed(line), typed(copies)))
        return [
            (seconds(s.start_ns), seconds(s.end_ns), [*map(seconds, s.canonical_ns)], *s.flags)
            for s in spans
        ]

    return segment


def test_keeps_the_contract():
    assert len(check_segmenter(segmenter())) == 2


@pytest.mark.parametrize(
    ("line", "spans"),
    [
        (" _ g _ _ gg _", [(1, 5, [3]), (7, 12, [9, 10])]),
        (" _   _ _ g _", [(1, 5, []), (7, 11, [9])]),
        (" _ _ _ _ _ _", [(1, 3, []), (5, 7, []), (9, 11, [])]),
        (" _ g _ _ g", [(1, 5, [3]), (7, 19, [9], "no_end")]),
        ("   g ] [ g ]", [(0, 5, [3], "no_start"), (7, 11, [9])]),
        (" _g_    g    _g_", [(1, 3, [2]), (6, 10, [8], "stray_canonical"), (13, 15, [14])]),
        (" [ g   [ g ]", [(1, 7, [3], "no_end"), (7, 11, [9])]),
        (" [ g ]   g ]", [(1, 5, [3]), (5, 11, [9], "no_start")]),
        (" _g_ _g_ x _g_", [(1, 3, [2]), (11, 13, [12])]),
        (" x _g_ ? _g_", [(3, 5, [4]), (9, 11, [10])]),
        ("", []),
    ],
    ids=[
        *("clean", "no G", "never a G", "last Space missing", "first start missing", "G outside"),
        *("two starts", "two ends", "discard", "marks that mean nothing", "no marks"),
    ],
)
def test_slips_are_kept_and_flagged(found, line, spans):
    assert found(line) == spans


@given(st.integers(2, 12), st.data())
def test_one_missed_space_harms_only_its_neighbours(found, count, data):
    line = " _ g _ " * count
    missed = data.draw(st.sampled_from([at for at, key in enumerate(line) if key == "_"]))
    spans = found(line[:missed] + " " + line[missed + 1 :])
    assert [span[2] for span in spans] == [[7 * n + 3] for n in range(count)]
    for n, span in enumerate(spans):
        if n == missed // 7:
            assert span[3:]
        elif abs(n - missed // 7) > 1:
            assert span == (7 * n + 1, 7 * n + 5, [7 * n + 3])


@pytest.mark.parametrize("closed_to_quit", [False, True])
@pytest.mark.parametrize("missed", range(2, 11))
def test_without_g_the_durations_show_which_space_was_missed(found, missed, closed_to_quit):
    keys = list("  _   _   " * 6 + "     _" * closed_to_quit)
    keys[[at for at, key in enumerate(keys) if key == "_"][missed]] = " "
    spans = found("".join(keys))
    assert [span[:2] for span in spans] == [(10 * n + 2, 10 * n + 6) for n in range(6)]
    assert spans[missed // 2][3:] == (("no_start", "no_end")[missed % 2],)


@pytest.mark.parametrize(
    ("line", "anchors_s"),
    [(" _ g _     g _ _ g _ _ g _", [1, 5, 15, 21]), (" [ g ]   g ]", [1, 9])],
)
def test_a_missing_start_leaves_the_id_that_labels_are_stored_under(timeline, line, anchors_s):
    spans = segmenter().segment(timeline(typed(line)))
    assert [seconds(span.anchor_ns) for span in spans] == anchors_s


def test_a_doubtful_first_interaction_casts_doubt_on_the_rest(found):
    spans = found("  _       " + "  _   _   " * 5 + "_")
    assert all(span[3:] for span in spans)


def test_where_nothing_shows_which_space_was_missed_the_interactions_are_flagged(found):
    spans = found(" _ _    _  _      _ _   _     _  _")
    assert all(span[3:] for span in spans[2:])


@pytest.mark.parametrize("missing", [False, True])
def test_in_seeded_sessions_nearly_every_interaction_is_right_or_flagged(tmp_path, missing):
    scores = [presses.trial(tmp_path / str(seed), seed, missing) for seed in range(30)]
    count, right, flagged, wrong = np.sum(scores, axis=0)
    assert wrong <= 0.03 * count * missing
    assert right >= (0.5 if missing else 0.97) * count
    assert missing or flagged <= 0.03 * count


def test_where_pauses_are_like_interactions_all_that_may_be_swapped_is_flagged(tmp_path):
    scores = [presses.trial(tmp_path / str(seed), seed, True, alike=True) for seed in range(20)]
    count, _, _, wrong = np.sum(scores, axis=0)
    assert wrong <= 0.01 * count


def test_speech_shows_which_space_was_missed_where_durations_do_not(tmp_path):
    scores = [presses.trial(tmp_path / str(s), s, True, spoken=True, alike=True) for s in range(3)]
    count, right, _, wrong = np.sum(scores, axis=0)
    assert (wrong, right) == (0, pytest.approx(count - 3, abs=1))


def test_marks_that_are_split_over_two_streams_are_all_used(tmp_path):
    streams = GAZE, *(StreamInfo(name, "events", "device") for name in "abc")
    lines = {"a": " [g]", "b": " " * 10 + "[g] [g]", "c": " " * 14 + "[g] [g]"}
    marks = [Item(n, Clock()(at), name) for n, line in lines.items() for at, name in typed(line)]
    session = write_session(tmp_path / "s", streams, lsl=samples(Clock(), TIMES_S) + marks)
    spans = segmenter().segment(synchronised(session))
    assert [span.start_ns for span in spans] == Clock()([1, 10, 14, 18])


@given(st.text("_[]gx  ", max_size=40))
def test_any_keys_give_ordered_spans_and_lose_no_g(found, line):
    spans = found(line)
    times_s = [time_s for start, end, moments, *_ in spans for time_s in (start, *moments, end)]
    assert times_s == sorted(times_s)
    if "x" not in line:
        kept = [moment for span in spans for moment in span[2]]
        assert kept == [at for at, key in enumerate(line) if key == "g"]


def test_a_take_discarded_while_it_is_open_is_gone(timeline):
    marks = [*typed(" [g] [g"), (7, "end"), (7, "discard"), *typed(" " * 9 + "[g]")]
    assert [seconds(span.start_ns) for span in segmenter().segment(timeline(marks))] == [1, 9]


def test_events_may_have_other_names_and_one_name_for_both_bounds(found):
    assert found(" s p s s p s", start="s", end="s", canonical="p") == [(1, 5, [3]), (7, 11, [9])]
    with pytest.raises(ValueError, match="only start and end may be the same"):
        segmenter(canonical="start")


def test_the_recorders_own_marks_win_over_a_devices_copy_unless_that_is_named(found):
    line, copies = " _g_", "  _g_ _g_"
    assert found(line, copies) == [(1, 3, [2])]
    assert found(line, copies, stream="device.events") == [(2, 4, [3]), (6, 8, [7])]
    assert found("", copies) == [(2, 4, [3]), (6, 8, [7])]


@pytest.mark.parametrize(
    ("stream", "message"), [("device.gaze", "holds no events"), ("keys.mark", "Did you mean")]
)
def test_a_wrong_stream_is_named(found, stream, message):
    with pytest.raises(InputError, match=message):
        found(" _g_", stream=stream)


def test_marks_on_a_devices_clock_keep_the_contract(tmp_path):
    clock = Clock(drift_ppm=400)
    device = samples(clock, TIMES_S, delays_s(len(TIMES_S))) + logged(clock, typed(" _g_  g  _g"))
    timeline = synchronised(write_session(tmp_path / "session", device=device))
    assert len(check_segmenter(segmenter(), timeline)) == 3
