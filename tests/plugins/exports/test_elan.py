import subprocess
import wave

import av
import numpy as np
import pytest
from pympi import Eaf

import deixis
from deixis.release.exporting import export
from deixis.spec import load_spec
from deixis.testing.exporter import AWKWARD_TEXT, check_exporter
from deixis_exports import ElanOptions
from deixis_exports.elan import Elan
from deixis_simulator.devices import frame_number
from tests.fakes import trackers
from tests.fakes.media import write_media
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
        "interaction": [(100, 600, "P01-01-a"), (800, 1100, "P01-01-b")],
        "transcript": [(100, 600, AWKWARD_TEXT.replace("\x0b", " "))],
        "words": [(200, 300, "that")],
        "perspective": [(100, 600, "speaker")],
        "canonical": [(300, 340, "canonical")],
        "gesture": [],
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
        assert abs(time_s - (track.times_ns[index] - track.times_ns[0]) / 1e9) <= 1 / 4


def test_overlapping_interactions_get_a_second_tier(tmp_path, cli):
    spec = reviewed_study(tmp_path / "study")
    study = prepared(spec)
    (first, second), anchor = study.interactions[:2], study.timeline("S01-01").anchor
    edit(study, first, bounds=(anchor(first.start_ns), anchor(second.start_ns + 10**9)))
    assert cli("export", spec, "elan", "--to", tmp_path / "out").code == 0
    document = Eaf(str(tmp_path / "out" / "S01-01" / "S01-01.eaf"))
    assert document.get_annotation_data_for_tier("transcript-2")[0][2] == "cup 1 of S01"
    sound, rate_hz = sound_of(tmp_path / "out" / "S01-01" / "audio.wav")
    filmed_ns = second.end_ns - study.timeline("S01-01")["exo.color"].times_ns[0]
    assert abs(len(sound) / rate_hz - filmed_ns / 1e9) < 1e-3


def test_its_times_are_the_recordings_so_it_can_be_imported_as_marks(tmp_path, cli):
    film, marks = write_media(tmp_path / "cam.mp4", range(100)), tmp_path / "marks.csv"
    marks.write_text("time,name\n2.5,start\n3,canonical\n3.5,end\n")
    deixis.import_paths([film, marks], tmp_path / "sessions" / "s", "P01")
    (tmp_path / "participants.csv").write_text("id,release_consent\nP01,yes\n")
    spec = tmp_path / "spec.yaml"
    spec.write_text(
        "prepare: {transcriber: null, tracker: null}\n"
        "release: {faces: keep}\n"
        "executor: {workers: 1}\n"
    )
    study = prepared(spec)
    edit(study, study.interactions[0], status="accepted")
    assert cli("export", spec, "elan", "--to", tmp_path / "out").code == 0
    document = tmp_path / "out" / "s" / "s.eaf"
    assert Eaf(document).get_annotation_data_for_tier("interaction")[0][:2] == (2500, 3500)
    for number, video in enumerate([film, document.with_name("cam.mp4")]):
        deixis.import_paths([video, document], tmp_path / f"again{number}", "P01")
        again = deixis.Session(tmp_path / f"again{number}").streams["cam.marks"]
        assert [item.time_ns / 1e9 for item in again] == pytest.approx([2.5, 3, 3.5])


@pytest.mark.parametrize("matrix", ["bt709", "smpte170m"])
def test_a_video_that_begins_with_black_keeps_its_colours(tmp_path, cli, program, matrix):
    source = "-v error -f lavfi -i color=0x28a0c8:size=64x48:rate=10:duration=2,format=rgb24"
    form = f"-vf scale=out_color_matrix={matrix} -colorspace {matrix} -pix_fmt yuv420p cam.mp4"
    subprocess.run([program("ffmpeg"), *f"{source} {form}".split()], cwd=tmp_path, check=True)
    (tmp_path / "m.csv").write_text("time,name\n1,start\n2,end\n")
    (tmp_path / "participants.csv").write_text("id,release_consent\nP1,yes\n")
    (tmp_path / "s.yaml").write_text("prepare: {tracker: dots, transcriber: null}")
    files, session = (tmp_path / "cam.mp4", tmp_path / "m.csv"), tmp_path / "sessions/P1-01"
    cli("import", *files, "--to", session, "--participant", "P1")
    spec = load_spec(tmp_path / "s.yaml", plugins=[trackers])
    export(spec, spec.registry.part("exporter", "elan"), tmp_path / "out", unreviewed=True)
    with av.open(next((tmp_path / "out").rglob("*.mp4"))) as video:
        pixels = [
            frame.to_ndarray(format="rgb24")[9, 9].tolist() for frame in video.decode(video=0)
        ]
    assert pixels[5] == pytest.approx((0, 0, 0), abs=2)
    assert pixels[15] == pytest.approx((0x28, 0xA0, 0xC8), abs=4)
