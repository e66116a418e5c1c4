"""`dpspec sfat` on tables of 100,000 hypotheses by 100 points, with a budget of 10 seconds."""

import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.usage import usage_of

ROWS, POINTS, SECONDS = 100_000, 100, 10

_CELLS: dict[str, tuple[Callable[[np.random.Generator], list[object]], str]] = {
    "-1 or 1": (lambda coins: coins.choice((-1, 1), POINTS).tolist(), "2"),
    "labels 1..8": (lambda coins: coins.integers(1, 9, POINTS).tolist(), "2"),
    "6 decimals in [-1, 1]": (lambda coins: coins.uniform(-1, 1, POINTS).round(6).tolist(), "0.25"),
    "17 digits in [-1, 1]": (lambda coins: coins.uniform(-1, 1, POINTS).tolist(), "0.25"),
}


def rows() -> Iterator[list[object]]:
    """Yield the values, file size, bounds, wall and CPU seconds, and peak megabytes of each run."""
    for name, (draw_row, alpha) in _CELLS.items():
        coins = np.random.default_rng(0)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "class.csv")
            with path.open("w") as file:
                file.writelines(",".join(map(str, draw_row(coins))) + "\n" for _ in range(ROWS))
            yield [name, f"{path.stat().st_size / 1e6:.0f}", *_run(path, alpha)]


def _run(path: Path, alpha: str) -> list[str]:
    usage = usage_of("sfat", path, "--json", "--alpha", alpha, "--max-seconds", SECONDS)
    result = json.loads(usage.output)
    return [
        f"{result['lower']} to {result['upper']}",
        f"{usage.wall_seconds:.1f}",
        f"{usage.cpu_seconds:.1f}",
        f"{usage.megabytes:.0f}",
    ]
