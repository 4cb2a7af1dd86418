"""Where a study is prepared and encoded changes no byte of the result."""

import socket

import av
import pytest

from tests.fakes import length_plugin
from tests.fakes.cluster import dask_cluster
from tests.fakes.simulated import small_study

SPEC = "prepare: {{transcriber: {{use: length, poison: '{0}/sound'}}}}\n"
MODEL = "data: sessions\nmodel: {{backbone: {{use: mortal, poison: '{0}/sight'}}}}\n"
BACKBONE = """
from deixis import Component, hookimpl
from tests.fakes.counting_plugin import Apart, CountingOptions
from tests.fakes.length_plugin import take

class MortalOptions(CountingOptions):
    poison: str

class Mortal(Apart):
    def __init__(self, options):
        super().__init__(options)
        self.poison = options.poison

    def encode_images(self, images):
        take(self.poison)
        return super().encode_images(images)

@hookimpl
def deixis_backbones():
    return [Component("mortal", Mortal, MortalOptions)]
"""


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    """Runs with the cache and the output in a folder called `name`, and returns what was made."""

    def run(name, executor, *more):
        folder = tmp_path / name
        monkeypatch.setenv("DEIXIS_CACHE", str(folder))
        options = ("--plugin", length_plugin.__file__, "--set", f"executor={executor}", *more)
        finished = cli("run", tmp_path / "pipeline.yaml", "--out", folder, *options)
        assert finished.code == 0, finished.err
        features = folder.glob("study-*/*/features/*/[!.]*")
        files = [folder / "sync.json", folder / "interactions.jsonl", *features]
        return {file.relative_to(folder): file.read_bytes() for file in files}, finished.err

    return run


def test_local_workers_give_the_same_interactions_with_one_killed(run, tmp_path):
    small_study(tmp_path, spec=SPEC.format(tmp_path))
    expected, _ = run("alone", "{workers: 1}")
    (tmp_path / "sound").touch()
    made, said = run("killed", "{workers: 2}")
    assert said.count("a worker died") == 1
    assert made == expected


def test_an_unreachable_scheduler_ends_the_run_with_a_message(cli, tmp_path):
    spec = small_study(tmp_path, ["S01"], "prepare: {transcriber: null}")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        executor = f"executor={{use: dask, address: '{address}', timeout_s: 0.5}}"
        finished = cli("run", spec, "--set", executor)
    assert finished.code == 2
    assert f"no Dask scheduler answers at {address}" in finished.err


@pytest.mark.slow
def test_dask_gives_the_same_interactions_and_features_also_with_workers_killed(
    run, tmp_path, monkeypatch
):
    small_study(tmp_path, spec=(SPEC + MODEL).format(tmp_path))
    (tmp_path / "mortal.py").write_text(BACKBONE)
    features = ("--plugin", tmp_path / "mortal.py", "--until", "features")
    expected, _ = run("local", "{workers: 1}", *features)
    assert len(expected) >= 2 + 3, "each participant has features"

    with dask_cluster(tmp_path / "dask", workers=2) as cluster:
        dask = f"{{use: dask, address: '{cluster.address}'}}"
        assert run("dask", dask, *features)[0] == expected

        (tmp_path / "sound").touch()
        assert "a worker died" in run("killed", dask, *features[:3], "transcribe")[1]
        cluster.add_workers(1)
        (tmp_path / "sight").touch()
        made, said = run("killed", dask, *features)
        assert "a worker died" in said
        assert made == expected
        assert [worker.poll() for worker in cluster.workers].count(None) == 1

    monkeypatch.delattr(av, "open")  # a run with nothing changed reads no video
    assert run("local", "{workers: 1}", *features)[0] == expected
