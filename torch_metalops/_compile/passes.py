"""Our passes over Inductor's graphs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch._inductor import config
from torch._inductor.custom_graph_pass import CustomGraphPass, get_hash_for_files

from .. import _compat, _manifest, _settings
from .._api import device as _device
from .._api import shader as _shader
from .eager import mark_eager_ops
from .masks import drop_empty_masks
from .mutation import copy_sources_that_are_updated, retype_copies_of_updated_inputs, write_into_copies
from .operands import (
    detach_results,
    hide_casts_from_sympy,
    resolve_conjugate_and_negative_bits,
    restore_strides_before_retyping,
    specialize_size_comparisons,
)
from .products import fuse_into_products
from .recomputation import save_random_results
from .reductions import sum_what_is_stored
from .saved_inputs import mark_overwritten_inputs, save_copies_of_overwritten_inputs
from .widening import multiply_by_packed_weights, share_repeated_heads

_InferenceAware = _compat.inference_aware_pass()


def _use_one_stream(graph: torch.fx.Graph) -> None:
    """Inductor can switch streams only on its own GPUs. Ours share one queue anyway."""
    for node in graph.nodes:
        if "stream" in node.meta.get("custom", ()):
            node.meta["custom"] = {key: value for key, value in node.meta["custom"].items() if key != "stream"}


class _AfterUsers(_InferenceAware):  # type: ignore[misc, valid-type]
    def __init__(self, setting: Any, *ours: Callable[[torch.fx.Graph], None]) -> None:
        """The user's `setting` is a pass, a list of them, or None."""
        self._users = [*filter(None, setting if isinstance(setting, list | tuple) else [setting])]
        self._ours = ours

    def __call__(self, graph: torch.fx.Graph, **keywords: bool) -> None:
        for each in (*self._users, *self._ours):
            each(graph, **(keywords if isinstance(each, _InferenceAware) else {}))

    def uuid(self) -> Any:
        """Part of the key of Inductor's caches, so it covers all that the generated code depends on."""
        users = [isinstance(each, CustomGraphPass) and each.uuid() for each in self._users]
        if not all(users):
            return None
        files = (*sorted(map(str, Path(__file__).parent.glob("*.py"))), _shader.__file__, _compat.__file__)
        files += tuple(map(str, _manifest.files(family=_manifest.COMPILED_FAMILY)))
        return get_hash_for_files(files), _device.get_device_name(), _settings.PATCHES, *users


def are_in_effect() -> bool:
    return isinstance(config.post_grad_custom_post_pass, _AfterUsers)


def settings(options: dict[str, Any]) -> dict[str, CustomGraphPass]:
    """Inductor's settings that run our passes, each after those that `options` or its config names."""
    passes = {
        "joint_custom_post_pass": [
            drop_empty_masks,
            save_random_results,
            mark_overwritten_inputs,
            specialize_size_comparisons,
        ],
        "post_grad_custom_post_pass": [
            _use_one_stream,
            multiply_by_packed_weights,
            share_repeated_heads,
            save_copies_of_overwritten_inputs,
            resolve_conjugate_and_negative_bits,
            hide_casts_from_sympy,
            copy_sources_that_are_updated,
            write_into_copies,
            retype_copies_of_updated_inputs,
            restore_strides_before_retyping,
            fuse_into_products,
            mark_eager_ops,
            sum_what_is_stored,
            detach_results,
        ],
    }
    return {name: _AfterUsers(options.get(name, getattr(config, name)), *ours) for name, ours in passes.items()}
