"""Records as strict JSON, and as Python source.

What JSON lacks is an object with one key that starts with $, such as {"$float": "nan"}. Reading
never imports or runs anything, so a record of any other type is stored as its repr alone.
"""

import datetime
import itertools
import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from dpspec.audit._domains.identity import Opaque as Opaque
from dpspec.definitions import InputError
from dpspec.definitions._internal import brief

_SAFE_INTEGERS = 2**53


def _array(content: Any) -> Any:
    dtype = np.dtype(content["dtype"])
    if dtype.kind not in "biuf":
        raise ValueError("only numeric arrays are stored")
    return np.array(decode(content["values"]), dtype=dtype).reshape(content["shape"])


_AS_TEXT: dict[type, str] = {
    Fraction: "$fraction",
    Decimal: "$decimal",
    complex: "$complex",
    datetime.date: "$date",
    datetime.datetime: "$datetime",
}
_AS_LIST: dict[type, str] = {tuple: "$tuple", set: "$set", frozenset: "$frozenset"}
_READERS: dict[str, Callable[[Any], Any]] = {
    "$float": float,
    "$int": lambda text: int(text, 0),
    "$fraction": lambda text: Fraction(*map(int, text.split("/"))),
    "$decimal": Decimal,
    "$complex": complex,
    "$date": datetime.date.fromisoformat,
    "$datetime": datetime.datetime.fromisoformat,
    "$bytes": bytes.fromhex,
    "$tuple": lambda parts: tuple(map(decode, parts)),
    "$set": lambda parts: set(map(decode, parts)),
    "$frozenset": lambda parts: frozenset(map(decode, parts)),
    "$dict": lambda items: {decode(key): decode(part) for key, part in items},
    "$array": _array,
    "$scalar": lambda content: _array(content)[()],
    "$repr": lambda text: Opaque(str(text)),
}


def encode(value: Any) -> Any:
    """Return `value` as JSON that `decode` turns back into the same value of the same type."""
    kind = type(value)
    if value is None or kind is bool or kind is str:
        return value
    if kind is int:
        if abs(value) < _SAFE_INTEGERS:
            return value
        return {"$int": str(value) if value.bit_length() < 2000 else hex(value)}
    if kind is float:
        return value if math.isfinite(value) else {"$float": repr(value)}
    if kind in _AS_TEXT:
        return {_AS_TEXT[kind]: str(value)}
    if kind is bytes:
        return {"$bytes": value.hex()}
    return _encode_container(value)


def _encode_container(value: Any) -> Any:
    kind = type(value)
    if kind is list:
        return [encode(part) for part in value]
    if kind in _AS_LIST:
        parts = [encode(part) for part in value]
        return {_AS_LIST[kind]: parts if kind is tuple else sorted(parts, key=repr)}
    if kind is dict:
        if all(type(key) is str and not key.startswith("$") for key in value):
            return {key: encode(part) for key, part in value.items()}
        return {"$dict": [[encode(key), encode(part)] for key, part in value.items()]}
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        content = {
            "dtype": value.dtype.name,
            "shape": list(value.shape),
            "values": encode(value.tolist()),
        }
        return {"$array" if isinstance(value, np.ndarray) else "$scalar": content}
    return {"$repr": repr(value)}


def decode(stored: Any) -> Any:
    if isinstance(stored, list):
        return [decode(part) for part in stored]
    if not isinstance(stored, dict):
        return stored
    if not any(key.startswith("$") for key in stored):
        return {key: decode(part) for key, part in stored.items()}
    try:
        [(tag, content)] = stored.items()
        return _READERS[tag](content)
    except (ArithmeticError, AttributeError, KeyError, TypeError, ValueError):
        raise InputError(f"{brief(stored)} is no stored record. Use an unedited report.") from None


def identity(value: Any) -> str:
    """Return a text that two records share only if a mechanism cannot tell them apart.

    Unlike ==, it takes NaN for itself, and tells 0.0 from -0.0 and 1 from True. Records of other
    types are taken at their repr.
    """
    return repr(encode(value))


def opaque_part(value: Any) -> Opaque | None:
    """Return the first part of a decoded value that could not be rebuilt, if there is one."""
    if isinstance(value, Opaque):
        return value
    parts = list(value.items()) if isinstance(value, dict) else value
    if isinstance(parts, list | tuple | set | frozenset):
        return next(filter(None, map(opaque_part, parts)), None)
    return None


def source(value: Any) -> str:
    """Return Python source for a record, which unlike its repr also runs for NaN and infinity."""
    kind = type(value)
    if kind is float and not math.isfinite(value):
        return f'float("{value}")'
    if kind is list:
        return f"[{', '.join(map(source, value))}]"
    if kind is tuple:
        return f"({', '.join(map(source, value))}{',' * (len(value) == 1)})"
    if kind is dict:
        return f"{{{', '.join(f'{source(k)}: {source(v)}' for k, v in value.items())}}}"
    return repr(value)


def dataset_source(records: list[Any]) -> str:
    """Return Python source for a dataset, with long runs written as `[x] * 80`."""
    pieces: list[str] = []
    loose: list[str] = []
    for text, run in itertools.groupby(map(source, records)):
        count = len(list(run))
        if count < 5:
            loose += [text] * count
            continue
        pieces += [f"[{', '.join(loose)}]"] * bool(loose) + [f"[{text}] * {count}"]
        loose = []
    return " + ".join(pieces + [f"[{', '.join(loose)}]"] * bool(loose or not pieces))
