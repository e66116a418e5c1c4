"""Correct releases are certified at their true ε, and at no less."""

import pytest

from dpspec.trace import trace
from tests.certifying.releases import CERTIFIED

cases = pytest.mark.parametrize(
    ("release", "domain", "epsilon", "delta"), CERTIFIED, ids=[c[0].__name__ for c in CERTIFIED]
)


@cases
def test_a_release_is_certified_at_its_true_epsilon(release, domain, epsilon, delta):
    report = trace(
        release, domain, epsilon=epsilon * 1.0001, delta=delta * 1.0001, certified=True, seed=0
    )
    assert report.verdict == "within-claim", report
    assert report.certified == pytest.approx(epsilon, rel=1e-4)
    assert report.not_certified is None
    assert report.epsilon <= report.certified * 1.001
