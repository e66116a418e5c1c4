"""Statistical audits of differential privacy, which can refute a claim but never prove one."""

from dpspec.domains import datasets, pairs, people, tables, vectors

from ._api import assert_private, audit, replay
from ._core.event import Event
from ._one_run.report import OneRunReport, one_run
from ._report.report import Report, Witness

__all__ = [
    "Event",
    "OneRunReport",
    "Report",
    "Witness",
    "assert_private",
    "audit",
    "datasets",
    "one_run",
    "pairs",
    "people",
    "replay",
    "tables",
    "vectors",
]
