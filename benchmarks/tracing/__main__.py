"""Trace planted and real faults, and time a traced call. The exit status is 1 on a miss."""

import argparse
import sys
from fnmatch import fnmatch
from statistics import median
from typing import Any

from benchmarks.criteria import Criterion, Table, seed_range
from benchmarks.faults.environments import measured_in
from benchmarks.tracing.catalogue import CATALOGUE
from benchmarks.tracing.overhead import cost_table, restoring_table

Measurement = dict[str, Any]
_OVERHEAD = {"cost": cost_table, "restoring": restoring_table}


def _trace(name: str, seed: int, clock: str, verbose: bool) -> Measurement:
    environment = CATALOGUE[name].environment
    run = measured_in(environment, "benchmarks.tracing.one_trace", name, seed, clock)
    print(
        f"{name}, seed {seed}: {run['verdict']}, ε = {run['epsilon']:.4g} at {run['line']}, "
        f"{run['pairs']:,} pairs, {run['rows']:,} rows, {run['seconds']:.1f} s"
        f"{'' if run['is_right'] else ', WRONG'}",
        *[run["report"]] * verbose,
        sep="\n",
        file=sys.stderr,
    )
    return run


def _row(name: str, runs: list[Measurement]) -> list[str]:
    losses = sorted(run["epsilon"] for run in runs)
    return [
        name,
        CATALOGUE[name].key.words,
        f"{sum(run['is_right'] for run in runs)}/{len(runs)}",
        " to ".join(dict.fromkeys(f"{loss:.4g}" for loss in (losses[0], losses[-1]))),
        f"{max(run['seconds'] for run in runs):.1f}",
        f"{median(run['pairs'] for run in runs):,.0f}",
        f"{max(run['rows'] for run in runs):,}",
    ]


def traces_table(names: list[str], seeds: list[int], clock: str, verbose: bool) -> Table:
    runs = {name: [_trace(name, seed, clock, verbose) for seed in seeds] for name in names}
    right = [run["is_right"] for name in names for run in runs[name]]
    times = [run["seconds"] / CATALOGUE[name].seconds for name in names for run in runs[name]]
    return Table(
        "Faults and controls, with no pair given",
        ["Case", "Expected", "As expected", "ε", "Slowest s", "Median pairs", "Most rows shown"],
        [_row(name, runs[name]) for name in names],
        [
            Criterion("Traces that ended as expected", sum(right), at_least=len(right)),
            Criterion("Largest share of the time allowed", max(times), at_most=1),
        ],
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tracing", description=__doc__)
    parser.add_argument("--cases", nargs="+", default=["*"], help="names or patterns, as 'ok_*'")
    parser.add_argument("--seeds", type=seed_range, default="3", help="a count (3) or range (5-9)")
    parser.add_argument("--clock", choices=["wall", "processor"], default="wall")
    parser.add_argument("--verbose", action="store_true", help="print every report")
    options = parser.parse_args()
    known = [*CATALOGUE, *_OVERHEAD]
    names = [name for name in known if any(fnmatch(name, case) for case in options.cases)]
    if not names:
        parser.error(f"no such case; choose from {', '.join(known)}")
    met = [_OVERHEAD[name]().show() for name in names if name in _OVERHEAD]
    if traced := [name for name in names if name in CATALOGUE]:
        met.append(traces_table(traced, options.seeds, options.clock, options.verbose).show())
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
