"""A differential fuzzer: random programs on the device against the CPU. docs/conformance.md explains it."""

import os

os.environ["METALOPS_FALLBACK"] = "error"

import torch_metalops  # noqa: F401
