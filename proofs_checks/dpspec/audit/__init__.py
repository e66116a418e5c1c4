"""Statistical audits of differential privacy, which can refute a claim but never prove one."""

from ._api import assert_private, audit, replay
from ._domains.datasets import datasets, people
from ._domains.named import pairs
from ._domains.tables import tables
from ._domains.vectors import vectors
from ._report.report import Report, Witness

__all__ = [
    "Report",
    "Witness",
    "assert_private",
    "audit",
    "datasets",
    "pairs",
    "people",
    "replay",
    "tables",
    "vectors",
]
