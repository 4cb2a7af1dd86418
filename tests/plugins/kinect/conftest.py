import pytest

from tests.fakes.kinect import FakeKinects, build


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
