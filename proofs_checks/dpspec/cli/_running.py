"""What `dpspec audit`, `replay` and `trace` share: running tasks, and reporting."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs
import click

from dpspec._pages import OUTCOMES, ReportFiles
from dpspec._reports.record import BaseReport
from dpspec._tasks.reader import chosen
from dpspec._tasks.supervisor import Interruptions, counting_interruptions, supervise
from dpspec._tasks.tasks import Task

from ._options import together
from ._terminal import print_json, progress, say

_COLOURS = {"failure": "red", "error": "yellow", "passed": "green"}


# These override every audit's own options, and arrive under `audit`'s names.
budget_options = together(
    click.option("--max-seconds", type=float, help="The most time for each audit."),
    click.option("--max-draws", type=float, metavar="N", help="The most draws for each audit."),
    click.option("--workers", type=int, help="How many processes draw outputs."),
    click.option("--scheduler", metavar="ADDRESS", help="Draw on this Dask cluster."),
    click.option("--seed", type=int, help="Fixes the auditor's choices, not the mechanism's."),
)


def selected(
    tasks: Sequence[Task], names: Sequence[str], file: Path, files: ReportFiles
) -> list[Task]:
    """Return the named tasks of an audit file, or all. No report may replace the code of any."""
    files.check(inputs=[path for task in tasks for path in task.source.files()])
    return [tasks[at] for at in chosen([task.name for task in tasks], names, file)]


def run_all(
    tasks: Sequence[Task], overrides: dict[str, Any], files: ReportFiles, *, as_json: bool
) -> int:
    """Run the tasks in turn, print and write their reports, and return the exit status."""
    given = {key: value for key, value in overrides.items() if value is not None}
    tasks = [attrs.evolve(task, options=attrs.evolve(task.options, **given)) for task in tasks]
    reports = []
    with counting_interruptions() as interruptions:
        for task in tasks:
            reports.append(_run(task, interruptions))
            if not as_json:
                _print(reports[-1])
        bodies = [
            report.to_json() | {"source": task.source.to_json(files.json)}
            for task, report in zip(tasks, reports, strict=True)
        ]
        kind = tasks[0].kind
        document = {"format": 1, "kind": kind, f"{kind}s": bodies}
        verdicts = Counter(report.verdict for report in reports)
        try:
            files.write(document)
        finally:
            if as_json:
                print_json(document)
    if not as_json and len(reports) > 1:
        say(", ".join(f"{count} {verdict}" for verdict, count in verdicts.items()) + ".")
    outcomes = {OUTCOMES[verdict] for verdict in verdicts}
    return 1 if "failure" in outcomes else 2 if "error" in outcomes else 0


def _run(task: Task, interruptions: Interruptions) -> BaseReport:
    if interruptions.count:
        return task.untested("Interrupted before it began.", {}, interrupted=True)
    if obstacle := task.obstacle():
        return task.untested(obstacle, {}, interrupted=False)
    name = task.name
    with progress() as show:
        show(f"{name}: {'tracing' if task.kind == 'trace' else 'loading'}")
        outcome = supervise(
            task,
            task.time_limit,
            lambda now: show(f"{name}: {now['phase']}, {now['draws']:,} draws", now["fraction"]),
            interruptions,
        )
    if outcome.report is not None:
        return task.report(outcome.report)
    cause = outcome.failure or ""
    return task.untested(cause, outcome.progress, interrupted=interruptions.count > 0)


def _print(report: BaseReport) -> None:
    headline, _, details = str(report).partition("\n")
    say(headline, colour=_COLOURS[OUTCOMES[report.verdict]])
    say(f"{details}\n" if details else "")
