"""`dpspec audit`, `trace` and `replay`: running the tasks of a file, and reporting."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs
import click

from dpspec._pages import OUTCOMES, ReportFiles
from dpspec._reports.record import BaseReport
from dpspec._tasks.reader import chosen, read_audits
from dpspec._tasks.saved import read_replays
from dpspec._tasks.source import Source
from dpspec._tasks.supervisor import Interruptions, counting_interruptions, supervise
from dpspec._tasks.tasks import Task

from ._options import report_options, together
from ._terminal import print_json, progress, say, warn

_COLOURS = {"failure": "red", "error": "yellow", "passed": "green"}

# These override every audit's own options, and arrive under `audit`'s names.
_budget_options = together(
    click.option("--max-seconds", type=float, help="The most time for each audit."),
    click.option("--max-draws", type=float, metavar="N", help="The most draws for each audit."),
    click.option("--workers", type=int, help="How many processes draw outputs."),
    click.option("--scheduler", metavar="ADDRESS", help="Draw on this Dask cluster."),
    click.option("--seed", type=int, help="Fixes the auditor's choices, not the mechanism's."),
)


@click.command()
@click.argument("file", metavar="FILE.toml", type=click.Path(path_type=Path))
@click.argument("names", nargs=-1, metavar="[NAME]...")
@_budget_options
@report_options
def audit(
    file: Path, names: tuple[str, ...], as_json: bool, report_files: ReportFiles, **overrides: Any
) -> int:
    """Search for a violation of each claim in the file, or of those named.

    This runs the code that the file names. Exits 1 if a claim is refuted, else 2 if one could not
    be tested.
    """
    tasks = _selected(read_audits(file), names, file, report_files)
    return _run_all(tasks, overrides, report_files, as_json=as_json)


@click.command()
@click.argument("file", metavar="FILE.toml", type=click.Path(path_type=Path))
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--max-seconds", type=float, help="The most time for each trace.")
@click.option("--seed", type=int, help="Fixes the pairs, and the noise that the trace draws.")
@report_options
def trace(
    file: Path, names: tuple[str, ...], as_json: bool, report_files: ReportFiles, **overrides: Any
) -> int:
    """Measure the privacy loss of each mechanism in an audit file, or of those named.

    This runs the code that the file names. Exits 1 if one is overspent or uncovered, else 2 if one
    could not be traced.
    """
    from dpspec._tasks.traces import read_traces  # Audits and replays load no tracer.

    tasks = _selected(read_traces(file), names, file, report_files)
    return _run_all(tasks, overrides, report_files, as_json=as_json)


@click.command()
@click.argument("file", metavar="REPORT.json", type=click.Path(path_type=Path))
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--mechanism", metavar="FILE.py:NAME", help="Replay on this function instead.")
@click.option("--extract", metavar="FILE.py:NAME", help="With --mechanism: its extractor.")
@click.option(
    "--folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Where the audit file's folder is now, if its code is not found.",
)
@_budget_options
@report_options
def replay(
    file: Path,
    names: tuple[str, ...],
    mechanism: str | None,
    extract: str | None,
    folder: Path | None,
    as_json: bool,
    report_files: ReportFiles,
    **overrides: Any,
) -> int:
    """Test each witness in a saved report, or those named, on fresh draws.

    This runs the code that the report names, and first says on stderr what that is. Exits 1 if a
    witness still refutes its claim, else 2 if one could not be tested.
    """
    if extract and not mechanism:
        raise click.UsageError("--extract goes with --mechanism. Pass both, or neither.")
    other = (
        Source(mechanism=mechanism, extract=extract).placed_in(folder or Path())
        if mechanism
        else None
    )
    tasks = read_replays(file, names, other, folder)
    report_files.check(inputs=[path for task in tasks for path in task.source.files()])
    for task in tasks:
        warn(f"Replaying {task.name!r} will run {task.source.what_runs()}.")
    return _run_all(tasks, overrides, report_files, as_json=as_json)


def _selected(
    tasks: Sequence[Task], names: Sequence[str], file: Path, files: ReportFiles
) -> list[Task]:
    """Return the named tasks of an audit file, or all. No report may replace the code of any."""
    files.check(inputs=[path for task in tasks for path in task.source.files()])
    return [tasks[at] for at in chosen([task.name for task in tasks], names, file)]


def _run_all(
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
