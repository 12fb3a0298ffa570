"""Gives Lightning and Fabric this device: by name, and for "auto" and "gpu" where they find no other, or only MPS.

The accelerator goes into their registry. But they run any that they don't know on the CPU, and its autocast and DDP
on CUDA.
"""

import importlib
import warnings
from typing import Any

import torch

from .. import _settings
from .._api import device as _device
from .._api import streams as _streams
from ._mechanism import Function, on_import, replace

_TRAINER = "trainer.connectors.accelerator_connector"
_CONNECTORS = (
    f"lightning.pytorch.{_TRAINER}",
    f"pytorch_lightning.{_TRAINER}",
    "lightning.fabric.connector",
    "lightning_fabric.connector",
)


class _Accelerator:
    """Each of the four packages has a base class of its own, which this is mixed into."""

    def setup_device(self, device: torch.device) -> None:
        _streams.accelerator()
        _device.set_device(device)

    def teardown(self) -> None:
        _device.empty_cache()

    def get_device_stats(self, device: torch.device) -> dict[str, Any]:
        return _device.memory_stats(device)

    @staticmethod
    def parse_devices(devices: int | str | list[int]) -> list[int]:
        """A count, -1 for all, or indices, as a list or with commas."""
        known = range(_device.device_count())
        if isinstance(devices, str):
            devices = [int(part) for part in devices.split(",") if part.strip()] if "," in devices else int(devices)
        indices = [*known] if devices == -1 else [*range(devices)] if isinstance(devices, int) else [*devices]
        if not indices or not set(indices) <= set(known):
            raise ValueError(f"devices={devices} was requested, but the metalops devices are {[*known]}")
        return indices

    @staticmethod
    def get_parallel_devices(devices: list[int]) -> list[torch.device]:
        return [torch.device("metalops", index) for index in devices]

    @staticmethod
    def auto_device_count() -> int:
        """A second GPU is most often an integrated one, which would hold the first back."""
        return 1

    @staticmethod
    def is_available() -> bool:
        return _device.is_available()

    @staticmethod
    def name() -> str:
        return "metalops"


def _choose_auto(original: Function) -> Any:
    found = original()
    return "metalops" if found == "cpu" and _device.is_available() else found


def _choose_gpu(original: Function) -> Any:
    has_other = torch.cuda.is_available() or torch.backends.mps.is_available()
    return "metalops" if _device.is_available() and not has_other else original()


def _prefer_to_mps(original: Function, self: Any, strategy: Any, accelerator: Any, *args: Any, **kwargs: Any) -> None:
    """MPS cannot train beside this device. This comes before their choice, since they refuse DDP if that may be MPS."""
    names_a_device = any(getattr(strategy, name, None) for name in ("_accelerator", "_root_device", "parallel_devices"))
    if accelerator in ("auto", "gpu") and not names_a_device and torch.backends.mps.is_available():
        accelerator = "metalops" if _device.is_available() else accelerator
    original(self, strategy, accelerator, *args, **kwargs)


def _log_devices(original: Function, trainer: Any) -> None:
    with warnings.catch_warnings():
        if isinstance(trainer.accelerator, _Accelerator):
            warnings.filterwarnings("ignore", "GPU available but not used")
        original(trainer)


def _make_accelerator(original: Function, self: Any) -> None:
    if _settings.AS_CUDA and self._accelerator_flag == "cuda":
        self._accelerator_flag = "metalops"
    original(self)


def _ddp_devices(original: Function, self: Any) -> Any:
    """Given any, they ask CUDA for a stream."""
    return None if self.root_device.type == "metalops" else original(self)


@on_import(_CONNECTORS)
def add_accelerator(module: Any) -> None:
    if module.__name__.endswith(_TRAINER):
        connector, registry = module._AcceleratorConnector, module.AcceleratorRegistry
        precision, plugin, ddp_devices = "_precision_flag", "_precision_plugin_flag", "determine_ddp_device_ids"
    else:
        connector, registry = module._Connector, module.ACCELERATOR_REGISTRY
        precision, plugin, ddp_devices = "_precision_input", "_precision_instance", "_determine_ddp_device_ids"
    package = module.__name__.removesuffix(_TRAINER).removesuffix("connector")
    strategies = importlib.import_module(f"{package}strategies")
    mixed, report = module.MixedPrecision, module.rank_zero_info
    # A spawned process unpickles it by this name.
    accelerator = type("MetalOpsAccelerator", (_Accelerator, module.Accelerator), {"__module__": module.__name__})
    accelerator()  # raises if the base class asks for more

    def choose_strategy(original: Function, self: Any) -> Any:
        chosen = original(self)
        if isinstance(self.accelerator, _Accelerator) and isinstance(chosen, strategies.SingleDeviceStrategy):
            report(f"Using {(device := self._parallel_devices[0])}, {_device.get_device_name(device)}")
            return strategies.SingleDeviceStrategy(device=device)
        return chosen

    def choose_precision(original: Function, self: Any) -> Any:
        is_mixed = getattr(self, precision) in ("16-mixed", "bf16-mixed") and getattr(self, plugin) is None
        is_sharded = isinstance(self.strategy, strategies.FSDPStrategy)  # which has a plugin of its own
        if isinstance(self.accelerator, _Accelerator) and is_mixed and not is_sharded:
            setattr(self, plugin, mixed(getattr(self, precision), "metalops"))
        return original(self)

    setup = [importlib.import_module(f"{package}trainer.setup")] if module.__name__.endswith(_TRAINER) else []
    replace(
        [
            *((each, "_log_device_info", _log_devices) for each in setup),
            (connector, "_check_config_and_set_final_flags", _prefer_to_mps),
            (connector, "_choose_auto_accelerator", _choose_auto),
            (connector, "_choose_gpu_accelerator_backend", _choose_gpu),
            (connector, "_set_parallel_devices_and_init_accelerator", _make_accelerator),
            (connector, "_choose_strategy", choose_strategy),
            (connector, "_check_and_init_precision", choose_precision),
            (strategies.DDPStrategy, ddp_devices, _ddp_devices),
        ]
    )
    module.MetalOpsAccelerator = accelerator
    registry.register("metalops", accelerator, description="One PyTorch device for every GPU")
