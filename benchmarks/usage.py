"""The time and peak memory of one command."""

import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.criteria import ONE_THREAD


class Usage(NamedTuple):
    output: str
    wall_seconds: float
    cpu_seconds: float
    megabytes: float


def usage_of(*arguments: object, module: str = "dpspec.cli") -> Usage:
    """Run `dpspec`, or another module, with these arguments, on one thread. It must succeed."""
    # A child's peak starts at its parent's, so a small process goes in between.
    launcher = subprocess.run(
        [sys.executable, "-m", "benchmarks.usage", module, *map(str, arguments)],
        stdout=subprocess.PIPE,
        cwd=Path(__file__).parents[1],
        env=os.environ | ONE_THREAD,
        check=True,
    )
    return Usage(*json.loads(launcher.stdout))


def _launch(arguments: list[str]) -> Usage:
    command = [sys.executable, "-m", *arguments]
    start = time.monotonic()
    output = subprocess.check_output(command, text=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    megabytes = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Usage(output, time.monotonic() - start, used.ru_utime + used.ru_stime, megabytes)


if __name__ == "__main__":
    json.dump(_launch(sys.argv[1:]), sys.stdout)
