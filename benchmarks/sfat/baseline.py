"""The baseline that the sfat solver is timed against, and the classes it is timed on.

The baseline is the plain search: subclasses as bit masks, a memo of bounds, and the rule that
depth k needs 2**k members.
"""

import itertools
import random
from collections.abc import Callable, Sequence

Rows = Sequence[Sequence[int]]


def sfat(rows: Rows, alpha: int = 2) -> int:
    """Return sfat_alpha of a nonempty class of integer-valued functions."""
    members = sorted(set(map(tuple, rows)))
    cuts = [
        [
            (
                sum(1 << i for i, v in enumerate(column) if v <= low),
                sum(1 << i for i, v in enumerate(column) if v >= low + alpha),
            )
            for low in sorted(set(column))
        ]
        for column in zip(*members, strict=True)
    ]
    known: dict[int, list[int]] = {}

    def reaches(mask: int, depth: int) -> bool:
        bounds = known.setdefault(mask, [0, mask.bit_count().bit_length() - 1])
        if not bounds[0] < depth <= bounds[1]:
            return depth <= bounds[1]
        half = 1 << (depth - 1)
        for at_point in cuts:
            for below, above in at_point:
                if (mask & above).bit_count() < half:
                    break
                if (mask & below).bit_count() >= half and reaches(mask & below, depth - 1):
                    if reaches(mask & above, depth - 1):
                        bounds[0] = depth
                        return True
                    break
        bounds[1] = depth - 1
        return False

    everyone = (1 << len(members)) - 1
    return next(depth for depth in itertools.count() if not reaches(everyone, depth + 1))


def lines(points: int, steps: int, labels: int) -> Rows:
    """x -> (a x + b) / 2 on even grids over [-1, 1], discretised to 1..labels."""
    p, s = points - 1, steps - 1
    return [
        [
            min(labels, 1 + (a * x + b * p + 2 * s * p) * labels // (4 * s * p))
            for x in range(-p, p + 1, 2)
        ]
        for a in range(-s, s + 1, 2)
        for b in range(-s, s + 1, 2)
    ]


def walks(points: int, labels: int) -> Rows:
    """Every function on a path that moves by at most one label per step."""
    rows = [[k] for k in range(1, labels + 1)]
    for _ in range(points - 1):
        rows = [[*r, k] for r in rows for k in range(r[-1] - 1, r[-1] + 2) if 1 <= k <= labels]
    return rows


def noise(members: int, points: int, values: Sequence[int]) -> Rows:
    """Independent uniform picks from `values`."""
    coins = random.Random(0)
    return [[coins.choice(values) for _ in range(points)] for _ in range(members)]


CLASSES: dict[str, Callable[[], Rows]] = {
    "lines-9x33": lambda: lines(9, 33, 32),
    "lines-17x25": lambda: lines(17, 25, 24),
    "walks-8x10": lambda: walks(8, 10),
    "sparse-4000x32": lambda: noise(4000, 32, [1, 1, 1, 1, 1, 1, 3]),
    "dense-6000x16": lambda: noise(6000, 16, [1, 2, 2, 3, 3, 4]),
}
