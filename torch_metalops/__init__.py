"""One PyTorch device for every GPU. Importing this package registers the device type "metalops".

Its functions are in `torch.metalops`, named as in `torch.cuda`.
"""

from . import _extension

__version__ = "0.1.0"
__all__ = ["load_gguf"]

globals()["_C"] = _extension.load()  # by name, so that type checkers go on reading _C.pyi

from . import _registration  # noqa: E402
from ._gguf import load_gguf  # noqa: E402

_registration.register()
