import peft
import pytest
import torch

from support import DEVICE
from torch_metalops import _C

pytestmark = pytest.mark.skipif(
    torch.cuda.is_available() or torch.backends.mps.is_available(), reason="PEFT takes those"
)


def model():
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Linear(4, 4))


@pytest.fixture
def adapted(tmp_path):
    adapted = peft.get_peft_model(model(), peft.LoraConfig(r=2, target_modules=["0"], init_lora_weights=False))
    adapted.save_pretrained(tmp_path)
    return adapted


def where_it_loads(folder):
    return {weight.device.type for weight in peft.load_peft_weights(str(folder)).values()}


def test_works(adapted, tmp_path, monkeypatch):
    for device in (DEVICE, "cpu"):
        loaded = peft.PeftModel.from_pretrained(model().to(device), tmp_path)
        torch.testing.assert_close(loaded(torch.eye(4, device=device)).cpu(), adapted(torch.eye(4)))
    monkeypatch.setattr(_C, "is_initialized", lambda: False)
    assert where_it_loads(tmp_path) == {"cpu"}


def test_on_a_mac(adapted, tmp_path, monkeypatch, mps):
    torch.ones(1, device=DEVICE)
    assert where_it_loads(tmp_path) == {DEVICE}
    monkeypatch.setattr(_C, "is_initialized", lambda: False)
    assert peft.utils.infer_device() == "mps"


def test_is_needed(adapted, tmp_path, monkeypatch, unpatch):
    unpatch(peft.utils.save_and_load, "infer_device")
    monkeypatch.setattr(_C, "is_initialized", lambda: False)
    assert where_it_loads(tmp_path) == {DEVICE}
