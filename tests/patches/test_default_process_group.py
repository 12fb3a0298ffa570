import torch.distributed as dist

from support import DEVICE


def served(backend):
    return dist.BackendConfig(backend).get_device_backend_map()


def test_works():
    assert served(dist.Backend.UNDEFINED)["cpu"] == served(f"{DEVICE}:gloo")["cpu"] == "gloo"
    assert served("cuda:nccl") == {"cuda": "nccl"}


def test_is_needed(unpatch):
    unpatch(dist.BackendConfig, "__init__")
    assert "cpu" not in served(dist.Backend.UNDEFINED)
