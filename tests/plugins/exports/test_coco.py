import json
import zipfile
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

from deixis import import_paths
from deixis.samples import Box
from deixis.testing.exporter import AWKWARD_TEXT, check_exporter
from deixis_exports import CocoOptions
from deixis_exports.coco import Coco
from tests.fakes.media import jpeg
from tests.fakes.reviewed import all_bytes, draw, edit, prepared, reviewed_study, samples_of
from tests.fakes.simulated import small_study

ANNOTATIONS = "annotations/instances_default.json"


@pytest.fixture
def spec(tmp_path):
    return small_study(tmp_path / "study", ["S01"], labels=False)


@pytest.fixture
def send(cli, tmp_path):
    def export(spec, *settings, name="sent"):
        flags = [part for each in settings for part in ("--set", f"coco.{each}")]
        assert cli("export", spec, "coco", "--to", tmp_path / name, *flags).code == 0
        return json.loads((tmp_path / name / ANNOTATIONS).read_text())

    return export


@pytest.fixture
def take_back(cli, tmp_path):
    def import_boxes(spec, document, *flags):
        (tmp_path / "back.json").write_text(json.dumps(document))
        return cli("import-boxes", spec, tmp_path / "back.json", *flags)

    return import_boxes


def annotated(sent, rename="{}"):
    """As a tool returns it: renumbered, in another order, with the box (n, 2, n + 10, 22)."""
    images = [
        {"id": n, "file_name": rename.format(each["file_name"]), "width": 64, "height": 48}
        for n, each in enumerate(sent["images"])
    ]
    boxes = [
        {"id": n, "image_id": n, "bbox": [n, 2, 10, 20], "attributes": {"rotation": 0.0}}
        for n in range(len(images))
    ]
    return {"images": images[::-1], "annotations": boxes}


def boxes(spec):
    return [(b.box_px, b.by) for each in prepared(spec).interactions for b in each.boxes]


def test_pycocotools_reads_it(tmp_path):
    check_exporter(Coco(CocoOptions()), tmp_path)
    coco = COCO(tmp_path / ANNOTATIONS)
    exo, ego = coco.loadImgs(coco.getImgIds())
    assert exo["caption"] == AWKWARD_TEXT
    assert [each["bbox"] for each in coco.loadAnns(coco.getAnnIds(exo["id"]))] == [[4, 2, 16, 12]]
    assert coco.getAnnIds(ego["id"]) == []
    for image in (exo, ego):
        size_px = Image.open(tmp_path / "images" / image["file_name"]).size
        assert size_px == (image["width"], image["height"])
    assert (tmp_path / "images/related_images/P01-01-a-exo.color-300_jpg/transcript.png").exists()


def test_ids_are_those_of_training_and_outlast_the_loss_of_others(tmp_path, send):
    spec = reviewed_study(tmp_path / "study")
    before = send(spec, "views=[exo]")["images"]
    assert [each["file_name"] for each in before] == [f"{s.id}.jpg" for s in samples_of(spec)]
    study = prepared(spec)
    edit(study, study.interactions[0], status="rejected")
    assert send(spec, "views=[exo]", name="again")["images"] == before[1:]


@pytest.mark.parametrize(
    "rename", ["{}", "images\\1/90fbb0c7-{}", "images/0a1b2c3d__90fbb0c7-{}", "/data/?d={}"]
)
def test_boxes_come_back_to_their_frames_and_train(spec, send, take_back, rename):
    sent = send(spec, "views=[exo]")
    assert "Boxes taken: 2." in take_back(spec, annotated(sent, rename)).out
    assert {f"{each.id}.jpg": each.box for each in samples_of(spec)} == {
        image["file_name"]: (n, 2, n + 10, 22) for n, image in enumerate(sent["images"])
    }
    assert {by for _, by in boxes(spec)} == {"person"}
    assert "taken: 0. Unchanged: 2." in take_back(spec, annotated(sent, rename)).out


def test_a_box_that_was_trimmed_to_the_image_is_unchanged_the_second_time(spec, send, take_back):
    document = annotated(send(spec, "views=[exo]"))
    document["annotations"][0]["bbox"] = [50, 2, 15, 20]
    take_back(spec, document)
    assert "taken: 0. Unchanged: 2." in take_back(spec, document).out


def test_cvats_zip_is_taken_as_it_is(spec, send, cli, tmp_path):
    with zipfile.ZipFile(tmp_path / "job.zip", "w") as archive:
        archive.writestr(ANNOTATIONS, json.dumps(annotated(send(spec))))
    assert "Boxes taken: 4." in cli("import-boxes", spec, tmp_path / "job.zip").out


def test_roboflows_renamed_images_and_outlines_come_back(spec, send, cli, tmp_path):
    document = annotated(send(spec, "views=[exo]"))
    for image in document["images"]:
        stem = image["file_name"].removesuffix(".jpg").replace(".", "-")
        image["file_name"] = f"{stem}_jpg.rf.{'0a' * 16}.jpg"
    document["annotations"][1] |= {"bbox": [], "segmentation": [[5, 9, 30, 4, 12, 40]]}
    with zipfile.ZipFile(tmp_path / "v1.zip", "w") as archive:
        archive.writestr("train/_annotations.coco.json", json.dumps(document))
    assert cli("import-boxes", spec, tmp_path / "v1.zip").code == 0
    assert boxes(spec) == [((0, 2, 10, 22), "person"), ((5, 4, 30, 40), "person")]


def test_a_polygon_gives_its_bounds_and_a_brush_is_named(spec, send, take_back, tmp_path):
    send(spec, "views=[exo]")
    tasks = json.loads((tmp_path / "sent/label-studio/tasks.json").read_text())
    shapes = {"polygonlabels": {"points": [[25, 75], [75, 50], [50, 60]]}, "brushlabels": {}}
    for task, (shape, value) in zip(tasks, shapes.items(), strict=True):
        result = {"type": shape, "original_width": 64, "original_height": 48, "value": value}
        task["annotations"] = [{"result": [result]}]
    assert "it has a brush" in take_back(spec, tasks, "--skip-faulty").out
    assert boxes(spec) == [((16, 24, 48, 36), "person")]


@pytest.mark.parametrize(
    ("filler", "count"), [(b"{},", 6_000_000), (b" " * 1000, 270_000)], ids=["values", "bytes"]
)
def test_a_zip_that_unpacks_past_the_limit_is_refused(cli, tmp_path, filler, count):
    (tmp_path / "spec.yaml").write_text("{}")
    with (
        zipfile.ZipFile(tmp_path / "b.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open(ANNOTATIONS, "w") as member,
    ):
        member.writelines([b"[", *[filler * 1000] * (count // 1000), b"{}]"])
    finished = cli("import-boxes", tmp_path / "spec.yaml", tmp_path / "b.zip")
    assert (finished.code, "Export it in parts" in finished.err) == (2, True)


def test_label_studios_own_json_comes_back(spec, send, take_back, tmp_path):
    send(spec, "views=[exo]")
    done, skipped = tasks = json.loads((tmp_path / "sent/label-studio/tasks.json").read_text())
    value = {"x": 25, "y": 50, "width": 50, "height": 25, "rotation": 0}
    result = {"type": "rectanglelabels", "original_width": 64, "original_height": 48}
    work = {"result": [result | {"value": value}]}
    done["annotations"] = [work]
    skipped |= {"annotations": [work | {"was_cancelled": True}], "predictions": [work]}
    assert "Images with no box: 1." in take_back(spec, tasks).out
    assert boxes(spec) == [((16, 24, 48, 36), "person")]


def test_boxes_that_come_back_untouched_keep_their_author(tmp_path, send, take_back):
    spec = reviewed_study(tmp_path / "study")
    sent, labels = send(spec), all_bytes(spec.parent / "labels")
    tasks = json.loads((tmp_path / "sent/label-studio/tasks.json").read_text())
    for document in (sent, tasks):
        assert "taken: 0. Unchanged: 12." in take_back(spec, document).out
    assert all_bytes(spec.parent / "labels") == labels


def test_proposals_are_not_sent_and_a_persons_box_is_kept(spec, send, take_back):
    study = prepared(spec)
    draw(study, study.interactions[0], Box(5, 5, 9, 9), by="model")
    draw(study, study.interactions[1], Box(6, 6, 9, 9))
    sent = send(spec, "views=[exo]")
    assert [each["bbox"] for each in sent["annotations"]] == [[6, 6, 3, 3]]
    assert send(spec, "views=[exo]", "unlabelled=true", name="b")["images"] == sent["images"][:1]
    assert "earlier box was kept" in take_back(spec, annotated(sent)).out
    assert boxes(spec) == [((0, 2, 10, 22), "person"), ((6, 6, 9, 9), "person")]
    take_back(spec, annotated(sent), "--replace")
    assert boxes(spec)[1] == ((1, 2, 11, 22), "person")


@pytest.mark.parametrize(
    ("part", "change", "message"),
    [
        ("images", {"file_name": "frame_000001.jpg"}, "no canonical frame has this id"),
        ("images", {"width": 32, "height": 24}, "resized from 64x48 to 32x24"),
        ("images", {"width": None}, "size isn't given"),
        ("annotations", {"bbox": [60, 2, 30, 20]}, "outside the 64x48 image"),
        ("annotations", {"bbox": [0.1, 0.1, 0.3, 0.3]}, "less than a pixel"),
        ("annotations", {"attributes": {"rotation": 30}}, "rotated"),
    ],
)
def test_what_does_not_fit_is_reported(spec, send, take_back, part, change, message):
    document = annotated(send(spec, "views=[exo]"))
    document[part][0] |= change
    finished = take_back(spec, document)
    assert (finished.code, message in finished.err, boxes(spec)) == (2, True, [])
    finished = take_back(spec, document, "--skip-faulty")
    assert (finished.code, message in finished.out, len(boxes(spec))) == (0, True, 1)


def test_of_two_boxes_on_an_image_neither_is_chosen(spec, send, take_back):
    document = annotated(send(spec))
    document["annotations"][1]["image_id"] = 0
    assert "it has 2 boxes" in take_back(spec, document).err


def test_a_box_is_not_moved_to_a_new_canonical_frame(spec, send, take_back):
    document, study = annotated(send(spec, "views=[exo]")), prepared(spec)
    first = study.interactions[0]
    edit(study, first, canonical=(study.timeline(first.session).anchor(first.start_ns + 10**8),))
    assert "canonical moment has changed" in take_back(spec, document).err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"<annotations/>", "not JSON"),
        (b"\xff\xd8\xff", "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b"[]", "lists no image"),
        (b'{"images": []}', "annotations: this key is required"),
        (b'{"images": [], "annotations": [{"image_id": 1, "bbox": [1, 2, 3, NaN]}]}', "bbox.3"),
        (
            b'{"images": [], "annotations": [{"image_id": 1, "bbox": [1, 2, 3, 4]}]}',
            "unknown image",
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_of_another_kind_is_refused(cli, tmp_path, content, message):
    (tmp_path / "spec.yaml").write_text("{}")
    (tmp_path / "back").write_bytes(content)
    finished = cli("import-boxes", tmp_path / "spec.yaml", tmp_path / "back")
    assert (finished.code, message in finished.err) == (2, True)


@pytest.mark.usefixtures("pose_weights")
def test_a_box_on_a_frame_at_its_own_size_lands_on_the_fitted_frame(tmp_path, send, take_back):
    with av.open(tmp_path / "a.mkv", "w") as file:
        track = file.add_mux_stream("mjpeg", 2, width=64, height=48)
        for number, shape in enumerate([(48, 64, 3)] * 2 + [(96, 64, 3)] * 4):
            packet = av.Packet(jpeg(np.zeros(shape, np.uint8)))
            packet.stream, packet.time_base, packet.is_keyframe = track, Fraction(1, 2), True
            packet.pts = packet.dts = number
            file.mux(packet)
    (tmp_path / "m.csv").write_text("time,name\n1,start\n1.5,canonical\n2,end\n")
    (tmp_path / "participants.csv").write_text("id,release_consent\nP1,yes\n")
    (spec := tmp_path / "spec.yaml").write_text("prepare: {transcriber: null}")
    import_paths([tmp_path / "a.mkv", tmp_path / "m.csv"], tmp_path / "sessions" / "s", "P1")
    document = annotated(sent := send(spec))
    assert (sent["images"][0]["width"], sent["images"][0]["height"]) == (64, 48)
    document["images"][0] |= {"width": 64, "height": 96}
    assert take_back(spec, document).code == 0
    assert boxes(spec) == [((16, 1, 21, 11), "person")]
