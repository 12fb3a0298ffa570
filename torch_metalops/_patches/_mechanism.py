"""How a patch is declared, checked and applied."""

import functools
import inspect
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import wrapt

from .. import _compat, _settings

Function = Callable[..., Any]
Modules = str | tuple[str, ...]


@dataclass(frozen=True)
class Event:
    """Something that makes a patch necessary. `subscribe` has its argument called then, or at once if it is past."""

    description: str
    subscribe: Callable[[Callable[[], None]], object]


class Patch:
    """Calls `change` with a module, once that has been imported. A `change` that raises must have changed nothing.

    A library that comes under several names has a module for each. `when` delays it further, and `fixed_in` is the
    first release of torch that doesn't need it.
    """

    def __init__(
        self, module: Modules, change: Callable[[Any], None], when: Event | None = None, fixed_in: str | None = None
    ) -> None:
        self.name = change.__module__.rpartition(".")[2]
        self.summary = (sys.modules[change.__module__].__doc__ or "").partition("\n")[0]
        self.modules, self.state = (module,) if isinstance(module, str) else module, "not installed"
        self._change, self._when, self._fixed_in = change, when, fixed_in

    def install(self) -> None:
        if not _settings.PATCHES:
            self.state = "off"
        elif self._fixed_in and _compat.at_least(self._fixed_in):
            self.state = f"not needed since torch {self._fixed_in}"
        else:
            self.state = f"waiting for {self.modules[0]}"
            for module in self.modules:
                wrapt.register_post_import_hook(functools.partial(self._attempt, self._on_import), module)

    def _on_import(self, module: ModuleType) -> None:
        if self._when:
            self.state = f"waiting for {self._when.description}"
            self._when.subscribe(functools.partial(self._attempt, self._apply, module))
        else:
            self._apply(module)

    def _apply(self, module: ModuleType) -> None:
        if not self.state.startswith("skipped"):
            self._change(module)
            self.state = "applied"

    def _attempt(self, step: Callable[[ModuleType], None], module: ModuleType) -> None:
        """This runs inside someone else's import, which must go on."""
        try:
            step(module)
        except Exception as error:
            self.state = f"skipped: {error}"
            warnings.warn(
                f"torch_metalops skipped its patch '{self.name}', since {module.__name__} has changed: {error}. "
                f"What the patch does: {self.summary}",
                stacklevel=1,
            )


def on_import(module: Modules, **options: Any) -> Callable[[Callable[[Any], None]], Patch]:
    """Makes a patch of a function that changes the module, which is its argument. The options are those of `Patch`."""
    return lambda change: Patch(module, change, **options)


def replaces(module: str, *paths: str, everywhere: bool = False, **options: Any) -> Callable[[Function], Patch]:
    """Makes a patch of a function that stands in for the module's function, method or property at each dotted path.

    It gets the original, and then the call's arguments. Its parameters must have the names of the original's, unless
    `*args` and `**kwargs` pass the last ones on: that is how a change upstream is noticed. With `everywhere`, the
    library's modules that have already imported the function get the new one too.
    """

    def declare(replacement: Function) -> Patch:
        def change(imported: ModuleType) -> None:
            places = [wrapt.resolve_path(imported, path) for path in paths]
            if everywhere:
                places += [alias for _, name, original in places for alias in aliases(module, name, original)]
            replace([(owner, name, replacement) for owner, name, _ in places])

        change.__module__ = replacement.__module__
        return Patch(module, change, **options)

    return declare


def aliases(library: str, name: str, value: object) -> list[tuple[Any, str, Any]]:
    """The imported modules of the library that have this value under this name."""
    root = library.partition(".")[0]
    modules = [module for path, module in list(sys.modules.items()) if module and path.partition(".")[0] == root]
    return [(module, name, value) for module in modules if vars(module).get(name) is value]


def replace(changes: list[tuple[Any, str, Function]]) -> None:
    """Each is an owner, the name of its function, and what stands in for that. If one doesn't fit, none is made."""
    checked = [(owner, name, _wrap(wrapt.resolve_path(owner, name)[2], new)) for owner, name, new in changes]
    for owner, name, wrapped in checked:
        setattr(owner, name, wrapped)


def _wrap(original: Any, replacement: Function) -> Any:
    if isinstance(original, property):
        return original.getter(_wrap(original.fget, replacement))
    if isinstance(original, staticmethod | classmethod):
        return type(original)(_wrap(original.__func__, replacement))
    if not inspect.isbuiltin(original):  # which has no signature
        _check_parameters(original, replacement)

    @functools.wraps(original)
    def patched(*args: Any, **kwargs: Any) -> Any:
        return replacement(original, *args, **kwargs)

    return patched


def _check_parameters(original: Function, replacement: Function) -> None:
    _, *ours = inspect.signature(replacement).parameters.values()
    expected = [each.name for each in ours if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    found = list(inspect.signature(original).parameters)
    if expected != (found[: len(expected)] if len(expected) < len(ours) else found):
        raise TypeError(f"{original.__qualname__} takes ({', '.join(found)}), not ({', '.join(expected)})")
