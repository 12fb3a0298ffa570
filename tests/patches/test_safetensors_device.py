import pytest
import safetensors.torch
import torch

from support import DEVICE


@pytest.fixture
def path(tmp_path):
    safetensors.torch.save_file({"w": torch.arange(4)}, tmp_path / "file")
    return tmp_path / "file"


@pytest.mark.parametrize("device", [DEVICE, f"{DEVICE}:0", torch.device(DEVICE), "cpu"], ids=repr)
def test_works(path, device):
    with safetensors.safe_open(path, "pt", device) as file:
        assert isinstance(file, safetensors.safe_open) and (safetensors.safe_open | None)
        for loaded in (file.get_tensor("w"), file.get_slice("w")[:], safetensors.torch.load_file(path, device)["w"]):
            assert (loaded.device.type, loaded.tolist()) == (torch.device(device).type, [0, 1, 2, 3])


def test_is_needed(path, unpatch):
    unpatch(safetensors.torch, "safe_open")
    with pytest.raises(safetensors.SafetensorError, match="invalid"):
        safetensors.torch.load_file(path, DEVICE)
