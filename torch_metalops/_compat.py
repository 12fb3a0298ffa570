"""Every difference between the supported releases of torch that Python code has to know of.

Inductor takes seconds to import, so the functions that need it import it.
"""

from typing import Any

import torch


def at_least(release: str) -> bool:
    """Whether torch is that release, such as "2.13", a build that leads up to it, or a later one."""
    return bool(torch.__version__ >= f"{release}.dev0")


def load_builtin_device_op_overrides() -> None:
    """2.11 loads those of its own devices only while the table is empty, so this must come before we add ours."""
    if not at_least("2.12"):
        from torch._inductor.codegen import common

        common.get_device_op_overrides("cpu")


def inference_aware_pass() -> Any:
    """The base of the graph passes that Inductor tells whether a graph is for inference. 2.11 tells none."""
    from torch._inductor import custom_graph_pass

    if at_least("2.12"):
        return custom_graph_pass.CustomInferenceAwareGraphPass
    return type("CustomInferenceAwareGraphPass", (custom_graph_pass.CustomGraphPass,), {})


def region_memory_budget_key() -> str | None:
    """Where a node's annotations hold the memory budget of its region, on the releases that have such regions."""
    return getattr(torch.fx.traceback, "MEMORY_BUDGET_ANNOTATION_KEY", None)
