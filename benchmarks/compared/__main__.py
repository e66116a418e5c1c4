"""python -m benchmarks.compared [published] [thresholds] [faulty] [correct] [--seed N]"""

import argparse
import math
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st

from benchmarks.audit.catalogue import CATALOGUE
from benchmarks.audit.mechanisms import EPSILON
from benchmarks.compared import correct, faulty
from benchmarks.compared.mechanisms import MECHANISMS
from benchmarks.criteria import Criterion, Table
from dpspec.audit import tables
from dpspec.trace import Report, trace

MAX_SECONDS, MAX_CALLS, LEAST_REACHED = 10, 10**5, 16
DELTA, PAGES_EACH = 1e-9, 2
ROUNDING = 1e-6

rng = np.random.default_rng()


def timed(mechanism: Any, domain: Any, claim: dict[str, Any], seed: int) -> tuple[Report, float]:
    started = time.process_time()
    report = trace(mechanism, domain, **claim, seed=seed, confirm=False)
    return report, time.process_time() - started


def published(seed: int) -> Table:
    rows, reached, above, failed, runs = [], 0, 0, 0, []
    for name, mechanism in MECHANISMS.items():
        known = CATALOGUE[name]
        report, seconds = timed(mechanism, known.subject.domain, {"epsilon": EPSILON}, seed)
        reached += report.verdict != "could-not-trace" and report.epsilon >= known.published
        above += report.epsilon > known.at_most * (1 + ROUNDING)
        failed += (known.at_most <= EPSILON) != (report.verdict == "within-claim")
        runs.append((seconds, report.calls))
        figures = (f"{each:.4g}" for each in (report.epsilon, known.published, known.at_most))
        rows.append([name, report.verdict, *figures, f"{report.calls:,}", f"{seconds:.1f}"])
    columns = ["Mechanism", "Verdict", "ε found", "DP-Sniper", "At most", "Calls", "Seconds"]
    criteria = [
        Criterion("at DP-Sniper's bound or above", reached, at_least=LEAST_REACHED),
        Criterion("above the known upper bound", above, at_most=0),
        Criterion("wrong verdicts", failed, at_most=0),
        Criterion("most seconds", max(seconds for seconds, _ in runs), at_most=MAX_SECONDS),
        Criterion("most calls", max(calls for _, calls in runs), at_most=MAX_CALLS),
    ]
    return Table("Published mechanisms", columns, rows, criteria)


def visitors(visits: Any, delta: float) -> Any:
    kept = visits.drop_duplicates().groupby("user").head(PAGES_EACH)
    counts = kept.groupby("page").size()
    noisy = counts + rng.laplace(scale=PAGES_EACH, size=len(counts))
    return noisy[noisy > 1 + PAGES_EACH * math.log(PAGES_EACH / (2 * delta))]


def thresholds(seed: int) -> Table:
    domain = tables({"page": st.sampled_from("abcd")}, person="user", max_rows_per_person=3)
    rows, wrong, slowest = [], 0, 0.0
    for share, verdict in ((1, "within-claim"), (1.1, "overspent")):
        release = partial(visitors, delta=share * DELTA)
        report, seconds = timed(release, domain, {"epsilon": 1, "delta": DELTA}, seed)
        wrong, slowest = wrong + (report.verdict != verdict), max(slowest, seconds)
        rows.append([f"{share * DELTA:g}", report.verdict, f"{seconds:.1f}"])
    criteria = [
        Criterion("wrong verdicts", wrong, at_most=0),
        Criterion("most seconds", slowest, at_most=MAX_SECONDS),
    ]
    return Table("A threshold", ["Its δ", "Verdict", "Seconds"], rows, criteria)


def written(cases: dict[str, Any], seed: int, *, should_pass: bool) -> Table:
    rows, wrong = [], 0
    for name, case in cases.items():
        report, seconds = timed(*case, seed)
        wrong += (report.verdict == "within-claim") != should_pass
        rows.append([name, report.verdict, f"{report.epsilon:.4g}", f"{seconds:.1f}"])
    title = "Correct mechanisms" if should_pass else "Faulty mechanisms"
    criteria = [Criterion("wrong verdicts", wrong, at_most=0)]
    return Table(title, ["Mechanism", "Verdict", "ε", "Seconds"], rows, criteria)


PARTS: dict[str, Callable[[int], Table]] = {
    "published": published,
    "thresholds": thresholds,
    "faulty": partial(written, faulty.CASES, should_pass=False),
    "correct": partial(written, correct.CASES, should_pass=True),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=[*PARTS, []], default=[])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    met = [PARTS[part](options.seed).show() for part in options.parts or PARTS]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
