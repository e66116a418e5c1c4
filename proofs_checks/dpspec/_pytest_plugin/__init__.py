"""The pytest plugin. Private.

pytest loads it in every project that has dpspec installed, so until a test audits or traces it
imports nothing beyond pytest and the standard library.
"""

import pytest

from ._run import MARKER, Runner
from ._settings import Settings, pytest_addoption
from ._summary import Summary

__all__ = ["pytest_addoption", "pytest_configure"]


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        f"{MARKER}(reason): expect assert_private or assert_traced to find a fault. The test fails "
        "if it finds none, or could not test or trace.",
    )
    run = Runner(config, Settings.of(config))
    config.pluginmanager.register(run, "dpspec-run")
    # Under xdist the controller alone reports, on what the workers send it.
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Summary(config, run), "dpspec-summary")
