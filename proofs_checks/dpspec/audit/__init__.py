"""Statistical audits of differential privacy, which can refute a claim but never prove one."""

from ._api import assert_private, audit, replay
from ._domains.datasets import datasets, people
from ._domains.named import pairs
from ._domains.tables import tables
from ._domains.vectors import vectors
from ._one_run.report import OneRunReport, one_run
from ._report.report import Report, Witness

__all__ = [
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
