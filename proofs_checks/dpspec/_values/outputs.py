"""Reading one output of a mechanism as named numbers and labels.

Values, shapes, keys and their order are kept. The difference between 1, 1.0 and True is not, nor
that between a list, a tuple and an array. Arrays of numbers are kept whole, and their entries are
named only on demand.
"""

import contextlib
import enum
import itertools
import math
import numbers
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set, ValuesView
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dpspec._errors import CouldNotTest

from .libraries import as_builtin, fields_of, hidden_parts, incomparable
from .names import (
    DOUBLE_BITS,
    MODULUS,
    RAISES,
    ROOT,
    SINGLE_BITS,
    SUMMARIES,
    WIDE,
    Floats,
    label_column,
    residue_column,
)

EXACT_INTEGERS = 2**DOUBLE_BITS
_NARROW_FLOATS: dict[type, int] = {np.float32: SINGLE_BITS, np.float16: 11}
_PLAIN_NUMBERS = {float, int, bool, np.float64, np.float32, np.int64}
_LISTS = {list, tuple}
# Deeper nesting is rare, and a list that holds itself has no end.
_MAX_DIMENSIONS = 4
# A small output can repeat one list as all its rows, and so stand for an array of any size.
_MAX_LISTED = 2**22
# The number, or the label, found at each path into an output.
Parts = dict[str, float | str]

# The names of this many parts take 150 MB. Outside arrays each part costs far more.
MAX_PARTS, MAX_LOOSE_PARTS = 2_000_000, 1_000_000
# From this size on, numbers are quicker to keep together than one by one.
LEAST_ARRAY = 32
# This many of a text's characters and numbers, or of a mapping's keys, are named one by one.
_MAX_NAMED = 32
_SEARCHED_FOR_NUMBERS = 10_000
_NUMBER_IN_TEXT = re.compile(r"-?\d+\.?\d*(?:e[-+]?\d+)?", re.ASCII)
_SMALL_NUMBERS = {float, bool, np.float64, np.float32, np.bool_, np.int32, np.int8, np.uint8}
_NUMBERS = (float, numbers.Real, Decimal, np.bool_)
_SEQUENCES = (Sequence, Iterator, ValuesView)
_BUILT_IN = {float, int, bool, str, bytes, type(None), list, tuple, dict, set, frozenset}


class ArrayPlace(NamedTuple):
    """Where an array stands in an output: it has a `shape`, or is a mapping's values by `keys`."""

    path: str
    shape: tuple[int, ...] = ()
    keys: tuple[int | str, ...] = ()


def entry_names(place: ArrayPlace) -> list[str]:
    if place.keys:
        return [f"{place.path}[{key!r}]" for key in place.keys]
    names = [place.path]
    for length in place.shape:
        names = [f"{name}[{index}]" for name in names for index in range(length)]
    return names


def inner_lengths(place: ArrayPlace) -> dict[str, float]:
    """Return the lengths of an array's rows, and of theirs, as nested lists would have them."""
    return {
        f"len({name})": float(place.shape[depth])
        for depth in range(1, len(place.shape))
        for name in entry_names(ArrayPlace(place.path, place.shape[:depth]))
    }


def precision_of(kind: type) -> int:
    return _NARROW_FLOATS.get(kind, DOUBLE_BITS)


def fits_in_floats(array: NDArray[Any]) -> bool:
    if array.dtype.kind in "iu" and array.dtype.itemsize == 8 and array.size:
        return bool(array.min() > -EXACT_INTEGERS and array.max() < EXACT_INTEGERS)
    return array.dtype.kind in "biuf"


def as_array(members: Sequence[Any]) -> NDArray[Any] | None:
    """Return plain numbers, or equally long lists of them, as an array, if that loses nothing."""
    shape, kinds = [len(members)], set(map(type, members))
    while kinds and kinds <= _LISTS and len(shape) < _MAX_DIMENSIONS:
        lengths = set(map(len, members))
        if len(lengths) > 1 or 0 in lengths or math.prod(shape) * max(lengths) > _MAX_LISTED:
            return None
        shape += lengths
        members = list(itertools.chain.from_iterable(members))
        kinds = set(map(type, members))
    # A subclass that can hold nothing more, as a trace's marked noise is, reads as its base.
    kinds = {kind.__mro__[1] if vars(kind).get("__slots__") == () else kind for kind in kinds}
    if not kinds <= _PLAIN_NUMBERS:
        return None
    array = np.fromiter(members, float, len(members)) if kinds == {float} else np.array(members)
    has_integers = int in kinds or np.int64 in kinds
    if has_integers and (array.dtype.kind == "O" or np.any(np.abs(array * 1.0) >= EXACT_INTEGERS)):
        return None
    return array.reshape(shape) if len(shape) > 1 else array


class FlatOutput:
    """A copy of an output: its `arrays`, each at one of `places`, and its other `parts`."""

    __slots__ = ("arrays", "parts", "places", "precision", "size", "visited")

    def __init__(self) -> None:
        self.parts: Parts = {}
        self.places: tuple[ArrayPlace, ...] = ()
        self.arrays: list[Floats] = []
        self.size = 0
        self.precision = DOUBLE_BITS
        self.visited: dict[int, Any] = {}

    def check_room(self, loose: int = 0, entries: int = 0) -> None:
        loose += len(self.parts)
        if loose > MAX_LOOSE_PARTS or loose + self.size + entries > MAX_PARTS + _MAX_NAMED:
            raise CouldNotTest(
                f"The output has too many parts: the limit is {MAX_PARTS:,}, of which "
                f"{MAX_LOOSE_PARTS:,} may lie outside arrays of numbers. Pass extract= to pick "
                "those to audit, such as one layer of a model."
            )

    def add_array(self, place: ArrayPlace, array: NDArray[Any]) -> None:
        self.check_room(entries=array.size)
        self.places += (place,)
        self.arrays.append(np.array(array, dtype=np.float64, order="C").reshape(-1))
        self.size += array.size


def raised(error: BaseException) -> FlatOutput:
    """Return an exception as an output: its type, and nothing of its message."""
    flat = FlatOutput()
    flat.parts[label_column(ROOT)] = RAISES + type(error).__name__
    return flat


def snapshot(output: Any) -> Any:
    """Return a number, a small array or a FlatOutput, which later calls cannot change."""
    kind = type(output)
    if kind in _SMALL_NUMBERS:
        return output
    if (kind is int or kind is np.int64) and -EXACT_INTEGERS < output < EXACT_INTEGERS:
        return output
    if kind is np.ndarray and output.size < WIDE and output.dtype.kind in "biuf":
        return output.copy()
    if (kind is list or kind is tuple) and len(output) < WIDE:
        array = as_array(output)
        if array is not None and array.size < WIDE:
            return array
    return flat_of(output)


def flat_of(output: Any) -> FlatOutput:
    flat = FlatOutput()
    try:
        _flatten(output, ROOT, flat)
    except RecursionError:
        raise CouldNotTest("The output holds itself, or nests too deeply to compare.") from None
    if flat.size >= WIDE:
        flat.parts = _summaries(flat.arrays) | flat.parts
    return flat


def flattened(output: Any) -> Parts:
    """Return every part of a value one by one."""
    flat = flat_of(output)
    for place, array in zip(flat.places, flat.arrays, strict=True):
        for name, number in zip(entry_names(place), array.tolist(), strict=True):
            _flatten_number(number, name, flat.parts)
        flat.parts |= inner_lengths(place)
    return flat.parts


def _summaries(arrays: list[Floats]) -> Parts:
    """Whole-output statistics, since an event cannot name each of so many entries."""
    with np.errstate(all="ignore"):
        total = sum(float(array.sum()) for array in arrays)
        squares = sum(float(np.einsum("i,i", array, array)) for array in arrays)
        greatest = float(np.max([array.max() for array in arrays]))
        least = float(np.min([array.min() for array in arrays]))
    return dict(zip(SUMMARIES, (total, squares, greatest, least), strict=True))


def _flatten(value: Any, path: str, flat: FlatOutput) -> None:
    if type(value) is float or type(value) is int:  # by far the commonest parts
        _flatten_number(value, path, flat.parts)
        return
    if isinstance(value, enum.Enum):
        flat.parts[label_column(path)] = f"{type(value).__name__}.{value.name}"
        return
    _flatten_shown(value, path, flat)
    if type(value) in _BUILT_IN:
        return
    kind = value.dtype.type if isinstance(value, np.ndarray) else type(value)
    flat.precision = min(flat.precision, precision_of(kind))
    if not isinstance(value, np.generic) and type(value) is not np.ndarray:
        _flatten_hidden(value, path, flat)


def _flatten_shown(value: Any, path: str, flat: FlatOutput) -> None:
    if isinstance(value, _NUMBERS):
        _flatten_number(value, path, flat.parts)
    elif value is None:
        flat.parts[label_column(path)] = "None"
    elif isinstance(value, (str, bytes, bytearray)):
        flat.parts |= _text_parts(
            value if isinstance(value, str) else value.decode("latin-1"), path
        )
    elif isinstance(value, Mapping) and not hasattr(value, "toarray"):
        _flatten_mapping(value, path, flat)
    elif isinstance(value, Set):
        flat.check_room(loose=len(value))
        _flatten_keys(value, path, flat.parts)
        flat.parts.update((f"({_key_text(member)} in {path})", 1.0) for member in value)
    elif isinstance(value, _SEQUENCES):
        _flatten_sequence(value, path, flat)
    elif type(value) is np.ndarray and value.size >= LEAST_ARRAY:
        _flatten_array(value, path, flat)
    elif (fields := fields_of(value)) is not None:
        for name, part in fields.items():
            _flatten(part, f"{path}.{name}", flat)
    else:
        _flatten(as_builtin(value, path), path, flat)


def _flatten_hidden(value: Any, path: str, flat: FlatOutput) -> None:
    # Once for each object, since one may link back to its owner. Holding it keeps its id its own.
    if id(value) in flat.visited:
        return
    flat.visited[id(value)] = value
    for name, part in hidden_parts(value):
        # A logger, a lock or an open file should not stop the audit of the rest.
        with contextlib.suppress(CouldNotTest):
            if not isinstance(part, Iterator):
                _flatten(part, f"{path}.{name}", flat)


def _flatten_number(value: Any, path: str, parts: Parts) -> None:
    if isinstance(value, np.timedelta64):
        value = value.astype("int64")
    try:
        number = float(value)
    except OverflowError:
        number = math.inf if value > 0 else -math.inf
    if number != number:
        parts[label_column(path)] = "NaN"
        return
    parts[path] = number
    if abs(number) >= EXACT_INTEGERS and isinstance(value, numbers.Integral):
        parts[residue_column(path)] = float(int(value) % MODULUS)


def _flatten_array(array: NDArray[Any], path: str, flat: FlatOutput) -> None:
    flat.check_room(entries=array.size)
    if fits_in_floats(array):
        flat.parts[f"len({path})"] = float(len(array))
        flat.add_array(ArrayPlace(path, shape=array.shape), array)
    else:
        _flatten_sequence(array.tolist(), path, flat)


def _flatten_sequence(members: Iterable[Any], path: str, flat: FlatOutput) -> None:
    listed = list(itertools.islice(members, MAX_PARTS + _MAX_NAMED + 1))
    flat.check_room(entries=len(listed))
    flat.parts[f"len({path})"] = float(len(listed))
    if len(listed) >= LEAST_ARRAY and (array := as_array(listed)) is not None:
        flat.add_array(ArrayPlace(path, shape=array.shape), array)
        return
    flat.check_room(loose=len(listed))
    for index, member in enumerate(listed):
        _flatten(member, f"{path}[{index}]", flat)


def _flatten_mapping(mapping: Mapping[Any, Any], path: str, flat: FlatOutput) -> None:
    flat.check_room(entries=len(mapping))
    parts = flat.parts
    _flatten_keys(mapping, path, parts)
    array = None
    if len(mapping) >= WIDE and {int, str}.issuperset(map(type, mapping)):
        array = as_array(list(mapping.values()))
    if array is not None and array.ndim == 1:
        flat.add_array(ArrayPlace(path, keys=tuple(mapping)), array)
        keys = list(map(repr, mapping))
    else:
        flat.check_room(loose=len(mapping))
        keys = list(map(_key_text, mapping))
        for key, member in zip(keys, mapping.values(), strict=True):
            if type(member) is float and member == member:
                parts[f"{path}[{key}]"] = member
            else:
                _flatten(member, f"{path}[{key}]", flat)
    # Keys in the order of their first record, or of their true counts, are a leak.
    if len(keys) > 1:
        parts[label_column(f"list({path})[0]")] = keys[0]
    if len(keys) > 2:
        parts[label_column(f"list({path})")] = f"[{', '.join(keys[:_MAX_NAMED])}]"
    if len(keys) > _MAX_NAMED:
        parts[label_column(f"list({path})[{_MAX_NAMED}:]")] = f"[{', '.join(keys[_MAX_NAMED:])}]"


def _flatten_keys(keys: Any, path: str, parts: Parts) -> None:
    parts[f"len({path})"] = float(len(keys))
    # Noisy floats never recur as keys, so they are also compared by rank.
    if keys and all(isinstance(key, float) and key == key for key in keys):
        parts.update((f"sorted({path})[{rank}]", key) for rank, key in enumerate(sorted(keys)))


@lru_cache(maxsize=4096)
def _text_parts(text: str, path: str) -> Parts:
    """Return a string as a whole, and the pieces that recur even if the whole never does."""
    parts: Parts = {label_column(path): repr(str(text)), f"len({path})": float(len(text))}
    found = _NUMBER_IN_TEXT.findall(text[:_SEARCHED_FOR_NUMBERS])
    for index, number in enumerate(found[:_MAX_NAMED]):
        parts[f"(number {index + 1} in {path})"] = float(number)
    if found:
        parts[label_column(f"(the words of {path})")] = repr(_NUMBER_IN_TEXT.sub("#", text))
    # The digits of a decimal fraction would give away its low bits.
    if not any("." in number for number in found):
        for index, character in enumerate(text[:_MAX_NAMED]):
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
        raise incomparable(key, "A key in the output")
    return text
