"""The inputs of a run: its randomness, and what earlier runs have shown of the code."""

import bisect
import contextlib
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Literal

import attrs

from dpspec._values.records import identity

from .keyed import Matching
from .lanes import LaneScript
from .noise import Array
from .numbering import IdRange
from .paths import Path
from .sites import Site, Sites
from .steering import Steering

# A draw is known by its site, and by how many came before it there: see `Script.number_of`.
DrawKey = tuple[Site, int]


@attrs.frozen
class WeakSeed:
    """What is wrong with a seed, and the line that gives it, if that is known."""

    flaw: Literal["fixed", "short", "clock", "published", "unexplained"]
    line: tuple[str, int] | None = None


@attrs.define(eq=False)
class SiteFacts:
    """What a trace has learnt of the code. Two runs are compared only if this did not change.

    At `value_sites`, what is added to noise is a value even when it is 0. `stale` sites draw
    from a generator that is "fixed" from run to run or "repeated" within one, and keep using it.
    `guessable` sites draw from one whose seed is not secret, and are played back like any other.
    In the `casting` namespaces, `float` and `int` let a mark through. `skewed_sums` says of each
    site that adds Gumbel or exponential noise whether that is a step. `needs_cells` is set
    once sums that may be only compared have composed to more than the claim.
    """

    sites: Sites = attrs.field(factory=Sites)
    id_range: IdRange = attrs.field(factory=IdRange)
    value_sites: set[Site] = attrs.field(factory=set)
    stale: dict[Site, Literal["fixed", "repeated"]] = attrs.field(factory=dict)
    guessable: dict[Site, WeakSeed] = attrs.field(factory=dict)
    casting: dict[int, dict[str, Any]] = attrs.field(factory=dict)
    transformed: set[Site] = attrs.field(factory=set)
    """They draw uniforms that go into a formula."""
    interchangeable: set[Site] = attrs.field(factory=set)
    """A sum at one of these may be matched with a sum at another."""
    loses_noise: bool = False
    """Whether a run has left a draw unused, so that the slower ways of following it are on."""
    fills_buffers: bool = False
    """Whether a sampler has been given `out=`."""
    follows_declared: bool = False
    """Whether `@step` functions are run as ordinary code, as they are while one is checked."""
    trusted: dict[str, None] = attrs.field(factory=dict)
    """What the adapters of the libraries that were called take on trust."""
    skewed_sums: dict[Site, bool] = attrs.field(factory=dict)
    needs_cells: bool = False
    is_claim_pure: bool = True
    coin_sites: set[Site] = attrs.field(factory=set)
    """The comparisons of what is drawn there are steps, and its sums are not."""
    interval_sites: set[Site] = attrs.field(factory=set)
    """A choice there is one step together with the uniform that fills the chosen interval."""

    @property
    def count(self) -> int:
        known = self.value_sites, self.stale, self.guessable, self.casting, self.skewed_sums
        return sum(map(len, (*known, self.transformed))) + self.needs_cells + self.fills_buffers

    def are_alike(self, one: Site, other: Site) -> bool:
        return one is other or {one, other} <= self.interchangeable

    def is_secret(self, site: Site) -> bool:
        return site not in self.stale and site not in self.guessable


@attrs.frozen(eq=False, slots=False)
class RowDifference:
    """Where two datasets differ, so that the draws for the records they share can be shared too.

    `first` is no longer than `second`.
    """

    first: list[Any] = attrs.field(factory=list)
    second: list[Any] = attrs.field(factory=list)

    @property
    def lengths(self) -> tuple[int, int]:
        return len(self.first), len(self.second)

    @cached_property
    def rows(self) -> tuple[list[int], list[int]]:
        """The positions, on each side, of the rows that the other lacks."""
        first, second = self.first, self.second
        start, end = 0, 0
        while start < len(first) and _is_same(first[start], second[start]):
            start += 1
        while start + end < len(first) and _is_same(first[-1 - end], second[-1 - end]):
            end += 1
        # What lies between is one person's rows, and those of others if they are interleaved.
        ours, theirs = range(start, len(first) - end), range(start, len(second) - end)
        waiting: dict[Any, list[int]] = {}
        for at in reversed(theirs):
            waiting.setdefault(identity(second[at]), []).append(at)
        matches = {at: left.pop() for at in ours if (left := waiting.get(identity(first[at])))}
        return [at for at in ours if at not in matches], sorted(set(theirs) - {*matches.values()})

    @property
    def replaced(self) -> int | None:
        """The position of the one row that is replaced, if nothing else differs."""
        own, other = self.rows
        return own[0] if len(own) == 1 and own == other else None

    @property
    def added(self) -> list[int]:
        """The positions of the rows by which `second` is the longer."""
        own, other = self.rows
        return other[len(own) :]


def _is_same(one: Any, other: Any) -> bool:
    """Any matching of rows is a valid one, so == will do where it gives an answer."""
    with contextlib.suppress(Exception):
        if one is other or (one == other) is True:
            return True
    return identity(one) == identity(other)


@attrs.frozen(eq=False, kw_only=True)
class Script(Path):
    """The randomness of one run: a path, and how it is shared with the run on a neighbour.

    Every draw follows from the seed and its key alone, so runs with one seed share their draws
    however many each makes. A draw that is longer than the recorded one has its new entries at
    the rows that the `change` adds, or where they were `located`, or else at its end.
    """

    change: RowDifference = attrs.field(factory=RowDifference)
    located: Mapping[DrawKey, list[int]] = attrs.field(factory=dict)
    forced: Mapping[DrawKey, tuple[Array, Array]] = attrs.field(factory=dict)
    """For some uniform draws: the positions of entries, and the values that they take."""
    own_coins: Mapping[DrawKey, float] = attrs.field(factory=dict)
    """For some samples: the uniform draw that says whether the differing records are in them."""
    by_record: frozenset[Site] = frozenset()
    """Sites that draw once for each row of the longer dataset in turn."""
    matching: Matching | None = None
    """How steps are matched with those of the other dataset, if not in order."""
    steering: Steering | None = None
    results: Mapping[int, Any] = attrs.field(factory=dict)
    """By their places in the run, steps that are given these results."""
    altered: Array | None = None
    """By id, the noise that is drawn anew and made `stretch` times as large."""
    stretch: float = 1.0
    points: Array | None = None
    """By id, where an altered uniform is put instead, or NaN."""
    redrawn: Mapping[Site, int] = attrs.field(factory=dict)
    """Sites that have a seed of their own."""
    unforced: frozenset[Site] = frozenset()
    probing: bool = False
    """Whether to take a number from the code's own generator at each draw, to see if it repeats."""
    lanes: LaneScript | None = None
    marking: bool = True
    on_step: Callable[[], None] | None = None
    on_declared: Callable[..., None] | None = None
    """Gets the run, a declared function, its arguments and its input's name, before each call."""

    def as_drawn(self) -> "Script":
        """Return the script under which every step keeps the result that it draws."""
        return attrs.evolve(self, placements=(), centres={}, matching=None, steering=None)

    def number_of(self, site: Site, count: int) -> int:
        """Return which of the shorter dataset's draws this one is. An added row's is negative.

        No two counts share a number, so the draws stay independent even if the guess is wrong.
        """
        if site not in self.by_record or not (added := self.change.added):
            return count
        turn, row = divmod(count, len(self.change.second))
        skipped = bisect.bisect_left(added, row)
        if added[skipped : skipped + 1] == [row]:
            return -1 - turn * len(added) - skipped
        return turn * len(self.change.first) + row - skipped

    @classmethod
    def on(cls, path: Path, change: RowDifference) -> "Script":
        return cls(**{f.name: getattr(path, f.name) for f in attrs.fields(Path)}, change=change)
