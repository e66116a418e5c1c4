"""The shapes of dataset in which faults are found, whatever the records are.

A dataset is spelt as a string with one character for each member: chr(0) is the simplest member,
and the next few are the extreme ones. Strings are compact, and quick to splice and to hash.
"""

import bisect
import itertools
from collections.abc import Iterator
from random import Random

import attrs

from .base import Chain, early

Spelt = tuple[str, str]
_LEADING = 6


@attrs.frozen
class Change:
    """Neighbours `before + old + after` and `before + new + after`. `old` is "" for an addition."""

    before: str
    old: str
    new: str
    after: str

    @classmethod
    def between(cls, first: str, second: str) -> "Change":
        short, long = sorted((first, second), key=len)
        place = bisect.bisect(
            range(len(short)), False, key=lambda i: short[: i + 1] != long[: i + 1]
        )
        old = short[place : place + 1] if len(short) == len(long) else ""
        return cls(long[:place], old, long[place : place + 1], long[place + 1 :])

    @property
    def pair(self) -> Spelt:
        return self.before + self.old + self.after, self.before + self.new + self.after


@attrs.frozen
class Layouts:
    """Proposes neighbours among lists of `least` to `most` members; `ascending` has all in order.

    Some proposals are too long, too short or not neighbours, and the caller drops those.
    """

    ascending: str
    adds: bool
    least: int
    most: int

    @property
    def _count(self) -> int:
        return len(self.ascending)

    @property
    def _sizes(self) -> tuple[int, int]:
        """The range of sizes of the dataset to which a change is made."""
        return (self.least, self.most - 1) if self.adds else (max(self.least, 1), self.most)

    def _changed(self, base: str, new: str, place: int | None = None) -> Spelt:
        if self.adds:
            place = len(base) if place is None else place
            return base, base[:place] + new + base[place:]
        place = len(base) - 1 if place is None else min(place, len(base) - 1)
        return base, base[:place] + new + base[place + 1 :]

    def pairs(self, random: Random) -> Iterator[Spelt]:
        families = [self._systematic(), self._assorted(random), self._sweep(random)]
        yield from itertools.islice(families[0], 6)
        for turn in itertools.cycle([0, 1, 0, 1, 2]):
            yield from itertools.islice(families[turn], 3)

    def _systematic(self) -> Iterator[Spelt]:
        """Copies of one leading member, and one odd member, at the least and greatest sizes."""
        small, large = self._sizes
        sizes = [small, large, min(small + 1, large), min(small + 3, large)]
        plans = itertools.product(range(4), range(min(self._count, 8)), range(min(self._count, 24)))

        def unlikelihood(plan: tuple[int, int, int]) -> float:
            size, filler, odd = plan
            return (1, 1.5, 4, 5)[size] * (filler + 1) * (odd or 2.5)

        for size, filler, odd in sorted(plans, key=unlikelihood):
            yield self._changed(chr(filler) * sizes[size], chr(odd))

    def _sweep(self, random: Random) -> Iterator[Spelt]:
        """Every member in turn as the odd one."""
        small, large = self._sizes
        for base in (chr(0) * small, self._leading(random) * large, self._mixed(random, large)):
            yield from (self._changed(base, chr(odd)) for odd in range(self._count))

    def _assorted(self, random: Random) -> Iterator[Spelt]:
        while True:
            base = self._base(random, self._size(random))
            for _ in range(3):
                place = random.choice([None, None, 0, random.randint(0, len(base))])
                odd = random.choice([self._leading, self._leading, self._any])(random)
                yield self._changed(base, odd, place)

    def _leading(self, random: Random) -> str:
        return chr(early(random, min(self._count, _LEADING)))

    def _any(self, random: Random) -> str:
        return chr(early(random, self._count))

    def _size(self, random: Random) -> int:
        small, large = self._sizes
        kind = random.random()
        if kind < 0.45:
            return min(small + random.randint(1, 4), large)
        return large if kind < 0.7 else small + early(random, large - small + 1)

    def _mixed(self, random: Random, size: int) -> str:
        # Past the leading members, one of which may spoil any dataset that holds it.
        start = _LEADING * 2 if self._count > _LEADING * 4 and random.random() < 0.7 else 0
        kinds = range(start, self._count)
        if random.random() < 0.5:
            return "".join(map(chr, random.choices(kinds, k=size)))
        distinct = "".join(map(chr, random.sample(kinds, min(size, len(kinds)))))
        return (distinct * (size // len(kinds) + 1))[:size]

    def _base(self, random: Random, size: int) -> str:
        kind = random.random()
        one, other = self._leading(random), random.choice([self._leading, self._any])(random)
        if kind < 0.25:
            return self._any(random) * size
        if kind < 0.7:
            split = random.choice([1, size // 2, (size + 1) // 2, random.randint(0, size)])
            runs = (other * split + one * size)[:size]
            return runs if kind < 0.6 else ((one + other) * size)[:size]
        mixed = self._mixed(random, size)
        if kind < 0.85:
            return mixed
        rank = {member: position for position, member in enumerate(self.ascending)}
        return "".join(sorted(mixed, key=rank.__getitem__, reverse=kind > 0.95))

    def chains(self, random: Random) -> Iterator[Chain]:
        """Datasets that grow member by member, or turn from one filler into another."""
        leading = [chr(member) for member in range(min(self._count, _LEADING))]
        twos = sorted(itertools.permutations(leading, 2), key=lambda two: sum(map(ord, two)))
        fillers = [*leading[1::-1], *leading[2:]]
        for turn in range(24):
            if self.adds and turn < len(fillers):
                yield self._chain("", fillers[turn] * self.most)
            if turn < len(twos) and not self.adds:
                yield self._chain(twos[turn][0] * self.most, twos[turn][1] * self.most)
            elif turn < len(twos):
                yield self._chain(
                    "", (twos[turn][0] * (self.most // 2)).ljust(self.most, twos[turn][1])
                )
            if turn % 2:
                yield self._chain(self._leading(random) * self.most, self._mixed(random, self.most))

    def _chain(self, start: str, end: str) -> Chain:
        if self.adds:
            return Chain(self.most - self.least, lambda step: end[: self.least + step])
        return Chain(self.most, lambda step: end[:step] + start[step:])

    def variants(self, pair: Spelt, random: Random) -> Iterator[Spelt]:
        change = Change.between(*pair)
        rest = change.before + change.after
        for _ in range(60):
            member = random.choice([self._leading, self._any])(random)
            options = [
                attrs.evolve(change, new=member),
                attrs.evolve(change, old=member if change.old else ""),
                attrs.evolve(change, before=member * len(rest), after=""),
                attrs.evolve(change, before=(rest * 2 or member)[: self.most - 1], after=""),
                attrs.evolve(change, before=rest[: len(rest) // 2], after=""),
                attrs.evolve(change, before=member + change.before),
                attrs.evolve(change, before=change.before[1:]),
                attrs.evolve(change, before=change.after, after=change.before),
            ]
            yield random.choice(options).pair

    def simpler(self, pair: Spelt) -> Iterator[Spelt]:
        change = Change.between(*pair)
        before, after = change.before, change.after
        spare = len(before) + len(after) - (self.least if self.adds else max(self.least - 1, 0))
        for cut in dict.fromkeys([spare, *(spare >> shift for shift in (1, 2, 3)), 1]):
            if 0 < cut <= spare:
                front, back = max(cut - len(before), 0), max(cut - len(after), 0)
                yield attrs.evolve(change, before=before[cut:], after=after[front:]).pair
                kept = before[: len(before) - back], after[: max(len(after) - cut, 0)]
                yield attrs.evolve(change, before=kept[0], after=kept[1]).pair
        kinds = sorted(set(before + after))
        for filler in dict.fromkeys([chr(0), *kinds[:1]]):
            if kinds and kinds != [filler]:
                yield Change(filler * len(before), change.old, change.new, filler * len(after)).pair
        for member in map(chr, range(3)):
            if member < change.new and ord(change.new) >= _LEADING:
                yield attrs.evolve(change, new=member).pair
            if member < change.old and ord(change.old) >= _LEADING:
                yield attrs.evolve(change, old=member).pair
