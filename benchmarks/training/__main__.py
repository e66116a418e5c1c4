"""Trace Opacus with real and planted faults, with no pair given. The exit status is 1 on a miss."""

import argparse
import sys
from fnmatch import fnmatch
from statistics import median
from typing import Any

from benchmarks.criteria import Criterion, Table, seed_range
from benchmarks.faults.environments import measured_in

from .catalogue import CATALOGUE, CONTROL_NAME, LARGE_NAME

Measurement = dict[str, Any]
_TOLERANCE = 0.03
_COLUMNS = ["Training", "Verdict", "As expected", "Claim", "ε", "Slowest s", "Median pairs"]


def _trace(name: str, seed: int, verbose: bool) -> Measurement:
    run = measured_in(CATALOGUE[name].environment, "benchmarks.training.one_trace", name, seed)
    print(f"{name}, seed {seed}: {run['verdict']}", file=sys.stderr)
    if verbose:
        print(run["report"], file=sys.stderr)
    return run


def _is_right(name: str, run: Measurement) -> bool:
    if name in (CONTROL_NAME, LARGE_NAME):
        return bool(run["verdict"] == "within-claim")
    return bool(run["verdict"] in ("overspent", "uncovered") and run["is_named"])


def _row(name: str, runs: list[Measurement]) -> list[str]:
    losses = sorted(run["epsilon"] for run in runs)
    return [
        name,
        " or ".join(sorted({run["verdict"] for run in runs})),
        f"{sum(_is_right(name, run) for run in runs)}/{len(runs)}",
        f"{runs[0]['claim']:.4g}",
        " to ".join(dict.fromkeys(f"{loss:.4g}" for loss in (losses[0], losses[-1]))),
        f"{max(run['seconds'] for run in runs):.1f}",
        f"{median(run['pairs'] for run in runs):,.0f}",
    ]


def _criteria(runs: dict[str, list[Measurement]]) -> list[Criterion]:
    right = [_is_right(name, run) for name in runs for run in runs[name]]
    times = [run["seconds"] / CATALOGUE[name].seconds for name in runs for run in runs[name]]
    criteria = [
        Criterion("Traces that ended as expected", sum(right), at_least=len(right)),
        Criterion("Largest share of the time allowed", max(times), at_most=1),
    ]
    if control := runs.get(CONTROL_NAME):
        gap = max(abs(run["epsilon"] / run["claim"] - 1) for run in control)
        criteria.append(Criterion("The control's gap from its accountant", gap, at_most=_TOLERANCE))
    if large := runs.get(LARGE_NAME):
        memory, cost = (max(r[key] for r in large) for key in ("megabytes", "traced_over_plain"))
        criteria.append(Criterion("The large model's peak, in MB", memory, at_most=2000))
        criteria.append(Criterion("Its traced call, over a plain one", cost, at_most=3))
    return criteria


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.training", description=__doc__)
    parser.add_argument("--cases", nargs="+", default=["*"], help="names or patterns, as 'ghost*'")
    parser.add_argument("--seeds", type=seed_range, default="3", help="a count (3) or range (5-9)")
    parser.add_argument("--verbose", action="store_true", help="print every report")
    options = parser.parse_args()
    names = [name for name in CATALOGUE if any(fnmatch(name, case) for case in options.cases)]
    if not names:
        parser.error(f"no such case; choose from {'; '.join(CATALOGUE)}")
    runs = {name: [_trace(name, seed, options.verbose) for seed in options.seeds] for name in names}
    rows = [_row(name, runs[name]) for name in names]
    return 0 if Table("Training, with no pair given", _COLUMNS, rows, _criteria(runs)).show() else 1


if __name__ == "__main__":
    sys.exit(main())
