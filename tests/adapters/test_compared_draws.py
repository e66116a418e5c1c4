"""Coins and choices made from torch's uniforms, and diffprivlib's quantiles."""

import math

import numpy as np
import pytest

from tests.trace.tracing import traced

BITS = ([1, 0, 1], [1, 1, 1])


def assert_costs(mechanism, pair, loss):
    report = traced(mechanism, pair, epsilon=loss * 1.001)
    assert (report.verdict, report.epsilon) == ("within-claim", pytest.approx(loss, rel=1e-4))
    assert traced(mechanism, pair, epsilon=loss * 0.99).verdict == "overspent"


@pytest.mark.parametrize("form", ["coins", "flips", "searchsorted", "bucketize"])
def test_torchs_uniforms_are_charged_their_exact_loss(form):
    torch = pytest.importorskip("torch")
    forms = {
        "coins": lambda bits: torch.rand(3) < 0.25 + bits / 2,
        "flips": lambda bits: bits.bool() ^ (torch.rand(3) < 0.25),
        "searchsorted": lambda bits: torch.searchsorted(0.25 + bits[1:2] / 2, torch.rand(1)),
        "bucketize": lambda bits: torch.bucketize(torch.rand(1), 0.25 + bits[1:2] / 2),
    }
    assert_costs(lambda data: forms[form](torch.tensor(data)), BITS, math.log(3))


@pytest.mark.parametrize("form", ["median", "quantile", "percentile"])
def test_diffprivlibs_quantiles_are_charged_the_ratio_of_their_densities(form):
    tool = getattr(pytest.importorskip("diffprivlib").tools, form)
    asked = {"median": (), "quantile": ([0.5, 0.5],), "percentile": (50,)}[form]
    calls = np.size(asked) or 1
    # The first density is flat. The second is higher on [0, 0.2], whose rank is the middle one.
    weight = math.exp(-1 / 2 / calls)
    pair = ([0.0, 0.0], [0.0, 0.2])
    loss = calls * -math.log(0.2 + 0.8 * weight)
    assert_costs(lambda data: tool(data, *asked, epsilon=1, bounds=(0, 1)), pair, loss)
