"""Carrying over what was changed in the project's modules since they were imported.

A worker imports a module afresh. Without this it would miss `config.SCALE = 0.1` or a fixture's
monkeypatch, and the verdict would be about another mechanism than the one under test.
"""

import enum
import hashlib
import pickle
import sys
from collections.abc import Collection, Iterator, Mapping
from typing import TypeAlias

from .packing import pickled
from .project import project_modules

Place: TypeAlias = tuple[str, str, str]
"""A module, a class in it or "", and a variable of that."""

Fingerprints: TypeAlias = Mapping[str, Mapping[Place, bytes | None]]
"""For each module, a digest of each variable's pickle."""

Changes: TypeAlias = list[tuple[bytes, list[Place]]]
"""Pickles, each with the variables that hold that one object."""


def fingerprints() -> Fingerprints:
    """Describe the variables of the project's modules that this process has imported."""
    return {
        name: {place: _digest(pickled(value)) for place, value in _variables(name)}
        for name, _ in project_modules()
    }


def changes(fresh: Fingerprints) -> Changes:
    """Return the variables that can be pickled and differ here from a worker's `fresh` ones."""
    found: dict[int, tuple[bytes, list[Place]]] = {}
    for module in fresh.keys() & sys.modules.keys():
        for place, value in _variables(module):
            if (content := pickled(value)) and _digest(content) != fresh[module].get(place):
                found.setdefault(id(value), (content, []))[1].append(place)
    return list(found.values())


def apply(changed: Changes) -> None:
    """Set the variables in this process."""
    for content, places in changed:
        try:
            value = pickle.loads(content)
        except Exception:  # A handle to a C library has a pickle that no other process can load.
            continue
        for module, kind, name in places:
            owner = getattr(sys.modules[module], kind, None) if kind else sys.modules[module]
            if owner is not None:
                setattr(owner, name, value)


def _variables(module: str) -> Iterator[tuple[Place, object]]:
    for name, value in _named(vars(sys.modules[module])):
        yield (module, "", name), value
        if _is_plain_class(value, module):
            for attribute, setting in _named(vars(value)):
                yield (module, name, attribute), setting


def _named(namespace: Mapping[str, object]) -> Collection[tuple[str, object]]:
    # pytest's rewriting of assertions adds names such as "@py_builtins".
    return [item for item in namespace.items() if item[0].isidentifier() and item[0][:2] != "__"]


def _is_plain_class(value: object, module: str) -> bool:
    kind = type(value)
    is_class = issubclass(kind, type) and not issubclass(kind, enum.EnumMeta)
    return is_class and value.__module__ == module


def _digest(content: bytes | None) -> bytes | None:
    return None if content is None else hashlib.sha256(content).digest()
