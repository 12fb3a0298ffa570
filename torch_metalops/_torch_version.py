"""The extension works only with the release of torch that it was built against."""

import importlib.metadata
from pathlib import Path

# The build writes it beside the extension.
RECORD = "_C.torch-version"


def installed() -> str:
    """Without the part that names the build, such as "+cpu"."""
    return importlib.metadata.version("torch").partition("+")[0]


def require_match() -> None:
    record = Path(__file__).with_name(RECORD)
    if not record.exists():
        raise ImportError("torch-metalops has not been built here. Run `make build`, or install it with pip.")
    if (built := record.read_text()) != installed():
        raise ImportError(
            f"torch-metalops was built against torch {built}, but torch {installed()} is installed. "
            f"Either install torch=={built}, or rebuild in a clone of torch-metalops:\n"
            "  pip install --no-build-isolation --no-cache-dir --no-deps --force-reinstall ."
        )
