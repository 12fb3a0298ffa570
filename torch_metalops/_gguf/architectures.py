"""What a GGUF file's metadata and names mean to transformers.

transformers' own reading of them leaves out Qwen3's head size, the experts' width and the scaling of rotary positions.
"""

import re
from typing import Any

import transformers

# Mistral's files say "llama".
MODEL_TYPES = {
    **{name: name for name in ("llama", "qwen2", "qwen3", "gemma", "gemma2")},
    "gemma3": "gemma3_text",
    "qwen3moe": "qwen3_moe",
}

_OPTIONS = {
    "context_length": "max_position_embeddings",
    "block_count": "num_hidden_layers",
    "embedding_length": "hidden_size",
    "feed_forward_length": "intermediate_size",
    "attention.head_count": "num_attention_heads",
    "attention.head_count_kv": "num_key_value_heads",
    "attention.key_length": "head_dim",
    "attention.layer_norm_rms_epsilon": "rms_norm_eps",
    "attention.sliding_window": "sliding_window",
    "attn_logit_softcapping": "attn_logit_softcapping",
    "final_logit_softcapping": "final_logit_softcapping",
    "expert_count": "num_experts",
    "expert_used_count": "num_experts_per_tok",
    "expert_feed_forward_length": "moe_intermediate_size",
}
_REQUIRED = ("block_count", "embedding_length", "attention.head_count")
# The Gemmas of 27B scale their queries by the width for each head, and the others by the size of a head.
_LAYERS_OF_27B = {"gemma2": 46, "gemma3": 62}

_MODULES = {
    "embed_tokens": "token_embd",
    "norm": "output_norm",
    "lm_head": "output",
    "input_layernorm": "attn_norm",
    "post_attention_layernorm": "ffn_norm",
    "pre_feedforward_layernorm": "ffn_norm",
    "post_feedforward_layernorm": "post_ffw_norm",
    **{f"{letter}_proj": f"attn_{letter}" for letter in "qkv"},
    **{f"{letter}_norm": f"attn_{letter}_norm" for letter in "qk"},
    "o_proj": "attn_output",
    **{f"{word}_proj": f"ffn_{word}" for word in ("gate", "up", "down")},
    "gate": "ffn_gate_inp",
    "experts": "ffn",
}


def _rope(own: dict[str, Any]) -> dict[str, Any]:
    kind = own.get("rope.scaling.type", "none")
    rope = {"rope_type": "default" if kind == "none" else kind, "rope_theta": own.get("rope.freq_base", 10000.0)}
    if kind != "none":
        rope["factor"] = own.get("rope.scaling.factor", 1.0)
    if kind == "yarn":
        rope["original_max_position_embeddings"] = own["rope.scaling.original_context_length"]
    return rope


def configuration(architecture: str, metadata: dict[str, Any], shapes: dict[str, tuple[int, ...]]) -> Any:
    """Raises a KeyError that names what the file lacks."""
    own = {key.removeprefix(f"{architecture}."): value for key, value in metadata.items()}
    layers, width, heads = (own[key] for key in _REQUIRED)
    options = {"num_key_value_heads": heads, "head_dim": width // heads, "rope_parameters": _rope(own)}
    options |= {name: own[key] for key, name in _OPTIONS.items() if key in own}
    options |= {f"{word}_token_id": own.get(f"tokenizer.ggml.{word}_token_id") for word in ("bos", "eos")}
    options |= {
        "pad_token_id": own.get("tokenizer.ggml.padding_token_id"),
        "vocab_size": shapes["token_embd.weight"][0],
    }
    options |= {"tie_word_embeddings": "output.weight" not in shapes}
    if architecture == "qwen3moe":
        options["norm_topk_prob"] = True
    if architecture in _LAYERS_OF_27B:
        options["query_pre_attn_scalar"] = (
            width // heads if layers == _LAYERS_OF_27B[architecture] else options["head_dim"]
        )
    if architecture == "gemma2":
        options["attn_implementation"] = "eager"  # the fused one cannot cap its scores
    if architecture == "gemma3":
        nearby = {"rope_type": "default", "rope_theta": own.get("rope.freq_base_swa", 10000.0)}
        options["rope_parameters"] = {"full_attention": _rope(own), "sliding_attention": nearby}
    return transformers.AutoConfig.for_model(MODEL_TYPES[architecture], **options)


def name_in_file(architecture: str, module: str) -> str:
    """Of a module, such as "blk.3.attn_q" for "model.layers.3.self_attn.q_proj"."""
    last = module.rpartition(".")[2]
    follows = last == "post_attention_layernorm" and architecture in ("gemma2", "gemma3")
    layer = re.search(r"\.layers\.(\d+)\.", module)
    return (f"blk.{layer[1]}." if layer else "") + ("post_attention_norm" if follows else _MODULES[last])
