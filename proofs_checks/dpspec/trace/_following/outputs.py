"""Telling whether two outputs are the same, and if not, where they first differ."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any

import attrs
import numpy as np

from dpspec.audit._internal import SUMMARIES, Flat, flat_of

from .marks import is_tensor
from .tensors import numbers_of

_LONGEST_VALUE = 80
_DIGEST_BYTES = 4
_KINDS = (
    (bool | np.bool_, "a boolean"),
    (int | np.integer, "an integer"),
    (float | np.floating, "a float"),
)


@attrs.frozen
class Difference:
    """The `part` of an output, such as `output['mean']`, and what it is on either side."""

    part: str
    first: str
    second: str


def released(output: Any) -> Flat:
    """Return an output's values, with the types and the gradients that its receiver can see too."""
    flat = flat_of(output)
    flat.parts.update(_number_types(output, "output"))
    for value in flat.visited.values():
        for name, text in _carried(value):
            key = f"the {name} of a {type(value).__name__} in the output"
            flat.parts[key] = f"{flat.parts[key]}; {text}" if key in flat.parts else text
    return flat


def _number_types(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "biufc":
            yield f"{path}.dtype", value.dtype.name
    elif isinstance(value, Mapping):
        for place, (key, member) in enumerate(value.items()):
            yield from _number_types(member, f"{path}[{repr(key) if type(key) is str else place}]")
    elif isinstance(value, list | tuple):
        kinds = set(map(_number_kind, set(map(type, value))))
        if len(kinds) == 1 and (words := kinds.pop()):
            yield f"each entry of {path}", words
        else:
            for place, member in enumerate(value):
                yield from _number_types(member, f"{path}[{place}]")
    elif words := _number_kind(type(value)):
        yield f"the type of {path}", words


def _number_kind(kind: type) -> str | None:
    return next((words for base, words in _KINDS if issubclass(kind, base)), None)


def _carried(value: Any) -> Iterator[tuple[str, str]]:
    """Yield what a frame, a series or a tensor holds beside its values."""
    kind = type(value)
    if hasattr(kind, "dtype") and not isinstance(value, np.ndarray):
        yield "dtype", str(value.dtype)
    if hasattr(kind, "iloc"):
        yield "axis names", repr([list(axis.names) for axis in value.axes])
    if is_tensor(value):
        # Opacus leaves the sum of gradients, before noise, on each parameter.
        for name, held in {"grad": value.grad if value.is_leaf else None, **vars(value)}.items():
            if is_tensor(held) and (numbers := numbers_of(held)) is not None:
                digest = hashlib.blake2b(numbers.tobytes(), digest_size=_DIGEST_BYTES).hexdigest()
                yield f"`{name}`", f"hashed as {digest}"


def difference(first: Flat, second: Flat) -> Difference | None:
    """Return the first part that is not exactly the same. After equal steps, nothing may differ."""
    for name in {**first.parts, **second.parts}:
        one, other = first.parts.get(name, "absent"), second.parts.get(name, "absent")
        if one != other and name not in SUMMARIES:
            return Difference(name.strip("<>"), _shown(one), _shown(other))
    if first.places != second.places:
        place = next(iter(set(first.places) ^ set(second.places)), first.places[0])
        return Difference(place.path, "of one shape", "of another")
    for place, ones, others in zip(first.places, first.arrays, second.arrays, strict=True):
        if not np.array_equal(ones, others, equal_nan=True):
            at = int(np.argmax((ones != others) & ~(np.isnan(ones) & np.isnan(others))))
            index = [place.keys[at]] if place.keys else map(int, np.unravel_index(at, place.shape))
            part = place.path + "".join(f"[{each!r}]" for each in index)
            return Difference(part, _shown(float(ones[at])), _shown(float(others[at])))
    return None


def _shown(value: float | str) -> str:
    return value[:_LONGEST_VALUE] if isinstance(value, str) else repr(value).removesuffix(".0")
