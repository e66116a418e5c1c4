"""JUnit XML and HTML from the JSON documents that the commands print. Private."""

from ._report_files import ReportFiles
from ._verdicts import OUTCOMES

__all__ = ["OUTCOMES", "ReportFiles"]
