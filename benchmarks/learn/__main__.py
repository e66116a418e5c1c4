"""python -m benchmarks.learn [planted] [tables] [baseline] [scale] [--insurance PATH]"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.criteria import ONE_THREAD
from benchmarks.faults.environments import ROOT, python_of

from . import planted, real_tables, scale

PARTS = ("planted", "tables", "baseline", "scale")


def _baseline(insurance: Path | None) -> bool:
    if insurance is None:
        print("The baseline is left out: it needs --insurance PATH.\n")
        return True
    command = [
        str(python_of("current")),
        "-m",
        "benchmarks.learn.baseline",
        str(insurance.resolve()),
    ]
    return subprocess.run(command, cwd=ROOT, env=os.environ | ONE_THREAD).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.learn")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--insurance", type=Path, help="the insurance.csv of Lantz's book")
    parser.add_argument("--runs", type=int, default=100, help="RegLearn's runs for each row")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)!r}")
    if options.insurance and not options.insurance.is_file():
        parser.error(f"{options.insurance} is not a file")
    parts = {
        "planted": lambda: planted.measure(options.runs).show(),
        "tables": lambda: real_tables.measure(options.insurance, options.runs).show(),
        "baseline": lambda: _baseline(options.insurance),
        "scale": lambda: scale.measure().show(),
    }
    met = [parts[name]() for name in options.parts or PARTS]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
