"""Builds a transformers model around the tensors of a GGUF file."""

import os
import traceback
from typing import Any

import accelerate  # type: ignore[import-untyped]
import torch
import transformers
from torch import nn

from .._api import device as _device
from . import architectures
from .file import File
from .layers import PackedEmbedding, PackedExperts, PackedLinear

_DTYPES = (torch.float16, torch.bfloat16, torch.float32)
# Llama 3 divides its rotary frequencies by these.
_ROPE_FACTORS = "rope_freqs.weight"
_EXPERT_WEIGHTS = ("gate", "up", "down")


class _Builder:
    def __init__(self, file: File, dtype: torch.dtype | None, device: torch.device) -> None:
        self._file, self._device = file, device
        self._architecture = file.metadata.get("general.architecture", "")
        if self._architecture not in architectures.MODEL_TYPES:
            known = ", ".join(architectures.MODEL_TYPES)
            raise ValueError(f"{file.path} has the architecture {self._architecture!r}; load_gguf knows {known}")
        # Gemma's activations overflow float16.
        self._is_gemma = self._architecture.startswith("gemma")
        self._dtype = dtype or (torch.bfloat16 if self._is_gemma else file.float_dtype or torch.float16)
        try:
            self._config = architectures.configuration(self._architecture, file.metadata, file.shapes)
        except KeyError as error:
            raise ValueError(f"{file.path} lacks {error}") from None
        self._parameters: dict[str, nn.Parameter] = {}

    def _check_room(self) -> None:
        needed, device = self._file.bytes_on_device(self._dtype), self._device
        free = _device.mem_get_info(device)[0] + _device.memory_reserved(device) - _device.memory_allocated(device)
        if needed > free:
            raise torch.OutOfMemoryError(
                f"{self._file.path} needs {needed >> 20} MiB, but {device} has {free >> 20} free"
            )

    def _block_type(self, name: str) -> int | None:
        return self._file.block_type(name) if self._device.type == "metalops" and name in self._file.shapes else None

    def _parameter(self, name: str, shape: torch.Size, packed: bool = False) -> nn.Parameter:
        if self._file.shapes.get(name) != shape:
            found = f"is {list(self._file.shapes[name])}" if name in self._file.shapes else "is missing"
            raise ValueError(f"in {self._file.path}, the tensor {name} should be {list(shape)}, but {found}")
        if name not in self._parameters:
            tensor = self._file.blocks(name) if packed else self._file.values(name)
            if self._architecture == "llama" and name.split(".")[-2] in ("attn_q", "attn_k"):
                # The file has the two halves of each head interleaved.
                tensor = tensor.unflatten(0, (-1, self._config.head_dim // 2, 2)).transpose(1, 2).flatten(0, 2)
            if self._is_gemma and name.endswith("norm.weight"):
                tensor = tensor - 1
            moved = tensor.to(self._device, torch.uint8 if packed else self._dtype, copy=True)
            self._parameters[name] = nn.Parameter(moved, requires_grad=False)
        return self._parameters[name]

    def _experts(self, module: Any, stem: str) -> nn.Module:
        names = [f"{stem}_{word}_exps.weight" for word in _EXPERT_WEIGHTS]
        down, types = module.down_proj, [self._block_type(name) for name in names]
        shapes = (down.mT.shape, down.mT.shape, down.shape)
        weights = [self._parameter(name, shape, all(types)) for name, shape in zip(names, shapes, strict=True)]
        if all(types):
            return PackedExperts(list(zip(weights, filter(None, types), strict=True)), module.act_fn)
        module.gate_up_proj, module.down_proj = nn.Parameter(torch.cat([*weights[:2]], 1), False), weights[2]
        self._parameters |= dict.fromkeys(names[:2], module.gate_up_proj)
        return module  # type: ignore[no-any-return]

    def _filled(self, path: str, module: Any) -> nn.Module:
        """The module with its own parameters from the file, or one that takes its place."""
        tied = path == "lm_head" and self._config.tie_word_embeddings
        stem = architectures.name_in_file(self._architecture, "embed_tokens" if tied else path)
        if path.endswith(".experts"):
            return self._experts(module, stem)
        block_type = self._block_type(f"{stem}.weight") if isinstance(module, nn.Linear | nn.Embedding) else None
        for name, empty in list(module.named_parameters(recurse=False)):
            setattr(module, name, self._parameter(f"{stem}.{name}", empty.shape, bool(block_type) and name == "weight"))
        # One kernel in place of seven. Gemma's differs, by 1 in its weight.
        if path.endswith("norm") and not self._is_gemma:
            norm = nn.RMSNorm(module.weight.shape, self._config.rms_norm_eps, device="meta")
            norm.weight = module.weight
            return norm
        if not block_type:
            return module  # type: ignore[no-any-return]
        if isinstance(module, nn.Linear):
            return PackedLinear(module.weight, block_type, module.bias)
        return PackedEmbedding(
            module.weight, block_type, getattr(module, "embed_scale", torch.ones(())).to(self._dtype)
        )

    def build(self) -> Any:
        if self._device.type == "metalops":
            self._check_room()
            self._file.warn_of_widening()
        with accelerate.init_empty_weights(include_buffers=False):
            model: Any = transformers.AutoModelForCausalLM.from_config(self._config, dtype=self._dtype)
        for path, module in list(model.named_modules()):
            if any(True for _ in module.parameters(recurse=False)):
                model.set_submodule(path, self._filled(path, module))
        if _ROPE_FACTORS in self._file.shapes:
            model.model.rotary_emb.inv_freq = model.model.rotary_emb.inv_freq / self._file.values(_ROPE_FACTORS)
        if unused := sorted({*self._file.shapes} - {*self._parameters, _ROPE_FACTORS}):
            raise ValueError(
                f"{self._file.path} has tensors that its architecture has no place for, such as {unused[0]}"
            )
        return model.to(self._device).eval()


def load(path: str | os.PathLike[str], dtype: torch.dtype | None, device: torch.device) -> Any:
    if dtype not in (None, *_DTYPES):
        raise ValueError(f"load_gguf computes in float16, bfloat16 or float32, not in {dtype}")
    try:
        return _Builder(File(path), dtype, device).build()
    except BaseException as error:
        traceback.clear_frames(error.__traceback__)  # which hold what has been loaded
        raise
