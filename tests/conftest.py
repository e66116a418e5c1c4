import json
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from dpspec.cli._main import main

# The same cases on every run and on a machine of any speed.
settings.register_profile(
    "tests",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("tests")


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capfd):
    """Run the `dpspec` command in this process."""

    def run(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        assert "This is a fault in dpspec" not in err, err
        return Run(stop.value.code, out, err)

    return run
