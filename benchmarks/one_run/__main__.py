"""`python -m benchmarks.one_run`: exits 1 if a bound is too low, too slow, or too often false."""

import argparse
import math
import sys

import numpy as np

from benchmarks.criteria import Criterion, Table
from benchmarks.faults.environments import measured_in
from dpspec.audit import one_run

from .games import GAMES

_CANARIES, _CANARIES_FOR_VALIDITY, _ERROR = 100_000, 10_000, 0.05


def power(runs: int) -> Table:
    measured = measured_in("jax-privacy", "benchmarks.one_run.bounds", _CANARIES, runs)
    results = {name: np.array(rows) for name, rows in measured.items()}
    rows = [[name, *(f"{x:.2f}" for x in np.median(r, axis=0))] for name, r in results.items()]
    any_curve, gaussian, seconds = results["dpspec"].T
    criteria = [
        Criterion("median bound", float(np.median(any_curve)), at_least=2.25),
        Criterion("median under a Gaussian curve", float(np.median(gaussian)), at_least=3.0),
        Criterion("seconds of the slowest call", float(seconds.max()), at_most=2),
    ]
    columns = ["Method", "Any curve", "Gaussian curve", "Seconds for both"]
    return Table(f"Medians of {runs} runs, at a true ε of 4.38", columns, rows, criteria)


def validity(runs: int) -> Table:
    allowed = _ERROR + 2 * math.sqrt(_ERROR * (1 - _ERROR) / runs)
    rows, criteria = [], []
    for name, game in GAMES.items():
        plays = (game.play(_CANARIES_FOR_VALIDITY, seed) for seed in range(runs))
        reports = [one_run(*play, game.delta, 1 - _ERROR) for play in plays]
        too_high = {"ε": sum(r.epsilon_lower > game.epsilon for r in reports) / runs}
        if game.mu is not None:
            too_high["μ"] = sum(r.mu_lower > game.mu for r in reports) / runs
        median = np.median([r.epsilon_lower for r in reports])
        shares = [f"{too_high[unit]:.2%}" if unit in too_high else "" for unit in "εμ"]
        rows.append([name, f"{game.epsilon:.3g}", f"{game.delta:g}", f"{median:.2f}", *shares])
        criteria += [Criterion(f"{name}, {u}", s, at_most=allowed) for u, s in too_high.items()]
    columns = ["Mechanism", "True ε", "δ", "Median bound", "ε too high", "μ too high"]
    return Table(f"False bounds in {runs:,} runs", columns, rows, criteria)


def main() -> int:
    tables = {"power": (power, 21), "validity": (validity, 2000)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    parser.add_argument(
        "--runs", type=int, help="21 for power and 2,000 for validity, if not given"
    )
    arguments = parser.parse_args()
    met = [
        table(arguments.runs or runs).show()
        for table, runs in map(tables.__getitem__, arguments.tables)
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
