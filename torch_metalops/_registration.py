"""Makes "metalops" known to PyTorch. Opens no GPU."""

import atexit
import sys

import torch
from torch.utils import backend_registration

from . import _C, _as_cuda, _bitsandbytes, _compile, _decompositions, _patches, _settings, _slang
from ._api import device as _device


def register() -> None:
    _C.configure(
        _settings.BACKEND,
        _settings.FALLBACK,
        str(_settings.SHADER_DIR),
        str(_settings.CACHE_DIR),
        str(_slang.library()),
    )
    backend_registration.rename_privateuse1_backend("metalops")
    torch._register_device_module("metalops", _device)
    backend_registration.generate_methods_for_privateuse1_backend(for_storage=True)
    _decompositions.register()
    _compile.register()
    _patches.install()
    if _settings.AS_CUDA:
        _as_cuda.install()
    if "bitsandbytes" in sys.modules:
        _bitsandbytes.register()
    atexit.register(_C.prepare_to_exit)
