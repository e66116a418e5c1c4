"""No mixture of awkward outputs breaks the search, the words, the plot or the JSON."""

import json
import math
import warnings
from random import Random

import numpy as np
import pytest

from dpspec.audit import Report
from tests.audit.noise import ONE_PAIR, seeded_audit

SPECIALS = [0, -0.0, 1, 0.1, 5e-324, 1.7e308, -1.7e308, math.inf, -math.inf, math.nan, 10**400]


def sampler(shape, depth=0):
    """A random distribution of outputs, as a function of a generator and a shift."""
    kinds = ["special", "real", "whole", "text", "mixed"] + ["list", "dict", "array"] * (depth < 2)
    kind = shape.choice(kinds[: 4 if depth > 2 else None])
    scale = shape.choice([1e-320, 1e-9, 1, 1, 1e18, 1e307])
    if kind in ("special", "text"):
        values = shape.sample(
            SPECIALS if kind == "special" else [None, "", "a1", "2.5", b"\xff"], 3
        )
        return lambda rng, shift: rng.choices(values, [1 + shift, 1, 0.01])[0]
    if kind == "real":
        return lambda rng, shift: rng.gauss(shift, 1) * scale
    if kind == "whole":
        return lambda rng, shift: rng.randrange(min(int(scale), 10**30) + 2) + shift
    if kind == "array":
        return lambda rng, shift: np.array([rng.gauss(shift, 9) * scale for _ in range(30)])
    parts = [sampler(shape, depth + 1) for _ in range(3)]
    if kind == "mixed":
        return lambda rng, shift: rng.choices(parts, [1, 1, 0.003])[0](rng, shift)
    if kind == "dict":
        return lambda rng, shift: {rng.randrange(4): part(rng, shift) for part in parts}
    return lambda rng, shift: [part(rng, shift) for part in parts[: rng.choice([0, 3, 3, 3])]]


@pytest.mark.parametrize("seed", range(24))
def test_an_audit_ends_in_a_report_that_can_be_stored(seed):
    rng, draw, shift = Random(seed), sampler(Random(seed)), seed % 3
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        report = seeded_audit(
            lambda data: draw(rng, shift * (len(data) - 1)),
            ONE_PAIR,
            epsilon=0.2,
            max_draws=2500,
            float_bits=True,
            stop_early=False,
        )
    assert report.verdict in ("none-found", "violation" if shift else "none-found")
    assert Report.from_json(json.loads(json.dumps(report.to_json(), allow_nan=False))) == report
    assert (report.witness or report.closest).event.words
