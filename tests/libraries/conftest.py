"""`make test-library-NAME` installs what these tests need, so there a skip is a failure."""

import os

import pytest


def _failed_if_skipped(report):
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("FAIL_ON_SKIP"):
        report.outcome, report.longrepr = "failed", f"This may not be skipped: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _failed_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _failed_if_skipped((yield))


@pytest.fixture
def few_paths(monkeypatch):
    """Each call of a library takes milliseconds, so named pairs get fewer ordinary paths."""
    monkeypatch.setattr("dpspec.trace._search.plan._PATHS_PER_NAMED_PAIR", 1)
