"""OpenDP's measurements, each held to the claim that its own privacy map makes."""

from typing import Any

import opendp.prelude as dp
from hypothesis import strategies as st

from benchmarks.faults.case import Case
from dpspec.audit import datasets

dp.enable_features("contrib")

_COUNTED = datasets(st.integers(), relation="add-remove")


def _real_line() -> tuple[Any, Any]:
    return dp.atom_domain(T=float, nan=False), dp.absolute_distance(T=float)


def laplace_count() -> Case:
    laplace = dp.m.make_laplace(dp.atom_domain(T=int), dp.absolute_distance(T=int), scale=3.0)
    return Case(lambda records: laplace(len(records)), _COUNTED, laplace.map(1))


def laplace_sum() -> Case:
    laplace = dp.m.make_laplace(*_real_line(), scale=1.0)
    domain = datasets(st.sampled_from([0.0, 1.0]), relation="replace")
    return Case(lambda values: laplace(float(sum(values))), domain, laplace.map(1.0))


def gaussian_count() -> Case:
    gaussian = dp.m.make_gaussian(*_real_line(), scale=2.0)
    delta = 1e-3
    epsilon = dp.c.make_zCDP_to_approxDP(gaussian).map(1.0).epsilon(delta)
    return Case(lambda records: gaussian(float(len(records))), _COUNTED, epsilon, delta)


def randomised_response() -> Case:
    respond = dp.m.make_randomized_response_bool(prob=0.75)
    domain = datasets(st.booleans(), relation="replace", min_size=1, max_size=1)
    return Case(lambda answers: respond(answers[0]), domain, respond.map(1))


def thresholded_counts() -> Case:
    count = dp.t.make_count_by(dp.vector_domain(dp.atom_domain(T=str)), dp.symmetric_distance())
    release = count >> dp.m.then_laplace_threshold(scale=1.0, threshold=5)
    return Case(release, datasets(st.text(), relation="add-remove"), *release.map(1))
