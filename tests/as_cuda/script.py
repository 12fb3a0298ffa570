"""What programs written for CUDA do. Run with the switch on, it prints each check that fails."""

import copy
import faulthandler
import io
import pickle
import sys
import threading
import traceback
import types
import warnings
from unittest import mock

import pytest
import torch
import torch.distributed as dist
import torch.utils.cpp_extension
from torch import zeros
from torch.cuda import amp, is_available


def is_ours(*tensors):
    return all(str(each.device) == "metalops:0" for each in tensors)


def asked_by(module, question):
    return eval(question, {"__name__": module, "torch": torch, "x": torch.ones(1, device="cuda")})


def check_names():
    x, device = torch.ones(2), torch.device("cuda" if is_available() else "cpu")
    assert is_ours(x.cuda(), x.cuda(0, non_blocking=True), x.cuda(device), x.to("cuda:0"), x.to(device=device), x.to(0))
    assert is_ours(zeros(1, device="cuda"), torch.tensor(1, device="cuda"), torch.as_tensor([1], device=device))
    assert is_ours(torch.rand_like(x, device="cuda"), x.new_ones(1, device="cuda"), torch.fft.fftfreq(4, device="cuda"))
    layers = torch.nn.Linear(1, 1).cuda(), torch.nn.Linear(1, 1).to("cuda"), torch.nn.Linear(1, 1, device="cuda")
    assert is_ours(*(copy.deepcopy(layer).weight for layer in layers))
    with device:
        assert is_ours(torch.ones(1))
    assert (y := x.cuda()).cuda() is y and torch.ones(1, device="cpu").is_cpu
    with pytest.raises(RuntimeError, match="cudax"):
        x.to("cudax")


def check_threads():
    made = []
    thread = threading.Thread(target=lambda: made.append(torch.ones(1, device="cuda")))
    thread.start()
    thread.join()
    assert is_ours(made[0])


def check_questions():
    x = torch.ones(1).cuda()
    assert x.is_cuda and not x.cpu().is_cuda and x.device == torch.device("cuda", 0) == torch.device("cuda:0")
    assert x.device.type == "cuda" and x.device.type == "metalops" and not x.device.type != "cuda"  # noqa: SIM202
    assert x.device.type != "cpu" and is_ours(torch.ones(1, device=pickle.loads(pickle.dumps(x.device.type))))
    assert asked_by("some_model.layers", "x.is_cuda and torch.cuda.is_available()")


def check_others_get_the_truth():
    questions = "x.is_cuda, x.device.type == 'cuda', torch.cuda.is_available(), torch.cuda.Stream.__module__"
    for module in ("torch._inductor.utils", "bitsandbytes.cextension", "transformers.utils", "whisper.timing"):
        assert asked_by(module, questions) == (
            False,
            False,
            torch.cuda.is_available.__wrapped__(),
            "torch.cuda.streams",
        ), module
    assert asked_by("torch.serialization", "str(torch.device('cuda'))") == "cuda"
    assert asked_by("transformers.modeling_utils", "str(torch.device('cuda'))") == "metalops"


def check_the_module():
    torch.cuda.set_device("cuda:0")
    with torch.cuda.device(torch.device("cuda")), torch.cuda.stream(stream := torch.cuda.Stream()):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        x = torch.ones(1024, device="cuda")
        end.record()
    torch.cuda.default_stream().wait_stream(stream)
    torch.cuda.synchronize()
    assert start.elapsed_time(end) >= 0 and torch.cuda.get_device_name(0) == torch.metalops.get_device_name()
    assert torch.cuda.max_memory_reserved() >= torch.cuda.memory.memory_allocated("cuda") >= x.nbytes
    assert torch.cuda.get_device_properties(0).total_memory == torch.cuda.mem_get_info()[1]
    assert torch.cuda.get_device_capability() >= (7, 0) and "allocated_bytes" in torch.cuda.memory_summary()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph(), stream=stream):
        x += 1
    graph.replay()
    assert x[0].item() == 2 and torch.cuda.OutOfMemoryError is torch.OutOfMemoryError


def check_legacy_types():
    made = torch.cuda.FloatTensor(2, 3), torch.cuda.LongTensor([7]), torch.ones(1).type(torch.cuda.HalfTensor)
    assert is_ours(*made, torch.ones(1).type("torch.cuda.IntTensor")) and isinstance(made[0], torch.cuda.FloatTensor)
    assert [each.dtype for each in made] == [torch.float32, torch.int64, torch.float16] and made[1].item() == 7
    assert torch.ones(1).type() == "torch.FloatTensor"
    torch.set_default_tensor_type("torch.cuda.HalfTensor")
    by_default = torch.ones(1)
    torch.set_default_tensor_type(torch.FloatTensor)
    assert isinstance(by_default, torch.cuda.HalfTensor) and isinstance(torch.ones(1), torch.FloatTensor)


def check_data_parallel_moves_its_inputs():
    with mock.patch("torch.cuda.is_available", lambda: True):  # even where there truly is CUDA
        model = torch.nn.DataParallel(torch.nn.Linear(2, 2))
    assert is_ours(model.cuda()(torch.ones(1, 2)))


def check_torchscript():
    if not hasattr(torch.jit, "load"):  # the newest releases have none
        return
    torch.jit.save(torch.jit.script(torch.nn.LSTM(1, 1)), file := io.BytesIO())
    assert is_ours(*torch.jit.load(io.BytesIO(file.getvalue()), map_location="cuda").parameters())


def check_generators():
    draws = [torch.randn(4, device="cuda", generator=torch.Generator("cuda").manual_seed(1)) for _ in range(2)]
    torch.cuda.manual_seed_all(1)
    states = torch.cuda.get_rng_state_all()
    with torch.random.fork_rng():
        draws.append(torch.randn(4, device="cuda"))
    draws.append(torch.randn(4, device="cuda"))
    torch.cuda.set_rng_state_all(states)
    assert all(torch.randn(4, device="cuda").equal(each) for each in draws[:1]) and torch.cuda.initial_seed() == 1
    assert all(each.equal(draws[0]) for each in draws)


class Widened(torch.autograd.Function):
    @staticmethod
    @torch.amp.custom_fwd(device_type="cuda", cast_inputs=torch.float32)
    def forward(context, x):
        return x @ x


def check_mixed_precision():
    x = torch.ones(2, 2, device="cuda")
    for context in (torch.autocast("cuda"), torch.autocast(device_type=x.device.type), amp.autocast()):
        with context:
            assert (x @ x).dtype == torch.float16 and Widened.apply(x.half()).dtype == torch.float32
    with torch.autocast("cuda", torch.bfloat16):
        assert torch.is_autocast_enabled() and torch.is_autocast_enabled("cuda")
        assert torch.get_autocast_dtype("cuda") == torch.get_autocast_gpu_dtype() == torch.bfloat16
    for scaler in (torch.amp.GradScaler("cuda"), torch.GradScaler(), amp.GradScaler()):
        assert scaler.scale(x)[0, 0].item() == 2**16


def check_checkpoints():
    def loaded(**options):
        return torch.load(io.BytesIO(file.getvalue()), **options)

    torch.save(torch.ones(2), file := io.BytesIO())
    for place in ("cuda", "cuda:0", torch.device("cuda"), {"cpu": "cuda:0"}, lambda storage, _: storage.cuda(0)):
        assert is_ours(loaded(map_location=place)), place
    with mock.patch("torch.serialization.location_tag", lambda storage: "cuda:0"):
        torch.save(torch.ones(2), file := io.BytesIO())
    assert is_ours(loaded()) and loaded(map_location="cpu").is_cpu


def check_the_profiler():
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
        torch.cuda.nvtx.range_push("step")
        torch.cuda.nvtx.range_pop()
    assert profiler.activities == {torch.profiler.ProfilerActivity.PrivateUse1}


def check_nccl_is_gloo():
    assert dist.is_nccl_available()
    dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1)
    dist.all_reduce(torch.ones(1).cuda(), group=dist.new_group(backend="nccl"))
    assert dist.get_backend() == "gloo" and dist.init_device_mesh("cuda", (1,)).device_type == "metalops"
    dist.destroy_process_group()


def check_what_only_cuda_has_is_refused():
    for name, call in {
        "torch.cuda.cudart": lambda: torch.cuda.cudart(),
        "torch.cuda.nccl.all_reduce": lambda: torch.cuda.nccl.all_reduce([]),
        "'fused'": lambda: torch.utils.cpp_extension.load("fused", ["a.cpp", "a.cu"]),
        "'inline'": lambda: torch.utils.cpp_extension.load_inline("inline", "", cuda_sources="__global__"),
    }.items():
        with pytest.raises(NotImplementedError, match=f"^{name} .*CUDA"):
            call()


def check_compilers():
    def step(x):
        with torch.autocast("cuda", enabled=torch.cuda.is_available() or x.dim() == 2):
            return (x.cuda() @ torch.ones(2, 2, device="cuda").to(torch.device("cuda"))).sin()

    assert isinstance(torch.ones, types.BuiltinFunctionType)
    compiled, x = torch.compile(step, fullgraph=True), torch.ones(2, 2).cuda()
    torch.testing.assert_close(compiled(x), step(x))
    with torch.compiler.set_stance("fail_on_recompile"):
        assert compiled(x).dtype == torch.float16
    assert is_ours(torch.compile(lambda x: (x + 1).to(torch.cuda.current_device()), backend="eager")(torch.ones(1)))


def check_bitsandbytes():
    import bitsandbytes

    assert is_ours(bitsandbytes.nn.Linear4bit(64, 64).cuda()(torch.ones(1, 64).cuda()))


def check_hugging_face(folder):
    import safetensors.torch
    import transformers

    config = transformers.GPT2Config(n_layer=1, n_head=1, n_embd=8, vocab_size=8, n_positions=8)
    transformers.GPT2LMHeadModel(config).save_pretrained(folder)
    assert is_ours(*transformers.GPT2LMHeadModel.from_pretrained(folder, device_map="cuda").parameters())
    assert is_ours(*safetensors.torch.load_file(f"{folder}/model.safetensors", device="cuda").values())
    for device in (None, 0, "cuda"):
        assert is_ours(transformers.FeatureExtractionPipeline(transformers.GPT2Model(config), device=device).model)


if __name__ == "__main__":
    faulthandler.enable()
    warnings.simplefilter("ignore", FutureWarning)
    for name, check in list(globals().items()):
        if name.startswith("check_"):
            try:
                check(*sys.argv[1:2] * check.__code__.co_argcount)
            except Exception:
                traceback.print_exc(file=sys.stdout)
    print("done")
