import pytest

from tests.fakes.lab import Lab


@pytest.fixture
def lab(tmp_path, cli):
    """P1 says `secret1a` and `secret1b`, and P2 `secret2a` and `secret2b`."""
    lab = Lab(tmp_path / "lab", cli)
    assert [lab.take(f"P{number}", number).code for number in (1, 2)] == [0, 0]
    return lab
