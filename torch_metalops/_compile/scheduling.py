"""What Inductor may fuse, and how its wrapper, the Python function that runs a graph, calls the kernels."""

from typing import Any

import torch
from torch._C._dynamo.guards import assert_size_stride
from torch._inductor.codegen.simd import SIMDKernel, SIMDScheduling
from torch._inductor.codegen.wrapper import PythonWrapperCodegen
from torch._inductor.dependencies import MemoryDep
from torch._inductor.utils import get_fused_kernel_name
from torch._inductor.virtualized import V

from .._api.shader import GROUP_SIZE
from . import passes, refuse
from .kernel import Kernel

# Of a kernel's name in the profiler, which lists its ops.
_MAX_LABEL = 80


def conform(tensor: torch.Tensor, size: tuple[int, ...], stride: tuple[int, ...], *op: str) -> None:
    """Gives an eager op's result the strides that tracing predicted, which generated kernels rely on."""
    try:
        assert_size_stride(tensor, size, stride, *op)
    except AssertionError:
        if tensor.shape != size:
            raise
        tensor.data = tensor.new_empty_strided(size, stride).copy_(tensor)


def conform_typed(tensor: Any, size: tuple[int, ...], stride: tuple[int, ...], dtype: torch.dtype, op: str) -> None:
    if tensor is not None:
        assert tensor.dtype == dtype, f"{op} gave {tensor.dtype}, where tracing predicted {dtype}"
        conform(tensor, size, stride, op)


class Wrapper(PythonWrapperCodegen):
    @staticmethod
    def create(is_subgraph: bool, *arguments: Any, **keywords: Any) -> Any:
        if not passes.are_in_effect():
            refuse()
        if is_subgraph:
            return PythonWrapperCodegen.create(is_subgraph, *arguments, **keywords)
        return Wrapper()  # type: ignore[no-untyped-call]

    def write_header(self) -> None:
        super().write_header()
        self.header.writeline("from torch_metalops._C import Shader")
        self.header.writeline(f"from {__name__} import conform as assert_size_stride")
        self.header.writeline(f"from {__name__} import conform_typed as assert_tensor_metadata")

    def make_allocation(self, name: str, device: torch.device, *arguments: Any, **keywords: Any) -> str:
        """Inductor leaves out the index, since it makes one of its own GPUs the current device first."""
        line: str = super().make_allocation(name, device, *arguments, **keywords)  # type: ignore[no-untyped-call]
        return line.replace("device='metalops'", f"device='{device}'")


def _would_race(reader: Any, writer: Any) -> bool:
    """Whether a thread would overwrite what another has yet to read. Inductor misses that after a first mutation."""

    def places(deps: Any) -> list[tuple[str, Any]]:
        real = V.graph.scheduler.mutation_real_name
        return [(real.get(dep.name, dep.name), (dep.index, dep.size)) for dep in deps if isinstance(dep, MemoryDep)]

    written = dict(places(writer.read_writes.writes))
    return any(written.get(name, place) != place for name, place in places(reader.read_writes.reads))


class Scheduling(SIMDScheduling):
    def can_fuse(self, node1: Any, node2: Any) -> bool:
        """Whether both fit one kernel's rows and columns. Inductor has checked the dependencies."""
        if _would_race(node1, node2):
            return False
        if node1.is_reduction() == node2.is_reduction():
            return bool(node1.group == node2.group)
        pointwise, reduction = (node2, node1) if node1.is_reduction() else (node1, node2)
        count, (rows, columns) = pointwise.group[1][0], reduction.group[1]
        if count == rows * columns:
            return all(SIMDKernel.is_compatible((rows, columns), n.get_ranges()) for n in pointwise.get_nodes())
        return bool(count == rows)

    can_fuse_vertical = can_fuse_horizontal = can_fuse

    def codegen_node_schedule(self, kernel_features: Any) -> None:
        kernel = Kernel(kernel_features.node_schedule, kernel_features.numel, kernel_features.reduction_numel)
        wrapper = V.graph.wrapper_code
        source, parameters, arguments = kernel.finish()
        if source not in wrapper.src_to_kernel:
            name = wrapper.src_to_kernel[source] = f"fused_{wrapper.next_kernel_suffix()}"
            label = get_fused_kernel_name(kernel_features.node_schedule, "original_aten")[:_MAX_LABEL]
            wrapper.header.splice(
                f'{name} = Shader({label!r}, """\n{source}""", {parameters}, False, {kernel.uses_float64}).launch'
            )
        V.graph.removed_buffers |= kernel.local_buffers
        for node in kernel_features.scheduler_nodes():
            node.mark_run()
        values = [a if isinstance(a, str) else wrapper.codegen_python_sizevar(a) for a in (kernel.threads, *arguments)]
        wrapper.writeline(f"{wrapper.src_to_kernel[source]}({values[0]}, {GROUP_SIZE}, {', '.join(values[1:])})")
        self.free_buffers_in_scheduler()
