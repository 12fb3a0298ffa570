"""Run by torchrun, as each of two processes. They must reach the weights that plain SGD does on the CPU, alone."""

import sys

import accelerate
import torch
import torch.distributed as dist
import transformers
from torch.distributed.fsdp import CPUOffloadPolicy, MixedPrecisionPolicy, fully_shard

import torch_metalops  # noqa: F401

DEVICE, STEPS, RATE, CLIP = "metalops", 3, 0.5, 0.1
TOKENS = torch.randint(16, (4, 6), generator=torch.Generator().manual_seed(0))


def new_model():
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 11, "num_hidden_layers": 2, "num_attention_heads": 2}
    return transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=16, use_cache=False, **sizes))


def train(model, tokens, optimizer=None, backward=torch.Tensor.backward):
    optimizer = optimizer or torch.optim.SGD(model.parameters(), RATE)
    for _ in range(STEPS):
        optimizer.zero_grad()
        backward(model(tokens, labels=tokens).loss)
        torch.nn.utils.clip_grad_norm_(model.parameters(), CLIP)
        optimizer.step()
    return model


def check(model, tolerance=1e-5, device=DEVICE):
    assert {weight.device.type for weight in model.parameters()} == {device}
    got = [(weight.full_tensor() if hasattr(weight, "full_tensor") else weight).cpu() for weight in model.parameters()]
    torch.testing.assert_close(got, list(ALONE.parameters()), rtol=0, atol=tolerance)


def with_trainer(**options):
    plain = {"optim": "sgd", "lr_scheduler_type": "constant", "learning_rate": RATE, "max_grad_norm": CLIP}
    steps = {"max_steps": STEPS, "per_device_train_batch_size": 2, "disable_tqdm": True}
    arguments = transformers.TrainingArguments(sys.argv[1], **plain, **steps, **options)
    data = [{"input_ids": row, "labels": row} for row in TOKENS]
    trainer = transformers.Trainer(new_model(), arguments, train_dataset=data, eval_dataset=data)
    trainer.train()
    assert arguments.world_size == 2
    assert abs(trainer.evaluate()["eval_loss"] - ALONE(TOKENS, labels=TOKENS).loss) < 1e-4
    check(trainer.model)
    return trainer


def with_accelerate():
    accelerator, model = accelerate.Accelerator(), new_model()
    loader, optimizer = torch.utils.data.DataLoader(TOKENS, 2), torch.optim.SGD(model.parameters(), RATE)
    model, optimizer, (batch,) = accelerator.prepare(model, optimizer, loader)
    assert accelerator.gather(batch).cpu().equal(TOKENS)
    check(train(model, batch, optimizer, accelerator.backward))


def sharded(**options):
    model = new_model()
    for part in (*model.model.layers, model):
        fully_shard(part, **options)
    assert len(model.lm_head.weight.to_local()) == 8
    return train(model, TOKENS.chunk(2)[dist.get_rank()].to(DEVICE))


ALONE = train(new_model(), TOKENS)
with_accelerate()
check(sharded())
check(sharded(offload_policy=CPUOffloadPolicy()), device="cpu")
check(sharded(mp_policy=MixedPrecisionPolicy(torch.bfloat16, torch.float32)), tolerance=2e-3)
with_trainer()
assert with_trainer(fsdp=True, fsdp_config={"version": 2}, save_strategy="no").accelerator.is_fsdp2
print(f"rank {dist.get_rank()} agrees")
dist.destroy_process_group()
