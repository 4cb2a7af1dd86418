"""With a fake of torch's view of the cards."""

import pytest
import torch

from deixis import InputError
from deixis.learn import devices, torch_device


@pytest.fixture
def cards(monkeypatch):
    """Installs cards, each of which torch has kernels for or not."""

    def install(*have_kernels):
        real = torch.ones

        def ones(size, device):
            if not have_kernels[torch.device(device).index or 0]:
                raise RuntimeError("CUDA error: no kernel image is available for execution")
            return real(size)

        kind = torch.device("cuda") if have_kernels else None
        monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: kind)
        monkeypatch.setattr(torch.accelerator, "device_count", lambda: len(have_kernels))
        monkeypatch.setattr(torch, "ones", ones)

    monkeypatch.setattr(devices, "_best_device", devices._best_device.__wrapped__)
    return install


@pytest.mark.parametrize(
    ("have_kernels", "taken", "said"),
    [
        ([True], "cuda:0", "on cuda:0"),
        ([False, True], "cuda:1", "on cuda:1"),
        ([False], "cpu", "CPU"),
    ],
)
def test_auto_takes_only_a_card_that_can_run(cards, capsys, have_kernels, taken, said):
    cards(*have_kernels)
    assert torch_device("auto") == torch.device(taken)
    assert said in capsys.readouterr().err


def test_a_card_that_is_asked_for_and_cant_run_is_refused(cards):
    cards(False)
    with pytest.raises(InputError, match="no kernel image"):
        torch_device("cuda")


def test_a_driver_without_a_build_of_torch_for_it_is_pointed_out(cards, capsys, monkeypatch):
    cards()
    monkeypatch.setattr("shutil.which", lambda name: name)
    assert torch_device("auto") == torch.device("cpu")
    assert "pytorch.org" in capsys.readouterr().err
