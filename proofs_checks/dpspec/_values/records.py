"""Records as strict JSON.

What JSON lacks is an object with one key that starts with $, such as {"$float": "nan"}. Reading
runs no code that a file names, so a record of any other type is stored as its repr alone.
"""

import contextlib
import datetime
import math
import uuid
import zoneinfo
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from dpspec.definitions._errors import InputError, brief

from .identity import Opaque
from .libraries import adapter_of, adapters

_SAFE_INTEGERS = 2**53
# A few bytes of a file can ask for text of any width.
_MOST_ARRAY_BYTES = 1 << 28


def taken_apart(value: Any) -> tuple[str, list[Any]] | None:
    """Return a name and parts that make it again, unless it is no time or its `str` is enough.

    A library's own times are left to its adapter's `scalars`. That has `taken_apart`, with names
    that start with the library's, its inverse `rebuilt`, `source` to write Python, and `plain`.
    """
    kind = type(value)
    if kind is datetime.timedelta:
        return "timedelta", [value.days, value.seconds, value.microseconds]
    if kind is datetime.timezone:
        return "timezone", list(value.__getinitargs__())
    if kind is zoneinfo.ZoneInfo and value.key:
        return "ZoneInfo", [value.key]
    if kind is datetime.time or (kind is datetime.datetime and not _str_is_complete(value)):
        naive = value.replace(tzinfo=None).isoformat()
        return kind.__name__, [naive, storable_zone(value), value.fold]
    adapter = adapter_of(value)
    return adapter.scalars.taken_apart(value) if adapter and adapter.scalars else None


def _str_is_complete(moment: datetime.datetime) -> bool:
    zone = storable_zone(moment)
    is_offset = type(zone) is datetime.timezone and len(zone.__getinitargs__()) == 1  # type: ignore[attr-defined]
    return not moment.fold and (zone is None or is_offset)


def storable_zone(moment: Any) -> Any:
    """Return its zone, or for that of another library the offset, which fixes the same instant."""
    if moment.tzinfo is None or taken_apart(moment.tzinfo):
        return moment.tzinfo
    offset = moment.utcoffset()
    return None if offset is None else datetime.timezone(offset)


def _with_zone(kind: Any) -> Callable[..., Any]:
    return lambda naive, zone, fold: kind.fromisoformat(naive).replace(tzinfo=zone, fold=fold)


_TIME_MAKERS: dict[str, Callable[..., Any]] = {
    "timedelta": datetime.timedelta,
    "timezone": datetime.timezone,
    "ZoneInfo": zoneinfo.ZoneInfo,
    "time": _with_zone(datetime.time),
    "datetime": _with_zone(datetime.datetime),
}


def _time(content: Any) -> Any:
    if opaque_part(parts := decode(content["parts"])) is None:
        name = content["type"]
        adapter = None if name in _TIME_MAKERS else adapters().get(name.partition(".")[0])
        # This machine may lack the library or the time zone.
        with contextlib.suppress(ImportError, OSError, zoneinfo.ZoneInfoNotFoundError):
            if adapter and adapter.scalars:
                return adapter.scalars.rebuilt(name, parts)
            return _TIME_MAKERS[name](*parts)
    return Opaque(str(content["repr"]))


def is_plain_array(value: Any) -> bool:
    """Whether it is a numpy array or scalar that its dtype, shape and `array_values` rebuild."""
    is_numpy = type(value) is np.ndarray or isinstance(value, np.generic)
    return is_numpy and _is_plain(value.dtype) and value.nbytes <= _MOST_ARRAY_BYTES


def _is_plain(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "biufcmMSU" and dtype.char not in "gG"  # Python has no long double.


def array_values(array: Any) -> Any:
    """Return an array as nested lists, with times as counts of their unit."""
    return (array.astype(np.int64) if array.dtype.kind in "mM" else array).tolist()


def dtype_name(array: Any) -> str:
    return str(array.dtype.str if array.dtype.kind in "SU" else array.dtype.name)


def _array(content: Any) -> Any:
    dtype, values = np.dtype(content["dtype"]), decode(content["values"])
    if not _is_plain(dtype) or dtype.itemsize * np.size(values) > _MOST_ARRAY_BYTES:
        raise ValueError("no such array is stored")
    if dtype.kind in "mM":
        return np.array(values, dtype=np.int64).view(dtype).reshape(content["shape"])
    return np.array(values, dtype=dtype).reshape(content["shape"])


_AS_TEXT: dict[type, str] = {
    Fraction: "$fraction",
    Decimal: "$decimal",
    complex: "$complex",
    datetime.date: "$date",
    datetime.datetime: "$datetime",
    uuid.UUID: "$uuid",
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
    "$time": _time,
    "$uuid": uuid.UUID,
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
    if taken := taken_apart(value):
        return {"$time": {"type": taken[0], "parts": encode(taken[1]), "repr": repr(value)}}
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
    if is_plain_array(value):
        content = {
            "dtype": dtype_name(value),
            "shape": list(value.shape),
            "values": encode(array_values(value)),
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
