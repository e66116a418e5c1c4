"""`make bench-ordinary_releases`. Exits 1 if a certificate is wrong."""

import sys
import time
from collections.abc import Callable
from typing import Any

from benchmarks.tables import print_table
from dpspec.trace import Report, trace

from . import (
    banking,
    commerce,
    education,
    energy,
    health,
    hotels,
    insurance,
    media,
    personnel,
    public,
    software,
    transport,
)
from .case import Case

# Each set of 30 is by another writer.
SETS = (
    (commerce, health, public),
    (education, transport, software),
    (banking, energy, media),
    (insurance, personnel, hotels),
)
CLOSE = 1.01
# The true figures are rounded.
ROUNDING = 1 + 1e-6


def traced(release: Callable[..., Any], case: Case) -> Report:
    epsilon, delta = case.epsilon * ROUNDING, case.delta * ROUNDING
    return trace(release, case.domain, epsilon=epsilon, delta=delta, seed=0, confirm=False)


def is_sound(cases: list[Case]) -> bool:
    """Print the table of one set."""
    rows, close, wrong, passed = [], 0, 0, 0
    for case in cases:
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
    print(f"\n{close} of {len(rows)} are certified within 1%, and {wrong} certificates are wrong.")
    print(f"{passed} faulty twins pass the trace.\n", flush=True)
    return not wrong


def main() -> int:
    results = [is_sound([case for module in each for case in module.CASES]) for each in SETS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
