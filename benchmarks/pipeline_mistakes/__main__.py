"""Trace each pipeline and its mended twin, and count the verdicts and the lines named."""

import argparse
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import median
from typing import Any

import attrs

from benchmarks.criteria import Criterion, Table

from . import budgets, frames, gaussian, models, scripts, selection
from .case import Case, Line, costliest, line_of, pointed_at

CASES = {
    case.name: case
    for theme in (frames, budgets, gaussian, models, selection, scripts)
    for case in vars(theme).values()
    if isinstance(case, Case)
}
COLUMNS = [
    *("Mistake", "Claim", "Expected", "Verdict", "Spent", "Marked", "Named", "Right line"),
    *("Twin", "Twin spent", "Twin pairs", "Twin CPU s"),
]


@attrs.frozen
class Result:
    case: Case
    mistake: Any
    twin: Any
    seconds: float

    def row(self) -> list[str]:
        case, mistake = self.case, self.mistake
        loosely = "on the way" if case.is_on_the_way_in(mistake) else "NO"
        return [
            case.name,
            ", ".join(f"{unit} {value:g}" for unit, value in case.claim.items()),
            case.expected,
            mistake.verdict,
            spent(mistake),
            numbers(case.marked()),
            named(mistake),
            "yes" if case.is_named_by(mistake) else loosely,
            self.twin.verdict,
            spent(self.twin),
            f"{self.twin.pairs:,}",
            f"{self.seconds:.1f}",
        ]


def numbers(lines: set[Line]) -> str:
    return " ".join(str(number) for _, number in sorted(lines))


def spent(report: Any) -> str:
    return f"{report.spent:.4g}" if report.verdict in ("within-claim", "overspent") else ""


def named(report: Any) -> str:
    if report.verdict == "uncovered":
        return f"{numbers({line_of(report.findings[0])})} ({report.findings[0].kind})"
    if report.verdict == "overspent":
        pointer = pointed_at(report)
        advice = f", points at {numbers({pointer})}" if pointer else ""
        return f"costliest {numbers(costliest(report))}{advice}"
    return ""


def run(case: Case, seed: int, print_reports: bool) -> Result:
    started = time.process_time()
    twin = case.trace(mended=True, seed=seed)
    seconds = time.process_time() - started
    mistake = case.trace(mended=False, seed=seed)
    print(f"{case.name}: {mistake.verdict}; mended, {twin.verdict}", file=sys.stderr)
    if print_reports:
        print(f"### {case.name}", mistake, f"### {case.name}, mended", twin, "", sep="\n\n")
    return Result(case, mistake, twin, seconds)


def table(results: list[Result]) -> Table:
    mistakes = [result.mistake.verdict for result in results]
    twins = [result.twin.verdict for result in results]
    right = sum(result.case.is_named_by(result.mistake) for result in results)
    on_the_way = sum(result.case.is_on_the_way_in(result.mistake) for result in results)
    nine_in_ten = 9 * len(results) / 10
    return Table(
        f"{len(results)} pipelines with one mistake each",
        COLUMNS,
        [result.row() for result in results],
        [
            Criterion("Mistakes that pass", mistakes.count("within-claim"), at_most=0),
            Criterion("Mistakes with the right line", right, at_least=nine_in_ten),
            Criterion("The same, or on the first finding's way", on_the_way, at_least=nine_in_ten),
            Criterion("Twins that are overspent", twins.count("overspent"), at_most=0),
            Criterion("Twins that pass", twins.count("within-claim"), at_least=len(twins)),
        ],
    )


def slowed(name: str, seed: int, sleep: float) -> list[str]:
    report = CASES[name].trace(mended=False, seed=seed, sleep=sleep)
    return [name, report.verdict, f"{report.pairs:,}", f"{report.seconds:.0f}"]


def slowed_table(names: list[str], seed: int, sleep: float) -> Table:
    """They mostly sleep, so all run at once."""
    with ProcessPoolExecutor(len(names)) as pool:
        rows = list(pool.map(partial(slowed, seed=seed, sleep=sleep), names))
    passes = sum(verdict == "within-claim" for _, verdict, *_ in rows)
    return Table(
        f"The mistakes, with a sleep of {sleep:g} s in each call",
        ["Mistake", "Verdict", "Pairs", "Seconds"],
        rows,
        [Criterion("Mistakes that pass", passes, at_most=0)],
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CASE", help="the default is every case")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--reports", action="store_true", help="print each report in full")
    parser.add_argument("--sleep", type=float, help="slow each call of the mistakes by so long")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in CASES]:
        parser.error(f"no case is named {', '.join(unknown)}. Choose from {', '.join(CASES)}.")
    names = arguments.names or list(CASES)
    if arguments.sleep:
        return 0 if slowed_table(names, arguments.seed, arguments.sleep).show() else 1
    results = [run(CASES[name], arguments.seed, arguments.reports) for name in names]
    is_met = table(results).show()
    print(
        f"A twin's trace takes {median(each.seconds for each in results):.2f} CPU s at the median."
    )
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
