import itertools
import math
from fractions import Fraction

import pytest

from benchmarks.sfat import baseline
from dpspec.claims._ledger import talk_examples
from dpspec.definitions import Discretisation, InputError, Node
from dpspec.dimension import sfat
from dpspec.dimension._families import grids
from dpspec.dimension._families.infinite import L2Ball, Lines
from dpspec.dimension._families.lazy_trees import PathCheck, check_paths, written_out


def functions(values, points, keep):
    return sorted(h for h in itertools.product(values, repeat=points) if keep(h))


def test_each_finite_family_is_what_it_says():
    def runs_of_ones(h):
        return [value for value, _ in itertools.groupby(h)].count(1)

    def steps(h):
        return [b - a for a, b in itertools.pairwise(h)]

    signs, labels, thirds = (-1, 1), range(1, 6), [Fraction(k, 3) for k in range(-3, 4)]
    assert sorted(grids.thresholds(5)) == functions(signs, 5, lambda h: min(steps(h)) >= 0)
    assert sorted(grids.intervals(5)) == functions(signs, 5, lambda h: runs_of_ones(h) <= 1)
    assert sorted(grids.point_functions(5)) == functions(signs, 5, lambda h: h.count(1) == 1)
    assert grids.monotone(4, 5) == functions(labels, 4, lambda h: min(steps(h)) >= 0)
    assert grids.lipschitz(4, 5, 2) == functions(labels, 4, lambda h: max(map(abs, steps(h))) <= 2)
    assert grids.ball_grid(3, 3) == functions(thirds, 3, lambda h: sum(v * v for v in h) <= 1)


def test_the_grid_of_lines_is_the_specs_discretisation():
    grid = [Fraction(k, 2) for k in range(-2, 3)]
    label = Discretisation(8).label
    expected = [tuple(label((a * x + b) / 2) for x in (-1, 0, 1)) for a in grid for b in grid]
    assert grids.line_grid(3, 5, 8) == expected
    assert grids.line_grid(9, 33, 32) == list(map(tuple, baseline.lines(9, 33, 32)))


@pytest.mark.parametrize(
    "build",
    [
        lambda: grids.thresholds(10**6),
        lambda: grids.intervals(1000),
        lambda: grids.monotone(10**6, 10**6),
        lambda: grids.lipschitz(10**4, 2),
        lambda: grids.ball_grid(10**4, 1),
        lambda: grids.line_grid(100, 10**4, 8),
    ],
)
def test_a_table_too_large_to_hold_is_refused(build):
    with pytest.raises(InputError, match="smaller grid"):
        build()


@pytest.mark.parametrize("family", [Lines, L2Ball])
@pytest.mark.parametrize("alpha", ["3", "2", "3/2", "1", "0.9", "2/3"])
def test_small_trees_are_certificates(family, alpha):
    bounded = family(alpha)
    certificate = written_out(bounded)
    assert check_paths(bounded) == PathCheck("all", 2**bounded.lower)
    assert bounded.lower == sfat(certificate.leaves, alpha).lower <= bounded.upper


@pytest.mark.parametrize("alpha", [Fraction(2), Fraction(1), Fraction(1, 4), Fraction(3, 10)])
def test_the_squares_that_cover_the_lines_are_counted_exactly(alpha):
    lines, grid = Lines(alpha), [Fraction(k, 40) for k in range(-40, 41)]
    used = {lines.square_of(u, v) for u in grid for v in grid if lines.has_member((u, v))}
    assert used <= set(range(lines.squares))
    assert len(used) > lines.squares - 2 * math.floor(1 / alpha) - 3


def test_deep_trees_say_how_much_was_checked():
    assert (Lines("1/1048576").lower, Lines("1/1048576").upper) == (40, 41)
    assert check_paths(Lines("1/1048576"), steps=400) == PathCheck("sampled", 13)
    assert check_paths(L2Ball("1/1048576")) == PathCheck("none", 0)


@pytest.mark.parametrize(
    ("family", "name", "fault", "claim"),
    [
        (Lines, "node", lambda self, level, place: Node(0, 0), "talk-lines"),
        (Lines, "_levels", property(lambda self: (21, 20)), "talk-lines"),
        (Lines, "squares", property(lambda self: 3), "talk-lines-on-grids"),
        (Lines, "square_of", lambda self, u, v: int(u < 0), "talk-lines-cover"),
        (L2Ball, "lower", property(lambda self: int(4 / self.alpha**2) + 1), "talk-l2-ball"),
        (L2Ball, "upper", property(lambda self: int(2 / self.alpha**2)), "talk-l2-ball-upper"),
        (Lines, "upper", property(lambda self: int(1 / self.alpha)), "talk-growth"),
    ],
)
def test_the_ledger_catches_a_planted_fault(cli, monkeypatch, family, name, fault, claim):
    assert claim in {row.id for row in talk_examples.CLAIMS}
    monkeypatch.setattr(family, name, fault)
    run = cli("verify", claim, "--json")
    assert (run.status, run.json["claims"][0]["status"]) == (1, "refuted")
