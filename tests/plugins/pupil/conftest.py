import pytest

from deixis import Session


@pytest.fixture
def importing(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *paths: cli("import", *paths, "--to", tmp_path / "s", "--participant", "P01")


@pytest.fixture
def imported(importing, tmp_path):
    """The session's streams, and what the command said."""

    def run(*paths):
        finished = importing(*paths)
        assert finished.code == 0, finished.err
        return Session(tmp_path / "s").streams, " ".join((finished.err + finished.out).split())

    return run


@pytest.fixture
def refused(importing):
    def run(path):
        finished = importing(path)
        assert finished.code == 2, finished.err
        return finished.err

    return run
