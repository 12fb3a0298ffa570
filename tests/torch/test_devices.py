"""Several devices, and the neighbours: CUDA, and programs that never use this device."""

import shutil
import sys
from pathlib import Path

import pytest

from support import NO_DRIVER, output_of

SOFTWARE_DRIVERS = sorted(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
LINUX = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's dynamic loader")


@pytest.mark.skipif(not SOFTWARE_DRIVERS, reason="needs Mesa's software driver, which is listed twice")
def test_two_devices(tmp_path):
    drivers = ":".join(str(shutil.copy(SOFTWARE_DRIVERS[0], tmp_path / f"{name}.json")) for name in "ab")
    code = """
        import pytest
        metalops = torch.metalops
        assert metalops.device_count() == 2
        x = torch.arange(6.0, device="metalops:1", requires_grad=True)
        assert (metalops.current_device(), metalops.memory_allocated(0), metalops.memory_allocated(1)) == (0, 0, 512)
        y = (x * x).view(2, 3).t().to("metalops:0")
        y.sum().backward()
        assert (y.tolist(), x.grad.tolist()) == ([[0, 9], [1, 16], [4, 25]], [0, 2, 4, 6, 8, 10])
        assert x.grad.device == x.detach().median().device == torch.device("metalops:1")
        with pytest.raises(RuntimeError, match="two devices"):
            x + y.flatten()
        with metalops.device(1):
            assert torch.rand(2, device="metalops").device.index == metalops.current_stream().device_index == 1
            pinned = torch.zeros(6).pin_memory().copy_(x.detach(), non_blocking=True)
        assert pinned.to("metalops:0", non_blocking=True).tolist() == [0, 1, 2, 3, 4, 5]
        metalops.current_stream(0).wait_stream(metalops.Stream(1))
        compiled = torch.compile(lambda x: x * 2 + torch.arange(6, device=x.device))(x.detach())
        assert (compiled.device, compiled.tolist()) == (x.device, [0, 3, 6, 9, 12, 15])
        metalops.manual_seed_all(1)
        assert torch.rand(2, device="metalops:0").tolist() == torch.rand(2, device="metalops:1").tolist()
    """
    output_of(code=code, VK_DRIVER_FILES=drivers, VK_ICD_FILENAMES=drivers, METALOPS_BACKEND="vulkan")


@LINUX
def test_a_cpu_program_needs_no_driver():
    code = """
        import copy
        import torch.distributed as dist
        from torch.utils.checkpoint import checkpoint
        dist.init_process_group(store=dist.HashStore(), rank=0, world_size=1)
        model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 2))
        optimizer = torch.optim.AdamW(model.parameters())
        with torch.random.fork_rng(), torch.profiler.profile():
            for batch in torch.utils.data.DataLoader(torch.ones(4, 2), batch_size=2, pin_memory=True):
                checkpoint(model, batch, use_reentrant=False).sum().backward()
                optimizer.step()
        dist.barrier()
        dist.destroy_process_group()
    """
    output_of(code=code, **NO_DRIVER)
