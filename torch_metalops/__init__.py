"""One PyTorch device for every GPU. Importing this package registers the device type "metalops".

Its functions are in `torch.metalops`, named as in `torch.cuda`.
"""

from . import _torch_version

__version__ = "0.1.0"
__all__: list[str] = []

_torch_version.require_match()

from . import _registration  # noqa: E402

_registration.register()
