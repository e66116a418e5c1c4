"""Picking from, repeating, merging and cutting sequences, for the code that proposes pairs."""

import itertools
import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from random import Random
from typing import Any, TypeVar

T = TypeVar("T")

# A sequence that splits into more parts than this is cut only at its two ends.
MAX_PARTS = 16


def weighted_choice(random: Random, weights: dict[str, float]) -> str:
    return random.choices(list(weights), list(weights.values()))[0]


def early_index(random: Random, count: int) -> int:
    """Return an index i below `count`, with probability roughly in proportion to 1 / (i + 1)."""
    return min(int((count + 1) ** random.random()) - 1, count - 1)


def cycled(items: Sequence[T], count: int) -> tuple[T, ...]:
    return (tuple(items) * (count // len(items) + 1))[:count]


def repeated(characters: Sequence[str], count: int) -> str:
    return ("".join(characters) * (count // len(characters) + 1))[:count]


def round_robin(sources: Iterable[Iterator[T]]) -> Iterator[T]:
    """Yield one item of each source in turn. Empty items are dropped."""
    return filter(None, itertools.chain.from_iterable(itertools.zip_longest(*sources)))


def unique(items: Iterable[T], key: Callable[[T], Hashable] = lambda item: item) -> Iterator[T]:
    """Yield the first item with each key."""
    seen = set()
    for item in items:
        if (name := key(item)) not in seen:
            seen.add(name)
            yield item


def first_difference(short: Sequence[Any], long: Sequence[Any]) -> int:
    """Return the first index at which they differ, or else the length of `short`."""
    differing = itertools.compress(itertools.count(), map(operator.ne, short, long))
    return next(differing, len(short))


def cuts(length: int, keep: int) -> Iterator[tuple[int, int]]:
    """Yield (start, stop) of slices to delete: all but `keep` items, then halves, and so on."""
    width = length - keep
    while width > 0:
        starts = range(length - width, -width, -width)
        if len(starts) > MAX_PARTS:
            starts = range(starts[0], -1, -starts[0])
        yield from ((max(start, 0), max(start, 0) + width) for start in starts)
        width //= 2
