import pytest

from deixis.recorder import health
from tests.fakes.operator import PATIENCE_S, Lab


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.setattr(health, "SILENT_S", PATIENCE_S)  # a busy machine is no silent sensor
    return Lab(tmp_path)
