"""Pickling a mechanism for a worker, by name where it cannot be pickled."""

import importlib
import io
from collections.abc import Iterator
from typing import Any

import cloudpickle

from .project import project_modules


def pickled(value: object) -> bytes | None:
    """Return the pickle of `value`, or None if it has none."""
    try:
        content: bytes = cloudpickle.dumps(value)
    except Exception:
        return None
    return content


def pack(value: object) -> bytes:
    """Pickle `value`. A part that has no pickle, but is a global of the project, goes by name."""
    if (content := pickled(value)) is not None:
        return content
    stream = io.BytesIO()
    _NamingPickler(stream).dump(value)
    return stream.getvalue()


class _NamingPickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream)
        self._names = {id(value): (module, name) for module, name, value in _globals()}

    def reducer_override(self, value: object) -> Any:
        if (name := self._names.get(id(value))) and pickled(value) is None:
            return _imported, name
        return super().reducer_override(value)


def _globals() -> Iterator[tuple[str, str, object]]:
    # The first module to be loaded comes last and wins: it is the one that imports least.
    for module_name, module in reversed(list(project_modules())):
        for name, value in list(vars(module).items()):
            yield module_name, name, value


def _imported(module: str, name: str) -> object:
    return getattr(importlib.import_module(module), name)
