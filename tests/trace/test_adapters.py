"""diffprivlib's mechanisms are charged for what they really do."""

import math

import pytest

from tests.trace.tracing import traced

diffprivlib = pytest.importorskip("diffprivlib")
Exponential, Laplace = diffprivlib.mechanisms.Exponential, diffprivlib.mechanisms.Laplace
BIT = ([0], [1])


class Model:
    def __init__(self, slope):
        self.slope = slope

    def __repr__(self):
        return "Model()"


def best(data, epsilon):
    candidates, utility = [Model(1), Model(-1)], [sum(data), 0]
    return Exponential(epsilon=epsilon, sensitivity=1, utility=utility, candidates=candidates)


def test_candidates_that_print_alike_are_told_apart():
    report = traced(lambda data: best(data, 20).randomise().slope, BIT)
    assert report.epsilon == pytest.approx(math.log((1 + math.exp(10)) / 2))


def test_the_table_that_it_draws_from_counts_and_not_its_attributes():
    def release(data):
        mechanism = best(data, 20)
        mechanism.epsilon = 0.1
        return mechanism.randomise().slope

    assert traced(release, BIT).epsilon == pytest.approx(math.log((1 + math.exp(10)) / 2))


class Quiet(Laplace):
    @staticmethod
    def _laplace_sampler(*uniforms):
        return uniforms[0]


def test_a_subclass_with_noise_of_its_own_is_no_pass():
    report = traced(lambda data: Quiet(epsilon=1, sensitivity=1).randomise(len(data)))
    assert report.verdict == "could-not-trace" and "_laplace_sampler" in report.cause


def test_a_release_that_is_not_known_is_no_pass(monkeypatch):
    def release(data):
        return Laplace(epsilon=1, sensitivity=1).randomise(len(data))

    assert traced(release).verdict == "within-claim"
    monkeypatch.setattr(diffprivlib, "__version__", "0.9.0")
    assert "0.9.0" in traced(release).cause
