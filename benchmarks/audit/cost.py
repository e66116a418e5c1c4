"""What the auditor costs beyond the mechanism's own sampling, in time and memory."""

import re
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import geometric_mean

from benchmarks.audit.catalogue import CATALOGUE, Row
from benchmarks.audit.selection import Selection
from benchmarks.criteria import Criterion, Table

# Large enough to hide the cost of a call, and small enough to stay in the processor's cache.
_BATCH = 20_000
_TIMED_BATCHES = 50
# A scalar, a few symbols, and the widest rows of floats.
_MEMORY_ROWS = ["Laplace", "SVT6", "LaplaceParallel", "SVT34Parallel"]


def _seconds_per_draw(row: Row) -> float:
    mechanism, answers = row.subject.mechanism(0), [1] * row.length
    started = time.process_time()
    for _ in range(_TIMED_BATCHES):
        mechanism(answers, _BATCH)
    return (time.process_time() - started) / (_TIMED_BATCHES * _BATCH)


def cost(selection: Selection) -> Table:
    """Processor time of a whole audit, over that of as many draws with no auditor."""
    draws = selection.draws or 10**7
    rows, ratios = [], []
    # Imports that happen on first use are no part of an audit's cost.
    CATALOGUE["Laplace"].subject.audit(0, max_draws=10_000)
    for subject in selection.among([row.subject for row in CATALOGUE.values()]):
        started = time.process_time()
        spent = sum(
            subject.audit(seed, confidence=0.9, max_draws=draws, stop_early=False).draws
            for seed in selection.seeds_or(1)
        )
        auditing = time.process_time() - started
        sampling = spent * _seconds_per_draw(CATALOGUE[subject.name])
        ratios.append(auditing / sampling)
        rows.append(
            [subject.name, f"{spent:,}", f"{auditing:.2f}", f"{sampling:.2f}", f"{ratios[-1]:.2f}"]
        )
        selection.log(rows[-1])
    return Table(
        "Cost",
        ["Mechanism", "Draws", "Audit (s)", "Sampling alone (s)", "Ratio"],
        rows,
        [Criterion("Geometric mean of the ratios", geometric_mean(ratios or [1]), at_most=3)],
    )


def _peak_megabytes(name: str, seed: int, draws: int) -> float:
    CATALOGUE[name].subject.audit(seed, confidence=0.9, max_draws=draws, stop_early=False)
    # Linux only; getrusage would count the parent's memory too.
    (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e6


def memory(selection: Selection) -> Table:
    """The peak resident memory of a fresh process that runs one audit."""
    draws = selection.draws or 10**7
    seed = selection.seeds_or(1)[0]
    names = CATALOGUE if selection.rows else _MEMORY_ROWS
    rows, peaks, growths = [], [], []
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for subject in selection.among([CATALOGUE[name].subject for name in names]):
            small, large = (
                pool.submit(_peak_megabytes, subject.name, seed, budget).result()
                for budget in (draws, 10 * draws)
            )
            peaks.append(small)
            growths.append(large / small)
            rows.append([subject.name, f"{small:.0f}", f"{large:.0f}"])
            selection.log(rows[-1])
    return Table(
        "Memory",
        ["Mechanism", f"MB at {draws:,} draws", f"MB at {10 * draws:,}"],
        rows,
        [
            Criterion("Largest peak in MB", max(peaks, default=0), at_most=500),
            Criterion(
                "Largest growth at ten times the draws", max(growths, default=1), at_most=1.1
            ),
        ],
    )
