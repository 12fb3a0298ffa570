"""Makes "metalops" known to PyTorch. Opens no GPU."""

import atexit

import torch
from torch.utils import backend_registration

from . import _C, _accelerator, _compile, _decompositions, _device, _float64, _hugging_face, _settings, _slang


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
    _float64.register()
    _accelerator.register()
    _hugging_face.register()
    atexit.register(_C.prepare_to_exit)
