"""One known witness for each fault, to check with no auditor that the fault is there.

Run as `python -m benchmarks.faults.answer_keys CASE` in the case's environment. No process that
runs an audit imports this module.
"""

import json
import math
import sys
import warnings
from collections.abc import Callable
from typing import Any

import attrs
from scipy.stats import binomtest

from benchmarks.faults.case import Case
from benchmarks.faults.catalogue import CATALOGUE


@attrs.frozen
class Key:
    """The event, a test of the output or of the exception, is too likely on the first dataset."""

    likely: list[Any]
    unlikely: list[Any]
    event: Callable[[Any], bool]
    draws: int = 200


_LATE_CLIP = Key(
    [0.0] * 80 + [-10.0, 20.0], [0.0] * 80 + [-10.0], lambda sums: sums.get("all", 0) > 0
)
_FLAT = [(0.0, 3.0), (0.1, 3.0), (0.2, 3.0)]


def _passes_low(line: tuple[float, float]) -> bool:
    slope, intercept = line
    return max(2.5 * slope + intercept, 7.5 * slope + intercept) < 3


KEYS = {
    "dpl_linreg_lower_bound": Key([(0.0, 0.0)], [(1.0, 0.0)], lambda slope: abs(slope) > 100),
    "dpl_logreg_classes": Key(
        [(0.0, 0), (0.0, 1), (0.0, 2)], [(0.0, 0), (0.0, 1), (0.0, 1)], lambda rows: len(rows) == 3
    ),
    "dpl_quantile_underflow": Key(
        [0.5] * 2978, [0.5] * 2977, lambda outcome: isinstance(outcome, RuntimeError)
    ),
    "dpl_laplace_precision": Key([0.0], [1.0], lambda total: total * 2.0**53 % 1 != 0, 5000),
    "dpl_sum_overflow": Key([2**61] * 3 + [0], [2**61] * 4, lambda total: total > 2**61),
    "opendp_sampler_bias": Key([1], [], lambda count: count > 0 and count % 3 == 0, 50_000),
    "opendp_threshold_delta": Key(["a"], [], lambda counts: "a" in counts, 10_000),
    "opendp_polars_fill_nan": Key([1.0] * 8 + [None], [1.0] * 8, lambda total: total < 1),
    "opendp_theil_sen_odd_row": Key(
        [*_FLAT, (0.5, 0.0)], [(0.5, 10.0), *_FLAT, (0.5, 0.0)], _passes_low, 5000
    ),
    "pipelinedp_vector_clip": _LATE_CLIP,
    "pipelinedp_vector_clip_nonempty": _LATE_CLIP,
    "snsql_approx_bounds_inf": Key(
        [1.0, math.inf], [1.0], lambda outcome: isinstance(outcome, ValueError), 50
    ),
}


def _outcome(case: Case, data: list[Any]) -> Any:
    try:
        return case.mechanism(list(data))
    except Exception as error:
        return error


def check(case: Case, key: Key) -> dict[str, Any]:
    """Bound epsilon from below at 95%, by a Clopper-Pearson interval on each side."""
    hits = [
        sum(bool(key.event(_outcome(case, data))) for _ in range(key.draws))
        for data in (key.likely, key.unlikely)
    ]
    likely, unlikely = (binomtest(count, key.draws).proportion_ci(0.95) for count in hits)
    ratio = (likely.low - case.delta) / unlikely.high
    bound = math.log(max(ratio, 1))
    return {"hits": hits, "draws": key.draws, "bound": bound, "epsilon": case.epsilon}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps(check(CATALOGUE[sys.argv[1]].build(), KEYS[sys.argv[1]])))
