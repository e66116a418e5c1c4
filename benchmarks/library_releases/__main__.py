"""`make bench-library_releases`: traces the releases of each library that is installed.

The libraries' pins clash, so run it once in each environment of `tests/libraries`.
"""

import importlib
import importlib.util
import sys
import time
from collections.abc import Callable
from typing import Any

from benchmarks.criteria import Criterion, Table
from dpspec.trace import Report, trace

from .case import Case

# The modules that each library's releases import.
NEEDS = {
    "opendp": ("opendp", "polars"),
    "pipeline_dp": ("pipeline_dp",),
    "pydp": ("pydp", "pandas"),
    "snsql": ("snsql",),
    "diffprivlib": ("diffprivlib",),
}
MOST_SECONDS = 60


def traced(release: Callable[[Any], Any], case: Case) -> tuple[Report, float]:
    started = time.process_time()
    report = trace(release, case.domain, **case.claim, seed=0, confirm=False)
    return report, time.process_time() - started


def outcome(report: Report) -> str:
    kinds = ", ".join(sorted({finding.kind for finding in report.findings}))
    return f"{report.verdict} ({kinds or f'ε = {report.epsilon:.3g}'})"


def table(library: str) -> Table:
    cases = importlib.import_module(f"{__package__}.on_{library}").CASES
    rows, missed, alarms, slowest = [], 0, 0, 0.0
    for name, case in cases.items():
        faulty, first = traced(case.faulty, case)
        mended, second = traced(case.mended, case)
        missed += faulty.verdict == "within-claim"
        alarms += mended.verdict != "within-claim"
        slowest = max(slowest, first, second)
        rows.append([name, outcome(faulty), f"{first:.1f}", outcome(mended), f"{second:.1f}"])
    criteria = [
        Criterion("Faulty releases that pass", missed, at_most=0),
        Criterion("Mended releases that do not pass", alarms, at_most=0),
        Criterion("CPU seconds of the slowest trace", slowest, at_most=MOST_SECONDS),
    ]
    return Table(library, ["Mistake", "Faulty", "Seconds", "Mended", "Seconds"], rows, criteria)


def main() -> int:
    installed = [name for name, needs in NEEDS.items() if all(map(importlib.util.find_spec, needs))]
    if not installed:
        sys.exit(f"None of {', '.join(NEEDS)} is installed. Install one, as tests/libraries does.")
    results = [table(library).show() for library in installed]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
