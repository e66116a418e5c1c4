"""Audit real libraries' faults and controls. The exit status is 1 if a target is missed."""

import argparse
import sys
from fnmatch import fnmatch
from statistics import median
from typing import Any

from benchmarks.criteria import Criterion, Table, seed_range
from benchmarks.faults.catalogue import CATALOGUE
from benchmarks.faults.environments import measured_in

Measurement = dict[str, Any]


def _in_environment(module: str, name: str, *arguments: object) -> Measurement:
    environment = CATALOGUE[name].environment
    return measured_in(environment, f"benchmarks.faults.{module}", name, *arguments)


def _audit(name: str, seed: int, seconds: float, clock: str, verbose: bool) -> Measurement:
    run = _in_environment("one_audit", name, seed, seconds, clock)
    print(
        f"{name}, seed {seed}: {run['verdict']}, ε ≥ {run['epsilon_lower']:.3f}, "
        f"{run['draws']:,} draws, {run['seconds']:.1f} s ({run['processor_seconds']:.1f} s of "
        f"processor, {run['mechanism_seconds']:.1f} s in the mechanism)",
        run["report"] if verbose else "",
        sep="\n" if verbose else "",
        file=sys.stderr,
    )
    return run


def _cost(runs: list[Measurement]) -> float:
    """Wall time, over the part of it spent inside the mechanism."""
    return float(sum(r["seconds"] for r in runs) / sum(r["mechanism_seconds"] for r in runs))


def _row(name: str, runs: list[Measurement]) -> list[str]:
    return [
        name,
        CATALOGUE[name].fault or "none",
        f"{sum(run['verdict'] == 'violation' for run in runs)}/{len(runs)}",
        f"{median(run['seconds'] for run in runs):.1f}",
        f"{max(run['seconds'] for run in runs):.1f}",
        f"{median(run['draws'] for run in runs):,.0f}",
        f"{_cost(runs):.2f}",
        # It shows whether the fault found is the one that was reported, or a sibling of it.
        next((run["event"] for run in runs if run["event"]), ""),
    ]


def audits_table(
    names: list[str], seeds: list[int], seconds: float, clock: str, verbose: bool
) -> Table:
    runs = {name: [_audit(name, seed, seconds, clock, verbose) for seed in seeds] for name in names}
    faults = [run for name in names if CATALOGUE[name].fault for run in runs[name]]
    controls = [run for name in names if not CATALOGUE[name].fault for run in runs[name]]
    found = sum(run["verdict"] == "violation" and run["seconds"] <= seconds for run in faults)
    passed = sum(run["verdict"] == "none-found" for run in controls)
    return Table(
        f"Real libraries: {seconds:g} s an audit, the default confidence",
        ["Case", "Fault", "Refuted", "Median s", "Slowest s", "Median draws", "Cost", "Event"],
        [_row(name, runs[name]) for name in names],
        [
            Criterion("Audits of faults that found them in time", found, at_least=len(faults)),
            Criterion("Audits of controls that found nothing", passed, at_least=len(controls)),
            Criterion("Cost over all audits", _cost(faults + controls), at_most=1.25),
        ],
    )


def _check_key(name: str) -> Measurement:
    check = _in_environment("answer_keys", name)
    print(f"{name}: ε ≥ {check['bound']:.3f}", file=sys.stderr)
    return check


def keys_table(names: list[str]) -> Table:
    checks = {name: _check_key(name) for name in names if CATALOGUE[name].fault}
    rows = [
        [
            name,
            f"{check['hits'][0]} and {check['hits'][1]} of {check['draws']}",
            f"{check['epsilon']:.3f}",
            f"{check['bound']:.3f}",
            str(CATALOGUE[name].source),
        ]
        for name, check in checks.items()
    ]
    shown = sum(check["bound"] > check["epsilon"] for check in checks.values())
    return Table(
        "Known witnesses",
        ["Case", "Hits", "Claimed ε", "95% lower bound", "Source"],
        rows,
        [Criterion("Faults reproduced", shown, at_least=len(checks))],
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.faults", description=__doc__)
    parser.add_argument("--cases", nargs="+", default=["*"], help="names or patterns, as 'ok_*'")
    parser.add_argument("--seeds", type=seed_range, default="3", help="a count (3) or range (5-9)")
    parser.add_argument("--seconds", type=float, default=120, help="the budget of each audit")
    parser.add_argument("--clock", choices=["wall", "processor"], default="wall")
    parser.add_argument("--verbose", action="store_true", help="print every report")
    parser.add_argument("--keys", action="store_true", help="only reproduce the known witnesses")
    options = parser.parse_args()
    names = [name for name in CATALOGUE if any(fnmatch(name, case) for case in options.cases)]
    if not names:
        parser.error(f"no such case; choose from {', '.join(CATALOGUE)}")
    if options.keys:
        table = keys_table(names)
    else:
        table = audits_table(names, options.seeds, options.seconds, options.clock, options.verbose)
    return 0 if table.show() else 1


if __name__ == "__main__":
    sys.exit(main())
