import wave

import av
import numpy as np
from pympi import Eaf

from deixis.testing.exporter import AWKWARD_TEXT, check_exporter
from deixis_exports import ElanOptions
from deixis_exports.elan import Elan
from deixis_simulator.devices import frame_number
from tests.fakes.reviewed import edit, prepared, reviewed_study


def sound_of(file):
    with wave.open(str(file)) as reader:
        return np.frombuffer(reader.readframes(reader.getnframes()), "<i2"), reader.getframerate()


def test_pympi_reads_the_tiers_with_text_as_text(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")  # it needs no FFmpeg
    check_exporter(Elan(ElanOptions()), tmp_path)
    document = Eaf(str(tmp_path / "P01-01" / "P01-01.eaf"))
    tiers = {name: document.get_annotation_data_for_tier(name) for name in document.tiers}
    assert tiers == {
        "interaction": [(0, 500, "P01-01-a"), (700, 1000, "P01-01-b")],
        "transcript": [(0, 500, AWKWARD_TEXT.replace("\x0b", " "))],
        "words": [(100, 200, "that")],
        "perspective": [(0, 500, "speaker")],
        "canonical": [(200, 240, "canonical")],
    }
    media = [each["RELATIVE_MEDIA_URL"] for each in document.get_linked_files()]
    assert media == ["./exo.mp4", "./ego.mp4", "./audio.wav"]
    assert all((tmp_path / "P01-01" / each).exists() for each in media)


def test_media_are_in_step_with_the_tiers_and_blank_between_interactions(tmp_path, cli):
    spec = reviewed_study(tmp_path / "study")
    assert cli("export", spec, "elan", "--to", tmp_path / "out").code == 0
    study, folder = prepared(spec), tmp_path / "out" / "S01-01"
    (first, second), timeline = study.interactions[:2], study.timeline("S01-01")
    spans = Eaf(str(folder / "S01-01.eaf")).get_annotation_data_for_tier("interaction")
    (_, pause_ms, _), (resumed_ms, _, _) = spans

    sound, rate_hz = sound_of(folder / "audio.wav")
    said = timeline["mic.audio"].samples(second.start_ns, second.end_ns)[:, 0]
    assert np.array_equal(sound[-len(said) :], said)
    assert abs((len(sound) - len(said)) * 1000 / rate_hz - resumed_ms) <= 1
    assert not sound[(pause_ms + 1) * rate_hz // 1000 : -len(said)].any()

    track = timeline["exo.color"]
    with av.open(folder / "exo.mp4") as container:
        frames = [(each.time, each.to_ndarray(format="rgb24")) for each in container.decode()]
    numbers = {frame_number(track.stream[i].data): i for i in range(len(track.stream))}
    lit = [(time_s, numbers[frame_number(image)]) for time_s, image in frames if image.max() > 40]
    inside = {*track.between(first.start_ns, first.end_ns)}
    inside |= {*track.between(second.start_ns, second.end_ns)}
    assert len(frames) > len(lit) >= len(inside) - 2
    for time_s, index in lit:
        assert index in inside
        assert abs(time_s - (track.times_ns[index] - first.start_ns) / 1e9) <= 1 / 4


def test_overlapping_interactions_get_a_second_tier(tmp_path, cli):
    spec = reviewed_study(tmp_path / "study")
    study = prepared(spec)
    (first, second), anchor = study.interactions[:2], study.timeline("S01-01").anchor
    edit(study, first, bounds=(anchor(first.start_ns), anchor(second.start_ns + 10**9)))
    assert cli("export", spec, "elan", "--to", tmp_path / "out").code == 0
    document = Eaf(str(tmp_path / "out" / "S01-01" / "S01-01.eaf"))
    assert document.get_annotation_data_for_tier("transcript-2")[0][2] == "cup 1 of S01"
    sound, rate_hz = sound_of(tmp_path / "out" / "S01-01" / "audio.wav")
    assert abs(len(sound) / rate_hz - (second.end_ns - first.start_ns) / 1e9) < 1e-3
