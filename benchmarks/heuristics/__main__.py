"""What each of the search's heuristics earns, measured by switching it off."""

import argparse
import copy
import io
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from fnmatch import fnmatch
from functools import partial
from statistics import geometric_mean, median
from typing import NamedTuple

import attrs
import pytest

from benchmarks.criteria import ONE_THREAD
from benchmarks.tables import print_row, print_table

# Before numpy loads, since its thread pool is sized on import.
os.environ.update(ONE_THREAD)

from benchmarks.audit.catalogue import CATALOGUE
from benchmarks.heuristics.switches import SWITCHES, Switch, switched_off, watched
from benchmarks.heuristics.unseen import UNSEEN

_SEEDS = 3
_TESTS = [f"tests/audit/test_{name}.py" for name in ("power", "structured_pairs")]
_DRAWS = {"unseen": 100_000, "published": 1_000_000}
_SUBJECTS = {
    "unseen": UNSEEN,
    "published": [row.subject for row in CATALOGUE.values()],
}
# A domain keeps the records that it has collected, so their heuristics need one that has none.
_UNUSED_DOMAINS = {name: [copy.copy(s.domain) for s in each] for name, each in _SUBJECTS.items()}
# A subject gets its other seeds if the first changes by this factor, and is named if they agree.
_NOTABLE = {"unseen": 2.0, "published": 1.15}
# A miss counts as so many budgets, and a bound as at least this.
_COST_OF_A_MISS, _LEAST_BOUND = 3, 0.01


class Outcome(NamedTuple):
    """`cost` is the draws to a refutation, or on published rows the inverse of the bound."""

    cost: float
    missed: bool
    used: frozenset[str]


def _audit(suite: str, switch: Switch | None, job: tuple[int, int]) -> Outcome:
    row, seed = job
    subject, draws = _SUBJECTS[suite][row], _DRAWS[suite]
    if switch and switch.collects_records:
        subject = attrs.evolve(subject, domain=copy.copy(_UNUSED_DOMAINS[suite][row]))
    with switched_off(switch) if switch else watched() as used:
        if suite == "published":
            report = subject.audit(seed, confidence=0.9, max_draws=draws, stop_early=False)
            cost, missed = 1 / max(report.epsilon_lower, _LEAST_BOUND), False
        else:
            report = subject.audit(seed, max_draws=draws)
            missed = report.verdict != "violation"
            cost = _COST_OF_A_MISS * draws if missed else report.draws
    return Outcome(cost, missed, frozenset(used or ()))


class _FirstFailure:
    name = "none"

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.name = f"`{report.head_line}`"


def _failing_test(switch: Switch) -> str:
    """Name a planted fault of the tests that is lost without the heuristic."""
    failure = _FirstFailure()
    with switched_off(switch), redirect_stdout(io.StringIO()):
        pytest.main(["--exitfirst", "-p", "no:cacheprovider", *_TESTS], plugins=[failure])
    return failure.name


class Suite:
    def __init__(self, name: str, pool: ProcessPoolExecutor) -> None:
        self.name, self._pool = name, pool
        self._rows = range(len(_SUBJECTS[name]))
        self._whole: dict[tuple[int, int], Outcome] = {}

    def _with_all(self, jobs: list[tuple[int, int]]) -> list[Outcome]:
        new = [job for job in jobs if job not in self._whole]
        self._whole.update(
            zip(new, self._pool.map(partial(_audit, self.name, None), new), strict=True)
        )
        return [self._whole[job] for job in jobs]

    def _both(self, switch: Switch, jobs: list[tuple[int, int]]) -> list[tuple[Outcome, Outcome]]:
        whole = dict(zip(jobs, self._with_all(jobs), strict=True))
        collects = switch.collects_records
        changed = [job for job in jobs if collects or switch.name in whole[job].used]
        without = dict(
            zip(changed, self._pool.map(partial(_audit, self.name, switch), changed), strict=True)
        )
        return [(whole[job], without.get(job, whole[job])) for job in jobs]

    def effect(self, switch: Switch) -> tuple[str, bool]:
        """Return what switching off does, in words, and whether any subject clearly suffers."""
        firsts = self._both(switch, [(row, 0) for row in self._rows])
        runs = {row: [first] for row, first in zip(self._rows, firsts, strict=True)}
        notable = _NOTABLE[self.name]
        moved = [row for row in self._rows if not 1 / notable < _ratio(runs[row]) < notable]
        jobs = [(row, seed) for row in moved for seed in range(1, _SEEDS)]
        for (row, _), both in zip(jobs, self._both(switch, jobs), strict=True):
            runs[row].append(both)
        ratios = {_SUBJECTS[self.name][row].name: _ratio(runs[row]) for row in self._rows}
        overall = geometric_mean(ratios.values())
        worse = sorted((n for n in ratios if ratios[n] >= notable), key=lambda n: -ratios[n])
        better = sum(ratio <= 1 / notable for ratio in ratios.values())
        shown = 1 / overall if self.name == "published" else overall
        named = f" (`{worse[0]}`)" if worse else ""
        return f"×{shown:.2f}; {len(worse)} worse{named}, {better} better", len(worse) > better

    def found(self) -> str:
        outcomes = self._with_all([(row, 0) for row in self._rows])
        return f"{sum(not outcome.missed for outcome in outcomes)} of {len(outcomes)}"


def _ratio(runs: list[tuple[Outcome, Outcome]]) -> float:
    return median(without.cost / whole.cost for whole, without in runs)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.heuristics", description=__doc__)
    parser.add_argument("names", nargs="*", default=["*"], help="heuristics, as patterns")
    parser.add_argument("--processes", type=int, default=2)
    options = parser.parse_args()
    chosen = [s for s in SWITCHES if any(fnmatch(s.name, name) for name in options.names)]
    if not chosen:
        parser.error(f"no such heuristic; choose from {', '.join(s.name for s in SWITCHES)}")
    with ProcessPoolExecutor(options.processes) as pool:
        suites = [Suite(name, pool) for name in _SUBJECTS]
        print(f"With every heuristic, {suites[0].found()} unseen faults are found.\n")
        print_table(["Switched off", "Unseen: draws", "Published: bound", "Test that fails"])
        for switch in chosen:
            cells, earns = [], False
            # The later columns are filled only for a heuristic that has earned nothing so far.
            for suite in suites:
                words, earns = ("", True) if earns else suite.effect(switch)
                cells.append(words)
            cells.append("" if earns else pool.submit(_failing_test, switch).result())
            print_row([switch.name, *cells])
    return 0


if __name__ == "__main__":
    sys.exit(main())
