"""GGUF's blocks and files, for tests."""

import gguf
import numpy as np
import torch

TYPES = gguf.GGMLQuantizationType


def random_blocks(block_type, *shape):
    """Any bytes whose scales are moderate, and their values by the `gguf` package. `shape` is that of the values."""
    length, size = gguf.GGML_QUANT_SIZES[block_type]
    count = torch.Size(shape).numel() // length
    candidates = torch.randint(256, (100 * count + 100, size), dtype=torch.uint8)
    with np.errstate(all="ignore"):
        largest = torch.from_numpy(gguf.dequantize(candidates.numpy(), block_type)).abs().amax(1)
    moderate = candidates[(largest > 0.05) & (largest < 4)]
    blocks = moderate[torch.arange(count) % len(moderate)].view(*shape[:-1], -1)
    return blocks, torch.from_numpy(gguf.dequantize(blocks.numpy(), block_type))


def write_model(path, architecture, model, block_type, **metadata):
    """As llama.cpp's converter would. The model's own weights are then rounded to those of the file."""
    config = model.config
    writer = gguf.GGUFWriter(path, architecture)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_key_length(config.head_dim)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    for key, value in metadata.items():
        getattr(writer, f"add_{key}")(*value if isinstance(value, tuple) else [value])
    (number,) = (number for number, name in gguf.MODEL_ARCH_NAMES.items() if name == architecture)
    names = gguf.get_tensor_name_map(number, config.num_hidden_layers)
    for name, weight in _tensors(model):
        name = names.get_name(name, try_suffixes=(".weight", ".bias"))
        kind = block_type if weight.dim() > 1 and "gate_inp" not in name else TYPES.F32
        data = gguf.quantize(weight.contiguous().numpy() + (architecture.startswith("gemma") and "norm" in name), kind)
        if kind != TYPES.F32:
            weight.copy_(torch.from_numpy(gguf.dequantize(data, kind)))
        if architecture == "llama" and name.split(".")[-2] in ("attn_q", "attn_k"):
            data = data.reshape(-1, 2, config.head_dim // 2, *data.shape[1:]).swapaxes(1, 2).reshape(data.shape)
        writer.add_tensor(name, data, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def _tensors(model):
    for name, weight in model.named_parameters():
        if name.endswith("experts.gate_up_proj"):
            halves = zip(("gate_proj", "up_proj"), weight.detach().chunk(2, 1), strict=True)
            yield from ((name.replace("gate_up_proj", f"{word}.weight"), half) for word, half in halves)
        else:
            yield name + ".weight" * name.endswith("_proj"), weight.detach()
