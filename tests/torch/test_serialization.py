"""Saving, loading, copying, and loading data."""

import copy
import io
import pickle
from pathlib import Path

import pytest
import torch

from support import DEVICE, output_of


def state():
    base = torch.arange(24.0, device=DEVICE).view(4, 6)
    model = torch.nn.Linear(3, 2).to(DEVICE, torch.bfloat16)
    return {"base": base, "view": base[1:, ::2], "empty": base[:0].clone(), "mask": base > 3, **model.state_dict()}


def through_a_file(value, **options):
    file = io.BytesIO()
    torch.save(value, file)
    file.seek(0)
    return torch.load(file, **options)


def assert_same_state(got, want, device):
    assert {tensor.device.type for tensor in got.values()} == {device}
    torch.testing.assert_close(got, want, rtol=0, atol=0, check_device=False)


@pytest.mark.parametrize("duplicate", [through_a_file, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_duplicate_is_equal_and_independent(duplicate):
    original = state()
    duplicated = duplicate(original)
    assert_same_state(duplicated, original, DEVICE)
    duplicated["base"].zero_()
    assert original["base"].any()


@pytest.mark.parametrize("duplicate", [through_a_file, copy.deepcopy])
def test_views_stay_views(duplicate):
    duplicated = duplicate(state())
    duplicated["base"].zero_()
    assert not duplicated["view"].any()


@pytest.mark.parametrize("there", [DEVICE, "metalops:0", torch.device(DEVICE), {"cpu": DEVICE}], ids=str)
def test_map_location(there, tmp_path):
    original = state()
    on_cpu = through_a_file(original, map_location="cpu")
    assert_same_state(on_cpu, original, "cpu")
    torch.save(on_cpu, tmp_path / "file")
    for mmap in (False, True):
        assert_same_state(torch.load(tmp_path / "file", map_location=there, mmap=mmap), original, DEVICE)


def test_a_missing_device_is_named():
    with pytest.raises(RuntimeError, match="device 9"):
        through_a_file(state(), map_location="metalops:9")


def test_a_checkpoint_opens_without_this_package(tmp_path):
    torch.save({**state(), "parameter": torch.nn.Parameter(torch.ones(2, device=DEVICE))}, tmp_path / "file")
    code = """if True:
        import sys, torch
        print(torch.load(sys.argv[1], map_location="cpu")["view"].sum().item(), "torch_metalops" in sys.modules)
    """
    assert output_of("-c", code, tmp_path / "file") == "126.0 False\n"


def test_a_checkpoint_of_release_0_1_0_resumes_with_the_same_draws():
    """It was saved after one step of this run, with the losses of the next two. It must never be made anew."""
    saved = torch.load(Path(__file__).with_name("checkpoint_0.1.0.pt"))
    base, view = saved["views"]
    assert (base.device.type, base.dtype) == (DEVICE, torch.bfloat16)
    assert view.untyped_storage().data_ptr() == base.untyped_storage().data_ptr()
    assert view.tolist() == [[1, 5, 9], [2, 6, 10], [3, 7, 11]]

    nn = torch.nn
    model = nn.Sequential(nn.Linear(8, 16), nn.BatchNorm1d(16), nn.Dropout(0.5), nn.Linear(16, 2)).to(DEVICE)
    optimizer, scaler = torch.optim.AdamW(model.parameters(), fused=True), torch.amp.GradScaler(DEVICE)
    for name, part in {"model": model, "optimizer": optimizer, "scaler": scaler}.items():
        part.load_state_dict(saved[name])
    torch.metalops.set_rng_state(saved["random"])  # for the dropout
    inputs = torch.Generator(DEVICE).set_state(saved["generator"])
    losses = []
    for _ in range(2):
        optimizer.zero_grad()
        loss = model(torch.randn(4, 8, device=DEVICE, generator=inputs)).square().mean()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        losses.append(loss.item())
    assert losses == pytest.approx(saved["next_losses"], rel=1e-4)


def test_a_copied_model_keeps_its_ties_and_gradients():
    model = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.Linear(2, 2)).to(DEVICE)
    model[1].weight = model[0].weight
    twin = copy.deepcopy(model)
    twin(torch.ones(2, device=DEVICE)).sum().backward()
    assert twin[1].weight is twin[0].weight
    assert (twin[1].bias.grad.tolist(), model[1].bias.grad) == ([1, 1], None)


@pytest.mark.parametrize("workers", [0, 2])
def test_a_data_loader_pins_while_the_device_is_in_use(workers):
    total = torch.zeros(3, device=DEVICE)
    data = torch.arange(300.0).view(100, 3)
    for batch in torch.utils.data.DataLoader(data, batch_size=10, num_workers=workers, pin_memory=True):
        assert batch.is_pinned()
        total += batch.to(DEVICE, non_blocking=True).sum(0)
    assert total.cpu().equal(data.sum(0))
