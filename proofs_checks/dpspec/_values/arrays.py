"""Arrays of numbers within an output, which are kept whole. Entries are named only on demand."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .names import DOUBLE_BITS, SINGLE_BITS

EXACT_INTEGERS = 2**DOUBLE_BITS
_NARROW_FLOATS: dict[type, int] = {np.float32: SINGLE_BITS, np.float16: 11}
_PLAIN_NUMBERS = {float, int, bool, np.float64, np.float32, np.int64}
_SEQUENCES = {list, tuple}
# Deeper nesting is rare, and a list that holds itself has no end.
_MAX_DIMENSIONS = 4
# A small output can repeat one list as all its rows, and so stand for an array of any size.
_MAX_LISTED = 2**22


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
    while kinds and kinds <= _SEQUENCES and len(shape) < _MAX_DIMENSIONS:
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
