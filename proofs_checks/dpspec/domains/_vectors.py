"""Vectors of query answers, which one person moves by at most 1."""

import copy
import itertools
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from random import Random
from typing import Any

from dpspec._arguments import flag, one_of, real, whole_number
from dpspec.definitions import InputError

from ._base import Domain, Pair
from ._constants import Constant, within
from ._sequences import cuts, early_index, weighted_choice

Vector = tuple[float, ...]
MAX_LENGTH = 100_000
# From here on, a float cannot move by 1.
_MAX_EXACT_INTEGER = 2**53
# Most levels of a long range lie this near to 0, where thresholds usually are, and are whole.
_NEAR_ZERO, _NEAR_ZERO_SHARE, _WHOLE_SHARE = 20, 0.7, 0.75
# A power of two, so that the other levels move exactly.
_STEPS_A_UNIT = 64
# How often a random vector, shift or move is of each kind.
_BASE_SHARES = {"constant": 0.3, "two runs": 0.2, "one outlier": 0.2, "mixed": 0.3}
_LINF_SHARES = {"two runs": 0.4, "one outlier": 0.2, "mixed": 0.4}
_L1_SHARES = {"one entry": 0.7, "shared": 0.3}
_MOVE_SHARES = {"shift": 0.5, "level": 0.35, "new base": 0.07, "new shifts": 0.08}
# Short vectors have few kinds of neighbour, and more pairs would only dilute the draws.
_MIN_PAIRS, _PAIRS_AN_ENTRY, _MAX_PAIRS = 60, 12, 400
_MAX_ENTRIES_PROPOSED = 4_000_000


def vectors(
    *,
    length: int,
    low: float = -10,
    high: float = 10,
    relation: str = "linf",
    integers: bool = False,
) -> Domain:
    """Return the lists of `length` numbers from `low` to `high`.

    Under "linf", every entry may move by at most 1. Under "l1", they move by at most 1 in all.
    """
    return Vectors(length, low, high, relation, integers)


def _shifts(pair: Pair) -> list[float]:
    return [end - start for start, end in zip(*pair, strict=True)]


class Vectors(Domain):
    """A pair is built from a base vector and a shift for each entry. A level is a base value."""

    _levels: Sequence[float] = ()

    are_answers = True

    def __init__(self, length: int, low: float, high: float, relation: str, integers: bool) -> None:
        self._length = whole_number(length, "length", 1)
        self.relation = one_of(relation, "relation", ("linf", "l1"))
        self._integers = flag(integers, "integers")
        self._low, self._high = real(low, "low"), real(high, "high")
        if self._length > MAX_LENGTH:
            raise InputError(f"length={length} is too large. Keep it to {MAX_LENGTH:,}.")
        if integers:
            self._low, self._high = float(math.ceil(self._low)), float(math.floor(self._high))
        if self._low >= self._high:
            raise InputError(f"low={low} and high={high} leave no room to move. Widen the range.")
        if self._low >= _MAX_EXACT_INTEGER or self._high <= -_MAX_EXACT_INTEGER:
            raise InputError(f"Floats near {low} cannot move by 1. Shift the range towards 0.")
        self._bottom, self._top = (
            max(self._low, 1.0 - _MAX_EXACT_INTEGER),
            min(self._high, _MAX_EXACT_INTEGER - 1.0),
        )

    def __str__(self) -> str:
        kind = "integers" if self._integers else "reals"
        return f"vectors of {self._length:,} {kind} in [{self._low:g}, {self._high:g}]"

    def data(self, key: Vector) -> list[Any]:
        return list(map(int, key)) if self._integers else list(key)

    def key_of(self, data: list[Any]) -> Vector | None:
        plain = all(
            type(entry) in (int, float) and abs(entry) < _MAX_EXACT_INTEGER for entry in data
        )
        return tuple(map(float, data)) if plain and self._holds(data) else None

    def _holds(self, vector: Sequence[float]) -> bool:
        return len(vector) == self._length and all(
            self._low <= entry <= self._high and not (self._integers and entry % 1)
            for entry in set(vector)
        )

    def are_neighbours(self, first: Vector, second: Vector) -> bool:
        if first == second or not (self._holds(first) and self._holds(second)):
            return False
        changed = [(a, b) for a, b in zip(first, second, strict=True) if a != b]
        # In exact arithmetic: the floats 1.1 and 0.1 are a little more than 1 apart.
        shifts = {two: abs(Fraction(two[0]) - Fraction(two[1])) for two in set(changed)}
        return (max if self.relation == "linf" else sum)([shifts[two] for two in changed]) <= 1

    def _clipped(self, value: float) -> float:
        return min(max(value, self._bottom), self._top) + 0.0

    def _step(self, start: float, shift: float) -> float:
        end = self._clipped(start + shift)
        if abs(shift) == 1 and start % 1 == 0:
            return end
        while abs(Fraction(end) - Fraction(start)) > abs(shift):
            end = math.nextafter(end, start)
        return end

    def _shifted(self, base: Sequence[float], shifts: Sequence[float]) -> Pair:
        """Return `base` and `base + shifts`, shifting both where the sum would leave the range."""
        entries = list(zip(base, shifts, strict=True))
        ends = {}
        for start, shift in set(entries):
            fits = self._bottom <= start + shift <= self._top
            first = start if fits else self._step(self._clipped(start + shift), -shift)
            ends[start, shift] = first, self._step(first, shift)
        return tuple(zip(*(ends[entry] for entry in entries), strict=True))  # type: ignore[return-value]

    def _only(self, position: int, shift: float, others: float = 0.0) -> Vector:
        return (others,) * position + (shift,) + (others,) * (self._length - position - 1)

    def _split(self, count: int, front: float, back: float) -> Vector:
        return (front,) * count + (back,) * (self._length - count)

    def _standard_shifts(self) -> list[Vector]:
        """The patterns of Ding et al. (CCS 2018), and their mirror images."""
        last, half = self._length - 1, self._length // 2
        single = [self._only(p, shift) for p in (0, last, half) for shift in (-1.0, 1.0)]
        if self.relation == "l1":
            return single
        together = [
            self._split(half, 1.0, -1.0),
            self._only(0, 1.0, -1.0),
            self._only(0, 1.0, 1.0),
            self._only(0, -1.0, -1.0),
            self._only(0, -1.0, 1.0),
            self._only(last, -1.0, 1.0),
            self._split(half, -1.0, 1.0),
            tuple((-1.0) ** position for position in range(self._length)),
        ]
        return together + single[:2]

    def _level(self, random: Random) -> float:
        near = random.random() < _NEAR_ZERO_SHARE
        low, high = self._bottom, self._top
        if near and high - low > 2 * _NEAR_ZERO:
            zero = self._clipped(0.0)
            low, high = self._clipped(zero - _NEAR_ZERO), self._clipped(zero + _NEAR_ZERO)
        value = random.uniform(low, high)
        whole = self._integers or (high - low > 2 and random.random() < _WHOLE_SHARE)
        return self._clipped(
            round(value) if whole else round(value * _STEPS_A_UNIT) / _STEPS_A_UNIT
        )

    def _random_base(self, random: Random) -> Vector:
        levels = [
            self._bottom,
            self._top,
            self._clipped(0.0),
            *(self._level(random) for _ in range(3)),
        ]
        kind, position = weighted_choice(random, _BASE_SHARES), random.randrange(self._length)
        if kind == "constant":
            return (self._level(random),) * self._length
        if kind == "two runs":
            return self._split(position, *random.sample(levels, 2))
        if kind == "one outlier":
            return self._only(position, *random.sample(levels, 2))
        return tuple(self._level(random) for _ in range(self._length))

    def _random_shifts(self, random: Random) -> Vector:
        sign, position = random.choice([-1.0, 1.0]), random.randrange(self._length)
        kind = weighted_choice(random, _LINF_SHARES if self.relation == "linf" else _L1_SHARES)
        if self.relation == "linf":
            if kind == "two runs":
                return self._split(position, sign, -sign)
            if kind == "one outlier":
                return self._only(position, sign, -sign)
            return tuple(random.choice([-1.0, 1.0]) for _ in range(self._length))
        if self._integers or kind == "one entry":
            return self._only(position, sign)
        count = random.choice([1, 2, 1 << (self._length.bit_length() - 1)])
        moving = set(random.sample(range(self._length), min(count, self._length)))
        share = 1 / max(count, 2)
        return tuple(
            random.choice([-share, share]) if p in moving else 0.0 for p in range(self._length)
        )

    def _proposals(self, random: Random) -> Iterator[Pair]:
        standard = self._standard_shifts()
        for level in (1.0, self._bottom, self._top, 0.0):
            base = (self._clipped(level),) * self._length
            yield from (self._shifted(base, shifts) for shifts in standard)
            yield from (self._shifted(base, self._random_shifts(random)) for _ in range(2))
        while True:
            base = self._random_base(random)
            for shifts in (random.choice(standard), self._random_shifts(random)):
                yield self._shifted(base, shifts)

    def pairs(self, random: Random) -> Iterator[Pair]:
        count = min(_MIN_PAIRS + _PAIRS_AN_ENTRY * self._length, _MAX_PAIRS)
        count = min(count, _MAX_ENTRIES_PROPOSED // self._length)
        return self._valid(itertools.islice(self._proposals(random), count))

    def with_constants(self, constants: Sequence[Constant]) -> Domain:
        wide = copy.copy(self)
        levels = (level for c in constants for level in within(self._bottom, self._top, c.value))
        wide._levels = list(dict.fromkeys(levels))
        return wide

    def pairs_with_constants(self, template: Pair, random: Random) -> Iterator[Pair]:
        cases = itertools.product(self._levels, (_shifts(template), _shifts(template[::-1])))
        pairs = (self._shifted([level] * self._length, shifts) for level, shifts in cases)
        return self._valid(pairs, apart_from=template)

    def pairs_further_out(self, template: Pair, random: Random) -> Iterator[Pair]:
        """Put the entries that rise at one end of the range, and those that fall at the other."""
        shifts, ends = _shifts(template), (self._bottom, self._top)
        bases = (
            [rising if shift > 0 else falling if shift else still for shift in shifts]
            for rising, falling, still in itertools.product(ends, repeat=3)
        )
        pairs = dict.fromkeys(self._shifted(base, shifts) for base in bases)
        return self._valid(iter(pairs), apart_from=template)

    def as_group(self, pair: Pair, steps: int) -> tuple[Pair, Pair] | None:
        if self._top - self._bottom < steps:
            return None
        side = steps // 2
        columns = []
        for start, end in zip(*pair, strict=True):
            shift = end - start
            reach = start - side * shift, end + side * shift
            start += max(self._bottom - min(reach), 0.0) - max(max(reach) - self._top, 0.0)
            columns.append([self._clipped(start + k * shift) for k in (0, 1, -side, side + 1)])
        first, second, before, after = zip(*columns, strict=True)
        return ((first, second), (before, after)) if self.are_neighbours(first, second) else None

    def moves(self, pair: Pair, random: Random) -> Iterator[Pair]:
        tries = (self._shifted(*self._changed(pair, random)) for _ in itertools.count())
        return self._valid(tries, apart_from=pair)

    def _changed(self, pair: Pair, random: Random) -> tuple[Sequence[float], Sequence[float]]:
        base, shifts = list(pair[0]), _shifts(pair)
        kind, start = weighted_choice(random, _MOVE_SHARES), random.randrange(self._length)
        count = random.choice([1, 1, 1 + early_index(random, self._length - start)])
        if kind == "new base":
            return self._random_base(random), shifts
        if kind == "new shifts":
            return base, self._random_shifts(random)
        if kind == "level":
            levels = [self._bottom, self._top, self._level(random), random.choice(base)]
            base[start : start + count] = [random.choice(levels)] * count
        elif self.relation == "linf":
            shifts[start : start + count] = [random.choice([-1.0, -1.0, 0.0, 1.0, 1.0])] * count
        else:
            # Hand all or half of one entry's shift to another, in either direction.
            giver = random.choice([place for place, shift in enumerate(shifts) if shift])
            given = shifts[giver] * random.choice([1] if self._integers else [1, 1 / 2])
            shifts[giver] -= given
            shifts[start] = random.choice([-1, 1]) * (abs(shifts[start]) + abs(given))
        return base, shifts

    def shrinks(self, pair: Pair) -> Iterator[Pair]:
        """Remove the shift of ever shorter runs of entries, and then move such runs towards 0."""
        zero = self._clipped(0.0)

        def complexity(pair: Pair) -> tuple[int, int]:
            entries = list(zip(*pair, strict=True))
            return sum(a != b for a, b in entries), sum(zero not in ends for ends in entries)

        size = complexity(pair)
        for unshifts in (True, False):
            for start, stop in cuts(self._length, 0):
                base, shifts = list(pair[0]), _shifts(pair)
                changed, value = (shifts, 0.0) if unshifts else (base, zero)
                changed[start:stop] = [value] * (stop - start)
                simple = self._shifted(base, shifts)
                if complexity(simple) < size and self.are_neighbours(*simple):
                    yield simple
