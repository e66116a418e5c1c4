"""Virtual environments that hold the pinned libraries, with this checkout installed beside them."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
_REQUIREMENTS = Path(__file__).parent / "requirements"


def python_of(environment: str) -> Path:
    """Return the environment's interpreter, building it if it is missing or its needs changed."""
    folder = ROOT / ".envs" / environment
    python = folder / "bin" / "python"
    requirements = _REQUIREMENTS / f"{environment}.txt"
    # Written last, so that an interrupted build is done again.
    stamp = folder / "built-from.txt"
    wanted = f"{ROOT}\n{requirements.read_text()}\n{(ROOT / 'pyproject.toml').read_text()}"
    if stamp.exists() and stamp.read_text() == wanted:
        return python
    print(f"Building {folder.relative_to(ROOT)}", file=sys.stderr)
    subprocess.run([sys.executable, "-m", "venv", "--clear", str(folder)], check=True)
    install = ["install", "--quiet", "-r", str(requirements), "-e", str(ROOT)]
    subprocess.run([str(python), "-m", "pip", *install], check=True, stdout=sys.stderr)
    stamp.write_text(wanted)
    return python
