from support import output_of

CODE = """
    import transformers
    sizes = dict(vocab_size=32, hidden_size=16, intermediate_size=16, num_hidden_layers=1, num_attention_heads=2)
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(**sizes, num_key_value_heads=1)).eval()
    def generate(device, **options):
        return model.to(device).generate(torch.tensor([[5, 9]], device=device), max_new_tokens=5, **options).tolist()
    assert generate("cpu", cache_implementation="static") == generate("metalops")
    assert not hasattr(model, "_compiled_call")
    assert generate("metalops", cache_implementation="static") == generate("metalops")
    print(hasattr(model, "_compiled_call"))
"""


def test_works():
    assert output_of(code=CODE, _METALOPS_POSE="discrete") == "True\n"


def test_is_needed():
    assert output_of(code=CODE, _METALOPS_POSE="discrete", METALOPS_PATCHES="off") == "False\n"
