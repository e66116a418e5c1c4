"""Tracing code that is written on our own coins and mechanisms."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

from benchmarks.prove.noise import Release, tight_delta
from dpspec.audit import pairs
from dpspec.mechanisms import (
    Coins,
    DiscreteGaussian,
    DiscreteLaplace,
    Exponential,
    Geometric,
    PermuteAndFlip,
    RandomisedResponse,
    SparseSelection,
    TapeCoins,
)
from dpspec.trace import trace

NOISE, VOTE, RESPONSE = Geometric(2), Exponential(2), RandomisedResponse(3)
SELECTION = SparseSelection(2, "1/100", 1)
TAPE = random.Random(0).randbytes(100_000)


def traced(release, epsilon=10, delta=0, **claim):
    """Trace `release(x)` on x = 0 against x = 1."""
    return trace(
        lambda data: release(data[0]),
        pairs([([0], [1])]),
        epsilon=epsilon,
        delta=delta,
        **claim,
        max_seconds=None,
        seed=0,
        confirm=False,
    )


@pytest.mark.parametrize(
    ("release", "ratio"),
    [
        (lambda x: Coins().bernoulli(["1/2", "1/8"][x]), 4),
        (lambda x: Coins().choice(w for w in (1, 1 + x, 0)), 3 / 2),
        (lambda x: Coins().choice([10**400, (1 + x) * 10**400 + 1]), 3 / 2),
        (lambda x: RESPONSE.sample(x, Coins()), 3),
        (lambda x: NOISE.sample(3 * x, Coins()), 8),
        (lambda x: NOISE.sample(value=np.int8(200 * x - 100), coins=Coins()) > 0, 3 * 2.0**100),
        (lambda x: NOISE.sample(10**17 + x, Coins()), 2),
        (lambda x: NOISE.sample(10**400 + x, Coins()) % 2, 2),
        (lambda x: Geometric(2, low=0, high=1).sample(x, Coins()), 2),
        (lambda x: VOTE.sample([0, x], Coins()), 3 / 2),
        (lambda x: VOTE.sample(iter([0, x]), coins=Coins()), 3 / 2),
        (lambda x: VOTE.sample(np.array([0, x], np.uint8), Coins()), 3 / 2),
        (lambda x: VOTE.sample([10**6, x], Coins()), 2),
        (lambda x: SELECTION.sample((iter("a") for _ in range(9 + x)), Coins()), 3 / 2),
        (lambda x: NOISE.sample(x, Coins()) + Coins().below(3), 2),
        (lambda x: x + Coins().discrete_laplace(1), math.e),
        (lambda x: (3 * x - Coins().discrete_laplace(scale="3/2")) / 7, math.e**2),
        (lambda x: x / 2 + Coins().discrete_laplace(1) / 2, math.e),
        (lambda x: 10**17 + x + Coins().discrete_laplace(1), math.e),
        (lambda x: DiscreteLaplace.calibrated(2, sensitivity=3).sample(3 * x, Coins()), math.e**2),
        (lambda x: Coins().bernoulli_exp(1 + x), math.e),
        (lambda x: Coins().bernoulli_exp(gamma=["1e-400", "3e-400"][x]), 3),
        (lambda x: PermuteAndFlip(2).sample(iter([x, 3 - x]), Coins()), math.e),
    ],
)
def test_a_step_costs_its_exact_loss(release, ratio):
    report = traced(release, epsilon=math.log(ratio))
    assert report.verdict == "within-claim", report
    assert report.epsilon == pytest.approx(math.log(ratio))
    [step] = report.steps
    assert step.file.endswith("test_own_mechanisms.py")
    assert traced(release, epsilon=0.99 * math.log(ratio)).verdict == "overspent"


@pytest.mark.parametrize(
    "release",
    [Release("", None, 4, 1), Release("", None, 1, 0.5), Release("", 1, 4, 2)]
    + [Release("", None, variance, 3 / variance**0.5) for variance in (10**4, 10**7)],
)
def test_discrete_gaussian_noise_costs_its_own_delta_and_not_the_continuous_one(release):
    def verdict(share):
        delta = share * tight_delta(release)
        return traced(lambda x: release([x], Coins()), release.epsilon, delta).verdict

    assert (verdict(1.01), verdict(0.99)) == ("within-claim", "overspent")


@pytest.mark.parametrize("rho", ["1/8", 30])
def test_discrete_gaussian_noise_costs_its_rho_and_has_no_pure_epsilon(rho):
    noise = DiscreteGaussian.calibrated(rho=rho, sensitivity=2)

    def release(x):
        return noise.sample(2 * x, Coins())

    report = traced(release, None, rho=float(Fraction(rho)))
    assert (report.verdict, report.steps[0].noise) == ("within-claim", "discrete-gaussian")
    assert "discrete Gaussian noise" in str(report)
    assert traced(release, None, rho=0.99 * Fraction(rho)).verdict == "overspent"
    assert traced(release, 1000).verdict == "overspent"


def test_a_long_histogram_of_empty_cells_is_followed():
    report = traced(lambda x: [x * (i < 2) + Coins().discrete_laplace(1) for i in range(32)], 2)
    assert (report.verdict, report.epsilon) == ("within-claim", pytest.approx(2))


def test_an_item_that_one_user_holds_is_paid_from_delta():
    def release(x):
        return SELECTION.sample([["a"], ["ab"[x]]], Coins())

    chance = SELECTION.distribution([["a"], ["b"]])["b"]
    assert traced(release, delta=1.01 * chance).verdict == "within-claim"
    assert traced(release, delta=0.99 * chance).verdict == "overspent"


def test_items_that_are_equal_but_look_different_give_the_data_away():
    report = traced(lambda x: repr(SELECTION.sample([[[1, 1.0][x]]] * 20, Coins())), delta=0.01)
    assert report.verdict == "overspent"


@pytest.mark.parametrize(
    ("release", "kind"),
    [
        (lambda x: Geometric(2 + x).sample(0, Coins()), "scale-differs"),
        (lambda x: Geometric(2, high=30 + x).sample(0, Coins()), "shape-differs"),
        (lambda x: VOTE.sample([0] * (2 + x), Coins()), "shape-differs"),
        (lambda x: NOISE.sample([0, 0.5][x], Coins()), "output-differs"),
        (lambda x: Coins().below(2) + x, "output-differs"),
        (lambda x: NOISE.sample(x, Coins(seed=1)), "noise-repeats"),
        (lambda x: RESPONSE.sample(x, Coins(seed=1)), "noise-repeats"),
        (lambda x: NOISE.sample(x, TapeCoins(TAPE)), "noise-repeats"),
        (lambda x: RESPONSE.sample(x, TapeCoins(TAPE)), "noise-repeats"),
        (lambda x: x + Coins(seed=1).discrete_laplace(1), "noise-repeats"),
        (lambda x: DiscreteGaussian(1).sample(x, TapeCoins(TAPE)), "noise-repeats"),
        (lambda x: PermuteAndFlip(1).sample([0, x], Coins(seed=1)), "noise-repeats"),
        (lambda x: Coins().discrete_gaussian(4 + x) + 1, "scale-differs"),
        (lambda x: Coins().discrete_laplace(Fraction(1, 20 + x)), "scale-differs"),
        (lambda x: Coins().discrete_laplace(10**16 + x) > 0, "scale-differs"),
        (lambda x: x / 2 + Coins().discrete_gaussian(4), "off-grid"),
        (lambda x: x + 2 * Coins().discrete_laplace(4), "off-grid"),
        (lambda x: (z := Coins().discrete_laplace(4), x + z), "noise-reused"),
        (lambda x: min(x + Coins().discrete_laplace(1), 20 + x), "output-differs"),
    ],
)
def test_a_fault_is_found(release, kind):
    report = traced(release)
    assert report.verdict == "uncovered", report
    assert report.findings[0].kind == kind


@pytest.mark.parametrize(
    "release",
    [
        lambda x: x + abs(Coins().discrete_gaussian(4)),
        lambda x: 10**30 + x + Coins().discrete_laplace(1),
    ],
)
def test_noise_that_is_lost_on_its_way_gives_no_verdict(release):
    report = traced(release)
    assert report.verdict == "could-not-trace" and "could not be followed" in report.cause


@pytest.mark.parametrize("coins", [Coins(), TapeCoins(TAPE)], ids=["system", "tape"])
def test_coins_that_go_on_from_call_to_call_are_fresh(coins):
    report = traced(lambda x: [NOISE.sample(x, coins), coins.below(1), coins.below(5)])
    assert report.verdict == "within-claim", report
    assert report.epsilon == pytest.approx(math.log(2))


def test_coins_with_a_seed_are_not_secret():
    coins = Coins(seed=1)
    assert traced(lambda x: NOISE.sample(x, coins)).findings[0].kind == "noise-repeats"


def test_the_mechanisms_are_put_back():
    kinds = Coins, TapeCoins, Geometric, Exponential, PermuteAndFlip, SparseSelection
    before = [dict(vars(kind)) for kind in kinds]
    traced(lambda x: NOISE.sample(x, Coins()))
    assert [dict(vars(kind)) for kind in kinds] == before
