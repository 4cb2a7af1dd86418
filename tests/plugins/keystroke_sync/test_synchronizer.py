import numpy as np
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from deixis import InputError
from deixis.sessions import Item, Probe, Restart, StreamInfo
from deixis.study.clocks import describe
from deixis.testing.synchronizer import check_synchronizer
from tests.fakes import clock_trials
from tests.fakes.clocks import (
    GAZE,
    REGISTRY,
    Clock,
    delays_s,
    errors_ms,
    host_ns,
    logged,
    pressed,
    probes,
    samples,
    synchronised,
    write_session,
)

MINUTES = np.arange(0, 300, 0.2)
HOUR = np.arange(0, 3600, 0.25)
OFFSETS_NS = st.integers(-(10**12), 1_800_000_000 * 10**9)
DRIFTS_PPM = st.floats(-500, 500)
UNSHRUNK = (Phase.explicit, Phase.generate)  # each example writes a session
STEPS_S = st.sampled_from([-86_400, -30, -2, -0.25, 0.25, 2, 30, 86_400])


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """The track of a device that gave these readings."""

    def fit(readings, marks=(), **options):
        path = tmp_path_factory.mktemp("clock") / "session"
        session = write_session(path, keys=pressed(marks), device=readings)
        return synchronised(session, **options)["device.gaze"]

    return fit


def arriving(clock, times_s=MINUTES):
    return samples(clock, times_s, delays_s(len(times_s)))


def operator(end_s, seed=0):
    times_s = np.cumsum(np.random.default_rng(seed).uniform(1, 5, int(end_s)))
    names = ("start", "canonical", "end")
    return [(time_s, names[n % 3]) for n, time_s in enumerate(times_s[times_s < end_s])]


def test_keeps_the_contract():
    part = REGISTRY.part("synchronizer", "timestamp")
    check_synchronizer(part.build(), within_ms=3, finds_steps=True)


@settings(max_examples=20, phases=UNSHRUNK)
@example(0, 0, 90.125, -86_400, True)  # the step leaves one probe alone in its window
@given(OFFSETS_NS, DRIFTS_PPM, st.floats(60, 240), STEPS_S, st.booleans())
def test_any_clock_with_a_step_is_followed(fitted, offset_ns, drift_ppm, at_s, step_s, probed):
    clock = Clock(offset_ns, drift_ppm, ((at_s, step_s),))
    track = fitted(arriving(clock) + (probes(clock, MINUTES) if probed else []))
    errors = errors_ms(track, MINUTES)[np.abs(MINUTES - at_s) > 3]
    report = describe(track.fit)
    assert report["method"] == ("probes" if probed else "arrivals")
    assert errors.max() <= min(2 if probed else 5, report["error_ns"] / 1e6)
    assert report["drift_ppm"] == pytest.approx(drift_ppm, abs=10)
    [step] = report["steps"]
    assert step["size_ns"] / 1e9 == pytest.approx(step_s, abs=0.005)
    assert abs(step["at_ns"] - host_ns(at_s)) < 6e9
    assert not step["restart"]


@pytest.mark.parametrize("probed", [False, True])
@pytest.mark.parametrize(("length_s", "at_s"), [(8, 4), (4, 3), (60, 0.5), (60, 59)])
@pytest.mark.parametrize("step_s", [-0.9, -0.25, 0.25, 0.9])
def test_a_step_is_found_with_little_evidence_beside_it(fitted, probed, length_s, at_s, step_s):
    clock, times_s = Clock(drift_ppm=100, steps=((at_s, step_s),)), np.arange(0, length_s, 0.1)
    track = fitted(arriving(clock, times_s) + (probes(clock, times_s) if probed else []))
    [step] = describe(track.fit)["steps"]
    assert step["size_ns"] / 1e9 == pytest.approx(step_s, abs=0.02)
    assert errors_ms(track, times_s).max() <= 15


@pytest.mark.parametrize("kind", [kind for kind in clock_trials.KINDS if kind != "sound"])
def test_the_stated_error_is_true(tmp_path, kind):
    outcomes = [clock_trials.KINDS[kind](tmp_path / str(seed), seed) for seed in range(20)]
    assert sum(each.true_ms <= each.stated_ms for each in outcomes) >= 19
    assert np.median([each.stated_ms for each in outcomes]) < (200 if "marks" in kind else 20)


def test_a_kinect_that_runs_390_ppm_slow_is_on_time_after_an_hour(fitted):
    track = fitted(arriving(Clock(0, -390), HOUR))
    assert errors_ms(track, HOUR).max() <= 5
    assert describe(track.fit)["drift_ppm"] == pytest.approx(-390, abs=1)
    assert describe(track.fit)["steps"] == []


def test_a_saw_tooth_on_the_arrivals_leaves_the_clock_smooth(fitted):
    times_s = np.arange(3600) / 30
    track = fitted(samples(Clock(0, -390), times_s, 0.001 + 0.015 * (np.arange(3600) % 12) / 11))
    assert np.abs(np.diff(track.times_ns) - 1e9 / 30).max() < 10_000
    assert errors_ms(track, times_s).max() <= 2


def test_a_backlog_is_not_taken_for_a_step(fitted):
    late_s = delays_s(len(MINUTES)) + np.where((MINUTES > 100) & (MINUTES < 130), 0.8, 0)
    track = fitted(samples(Clock(drift_ppm=100), MINUTES, late_s))
    assert describe(track.fit)["steps"] == []
    assert errors_ms(track, MINUTES).max() <= 5


def test_dropped_frames_leave_the_others_where_they_were(fitted):
    kept_s = MINUTES[np.random.default_rng(0).random(len(MINUTES)) > 0.3]
    kept_s = kept_s[(kept_s < 100) | (kept_s > 140)]
    track = fitted(arriving(Clock(drift_ppm=400), kept_s))
    assert errors_ms(track, kept_s).max() <= 5
    assert describe(track.fit)["steps"] == []


def test_a_clock_that_is_set_forward_and_back_keeps_the_sessions_length(fitted):
    track = fitted(arriving(Clock(steps=((100, 14_000 * 60), (200, -14_000 * 60 - 40)))))
    assert errors_ms(track, MINUTES).max() <= 5
    assert len(describe(track.fit)["steps"]) == 2


def test_a_clock_that_warms_up_is_followed(fitted):
    def warming(times_s):  # its rate changes by 20 ppm in the hour, or 9 ms off the best line
        return Clock()(times_s + 20e-6 * np.square(times_s) / 7200)

    track = fitted(samples(warming, HOUR) + probes(warming, HOUR[::2]))
    assert errors_ms(track, HOUR).max() <= 2


def test_a_restarted_sensor_gets_a_line_of_its_own(fitted):
    before_s, after_s = MINUTES[MINUTES < 100], MINUTES[MINUTES > 110]
    again = Clock(-110 * 10**9, 300)
    track = fitted([*arriving(Clock(0, 300), before_s), Restart(), *arriving(again, after_s)])
    assert errors_ms(track, np.concatenate([before_s, after_s])).max() <= 5
    assert [step["restart"] for step in describe(track.fit)["steps"]] == [True]


def test_a_known_latency_is_taken_off(fitted):
    readings = samples(Clock(), MINUTES, 0.120 + delays_s(len(MINUTES)))
    assert errors_ms(fitted(readings), MINUTES).min() > 115
    assert errors_ms(fitted(readings, latency_ms={"device.device": 120}), MINUTES).max() <= 5


def test_a_latency_may_name_its_device_and_a_wrong_name_is_reported(fitted, capsys):
    readings = samples(Clock(), MINUTES, 0.120 + delays_s(len(MINUTES)))
    assert errors_ms(fitted(readings, latency_ms={"device": 120}), MINUTES).max() <= 5
    assert not capsys.readouterr().err
    fitted(readings, latency_ms={"device.devise": 120})
    assert 'Did you mean "device.device"?' in capsys.readouterr().err


def test_probes_that_took_seconds_give_way_to_arrivals(fitted):
    slow = [Probe("device", Clock()(t + 1.9), host_ns(t), host_ns(t + 2)) for t in (10, 150, 290)]
    track = fitted(arriving(Clock()) + slow)
    assert track.fit.method == "arrivals"
    assert errors_ms(track, MINUTES).max() <= 5


class TestAudio:
    RATE_HZ = 200

    def track(self, path, raw_s, true_s):
        """Blocks of half a second, each of which arrives soon after its end."""
        arrivals_ns = host_ns(true_s + 0.5 + delays_s(len(true_s)))
        block = np.zeros((self.RATE_HZ // 2, 1), np.int16)
        times = zip(Clock(0)(raw_s), arrivals_ns, strict=True)
        blocks = [Item("audio", time_ns, block, arrival_ns) for time_ns, arrival_ns in times]
        streams = [StreamInfo("audio", "audio", "device", self.RATE_HZ)]
        return synchronised(write_session(path / "s", streams, mic=blocks))["mic.audio"]

    def test_a_microphone_370_ppm_off_stays_with_the_host_for_90_minutes(self, tmp_path):
        raw_s = np.arange(0, 5400, 0.5)
        true_s = raw_s / (1 + 370e-6)
        assert errors_ms(self.track(tmp_path, raw_s, true_s), true_s).max() <= 5

    def test_samples_that_the_driver_lost_delay_nothing_after_them(self, tmp_path):
        raw_s = np.arange(0, 300, 0.5)
        true_s = raw_s + 0.4 * (raw_s >= 150)
        errors = errors_ms(self.track(tmp_path, raw_s, true_s), true_s)
        assert errors[np.abs(raw_s - 150) > 5].max() <= 5


class TestMarks:
    @settings(max_examples=15, phases=UNSHRUNK)
    @given(OFFSETS_NS, DRIFTS_PPM, st.integers(0, 20), st.sets(st.integers(0, 90), max_size=3))
    def test_marks_on_both_devices_are_enough(self, fitted, offset_ns, drift_ppm, first, missed):
        clock, marks = Clock(offset_ns, drift_ppm), operator(300)
        copies = [mark for n, mark in enumerate(marks) if n >= first and n not in missed]
        track = fitted(samples(clock, MINUTES) + logged(clock, copies), marks)
        assert track.fit.method == "marks"
        assert errors_ms(track, MINUTES).max() <= 1

    def test_a_step_between_marks_is_found(self, fitted):
        clock, marks = Clock(drift_ppm=400, steps=((150, -20),)), operator(300)
        track = fitted(samples(clock, MINUTES) + logged(clock, marks), marks)
        assert errors_ms(track, MINUTES).max() <= 1

    @pytest.mark.parametrize("after", [1, 2, 10])
    def test_a_small_step_is_found_however_few_marks_follow(self, fitted, after):
        marks = operator(300)
        at_s = marks[-after][0] - 0.1
        clock = Clock(steps=((at_s, 0.25),))
        track = fitted(samples(clock, MINUTES) + logged(clock, marks), marks)
        assert len(describe(track.fit)["steps"]) == 1
        assert errors_ms(track, MINUTES).max() <= 1

    @pytest.mark.parametrize("seed", range(8))
    def test_typed_marks_tie_though_one_is_missing_and_one_mistyped(self, tmp_path, seed):
        marks, rng = operator(60), np.random.default_rng(seed)
        typed = [(round(time_s + rng.normal(0, 0.1), 1), name) for time_s, name in marks]
        typed[3], typed[7:8] = (typed[3][0] + 0.9, typed[3][1]), []
        devices = {
            name: samples(clock, MINUTES[:300]) + [Item("marks", clock(t), n) for t, n in table]
            for name, clock, table in (("a", Clock(0), marks), ("b", Clock(-2 * 10**9), typed))
        }
        streams = GAZE, StreamInfo("marks", "events", "device")
        fit = describe(
            synchronised(write_session(tmp_path / "s", streams, **devices))["b.gaze"].fit
        )
        assert abs(fit["offset_ns"] + 2e9) <= fit["error_ns"]
        assert 20e6 < fit["error_ns"] < 200e6

    @pytest.mark.parametrize("length_s", [40, 300])
    def test_the_marks_of_another_session_tie_nothing(self, fitted, length_s):
        for seed in range(1, 6):
            readings = samples(Clock(), MINUTES[::50]) + logged(Clock(), operator(length_s, seed))
            assert not fitted(readings, operator(length_s))

    def test_evenly_spaced_marks_that_fit_in_several_places_tie_nothing(self, fitted):
        marks = [(time_s, "tick") for time_s in range(0, 300, 10)]
        assert not fitted(samples(Clock(), MINUTES) + logged(Clock(), marks[5:12]), marks)

    def test_one_mark_gives_an_offset_and_admits_that_the_rate_is_unknown(self, fitted):
        clock, marks = Clock(drift_ppm=390), [(1, "start")]
        track = fitted(samples(clock, MINUTES) + logged(clock, marks), marks)
        assert 100 < errors_ms(track, MINUTES).max() <= describe(track.fit)["error_ns"] / 1e6

    def test_imported_devices_are_tied_to_the_one_named(self, tmp_path):
        one, other, marks = Clock(0), Clock(drift_ppm=200), operator(300)
        session = write_session(
            tmp_path / "s",
            one=samples(one, MINUTES) + logged(one, marks),
            other=samples(other, MINUTES) + logged(other, marks),
        )
        timeline = synchronised(session, reference="other.device")
        assert np.abs(timeline["one.gaze"].times_ns - other(MINUTES)).max() < 1e6
        with pytest.raises(InputError, match=r'Did you mean "other\.device"'):
            synchronised(session, reference="othr.device")


class TestNoEvidence:
    def test_a_clock_that_only_looks_right_is_not_synchronised(self, fitted):
        track = fitted(samples(Clock(host_ns(0)), MINUTES), operator(300))
        assert track.nearest(host_ns(10), within_ns=None) is None
        assert describe(track.fit) == {
            "method": "none",
            **dict.fromkeys(("offset_ns", "drift_ppm", "error_ns")),
            "steps": [],
            "pieces": [],
        }

    def test_what_follows_a_restart_needs_evidence_of_its_own(self, fitted):
        before_s, after_s = MINUTES[:500], MINUTES[500:]
        track = fitted([*arriving(Clock(), before_s), Restart(), *samples(Clock(), after_s)])
        assert track.order.tolist() == list(range(500))

    def test_evidence_that_the_spec_leaves_out_is_not_used(self, fitted):
        assert not fitted(arriving(Clock()), evidence=["probes", "marks"])


@pytest.mark.parametrize("count", [1, 2, 3, 10])
def test_a_take_that_was_cut_short_is_placed(fitted, count):
    assert errors_ms(fitted(arriving(Clock(), MINUTES[:count])), MINUTES[:count]).max() <= 30


def test_time_goes_on_where_an_imported_reference_was_set_back(fitted):
    track = fitted(samples(Clock(steps=((100, -50),)), MINUTES))
    assert np.allclose(np.diff(track.times_ns), 0.2e9, atol=1e6)
