"""Virtual environments that hold the pinned libraries, with this checkout installed beside them."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from benchmarks.criteria import ONE_THREAD

ROOT = Path(__file__).resolve().parents[2]
_REQUIREMENTS = Path(__file__).parent / "requirements"


def python_of(environment: str) -> Path:
    """Return the environment's interpreter, building it if it is missing or its needs changed.

    The libraries in NAME-no-deps.txt are installed without what they ask for, such as CUDA.
    """
    folder = ROOT / ".envs" / environment
    python = folder / "bin" / "python"
    requirements = _REQUIREMENTS / f"{environment}.txt"
    alone = _REQUIREMENTS / f"{environment}-no-deps.txt"
    # Written last, so that an interrupted build is done again.
    stamp = folder / "built-from.txt"
    wanted = f"{ROOT}\n{requirements.read_text()}\n{(ROOT / 'pyproject.toml').read_text()}"
    wanted += alone.read_text() if alone.exists() else ""
    if stamp.exists() and stamp.read_text() == wanted:
        return python
    print(f"Building {folder.relative_to(ROOT)}", file=sys.stderr)
    subprocess.run([sys.executable, "-m", "venv", "--clear", str(folder)], check=True)
    install = [str(python), "-m", "pip", "install", "--quiet"]
    subprocess.run([*install, "-r", requirements, "-e", ROOT], check=True, stdout=sys.stderr)
    if alone.exists():
        subprocess.run([*install, "--no-deps", "-r", alone], check=True, stdout=sys.stderr)
    stamp.write_text(wanted)
    return python


def measured_in(environment: str | None, module: str, *arguments: object) -> dict[str, Any]:
    """Run a module on one thread, here if no environment is named. Return its last line's JSON."""
    python = python_of(environment) if environment else sys.executable
    command = [python, "-m", module, *map(str, arguments)]
    printed = subprocess.check_output(command, cwd=ROOT, env=os.environ | ONE_THREAD)
    measurement: dict[str, Any] = json.loads(printed.splitlines()[-1])
    return measurement
