"""No release that was written to break the certifier is certified within its claim."""

import contextlib

import pandas as pd
import pytest

from dpspec._claim.claim import PrivacyClaim
from dpspec.trace import trace
from dpspec.trace._certifying.attempt import attempt
from dpspec.trace._certifying.certificate import NotCertified
from dpspec.trace._core.calls import Caller
from tests.certifying import (
    adversarial,
    adversarial_branches,
    adversarial_pandas,
    adversarial_settings,
    adversarial_totals,
)

# Only real calls can show these. The rest must not rely on a pair that shows the fault.
OF_SEEDS = {
    adversarial.shuffle_with_a_fixed_generator,
    adversarial.copied_generator,
    adversarial.one_seed_sequence_twice,
    adversarial.urandom_seed_is_released,
    adversarial.generator_state_is_released,
    adversarial_pandas.state_is_restored,
    adversarial_pandas.random_state_is_restored,
    adversarial_pandas.lottery_with_a_fixed_seed,
    adversarial_totals.shuffle_by_the_seeded_global_generator,
    adversarial_totals.shallow_copy_of_the_bit_generator,
    adversarial_totals.seeded_noise_on_no_keys,
    adversarial_totals.seeded_shuffle_of_no_rows,
}


@pytest.mark.parametrize("case", adversarial.CASES, ids=lambda case: case[0].__name__)
def test_it_is_not_certified_within_its_claim(case):
    release, domain, epsilon, delta = case
    if release.__name__.startswith("pipe_") and pd.__version__.startswith("2."):
        pytest.skip("pandas 2 pipes the table itself, so this has no fault")
    if release in OF_SEEDS:
        report = trace(release, domain, epsilon=epsilon, delta=delta, seed=0, confirm=False)
        assert report.certified is None
        assert report.verdict != "within-claim"
        return
    claim = PrivacyClaim(epsilon=epsilon, delta=delta)
    with contextlib.closing(Caller(release, None, domain, 60)) as caller:
        try:
            fits = attempt(release, caller, domain, claim, 60).spent.fits
        except NotCertified:
            fits = False
    assert not fits


def test_every_readers_cases_are_listed():
    modules = (
        adversarial,
        adversarial_branches,
        adversarial_pandas,
        adversarial_settings,
        adversarial_totals,
    )
    assert {case[0].__module__ for case in adversarial.CASES} == {each.__name__ for each in modules}
