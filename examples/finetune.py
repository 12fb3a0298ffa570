"""Fine-tunes a small pretrained text encoder to classify sentences, on the GPU."""

import itertools
import sys
from pathlib import Path

import torch
from tqdm import tqdm
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from common import load, model_parser, positive, show_device, show_fallbacks

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
REVIEWS = [
    ("good", "A warm, funny and moving film."),
    ("bad", "Two hours that I want back."),
    ("good", "The best meal we had all year."),
    ("bad", "The soup was cold and the waiter rude."),
    ("good", "It works perfectly, and came early."),
    ("bad", "It broke on the second day."),
    ("good", "I could not put this book down."),
    ("bad", "A dull story, badly told."),
]


def read_rows(path: Path) -> list[tuple[str, str]]:
    """Each line's label and text."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except OSError as error:
        sys.exit(f"error: cannot read {path}: {error.strerror}")
    except UnicodeDecodeError:
        sys.exit(f"error: {path} is not UTF-8 text")
    rows = []
    for number, line in enumerate(lines, 1):
        label, _, text = map(str.strip, line.partition("\t"))
        if label and text:
            rows.append((label, text))
        elif label or text:
            sys.exit(f"error: line {number} of {path} is not a label, a tab and a text")
    if len({label for label, _ in rows}) < 2:
        sys.exit(f"error: {path} needs at least two different labels")
    return rows


def main() -> None:
    parser = model_parser(__doc__, MODEL)
    parser.add_argument("input", nargs="?", type=Path, help="lines of label, tab, text; default: eight short reviews")
    parser.add_argument("--steps", type=positive, default=20, help="default: %(default)s")
    parser.add_argument("--batch-size", type=positive, default=8, help="default: %(default)s")
    parser.add_argument("--output", type=Path, help="a folder to save the model in")
    options = parser.parse_args()

    rows = read_rows(options.input) if options.input else REVIEWS
    labels = sorted({label for label, _ in rows})
    if options.output:
        try:
            options.output.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            sys.exit(f"error: cannot make the folder {options.output}: {error.strerror}")
    show_device(options.device)
    torch.manual_seed(0)
    tokenizer = load(AutoTokenizer, options.model)
    # The model is left in evaluation mode: without dropout, every device follows the same path.
    model = load(
        AutoModelForSequenceClassification, options.model, id2label=dict(enumerate(labels)), dtype=torch.float32
    ).to(options.device)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    batches = (batch for _ in itertools.count() for batch in torch.randperm(len(rows)).split(options.batch_size))

    losses = []
    for _ in (progress := tqdm(range(options.steps), unit="step")):
        names, texts = zip(*(rows[i] for i in next(batches).tolist()), strict=True)
        inputs = tokenizer(list(texts), padding=True, truncation=True, max_length=128, return_tensors="pt")
        inputs["labels"] = torch.tensor([labels.index(name) for name in names])
        loss = model(**inputs.to(options.device)).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
        progress.set_postfix(loss=f"{losses[-1]:.4f}")
    print(f"loss            {losses[0]:.4f} at first, {losses[-1]:.4f} at last")
    show_fallbacks()
    if options.output:
        model.save_pretrained(options.output)
        tokenizer.save_pretrained(options.output)
        print(f"wrote           {options.output}")


if __name__ == "__main__":
    main()
