import pytest

from deixis import Session
from tests.fakes.kinect import FakeKinects, build
from tests.fakes.kinect.mkv import write_mkv


@pytest.fixture(scope="session")
def libraries(program, tmp_path_factory):
    # pykinect-azure's own start-up cannot load from a folder with "k4a" in its name.
    return build(program("gcc"), tmp_path_factory.mktemp("k4a"))


@pytest.fixture
def kinects(libraries, tmp_path, monkeypatch):
    """One fake device. Every test that uses it also proves that the SDK was not misused."""
    fake = FakeKinects(libraries, tmp_path / "usb", monkeypatch)
    yield fake
    assert fake.misuse() == []


@pytest.fixture
def attempt(cli, tmp_path):
    return lambda *paths: cli("import", *paths, "--to", tmp_path / "S1", "--participant", "P01")


@pytest.fixture
def imported(attempt, tmp_path):
    """The session, and all that the command said."""

    def imported(*paths):
        finished = attempt(*paths)
        assert finished.code == 0, finished.err
        return Session(tmp_path / "S1"), " ".join((finished.out + finished.err).split())

    return imported


@pytest.fixture
def mkv(tmp_path):
    return lambda tracks, name="take.mkv", **tags: write_mkv(tmp_path / name, tracks, **tags)
