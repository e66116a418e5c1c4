"""`python -m benchmarks.workers`: exits 1 if two workers give under 1.7 times the draws."""

import argparse
import logging
import sys
from collections.abc import Callable
from typing import Any

import distributed
from hypothesis import strategies as st

from benchmarks.criteria import Criterion, Table
from dpspec.audit import audit, datasets

from .mechanisms import computing, sleeping

_TARGET = 1.7
_MECHANISMS = {"sleeping": sleeping, "computing": computing}


def draws_per_second(mechanism: Callable[..., float], seconds: float, **where: Any) -> float:
    """Return the rate of a whole audit, with the workers' start and the search in its time."""
    domain = datasets(st.floats(0, 1))
    report = audit(
        mechanism, domain, epsilon=1, float_bits=False, max_seconds=seconds, seed=0, **where
    )
    if report.verdict != "none-found":
        sys.exit(f"The audit should have found nothing.\n{report}")
    return report.draws / report.seconds


def on_dask(mechanism: Callable[..., float], seconds: float) -> float:
    """Return the rate on a cluster of two workers that is already running."""
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
    ) as cluster:
        return draws_per_second(mechanism, seconds, scheduler=cluster.scheduler_address)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="each audit's budget")
    parser.add_argument("--rows", nargs="+", choices=_MECHANISMS, default=list(_MECHANISMS))
    arguments = parser.parse_args()
    draws_per_second(sleeping, 1)  # The first audit of a process pays for imports.
    rows, criteria = [], []
    for name in arguments.rows:
        mechanism = _MECHANISMS[name]
        one = draws_per_second(mechanism, arguments.seconds)
        two = {
            "locally": draws_per_second(mechanism, arguments.seconds, workers=2),
            "on Dask": on_dask(mechanism, arguments.seconds),
        }
        rows.append([name, f"{one:.0f}", *(f"{r:.0f} ({r / one:.2f}×)" for r in two.values())])
        criteria += [
            Criterion(f"{name}, {where}", rate / one, at_least=_TARGET)
            for where, rate in two.items()
        ]
    columns = ["Mechanism", "One worker", "Two, locally", "Two, on Dask"]
    return 0 if Table("Draws per second", columns, rows, criteria).show() else 1


if __name__ == "__main__":
    sys.exit(main())
