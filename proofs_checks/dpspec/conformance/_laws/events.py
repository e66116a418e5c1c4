"""The events that are tested. They are fixed by the law, before any output is seen."""

import math
from collections.abc import Callable, Iterator

import attrs
import numpy as np

from .law import Chances, Floats, Integers, Law

_MODULI = range(2, 9)
# Far more than the rounding of a sum of some thousand floats.
_ROUNDING = 1e-10
# Any odd number with well-mixed bits would do: runs with equal digests are compared in full.
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def _lowered(chances: Floats) -> Floats:
    return chances * (1 - _ROUNDING)


def _raised(chances: Floats) -> Floats:
    return np.minimum(chances * (1 + _ROUNDING), 1)


@attrs.frozen(eq=False)
class Events:
    """Events with probabilities between `low` and `high`.

    `count` takes the outputs, and returns how often each event happened and in how many trials.
    `name` puts the i-th event in words.
    """

    low: Floats = attrs.field(converter=_lowered)
    high: Floats = attrs.field(converter=_raised)
    count: Callable[[Integers], tuple[Integers, int]]
    name: Callable[[int], str]


def single_outputs(law: Law) -> Iterator[Events]:
    """Yield ranges and remainders of the output, and of its absolute value."""
    views = [("the output", law, np.positive), ("|output|", law.absolute(), np.abs)]
    for subject, viewed, view in views:
        if viewed:
            yield _ranges(subject, viewed, view)
            yield from (_remainders(subject, viewed, view, modulus) for modulus in _MODULI)


def _ranges(subject: str, law: Law, view: Callable[[Integers], Integers]) -> Events:
    """Every run of cells, the shortest first."""
    edges, (low, high) = law.edges, law.cells()
    cells = len(edges) + 1
    runs = [(i, i + length) for length in range(1, cells) for i in range(cells - length + 1)]
    starts, stops = np.array(runs).T

    def totals(masses: Floats) -> Floats:
        # A difference of running totals would lose the tails' digits.
        return np.array([masses[start:stop].sum() for start, stop in runs])

    def count(outputs: Integers) -> tuple[Integers, int]:
        below = np.array([0, *np.searchsorted(np.sort(view(outputs)), edges), len(outputs)])
        return below[stops] - below[starts], len(outputs)

    def name(index: int) -> str:
        start, stop = runs[index]
        if start == 0 or stop == cells:
            side = f"at least {edges[start - 1]}" if start else f"at most {edges[stop - 1] - 1}"
            return f"{subject} is {side}"
        least, most = edges[start - 1], edges[stop - 1] - 1
        return f"{subject} is {least}" if least == most else f"{subject} is from {least} to {most}"

    return Events(totals(low), totals(high), count, name)


def _remainders(
    subject: str, law: Law, view: Callable[[Integers], Integers], modulus: int
) -> Events:
    def count(outputs: Integers) -> tuple[Integers, int]:
        return np.bincount(view(outputs) % modulus, minlength=modulus), len(outputs)

    return Events(*law.remainders(modulus), count, lambda r: f"{subject} is {r} modulo {modulus}")


def pairs_of_outputs(law: Law, first: int) -> Events:
    """Return the event that two outputs in a row are both low, which tests their independence.

    The pairs do not overlap, and start at the index `first`.
    """
    below: Chances = np.cumsum(law.cells()[0][:-1]), np.cumsum(law.cells()[1][:-1])
    middle = int(np.argmin(np.abs(below[0] - 1 / 2)))
    edge = law.edges[middle]

    def count(outputs: Integers) -> tuple[Integers, int]:
        both = (outputs[first:-1:2] < edge) & (outputs[first + 1 :: 2] < edge)
        return np.array([both.sum()]), len(both)

    low, high = (side[[middle]] ** 2 for side in below)
    return Events(low, high, count, lambda _: f"two outputs in a row are at most {edge - 1}")


def repeated_run(outputs: Integers, law: Law, threshold: float) -> Integers | None:
    """Return a run that comes twice, of a length at which the chance is below e^-threshold.

    Such a run comes from a fixed seed, or from a buffer that is used again. If no output has a
    chance above p, a run of w independent outputs equals a given earlier run with a chance of at
    most p^w, also where the two overlap. There are fewer than n^2 pairs of runs.
    """
    nats_per_output = -math.log(law.cells()[1].max())
    digests, length = outputs.astype(np.uint64), 1
    while length * nats_per_output < threshold + 2 * math.log(len(outputs)):
        if 2 * length >= len(outputs):
            return None
        mixed = digests[:-length] * _MULTIPLIER
        digests = (mixed ^ (mixed >> np.uint64(32))) * _MULTIPLIER + digests[length:]
        length *= 2
    starts = np.argsort(digests)
    for i in np.flatnonzero(np.diff(digests[starts]) == 0):
        first, second = (outputs[start : start + length] for start in starts[i : i + 2])
        if np.array_equal(first, second):
            return first
    return None
