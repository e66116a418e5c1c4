"""Each way of adding noise is seen as a step, and costs what it should."""

import math
import random
import secrets
from random import gauss

import numpy as np
import pandas as pd
import pytest
import scipy.stats

from dpspec.definitions import InputError
from dpspec.trace import poisson_sample, step
from tests.trace.tracing import source_at, traced

rng = np.random.default_rng()
legacy = np.random.RandomState()
held_method = rng.laplace
GEOMETRIC = 1 - math.exp(-1 / 2)


def in_place(data):
    values = np.array([sum(data), 0.0])
    values += rng.laplace(scale=2, size=2)
    return values


def column(data):
    frame = pd.DataFrame({"total": [sum(data), 0.0]})
    frame["noise"] = rng.laplace(scale=2, size=2)
    return frame.total + frame.noise


def entry_by_entry(data):
    noise = rng.laplace(scale=2, size=2)
    return [value + each for value, each in zip([sum(data), 3], noise, strict=True)]


HALF_AN_EPSILON = {
    "added": lambda d: sum(d) + rng.laplace(scale=2),
    "added on the left": lambda d: rng.laplace(0, 2) + sum(d),
    "subtracted": lambda d: sum(d) - rng.laplace(scale=2),
    "as a loc": lambda d: rng.laplace(sum(d), 2),
    "a loc that may be 0": lambda d: rng.laplace(len(d) - 2, 2),
    "scaled afterwards": lambda d: sum(d) + 8 * rng.laplace() / 4,
    "global": lambda d: sum(d) + np.random.laplace(scale=2),
    "legacy": lambda d: sum(d) + legacy.laplace(scale=2),
    "a new generator": lambda d: sum(d) + np.random.default_rng().laplace(scale=2),
    "a held method": lambda d: sum(d) + held_method(scale=2),
    "cast": lambda d: sum(d) + float(rng.laplace(scale=2)),
    "indexed": lambda d: sum(d) + rng.laplace(scale=2, size=3)[1],
    "scipy": lambda d: sum(d) + scipy.stats.laplace.rvs(scale=2),
    "scipy's loc": lambda d: scipy.stats.laplace(sum(d), 2).rvs(),
    "two exponentials": lambda d: sum(d) + (random.expovariate(0.5) - random.expovariate(0.5)),
    "one by one": lambda d: sum(d) + rng.exponential(2) - rng.exponential(2),
    "two geometrics": lambda d: len(d) + rng.geometric(GEOMETRIC) - rng.geometric(GEOMETRIC),
    "on a float": lambda d: float(len(d)) + (rng.geometric(GEOMETRIC) - rng.geometric(GEOMETRIC)),
    "rounded": lambda d: len(d) + round(rng.laplace(scale=2)),
    "post-processed": lambda d: max(0, round(len(d) + rng.laplace(scale=2))),
    "in place": in_place,
    "a series": lambda d: pd.Series({"a": sum(d), "b": 1}) + rng.laplace(scale=2, size=2),
    "a frame": lambda d: pd.DataFrame([[len(d), 0]]).add(rng.laplace(scale=2, size=(1, 2))),
    "a column": column,
    "entry by entry": entry_by_entry,
    "after a shuffle": lambda d: sum(random.sample(d, len(d))) + rng.laplace(scale=2),
}


@pytest.mark.parametrize("name", HALF_AN_EPSILON)
def test_laplace_noise_costs_its_shift_over_its_scale(name):
    report = traced(HALF_AN_EPSILON[name], epsilon=0.5)
    assert (report.verdict, report.epsilon) == ("within-claim", pytest.approx(0.5))
    assert traced(HALF_AN_EPSILON[name], epsilon=0.4999).verdict == "overspent"


HALF_A_MU = {
    "normal": lambda d: sum(d) + rng.normal(scale=2),
    "standard": lambda d: sum(d) + 2 * np.random.randn(),
    "imported by name": lambda d: gauss(sum(d), 2),
    "the system's": lambda d: sum(d) + secrets.SystemRandom().normalvariate(0, 2),
    "two added up": lambda d: sum(d) + (rng.normal(0, 1.2) + rng.normal(0, 1.6)),
    "a vector": lambda d: np.array([0.6, 0.8]) * sum(d) + rng.normal(0, 2, 2),
    "a covariance": lambda d: rng.multivariate_normal([sum(d), 0], 4 * np.eye(2)),
    "two steps": lambda d: [0.6 * sum(d) + rng.normal(0, 2), 0.8 * sum(d) + rng.normal(0, 2)],
}


@pytest.mark.parametrize("name", HALF_A_MU)
def test_gaussian_noise_costs_its_shift_over_its_deviation(name):
    report = traced(HALF_A_MU[name], mu=0.5)
    assert (report.verdict, report.spent) == ("within-claim", pytest.approx(0.5))
    assert traced(HALF_A_MU[name], rho=0.124).verdict == "overspent"
    assert traced(HALF_A_MU[name], epsilon=100).verdict == "overspent"


def chances(data):
    return [0.2, 0.8] if len(data) > 2 else [0.6, 0.4]


CHOICES = {
    "choice": lambda d: rng.choice(["a", "b"], p=chances(d)),
    "choices": lambda d: random.choices("ab", chances(d)),
    "multinomial": lambda d: rng.multinomial(1, chances(d)),
    "binomial": lambda d: rng.binomial(1, chances(d)[0]),
}


@pytest.mark.parametrize("name", CHOICES)
def test_a_choice_costs_its_largest_log_ratio(name):
    report = traced(CHOICES[name])
    assert (report.verdict, report.epsilon) == ("overspent", pytest.approx(math.log(3)))


def noisy(value, epsilon):
    return value + rng.laplace(scale=1 / epsilon)


def test_a_step_is_named_by_the_caller_of_a_shared_helper():
    def release(data):
        count = noisy(len(data), 0.25)
        total = noisy(sum(data), 0.5)
        return total / count

    first, second = traced(release).steps
    assert "count =" in source_at(first) and "total =" in source_at(second)
    assert (second.noise, second.scale) == ("laplace", 2)
    assert [first.loss, second.loss, second.shift] == pytest.approx([0.25, 0.5, 1])


def test_a_scale_may_depend_on_an_earlier_noisy_value():
    def release(data):
        bound = 1 + abs(noisy(len(data), 0.5))
        return noisy(sum(data) * bound, 0.5 / bound)

    assert traced(release).epsilon == pytest.approx(1)


def test_the_step_that_spoils_a_round_split_is_pointed_at():
    def release(data):
        count = noisy(len(data), 0.7)
        total = noisy(1.25 * sum(data), 0.3)
        return count, total

    report = traced(release)
    assert f"Look first at {report.steps[1].file}:{report.steps[1].line}:" in str(report)


def test_needless_noise_is_noted():
    assert "far below" in traced(lambda d: noisy(len(d), 0.1)).notes[0]


@step(epsilon="epsilon", sensitivity=1, norm="linf")
def by_hand(value, epsilon):
    uniform = random.random() - 0.5
    return value - math.copysign(1 / epsilon, uniform) * math.log(1 - 2 * abs(uniform))


@pytest.mark.parametrize(("factor", "loss"), [(0.5, 0.75), (1, 0.75), (2, 1.5)])
def test_a_declared_step_costs_its_claim_for_each_sensitivity_moved(factor, loss):
    report = traced(lambda d: by_hand(factor * len(d), 0.75))
    assert report.epsilon == pytest.approx(loss)
    assert any("by_hand" in line and "@step" in line for line in report.assumed)


def test_a_declared_step_may_not_take_the_data_by_another_argument():
    assert traced(lambda d: by_hand(0, len(d) / 10)).findings[0].kind == "scale-differs"


def test_a_declared_step_may_count_records():
    @step(epsilon=0.5, norm="records")
    def native(records):
        return len(records) + int.from_bytes(secrets.token_bytes(4))

    assert traced(native).epsilon == 0.5
    assert traced(lambda data: native(data * 3)).epsilon == 1.5


@pytest.mark.parametrize(
    "terms", [{"epsilon": "budget"}, {"epsilon": -1}, {}, {"epsilon": 1, "norm": "l3"}]
)
def test_a_wrong_declaration_is_refused_at_once(terms):
    with pytest.raises(InputError):
        step(**terms)(lambda value: value)


SAMPLERS = {
    "ours": lambda d: sum(poisson_sample(d, 0.25)),
    "a mask": lambda d: np.array(d)[rng.random(len(d)) < 0.25].sum(),
    "the complement": lambda d: np.array(d)[rng.uniform(size=len(d)) > 0.75].sum(),
    "coins": lambda d: np.array(d) @ rng.binomial(1, 0.25, len(d)),
}


@pytest.mark.parametrize("name", SAMPLERS)
def test_poisson_sampling_amplifies(name):
    report = traced(lambda d: noisy(SAMPLERS[name](d), 1))
    assert report.epsilon == pytest.approx(math.log1p(0.25 * math.expm1(1)))
    assert report.steps[0].rate == 0.25


def test_one_sample_amplifies_its_steps_together_and_no_others():
    def release(data):
        batch = sum(poisson_sample(data, 0.25))
        return noisy(batch, 1), noisy(batch, 1), noisy(len(data), 0.5)

    assert traced(release).epsilon == pytest.approx(0.5 + math.log1p(0.25 * math.expm1(2)))


def test_a_sample_that_is_not_used_earns_nothing():
    def release(data):
        poisson_sample(data, 0.25)
        return noisy(sum(data), 1)

    assert traced(release).epsilon == pytest.approx(1)


def test_a_sample_whose_size_is_released_is_uncovered():
    def release(data):
        batch = poisson_sample(data, 0.01)
        return noisy(sum(batch), 1) / (1 + len(batch))

    assert traced(release).verdict == "uncovered"
