import pytest

from deixis import Session
from tests.fakes.ros import write_bag


@pytest.fixture
def imported(cli, tmp_path):
    """Imports a bag, or messages, and gives the session's streams and what the command said."""

    def run(source, *options, code=0):
        if isinstance(source, list):
            source = write_bag(tmp_path / "bag", source)
        done = cli("import", source, "--to", tmp_path / "session", "--participant", "P1", *options)
        assert done.code == code, done.err
        return Session(tmp_path / "session").streams if not code else None, done.err + done.out

    return run
