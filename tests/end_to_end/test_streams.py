"""Simulated tasks in which only a further stream tells on which side the object is."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import deixis
from deixis.contracts.sensor import Take
from deixis.contracts.transcriber import Transcriber, Transcript
from deixis.live.loop import answer_live
from deixis.live.replay import replay
from deixis.samples.streams import Series
from deixis.sessions import SessionWriter
from deixis.testing.head import check_head
from deixis.testing.residual import check_residual
from deixis_simulator import SimulatedOptions
from deixis_simulator.rig import SimulatedRig
from tests.fakes import counting_plugin, streams_plugin
from tests.fakes.reviewed import draw, prepared, reviewed_study, samples_of
from tests.fakes.simulated import synchronizer
from tests.fakes.streams_plugin import SIDES, Turning, add_pose

EXAMPLE = Path(__file__).parents[2] / "examples/robot-pose/src"
PLUGINS = [counting_plugin.__file__, streams_plugin.__file__]
FLAGS = [word for plugin in PLUGINS for word in ("--plugin", plugin)]
SPEC = """
prepare: {transcriber: null, tracker: null}
data: {use: sessions, streams: {base.pose: {before_s: 0.4, steps: 3}}}
model: {backbone: apart, residual: none, head: side}
train: {epochs: 8, batch_size: 4, lr: 0.02}
executor: {workers: 1}
reporters: []
"""


class Silent(Transcriber):
    def transcribe(self, clips):
        return [Transcript("")]


def record(folder, participant, count, device="base"):
    streams = ("exo.color", "mic.audio", "marks")
    rig = SimulatedRig(SimulatedOptions(light=True, fps=4, interactions=count, streams=streams))
    opened = rig.open(Take(f"{participant}-01", participant, "rig", realtime=False))
    path = folder / f"sessions/{participant}-01"
    with SessionWriter.create(path, participant, simulated=True) as session:
        writer, marks = session.add_device("rig", opened), []
        rig.start()
        while (readings := rig.read()) is not None:
            writer.write(readings)
            marks += [it.time_ns for it in readings if "canonical" in map(str, it[:3:2])]
        return add_pose(session, device, marks, participant)


def study_of(folder, *sessions):
    sides = [side for session in sessions for side in record(folder, *session)]
    (spec := folder / "pipeline.yaml").write_text(SPEC)
    study = prepared(spec)
    for interaction, side in zip(list(study.interactions), sides, strict=True):
        draw(study, interaction, SIDES[side].scaled(64, 48))
    return spec


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    return study_of(tmp_path_factory.mktemp("poses"), ("S01", 12), ("S04", 4), ("S05", 12))


@pytest.fixture(scope="module")
def run(spec):
    return deixis.run(spec, plugins=PLUGINS)


def outcome(run):
    """The score, the model's folder and the test predictions of a run of one cell."""
    [result] = json.loads((run.out / "results.json").read_text())
    lines = (run.out / result["predictions"]).read_text().splitlines()
    return result["metrics"]["iou50"], run.out / result["model"], list(map(json.loads, lines))


def test_a_head_solves_the_task_with_the_stream_and_is_at_chance_without(spec, run, tmp_path):
    without = deixis.run(spec, tmp_path, plugins=PLUGINS, overrides={"data.streams": None})
    assert outcome(run)[0] >= 90
    assert 25 <= outcome(without)[0] <= 75


def test_predict_and_evaluate_give_the_runs_answers(spec, run, cli):
    score, folder, expected = outcome(run)
    model = deixis.load(folder, plugins=PLUGINS)
    for sample, row in zip(run.data[0].test, expected, strict=True):
        streams = {name: each.load() for name, each in sample.streams.items()}
        found = model.predict(sample.image.path, sample.text, streams=streams)
        assert [*found.box, found.score] == pytest.approx([*row["box"], row["score"]], abs=0.01)
    assert (
        json.loads(cli("evaluate", folder, spec, "--json", *FLAGS).out)["metrics"]["iou50"] == score
    )
    other = cli(
        "evaluate",
        folder,
        spec,
        "--set",
        "data.streams={base.pose: {before_s: 1, steps: 3}}",
        *FLAGS,
    )
    assert "the model takes base.pose with" in other.err


def test_live_gives_the_runs_answers(spec, run):
    _, folder, expected = outcome(run)
    model, session, told = deixis.load(folder, plugins=PLUGINS), spec.parent / "sessions/S05-01", []
    feed = replay(session, synchronizer(), realtime=False, also=["base.pose"])
    answer_live(feed, model, Silent(), told.append)
    assert np.allclose([it["box"] for it in told], [row["box"] for row in expected], atol=0.01)
    with pytest.raises(deixis.InputError, match=r'needs the stream "base\.pose"'):
        answer_live(replay(session, synchronizer()), model, Silent(), told.append)


def test_the_tutorials_head_learns_from_the_pose(spec, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE)
    from deixis_robot_pose.head import PoseHead

    shapes = {"base.pose.position_m": (2, 3), "base.pose.orientation_xyzw": (2, 4)}
    check_head(lambda widths: PoseHead(None, widths), streams=shapes)
    plugins = [*PLUGINS, EXAMPLE / "deixis_robot_pose/__init__.py"]
    changes = {"model.head": "pose-box", "train.epochs": 15, "train.lr": 0.005}
    assert outcome(deixis.run(spec, tmp_path, plugins=plugins, overrides=changes))[0] >= 90
    with pytest.raises(deixis.InputError, match=r'"pose-box" needs the stream "base\.pose"'):
        deixis.run(spec, tmp_path, plugins=plugins, overrides=changes | {"data.streams": []})


def test_a_stream_that_some_sessions_lack_is_named_with_them(tmp_path):
    spec = study_of(tmp_path, ("S01", 1), ("S04", 1, "other"))
    for streams, message in (
        ("base.pose", r'"base\.pose" is missing.* in S04-01\.'),
        ("base.pos", r'no session has a stream "base\.pos".*base\.pose'),
        ("rig.marks", r"rig\.marks has no numbers"),
    ):
        with pytest.raises(deixis.InputError, match=message):
            deixis.run(spec, plugins=PLUGINS, overrides={"data.streams": streams})


def test_each_kind_of_stream_has_the_documented_arrays(tmp_path):
    spec = reviewed_study(tmp_path)
    study = prepared(spec)
    draw(study, interaction := study.interactions[0], SIDES[0].scaled(64, 48))
    windows = {"exo.depth": {"size_px": [64, 48]}, "exo.skeleton": None, "ego.gaze": {}}
    windows |= {"exo.color": {"before_s": 30, "steps": 2}, "mic.audio": {"before_s": 0.5}}
    sample = samples_of(spec, {"use": "sessions", "streams": windows})[0]
    arrays = {name: each.load() for name, each in sample.streams.items()}
    timeline = study.timeline(interaction.session)
    color, sound = timeline["exo.color"], timeline["mic.audio"]
    at_ns = int(color.times_ns[color.nearest(interaction.canonical_ns[0])])
    depth, gaze, bodies = (
        timeline[name].stream[timeline[name].nearest(at_ns)].data
        for name in ("exo.depth", "ego.gaze", "exo.skeleton")
    )
    assert np.array_equal(np.nan_to_num(arrays["exo.depth"]), [depth])
    assert arrays["ego.gaze.x_px"] == pytest.approx([gaze.x_px])
    joints = arrays["exo.skeleton.joints_mm"]
    assert any(np.array_equal(joints[0, 0], body.joints_mm) for body in bodies)
    assert joints.shape == (1, 6, 32, 3)
    assert np.isnan(joints[0, len(bodies) :]).all()
    assert arrays["exo.color"].shape == (2, 224, 224, 3)
    assert np.isnan(arrays["exo.color"]).mean(axis=(1, 2, 3)).tolist() == [1, 0]
    heard = sound.samples(at_ns - 5 * 10**8, at_ns) / 32768
    assert arrays["mic.audio"].shape == heard.shape
    assert np.nanstd(arrays["mic.audio"]) == pytest.approx(heard.std(), rel=0.02)


def table_of(folder, cells, **sections):
    """One image and text throughout; row n's object is on side n mod 2."""
    rows = [["image", "text", "x1", "y1", "x2", "y2", "split", "turn"]]
    for number, cell in enumerate(cells):
        split = ("train", "train", "val", "test")[number // 2 % 4]
        Image.new("RGB", (20, 20), (len(split), 0, 0)).save(folder / f"{split}.png")
        rows.append([f"{split}.png", "it", *SIDES[number % 2].scaled(20, 20), split, cell])
    with (folder / "rows.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    data = {"use": "table", "path": "rows.csv", "streams": "turn"}
    train = {"epochs": 5, "batch_size": 4, "lr": 0.05}
    spec = {"data": data, "train": train, "reporters": [], "executor": {"workers": 1}}
    (folder / "spec.yaml").write_text(json.dumps(spec | sections))
    return folder / "spec.yaml"


@pytest.mark.parametrize(
    "model",
    [
        {"backbone": "apart", "residual": "turning"},
        {"backbone": "turned-apart"},
        {"backbone": "turned-together"},
    ],
)
def test_a_tables_column_reaches_a_residual_and_a_backbone(tmp_path, cli, model):
    model = {"residual": "none", "head": "features-only", **model}
    spec = table_of(tmp_path, ["-2", "2,5"] * 8, model=model)
    score, folder, expected = outcome(deixis.run(spec, plugins=PLUGINS))
    assert score == 100
    ask = ("predict", folder, "--image", tmp_path / "test.png", "--text", "it", "--json", *FLAGS)
    for turn, row in zip((-2, 2.5), expected, strict=False):
        assert json.loads(cli(*ask, "--stream", f"turn={turn}").out)["box"] == row["box"]
    for given, message in (
        ([], 'needs the stream "turn"'),
        (["--stream", "turn=1,2,3"], "has the shape (3), and the model needs (1)"),
        (["--stream", "tunr=1"], 'Did you mean "turn"'),
    ):
        finished = cli(*ask, *given)
        assert (finished.code, message in finished.err) == (2, True), finished.err


def test_a_residual_that_reads_streams_can_be_checked():
    check_residual(lambda widths: Turning(None, widths), streams={"turn": (1,)})


def test_cells_are_lists_files_or_empty_and_are_padded_and_masked(tmp_path):
    from deixis.learn.streams import batched

    np.save(tmp_path / "cloud.npy", np.ones((2000, 2)))
    Image.fromarray(np.array([[0, 900]], np.uint16)).save(tmp_path / "depth.png")
    spec = table_of(tmp_path, ["[[1, 2], [3, 4]]", "depth.png", "", "cloud.npy"] * 2)
    [data] = deixis.run(spec, until="samples").data
    turn = batched([sample.streams for sample in data.train])["turn"]
    assert turn.values.shape == (4, 1, 2000, 2)
    assert turn.mask.sum(dim=(1, 2, 3)).tolist() == [4, 1, 0, 4000]
    assert turn.values.sum(dim=(1, 2, 3)).tolist() == [10, 900, 0, 4000]
    assert data.train[0].streams["turn"] == Series.of([[[1, 2], [3, 4]]])
    with pytest.raises(deixis.InputError, match=r'rows\.csv:3: turn: "gone\.npy" is neither'):
        deixis.run(table_of(tmp_path, ["1", "gone.npy"] * 4), until="samples")
