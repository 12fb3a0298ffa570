import torch.distributed as dist

from support import DEVICE, output_of


def test_works():
    assert dist.BackendConfig("gloo").get_device_backend_map() == {"cpu": "gloo", "cuda": "gloo", DEVICE: "gloo"}
    assert dist.get_default_backend_for_device(DEVICE) == "gloo"


def test_is_needed():
    """Naming the devices is then the way."""
    code = """
        import torch.distributed as dist
        assert "metalops" not in dist.BackendConfig("gloo").get_device_backend_map()
        dist.init_process_group("cpu:gloo,metalops:gloo", store=dist.HashStore(), rank=0, world_size=1)
        dist.all_reduce(total := torch.ones(2, device="metalops"))
        assert total.tolist() == [1, 1]
        dist.destroy_process_group()
    """
    output_of(code=code, METALOPS_PATCHES="off")
