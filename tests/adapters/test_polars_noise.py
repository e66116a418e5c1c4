"""Noise that is added inside polars."""

import numpy as np
import pytest

from tests.trace.tracing import source_at, traced

pl = pytest.importorskip("polars")
rng = np.random.default_rng()
N = pl.col("n")


def counts(data):
    return pl.DataFrame({"key": ["a", "b", "c"], "n": [len(data), 7, 7]})


def noise(scale):
    return rng.laplace(scale=scale, size=3)


def lazily(data, scale):
    query = counts(data).lazy().group_by("key").agg(N.sum()).sort("key")
    noisy = query.with_columns(N + pl.Series(noise(scale)))  # here
    return noisy.filter(N > -1).collect()


def in_two_steps(data, scale):
    first = N.sum() + rng.laplace(scale=2 * scale)
    return counts(data).select(a=first, b=N.sum() - first / 2 + rng.laplace(scale=2 * scale))


SPELLINGS = {
    "literal": lambda d, b: counts(d).select(N.sum() + rng.laplace(scale=b)),
    "on the left": lambda d, b: counts(d).select(rng.laplace(scale=b) + N.sum()),
    "array": lambda d, b: counts(d).with_columns(N - noise(b)),
    "scaled": lambda d, b: counts(d).with_columns(N + b * pl.lit(pl.Series(noise(1)))),
    "column": lambda d, b: counts(d).with_columns(z=noise(b)).select(N + pl.col("z")),
    "series": lambda d, b: counts(d)["n"] + pl.Series(noise(b)),
    "series and array": lambda d, b: noise(b) + counts(d)["n"],
    "lazily": lazily,
    "two steps": in_two_steps,
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_noise_is_charged_its_loss(name):
    report = traced(lambda data: SPELLINGS[name](data, 2.0), epsilon=0.5)
    assert (report.verdict, report.epsilon) == ("within-claim", pytest.approx(0.5)), str(report)
    assert traced(lambda data: SPELLINGS[name](data, 1.9), epsilon=0.5).verdict == "overspent"


def test_the_step_is_where_it_was_written():
    assert "# here" in source_at(traced(lambda data: lazily(data, 1)).steps[0])


FAULTY = {
    "one draw for all rows": lambda d: counts(d).with_columns(N + rng.laplace()),
    "one draw for all groups": lambda d: (
        counts(d).group_by("key", maintain_order=True).agg(N.sum() + rng.laplace())
    ),
    "value kept": lambda d: counts(d).with_columns(noisy=N + noise(1)),
    "noise kept": lambda d: counts(d).with_columns(z=noise(1)).with_columns(N + pl.col("z")),
    "clipped": lambda d: counts(d).with_columns(N + pl.Series(noise(1)).clip(-9, 9)),
    "null": lambda d: counts(d).select(pl.when(N > 2).then(N) + noise(1)),
}


@pytest.mark.parametrize("name", FAULTY)
def test_faulty_noise_is_uncovered(name):
    report = traced(FAULTY[name])
    assert report.verdict == "uncovered", str(report)
