import pytest

from tests.fakes.serving import serving
from tests.fakes.squares_plugin import OPTIONS


@pytest.fixture(scope="session")
def server(pytestconfig):
    with serving(*OPTIONS, PYTHONPATH=str(pytestconfig.rootpath)) as server:
        yield server
