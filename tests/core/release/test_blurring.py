"""A red dot stands for a face, and a green one for a badge."""

import io
import json
import shutil
import subprocess
from dataclasses import replace

import av
import numpy as np
import pytest
from PIL import Image

from deixis import InputError, Session
from deixis.contracts.exporter import ReleasedSession, blurred_frame, blurred_parts
from deixis.contracts.sensor import Device
from deixis.contracts.synchronizer import ClockFit
from deixis.contracts.tracker import Person, Tracker
from deixis.release.depth import is_surely_depth
from deixis.release.excerpts import Source
from deixis.samples import Box
from deixis.sessions import HOST, FrameStream, Item, Mark, Packet, SessionWriter, StreamInfo
from deixis.sessions.manifest import read_manifest
from deixis.study import BlurRegion, BoxLabel, Edit, Interaction, select
from deixis_exports.clips import write_clip
from tests.fakes import trackers
from tests.fakes.sites import (
    BADGE,
    TICK_NS,
    TICKS,
    Site,
    bare,
    face_px,
    is_sharp,
)


def test_faces_are_blurred_in_video_and_infrared_and_nothing_else_is(tmp_path):
    excerpt = Site(tmp_path).excerpt()
    assert bare(excerpt) == bare(excerpt, "infrared") == set()
    assert len(bare(excerpt, "depth")) == len(bare(excerpt, at=lambda _: (30, 104))) == TICKS
    assert "array" not in {cut.kind for cut in excerpt.readings}


@pytest.mark.parametrize("unseen", [{5}, {3, 4, 5, 6, 7}])
def test_a_moving_face_stays_covered_while_the_tracker_loses_it(tmp_path, unseen):
    site = Site(tmp_path, unseen)
    assert bare(site.excerpt()) == set()


def test_a_face_is_covered_in_the_frames_that_the_tracker_does_not_ask_for(tmp_path, monkeypatch):
    monkeypatch.setattr(trackers.DotTracker, "faces_apart_ns", 3 * TICK_NS)
    assert bare(Site(tmp_path).excerpt()) == set()


def test_a_skeletons_head_is_blurred_though_the_tracker_finds_no_face(tmp_path):
    excerpt = Site(tmp_path, range(TICKS), skeleton=True).excerpt()
    assert bare(excerpt) == bare(excerpt, "infrared") == set()


def test_a_tracked_bodys_head_is_blurred_though_no_face_shows(tmp_path, monkeypatch):
    track = trackers.DotTracker.track

    def from_behind(tracker, image):
        return [replace(it, joints_px={"SHOULDER_LEFT": (0, 0)}) for it in track(tracker, image)]

    monkeypatch.setattr(trackers.DotTracker, "track", from_behind)
    monkeypatch.setattr(trackers.DotTracker, "faces", lambda _, frames: ([] for _ in frames))
    assert bare(Site(tmp_path).excerpt()) == set()


def test_only_accepted_interactions_keep_their_faces_and_a_refusal_wins(tmp_path):
    site, keep = Site(tmp_path), {"release.faces": "keep"}
    site.consent("yes")
    assert not bare(site.excerpt(keep))
    site.label(status=Edit("accepted"))
    for answer, spec, is_kept in (
        ("yes", None, True),
        ("", keep, True),
        ("", None, False),
        ("no", keep, False),
        ("ask me", keep, False),
    ):
        site.consent(answer)
        excerpt = site.excerpt(spec)
        assert len(bare(excerpt)) == TICKS * is_kept, answer
        assert ("array" in {cut.kind for cut in excerpt.readings}) == is_kept


@pytest.mark.parametrize(
    ("use", "stored", "is_kept"),
    [
        ("simulated", None, True),
        ("media", None, False),
        ("not-installed", None, False),
        ("not-installed", False, False),
        ("not-installed", True, True),
    ],
)
def test_a_camera_is_real_unless_it_is_known_to_be_simulated(tmp_path, use, stored, is_kept):
    site, session = Site(tmp_path, use=use, simulated=True), tmp_path / "sessions/P1-01"
    manifest = read_manifest(session)
    manifest.devices["cam"].simulated = stored
    manifest.save(session)
    assert bool(bare(site.excerpt())) == is_kept
    assert bool(select(site.study()).released) == is_kept  # without a review
    assert ("**simulated**" in (site.to / "DATASHEET.md").read_text()) == is_kept


def test_a_blur_over_the_target_or_the_pointing_hand_is_told_of(tmp_path, cli):
    site = Site(tmp_path)
    frame = site.study().timeline("P1-01")["cam.color"].moment(5)

    def covered(target, *regions):
        blur = tuple(BlurRegion("cam.color", each) for each in regions)
        site.label(boxes=(BoxLabel(frame, target),), blur=blur)
        study = site.study()
        return [part.what for part in blurred_parts(site.spec(), study, study.interactions[0])]

    assert covered(Box(120, 80, 150, 110)) == []
    assert covered(Box(120, 80, 150, 110), BADGE) == ["pointing hand"]
    assert covered(Box(44, 34, 56, 46)) == ["target"]
    told = cli(
        "export", tmp_path / "s.yaml", "coco", "--to", tmp_path / "e", "--plugin", trackers.__file__
    )
    assert "A blur covers the target in 1 interaction: P1-01-" in told.err
    assert (
        "| A blur covers the target | 1 interaction |" in (tmp_path / "e/DATASHEET.md").read_text()
    )


def test_the_datasheet_tells_what_a_person_made_from_what_they_only_confirmed(tmp_path):
    site = Site(tmp_path)
    frame = site.study().timeline("P1-01")["cam.color"].moment(5)
    box = BoxLabel(frame, Box(120, 80, 150, 110), source="ready", how="confirmed")
    site.label(status=Edit("accepted"), boxes=(box,))
    site.excerpt()
    text = (site.to / "DATASHEET.md").read_text()
    assert "| the `keystroke` segmenter, confirmed unchanged by a person (1) |" in text
    assert "| Box of the object | a model, confirmed unchanged by a person (1) |" in text


def test_a_reviewers_region_is_blurred_even_where_faces_are_kept(tmp_path):
    site = Site(tmp_path)
    site.consent("yes")
    site.label(status=Edit("accepted"), blur=(BlurRegion("cam.color", BADGE),))
    excerpt = site.excerpt({"prepare.tracker": None})
    assert (len(bare(excerpt)), bare(excerpt, at=lambda _: (30, 104))) == (TICKS, set())


def test_the_preview_is_the_still_that_leaves(tmp_path):
    site = Site(tmp_path)
    site.label(blur=(BlurRegion("cam.color", BADGE),))
    study = site.study()
    preview = blurred_frame(site.spec(), study, study.interactions[0], "cam.color", 5)
    assert not is_sharp(preview, face_px(5))
    assert (preview == next(iter(site.excerpt().stills[0].cut))[1]).all()


@pytest.mark.parametrize("tracker", [None, {"use": "pose", "weights": "nowhere"}])
def test_without_a_tracker_the_export_stops(tmp_path, tracker):
    site = Site(tmp_path)
    with pytest.raises(InputError, match="nothing leaves unblurred"):
        site.excerpt({"prepare.tracker": tracker})
    assert not site.to.exists()


def test_rays_and_joints_leave_as_data(tmp_path, program):
    program("ffmpeg")
    site = Site(tmp_path)
    site.excerpt(format_name="refer360")
    rows = json.loads(next(site.to.rglob("people.json")).read_text())["cam"]
    assert rows[0]["people"][0]["pointing"][:4] == pytest.approx([*face_px(0), 30, 104], abs=1)


def test_the_datasheet_counts_what_was_done_and_names_nobody_who_was_left_out(tmp_path):
    site = Site(tmp_path)
    with SessionWriter.create(tmp_path / "sessions" / "P2-01", "P2") as session:
        session.add_device("keys", Device([])).write([Mark("start", 0), Mark("end", 10**9)])
    site.label(transcript=Edit("that cup"))
    site.excerpt()
    text = (site.to / "DATASHEET.md").read_text()
    lines = {line.split("|")[1].strip(): line for line in text.splitlines() if "|" in line}
    assert "1 interaction" in next(v for k, v in lines.items() if k.startswith("Faces blurred"))
    assert "1 participant" in next(v for k, v in lines.items() if "no consent" in k)
    assert "a person (1)" in lines["Transcript"]
    assert "the `keystroke` segmenter (1)" in lines["Start and end"]
    assert "P2" not in text


def test_no_id_time_or_stamp_gives_away_a_unix_clock(tmp_path):
    site = Site(tmp_path, first_ns=1_750_000_000 * 10**9)
    excerpt = site.excerpt(stream_texts=True)
    assert "1750000000" in site.study().interactions[0].id
    handed = [excerpt.id, excerpt.start_ns, excerpt.end_ns, excerpt.canonical_ns]
    handed += [(each.id, each.time_ns, each.canonical_ns) for each in excerpt.stills]
    handed += [cut.times_ns for cut in excerpt.frames] + [list(cut) for cut in excerpt.readings]
    assert "175000000" not in repr(handed)
    assert "'age_ns': 1000000000" in repr(handed)
    assert site.excerpt().id == excerpt.id


def test_a_cameras_own_jpeg_leaves_without_its_exif(tmp_path):
    exif, file = Image.Exif(), io.BytesIO()
    exif[306] = "2025:06:15 15:06:40"
    Image.new("RGB", (32, 32)).save(file, "JPEG", exif=exif)
    with SessionWriter.create(tmp_path / "s", "P1") as session:
        camera = session.add_device("cam", Device([StreamInfo("color", "video", HOST, 10)]))
        camera.write([Item("color", 0, Packet("mjpeg", file.getvalue(), True))])
    source = Source(
        tmp_path / "s", {HOST: ClockFit.reference()}, [Interaction("a", "s", "P1", 0, 9)]
    )
    (excerpt,) = ReleasedSession("s", "P1", "train", None, None, source).excerpts()
    assert b"2025:06:15" not in next(excerpt.frames[0].files())


def test_boxes_come_back_under_ids_without_a_date(tmp_path, cli):
    site = Site(tmp_path, first_ns=1_750_000_000 * 10**9)
    site.excerpt(format_name="coco")
    file = site.to / "annotations" / "instances_default.json"
    document = json.loads(file.read_text())
    assert "175000000" not in document["images"][0]["file_name"]
    box = {"id": 1, "image_id": document["images"][0]["id"], "category_id": 1, "bbox": [1, 2, 9, 9]}
    file.write_text(json.dumps(document | {"annotations": [box]}))
    assert cli("import-boxes", tmp_path / "s.yaml", file, "--plugin", trackers.__file__).code == 0
    assert site.study().interactions[0].boxes[0].box_px == (1, 2, 10, 11)


class Brightest(Tracker):
    """Takes the brightest spot of any image for a face."""

    def track(self, image):
        y, x = np.argwhere(np.asarray(image)[..., 0] == np.max(image)).mean(0)
        face = Box(x - 15, y - 15, x + 15, y + 15)
        return [Person(face, 100, face)]


@pytest.mark.parametrize(("has_holes", "is_kept"), [(False, False), (True, True)])
def test_what_is_stored_as_depth_is_searched_unless_it_has_a_sensors_holes(
    tmp_path, monkeypatch, has_holes, is_kept
):
    monkeypatch.setattr(trackers.DotTracker, "track", Brightest.track)
    values = np.full((120, 160), 1000, np.uint16)
    values[26:55:2, 66:95] = 5500
    values[:, :10] = 0  # a picture may have a black border
    if has_holes:
        values[60::4, 20::5] = 0
    with SessionWriter.create(tmp_path / "sessions/P1-02", "P1") as session:
        camera = session.add_device("cam", Device([StreamInfo("depth", "depth", HOST, 10)]))
        camera.write([Mark("start", 0), Item("depth", 0, values), Mark("end", TICK_NS)])
    site = Site(tmp_path)
    shutil.rmtree(tmp_path / "sessions/P1-01")
    [(_, left)] = site.excerpt().frames[0]
    assert (is_sharp(left, (80, 40)), np.array_equal(left, values)) == (is_kept, is_kept)


@pytest.mark.parametrize("matrix", ["bt709", "smpte170m"])
def test_a_clip_is_decoded_once_and_keeps_its_colours(tmp_path, program, cli, monkeypatch, matrix):
    frames = np.stack([trackers.drawn(face_px(tick)) for tick in range(TICKS)])
    frames[:, 80:, :] = colour = (40, 160, 200)
    source = "-v error -f rawvideo -pix_fmt rgb24 -s 160x120 -r 10 -i -"
    form = f"-vf scale=out_color_matrix={matrix} -colorspace {matrix} -pix_fmt yuv420p -crf 10"
    command = [program("ffmpeg"), *f"{source} {form} cam.mp4".split()]
    subprocess.run(command, input=frames.tobytes(), cwd=tmp_path, check=True)
    (tmp_path / "m.csv").write_text("time,name\n0,start\n1.2,end\n")
    site, session = Site(tmp_path), tmp_path / "sessions/P1-01"
    shutil.rmtree(session)
    cli("import", tmp_path / "cam.mp4", tmp_path / "m.csv", "--to", session, "--participant", "P1")
    excerpt, decoded, decode = site.excerpt(), [], FrameStream._frames

    def counted(stream, indices):
        decoded.extend(indices)
        return decode(stream, indices)

    shutil.rmtree(next(tmp_path.glob(".deixis/participant-*")) / "faces", ignore_errors=True)
    monkeypatch.setattr(FrameStream, "_frames", counted)
    write_clip(excerpt.frames[0], excerpt.start_ns, tmp_path / "out.mp4", crf=10)
    assert decoded == list(range(TICKS))
    with av.open(tmp_path / "out.mp4") as clip:
        left = [frame.to_ndarray(format="rgb24") for frame in clip.decode(video=0)]
    assert [each[face_px(tick)[::-1]][0] < 210 for tick, each in enumerate(left)] == [True] * TICKS
    assert left[0][100, 80].tolist() == pytest.approx(colour, abs=4)


def test_a_real_sensors_depth_is_told_from_a_photo_with_dead_pixels(tmp_path, shared):
    depth = np.asarray(Image.open(min((shared / "pointing/rgbd/depth").iterdir())))
    photo = 16 * np.asarray(Image.open(shared / "pointing/rgbd/color/00000.jpg").convert("L"), "u2")
    photo[depth == 0] = 0
    streams = [StreamInfo(name, "depth", HOST, 10) for name in ("depth", "photo")]
    with SessionWriter.create(tmp_path / "s", "P1") as session:
        session.add_device("cam", Device(streams)).write(
            [Item("depth", 0, depth), Item("photo", 0, photo)]
        )
    stored = Session(tmp_path / "s").streams
    assert [is_surely_depth(stored[f"cam.{name}"]) for name in ("depth", "photo")] == [True, False]
