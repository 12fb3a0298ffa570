"""Lightning starts a second process on the same device. They must reach the weights of one on the CPU."""

import cuda_stand_in  # noqa: F401
import lightning
import torch

import torch_metalops  # noqa: F401


class Fit(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.layer = torch.nn.Linear(4, 1)

    def training_step(self, batch):
        self.seen = batch.device.type
        return self.layer(batch).square().mean()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)


def fit(batch_size, **options):
    quiet = {
        "logger": False,
        "enable_checkpointing": False,
        "enable_progress_bar": False,
        "enable_model_summary": False,
    }
    loader = torch.utils.data.DataLoader(torch.eye(4), batch_size)
    lightning.Trainer(max_epochs=3, **quiet, **options).fit(model := Fit(), loader)
    return model


alone, ours = fit(4, accelerator="cpu"), fit(2, accelerator="metalops", devices=[0, 0])
torch.testing.assert_close(ours.layer.weight, alone.layer.weight)
assert ours.seen == "metalops" and ours.trainer.world_size == 2
print(f"rank {ours.trainer.global_rank} agrees")
