"""PyTorch's own operator tests, run on the device against the CPU. See docs/conformance.md."""

import importlib
import os

os.environ["METALOPS_FALLBACK"] = "error"
# Importing OpInfo starts the driver of each device that PyTorch knows by then, and a driver doesn't survive a fork.
os.environ["CUDA_VISIBLE_DEVICES"] = ""
os.environ.pop("METALOPS_AUTOLOAD", None)
importlib.import_module("torch").set_num_threads(1)
importlib.import_module("torch.testing._internal.common_methods_invocations")
importlib.import_module("torch_metalops")
