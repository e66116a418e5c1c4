"""Time and memory of `dpspec learn` as the rows grow."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.criteria import Criterion, Table
from benchmarks.usage import usage_of

SIZES = (250_000, 500_000, 1_000_000, 2_000_000)
_CONFIG = """
epsilon = 1
delta = 1e-6
target = { name = "charges", min = 0, max = 65000 }
feature = [
    { name = "smoker", categories = ["no", "yes"] },
    { name = "age", min = 18, max = 65 },
    { name = "sex", categories = ["female", "male"] },
]
"""


def _write_rows(path: Path, count: int) -> None:
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        file.write("age,sex,bmi,smoker,charges\n")
        for _ in range(count // 10_000):
            for age, sex, smokes, luck in rng.random((10_000, 4)).tolist():
                charges = 2000 + 12000 * age + 24000 * (smokes < 0.2) + 20000 * luck**4
                file.write(
                    f"{18 + 47 * age:.0f},{'male' if sex < 0.5 else 'female'},{20 + 15 * sex:.2f},"
                    f"{'yes' if smokes < 0.2 else 'no'},{charges:.4f}\n"
                )


def _learn(data: Path, config: Path, method: str) -> tuple[float, float]:
    """Return the CPU seconds and the peak megabytes of the whole command."""
    usage = usage_of("learn", data, "--config", config, "--method", method, "--json")
    return usage.cpu_seconds, usage.megabytes


def measure() -> Table:
    methods, costs = ("exponential", "reglearn"), {}
    with tempfile.TemporaryDirectory() as folder:
        data, config = Path(folder, "rows.csv"), Path(folder, "task.toml")
        config.write_text(_CONFIG)
        for size in SIZES:
            _write_rows(data, size)
            costs |= {(size, method): _learn(data, config, method) for method in methods}
    rows = [
        [f"{size:,}", *(f"{cost:.1f}" for method in methods for cost in costs[size, method])]
        for size in SIZES
    ]
    criteria = []
    for method in methods:
        growth = costs[SIZES[-1], method][0] / costs[SIZES[0], method][0]
        criteria += [
            Criterion(f"{method}, MB for a million rows", costs[10**6, method][1], at_most=1000),
            Criterion(f"{method}, times as long on 8 times the rows", growth, at_most=10),
        ]
    header = ["rows", *(f"{method}, {unit}" for method in methods for unit in ("s", "MB"))]
    return Table("dpspec learn on a CSV", header, rows, criteria)
