"""Fifteen current models with seeded weights, and three compiled ones. They need torchvision and diffusers."""

import importlib
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, bfloat16, float16, float32

from .row import Call, Inputs, Row

Build = Callable[[], Any]
# Makes the inputs, and gives what calls a model on them.
Task = Callable[[Inputs], Callable[[Any], Tensor]]

_TOKENS = 8000  # within each vocabulary


def _filled(build: Build, new: Inputs) -> Any:
    """Its weights are made on the device, which takes far less time than a model's own initialisation."""
    with importlib.import_module("accelerate").init_empty_weights(include_buffers=False):
        model = build()
    weights = {}
    for i, (name, empty) in enumerate(model.named_parameters()):
        scale = (
            0.05 if empty.dim() == 1 else 0.7 / math.sqrt(empty.shape[-1] if "experts" in name else empty[0].numel())
        )
        if name.endswith("mlp.gate.weight"):
            scale *= 8  # so that a near tie for the last expert matters little
        weights[name] = new(*empty.shape, scale=scale, start=7919 * i) + (empty.dim() == 1 and name.endswith("weight"))
    model.load_state_dict(weights, strict=False, assign=True)
    if hasattr(model, "tie_weights"):
        model.tie_weights()
    for module in model.modules():  # two devices would drop different elements
        if hasattr(module, "p"):
            module.p = 0.0
    return model.to(new.device, new.dtype)


def _transformer(name: str, config: str, **sizes: object) -> Any:
    transformers = importlib.import_module("transformers")
    return getattr(transformers, name)(getattr(transformers, config)(**sizes))


def _llama(width: int, inner: int, layers: int, heads: int, key_heads: int) -> Any:
    return _transformer(
        "LlamaForCausalLM", "LlamaConfig", vocab_size=32000, tie_word_embeddings=True, hidden_size=width,
        intermediate_size=inner, num_hidden_layers=layers, num_attention_heads=heads, num_key_value_heads=key_heads,
    )  # fmt: skip


def _mixtral() -> Any:
    return _transformer(
        "MixtralForCausalLM", "MixtralConfig", vocab_size=_TOKENS, hidden_size=1024, intermediate_size=512,
        num_hidden_layers=4, num_attention_heads=16, num_key_value_heads=4, num_local_experts=32, num_experts_per_tok=4,
    )  # fmt: skip


def _whisper() -> Any:
    return _transformer(
        "WhisperModel", "WhisperConfig", d_model=768, encoder_layers=12, encoder_attention_heads=12,
        encoder_ffn_dim=3072, decoder_layers=1, decoder_attention_heads=12,
    ).encoder  # fmt: skip


def _unet() -> Any:
    return importlib.import_module("diffusers").UNet2DConditionModel(sample_size=64, cross_attention_dim=768)


def _vae() -> Any:
    return importlib.import_module("diffusers").AutoencoderKL(
        down_block_types=["DownEncoderBlock2D"] * 4, up_block_types=["UpDecoderBlock2D"] * 4,
        block_out_channels=(128, 256, 512, 512), layers_per_block=2,
    ).decoder  # fmt: skip


def _vision(name: str) -> Build:
    return lambda: importlib.import_module("torchvision.models").get_model(name)


_llama_1b, _llama_135m = partial(_llama, 2048, 8192, 16, 32, 8), partial(_llama, 576, 1536, 30, 9, 3)
_bert = partial(_transformer, "BertModel", "BertConfig")


def _task(call: Callable[..., Any], *shapes: tuple[int, ...], tokens: tuple[int, ...] = ()) -> Task:
    def prepare(new: Inputs) -> Callable[[Any], Tensor]:
        inputs = [*(new(*shape) for shape in shapes), *([new.integers(_TOKENS, *tokens)] if tokens else [])]
        return lambda model: call(model, *inputs)

    return prepare


def _decode(new: Inputs) -> Call:
    model, ids = _filled(_llama_1b, new).eval(), new.integers(_TOKENS, 1, 544)
    cache = torch.no_grad()(model)(ids[:, :512]).past_key_values

    @torch.no_grad()
    def call() -> Tensor:
        for token in ids[:, 512:].split(1, dim=1):
            logits: Tensor = model(token, past_key_values=cache).logits
            logits.argmax().item()
        cache.crop(-32)
        return logits

    return call


def _generate(new: Inputs, by_hand: bool = False) -> Call:
    model, ids = _filled(_llama_1b, new).eval(), new.integers(_TOKENS, 1, 128)
    if by_hand:
        model.forward = torch.compile(model.forward, mode="reduce-overhead")
        model.generation_config.disable_compile = True
    options = {"cache_implementation": "static", "return_dict_in_generate": True, "output_logits": True}
    return lambda: model.generate(ids, max_new_tokens=64, min_new_tokens=64, pad_token_id=0, **options).logits[0]


def _infer(name: str, dtype: torch.dtype, build: Build, task: Task, floor: float = 0, group: str = "zoo") -> Row:
    def prepare(new: Inputs) -> Call:
        model = _filled(build, new).eval()
        compiles = new.compiles and name.endswith("compiled")
        return torch.no_grad()(partial(task(new), torch.compile(model) if compiles else model))

    return Row(group, name, dtype, prepare, floor=floor)


def _train(name: str, dtype: torch.dtype, build: Build, task: Task, floor: float = 0, group: str = "zoo") -> Row:
    """A half dtype is autocast's. The result is the loss."""

    def prepare(new: Inputs) -> Call:
        wide = Inputs(new.device, float32)
        model, loss_of = _filled(build, wide).train(), task(wide)
        optimizer = torch.optim.AdamW(model.parameters(), lr=1e-9, fused=True)
        model = torch.compile(model) if new.compiles and name.endswith("compiled") else model

        def step() -> Tensor:
            with torch.autocast(new.device, bfloat16, enabled=dtype != float32):
                loss = loss_of(model)
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            return loss.detach()

        return step

    return Row(group, f"training {name}", dtype, prepare, floor=floor)


def _logits(*shape: int) -> Task:
    return _task(lambda model, ids: model(ids, use_cache=False).logits, tokens=shape)


_IMAGES = (64, 3, 224, 224)
_on_images = _task(lambda model, x: model(x), _IMAGES)
_classify = _task(lambda model, x, labels: F.cross_entropy(model(x), labels % 1000), _IMAGES, tokens=(64,))
_encode = _task(lambda model, ids: model(ids).last_hidden_state, tokens=(64, 256))
_encode_padded = _task(lambda model, ids: model(ids, attention_mask=ids % 2 == 0).last_hidden_state, tokens=(64, 256))
_listen = _task(lambda model, mel: model(mel).last_hidden_state, (8, 80, 3000))
_denoise = _task(lambda model, x, text: model(x, 500, text).sample, (2, 4, 64, 64), (2, 77, 768))
_predict = _task(lambda model, ids: model(ids, labels=ids).loss, tokens=(8, 1024))
_recur = _task(lambda model, x: model(x)[0].square().mean(), (200, 64, 512))

ROWS = [
    _infer("Llama 1B, prefill of 2,048", bfloat16, _llama_1b, _logits(1, 2048), 0.55),
    Row("zoo", "Llama 1B, eager decode", bfloat16, _decode, floor=1.5),
    Row("zoo", "Llama 1B, generate with a static cache", bfloat16, _generate, floor=1.0),
    _infer("MoE, prefill of 1,024", float16, _mixtral, _logits(1, 1024), 1.1),
    _infer("Whisper-small encoder", float16, _whisper, _listen, 0.55),
    _infer("BERT, padded", float16, _bert, _encode_padded, 0.55),
    _infer("SD UNet", float16, _unet, _denoise, 1.1),
    _infer("SD VAE, 512²", float16, _vae, _task(lambda model, x: model(x), (1, 4, 64, 64)), 1.1),
    _infer("ConvNeXt-T", float16, _vision("convnext_tiny"), _on_images, 0.7),
    _infer("Swin-T", float16, _vision("swin_t"), _on_images, 1.1),
    _train("ResNet-50", bfloat16, _vision("resnet50"), _classify, 1.1),
    _train("EfficientNet-B0", bfloat16, _vision("efficientnet_b0"), _classify, 1.1),
    _train("ViT-B/16", bfloat16, _vision("vit_b_16"), _classify, 0.8),
    _train("Llama 135M, 8 x 1,024", bfloat16, _llama_135m, _predict, 1.1),
    _train("an LSTM", float32, partial(torch.nn.LSTM, 512, 512, 2), _recur, 0.6),
    Row("model", "Llama 1B, generate, compiled", bfloat16, lambda new: _generate(new, new.compiles)),
    _infer("BERT", float16, _bert, _encode, group="model"),
    _infer("BERT, compiled", float16, _bert, _encode, group="model"),
    _train("ViT-B/16, compiled", bfloat16, _vision("vit_b_16"), _classify, group="model"),
]
