"""Audit one case with the auditor's defaults: `python -m benchmarks.faults.one_audit CASE SEED S`.

Runs in the case's environment, and prints the measurements as one line of JSON.
"""

import json
import sys
import time
from typing import Any

from benchmarks.faults.catalogue import CATALOGUE
from dpspec.audit import audit


def measure(name: str, seed: int, seconds: float) -> dict[str, Any]:
    case = CATALOGUE[name].build()
    in_mechanism = 0.0

    def timed(data: list[Any]) -> Any:
        nonlocal in_mechanism
        called = time.perf_counter()
        try:
            return case.mechanism(data)
        finally:
            in_mechanism += time.perf_counter() - called

    started, processor_started = time.perf_counter(), time.process_time()
    report = audit(
        timed,
        case.domain,
        epsilon=case.epsilon,
        delta=case.delta,
        max_seconds=seconds,
        seed=seed,
        name=name,
    )
    return {
        "seconds": time.perf_counter() - started,
        "processor_seconds": time.process_time() - processor_started,
        "mechanism_seconds": in_mechanism,
        "verdict": report.verdict,
        "epsilon_lower": report.epsilon_lower,
        "draws": report.draws,
        "event": report.witness and report.witness.event.words,
        "report": str(report),
    }


if __name__ == "__main__":
    name, seed, seconds, *clock = sys.argv[1:]
    if clock == ["processor"]:
        # The audit then runs as it would with a core to itself, however busy the machine is.
        time.perf_counter = time.process_time
    print(json.dumps(measure(name, int(seed), float(seconds))))
