import shutil
import signal
import subprocess
import sys
from collections import namedtuple

import pytest
from PIL import Image

import deixis
from deixis import InputError

SWEEP = {"sweep.model.residual": ["none", "mures"], "sweep.train.seed": [1, 2]}


def weights(run):
    return [(result.model / "weights.safetensors").read_bytes() for result in run.results]


def test_each_distinct_image_and_text_is_encoded_once_for_all_cells(bench):
    assert len(bench.run(SWEEP).results) == 4
    assert bench.work() == {"load": 1, "image": 12, "text": 2}


def test_a_joint_backbone_encodes_each_pair_once(bench):
    bench.run({"model.backbone": "together", "sweep.train.seed": [1, 2]})
    assert bench.work() == {"pair": 24}


def test_without_the_cache_the_same_model_comes_out(bench, tmp_path, monkeypatch):
    cached = weights(bench.run())
    monkeypatch.setenv("DEIXIS_CACHE", str(tmp_path / "other"))
    bench.work()
    assert weights(bench.run({"features.cache": False}, out=tmp_path / "uncached")) == cached
    assert bench.work()["image"] > 12
    assert not (tmp_path / "other" / "shared" / "features").exists()


def test_a_changed_test_image_is_encoded_alone_and_nothing_is_retrained(bench):
    before = bench.run().results[0]
    bench.work()
    Image.new("RGB", (96, 64), "green").save(bench.folder / "images" / "3.png")
    after = bench.run().results[0]
    assert bench.work() == {"load": 1, "image": 1}
    assert after.model == before.model
    assert after.predictions.read_text() != before.predictions.read_text()


def test_other_settings_make_another_model_from_the_same_features(bench):
    first = bench.run().results[0].model
    bench.work()
    second = bench.run({"train.lr": 0.02}).results[0].model
    assert not bench.work()
    assert first != second
    assert first.exists()


def test_an_edit_to_the_plugin_recomputes_its_features(bench):
    bench.run(until="features")
    bench.work()
    bench.plugin.write_text(bench.plugin.read_text().replace("255.0", "128.0"))
    bench.run(until="features")
    assert bench.work()["image"] == 12


def test_a_moved_folder_keeps_its_cache(bench, tmp_path_factory):
    bench.run()
    bench.work()
    moved = shutil.copytree(bench.folder, tmp_path_factory.mktemp("moved") / "study")
    assert deixis.run(moved / "spec.yaml", plugins=[bench.plugin]).results
    assert not bench.work()


def test_rerunning_a_finished_spec_does_not_import_torch(bench, tiny_backbone):
    overrides = {"model.backbone": tiny_backbone}
    bench.run(overrides)
    program = (
        f"import deixis, sys; run = deixis.run({str(bench.spec)!r}, overrides={overrides!r}); "
        "assert run.results and 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_features_that_will_not_fit_on_the_disk_are_refused_early(bench, monkeypatch):
    monkeypatch.setattr("deixis.learn.feature_source.IMAGES_PER_SHARD", 2)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(100))
    with pytest.raises(InputError, match="100 bytes free"):
        bench.run()
    assert bench.work()["image"] == 2


def test_pruning_spares_what_was_used_lately(bench, cli):
    bench.run()
    bench.work()
    assert "features" in cli("cache", bench.spec, "--prune").out
    bench.run({"train.seed": 5})
    assert not bench.work()
    assert "holds 0 bytes" in cli("cache", bench.spec, "--prune", "--days", 0).out
    bench.run()
    assert bench.work()["image"] == 12


KILLER = """
import os, signal, torch
from deixis import hookimpl
from deixis.learn import feature_source
@hookimpl
def deixis_heads():
    return []
feature_source.IMAGES_PER_SHARD = 4
calls = 0
def fatal(original):
    def call(*arguments, **options):
        global calls
        if (calls := calls + 1) == {call}:
            os.kill(os.getpid(), signal.{signal})
        return original(*arguments, **options)
    return call
{target} = fatal({target})
"""


def command(bench, *more):
    run = [sys.executable, "-m", "deixis", "run", bench.spec, "--plugin", bench.plugin]
    return [*run, "--set", "executor.workers=1", *more]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "call", "name", "code", "images_left"),
    [
        ("feature_source.FeatureCache.write", 3, "SIGKILL", -signal.SIGKILL, 8),
        ("torch.save", 2, "SIGKILL", -signal.SIGKILL, 0),
        ("torch.save", 2, "SIGINT", 130, 0),
    ],
)
def test_a_killed_run_carries_on_to_the_same_model(
    bench, tmp_path, monkeypatch, target, call, name, code, images_left
):
    (killer := tmp_path / "killer.py").write_text(
        KILLER.format(target=target, call=call, signal=name)
    )
    assert subprocess.run(command(bench, "--plugin", killer)).returncode == code
    bench.work()
    resumed = weights(bench.run())
    assert bench.work()["image"] == images_left
    monkeypatch.setenv("DEIXIS_CACHE", str(tmp_path / "other"))
    assert resumed == weights(bench.run(out=tmp_path / "straight"))


@pytest.mark.slow
def test_two_runs_at_once_share_the_work(bench, tmp_path):
    runs = [subprocess.Popen(command(bench, "--out", tmp_path / name)) for name in "ab"]
    assert [run.wait() for run in runs] == [0, 0]
    assert bench.work()["image"] == 12
    assert (tmp_path / "a/results.json").read_text() == (tmp_path / "b/results.json").read_text()
