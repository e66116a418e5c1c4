"""The shapes of dataset in which faults are found, whatever the records are."""

import itertools
from collections.abc import Iterator, Sequence
from random import Random

import attrs

from . import _structured as structured
from ._base import Chain, chosen, early
from ._spelling import Change, Sizes, Spelt, repeated

# The members that are tried most: the simplest, and about the bounds of two fields.
_LEADING = 6
# So many plain pairs come before all others, since most faults show on one of them.
_OPENING_PAIRS = 6
_PAIRS_A_TURN = 3
_STRUCTURED_PAIRS_A_TURN = 4
_MAX_FILLERS, _MAX_ODD_MEMBERS = 8, 24
# How many times less likely to show a fault than the least size are the greatest, the least but
# one and the least but three; and than the first extreme, the simplest member as the odd one.
_SIZE_PENALTIES = (1, 1.5, 4, 5)
_SIMPLEST_PENALTY = 2.5
_CHANGES_A_BASE = 3
# How often a random dataset is of each kind.
_SIZE_SHARES = {"few": 0.45, "most": 0.25, "any": 0.3}
_BASE_SHARES = {
    "copies": 0.25,
    "two runs": 0.35,
    "alternating": 0.1,
    "mixed": 0.15,
    "ascending": 0.1,
    "descending": 0.05,
}
_ORDINARY_SHARE = 0.7
_MAX_CHAIN_TURNS = 24
_MAX_VARIANTS = 60
# A witness's odd member is traded only for one of the very first.
_SIMPLE_MEMBERS = 3


@attrs.frozen
class Layouts:
    """Proposes neighbours among lists of members; `ascending` has them all in order.

    Some proposals are too long, too short or not neighbours, and the caller drops those.
    """

    ascending: str
    sizes: Sizes
    lines: Sequence[structured.Line[str]]
    tables: Sequence[Sequence[str]]
    persons: Sequence[str] = ()

    @property
    def _count(self) -> int:
        return len(self.ascending)

    def pairs(self, random: Random) -> Iterator[Spelt]:
        plain, assorted = self._one_odd_member(), self._random_datasets(random)
        sweep, with_structure = self._every_member(random), self._with_structure()
        yield from itertools.islice(plain, _OPENING_PAIRS)
        for family in itertools.cycle([plain, assorted, with_structure, plain, assorted, sweep]):
            turn = _STRUCTURED_PAIRS_A_TURN if family is with_structure else _PAIRS_A_TURN
            yield from itertools.islice(family, turn)

    def _with_structure(self) -> Iterator[Spelt]:
        both_ends = structured.odd_at_both_ends(self.lines, self.sizes)
        return structured.in_turn(
            [
                structured.varied_persons(self.persons, self.sizes),
                both_ends,
                both_ends,  # twice a turn, for the even and the odd size
                structured.balanced_tables(self.tables, self.sizes),
                structured.filler_on_a_line(self.lines, self.sizes),
            ]
        )

    def _one_odd_member(self) -> Iterator[Spelt]:
        """Copies of one leading member, and one odd member, at the least and greatest sizes."""
        small, large = self.sizes.smallest, self.sizes.largest
        sizes = [small, large, min(small + 1, large), min(small + 3, large)]
        members = range(self._count)
        plans = itertools.product(
            range(len(sizes)), members[:_MAX_FILLERS], members[:_MAX_ODD_MEMBERS]
        )

        def unlikelihood(plan: tuple[int, int, int]) -> float:
            size, filler, odd = plan
            return _SIZE_PENALTIES[size] * (filler + 1) * (odd or _SIMPLEST_PENALTY)

        for size, filler, odd in sorted(plans, key=unlikelihood):
            yield self.sizes.changed(chr(filler) * sizes[size], chr(odd))

    def _every_member(self, random: Random) -> Iterator[Spelt]:
        """Every member in turn as the odd one."""
        small, large = self.sizes.smallest, self.sizes.largest
        for base in (chr(0) * small, self._leading(random) * large, self._mixed(random, large)):
            yield from (self.sizes.changed(base, chr(odd)) for odd in range(self._count))

    def _random_datasets(self, random: Random) -> Iterator[Spelt]:
        while True:
            base = self._base(random, self._size(random))
            for _ in range(_CHANGES_A_BASE):
                place = random.choice([None, None, 0, random.randint(0, len(base))])
                odd = random.choice([self._leading, self._leading, self._any])(random)
                yield self.sizes.changed(base, odd, place)

    def _leading(self, random: Random) -> str:
        return chr(early(random, min(self._count, _LEADING)))

    def _any(self, random: Random) -> str:
        return chr(early(random, self._count))

    def _size(self, random: Random) -> int:
        small, large = self.sizes.smallest, self.sizes.largest
        kind = chosen(random, _SIZE_SHARES)
        if kind == "few":
            return min(small + random.randint(1, 4), large)
        return large if kind == "most" else small + early(random, large - small + 1)

    def _mixed(self, random: Random, size: int) -> str:
        # Mostly past the leading members, one of which may spoil any dataset that holds it.
        ordinary = self._count > _LEADING * 4 and random.random() < _ORDINARY_SHARE
        kinds = range(_LEADING * 2 if ordinary else 0, self._count)
        if random.random() < 1 / 2:
            return "".join(map(chr, random.choices(kinds, k=size)))
        distinct = "".join(map(chr, random.sample(kinds, min(size, len(kinds)))))
        return repeated(distinct, size) if distinct else ""

    def _base(self, random: Random, size: int) -> str:
        kind = chosen(random, _BASE_SHARES)
        one, other = self._leading(random), random.choice([self._leading, self._any])(random)
        if kind == "copies":
            return self._any(random) * size
        if kind in ("two runs", "alternating"):
            split = random.choice([1, size // 2, (size + 1) // 2, random.randint(0, size)])
            runs = (other * split + one * size)[:size]
            return runs if kind == "two runs" else repeated(one + other, size)
        mixed = self._mixed(random, size)
        if kind == "mixed":
            return mixed
        rank = {member: position for position, member in enumerate(self.ascending)}
        return "".join(sorted(mixed, key=rank.__getitem__, reverse=kind == "descending"))

    def chains(self, random: Random) -> Iterator[Chain]:
        """Datasets that grow member by member, or turn from one filler into another."""
        leading = [chr(member) for member in range(min(self._count, _LEADING))]
        twos = sorted(itertools.permutations(leading, 2), key=lambda two: sum(map(ord, two)))
        fillers = [*leading[1::-1], *leading[2:]]
        for turn in range(_MAX_CHAIN_TURNS):
            if self.sizes.adds and turn < len(fillers):
                yield self._chain("", fillers[turn] * self.sizes.most)
            if turn < len(twos) and not self.sizes.adds:
                yield self._chain(twos[turn][0] * self.sizes.most, twos[turn][1] * self.sizes.most)
            elif turn < len(twos):
                yield self._chain(
                    "",
                    (twos[turn][0] * (self.sizes.most // 2)).ljust(self.sizes.most, twos[turn][1]),
                )
            if turn % 2:
                yield self._chain(
                    self._leading(random) * self.sizes.most, self._mixed(random, self.sizes.most)
                )

    def _chain(self, start: str, end: str) -> Chain:
        if self.sizes.adds:
            return Chain(
                self.sizes.most - self.sizes.least, lambda step: end[: self.sizes.least + step]
            )
        return Chain(self.sizes.most, lambda step: end[:step] + start[step:])

    def variants(self, pair: Spelt, random: Random) -> Iterator[Spelt]:
        change = Change.between(*pair)
        rest = change.before + change.after
        for _ in range(_MAX_VARIANTS):
            member = random.choice([self._leading, self._any])(random)
            options = [
                attrs.evolve(change, new=member),
                attrs.evolve(change, old=member if change.old else ""),
                attrs.evolve(change, before=member * len(rest), after=""),
                attrs.evolve(change, before=(rest * 2 or member)[: self.sizes.most - 1], after=""),
                attrs.evolve(change, before=rest[: len(rest) // 2], after=""),
                attrs.evolve(change, before=member + change.before),
                attrs.evolve(change, before=change.before[1:]),
                attrs.evolve(change, before=change.after, after=change.before),
            ]
            yield random.choice(options).pair

    def simpler(self, pair: Spelt) -> Iterator[Spelt]:
        change = Change.between(*pair)
        before, after = change.before, change.after
        kept_at_least = self.sizes.smallest if self.sizes.adds else self.sizes.smallest - 1
        spare = len(before) + len(after) - kept_at_least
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
        for member in map(chr, range(_SIMPLE_MEMBERS)):
            if member < change.new and ord(change.new) >= _LEADING:
                yield attrs.evolve(change, new=member).pair
            if member < change.old and ord(change.old) >= _LEADING:
                yield attrs.evolve(change, old=member).pair
