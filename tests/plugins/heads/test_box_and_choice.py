import pytest

from deixis.plugins import Registry
from deixis.testing.head import check_head


@pytest.mark.parametrize("name", ["box", "choice"])
def test_the_contract_holds(name):
    part = Registry().part("head", name)
    check_head(part.build, part.component.needs)
