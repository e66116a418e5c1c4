"""Writing a case so that it can be checked with pencil and paper."""

from collections.abc import Iterable, Mapping
from fractions import Fraction

import attrs

from dpspec.definitions import Distribution, FiniteClass


def show(case: object) -> str:
    """Return `case` in mathematical notation: 1/2, and {(1, 2), (2, 1)} for a class."""
    match case:
        case Fraction():
            return str(case)
        case FiniteClass():
            return f"{{{_each(case)}}}"
        case Mapping() | Distribution():
            return "{" + ", ".join(f"{show(k)}: {show(v)}" for k, v in case.items()) + "}"
        case set() | frozenset():
            return "{" + ", ".join(sorted(map(show, case))) + "}"
        case list():
            return f"[{_each(case)}]"
    if fields := _fields(case):
        return "(" + ", ".join(f"{name} = {show(getattr(case, name))}" for name in fields) + ")"
    return f"({_each(case)})" if isinstance(case, tuple) else repr(case)


def _each(items: Iterable[object]) -> str:
    return ", ".join(map(show, items))


def _fields(case: object) -> list[str]:
    kind = type(case)
    if attrs.has(kind):
        return [field.name for field in attrs.fields(kind) if field.repr]
    return list(getattr(case, "_fields", ()))
