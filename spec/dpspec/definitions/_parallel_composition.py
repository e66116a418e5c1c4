"""How many queries one row can count in, when their conditions exclude each other."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any, TypeVar

from ._bounds import Condition

T = TypeVar("T")
# For each variable, the cases of it that a query's conditions admit.
_Box = dict[Hashable, frozenset[Any]]

# Beyond so much work the conditions are ignored, which can only raise the bound.
MAX_CASES = 300_000
_ANY_OTHER = object()


def heaviest_row(weights: Sequence[tuple[float, frozenset[Condition]]]) -> float:
    """Return a bound on max over rows r of Σ {w ≥ 0 : r meets the conditions beside w}.

    The variables are taken to be independent. Each is cut into cases by the constants that it is
    compared with, and all combinations of cases are searched.
    """
    by_variable = defaultdict(set)
    for condition in frozenset().union(*(conditions for _, conditions in weights)):
        by_variable[condition.variable].add(condition)
    admitted = {}
    for conditions in by_variable.values():
        cases = _cases(conditions)
        for each in conditions:
            is_listed = each.test == "in" and each.holds
            admitted[each] = each.operand if is_listed else frozenset(filter(each.admits, cases))
    boxes = []
    for weight, met in weights:
        box: _Box = {}
        for each in met:
            box[each.variable] = admitted[each] & box.get(each.variable, admitted[each])
        boxes.append((weight, box))
    return _heaviest(boxes, itertools.count())


def _cases(conditions: set[Condition]) -> list[Any]:
    """Return one value for each way in which the conditions on a variable can turn out."""
    listed = {value for each in conditions if each.test == "in" for value in each.operand}
    limits = {each.operand for each in conditions if each.test != "in"}
    if not limits:
        return [*listed, None, _ANY_OTHER]
    points = sorted(map(Fraction, (listed | limits) - {None}))
    between = [(low + high) / 2 for low, high in itertools.pairwise(points)]
    return [*points, *between, points[0] - 1, points[-1] + 1, None]


def _heaviest(boxes: list[tuple[float, _Box]], work: Iterator[int]) -> float:
    total = 0.0
    for group in connected(boxes, lambda entry: entry[1]):
        holders = defaultdict(list)
        for index, (_, box) in enumerate(group):
            for variable in box:
                holders[variable].append(index)
        if len(group) == 1 or max(next(work) for _ in group) > MAX_CASES:
            total += sum(weight for weight, _ in group)
            continue
        variable = max(holders, key=lambda each: len(holders[each]))
        by_case = defaultdict(list)
        for index in holders[variable]:
            for case in group[index][1][variable]:
                by_case[case].append(index)
        rest = [(w, {v: cases for v, cases in box.items() if v != variable}) for w, box in group]
        free = [entry for entry in group if variable not in entry[1]]
        choices = set(map(tuple, by_case.values())) or {()}
        total += max(_heaviest([*free, *(rest[i] for i in met)], work) for met in choices)
    return total


def connected(items: Sequence[T], links: Callable[[T], Iterable[Hashable]]) -> list[list[T]]:
    """Return the items in groups, such that no two groups share a link."""
    leaders = list(range(len(items)))
    first: dict[Hashable, int] = {}

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    for index, item in enumerate(items):
        for link in links(item):
            leaders[leader(index)] = leader(first.setdefault(link, index))
    groups = defaultdict(list)
    for index, item in enumerate(items):
        groups[leader(index)].append(item)
    return list(groups.values())
