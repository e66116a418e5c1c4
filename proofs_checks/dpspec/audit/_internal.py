"""What the other packages of dpspec use beyond the public names. Private."""

from ._core.claim import PrivacyClaim, real
from ._domains.base import Domain
from ._options import Options
from ._report.record_source import dataset_source
from ._report.report import Bin, Plot, Progress
from ._report.wording import FLOAT_BITS_ADVICE, bound_words, percent

__all__ = [
    "FLOAT_BITS_ADVICE",
    "Bin",
    "Domain",
    "Options",
    "Plot",
    "PrivacyClaim",
    "Progress",
    "bound_words",
    "dataset_source",
    "percent",
    "real",
]
