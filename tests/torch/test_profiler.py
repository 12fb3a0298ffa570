import json

import torch
from torch.profiler import ProfilerActivity, profile, record_function, schedule

from support import DEVICE

BOTH = [ProfilerActivity.CPU, ProfilerActivity.PrivateUse1]


def on_the_gpu(profiler):
    return [event for event in profiler.events() if event.device_type == torch.autograd.DeviceType.PrivateUse1]


def test_the_table_has_each_kernel_and_gives_its_time_to_its_op():
    x = torch.ones(1 << 18, device=DEVICE, requires_grad=True)
    with profile(activities=BOTH) as profiler, record_function("step"):
        x.neg().backward(x.detach().relu())
    kernels = on_the_gpu(profiler)
    assert [kernel.name.split()[:2] for kernel in kernels] == [["map", "neg"], ["map", "relu"], ["map", "neg"]]
    assert all(kernel.device_time > 0 for kernel in kernels)
    averages = {row.key: row for row in profiler.key_averages()}
    assert averages["aten::neg"].self_device_time_total == kernels[0].device_time + kernels[2].device_time
    assert averages["step"].device_time_total >= kernels[0].device_time + kernels[1].device_time
    table = profiler.key_averages().table(sort_by="self_device_time_total")
    assert "map relu" in table
    assert "Self METALOPS" in table


def test_the_chrome_trace_has_kernels_and_copies_after_their_ops(tmp_path):
    with profile(activities=BOTH) as profiler:
        torch.ones(1000).to(DEVICE).relu().cpu()
    profiler.export_chrome_trace(str(tmp_path / "trace.json"))
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    up, kernel, down = (event for event in events if event.get("cat") in ("kernel", "gpu_memcpy"))
    assert (up["name"], kernel["name"].split()[1], down["name"]) == ("Memcpy HtoD", "relu", "Memcpy DtoH")
    op = next(event for event in events if event["name"] == "aten::relu")
    assert op["ts"] < kernel["ts"] <= down["ts"] < op["ts"] + 60e6


def test_only_the_active_steps_are_timed_however_many_kernels_they_have():
    x = torch.zeros(8, device=DEVICE)
    with profile(activities=BOTH, schedule=schedule(wait=1, warmup=1, active=1, repeat=1)) as profiler:
        for launches in (1, 2, 2100, 3):
            for _ in range(launches):
                x.add_(1)
            profiler.step()
    assert len(on_the_gpu(profiler)) == 2100
    assert x.tolist() == [2106] * 8


def test_memory_is_reported():
    with profile(activities=BOTH, profile_memory=True) as profiler:
        kept = torch.empty(1024, device=DEVICE)
    assert sum(row.self_device_memory_usage for row in profiler.key_averages()) == kept.nbytes


def test_a_profile_of_the_cpu_alone_leaves_the_gpu_out():
    with profile(activities=[ProfilerActivity.CPU]) as profiler:
        torch.ones(8, device=DEVICE)
    assert not on_the_gpu(profiler)
