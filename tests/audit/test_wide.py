"""Outputs of very many parts, such as a model's weights."""

import itertools

import numpy as np
import pytest

from dpspec._values.outputs import MAX_PARTS
from dpspec.audit import replay
from tests.audit.noise import ONE_PAIR, UNIT, seeded_audit

WIDTH, LEAKY = 6000, 4321
SHAPES = {
    "array": (lambda w: w, "output[4321]"),
    "matrix": (lambda w: w.reshape(60, 100).tolist(), "output[43][21]"),
    "layers": (
        lambda w: dict(zip("abc", np.split(w.astype("f4"), 3), strict=True)),
        "output['c'][321]",
    ),
    "mapping": (lambda w: dict(enumerate(w.tolist())), "output[4321]"),
}


def weights(edit, seed=0):
    rng = np.random.default_rng(seed)

    def mechanism(data):
        noise = rng.laplace(size=WIDTH)
        edit(noise, sum(data))
        return noise

    return mechanism


def shift_by(size):
    def edit(noise, total):
        noise[LEAKY] += size * total

    return edit


@pytest.mark.parametrize("shape", SHAPES)
def test_one_leaking_weight_is_found_and_named(shape):
    wrap, name = SHAPES[shape]
    inner = weights(shift_by(3))
    report = seeded_audit(lambda data: wrap(inner(data)), UNIT, max_draws=3000)
    assert report.witness.event.feature.columns() == (name,)
    assert replay(lambda data: wrap(inner(data)), report, max_draws=3000).verdict == "violation"


def test_enough_noise_passes_and_the_report_says_what_was_looked_at():
    report = seeded_audit(weights(shift_by(1)), UNIT, max_draws=3000)
    assert report.verdict == "none-found"
    assert "Only those whose mean or spread" in report.detectable


def scaled(noise, total):
    noise[LEAKY] *= 1 + 30 * total


def undefined(noise, total):
    noise[LEAKY:] = np.nan if total else 0


def slightly_everywhere(noise, total):
    noise += 0.06 * total


@pytest.mark.parametrize("edit", [scaled, undefined, slightly_everywhere])
def test_other_leaks_in_wide_outputs(edit):
    assert seeded_audit(weights(edit), ONE_PAIR, max_draws=3000).verdict == "violation"


def test_a_wide_mechanism_may_be_batched_and_may_raise():
    inner, rng = weights(shift_by(4)), np.random.default_rng(0)

    def mechanism(data, n):
        if (rng.random(n) < 0.2).any():
            raise ValueError
        return np.array([inner(data) for _ in range(n)])

    report = seeded_audit(mechanism, ONE_PAIR, max_draws=1500, batched=True)
    assert report.witness.event.feature.columns() == (f"output[{LEAKY}]",)


@pytest.mark.parametrize(
    "output",
    [
        lambda: np.broadcast_to(0.0, 10**10),
        lambda: {name: np.zeros(MAX_PARTS // 2) for name in "abc"},
        lambda: range(10**12),
    ],
)
def test_an_output_past_the_limit_is_refused_at_the_first_call(output):
    calls = itertools.count()
    report = seeded_audit(lambda data: (next(calls), output()), ONE_PAIR)
    assert f"the limit is {MAX_PARTS:,}" in report.cause
    assert next(calls) == 1
