"""How far one person moves sums over a table, and what that costs under noise.

A person's effect on f is f(S with the person) - f(S). Neighbours differ by one effect under
add-remove, and by the difference of two under replacement.
"""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

import attrs

from ._bounds import Bounds
from ._contributions import Contribution
from ._parallel_composition import connected, heaviest_row

_NOTHING = Bounds.of(0)


@attrs.frozen(eq=False)
class Query:
    """A number to which each of a person's `rows` adds a value in `each`, up to `most` rows.

    A sum adds the row's value, and a count 1. A count of distinct values adds 0 or 1, and a count
    of distinct people has `most` = 1. If it `is_by_key`, it stands for one number for each key in
    the data, and each row adds to one of them.
    """

    rows: Contribution
    each: Bounds
    most: int
    is_by_key: bool = False

    def effect(self) -> Bounds:
        effect = self.each.summed(self.most) if self.most else _NOTHING
        return effect if self.rows.is_whole else effect.either(_NOTHING)


@attrs.frozen(eq=False)
class Statistic:
    """A constant plus Σ c·q over the `terms` (c, q).

    Unless it `is_linear`, it is g of that for some g with |g(x) - g(y)| ≤ |x - y|.
    """

    terms: tuple[tuple[float, Query], ...]
    is_linear: bool = True

    def effect(self) -> Bounds:
        """Return bounds on a person's effect on Σ c·q: query by query, or row by row if closer."""
        by_origin = defaultdict(list)
        for factor, query in self.terms:
            by_origin[query.rows.origin].append((factor, query))
        return _sum(map(_effect_of_one_origin, by_origin.values()))

    def shift(self, replaces: bool) -> float:
        """Return a bound on |f(S) - f(S')| over neighbours, summed over the keys if it has any."""
        effect = self.effect()
        if any(query.is_by_key for _, query in self.terms):
            return effect.size * (2 if replaces else 1)
        return effect.high - effect.low if replaces else effect.size


def _times(factor: float, bounds: Bounds) -> Bounds:
    return bounds.combined(operator.mul, Bounds.of(factor))


def _sum(parts: Iterable[Bounds]) -> Bounds:
    listed = list(parts)
    return Bounds(sum(part.low for part in listed), sum(part.high for part in listed), False)


def _effect_of_one_origin(terms: list[tuple[float, Query]]) -> Bounds:
    apart = _sum(_times(factor, query.effect()) for factor, query in terms)
    if len(terms) == 1:
        return apart
    scaled = [(_times(factor, query.each), query.rows.conditions) for factor, query in terms]
    # A row that meets what all the queries ask counts in those that ask no more.
    shared = frozenset.intersection(*(conditions for _, conditions in scaled))
    some = [(each, conditions) for each, conditions in scaled if conditions != shared]
    low = heaviest_row([(max(-each.low, 0), conditions) for each, conditions in some])
    high = heaviest_row([(max(each.high, 0), conditions) for each, conditions in some])
    row = _sum([Bounds(-low, high), *(each for each, conditions in scaled if conditions == shared)])
    together = row.summed(terms[0][1].rows.most)
    if not any(query.rows.is_whole for _, query in terms):
        together = together.either(_NOTHING)
    return Bounds(max(apart.low, together.low), min(apart.high, together.high), False)


Weighted = Sequence[tuple[float, Statistic]]


def weighted_shift(statistics: Weighted, replaces: bool) -> float:
    """Return a bound on Σ w·|f(S) - f(S')| over neighbours, for weights w ≥ 0.

    Laplace noise of scale b on each f costs this ε at w = 1/b. Gaussian noise of deviation σ costs
    this μ² at w = m/σ², where m bounds that one shift. Either each f moves as far as it can, or
    each of the person's rows counts in the heaviest set of queries that one row can be in.
    """

    def variables(entry: tuple[float, Statistic]) -> Iterable[Hashable]:
        parts = (query.rows for _, query in entry[1].terms)
        return [(rows.origin, each.variable) for rows in parts for each in rows.conditions]

    total = 0.0
    for group in connected(statistics, variables):
        apart = sum(weight * statistic.shift(replaces) for weight, statistic in group)
        by_origin = defaultdict(list)
        for weight, statistic in group:
            for factor, query in statistic.terms:
                row = weight * abs(factor) * query.each.size, query.rows.conditions
                by_origin[query.rows.origin, query.rows.most].append(row)
        together = sum(most * heaviest_row(rows) for (_, most), rows in by_origin.items())
        total += min(apart, together * (2 if replaces else 1))
    return total


def choice_epsilon(scores: Sequence[Statistic], replaces: bool) -> float:
    """Return the ε of choosing i with chance ∝ exp(scores[i]).

    Each log-chance moves by at most max Δᵢ - min Δᵢ, where Δᵢ is the change in score i.
    """
    changes = []
    for score in scores:
        shift = score.shift(replaces)
        changes.append(
            score.effect() if score.is_linear and not replaces else Bounds(-shift, shift)
        )
    return max(change.high for change in changes) - min(change.low for change in changes)


def threshold_delta(
    query: Query, most_a_key: int, threshold: float, tail: Callable[[float], float]
) -> float:
    """Return a bound on the chance that a key which only one person has is shown.

    A key is shown if its number plus noise reaches the threshold, and tail(t) = Pr[noise ≥ t].
    A key with j of the person's rows has a number of at most j·high, so each row brings a chance
    of at most max over j of tail(threshold - j·high) / j.
    """
    counts = range(1, most_a_key + 1)
    each_row = max((tail(threshold - j * query.each.high) / j for j in counts), default=0.0)
    return min(query.most * each_row, 1.0)


def laplace_tail(scale: float, distance: float) -> float:
    """Pr[Laplace(0, scale) ≥ distance]."""
    half = math.exp(-abs(distance) / scale) / 2
    return half if distance >= 0 else 1 - half


def gaussian_tail(scale: float, distance: float) -> float:
    """Pr[N(0, scale²) ≥ distance]."""
    return math.erfc(distance / scale / math.sqrt(2)) / 2
