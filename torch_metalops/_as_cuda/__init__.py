"""METALOPS_AS_CUDA: a script's "cuda" means this device. docs/moving.md says what that covers.

callers.py    who is told what
names.py      "cuda" as an argument
questions.py  `torch.cuda`, `is_cuda` and a device's `type`
module.py     what a script finds in `torch.cuda`
legacy.py     `torch.cuda.FloatTensor` and its kin
hooks.py      the parts of PyTorch and transformers that need more
"""

import functools

from .. import _C, _settings


@functools.cache
def install() -> None:
    if not _settings.PATCHES:
        raise ValueError("METALOPS_AS_CUDA=1 has to change PyTorch, which METALOPS_PATCHES=off forbids")
    from . import hooks, legacy, names, questions

    _settings.AS_CUDA = True
    _C.claim_accelerator()
    names.install()
    questions.install()
    legacy.install()
    hooks.install()
