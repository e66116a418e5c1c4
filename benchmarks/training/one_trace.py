"""Trace one training: `python -m benchmarks.training.one_trace CASE SEED`.

Runs where Opacus is installed, and prints the measurements as one line of JSON.
"""

import json
import resource
import sys
import time
import warnings
from statistics import median
from typing import Any

from hypothesis import strategies as st

from dpspec.audit import datasets
from dpspec.trace import trace

from .catalogue import CATALOGUE, CONTROL_NAME, LARGE_NAME
from .planted import CONTROL, DELTA, MISTAKES, Records, Training
from .reported import REPORTED

# 100,482 weights, and two steps in an epoch.
_LARGE = Training(widths=(314, 314), epochs=25)
_TRAININGS = REPORTED | MISTAKES | {CONTROL_NAME: CONTROL, LARGE_NAME: _LARGE}
_RECORDS = st.tuples(st.tuples(st.floats(-10, 10), st.floats(-10, 10)), st.integers(0, 1))
# Naming the line comes after `max_seconds`.
_SHARE_FOR_THE_SEARCH = 0.8


def measure(name: str, seed: int) -> dict[str, Any]:
    case, calls = _TRAININGS[name], []

    def timed(records: Records) -> Any:
        called = time.process_time()
        weights = case.train(records)
        calls.append((records, time.process_time() - called))
        return weights

    claim, (least, most) = case.accounted(), case.sizes
    report = trace(
        timed,
        datasets(_RECORDS, relation="add-remove", min_size=least, max_size=most),
        epsilon=claim,
        delta=DELTA,
        max_seconds=_SHARE_FOR_THE_SEARCH * CATALOGUE[name].seconds,
        seed=seed,
        confirm=False,
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    ratios = []
    for records, traced_seconds in calls[:20]:
        timed(records)
        ratios.append(traced_seconds / calls[-1][1])
    return {
        "verdict": report.verdict,
        "epsilon": report.epsilon,
        "claim": claim,
        "is_named": case.words in str(report),
        "seconds": report.seconds,
        "pairs": report.pairs,
        "megabytes": peak * (1 if sys.platform == "darwin" else 1024) / 1e6,
        "traced_over_plain": median(ratios),
        "report": str(report),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps(measure(sys.argv[1], int(sys.argv[2]))))
