"""`load_gguf`, against the transformers model that each file was written from."""

import peft
import pytest
import torch
import transformers

import torch_metalops
from decoding import Decoder
from support import DEVICE
from support.blocks import TYPES, write_model

SIZES = {
    "vocab_size": 96, "hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2, "num_attention_heads": 4,
    "num_key_value_heads": 2, "head_dim": 32, "max_position_embeddings": 64, "initializer_range": 0.1,
}  # fmt: skip
GEMMA = {"query_pre_attn_scalar": 32, "sliding_window": 4}
# By architecture: the model's type, its further options, and the file's further metadata.
MODELS = {
    "llama": ("llama", {}, {}),
    "qwen2": ("qwen2", {}, {}),
    "qwen3": ("qwen3", {"tie_word_embeddings": True}, {}),
    "gemma": ("gemma", {}, {}),
    "gemma2": ("gemma2", GEMMA | {"attn_implementation": "eager"}, {"sliding_window": 4}),
    "gemma3": ("gemma3_text", GEMMA | {"num_hidden_layers": 6}, {"sliding_window": 4, "rope_freq_base": 1e6}),
    "qwen3moe": (
        "qwen3_moe",
        {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 32, "norm_topk_prob": True},
        {"expert_count": 4, "expert_used_count": 2, "expert_feed_forward_length": 32},
    ),
}
IDS = torch.arange(5, 45, 4)[None]


def saved(folder, architecture="llama", block_type=TYPES.Q8_0, **more):
    kind, options, metadata = MODELS[architecture]
    model = transformers.AutoModelForCausalLM.from_config(transformers.AutoConfig.for_model(kind, **SIZES | options))
    for weight in model.parameters():
        if weight.dim() == 1:
            weight.data += torch.randn_like(weight) / 4
    return model.eval(), write_model(folder / "model.gguf", architecture, model, block_type, **metadata, **more)


def assert_same_logits(ours, theirs):
    torch.testing.assert_close(ours(IDS.to(DEVICE)).logits.cpu(), theirs(IDS).logits, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("architecture", MODELS)
def test_an_architecture(tmp_path, architecture):
    original, path = saved(tmp_path, architecture)
    model = torch_metalops.load_gguf(path, dtype=torch.float32)
    assert (type(model), model.training) == (type(original), False)
    assert sum(weight.nbytes for weight in model.parameters()) < path.stat().st_size
    assert_same_logits(model, original)


def test_llama_3_divides_its_rotary_frequencies(tmp_path):
    factors = torch.linspace(1, 8, 16)
    original, path = saved(tmp_path, block_type=TYPES.F16, tensor=("rope_freqs.weight", factors.numpy()))
    original.model.rotary_emb.inv_freq /= factors
    assert torch_metalops.load_gguf(path).dtype == torch.float16
    assert_same_logits(torch_metalops.load_gguf(path, dtype=torch.float32), original)


def test_a_block_type_without_a_decoder_is_widened(tmp_path, monkeypatch):
    monkeypatch.delitem(torch_metalops._gguf.ops.BLOCK_TYPES, TYPES.Q5_1)
    original, path = saved(tmp_path, "qwen3moe", TYPES.Q5_1)
    with pytest.warns(UserWarning, match="no decoder for Q5_1"):
        assert_same_logits(torch_metalops.load_gguf(path, dtype=torch.float32), original)


def test_lora_gets_the_gradients_of_the_widened_model(tmp_path):
    def gradients(model, device):
        torch.manual_seed(0)
        model = peft.get_peft_model(model, peft.LoraConfig(r=4, target_modules=["q_proj", "down_proj"]))
        trained = [weight for weight in model.parameters() if weight.requires_grad]
        for weight in trained:
            weight.data.copy_(torch.arange(weight.numel()).sin().view_as(weight) / 10)
        return [grad.cpu() for grad in torch.autograd.grad(model(IDS.to(device), labels=IDS.to(device)).loss, trained)]

    original, path = saved(tmp_path)
    ours = gradients(torch_metalops.load_gguf(path, dtype=torch.float32), DEVICE)
    torch.testing.assert_close(ours, gradients(original, "cpu"), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("architecture", ["llama", "gemma2"])
def test_replayed_decoding_gives_the_tokens_of_generate(tmp_path, architecture):
    original, path = saved(tmp_path, architecture)
    decoder = Decoder(torch_metalops.load_gguf(path, dtype=torch.float32), 20, temperature=0)
    for prompt in (IDS, torch.cat([IDS[:, :6], IDS[:, :3]], 1)):
        want = original.generate(prompt, max_length=20, do_sample=False, eos_token_id=-1)[0, prompt.shape[1] :]
        assert list(decoder.tokens(prompt[0].tolist())) == want.tolist()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[:-100], "cut short"),
        (lambda data: data[:200], "cut short"),
        (lambda data: b"", "not a GGUF file"),
        (lambda data: b"<html>" * 100, "not a GGUF file"),
        (lambda data: data.replace(b"llama", b"lemur"), "architecture 'lemur'"),
        (lambda data: data.replace(b"block_count", b"brick_count"), "lacks 'block_count'"),
        (lambda data: data.replace(b"blk.1.ffn_up", b"blk.1.ffn_at"), "blk.1.ffn_up.weight .* is missing"),
    ],
)
def test_a_bad_file_gets_one_error_and_leaks_nothing(tmp_path, spoil, message):
    path = saved(tmp_path)[1]
    path.write_bytes(spoil(path.read_bytes()))
    before = torch.metalops.memory_allocated()
    with pytest.raises(ValueError, match=message):
        torch_metalops.load_gguf(path)
    assert torch.metalops.memory_allocated() <= before


def test_a_model_too_large_is_refused_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.metalops, "mem_get_info", lambda _: (-torch.metalops.memory_reserved(), 0))
    with pytest.raises(torch.OutOfMemoryError, match=r"model\.gguf needs"):
        torch_metalops.load_gguf(saved(tmp_path)[1])
