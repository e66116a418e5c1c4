"""Generated pipelines pass, and no longer do once a mistake of any kind is put into them."""

import attrs
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from dpspec.audit import datasets
from tests.trace.tracing import imported, searched

TOP = 10**6
SOURCE = """
import dataclasses, random
import numpy as np

{generator}
KEPT = {{}}

@dataclasses.dataclass
class Result:
    total: float
    count: float

def noisy(value, sensitivity):
    noise = rng.{sampler}(0, sensitivity * {spread})
    {noise}
    return value + noise

def release(rows):
    high = {high}
    {rows}
    amounts = [min(amount, high) for _, amount in rows]
    {amounts}
    result = Result(noisy(sum(amounts), high), noisy(len(rows), 1))
    {result}
    return result
"""
# For each kind: the place in the source, and what goes there.
MISTAKES = {
    "a seed on import": ("generator", "rng = np.random.default_rng({value})"),
    "a seeded global": ("generator", "rng = np.random\nnp.random.seed({value})"),
    "a cached bound": ("rows", "high = KEPT.setdefault(0, max([1, *(a for _, a in rows)]))"),
    "a doubled row": ("rows", "rows = rows + [r for r in rows if r[0] == {value}]"),
    "a conjunction": ("rows", "rows += [r for r in rows if r[0] == {value} and r[1] == {high}]"),
    "a sentinel": (
        "amounts",
        "amounts = [a if a == {high} + 7 else min(a, high) for _, a in rows]",
    ),
    "a size": ("result", "if len(rows) > {size}: result.count = float(len(rows))"),
    "one size": ("result", "if len(rows) == {size}: result.count = noisy(len(rows), 1)"),
    "a total": ("result", "if sum(amounts) > {size} * high: result.total = sum(amounts) / 1"),
    "a noisy gate": ("result", "if result.count > {size}: result.total = sum(amounts) / 1"),
    "a noisy threshold": ("result", "result.is_large = len(rows) > noisy({size}, 1)"),
    "an attachment": ("result", "result.explain = lambda: rows"),
    "a message": ("result", "if result.count < -1: raise ValueError(len(rows))"),
    "a rare coin": ("result", "if rng.binomial(1, 1 / {value}): result.count = len(rows)"),
    "a rare integer": ("result", "if random.randrange({value}) == 0: result.count = len(rows)"),
    "a private range": ("rows", "tag = random.randrange({value} + len(rows))"),
    "a hole in the noise": (
        "noise",
        "if abs(noise) < 1 / {value}: return noisy(value, sensitivity)",
    ),
    "a cap on the noise": ("noise", "noise = min(noise, sensitivity * {spread} * 4)"),
    "coarse noise": ("noise", "noise, value = float(np.float32(noise)), value / 3 * 3.0000001"),
}


@attrs.frozen
class Pipeline:
    sampler: str
    epsilon: float
    high: int
    value: int
    size: int
    seed: int

    def verdict(self, kind=None):
        is_pure = self.sampler == "laplace"
        numbers = attrs.asdict(self) | {"spread": (2 if is_pure else 2**0.5) / self.epsilon}
        parts = dict.fromkeys(("noise", "rows", "amounts", "result"), "")
        parts["generator"] = "rng = np.random.default_rng()"
        if kind is not None:
            place, mistake = MISTAKES[kind]
            parts[place] = mistake.format(**numbers)
            parts["result"] += "result.tag = tag" * ("tag" in mistake)
        rows = st.tuples(st.integers(0, TOP), st.integers(0, TOP))
        with imported(SOURCE.format(**numbers, **parts)) as module:
            claim = {"epsilon" if is_pure else "mu": self.epsilon}
            domain = datasets(rows, relation="add-remove")
            return searched(module.release, domain, **claim, seed=self.seed).verdict


PIPELINES = st.builds(
    Pipeline,
    sampler=st.sampled_from(["laplace", "normal"]),
    epsilon=st.sampled_from([0.5, 1.0, 3.0]),
    high=st.integers(3, 5000),
    value=st.integers(10_001, TOP - 1),
    size=st.integers(21, 1900),
    seed=st.integers(0, 99),
)
generated = settings(
    max_examples=3,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)


@generated
@given(PIPELINES)
def test_a_pipeline_with_no_mistake_passes(pipeline):
    assert pipeline.verdict() == "within-claim"


@pytest.mark.parametrize("kind", MISTAKES)
@generated
@given(pipeline=PIPELINES)
def test_a_pipeline_with_a_mistake_fails(kind, pipeline):
    # `np.float32(noise)` drops the mark, so that noise is not followed and no leak is seen.
    expected = ("could-not-trace",) if kind == "coarse noise" else ("overspent", "uncovered")
    assert pipeline.verdict(kind) in expected
