"""Text generation: a small chat model answers a prompt, on the GPU."""

import sys
import time

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, TextStreamer

from common import load, model_parser, positive, show_device, show_fallbacks

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def main() -> None:
    parser = model_parser(__doc__, MODEL)
    parser.add_argument("prompt", nargs="?", default="Why is the sky blue?", help="default: %(default)s")
    parser.add_argument("--tokens", type=positive, default=64, help="the most to generate; default: %(default)s")
    parser.add_argument("--temperature", type=float, default=0, help="default: 0, which takes the likeliest token")
    parser.add_argument("--dtype", choices=["float32", "float16", "bfloat16"], default="float32")
    options = parser.parse_args()
    if not options.prompt.strip():
        parser.error("the prompt is empty")
    if not options.temperature >= 0:
        parser.error("--temperature must be 0 or more")

    show_device(options.device)
    tokenizer = load(AutoTokenizer, options.model)
    model = load(AutoModelForCausalLM, options.model, dtype=getattr(torch, options.dtype)).to(options.device)
    if tokenizer.chat_template:
        chat = [{"role": "user", "content": options.prompt}]
        inputs = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
    else:
        inputs = tokenizer(options.prompt, return_tensors="pt")
    given, context = inputs.input_ids.shape[1], getattr(model.config, "max_position_embeddings", sys.maxsize)
    if given + options.tokens > context:
        sys.exit(f"error: {given} tokens of prompt and {options.tokens} new ones exceed the model's {context}")

    sampling = {"do_sample": True, "temperature": options.temperature} if options.temperature else {"do_sample": False}
    streamer = TextStreamer(tokenizer, skip_prompt=True, skip_special_tokens=True)
    start = time.perf_counter()
    tokens = model.generate(**inputs.to(options.device), max_new_tokens=options.tokens, streamer=streamer, **sampling)
    print(f"time            {time.perf_counter() - start:.1f} s for {tokens.shape[1] - given} tokens, warm-up included")
    show_fallbacks()


if __name__ == "__main__":
    main()
