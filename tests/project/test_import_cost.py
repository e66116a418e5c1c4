"""One import in a shared module can slow every command."""

import subprocess
import sys

import pytest

SLOW = {"hypothesis", "matplotlib", "numpy", "scipy"}
MAY_LOAD = {
    "dpspec.cli._certificate": set(),
    "dpspec.cli._init": set(),
    "dpspec.cli._prove": set(),
    "dpspec.cli._verify": {"hypothesis"},
    "dpspec.cli._family": {"numpy"},
    "dpspec.cli._models": {"numpy"},
    "dpspec.cli._plan": {"numpy"},
    "dpspec.cli._serve": {"numpy"},
    "dpspec.cli._dimensions": {"numpy"},
    "dpspec.cli._auditing": {"hypothesis", "numpy"},
    "dpspec.cli._conform": {"hypothesis", "numpy"},
}


@pytest.mark.parametrize("module", MAY_LOAD)
def test_a_command_starts_without_the_slow_libraries_that_it_does_not_need(module):
    command = [sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"]
    loaded = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    assert SLOW.intersection(loaded) <= MAY_LOAD[module]
