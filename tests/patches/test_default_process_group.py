import torch.distributed as dist

from support import DEVICE


def served(backend):
    return dist.BackendConfig(backend).get_device_backend_map()


def test_works():
    assert served(dist.Backend.UNDEFINED)["cpu"] == served(f"{DEVICE}:gloo")["cpu"] == "gloo"
    assert served("cuda:nccl") == {"cuda": "nccl"}


def test_this_device_is_served_beside_cuda(monkeypatch):
    """`batch_isend_irecv` asks the group for the back end of its tensors' device."""
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr(dist, "is_nccl_available", lambda: True)
    assert served(dist.Backend.UNDEFINED) == {"cpu": "gloo", DEVICE: "gloo", "cuda": "nccl"}


def test_is_needed(unpatch):
    unpatch(dist.BackendConfig, "__init__")
    assert "cpu" not in served(dist.Backend.UNDEFINED)
