"""The solver against the literal definitions, and each of its rules against the baseline."""

import itertools
from collections import Counter
from fractions import Fraction
from functools import cache

import numpy as np
import pytest

from benchmarks.sfat import baseline
from benchmarks.sfat.classes import halfspaces
from dpspec import definitions
from dpspec.definitions import FiniteClass
from dpspec.dimension import fat, littlestone, sfat
from dpspec.dimension._families import grids
from dpspec.dimension._solver import budget, cover, narrowing, ranks, search
from dpspec.dimension._solver.subclass import Subclass
from tests.dimension.classes import rational, structured


def assert_solved(found, rows, expected):
    assert (found.lower, found.upper) == (expected, expected)
    assert found.certificate.depth == expected
    assert found.certificate.certifies(FiniteClass.of(rows))


def test_sfat_is_the_literal_sfat():
    for seed in range(210):
        rows, alpha = rational(seed, size=20, points=3)
        assert_solved(sfat(rows, alpha), rows, definitions.sfat(FiniteClass.of(rows), alpha))


def test_fat_is_the_literal_fat():
    for seed in range(120):
        rows, alpha = rational(seed, size=12, points=2)
        assert_solved(fat(rows, alpha), rows, definitions.fat(FiniteClass.of(rows), alpha))


def fat_by_trying_all_cuts(rows, alpha):
    table = np.array(rows)
    sides = [[(c >= v + alpha) * 1 - (c <= v) for v in np.unique(c)] for c in table.T]

    def shattered(signs):
        return len({p for p in zip(*signs, strict=True) if all(p)}) == 2 ** len(signs)

    def reaches(count):
        choices = (itertools.product(*at) for at in itertools.combinations(sides, count))
        return any(map(shattered, itertools.chain.from_iterable(choices)))

    return next(count for count in itertools.count() if not reaches(count + 1))


def test_fat_on_larger_classes_has_one_node_per_level():
    values = Counter()
    for seed in range(70):
        rows, alpha = structured(seed, size=70, points=3)
        found = fat(rows, alpha)
        assert_solved(found, rows, fat_by_trying_all_cuts(rows, alpha))
        assert len(set(found.certificate.tree.nodes)) == found.lower
        values[found.lower] += 1
    assert values[2] >= 10
    assert values[3] >= 5


@cache
def case(seed):
    rows, alpha = structured(seed, size=150, points=5)
    return rows, alpha, baseline.sfat(rows, alpha)


def disagreements(seeds, **options):
    for seed in seeds:
        rows, alpha, expected = case(seed)
        found = sfat(rows, alpha, **options)
        if (found.lower, found.upper, found.certificate.depth) != (expected,) * 3:
            yield seed


@pytest.fixture
def eager(monkeypatch):
    """Apply at once the rules that wait for a hard class, and count when each one cuts."""
    monkeypatch.setattr(narrowing, "greedy_trees", lambda *_: iter(()))
    monkeypatch.setattr(narrowing, "_FIRST_TURN", 150)
    monkeypatch.setattr(search, "_PATIENCE", 0)
    monkeypatch.setattr(search, "_LEAST_DEPTH_TO_COVER", 2)
    monkeypatch.setattr(cover, "_BLOCK", 40)
    cuts = Counter()

    def count(module, name, did_cut):
        rule = getattr(module, name)

        def counted(*arguments):
            result = rule(*arguments)
            cuts[name] += bool(did_cut(result, *arguments))
            return result

        monkeypatch.setattr(module, name, counted)

    count(search, "improve_cover", lambda new, old, *_: new.cell_count < old.cell_count)
    count(narrowing, "factors", lambda parts, *_: len(parts) > 1)
    count(
        search,
        "promising_points",
        lambda kept, census, depth, *_: (~kept & (2 * census.balance >= 2**depth)).any(),
    )
    return cuts


def test_sfat_is_the_baselines():
    assert list(disagreements(range(300))) == []


def test_every_rule_cuts_and_none_changes_the_answer(eager):
    assert list(disagreements(range(300))) == []
    assert min(eager[rule] for rule in ("improve_cover", "factors", "promising_points")) >= 5, eager


def test_forgetting_does_not_change_the_answer(eager, monkeypatch):
    monkeypatch.setattr(budget, "_MEMO_BYTES_WITHOUT_A_LIMIT", 1000)
    assert list(disagreements(range(100))) == []


def _strict_margin(monkeypatch):
    monkeypatch.setattr(ranks, "separated", lambda low, high, gap: high - low > gap)


def _wide_cells(monkeypatch):
    closeness = cover._closeness
    monkeypatch.setattr(cover, "_closeness", lambda r, partners, b: closeness(r, partners + 1, b))


def _lookahead_asks_too_much(monkeypatch):
    promising_points = search.promising_points

    def greedy(census, depth, *rest):
        return promising_points(census, depth + 1, *rest)

    monkeypatch.setattr(search, "promising_points", greedy)


def _no_bisection(monkeypatch):
    monkeypatch.setattr(search, "undominated_cuts", lambda row, partners: row[:0])


def _unchecked_product(monkeypatch):
    def halves(whole, _):
        parts = np.array_split(whole.ranks, 2)
        return [Subclass.distinct(part) for part in parts if len(part)]

    monkeypatch.setattr(narrowing, "factors", halves)


@pytest.mark.parametrize(
    "plant",
    [_strict_margin, _wide_cells, _lookahead_asks_too_much, _no_bisection, _unchecked_product],
)
def test_these_classes_catch_a_fault_in_each_rule(eager, monkeypatch, plant):
    plant(monkeypatch)

    def is_caught(seed):
        rows, alpha, expected = case(seed)
        try:
            return sfat(rows, alpha).certificate.depth != expected
        except (IndexError, ValueError):  # A tree that some leaf does not reach.
            return True

    assert any(map(is_caught, range(300)))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        pytest.param(lambda: baseline.lines(9, 33, 32), 7, id="lines-9x33"),
        pytest.param(lambda: baseline.lines(17, 25, 24), 6, id="lines-17x25"),
        pytest.param(lambda: baseline.lines(17, 65, 64), 9, id="lines-17x65"),
        pytest.param(lambda: baseline.walks(8, 10), 8, id="walks"),
        pytest.param(baseline.CLASSES["sparse-4000x32"], 7, id="sparse"),
        pytest.param(baseline.CLASSES["dense-6000x16"], 7, id="dense"),
        pytest.param(lambda: grids.intervals(48), 9, id="intervals"),
        pytest.param(lambda: halfspaces(3), 6, id="halfspaces"),
        pytest.param(lambda: list(itertools.product(range(5), repeat=5)), 5, id="all-functions"),
    ],
)
def test_known_values(rows, expected):
    assert_solved(sfat(table := rows(), 2), table, expected)


def test_a_gap_of_exactly_alpha_counts():
    assert sfat([["0.1"], ["0.3"]], "0.2").lower == 1
    assert sfat([["0.1"], ["0.3"]], Fraction(1, 5) + Fraction(1, 10**50)).upper == 0


@pytest.mark.parametrize("labels", [(-1, 1), (0, 1), (Fraction(1, 3), Fraction(1, 2))])
def test_littlestone_takes_any_two_labels(labels):
    rows = [[labels[value > 0] for value in row] for row in grids.intervals(6)]
    assert_solved(
        littlestone(rows), rows, definitions.littlestone(FiniteClass.of(grids.intervals(6)))
    )
