"""One leaking weight among very many: the time and memory that it takes to find."""

import json
import sys
import time
from statistics import median
from typing import Any

import numpy as np
from hypothesis import strategies as st

from benchmarks.audit.selection import Selection
from benchmarks.criteria import Criterion, Table
from benchmarks.usage import usage_of
from dpspec.audit import audit, datasets

# Each width's budget in seconds, which is also its target.
_SECONDS = {10**4: 15, 10**5: 15, 10**6: 120}
_TRUE_EPSILON = 3
_MAX_MEGABYTES = 2000


def one_audit(width: int, seed: int) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    leaky = int(rng.integers(width))

    def train(data: list[float]) -> Any:
        weights = rng.laplace(size=width)
        weights[leaky] += _TRUE_EPSILON * sum(data)
        return weights

    started = time.perf_counter()
    options: dict[str, Any] = {"max_seconds": _SECONDS[width], "float_bits": False, "seed": seed}
    witness = (report := audit(train, datasets(st.floats(0, 1)), epsilon=1, **options)).witness
    named = witness is not None and f"output[{leaky}]" in witness.event.words
    return {"found": named, "seconds": time.perf_counter() - started, "draws": report.draws}


def wide(selection: Selection) -> Table:
    """Each audit runs in a fresh process, for its peak of memory."""
    rows, criteria, times = [], [], {}
    for width, limit in _SECONDS.items():
        runs, peak = [], 0.0
        for seed in selection.seeds_or(3):
            usage = usage_of(width, seed, module=__name__)
            runs.append(json.loads(usage.output))
            peak = max(peak, usage.megabytes)
        times[width] = median(run["seconds"] for run in runs)
        found = sum(run["found"] and run["seconds"] <= limit for run in runs)
        draws, slowest = median(run["draws"] for run in runs), max(run["seconds"] for run in runs)
        figures = f"{times[width]:.1f}", f"{slowest:.1f}", f"{draws:,.0f}", f"{peak:.0f}"
        rows.append([f"{width:,}", f"{found}/{len(runs)}", *figures])
        selection.log(rows[-1])
        criteria.append(Criterion(f"Found among {width:,} in {limit} s", found, at_least=len(runs)))
    return Table(
        "Wide outputs",
        ["Weights", "Found", "Median s", "Slowest s", "Median draws", "Peak MB"],
        rows,
        [
            *criteria,
            Criterion("MB at the greatest width", peak, at_most=_MAX_MEGABYTES),
            Criterion("Time at 100 times the width", times[10**6] / times[10**4], at_most=100),
        ],
    )


if __name__ == "__main__":
    print(json.dumps(one_audit(*map(int, sys.argv[1:]))))
