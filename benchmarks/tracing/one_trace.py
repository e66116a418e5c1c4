"""Trace one case: `python -m benchmarks.tracing.one_trace CASE SEED`.

Runs in the case's environment, and prints the measurements as one line of JSON.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

from benchmarks.tracing.catalogue import CATALOGUE
from dpspec.trace import trace

# Naming the line comes after `max_seconds`, and takes seconds when each call is slow.
_MOST_SECONDS = 24


def measure(name: str, seed: int) -> dict[str, Any]:
    entry = CATALOGUE[name]
    case = entry.build()
    budget = min(entry.seconds, _MOST_SECONDS)
    started = time.perf_counter()
    report = trace(case.mechanism, case.domain, epsilon=case.epsilon, max_seconds=budget, seed=seed)
    seconds = time.perf_counter() - started
    origins = [at for finding in report.findings for at in finding.way]
    named = origins or sorted(report.steps, key=lambda step: -step.loss)
    return {
        "seconds": seconds,
        "verdict": report.verdict,
        "epsilon": report.epsilon,
        "is_right": entry.key.fits(report),
        "pairs": report.pairs,
        "rows": max(map(len, report.pair or [[]])),
        "line": f"{Path(named[0].file).name}:{named[0].line}" if named else "",
        "report": str(report),
    }


if __name__ == "__main__":
    name, seed, *clock = sys.argv[1:]
    if clock == ["processor"]:
        # The trace then runs as it would with a core to itself, however busy the machine is.
        time.perf_counter = time.process_time
    print(json.dumps(measure(name, int(seed))))
