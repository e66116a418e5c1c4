"""Any mixture of awkward outputs gets the right verdict, with words, a plot and JSON."""

import json
import warnings
from random import Random

import pytest

from dpspec.audit import Report
from tests.audit.generated import distribution
from tests.audit.noise import ONE_PAIR, seeded_audit


@pytest.mark.parametrize("shift", [0, 1])
@pytest.mark.parametrize("seed", range(20))
def test_shifted_outputs_are_a_violation_and_equal_ones_are_not(seed, shift):
    rng, draw = Random(seed), distribution(Random(seed))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        report = seeded_audit(
            lambda data: draw(rng, shift * (len(data) - 1)),
            ONE_PAIR,
            epsilon=0.2,
            max_draws=2500,
            float_bits=True,
            stop_early=seed % 2 == 0,
        )
    assert report.verdict == ("violation" if shift else "none-found"), str(report)
    assert Report.from_json(json.loads(json.dumps(report.to_json(), allow_nan=False))) == report
    assert (report.witness or report.closest).event.words
