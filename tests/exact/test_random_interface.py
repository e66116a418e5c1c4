"""Mechanisms that are written on `random.Random`."""

import math
import random
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import pytest

from dpspec.definitions import InputError
from dpspec.exact import prove
from dpspec.exact._exploration import Exploration
from dpspec.exact._interfaces import Interface
from dpspec.exact._paths import Runner
from dpspec.mechanisms import Coins


def law(draw):
    found = Exploration(Runner(lambda _, rng: draw(rng), interface=Interface("random")), list)
    found.advance(10**5, lambda: False)
    masses, leftover, scale = found.law()
    assert not leftover
    return {found.outputs[key]: Fraction(mass, scale) for key, mass in masses.items()}


def shuffled(rng):
    rng.shuffle(items := [0, 1, 1, 2])
    return tuple(items)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.randrange(2, 11, 3) + rng.randint(0, 1) + rng.getrandbits(2),
        lambda rng: rng.choice([1, 1, 0]),
        lambda rng: tuple(rng.choices("abc", k=2)),
        lambda rng: tuple(rng.choices("abc", [0.2, 0, 0.7], k=2)),
        lambda rng: rng.choices("ab", cum_weights=[1, 3])[0],
        shuffled,
        lambda rng: tuple(rng.sample("abcd", 3)),
        lambda rng: tuple(rng.sample("ab", 2, counts=[3, 1])),
        lambda rng: tuple(x // 10 for x in rng.sample(range(30), 2)),
        lambda rng: (0.2 < (u := rng.random()) <= 0.7, u > 0.5, Fraction(3, 5) > u),
        lambda rng: (1 - rng.random() >= Decimal("0.3"), rng.uniform(5, -1) < 0),
        lambda rng: (int(3 * (u := rng.random())), round(u / 0.4), isinstance(u, float)),
    ],
)
def test_the_law_is_that_of_the_real_generator(draw):
    exact, rng = law(draw), random.Random(0)
    seen = Counter(draw(rng) for _ in range(5000))
    assert set(seen) == set(exact)
    assert all(abs(seen[output] / 5000 - mass) < 0.025 for output, mass in exact.items())


def test_random_has_53_bits():
    assert law(lambda rng: rng.random() < 1e-300)[True] == Fraction(1, 2**53)
    assert law(lambda rng: rng.random() <= 0.5)[True] == Fraction(2**52 + 1, 2**53)
    assert law(lambda rng: rng.random() < 0.1)[True] == Fraction(math.ceil(0.1 * 2**53), 2**53)
    assert law(lambda rng: rng.choices("ab", [1, 1e-20])[0]) == {"a": 1}


def annotated(data, generator: random.Random):
    return generator.choice([data[0], data[0], data[0], 1 - data[0]])


def annotated_coins(data, rng: Coins):
    return rng.choice([1 + 2 * data[0], 3 - 2 * data[0]])


@pytest.mark.parametrize(
    "mechanism",
    [
        lambda data, rng: data[0] if rng.random() < 0.75 else 1 - data[0],
        lambda data, coins: data[0] ^ (coins.randrange(4) == 0),
        lambda data, rng: rng.choice("yyyn" if data[0] else "nnny"),
        annotated,
    ],
)
def test_the_interface_is_recognised_and_named(mechanism):
    proof = prove(mechanism, [0, 1], 1, epsilon="ln(3)")
    assert (proof.verdict, proof.ratio_lower) == ("proved", 3)
    assert "choice takes items" in proof.notes[0]


def test_a_choice_that_could_be_either_reads_weights_and_says_so():
    def either(data, source):
        return source.choice([1 + data[0], 1 + data[0], 2 - data[0]])

    unsaid, weights, items = (
        prove(either, [0, 1], 1, epsilon=1, interface=name) for name in (None, "coins", "random")
    )
    assert unsaid.ratio_upper == weights.ratio_upper == Fraction(5, 2)
    assert items.ratio_upper == 2
    assert "Coins.choice takes weights" in unsaid.notes[0] and not weights.notes
    assert not prove(annotated_coins, [0, 1], 1, epsilon=2).notes
    with pytest.raises(InputError, match="takes weights, not items"):
        Coins().choice(["heads", "tails"])


def hides_the_refusal(data, rng):
    try:
        return rng.gauss(0, 1)
    except Exception:
        return 0


@pytest.mark.parametrize(
    ("mechanism", "interface", "cause"),
    [
        (lambda data, rng: rng.random(), None, "returns it"),
        (lambda data, rng: [data[0] + rng.random()], None, "returns it"),
        (lambda data, rng: rng.random() < rng.random(), None, "with another"),
        (lambda data, rng: rng.expovariate(1), None, "too many outcomes"),
        (lambda data, rng: rng.randrange(2) and Decimal(rng.random()), None, "too many outcomes"),
        (hides_the_refusal, "random", "too many outcomes"),
        (lambda data, rng: rng.seed(1), None, "seeds"),
        (lambda data, rng: rng.below(2) + rng.randrange(2), None, "has no below"),
        (lambda data, rng: rng.randrange(2), "coins", "has no randrange"),
        (lambda data, coins: coins.choice([-1, 1]), None, "interface='random'"),
        (lambda data, rng: rng.randrange(2) + (random.random() < 1e-12), None, "randomness"),
        (lambda data, rng: 0, "numpy", "unknown"),
    ],
)
def test_what_cannot_be_followed_is_refused(mechanism, interface, cause):
    with pytest.raises(InputError, match=cause):
        prove(mechanism, [0, 1], 1, epsilon=1, interface=interface)
