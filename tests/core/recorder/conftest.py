import pytest

from tests.fakes.operator import Lab


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)
