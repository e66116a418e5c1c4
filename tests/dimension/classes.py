"""Seeded classes with the structure that the solver's rules act on."""

import itertools
import random
from fractions import Fraction


def _noise(coins, size, points):
    values = [coins.randrange(coins.choice([3, 5, 9])) for _ in range(8)]
    return [[coins.choice(values) for _ in range(points)] for _ in range(size)]


def _sparse(coins, size, points):
    share = coins.choice([0.15, 0.3, 0.5])
    return [[3 * (coins.random() < share) for _ in range(2 * points)] for _ in range(size)]


def _lines(coins, size, points):
    reach = coins.choice([6, 10, 16])
    ends = [(coins.uniform(0, reach), coins.uniform(0, reach)) for _ in range(size)]
    return [[int(u + (v - u) * x / points) for x in range(points + 1)] for u, v in ends]


def _walks(coins, size, points):
    steps = [[coins.randrange(6), *coins.choices((-1, 0, 1), k=points)] for _ in range(size)]
    return [list(itertools.accumulate(row)) for row in steps]


def _clusters(coins, size, points):
    centres = [[2 * coins.randrange(4) for _ in range(points)] for _ in range(1 + size // 3)]
    return [[value + coins.randrange(2) for value in coins.choice(centres)] for _ in range(size)]


def _product(coins, size, points):
    left, right = (_noise(coins, 1 + int(size**0.5), 1 + points // 3) for _ in range(2))
    rows = [a + b for a in left for b in right]
    # A product short of a row or two is no product, and must not be split.
    return rows[coins.choice([0, 0, 1, 2]) :]


def _repeated_points(coins, size, points):
    rows = _noise(coins, size, points)
    return [[*row, row[0], -row[-1], min(row[0], 3), 7] for row in rows]


_SHAPES = [_noise, _sparse, _lines, _walks, _clusters, _product, _repeated_points]


def structured(seed, *, size, points):
    """Return integer rows and an integer scale."""
    coins = random.Random(seed)
    shape = _SHAPES[seed % len(_SHAPES)]
    rows = shape(coins, coins.randint(1 + size // 3, size), coins.randint(1, points))
    order = coins.sample(range(len(rows[0])), len(rows[0]))
    return [[row[x] for x in order] for row in rows], coins.choice([1, 2, 2, 2, 3])


def rational(seed, *, size, points):
    """Return a structured class and its scale, shifted and scaled out of the integers."""
    rows, alpha = structured(seed, size=size, points=points)
    coins = random.Random(seed)
    unit = coins.choice([1, Fraction(1, 10), Fraction(7, 3), 2**57, 10**30, Fraction(1, 3**200)])
    shifts = [coins.choice([0, Fraction(1, 7), -(2**59)]) for _ in rows[0]]
    moved = [
        [value * unit + shift for value, shift in zip(row, shifts, strict=True)] for row in rows
    ]
    return moved, (alpha - coins.choice([0, 0, Fraction(1, 2)])) * unit
