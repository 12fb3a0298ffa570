"""The parts of PyTorch and transformers that need more than the name. Each is changed once it has been imported."""

import contextlib
import inspect
import warnings
from collections.abc import Callable
from typing import Any

import torch
import wrapt
from torch.utils._pytree import tree_map_only

from .._api import device as _device


def after_import(change: Callable[[Any], None], name: str) -> None:
    """This runs inside someone else's import, which must go on."""

    def attempt(module: Any) -> None:
        try:
            change(module)
        except Exception as error:
            warnings.warn(f"METALOPS_AS_CUDA doesn't cover all of {name}, which has changed: {error}", stacklevel=1)

    wrapt.register_post_import_hook(attempt, name)


def _move_traced_tensors(module: Any) -> None:
    """Those that `torch.compile` traces have a `cuda` of their own."""
    module.FunctionalTensor.cuda = torch.Tensor.cuda


def _break_graphs(dynamo: Any) -> None:
    """Dynamo would ask these itself, and without CUDA they would raise."""
    for name in (
        "current_device",
        "get_device_capability",
        "get_device_name",
        "get_device_properties",
        "is_bf16_supported",
    ):
        with contextlib.suppress(Exception):  # if graphs would not take it anyway; the type depends on the release
            dynamo.disallow_in_graph(getattr(torch.cuda, name))


def _move_inputs(module: Any) -> None:
    """As `DataParallel` does where there is one GPU."""

    def forward(original: Callable[..., Any], self: Any, args: Any, kwargs: Any) -> Any:
        weight = next(self.parameters(), None)
        if weight is not None and weight.device.type == "metalops":
            args, kwargs = tree_map_only(torch.Tensor, lambda x: x.to(weight.device), (args, kwargs))
        return original(*args, **kwargs)

    wrapt.wrap_function_wrapper(module, "DataParallel.forward", forward)


def _refuse_cuda_sources(module: Any) -> None:
    def refuse(original: Callable[..., Any], instance: None, args: Any, kwargs: Any) -> Any:
        given = inspect.signature(original).bind(*args, **kwargs).arguments
        sources = [given["sources"]] if isinstance(given.get("sources"), str) else given.get("sources", [])
        if given.get("cuda_sources") or given.get("with_cuda") or any(str(path).endswith(".cu") for path in sources):
            raise NotImplementedError(
                f"'{given['name']}' is a CUDA extension, which metalops cannot run. "
                "Its kernels can be written in Slang, for torch.metalops.compile_shader."
            )
        return original(*args, **kwargs)

    for name in ("load", "load_inline"):
        wrapt.wrap_function_wrapper(module, name, refuse)


def _choose_for_pipelines(base: Any) -> None:
    """To transformers' pipelines, an index is CUDA's or else the CPU, and the default is 0."""
    base.is_torch_cuda_available = _device.is_available


def install() -> None:
    after_import(_move_traced_tensors, "torch._subclasses.functional_tensor")
    after_import(_break_graphs, "torch._dynamo")
    after_import(_move_inputs, "torch.nn.parallel.data_parallel")
    after_import(_refuse_cuda_sources, "torch.utils.cpp_extension")
    after_import(_choose_for_pipelines, "transformers.pipelines.base")
