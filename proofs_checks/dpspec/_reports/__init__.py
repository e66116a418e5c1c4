"""JUnit XML and HTML from the JSON documents of `verify`, `audit` and `conform`. Private."""

from ._report_files import ReportFiles

__all__ = ["ReportFiles"]
