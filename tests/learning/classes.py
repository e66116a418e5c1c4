"""Seeded classes that exercise ties, high levels and far-apart clusters."""

import itertools
import random


def point_functions(count, spike=lambda x: 3, base=1):
    return [tuple(spike(x) if x == at else base for x in range(count)) for at in range(count)]


def sets_of_size(size, points):
    chosen = itertools.combinations(range(points), size)
    return [tuple(3 if x in held else 1 for x in range(points)) for held in chosen]


def product(first, second):
    return [a + b for a in first for b in second]


def jittered(rows, rng, copies=2):
    return [tuple(k + rng.randint(0, 1) for k in row) for row in rows for _ in range(copies)]


def some_class(seed):
    """One of four kinds of class, small enough for the literal definitions."""
    rng = random.Random(seed)
    points = rng.randint(2, 4)

    def uniform(count, labels):
        return [tuple(rng.choice(labels) for _ in range(points)) for _ in range(count)]

    if seed % 4 == 0:
        return uniform(rng.randint(1, 10), range(1, rng.randint(3, 5) + 1))
    if seed % 4 == 1:
        return jittered(uniform(rng.randint(2, 4), [1, 2, 40, 90]), rng, 3)
    spikes = point_functions(rng.randint(3, 6), lambda x: [3, 4, 60][(x + seed) % 3])
    if seed % 4 == 2:
        rows = product(spikes, rng.choice([[()], [(1,), (2,)], point_functions(3, lambda x: 50)]))
        return rng.sample(rows, len(rows) - rng.randint(0, 2))
    return spikes + [tuple(k + (rng.random() < 0.3) for k in rng.choice(spikes)) for _ in range(4)]


def overlapping_spikes(seed):
    """Wide spikes of nearly one height, so that one cluster is reached by several points."""
    rng = random.Random(seed)
    points = rng.randint(5, 7)
    order = rng.sample(range(points), points)
    spikes = [order[at : at + 2] for at in range(0, points, 2)]
    rows = [
        tuple(40 + rng.randint(0, 1) if x in spike else 1 for x in range(points))
        for spike in spikes * 3
    ]
    return [*rows, (1,) * points]
