"""Turning whatever a mechanism returns into a table of numbers.

Values, shapes, keys and their order are kept. The difference between 1, 1.0 and True is not, nor
that between a list, a tuple and an array.
"""

import dataclasses
import datetime
import enum
import hashlib
import itertools
import math
import numbers
import re
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set, ValuesView
from decimal import Decimal
from functools import lru_cache
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dpspec.audit._core.errors import CouldNotTest

from .table import MODULUS, RAISES, ROOT, OutputTable, commonest, label_column, residue_column

# A flattened output: the number, or the label, found at each path into it.
Row = dict[str, float | str]

MAX_PARTS = 1_000_000
_MAX_LABELS = 2000
_EXACT_INTEGERS = 2**53
_SPELT_OUT = 32
_NUMBER_IN_TEXT = re.compile(r"-?\d+\.?\d*(?:e[-+]?\d+)?", re.ASCII)
_SMALL_NUMBERS = {float, bool, np.float64, np.float32, np.bool_, np.int32, np.int8, np.uint8}
_PLAIN_NUMBERS = {float, int, bool, np.float64, np.int64}


def raised(error: BaseException) -> Row:
    """Return an exception as an output: its type, and nothing of its message."""
    return {label_column(ROOT): RAISES + type(error).__name__}


def snapshot(output: Any) -> Any:
    """Return a number, an array or a Row that later calls of the mechanism cannot change."""
    kind = type(output)
    if kind in _SMALL_NUMBERS:
        return output
    if kind in _PLAIN_NUMBERS and -_EXACT_INTEGERS < output < _EXACT_INTEGERS:
        return output
    if kind is np.ndarray and output.dtype.kind in "biuf":
        return output.copy()
    if (kind is list or kind is tuple) and _PLAIN_NUMBERS.issuperset(map(type, output)):
        array = np.array(output)
        if array.dtype.kind in "bi" or not np.abs(array).max(initial=0) >= _EXACT_INTEGERS:
            return array
    return flattened(output)


def flattened(output: Any) -> Row:
    row: Row = {}
    try:
        _flatten(output, ROOT, row)
    except RecursionError:
        raise CouldNotTest("The output holds itself, or nests too deeply to compare.") from None
    return row


def _flatten(value: Any, path: str, row: Row) -> None:
    if isinstance(value, enum.Enum):
        row[label_column(path)] = f"{type(value).__name__}.{value.name}"
    elif isinstance(value, float | numbers.Real | Decimal | np.bool_):
        _flatten_number(value, path, row)
    elif value is None:
        row[label_column(path)] = "None"
    elif isinstance(value, str | bytes | bytearray):
        row.update(_text_parts(value if isinstance(value, str) else value.decode("latin-1"), path))
    elif isinstance(value, Mapping):
        _flatten_mapping(value, path, row)
    elif isinstance(value, Set):
        _flatten_keys(value, path, row)
        row.update((f"({_key_text(member)} in {path})", 1.0) for member in value)
    elif isinstance(value, Sequence | Iterator | ValuesView):
        _flatten_sequence(value, path, row)
    elif (fields := _fields(value)) is not None:
        for name, part in fields.items():
            _flatten(part, f"{path}.{name}", row)
    else:
        _flatten(_plainer(value, path), path, row)


def _flatten_number(value: Any, path: str, row: Row) -> None:
    if isinstance(value, np.timedelta64):
        value = value.astype("int64")
    try:
        number = float(value)
    except OverflowError:
        number = math.inf if value > 0 else -math.inf
    if number != number:
        row[label_column(path)] = "NaN"
        return
    row[path] = number
    if abs(number) >= _EXACT_INTEGERS and isinstance(value, numbers.Integral):
        row[residue_column(path)] = float(int(value) % MODULUS)


def _flatten_sequence(parts: Iterable[Any], path: str, row: Row) -> None:
    listed = list(itertools.islice(parts, MAX_PARTS + 1))
    if len(listed) + len(row) > MAX_PARTS:
        raise CouldNotTest(
            f"The output has over {MAX_PARTS:,} parts. Pass extract= to pick those to audit."
        )
    row[f"len({path})"] = float(len(listed))
    for index, part in enumerate(listed):
        _flatten(part, f"{path}[{index}]", row)


def _flatten_mapping(mapping: Mapping[Any, Any], path: str, row: Row) -> None:
    _flatten_keys(mapping, path, row)
    keys = list(map(_key_text, mapping))
    for key, part in zip(keys, mapping.values(), strict=True):
        if type(part) is float and part == part:
            row[f"{path}[{key}]"] = part
        else:
            _flatten(part, f"{path}[{key}]", row)
    # Keys in the order of their first record, or of their true counts, are a leak.
    if len(keys) > 1:
        row[label_column(f"list({path})[0]")] = keys[0]
    if len(keys) > 2:
        row[label_column(f"list({path})")] = f"[{', '.join(keys[:_SPELT_OUT])}]"


def _flatten_keys(keys: Any, path: str, row: Row) -> None:
    row[f"len({path})"] = float(len(keys))
    # Noisy floats never recur as keys, so they are also compared by rank.
    if keys and all(isinstance(key, float) and key == key for key in keys):
        row.update((f"sorted({path})[{rank}]", key) for rank, key in enumerate(sorted(keys)))


@lru_cache(maxsize=4096)
def _text_parts(text: str, path: str) -> Row:
    """Return a string as a whole, and the pieces that recur even if the whole never does."""
    parts: Row = {label_column(path): repr(str(text)), f"len({path})": float(len(text))}
    found = _NUMBER_IN_TEXT.findall(text[:10_000])
    for index, number in enumerate(found[:_SPELT_OUT]):
        parts[f"(number {index + 1} in {path})"] = float(number)
    # The digits of a decimal fraction would give away its low bits.
    if not any("." in number for number in found):
        for index, character in enumerate(text[:_SPELT_OUT]):
            parts[f"ord({path}[{index}])"] = float(ord(character))
    return parts


def _key_text(key: Any) -> str:
    """Return a text that is the same for equal keys, in any process."""
    if type(key) is str:
        return repr(key)
    if isinstance(key, np.generic):
        key = key.item()
    if isinstance(key, bool) or (isinstance(key, float) and key.is_integer()):
        return repr(int(key))
    if isinstance(key, tuple):
        return f"({', '.join(map(_key_text, key))})"
    if isinstance(key, frozenset):
        return f"{{{', '.join(sorted(map(_key_text, key)))}}}"
    text = repr(key)
    if not isinstance(key, str) and " at 0x" in text:
        raise _incomparable(key, "A key in the output")
    return text


def _fields(value: Any) -> Mapping[str, Any] | None:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if attrs.has(type(value)):
        return attrs.asdict(value, recurse=False)
    if isinstance(value, SimpleNamespace):
        return vars(value)
    if isinstance(value, complex | np.complexfloating):
        return {"real": value.real, "imag": value.imag}
    return None


def _plainer(value: Any, path: str) -> Any:
    """Return a value of a foreign type as built-in ones, without importing its library."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, datetime.date | datetime.timedelta):
        return _as_seconds(value)
    if isinstance(value, BaseException):
        return type(value).__name__
    if isinstance(value, uuid.UUID | PurePath | datetime.time):
        return str(value)
    if hasattr(value, "columns") and hasattr(value, "to_dict"):
        return {name: value[name] for name in value.columns}
    if hasattr(value, "index") and hasattr(value, "to_dict"):
        return value.to_dict() if value.index.is_unique else list(value.items())
    for method in ("tolist", "to_list", "to_pydict", "toarray", "model_dump", "__array__"):
        if hasattr(value, method) and not isinstance(value, type):
            return getattr(value, method)()
    raise _incomparable(value, f"`{path}`")


def _as_seconds(value: datetime.date | datetime.timedelta) -> float:
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, datetime.datetime):
        return value.replace(tzinfo=value.tzinfo or datetime.UTC).timestamp()
    return value.toordinal() * 86400.0


def _incomparable(value: Any, what: str) -> CouldNotTest:
    return CouldNotTest(
        f"{what} is a {type(value).__name__} object, which cannot be compared. Return numbers, "
        "strings or containers of them, or pass extract= to pick out what is released."
    )


def tabulate(snapshots: list[Any], wanted: tuple[str, ...] | None = None) -> OutputTable:
    """Return the table of these snapshots. If `wanted` is given, other columns may be left out."""
    kinds = set(map(type, snapshots))
    if dict not in kinds and np.ndarray not in kinds:
        return tabulate_array(np.array(snapshots, dtype=np.float64), wanted)
    if kinds == {np.ndarray} and len({(part.shape, part.dtype) for part in snapshots}) == 1:
        return tabulate_array(np.array(snapshots), wanted)
    return _tabulate_rows([s if type(s) is dict else flattened(s) for s in snapshots], wanted)


def tabulate_array(array: NDArray[Any], wanted: tuple[str, ...] | None = None) -> OutputTable:
    """Return the table whose outputs lie along the first axis of a numeric array."""
    if array.size == 0 or not _fits_in_floats(array):
        return _tabulate_rows([flattened(output) for output in array.tolist()], wanted)
    names, lengths = _array_columns(array.shape[1:])
    flat = array.reshape(len(array), -1)
    width = flat.shape[1]
    values = np.empty((len(names), len(array)))
    values[:width] = flat.T
    values[width:] = np.array(lengths)[:, None]
    if array.dtype.kind != "f" or not np.isnan(values[:width].min()):
        return OutputTable(names, values)
    undefined = np.isnan(values[:width])
    rows = np.flatnonzero(undefined.any(axis=1))
    code = _code("NaN")
    return OutputTable(
        names + tuple(label_column(names[row]) for row in rows),
        np.concatenate([values, np.where(undefined[rows], code, np.nan)]),
        {code: "NaN"},
    )


def _fits_in_floats(array: NDArray[Any]) -> bool:
    if array.dtype.kind in "iu" and array.dtype.itemsize == 8:
        return bool(array.min() > -_EXACT_INTEGERS and array.max() < _EXACT_INTEGERS)
    return array.dtype.kind in "biuf"


@lru_cache(maxsize=64)
def _array_columns(shape: tuple[int, ...]) -> tuple[tuple[str, ...], tuple[float, ...]]:
    """Return the names that `flattened` gives an array, entries first, and the lengths' values."""
    row = flattened(np.zeros(shape))
    lengths = {name: float(value) for name, value in row.items() if name.startswith("len(")}
    return (*(name for name in row if name not in lengths), *lengths), tuple(lengths.values())


def _tabulate_rows(rows: list[Row], wanted: tuple[str, ...] | None) -> OutputTable:
    names = wanted or commonest(Counter(itertools.chain.from_iterable(rows)), len(rows))
    values = np.empty((len(names), len(rows)))
    labels: dict[float, str] = {}
    for position, name in enumerate(names):
        entries = [row.get(name, math.nan) for row in rows]
        if name.startswith("<"):
            codes = {entry: _code(entry) for entry in set(entries) if isinstance(entry, str)}
            labels.update((codes[text], text[:80]) for text in sorted(codes)[:_MAX_LABELS])
            entries = [codes[entry] if isinstance(entry, str) else entry for entry in entries]
        values[position] = entries
    return OutputTable(names, values, labels)


def _code(label: str) -> float:
    digest = hashlib.blake2b(label.encode(errors="backslashreplace"), digest_size=6).digest()
    return float(int.from_bytes(digest))
