"""`mode="reduce-overhead"`: runs a compiled function by replaying captures of it."""

import bisect
import threading
import weakref
from collections.abc import Callable, Container, Hashable, Sequence
from typing import Any

import torch
from torch.multiprocessing.reductions import StorageWeakRef

from .. import _C
from .._api import device as _device
from .._api.graph import Graph, graph, new_pool

# As Inductor calls it: the function may empty the list.
Boxed = Callable[[list[Any]], Sequence[Any]]

_MAX_VARIANTS = 64
# Results are copied out before the lock is released, so all the captures can share their working memory.
_POOL = new_pool()
_LOCK = threading.RLock()
# By the address of each result that it lends.
_LENDERS: "weakref.WeakValueDictionary[int, _Capture]" = weakref.WeakValueDictionary()


def _extent(tensor: torch.Tensor) -> torch.Tensor:
    """From the first element to the last, which can be copied even where elements overlap."""
    count = 1 + sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    return tensor.as_strided((count if tensor.numel() else 0,), (1,))


def _memory(tensor: torch.Tensor) -> int:
    return tensor.untyped_storage().data_ptr()


def _is_lent(value: object) -> bool:
    return type(value) is torch.Tensor and _memory(value) in _LENDERS


def _stays(tensor: torch.Tensor) -> bool:
    return type(tensor) is torch.nn.Parameter or _is_lent(tensor)


class _Capture:
    """Reads the inputs in `fixed` where they lie, and the other tensors from copies.

    It copies its results out, but for those at the places in `saved`, which it lends to a backward pass.
    """

    def __init__(self, function: Boxed, args: list[Any], fixed: set[int], saved: Container[int]) -> None:
        tensors = {i: arg for i, arg in enumerate(args) if isinstance(arg, torch.Tensor)}
        devices = {tensor.device for tensor in tensors.values()} or {torch.device("metalops", _C.current_device())}
        if len(devices) > 1 or (device := devices.pop()).type != "metalops":
            raise RuntimeError("an input is on another device")
        self._copies = {i: torch.empty_like(_extent(tensor)) for i, tensor in tensors.items() if i not in fixed}
        tensors |= {i: copy.as_strided(args[i].shape, args[i].stride()) for i, copy in self._copies.items()}
        self._graph = Graph()
        with _device.device(device), graph(self._graph, None if saved else _POOL):
            outputs = function([tensors.get(i, arg) for i, arg in enumerate(args)])

        writes = sorted(_C.written_addresses(self._graph._captured()))
        self.mutated = {
            i
            for i, tensor in tensors.items()
            if bisect.bisect_left(writes, _memory(tensor))
            < bisect.bisect_left(writes, _memory(tensor) + tensor.untyped_storage().nbytes())
        }
        self._inputs = {_memory(tensor): (i, tensor.data_ptr() - _memory(tensor)) for i, tensor in tensors.items()}
        self._results: dict[int, torch.Tensor] = {}
        self._outputs = [self._describe(output, device) for output in outputs]
        memories = [memory for memory, _ in self._outputs]
        seen = {memory for i, memory in enumerate(memories) if i not in saved}
        self._lent = {
            i: outputs[i] for i, memory in enumerate(memories) if memory in self._results and memory not in seen
        }
        self._results = {memory: result for memory, result in self._results.items() if memory in seen}
        self._storages = [tensor.untyped_storage() for tensor in self._lent.values()]
        self._own_uses: int | None = None
        _LENDERS.update(dict.fromkeys(map(_memory, self._lent.values()), self))

    def is_free(self) -> bool:
        """Whether all that it lent has come back, so that a replay would overwrite nothing in use."""
        uses = sum(torch._C._storage_Use_Count(storage._cdata) for storage in self._storages)
        self._own_uses = self._own_uses or uses
        return uses == self._own_uses

    def _describe(self, output: Any, device: torch.device) -> Any:
        """Keeps no input alive."""
        if not isinstance(output, torch.Tensor):
            return None, output
        if output.device != device or output.layout != torch.strided or output.is_conj() or output.is_neg():
            raise RuntimeError("an output is not plain memory on the device")
        if _memory(output) not in self._inputs:
            self._results[_memory(output)] = output.new_empty(0, dtype=torch.uint8).set_(output.untyped_storage())
        return _memory(output), (output.new_empty(0), output.storage_offset(), output.shape, output.stride())

    def __call__(self, args: list[Any]) -> list[Any]:
        for i, copy in self._copies.items():
            copy.copy_(_extent(args[i]))
        self._graph.replay()
        results = {memory: result.clone().untyped_storage() for memory, result in self._results.items()}

        # Outputs share memory with each other, and with the inputs, as the function's own do.
        def view(
            memory: int, like: torch.Tensor, offset: int, shape: torch.Size, strides: tuple[int, ...]
        ) -> torch.Tensor:
            if memory in results:
                return like.new_empty(0).set_(results[memory], offset, shape, strides)
            i, start = self._inputs[memory]
            offset += (args[i].data_ptr() - _memory(args[i]) - start) // like.element_size()
            return like.new_empty(0).set_(args[i].untyped_storage(), offset, shape, strides)

        return [
            self._lent[i].detach() if i in self._lent else output if memory is None else view(memory, *output)
            for i, (memory, output) in enumerate(self._outputs)
        ]


class _Variant:
    """The calls with one set of shapes, numbers, parameters and mutated tensors."""

    def __init__(self, args: list[Any], mutated: set[int]) -> None:
        tensors = {i: arg for i, arg in enumerate(args) if isinstance(arg, torch.Tensor)}
        storages = {i: StorageWeakRef(tensor.untyped_storage()) for i, tensor in tensors.items()}
        anchored = mutated | {i for i, tensor in tensors.items() if _stays(tensor)}
        self._anchors = [storages[i] for i in anchored]
        self.fixed = set(tensors)
        self._may_move = {i: (tensors[i].data_ptr(), storages[i]) for i in self.fixed - anchored}
        self.capture: _Capture | None = None

    def is_dead(self) -> bool:
        return any(storage.expired() for storage in self._anchors)

    def follow(self, args: list[Any]) -> None:
        """An input that has moved once is copied from then on."""
        for i, (address, storage) in list(self._may_move.items()):
            if args[i].data_ptr() != address or storage.expired():
                del self._may_move[i]
                self.fixed.remove(i)
                self.capture = None


class replayed:  # noqa: N801
    """Wraps a function that only queues work on the device. Its outputs at `saved` are only for a backward pass.

    The first call of a variant runs it, the second captures it, and later ones replay. A function that can't be
    captured is simply called, as is one whose last backward pass is still to come.
    """

    _boxed_call = True

    def __init__(self, function: Boxed, saved: Container[int] = ()) -> None:
        self._function, self._saved = function, saved
        self._mutated: set[int] = set()
        self._numbers: list[int] | None = None  # the places of the arguments that are not tensors
        self._variants: dict[Hashable, _Variant] = {}
        self._capturable = True

    def __call__(self, args: list[Any]) -> Sequence[Any]:
        if self._capturable and not _C.is_capturing():
            with _LOCK, torch.no_grad():
                if (capture := self._find_capture(args)) and capture.is_free():
                    outputs = capture(args)
                    args.clear()
                    return outputs
        return self._function(args)

    def _key(self, args: list[Any]) -> Hashable:
        if self._numbers is None:
            self._numbers = [i for i, arg in enumerate(args) if not isinstance(arg, torch.Tensor)]
        lent = [(i, arg.data_ptr()) for i, arg in enumerate(args) if _is_lent(arg)] if _LENDERS else ()
        numbers, mutated = [repr(args[i]) for i in self._numbers], [args[i].data_ptr() for i in self._mutated]
        return torch.is_inference_mode_enabled(), _C.describe_tensors(args), *numbers, *mutated, *lent

    def _add_variant(self, args: list[Any]) -> _Variant:
        living = [(key, variant) for key, variant in self._variants.items() if not variant.is_dead()]
        self._variants = dict(living[1 - _MAX_VARIANTS :])
        variant = self._variants[self._key(args)] = _Variant(args, self._mutated)
        return variant

    def _find_capture(self, args: list[Any]) -> _Capture | None:
        variant = self._variants.get(self._key(args))
        # A capture holds its inputs' memory, so only before one can another tensor have taken an address.
        if variant is None or (variant.capture is None and variant.is_dead()):
            self._add_variant(args)
            return None
        variant.follow(args)
        if variant.capture is None:
            try:
                capture = _Capture(self._function, args, variant.fixed, self._saved)
            except RuntimeError:
                self._capturable = False
                self._variants.clear()
                return None
            if not capture.mutated <= self._mutated:
                # These must never be copied, so their addresses join the key.
                self._mutated |= capture.mutated
                self._variants.clear()
                self._add_variant(args)
                return None
            variant.capture = capture
        return variant.capture
