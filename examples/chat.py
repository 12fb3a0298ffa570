"""A conversation with a language model, from a GGUF file or from Hugging Face. Each line of input is one turn."""

import argparse
import itertools
import sys
import time
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, TextStreamer

import torch_metalops
from common import load, positive, show_device
from decoding import Decoder

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def load_model(name: str) -> tuple[Any, Any]:
    """And its tokenizer."""
    if not name.endswith(".gguf"):
        return load(AutoModelForCausalLM, name).to("metalops"), load(AutoTokenizer, name)
    try:
        model = torch_metalops.load_gguf(name)
    except (OSError, ValueError, torch.OutOfMemoryError) as error:
        sys.exit(f"error: {error}")
    return model, load(AutoTokenizer, str(Path(name).parent), gguf_file=Path(name).name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "model", nargs="?", default=MODEL, help="a .gguf file, a name or a folder; default: %(default)s"
    )
    parser.add_argument("--tokens", type=positive, default=512, help="the most in an answer; default: %(default)s")
    parser.add_argument("--context", type=positive, default=4096, help="the most in all; default: %(default)s")
    parser.add_argument("--temperature", type=float, default=0.7, help="0 takes the likeliest; default: %(default)s")
    options = parser.parse_args()
    if not options.temperature >= 0:
        parser.error("--temperature must be 0 or more")

    show_device("metalops")
    model, tokenizer = load_model(options.model)
    if not tokenizer.chat_template:
        sys.exit(f"error: {options.model} has no chat template")
    decoder = Decoder(model, max(options.context, 2), options.temperature)
    # A turn may end with another special token than the one that ends a text.
    ends = {tokenizer.eos_token_id, *map(tokenizer.get_vocab().get, ("<end_of_turn>", "<|eot_id|>", "<|im_end|>"))}
    streamer = TextStreamer(tokenizer, skip_special_tokens=True)
    chat = []
    print("> ", end="", flush=True)
    for line in filter(str.strip, sys.stdin):
        chat.append({"role": "user", "content": line.strip()})
        prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=False)
        if len(prompt) >= options.context:
            sys.exit(f"error: the conversation has outgrown --context {options.context}")
        answer, start = [], time.perf_counter()
        for token in itertools.takewhile(
            lambda t: t not in ends, itertools.islice(decoder.tokens(prompt), options.tokens)
        ):
            answer.append(token)
            streamer.put(torch.tensor([token]))
        streamer.end()
        chat.append({"role": "assistant", "content": tokenizer.decode(answer)})
        print(f"({len(answer)} tokens in {time.perf_counter() - start:.2f} s)\n> ", end="", flush=True)


if __name__ == "__main__":
    main()
