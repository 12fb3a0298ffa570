"""Jobs that people do with other libraries, at toy sizes. The CPU run gives the expected values.

`make test-libraries` runs them. A `*_memory` case asserts that a call does not widen a whole weight.
"""

import contextlib
import functools
import os
import subprocess
import sys
import tempfile
import textwrap
import types

import torch

nn, F = torch.nn, torch.nn.functional


def _tol(rtol, atol):
    def mark(case):
        case.tol = (rtol, atol)
        return case

    return mark


def _x(*shape, seed=1):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


def _ids(*shape, high=96, seed=2):
    return torch.randint(3, high, shape, generator=torch.Generator().manual_seed(seed))


def _on(device, *tensors):
    """A job that quietly stayed on the CPU has not passed."""
    assert all(t.device.type == device for t in tensors), f"ran on {[t.device.type for t in tensors][:3]}"
    return tensors[0] if len(tensors) == 1 else list(tensors)


_SIZES = dict(
    vocab_size=96,
    hidden_size=64,
    intermediate_size=128,
    num_hidden_layers=1,
    num_attention_heads=4,
    num_key_value_heads=2,
    max_position_embeddings=256,
    initializer_range=0.1,
    pad_token_id=0,
)


def _llama(**more):
    import transformers as T

    torch.manual_seed(0)
    return T.LlamaForCausalLM(T.LlamaConfig(**{**_SIZES, **more})).eval()


@contextlib.contextmanager
def _saved(model):
    with tempfile.TemporaryDirectory() as folder:
        model.save_pretrained(folder)
        yield folder


def _load(folder, **options):
    import transformers as T

    return T.AutoModelForCausalLM.from_pretrained(folder, **options)


@torch.no_grad()
def _logits(model, device):
    """Of a prompt, and of one decoding step."""
    first = model(_ids(1, 8).to(device), use_cache=True)
    step = model(_ids(1, 1, seed=3).to(device), past_key_values=first.past_key_values)
    return _on(device, first.logits.float(), step.logits.float())


def _wide(dtype=torch.bfloat16):
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(1024, 1024, bias=False, dtype=dtype))


@torch.no_grad()
def _stays_narrow(layer, device, dtype=torch.bfloat16, rows=1):
    """One token through a 1024 x 1024 layer needs less working memory than a byte for each two weights."""
    x = _x(rows, 1024).to(device, dtype)
    y = layer(x)
    if device != "cpu":
        api = torch.get_device_module(device)
        api.reset_peak_memory_stats()
        before, launches = api.memory_allocated(), api.dispatch_count()
        layer(x)
        extra = (api.max_memory_allocated() - before) / 1024**2
        assert extra < 0.5, f"{extra:.1f} bytes of working memory a weight, {api.dispatch_count() - launches} launches"
    return y.float()


# 1. Language models


def _torchao(device, name, model, **options):
    import torchao.quantization as Q

    model = model.to(device)
    Q.quantize_(model, getattr(Q, name)(**options))
    return model


def _int4_groups():
    from torchao.quantization import PerGroup

    return dict(weight_dtype=torch.int4, granularity=PerGroup(32))


def case_torchao_int8_weight_only(device):
    return _logits(_torchao(device, "Int8WeightOnlyConfig", _llama()), device)


@_tol(3e-2, 3e-2)
def case_torchao_int8_memory(device):
    return _stays_narrow(_torchao(device, "Int8WeightOnlyConfig", _wide()), device)


@_tol(3e-2, 3e-2)
def case_torchao_int8_compiled_memory(device):
    model = _torchao(device, "Int8WeightOnlyConfig", _wide())
    return _stays_narrow(model if device == "cpu" else torch.compile(model), device)


@_tol(5e-2, 5e-2)
def case_torchao_int8_dynamic(device):
    return _logits(_torchao(device, "Int8DynamicActivationInt8WeightConfig", _llama()), device)


@_tol(5e-2, 5e-2)
def case_torchao_int4_weight_only(device):
    """The CPU has no kernel for this layout, so there the weights are rounded by hand."""
    model, x = _wide(), _x(2, 1024).to(device, torch.bfloat16)
    if device != "cpu":
        return _torchao(device, "Int4WeightOnlyConfig", model, group_size=32, int4_packing_format="tile_packed_to_4d")(
            x
        ).float()
    groups = model[0].weight.float().view(-1, 32)
    low, high = groups.aminmax(dim=1, keepdim=True)
    step = (high - low) / 15
    return x.float() @ (((groups - low) / step).round() * step + low).view(1024, 1024).T


def case_torchao_intx_weight_only(device):
    return _logits(_torchao(device, "IntxWeightOnlyConfig", _llama(), **_int4_groups()), device)


def case_torchao_float8_weight_only(device):
    return _logits(_torchao(device, "Float8WeightOnlyConfig", _llama()), device)


@_tol(3e-2, 3e-2)
def case_int8pack_mm_memory(device):
    weight, scales = (_x(1024, 1024) * 30).to(device, torch.int8), torch.full((1024,), 1e-3).to(device, torch.bfloat16)
    return _stays_narrow(lambda x: torch._weight_int8pack_mm(x, weight, scales), device)


@_tol(0, 0)
def case_int_mm_memory(device):
    weight = (_x(1024, 1024) * 30).to(device, torch.int8)
    return _stays_narrow(lambda x: torch._int_mm(x, weight.T), device, torch.int8, rows=32)


@_tol(2e-2, 2e-2)
def case_scaled_mm_float8(device):
    a, b = (_x(32, 32, seed=s).to(torch.float8_e4m3fn).to(device) for s in (1, 2))
    one = torch.ones((), device=device)
    return torch._scaled_mm(a, b.T, one, one, out_dtype=torch.float32)


def _bnb(folder, device, **options):
    import transformers as T

    return _load(folder, device_map=device, quantization_config=T.BitsAndBytesConfig(**options))


@_tol(5e-2, 5e-2)
def case_bnb_nf4_from_pretrained(device):
    with _saved(_llama()) as folder:
        return _logits(
            _bnb(folder, device, load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_use_double_quant=True), device
        )


@_tol(3e-2, 3e-2)
def case_bnb_nf4_memory(device):
    import bitsandbytes as bnb

    layer = bnb.nn.Linear4bit(1024, 1024, bias=False, compute_dtype=torch.bfloat16, quant_type="nf4")
    layer.load_state_dict(_wide()[0].state_dict())
    return _stays_narrow(layer.to(device), device)


@_tol(5e-2, 5e-2)
def case_bnb_int8_from_pretrained(device):
    with _saved(_llama()) as folder:
        return _logits(_bnb(folder, device, load_in_8bit=True), device)


def _descend(device, make_optimizer):
    weight = nn.Parameter(_x(64, 128).to(device))
    optimizer = make_optimizer([weight], lr=1e-2)
    for step in range(3):
        optimizer.zero_grad()
        (weight - _x(64, 128, seed=5 + step).to(device)).square().sum().backward()
        optimizer.step()
    return weight


@_tol(0, 5e-3)
def case_bnb_adam8bit(device):
    import bitsandbytes as bnb

    return _descend(device, bnb.optim.AdamW8bit)


def case_bnb_paged_adam32bit(device):
    """The optimizer of the QLoRA recipe."""
    import bitsandbytes as bnb

    return _descend(device, bnb.optim.PagedAdamW32bit)


@_tol(0, 5e-3)
def case_torchao_adam8bit(device):
    from torchao.optim import AdamW8bit

    with torch.compiler.set_stance("force_eager" if device == "cpu" else "default"):
        return _descend(device, AdamW8bit)


def _quanto(device, model, weights):
    import optimum.quanto as Q

    model = model.to(device)
    Q.quantize(model, weights=getattr(Q, weights))
    Q.freeze(model)
    return model


def case_quanto_int8(device):
    return _logits(_quanto(device, _llama(), "qint8"), device)


def case_quanto_int4(device):
    return _logits(_quanto(device, _llama(), "qint4"), device)


@_tol(3e-2, 3e-2)
def case_quanto_int4_memory(device):
    return _stays_narrow(_quanto(device, _wide(torch.float32), "qint4"), device, torch.float32)


def _hqq(device, linear, dtype):
    from hqq.core.quantize import BaseQuantizeConfig, HQQLinear

    return HQQLinear(linear, BaseQuantizeConfig(nbits=4, group_size=64), compute_dtype=dtype, device=device)


@_tol(2e-2, 2e-2)
def case_hqq_int4(device):
    torch.manual_seed(0)
    return _on(device, _hqq(device, nn.Linear(128, 64), torch.float32)(_x(3, 128).to(device)))


@_tol(5e-2, 5e-2)
def case_hqq_int4_memory(device):
    return _stays_narrow(_hqq(device, _wide()[0], torch.bfloat16), device)


def case_gguf_from_pretrained(device):
    import gguf

    model = _llama()
    with tempfile.TemporaryDirectory() as folder:
        out = gguf.GGUFWriter(os.path.join(folder, "m.gguf"), "llama")
        (
            out.add_block_count(1),
            out.add_context_length(256),
            out.add_embedding_length(64),
            out.add_feed_forward_length(128),
        )
        out.add_head_count(4), out.add_head_count_kv(2), out.add_layer_norm_rms_eps(1e-6), out.add_vocab_size(96)
        out.add_rope_dimension_count(16), out.add_file_type(2)
        names, q4 = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, 1), gguf.GGMLQuantizationType.Q4_0
        for name, weight in model.state_dict().items():
            name = names.get_name(name, try_suffixes=(".weight",))
            if weight.dim() == 2:
                out.add_tensor(name, gguf.quants.quantize(weight.numpy(), q4), raw_dtype=q4)
            else:
                out.add_tensor(name, weight.numpy())
        out.write_header_to_file(), out.write_kv_data_to_file(), out.write_tensors_to_file(), out.close()
        return _logits(_load(folder, gguf_file="m.gguf", device_map=device, dtype=torch.float32), device)


def _generate(device, model=None, **options):
    ids = _ids(2, 6)
    ids[0, :2] = 0
    return (
        (model or _llama())
        .to(device)
        .generate(ids.to(device), attention_mask=(ids != 0).long().to(device), max_new_tokens=5, **options)
    )


def case_generate_sampling(device):
    """The draws differ from the CPU's, so only their repeating is checked, and a nucleus of one token is compared."""
    options = dict(
        do_sample=True, temperature=0.8, top_k=20, min_p=0.01, repetition_penalty=1.2, no_repeat_ngram_size=2
    )
    assert torch.equal(_generate(device, top_p=0.9, **options), _generate(device, top_p=0.9, **options))
    return _generate(device, top_p=1e-6, **options)


def case_generate_beams(device):
    return _generate(device, num_beams=3, num_return_sequences=2)


def case_generate_static_cache(device):
    return _generate(device, cache_implementation="static")


def case_generate_static_cache_compiled(device):
    model = _llama()
    if device != "cpu":
        model.forward = torch.compile(model.forward, mode="reduce-overhead", fullgraph=True)
    return _generate(device, model, cache_implementation="static")


def case_generate_offloaded_cache(device):
    return _generate(
        device, _llama(num_hidden_layers=2), **({} if device == "cpu" else dict(cache_implementation="offloaded"))
    )


def _moe(dtype=torch.float32):
    import transformers as T

    torch.manual_seed(0)
    config = T.Qwen3MoeConfig(**_SIZES, head_dim=16, num_experts=16, num_experts_per_tok=2, moe_intermediate_size=32)
    return T.Qwen3MoeForCausalLM(config).to(dtype).eval()


def case_moe_generate(device):
    with _saved(_moe()) as folder:
        model = _load(folder, device_map=device)
    return [*_logits(model, device), _generate(device, model)]


def case_grouped_mm_without_waiting(device):
    """The experts' product, captured: it must not read the offsets on the host."""
    x, w, ends = (
        _x(16, 32).to(device),
        _x(4, 32, 16).to(device),
        torch.tensor([3, 3, 10, 16], dtype=torch.int32).to(device),
    )
    y = torch._grouped_mm(x, w, ends)
    if device != "cpu":
        api = torch.get_device_module(device)
        with api.graph(graph := api.Graph()):
            y = torch._grouped_mm(x, w, ends)
        graph.replay()
    return y


def _flex(device, compiled):
    from torch.nn.attention.flex_attention import create_block_mask, flex_attention

    q, k, v = (_x(1, 2, 128, 16, seed=s).to(device) for s in (1, 2, 3))
    mask = create_block_mask(lambda b, h, i, j: (i >= j) & (i - j < 32), None, None, 128, 128, device=device)
    attend = torch.compile(flex_attention) if compiled and device != "cpu" else flex_attention
    return attend(q, k, v, score_mod=lambda s, b, h, i, j: s + 0.1 * (j - i), block_mask=mask)


def case_flex_attention(device):
    return _flex(device, False)


def case_flex_attention_compiled(device):
    return _flex(device, True)


# 2. Fine-tuning


def _lora(model):
    import peft

    torch.manual_seed(0)
    model = peft.get_peft_model(model, peft.LoraConfig(r=4, target_modules=["q_proj", "v_proj"], task_type="CAUSAL_LM"))
    for name, weight in model.named_parameters():
        if "lora_" in name:
            weight.data.copy_(_x(*weight.shape) * 0.1)
    return model


def _steps(model, device):
    optimizer = torch.optim.SGD([p for p in model.train().parameters() if p.requires_grad], 0.1)
    ids, losses = _ids(2, 8).to(device), []
    for _ in range(3):
        optimizer.zero_grad()
        losses.append(model(ids, labels=ids).loss)
        losses[-1].backward()
        optimizer.step()
    return _on(device, torch.stack(losses))


def case_peft_lora(device):
    model = _llama().to(device)
    model.gradient_checkpointing_enable()
    model = _lora(model)
    return [_steps(model, device), *_logits(model.merge_and_unload().eval(), device)]


def case_peft_load_adapter(device):
    """PEFT loads onto PyTorch's accelerator whatever the model's device, so the import can break the CPU run too."""
    import peft

    with _saved(_lora(_llama())) as folder:
        return _logits(peft.PeftModel.from_pretrained(_llama().to(device), folder), device)


def case_peft_adapter_to_named_device(device):
    import peft

    with _saved(_lora(_llama())) as folder:
        return _logits(peft.PeftModel.from_pretrained(_llama().to(device), folder, torch_device=device), device)


@_tol(2e-2, 2e-2)
def case_qlora(device):
    import peft

    with _saved(_llama()) as folder:
        model = _bnb(folder, device, load_in_4bit=True, bnb_4bit_quant_type="nf4")
    return _steps(_lora(peft.prepare_model_for_kbit_training(model)), device)


def _fresh_accelerate():
    from accelerate.state import AcceleratorState

    AcceleratorState._reset_state(True)
    for name in [n for n in os.environ if n.startswith("ACCELERATE_")]:
        del os.environ[name]


def _arguments(device, folder, kind=None, **options):
    import transformers as T

    _fresh_accelerate()
    options = (
        dict(max_steps=2, per_device_train_batch_size=2, learning_rate=1e-2, report_to=[], disable_tqdm=True) | options
    )
    return (kind or T.TrainingArguments)(folder, use_cpu=device == "cpu", **options)


def _trainer(device, **options):
    import transformers as T

    with tempfile.TemporaryDirectory() as folder:
        data = [{"input_ids": _ids(8), "labels": _ids(8)}] * 8
        trainer = T.Trainer(_llama(), _arguments(device, folder, **options), train_dataset=data)
        loss = trainer.train().training_loss
    _on(device, *trainer.model.parameters())
    return torch.tensor(loss)


@_tol(2e-2, 2e-2)
def case_trainer_bf16(device):
    return _trainer(device, bf16=True)


def _tokenizer():
    import tokenizers
    import transformers as T

    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({f"w{i}": i for i in range(96)}, unk_token="w1"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    return T.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="w0", eos_token="w2")


def _sft(device, **options):
    import datasets
    import pyarrow
    import trl

    # Given no fingerprint, datasets pickles the table, which fails when pyarrow is in a --target folder.
    data = datasets.Dataset(pyarrow.table({"text": ["w5 w9 w33 w7 w41 w8 "] * 8}), fingerprint="toy")
    with tempfile.TemporaryDirectory() as folder:
        arguments = _arguments(device, folder, trl.SFTConfig, **options)
        trainer = trl.SFTTrainer(_lora(_llama()), arguments, train_dataset=data, processing_class=_tokenizer())
        loss = trainer.train().training_loss
    _on(device, *trainer.model.parameters())
    return torch.tensor(loss)


@_tol(2e-2, 2e-2)
def case_trl_sft_defaults(device):
    return _sft(device)


def case_trl_sft_float32(device):
    return _sft(device, bf16=False)


def _accelerated(device, precision, dtype):
    import accelerate

    _fresh_accelerate()
    accelerator = accelerate.Accelerator(cpu=device == "cpu", mixed_precision="no" if device == "cpu" else precision)
    torch.manual_seed(0)
    model, seen = nn.Sequential(nn.Linear(16, 16), nn.GELU(), nn.Linear(16, 1)), []
    model[0].register_forward_hook(lambda m, i, out: seen.append(out.dtype))
    model, optimizer = accelerator.prepare(model, torch.optim.SGD(model.parameters(), 0.1))
    for _ in range(3):
        optimizer.zero_grad()
        accelerator.backward(model(_x(8, 16).to(accelerator.device)).square().mean())
        accelerator.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
    assert device == "cpu" or seen[0] == dtype, f"computed in {seen[0]}"
    assert device == "cpu" or precision != "fp16" or accelerator.scaler.is_enabled(), "the loss is not scaled"
    return _on(device, *model.parameters())


@_tol(1e-2, 1e-2)
def case_accelerate_bf16(device):
    return _accelerated(device, "bf16", torch.bfloat16)


@_tol(1e-2, 1e-2)
def case_accelerate_fp16(device):
    return _accelerated(device, "fp16", torch.float16)


def case_device_map_named(device):
    with _saved(_llama()) as folder:
        return _logits(_load(folder, device_map=device), device)


def case_device_map_auto(device):
    with _saved(_llama()) as folder:
        return _logits(_load(folder, device_map="cpu" if device == "cpu" else "auto"), device)


def case_device_map_offload(device):
    """A model that is larger than the GPU: some layers wait on the CPU."""
    with _saved(_llama(num_hidden_layers=4)) as folder:
        options = {} if device == "cpu" else dict(device_map="auto", max_memory={0: 400_000, "cpu": 10**9})
        model = _load(folder, **options)
        assert device == "cpu" or {0, "cpu"} <= set(model.hf_device_map.values()), model.hf_device_map
        return _logits(model, device)


def case_safetensors_load_file(device):
    from safetensors.torch import load_file, save_file

    with tempfile.TemporaryDirectory() as folder:
        save_file({"w": _x(4, 4).to(device)}, path := os.path.join(folder, "w.safetensors"))
        return _on(device, load_file(path, device=device)["w"])


def _lightning(device, accelerator):
    import lightning as L

    seen = []

    class Fit(L.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer = nn.Linear(8, 1)

        def training_step(self, batch):
            seen.append(batch)
            return self.layer(batch).square().mean()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.1)

    torch.manual_seed(0)
    quiet = dict(logger=False, enable_checkpointing=False, enable_progress_bar=False, enable_model_summary=False)
    L.Trainer(accelerator=accelerator, devices=1, max_epochs=1, **quiet).fit(
        model := Fit(), torch.utils.data.DataLoader(_x(16, 8), 4)
    )
    _on(device, *seen)
    return model.layer.weight


def case_lightning_named(device):
    return _lightning(device, device)


def case_lightning_auto(device):
    return _lightning(device, "cpu" if device == "cpu" else "auto")


# 3. Images


def _diffusion_pipeline():
    import diffusers as D

    torch.manual_seed(0)
    unet = D.UNet2DConditionModel(
        sample_size=8,
        block_out_channels=(16, 32),
        layers_per_block=1,
        cross_attention_dim=16,
        attention_head_dim=2,
        norm_num_groups=4,
        down_block_types=("DownBlock2D", "CrossAttnDownBlock2D"),
        up_block_types=("CrossAttnUpBlock2D", "UpBlock2D"),
    )
    vae = D.AutoencoderKL(
        block_out_channels=(8, 8),
        norm_num_groups=4,
        down_block_types=("DownEncoderBlock2D",) * 2,
        up_block_types=("UpDecoderBlock2D",) * 2,
    )
    return D.StableDiffusionPipeline(
        vae.eval(),
        None,
        None,
        unet.eval(),
        D.DPMSolverMultistepScheduler(steps_offset=1),
        None,
        None,
        requires_safety_checker=False,
    )


def _paint(pipe, device, generator=None):
    pipe.set_progress_bar_config(disable=True)
    seen = []
    pipe.unet.conv_in.register_forward_hook(lambda m, i, out: seen.append(out))
    text = dict(prompt_embeds=_x(1, 5, 16).to(device), negative_prompt_embeds=_x(1, 5, 16, seed=2).to(device))
    image = pipe(
        **text, num_inference_steps=3, generator=generator or torch.Generator().manual_seed(0), output_type="pt"
    ).images
    _on(device, *seen)
    return image


def case_diffusers_pipeline(device):
    pipe = _diffusion_pipeline().to(device)
    assert _paint(pipe, device, torch.Generator(device).manual_seed(0)).isfinite().all()
    return _paint(pipe, device)


def case_diffusers_device_map(device):
    import diffusers as D

    with _saved(_diffusion_pipeline()) as folder:
        absent = dict(text_encoder=None, tokenizer=None, safety_checker=None, feature_extractor=None)
        return _paint(
            D.StableDiffusionPipeline.from_pretrained(folder, device_map=None if device == "cpu" else device, **absent),
            device,
        )


def _offloaded(device, method, /, **options):
    pipe = _diffusion_pipeline()
    if device != "cpu":
        getattr(pipe, method)(**options)
    return _paint(pipe, device)


def case_diffusers_model_offload(device):
    return _offloaded(device, "enable_model_cpu_offload")


def case_diffusers_model_offload_named(device):
    return _offloaded(device, "enable_model_cpu_offload", device=device)


def case_diffusers_sequential_offload_named(device):
    return _offloaded(device, "enable_sequential_cpu_offload", device=device)


def case_diffusers_group_offload_streams(device):
    return _offloaded(
        device, "enable_group_offload", onload_device=torch.device(device), offload_type="leaf_level", use_stream=True
    )


def case_diffusers_float8_layerwise(device):
    pipe = _diffusion_pipeline().to(device)
    pipe.unet.enable_layerwise_casting(storage_dtype=torch.float8_e4m3fn, compute_dtype=torch.float32)
    return _paint(pipe, device)


@torch.no_grad()
def case_diffusers_flux(device):
    import diffusers as D

    torch.manual_seed(0)
    model = D.FluxTransformer2DModel(
        in_channels=4,
        num_layers=1,
        num_single_layers=1,
        attention_head_dim=16,
        num_attention_heads=2,
        joint_attention_dim=16,
        pooled_projection_dim=16,
        axes_dims_rope=(4, 4, 8),
    ).to(device)
    inputs = dict(
        hidden_states=_x(1, 16, 4),
        encoder_hidden_states=_x(1, 5, 16),
        pooled_projections=_x(1, 16),
        timestep=torch.tensor([0.5]),
        img_ids=_ids(16, 3, high=8).float(),
        txt_ids=torch.zeros(5, 3),
    )
    return model(**{name: t.to(device) for name, t in inputs.items()}).sample


def _boxes(count):
    corner = _x(count, 2).abs() * 5
    return torch.cat([corner, corner + 2 + _x(count, 2, seed=2).abs() * 4], 1)


def case_torchvision_nms(device):
    from torchvision import ops

    boxes, scores = _boxes(60).to(device), _x(60).to(device)
    return ops.nms(boxes, scores, 0.4), ops.batched_nms(boxes, scores, _ids(60, high=6).to(device), 0.4)


def case_torchvision_roi_align(device):
    from torchvision import ops

    x = _x(1, 3, 16, 16).to(device).requires_grad_()
    y = ops.roi_align(x, [_boxes(5).to(device)], 3, sampling_ratio=2, aligned=True)
    return y, *torch.autograd.grad(y.square().sum(), x)


def case_torchvision_deform_conv2d(device):
    from torchvision import ops

    inputs = [t.to(device).requires_grad_() for t in (_x(1, 4, 8, 8), _x(1, 18, 6, 6, seed=2), _x(5, 4, 3, 3, seed=3))]
    y = ops.deform_conv2d(*inputs)
    return y, *torch.autograd.grad(y.sum(), inputs)


@_tol(2e-2, 2e-2)
def case_torchvision_ops_autocast(device):
    """Under autocast, features are half and boxes are not."""
    from torchvision import ops

    x, boxes = _x(1, 3, 16, 16).to(device), _boxes(5).to(device)
    with torch.autocast(device, torch.bfloat16):
        return ops.roi_align(x.bfloat16(), [boxes], 3).float(), ops.nms(boxes, _x(5).to(device, torch.bfloat16), 0.4)


def case_torchvision_transforms(device):
    from torchvision.transforms import v2

    torch.manual_seed(0)
    steps = v2.Compose(
        [
            v2.ToDtype(torch.float32, scale=True),
            v2.RandomResizedCrop(16),
            v2.ColorJitter(0.3, 0.3, 0.3, 0.1),
            v2.RandomRotation(20, v2.InterpolationMode.BILINEAR),
            v2.GaussianBlur(3),
            v2.Normalize([0.5] * 3, [0.2] * 3),
        ]
    )
    return steps(_ids(2, 3, 24, 24, high=256).to(device, torch.uint8))


@torch.no_grad()
def case_torchvision_mask_rcnn(device):
    from torchvision.models import detection as D
    from torchvision.ops import MultiScaleRoIAlign

    torch.manual_seed(0)
    backbone = nn.Sequential(nn.Conv2d(3, 8, 4, 4), nn.ReLU(), nn.Conv2d(8, 8, 3, 2, 1))
    backbone.out_channels = 8
    model = (
        D.MaskRCNN(
            backbone,
            3,
            min_size=64,
            max_size=64,
            rpn_anchor_generator=D.anchor_utils.AnchorGenerator(((16, 32),), ((1.0,),)),
            box_roi_pool=MultiScaleRoIAlign(["0"], 3, 2),
            mask_roi_pool=MultiScaleRoIAlign(["0"], 3, 2),
            rpn_post_nms_top_n_test=8,
            box_detections_per_img=3,
        )
        .eval()
        .to(device)
    )
    return list(model([_x(3, 64, 64).sigmoid().to(device)])[0].values())


def case_timm_train(device):
    import timm

    results = []
    for name in "test_convnext", "test_efficientnet", "test_vit":
        torch.manual_seed(0)
        model = timm.create_model(name, num_classes=5, **(dict(img_size=32) if "vit" in name else {})).to(device)
        out = model(_x(4, 3, 32, 32).to(device).contiguous(memory_format=torch.channels_last))
        F.cross_entropy(out, torch.arange(4, device=device)).backward()
        results += [out, next(model.parameters()).grad]
    return results


def _yolo(device, name):
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false")
    import ultralytics

    torch.manual_seed(0)
    model = ultralytics.YOLO("yolo11n.yaml")
    boxes = model.predict(
        _x(1, 3, 64, 64).sigmoid(), device=name, conf=1e-5, iou=1.0, max_det=5, imgsz=64, verbose=False
    )[0].boxes
    return _on(device, boxes.conf * 1e3)  # untrained scores tie, so the boxes' order is not compared


def case_yolo_predict_named(device):
    return _yolo(device, device)


def case_yolo_predict_device_object(device):
    return _yolo(device, torch.device(device))


# 4. Speech


def _tortoise(module):
    """PyPI's tortoise-tts was written for transformers 4.31. This restores the names that it imports."""
    import importlib

    from transformers import GenerationMixin, GPT2PreTrainedModel, LogitsProcessor

    helpers = types.ModuleType("transformers.utils.model_parallel_utils")
    helpers.get_device_map = helpers.assert_device_map = None
    sys.modules.setdefault(helpers.__name__, helpers)
    sys.modules["transformers"].LogitsWarper = LogitsProcessor
    speaker = importlib.import_module("tortoise.models.autoregressive").GPT2InferenceModel
    speaker.__bases__ = (GPT2PreTrainedModel, GenerationMixin)  # `generate` has moved since
    found = importlib.import_module("tortoise." + module)
    torch.manual_seed(0)
    return found


def _awake(model):
    """Layers that start at zero would hide what comes before them."""
    for weight in model.parameters():
        if weight.dim() > 1 and not weight.any():
            weight.data.copy_(_x(*weight.shape) * 0.05)
    model.eval()
    return model


def case_tortoise_autoregressive_train(device):
    module = _tortoise("models.autoregressive")
    torch.manual_seed(0)
    model = module.UnifiedVoice(
        1, 32, 2, 16, 24, number_mel_codes=66, start_mel_token=64, stop_mel_token=65, checkpointing=False
    )
    model = _awake(model).to(device)
    voice = model.get_conditioning(_x(2, 2, 80, 12).to(device))
    inputs = _ids(2, 6), torch.tensor([6, 4]), _ids(2, 10, high=64), torch.tensor([10240, 6144])
    text_loss, mel_loss, logits = model(voice, *(t.to(device) for t in inputs))
    (text_loss + mel_loss).backward()
    return logits, model.conditioning_encoder.init.weight.grad


@torch.no_grad()
def case_tortoise_clvp(device):
    module = _tortoise("models.clvp")
    torch.manual_seed(0)
    model = module.CLVP(
        dim_text=32,
        dim_speech=32,
        dim_latent=32,
        text_enc_depth=1,
        speech_enc_depth=1,
        text_heads=2,
        speech_heads=2,
        num_speech_tokens=96,
        use_xformers=True,
    )
    return _awake(model).to(device)(_ids(3, 6).to(device), _ids(3, 10).to(device))


@torch.no_grad()
def case_tortoise_diffusion(device):
    module, D = _tortoise("models.diffusion_decoder"), _tortoise("utils.diffusion")
    model = _awake(module.DiffusionTts(32, 2, in_latent_channels=32, in_tokens=66, num_heads=2)).to(device)
    sampler = D.SpacedDiffusion(
        D.space_timesteps(4000, [4]),
        betas=D.get_named_beta_schedule("linear", 4000),
        model_mean_type="epsilon",
        model_var_type="learned_range",
        loss_type="mse",
        conditioning_free=True,
        ramp_conditioning_free=False,
    )
    voice = model.get_conditioning(_x(1, 2, 100, 16).to(device))
    aligned = model.timestep_independent(_x(1, 5, 32).to(device), voice, 21, False)
    step = sampler.p_mean_variance(
        model,
        _x(1, 100, 21).to(device),
        torch.tensor([1], device=device),
        model_kwargs=dict(precomputed_aligned_embeddings=aligned),
    )
    return step["mean"], step["log_variance"]


@torch.no_grad()
def case_tortoise_univnet(device):
    module = _tortoise("models.vocoder")
    torch.manual_seed(0)
    model = module.UnivNetGenerator(channel_size=4, dilations=[1, 3])
    model.eval(inference=True)
    return model.to(device).inference(_x(1, 100, 3).to(device), _x(1, 64, 13).to(device))


def case_tortoise_text_to_speech(device):
    """All of `TextToSpeech.tts`, from text and a voice clip to a wave. Noise is drawn on the CPU.

    Its constructor loads the full weights and ignores `device=`, so the parts and the device are set by hand.
    """
    from unittest import mock

    A = _tortoise("api")
    tts = object.__new__(A.TextToSpeech)
    vars(tts).update(
        device=torch.device(device),
        autoregressive_batch_size=2,
        enable_redaction=False,
        half=False,
        cvvp=None,
        tokenizer=A.VoiceBpeTokenizer(),
        autoregressive=_awake(
            A.UnifiedVoice(
                1,
                32,
                2,
                40,
                40,
                number_text_tokens=255,
                start_text_token=255,
                number_mel_codes=258,
                start_mel_token=256,
                stop_mel_token=257,
                checkpointing=False,
            )
        ),
        clvp=_awake(
            A.CLVP(
                dim_text=32,
                dim_speech=32,
                dim_latent=32,
                text_enc_depth=1,
                speech_enc_depth=1,
                text_heads=2,
                speech_heads=2,
                num_speech_tokens=258,
                use_xformers=True,
            )
        ),
        diffusion=_awake(A.DiffusionTts(32, 1, in_latent_channels=32, in_tokens=258, num_heads=2)),
        vocoder=A.UnivNetGenerator(channel_size=4, dilations=[1]),
    )
    tts.autoregressive.post_init_gpt2_config()
    tts.vocoder.eval(inference=True)
    seen, draw = [], functools.partial(torch.randn, generator=torch.Generator().manual_seed(0))
    for layer in tts.autoregressive.mel_head, tts.clvp.to_text_latent, tts.diffusion.out, tts.vocoder.conv_pre:
        layer.register_forward_hook(lambda m, i, out: seen.append(out))
    voice = [(_x(1, 22050) * 0.1).clamp(-1, 1)]
    with mock.patch.multiple(
        torch, randn=lambda *size, device=None: draw(*size).to(device), randn_like=lambda x: draw(x.shape).to(x)
    ):
        wave = tts.tts(
            "Hello there.",
            voice,
            num_autoregressive_samples=2,
            max_mel_tokens=6,
            top_k=1,
            diffusion_iterations=3,
            use_deterministic_seed=0,
            verbose=False,
        )
    _on(device, *seen)
    return wave


def _whisper():
    from whisper.model import ModelDimensions, Whisper

    torch.manual_seed(0)
    model = Whisper(ModelDimensions(80, 50, 16, 2, 1, 51865, 32, 16, 2, 2))
    model.decoder.positional_embedding.data.copy_(_x(32, 16))
    return model.eval()


def _whisper_decode(model, device):
    import whisper

    mel = whisper.log_mel_spectrogram(_x(16000) * 0.1, device=device)
    result = whisper.decode(model, mel, whisper.DecodingOptions(language="en", fp16=False, sample_len=4, beam_size=2))
    return [mel, torch.tensor(result.tokens), result.audio_features]


def case_openai_whisper(device):
    """`whisper.load_model` ends with this `to`, which meets a sparse buffer."""
    return _whisper_decode(_whisper().to(device), device)


def case_openai_whisper_without_sparse(device):
    model = _whisper()
    del model.alignment_heads
    return _whisper_decode(model.to(device), device)


def case_torchaudio_features(device):
    import torchaudio as A

    wave = (_x(2, 4000) * 0.1).to(device)
    return (
        A.functional.resample(wave, 22050, 24000),
        A.transforms.MFCC(melkwargs=dict(n_mels=40)).to(device)(wave),
        A.transforms.GriffinLim(128, n_iter=2, rand_init=False).to(device)(
            A.transforms.Spectrogram(128).to(device)(wave)
        ),
    )


def case_torchaudio_lfilter(device):
    import torchaudio as A

    launches = (lambda: 0) if device == "cpu" else torch.get_device_module(device).dispatch_count
    before = launches()
    y = A.functional.highpass_biquad((_x(2, 1600) * 0.1).to(device), 16000, 300)
    assert launches() - before < 200, f"{launches() - before} launches for 1600 samples"
    return y


def case_torchaudio_rnnt_loss(device):
    import torchaudio as A

    logits = _x(2, 6, 4, 8).to(device).requires_grad_()
    rest = [t.to(device, torch.int32) for t in (_ids(2, 3, high=7), torch.tensor([6, 5]), torch.tensor([3, 2]))]
    loss = A.functional.rnnt_loss(logits, *rest)
    return loss, *torch.autograd.grad(loss, logits)


def case_torchaudio_forced_align(device):
    import torchaudio as A

    return A.functional.forced_align(_x(1, 20, 8).log_softmax(-1).to(device), _ids(1, 5, high=8).to(device))


# 5. Graphs, sparse and nested tensors, other array libraries


def _edges():
    return (_ids(2, 60, high=23) - 3).unique(dim=1)


def case_geometric_train(device):
    from torch_geometric import nn as G

    torch.manual_seed(0)
    layers = nn.ModuleList([G.GCNConv(8, 8), G.GATConv(8, 4, heads=2), G.SAGEConv(8, 8, aggr="max")]).to(device)
    x, edges = _x(20, 8).to(device), _edges().to(device)
    for layer in layers:
        x = layer(x, edges).tanh()
    out = G.global_mean_pool(x, (torch.arange(20) // 10).to(device))
    out.square().sum().backward()
    return out, layers[0].lin.weight.grad


def case_geometric_sparse_adjacency(device):
    from torch_geometric import nn as G
    from torch_geometric import utils

    torch.manual_seed(0)
    return G.GCNConv(8, 8).to(device)(
        _x(20, 8).to(device), utils.to_torch_csr_tensor(_edges(), size=(20, 20)).to(device)
    )


def case_sparse_embedding(device):
    torch.manual_seed(0)
    table = nn.Embedding(96, 8, sparse=True).to(device)
    optimizer = torch.optim.SparseAdam(table.parameters(), 0.1)
    table(_ids(12).to(device)).square().sum().backward()
    optimizer.step()
    return table.weight


def case_sparse_mm(device):
    matrix = torch.sparse_coo_tensor(_edges().to(device), _x(_edges().shape[1]).to(device), (20, 20))
    return torch.sparse.mm(matrix, _x(20, 8).to(device))


def case_sparse_round_trip(device):
    return _on(device, _x(6, 6).relu().to(device).to_sparse().to_dense())


def case_dlpack_to_self(device):
    x = _x(4, 4).to(device)
    torch.from_dlpack(x).mul_(2)
    return x


def case_dlpack_to_numpy(device):
    import numpy

    return torch.tensor(numpy.from_dlpack(_x(4, 4).to(device), device="cpu", copy=True))


def case_numpy_round_trip(device):
    x = torch.as_tensor(_x(4, 6).numpy()[:, ::2], device=device)
    return torch.from_numpy((x[_ids(3, high=4).numpy()] * 2).numpy(force=True))


def _jagged(device):
    return torch.nested.nested_tensor([_x(3, 16), _x(5, 16, seed=2)], layout=torch.jagged, device=device)


def case_nested_jagged(device):
    y = F.layer_norm(F.linear(_jagged(device), _x(8, 16).to(device)).relu(), (8,))
    return y.values(), y.to_padded_tensor(0.0), y.mean(1)


def case_nested_attention(device):
    q = _jagged(device).unflatten(-1, (2, 8)).transpose(1, 2)
    return F.scaled_dot_product_attention(q, q, q).transpose(1, 2).values()


# 6. Scripts that say "cuda"


def case_unedited_cuda_script(device):
    """The environment alone moves it to the device."""
    script = textwrap.dedent("""
        import sys, torch
        assert torch.cuda.is_available()
        torch.manual_seed(0); torch.cuda.manual_seed_all(0); torch.backends.cudnn.benchmark = True
        model, x = torch.nn.Linear(8, 8).cuda(), torch.ones(4, 8, device="cuda:0")
        optimizer, scaler = torch.optim.SGD(model.parameters(), 0.1), torch.amp.GradScaler("cuda", init_scale=8.0)
        with torch.autocast("cuda", dtype=torch.float16):
            y = model(x.to(torch.device("cuda")))
        assert y.dtype == torch.float16 and y.is_cuda
        scaler.scale(y.float().square().mean()).backward(); scaler.step(optimizer)
        torch.cuda.synchronize(); torch.cuda.empty_cache()
        torch.save(model.weight.detach().cpu(), sys.argv[1])
    """)
    if device == "cpu":
        torch.manual_seed(0)
        model = nn.Linear(8, 8)
        model(torch.ones(4, 8)).square().mean().backward()
        return model.weight - 0.1 * model.weight.grad
    switch = {"METALOPS_AUTOLOAD": "1", "METALOPS_AS_CUDA": "1"}
    with tempfile.TemporaryDirectory() as folder:
        run = subprocess.run(
            [sys.executable, "-c", script, path := os.path.join(folder, "w")],
            env=os.environ | switch,
            capture_output=True,
            text=True,
        )
        assert run.returncode == 0, run.stderr[-300:]
        return torch.load(path)


for _case in [c for n, c in globals().items() if n.startswith("case_")]:
    _case.tol = getattr(_case, "tol", (1e-3, 1e-3))
