"""Image classification with ResNet-50, on the GPU."""

import sys
import time
from pathlib import Path

import numpy
import torch
from PIL import Image, ImageOps, UnidentifiedImageError
from transformers import AutoImageProcessor, AutoModelForImageClassification

from common import load, model_parser, positive, show_device, show_fallbacks

MODEL = "microsoft/resnet-50"


def read_image(path: Path) -> Image.Image:
    """Upright, in 8-bit RGB."""
    try:
        with Image.open(path) as stored:
            image = ImageOps.exif_transpose(stored)
            if image.mode.startswith("I;16"):  # `convert` would clip these, not scale them
                image = Image.fromarray((numpy.asarray(image) >> 8).astype(numpy.uint8))
            return image.convert("RGB")
    except UnidentifiedImageError:
        sys.exit(f"error: {path} is not an image that can be read")
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        sys.exit(f"error: cannot read {path}: {getattr(error, 'strerror', None) or error}")


def main() -> None:
    parser = model_parser(__doc__, MODEL)
    parser.add_argument("inputs", nargs="+", type=Path, help="image files")
    parser.add_argument("--top", type=positive, default=3, help="labels to show for each; default: %(default)s")
    options = parser.parse_args()

    images = [read_image(path) for path in options.inputs]
    show_device(options.device)
    processor = load(AutoImageProcessor, options.model, backend="pil")
    model = load(AutoModelForImageClassification, options.model, dtype=torch.float32).to(options.device)

    start = time.perf_counter()
    for path, image in zip(options.inputs, images, strict=True):
        with torch.inference_mode():
            logits = model(**processor(image, return_tensors="pt").to(options.device)).logits[0]
        chances, labels = logits.softmax(0).topk(min(options.top, len(logits)))
        print(f"image           {path}")
        for chance, label in zip(chances.tolist(), labels.tolist(), strict=True):
            print(f"{chance:14.2%}  {model.config.id2label[label]}")
    print(f"time            {time.perf_counter() - start:.1f} s, warm-up included")
    show_fallbacks()


if __name__ == "__main__":
    main()
