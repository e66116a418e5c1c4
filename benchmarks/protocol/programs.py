"""Programs that answer `draw` with next to no work, so that the protocol is what is measured."""

import shutil
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "javascript"

_PYTHON = """
import json, random, sys
for line in sys.stdin:
    request = json.loads(line)
    outputs = [{output} for _ in range(request["args"]["n"])]
    print(json.dumps({{"id": request["id"], "result": outputs}}), flush=True)
"""
_OUTPUTS = {
    "float": ("Math.random()", "random.random()"),
    "integer": ("Math.floor(1000 * Math.random())", "int(1000 * random.random())"),
    "float, NaN 1 time in 10": ("Math.random() < 0.1 ? NaN : Math.random()", None),
}


def programs() -> dict[tuple[str, str], list[str]]:
    """Return the commands by language and kind of output. They run in EXAMPLE."""
    found = {}
    for kind, (javascript, python) in _OUTPUTS.items():
        if shutil.which("node"):
            found["JavaScript", kind] = ["node", "-e", f"require('./serve.js')(() => {javascript})"]
        if python:
            found["Python", kind] = [sys.executable, "-c", _PYTHON.format(output=python)]
    return dict(sorted(found.items()))
