from pathlib import Path

import torch

from support import output_of
from torch_metalops import _compat


def replaced(setting):
    return set(output_of(Path(__file__).with_name("replaced.py"), METALOPS_PATCHES=setting).split())


def test_without_patches_a_model_trains_and_no_function_of_torch_is_replaced():
    assert replaced("off") == set()


def test_with_them_the_same_search_finds_ours_and_no_others():
    expected = {
        "torch._C._conv_determine_backend_memory_format",
        "torch.Tensor.__dlpack_device__",
        "torch._TorchCompileInductorWrapper.__call__",
        "torch.distributed.distributed_c10d.BackendConfig.__init__",
        "torch.nested._internal.ops.jagged_scaled_dot_product_attention",
        "torch.nn.attention.flex_attention.create_block_mask",
        "torch.nn.attention.flex_attention.create_mask",
        "torch.nn.parallel.data_parallel._get_available_device_type",
    }
    if not torch.metalops.get_device_properties()._details["float64"]:
        expected |= {"torch._tensor_str._Formatter.__init__", "torch.amp.grad_scaler.GradScaler.unscale_"}
    if not _compat.at_least("2.16"):
        expected |= {"torch.nn.attention.flex_attention._validate_device"}
    backward = {"torch.autograd._engine_run_backward", "torch.autograd.graph._engine_run_backward"}
    expected |= backward if torch.backends.mps.is_built() else set()
    assert replaced("on") - (backward if torch.cuda.is_available() else set()) == expected
