"""The adapters that are registered, and which of their libraries the process has loaded."""

import functools
import importlib
import importlib.metadata
import pkgutil
import sys
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import Any

import attrs

ENTRY_POINT_GROUP = "dpspec.adapters"


@attrs.frozen(kw_only=True)
class Adapter:
    """What dpspec knows of one library."""

    library: str
    tested_with: Sequence[str]

    # The library's randomness.
    follow: Callable[..., None] | None = None

    # The library's values.
    values: Any = None
    """A `_values.libraries.ValueReader`. The next two count only beside one."""
    frames: Any = None
    """How to read and build its data frames: see `_values.frames.Frames`."""
    scalars: Any = None
    """How reports store its times and missing values: see `_values.times`."""


_adapters: dict[str, Adapter] = {}


def register(library: str, **knowledge: Any) -> None:
    _adapters[library] = Adapter(library=library, **knowledge)


@functools.cache
def _discover() -> None:
    own = importlib.import_module(ENTRY_POINT_GROUP)
    for module in pkgutil.iter_modules(own.__path__, f"{own.__name__}."):
        importlib.import_module(module.name)
    for entry in importlib.metadata.entry_points(group=ENTRY_POINT_GROUP):
        entry.load()


def registered() -> list[Adapter]:
    """Return every adapter, whether or not its library has been imported."""
    _discover()
    return list(_adapters.values())


def loaded() -> Iterator[tuple[Adapter, ModuleType]]:
    """Yield each adapter whose library has been imported, with that library."""
    _discover()
    for name, adapter in list(_adapters.items()):
        if name in sys.modules:
            yield adapter, sys.modules[name]
