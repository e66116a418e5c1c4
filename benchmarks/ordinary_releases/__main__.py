"""`make bench-ordinary_releases`. Exits 1 if too few are certified, or a faulty one is."""

import sys
import time
from collections.abc import Callable
from typing import Any

from benchmarks.tables import print_table
from dpspec.trace import Report, trace

from . import commerce, health, public
from .case import Case

CLOSE, TARGET = 1.01, 21
# The true figures are rounded.
ROUNDING = 1 + 1e-6


def traced(release: Callable[..., Any], case: Case) -> Report:
    epsilon, delta = case.epsilon * ROUNDING, case.delta * ROUNDING
    return trace(release, case.domain, epsilon=epsilon, delta=delta, seed=0, confirm=False)


def main() -> int:
    rows, close, wrong, passed = [], 0, 0, 0
    for case in (case for module in (commerce, health, public) for case in module.CASES):
        started = time.process_time()
        correct = traced(case.correct, case)
        seconds, faulty = time.process_time() - started, traced(case.faulty, case)
        close += bool(correct.certified and correct.certified <= case.epsilon * CLOSE)
        wrong += bool(correct.certified and correct.certified < case.epsilon / CLOSE)
        wrong += bool(faulty.certificate and faulty.certificate.meets_claim)
        passed += faulty.verdict == "within-claim"
        bound = f"{correct.certified:.5g}" if correct.certified else correct.not_certified
        rows.append([correct.name, f"{case.epsilon:.5g}", bound, f"{seconds:.1f}", faulty.verdict])
    print_table(["Release", "True ε", "Certified", "Seconds", "Its faulty twin"], rows)
    print(
        f"\n{close} of {len(rows)} are certified within 1% (target: {TARGET}). "
        f"{wrong} certificates are wrong. {passed} faulty twins pass the trace."
    )
    return 1 if wrong or close < TARGET else 0


if __name__ == "__main__":
    sys.exit(main())
