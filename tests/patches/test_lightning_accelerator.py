import lightning
import pytest
import torch
from lightning.fabric.connector import _Connector

from support import DEVICE

QUIET = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False, "enable_model_summary": False}
ALONE = pytest.mark.skipif(torch.cuda.is_available(), reason="it takes that")


class Fit(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.layer = torch.nn.Linear(4, 1)

    def training_step(self, batch):
        self.last = self.layer(batch)
        return self.last.float().square().mean() / 64

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 6.4)


def fit(**options):
    lightning.Trainer(max_epochs=1, **QUIET, **options).fit(
        model := Fit(), torch.utils.data.DataLoader(torch.eye(4), 2)
    )
    return model


@pytest.mark.parametrize("name", [DEVICE, pytest.param("auto", marks=ALONE), pytest.param("gpu", marks=ALONE)])
def test_works(name):
    ours, cpus = fit(accelerator=name), fit(accelerator="cpu")
    assert (ours.last.device.type, cpus.last.device.type) == (DEVICE, "cpu")
    torch.testing.assert_close(ours.layer.weight, cpus.layer.weight)
    assert lightning.Fabric(accelerator=name).device == torch.device(DEVICE, 0)


@pytest.mark.parametrize(("precision", "dtype"), [("16-mixed", torch.float16), ("bf16-mixed", torch.bfloat16)])
def test_mixed_precision(precision, dtype):
    ours = fit(accelerator=DEVICE, precision=precision)
    assert ours.last.dtype == dtype and (dtype == torch.bfloat16 or ours.trainer.precision_plugin.scaler.is_enabled())
    torch.testing.assert_close(ours.layer.weight, fit(accelerator="cpu").layer.weight, rtol=0, atol=2e-3)
    with lightning.Fabric(accelerator=DEVICE, precision=precision).autocast():
        assert torch.is_autocast_enabled(DEVICE) and torch.get_autocast_dtype(DEVICE) == dtype


@pytest.mark.parametrize("devices", [0, 99, "0,99"])
def test_devices_that_are_not_there(devices):
    with pytest.raises(ValueError, match="devices="):
        lightning.Fabric(accelerator=DEVICE, devices=devices)


@pytest.mark.parametrize("name", ["auto", "gpu"])
def test_on_a_mac(name, mps, recwarn):
    assert lightning.fabric.accelerators.MPSAccelerator.is_available()
    assert fit(accelerator=name).last.device.type == DEVICE
    assert not [each for each in recwarn if "not used" in str(each.message)]
    for strategy in ("auto", "ddp"):
        assert lightning.Fabric(accelerator=name, strategy=strategy).device.type == DEVICE
    strategy = lightning.pytorch.strategies.DDPStrategy(find_unused_parameters=True)
    assert lightning.Trainer(accelerator=name, strategy=strategy, **QUIET).strategy.root_device.type == DEVICE


@pytest.mark.parametrize("name", ["cpu", "mps"])
def test_on_a_mac_a_named_device_is_kept(name, mps):
    assert lightning.Fabric(accelerator=name).device.type == name
    assert lightning.Trainer(accelerator=name, **QUIET).strategy.root_device.type == name
    strategy = lightning.pytorch.strategies.SingleDeviceStrategy(name)
    assert lightning.Trainer(strategy=strategy, **QUIET).accelerator.name() != DEVICE


def test_is_needed(unpatch):
    unpatch(_Connector, "_choose_strategy")
    assert lightning.Fabric(accelerator=DEVICE).device.type == "cpu"
