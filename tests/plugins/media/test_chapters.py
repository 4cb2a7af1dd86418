import subprocess

import numpy as np
import pytest

from deixis import InputError, Session, import_paths
from deixis.samples import Box
from deixis.study import BoxLabel, Label
from tests.fakes.media import beep, number_of, write_media
from tests.fakes.reviewed import prepared

S = 10**9


def chapters(folder, names, first=0):
    """Of 2 s each, with a beep after 1 s. The frames' numbers run on."""
    folder.mkdir(exist_ok=True)
    return [
        write_media(
            folder / name, range(50), beep(1, 2), "mjpeg", "pcm_s16le", shift=first + 50 * n
        )
        for n, name in enumerate(names)
    ]


def add(tmp_path, *paths, **options):
    return import_paths(paths, tmp_path / "s", "P01", options={"media": options})


def assert_one_take(session, device, count, first=0):
    video, audio = (session.streams[f"{device}.{name}"] for name in ("video", "audio"))
    assert [number_of(item.data) - first for item in video] == list(range(50 * count))
    assert video.times_ns.tolist() == [n * S // 25 for n in range(50 * count)]
    assert np.array_equal(audio.span(0, 2 * count * S), np.tile(beep(1, 2), (count, 1)))
    assert [problem for stream in session.all_streams for problem in stream.verify()] == []


@pytest.mark.parametrize(
    "names", [["GX010042.MOV", "GX020042.MOV", "GX030042.MOV"], ["GOPR0042.mov", "GP010042.mov"]]
)
@pytest.mark.parametrize("at_once", [True, False])
def test_a_gopros_chapters_are_one_camera_and_are_stored_once(tmp_path, names, at_once):
    files = chapters(tmp_path, names)
    for paths in [files[::-1]] if at_once else [[file] for file in files]:
        assert add(tmp_path, *paths).lacks == []
    assert_one_take(Session(tmp_path / "s"), files[0].stem, len(names))
    assert len(list(tmp_path.glob("s/streams/*/part-*"))) == len(names)
    assert add(tmp_path, *files).skipped == files


def test_two_gopros_that_number_alike_stay_apart(tmp_path):
    names = ["GX010001.MOV", "GX020001.MOV"]
    add(tmp_path, *chapters(tmp_path / "a", names), *chapters(tmp_path / "b", names, 100))
    assert_one_take(Session(tmp_path / "s"), "GX010001", 2)
    assert_one_take(Session(tmp_path / "s"), "GX010001-2", 2, 100)


def test_a_missing_chapter_is_named(tmp_path):
    report = add(tmp_path, *chapters(tmp_path, ["GH010001.MOV", "GH030001.MOV"]))
    assert report.devices == ["GH010001", "GH030001"]
    assert "the chapter before it is missing" in report.lacks[0]


def test_other_files_join_when_told_to(tmp_path, capsys):
    files = chapters(tmp_path, ["DJI_0007.MOV", "DJI_0008.MOV", "DJI_0009.MOV"])
    assert len(import_paths(files[:2], tmp_path / "apart", "P01").devices) == 2
    assert "media.chapters=true" in capsys.readouterr().err
    add(tmp_path, *files[:2], chapters=True)
    add(tmp_path, files[2], chapters=True, name="DJI_0007")
    assert_one_take(Session(tmp_path / "s"), "DJI_0007", 3)


def test_a_camcorders_files_join_by_their_timestamps(tmp_path, program):
    whole = write_media(tmp_path / "whole.mkv", range(96), beep(3, 3.84))
    cut = ["-c", "copy", "-f", "segment", "-segment_time", "1.8", "-segment_format", "mpegts"]
    subprocess.run([program("ffmpeg"), "-i", whole, *cut, tmp_path / "%05d.MTS"], check=True)
    assert set(add(tmp_path, *sorted(tmp_path.glob("*.MTS"))).devices) == {"00000"}
    video, audio = Session(tmp_path / "s").streams.values()
    assert [number_of(item.data) for item in video] == list(range(96))
    heard = audio.span(video.times_ns[70], video.times_ns[80])
    assert np.argmax(np.abs(heard) > 4000) / 16_000 == pytest.approx(0.2, abs=0.005)


def test_a_file_with_other_tracks_is_no_chapter(tmp_path):
    files = [
        *chapters(tmp_path, ["a.mov"]),
        write_media(tmp_path / "b.flac", (), beep(0), audio="flac"),
    ]
    with pytest.raises(InputError, match="their tracks differ"):
        add(tmp_path, *files, chapters=True)


def test_marks_count_from_the_chapter_that_they_come_with(tmp_path):
    first, second = chapters(tmp_path, ["GX010042.MOV", "GX020042.MOV"])

    def marked(start_s, *files):
        (tmp_path / "m.csv").write_text(f"time,name\n{start_s},start\n{start_s + 1},end\n")
        add(tmp_path, *files, tmp_path / "m.csv")
        return (Session(tmp_path / "s").streams["GX010042.marks"].times_ns / S).tolist()

    assert marked(0.5, first) == [0.5, 1.5]
    assert marked(0.5, second) == [0.5, 1.5, 2.5, 3.5]
    assert marked(0.25, first) == [0.25, 1.25, 2.5, 3.5]
    assert marked(1.5) == [1.5, 2.5]


def test_a_box_outlasts_the_import_of_a_further_chapter(tmp_path):
    first, second = chapters(tmp_path, ["GX010042.MOV", "GX020042.MOV"])
    (tmp_path / "m.csv").write_text("time,name\n0.5,start\n1,canonical\n1.5,end\n")
    (spec := tmp_path / "spec.yaml").write_text("prepare: {transcriber: null}")
    import_paths([first, tmp_path / "m.csv"], tmp_path / "sessions" / "s", "P01")
    study = prepared(spec)
    moment = study.timeline("s")["GX010042.video"].moment(25)
    study.save(study.interactions[0].id, Label(boxes=(BoxLabel(moment, Box(1, 2, 9, 9)),)))
    import_paths([second], tmp_path / "sessions" / "s", "P01")
    assert [box.box_px for box in prepared(spec).interactions[0].boxes] == [(1, 2, 9, 9)]
