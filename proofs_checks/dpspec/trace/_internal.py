"""What the other packages of dpspec use beyond the public names. Private."""

from ._core.accounting import Choice, Declared, Gaussian, spend
from ._report.figures import counted, share_words
from ._report.report import Finding, Place, Report
from ._report.rows import Row, largest, rows_of, suspect_of
from ._report.words import (
    confirmation_words,
    gist,
    loss_words,
    place_words,
    suspect_words,
    tried_words,
)
from ._task import read_traces

__all__ = [
    "Choice",
    "Declared",
    "Finding",
    "Gaussian",
    "Place",
    "Report",
    "Row",
    "confirmation_words",
    "counted",
    "gist",
    "largest",
    "loss_words",
    "place_words",
    "read_traces",
    "rows_of",
    "share_words",
    "spend",
    "suspect_of",
    "suspect_words",
    "tried_words",
]
