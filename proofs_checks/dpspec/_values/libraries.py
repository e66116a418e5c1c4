"""Asking the adapters about the values of their libraries."""

import functools
import sys
from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from dpspec import _registry

from .objects import CONTAINERS, SCALARS

Answer = TypeVar("Answer")
NamedParts = Iterable[tuple[str, Any]]

_NEEDING_NO_ADAPTER = SCALARS | {*CONTAINERS, np.ndarray, date, datetime, timedelta}


class ValueReader:
    """How to look into one library's values. Override the methods that the library needs.

    Each is handed values of any type, and returns None for those that are not its library's.
    """

    def as_builtin(self, value: Any) -> Any:
        """Return what it shows, as built-in values or numpy arrays. Return any other unchanged."""
        return value

    def hidden_parts(self, value: Any) -> NamedParts | None:
        """Return what it carries but does not show, such as unused categories, by attribute."""
        return None

    def first_cells(self, value: Any, rows: int) -> NDArray[Any] | None:
        """Return the cells in a table's first rows, which a trace searches for seeds and files.

        A trace then compares the table by what it shows and hides, and not by its attributes,
        which hold caches.
        """
        return None

    def traced_parts(self, value: Any, *, is_output: bool) -> NamedParts | None:
        """Return what a trace compares instead of its attributes, with names such as ".grad"."""
        return None

    def memory(self, value: Any) -> NDArray[Any] | None:
        """Return an array that shares its memory, through which a trace can undo edits."""
        return None

    def overwriter(self, value: Any) -> Callable[[Any], None] | None:
        """Return a function that makes it equal, in place, to an earlier `value.copy()`."""
        return None

    def preview(self, value: Any, most: int) -> tuple[int, list[Any]] | None:
        """Return how many parts it has, and up to `most` of them, for locating a leak."""
        return None


@functools.cache
def adapters() -> dict[str, _registry.Adapter]:
    """Return the adapters that know values, by library. Cached, since each output needs them."""
    return {each.library: each for each in _registry.registered() if each.values}


def readers_for(value: object) -> list[ValueReader]:
    if type(value) in _NEEDING_NO_ADAPTER:
        return []
    return [adapter.values for name, adapter in adapters().items() if name in sys.modules]


def ask(value: object, question: Callable[[ValueReader], Answer | None]) -> Answer | None:
    """Return the answer of the first reader that knows the value."""
    for reader in readers_for(value):
        if (answer := question(reader)) is not None:
            return answer
    return None


def adapter_of(value: object) -> _registry.Adapter | None:
    """Return the adapter of the library that defines its class. A user's subclass has none."""
    return None if type(value) in _NEEDING_NO_ADAPTER else adapters().get(library_name(value))


def library_name(value: object) -> str:
    """Return the top-level package that defines its class."""
    return type(value).__module__.partition(".")[0]
