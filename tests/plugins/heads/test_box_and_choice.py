import pytest
import torch

from deixis.plugins import Registry
from deixis.testing.head import check_head
from deixis_heads.box import generalised_iou


@pytest.mark.parametrize("name", ["box", "choice"])
def test_the_contract_holds(name):
    part = Registry().part("head", name)
    check_head(part.build, part.component.needs)


def test_generalised_iou_equals_torchvisions():
    from torchvision.ops import generalized_box_iou

    corners = torch.rand(2, 50, 2, 2, generator=torch.Generator().manual_seed(0))
    first, second = corners.sort(dim=2).values.flatten(2)
    expected = generalized_box_iou(first, second).diagonal()
    torch.testing.assert_close(generalised_iou(first, second), expected)
