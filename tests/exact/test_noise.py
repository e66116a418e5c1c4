"""`prove` on discrete Laplace and Gaussian noise, and on e^-γ."""

import builtins
import dataclasses
import math
import numbers
import operator
import random
from fractions import Fraction

import numpy as np
import pytest

from benchmarks.prove.noise import RELEASES, tight_delta
from dpspec.definitions import InputError
from dpspec.exact import prove
from dpspec.exact._tails import introspection
from dpspec.exact._tosses import TossParser, noise_of_rank
from dpspec.mechanisms import DiscreteGaussian, DiscreteLaplace, PermuteAndFlip

FAR = 10**9
OTHER = random.Random(0)
kind_of = type


def noisy(data, coins):
    return sum(data) + coins.discrete_laplace(2)


@pytest.mark.parametrize("release", RELEASES[:3], ids=lambda release: release.name)
def test_delta_is_decided_within_a_thousandth_of_the_tight_one(release):
    tight = tight_delta(release)
    above, below = (release.prove(delta=tight * share) for share in (1.001, 0.999))
    assert (above.verdict, below.verdict) == ("proved", "violation")
    assert above.delta_lower <= tight * (1 + 1e-12) and tight * (1 - 1e-12) <= above.delta_upper


@pytest.mark.parametrize(
    ("method", "mechanism"),
    [("discrete_laplace", DiscreteLaplace), ("discrete_gaussian", DiscreteGaussian)],
)
@pytest.mark.parametrize("parameter", ["1/3", 1, "250/3"])
def test_the_weights_lie_just_below_the_law(method, mechanism, parameter):
    toss = TossParser(80).toss((method, parameter))
    for rank in range(0, 120, 7):
        low, high = mechanism(parameter).probability_bounds(0, noise_of_rank(rank), bits=200)
        assert high - Fraction(1, 2**79) <= Fraction(toss.weight(rank), toss.total) <= low
    assert sorted(map(noise_of_rank, range(7))) == list(range(-3, 4))


@dataclasses.dataclass
class Summary:
    count: int
    is_large: bool


def summarised(data, coins):
    count = noisy(data, coins)
    return Summary(max(0, count), count > 2) if isinstance(count, numbers.Integral) else None


def adaptive(data, coins):
    if sum(data) + coins.discrete_laplace(4) > 1:
        return data[0] + coins.discrete_laplace(4)
    return None


def mean(data, coins):
    return (sum(data) + coins.discrete_laplace(4)) / max(1, data[0] + coins.discrete_laplace(4))


def flipped(bit, coins):
    return bit if coins.below(2) or coins.bernoulli_exp(1) else 1 - bit


AT_A_HALF = {
    "a count": noisy,
    "the mechanism": lambda data, coins: DiscreteLaplace.calibrated("1/2").sample(sum(data), coins),
    "a sub-sampler": lambda data, coins: coins.sample_from(noisy, data),
    "subtracted": lambda data, coins: sum(data) - coins.discrete_laplace(2),
    "a wider shift": lambda data, coins: 3 * sum(data) + coins.discrete_laplace(6),
    "a threshold": lambda data, coins: coins.discrete_laplace(2) > 5 - sum(data),
    "scaled": lambda data, coins: round(Fraction(1, 3) * noisy(data, coins) ** 3),
    "a histogram": lambda data, c: {k: data.count(k) + c.discrete_laplace(4) for k in (0, 1)},
    "clamped in a dataclass": summarised,
    "adaptive": adaptive,
    "a mean": mean,
    "permute-and-flip": lambda data, coins: PermuteAndFlip(4).sample(
        [data.count(0), data.count(1)], coins
    ),
}


@pytest.mark.parametrize("mechanism", AT_A_HALF.values(), ids=AT_A_HALF)
def test_pure_privacy_is_proved_at_the_tight_epsilon_and_not_below(mechanism):
    proof = prove(mechanism, [0, 1], 2, epsilon="1/2", max_runs=2000)
    assert (proof.verdict, proof.delta_upper) == ("proved", 0), proof
    assert proof.epsilon_lower <= 0.5 <= proof.epsilon_upper < 0.5 + 1e-12
    just_below = Fraction(1, 2) - Fraction(1, 10**60)
    assert prove(mechanism, [0, 1], 2, epsilon=just_below, max_runs=600).verdict != "proved"


def test_many_gaussians_are_proved_by_way_of_rho():
    def wide(data, coins):
        return [sum(data) + coins.discrete_gaussian(10**6) for _ in range(25)]

    def verdict(epsilon):
        return prove(wide, [0, 1], 1, epsilon=epsilon, delta="1e-6", max_runs=300).verdict

    # ρ = 1/80000 gives ε = 0.0176, and the tight ε is 0.0159.
    assert (verdict("0.02"), verdict("0.015")) == ("proved", "undecided")


@pytest.mark.parametrize(
    ("method", "unit", "tight"),
    [("discrete_laplace", "epsilon", "2e-5"), ("discrete_gaussian", "rho", "1e-5")],
)
def test_many_wide_draws_are_decided_without_enumeration(method, unit, tight):
    def wide(data, coins):
        return [sum(data) + operator.methodcaller(method, 10**6)(coins) for _ in range(20)]

    def proof(mechanism, share):
        return prove(mechanism, [0, 1], 1, max_runs=200, **{unit: Fraction(tight) * share})

    below = Fraction(999_999, 10**6)
    assert (proof(wide, 1).verdict, proof(wide, below).verdict) == ("proved", "violation")
    assert proof(wide, below).worst.event == [[0] * 20]
    # A draw that is not used costs nothing, and one that is not shown refutes nothing.
    assert proof(lambda data, coins: wide(data, coins)[0], below).verdict == "proved"
    assert proof(lambda data, coins: max(wide(data, coins)[:2]), below / 10).verdict == "undecided"


@pytest.mark.parametrize(
    "mechanism",
    [
        lambda data, coins: noisy([x for x in data if coins.below(3) == 0], coins),
        lambda data, coins: noisy([flipped(data[0], coins), 2 * flipped(data[1], coins)], coins),
        lambda data, coins: (flipped(data[0], coins), noisy(data, coins)),
    ],
)
def test_the_argument_meets_enumeration_on_mixtures(mechanism):
    proof = prove(mechanism, [0, 1], 2, epsilon=3, max_runs=3000)
    assert proof.verdict == "proved"
    assert proof.epsilon_upper == pytest.approx(proof.epsilon_lower, rel=1e-6)
    assert proof.ratio_lower <= proof.ratio_upper


def caught(data, noise):
    try:
        return (1 // (noise + sum(data) - FAR)) * 0 + noise + sum(data)
    except ZeroDivisionError:
        return data


def raising(data, noise):
    if noise + sum(data) > FAR:
        raise ValueError(data)
    return noise + sum(data)


def leaks_if(condition):
    return lambda data, z: data if condition(sum(data) + z) else sum(data) + z


# Each is a plain noisy count for all the noise that enumeration can reach.
LEAKS_FAR_OUT = {
    "large noise": lambda data, z: data if z > FAR else sum(data) + z,
    "a large sum": leaks_if(lambda y: y > FAR),
    "a small sum": leaks_if(lambda y: y < -(10**100)),
    "one value": leaks_if(lambda y: y == FAR),
    "a remainder": leaks_if(lambda y: y % FAR == FAR // 2),
    "digits": leaks_if(lambda y: len(str(y)) == 11),
    "bits": leaks_if(lambda y: y.bit_length() == 40),
    "a set": leaks_if(lambda y: y in {FAR}),
    "a range": leaks_if(lambda y: y in range(FAR, FAR + 2)),
    "a float": leaks_if(lambda y: float(y) == FAR),
    "numpy": leaks_if(lambda y: np.array([y]).dtype == np.int64 and y == FAR),
    "isinstance": leaks_if(lambda y: isinstance(y, int) and y == FAR),
    "an abstract class": leaks_if(lambda y: isinstance(y, numbers.Integral) and y == FAR),
    "__class__": leaks_if(lambda y: y.__class__ == int and y == FAR),  # noqa: E721
    "type": leaks_if(lambda y: type(y) is int and y == FAR),
    "type by another name": leaks_if(lambda y: kind_of(y) == int and y == FAR),  # noqa: E721
    "is": leaks_if(lambda y: +y is y and y == FAR),
    "operator.is_": leaks_if(lambda y: operator.is_(+y, y) and y == FAR),
    "builtins.type": leaks_if(lambda y: builtins.type(y) == int and y == FAR),  # noqa: E721
    "a method by name": leaks_if(lambda y: not hasattr(y / 1, "__index__") and y == FAR),
    "hasattr": leaks_if(lambda y: hasattr(y, "denominator") and y == FAR),
    "other randomness": leaks_if(lambda y: y == FAR and OTHER.random() < 1e-9),
    "an exception caught": caught,
    "an exception raised": raising,
    "clamped noise": lambda data, z: sum(data) + max(z, -FAR),
    "a clamp that moves": lambda data, z: min(sum(data) + z, FAR + data[0]),
    "wrapping": lambda data, z: sum(data) + (z + FAR) % (2 * FAR) - FAR,
    "a dead division": lambda data, z: (1 // (z - FAR), sum(data) + z)[1],
}


@pytest.mark.parametrize("release", LEAKS_FAR_OUT.values(), ids=LEAKS_FAR_OUT)
def test_a_leak_far_out_in_the_tail_is_never_proved(release):
    def laplace(data, coins):
        return release(data, coins.discrete_laplace(1))

    def gaussian(data, coins):
        return release(data, coins.discrete_gaussian(1))

    for proof in prove(laplace, [0, 1], 1, epsilon=9), prove(gaussian, [0, 1], 1, rho=9):
        assert proof.verdict == "undecided"
        assert "The tails of the noise could not be covered" in str(proof)
    assert prove(laplace, [0, 1], 1, epsilon=1, delta="1e-20").verdict == "proved"


def test_integers_are_tried_in_case_the_code_tells_them_from_symbols(monkeypatch):
    monkeypatch.setattr(introspection, "_introspection_in", lambda code: None)

    def hidden(data, coins):
        y = noisy(data, coins)
        return data if type(y) is int and abs(y) > FAR else y

    proof = prove(hidden, [0, 1], 1, epsilon=9)
    assert proof.verdict == "undecided"
    assert "than on symbols" in str(proof)


@pytest.mark.parametrize(
    "mechanism",
    [
        lambda data, coins: sum(data) + 2 * coins.discrete_laplace(5),
        lambda data, coins: sum(data) + abs(coins.discrete_laplace(5)),
        lambda data, coins: coins.discrete_laplace(5 + sum(data)),
        lambda data, coins: (z := coins.discrete_laplace(5), sum(data) + z),
        lambda data, coins: sum(data) + coins.discrete_gaussian(100),
        lambda data, coins: sum(data) / 2 + coins.discrete_laplace(5),
        lambda data, coins: data[0] if coins.bernoulli_exp(40) else 2,
    ],
)
def test_faults_in_reach_are_refuted(mechanism):
    assert prove(mechanism, [0, 1], 1, epsilon=1).verdict == "violation"


def test_a_branch_too_unlikely_to_weigh_is_not_lost():
    def rare(data, coins):
        return data[0] if coins.bernoulli_exp(10**30) else 2

    assert prove(rare, [0, 1], 1, epsilon=9).verdict == "undecided"

    def vote(data, coins):
        return PermuteAndFlip(2).sample([10**6, data[0]], coins)

    assert prove(vote, [0, 1], 1, epsilon="1/2").verdict == "proved"
    assert prove(vote, [0, 1], 1, epsilon="0.49").verdict == "undecided"


def test_listed_outputs_prove_what_the_shifts_alone_do_not():
    def noisy_max(data, coins):
        return int(data[0] + coins.discrete_laplace(1) > data[1] + coins.discrete_laplace(1))

    options = {"relation": "linf", "epsilon": "1.7", "symmetric": False}
    assert "sensitivity is too high" in str(prove(noisy_max, [0, 1], 2, max_runs=3000, **options))
    proof = prove(noisy_max, [0, 1], 2, outputs=[0, 1], **options)
    assert proof.verdict == "proved" and proof.epsilon_upper < math.inf


@pytest.mark.parametrize(
    ("mechanism", "cause"),
    [
        (lambda data, coins: coins.discrete_laplace(0.5), "is a float"),
        (lambda data, coins: coins.discrete_gaussian(0), "not positive"),
        (lambda data, coins: coins.discrete_gaussian([1]), "not a rational"),
        (lambda data, coins: coins.bernoulli_exp(-1), "negative"),
    ],
)
def test_bad_parameters_are_refused(mechanism, cause):
    with pytest.raises(InputError, match=cause):
        prove(mechanism, [0, 1], 1, epsilon=1)
