"""Times the device beside CUDA eager, or MPS. Run `python -m benchmarks --help`."""

import os

# Before torch is imported. A baseline's process must not load our device, and neither side may time the CPU instead.
os.environ |= {"METALOPS_AUTOLOAD": "0", "METALOPS_AS_CUDA": "0", "PYTORCH_ENABLE_MPS_FALLBACK": "0"}
