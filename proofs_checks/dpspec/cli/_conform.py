"""`dpspec conform`."""

import textwrap
from collections import Counter
from pathlib import Path
from typing import Any

import click

from dpspec._files._outputs import files_of_command
from dpspec._pages import ReportFiles
from dpspec._provenance import stamp, texts_without_folders
from dpspec.conformance._laws.testing import DRAWS, FEWEST_DRAWS, MOST_DRAWS
from dpspec.conformance._outcome import ConformReport, OperationOutcome
from dpspec.conformance._runner import ConformPlan, conform, operations_named
from dpspec.conformance._vectors import SHIPPED, VERSION, load_vectors, vector_files
from dpspec.protocol._client import Client

from ._options import report_options
from ._terminal import print_json, progress, say

_EXIT_STATUS = {"passed": 0, "failed": 1, "could-not-test": 2}
_COLOURS = {"passed": "green", "failed": "red", "skipped": "yellow"}
_MOST_LISTED_MISTAKES = 3
_INDENT = " " * 9
_WIDTH = 90


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("port", nargs=-1, required=True, metavar="-- COMMAND...")
@click.option("--op", "ops", multiple=True, metavar="NAME", help="Test only these operations.")
@click.option(
    "--require-all",
    is_flag=True,
    help="Let the port skip no operation of the version in --spec, or else of version 1.",
)
@click.option(
    "--spec",
    "version",
    type=click.IntRange(1, VERSION),
    metavar="VERSION",
    help=f"The version of SPEC.md to test, at most {VERSION}. [default: what the port declares]",
)
@click.option(
    "--examples",
    type=click.IntRange(min=0),
    default=100,
    show_default=True,
    help="Generated cases for each operation, after its vectors.",
)
@click.option(
    "--draws",
    type=click.IntRange(FEWEST_DRAWS, MOST_DRAWS),
    default=DRAWS,
    show_default=True,
    help="Outputs at each setting of a sampler that draws its own coins.",
)
@click.option("--seed", type=int, default=0, show_default=True, help="Fixes the generated cases.")
@click.option(
    "--timeout",
    type=float,
    default=15,
    show_default=True,
    help="Seconds allowed for each reply, starting the port included.",
)
@click.option(
    "--vectors",
    type=click.Path(path_type=Path),
    help="A vector file, or a folder of them, in place of the shipped ones.",
)
@report_options
def command(
    port: tuple[str, ...],
    ops: tuple[str, ...],
    timeout: float,
    vectors: Path | None,
    as_json: bool,
    report_files: ReportFiles,
    **settings: Any,
) -> int:
    """Test a port, which COMMAND starts, against the vectors and then against the reference.

    Exits 0 if all that was tested passed, 1 if a case failed, and 2 if the port could not be
    tested. Try: dpspec conform -- dpspec serve
    """
    required = operations_named(ops) or None
    report_files.check(inputs=[*vector_files(vectors or SHIPPED), *files_of_command(port, Path())])
    plan = ConformPlan(vectors=load_vectors(vectors or SHIPPED), required=required, **settings)
    with Client(port, timeout=timeout) as client, progress() as report:
        outcome = conform(client, port, plan, starting=report)
    document = texts_without_folders(outcome.to_json()) | stamp(Path())
    if as_json:
        print_json(document)
    else:
        _print_outcome(outcome)
        if outcome.version < VERSION and not (required or plan.version):
            say(
                f"That is version {outcome.version} of SPEC.md. For its later operations, "
                f"pass --spec {VERSION}."
            )
    report_files.write(document)
    return _EXIT_STATUS[outcome.verdict]


def _print_outcome(outcome: ConformReport) -> None:
    width = max(len(operation.name) for operation in outcome.operations)
    for operation in outcome.operations:
        say(f"{operation.status:9}", colour=_COLOURS[operation.status], end="")
        counts = f"{operation.passed:4} passed"
        if operation.failed:
            counts += f", {operation.failed} failed"
        say(f"{operation.name:{width}} {' ' + operation.reason if operation.reason else counts}")
        for detail in _details(operation):
            say(textwrap.indent(detail, _INDENT))
    statuses = Counter[str](op.status for op in outcome.operations)
    totals = outcome.to_json()
    say("\nOperations: " + ", ".join(f"{statuses[status]} {status}" for status in _COLOURS) + ".")
    say("Cases: " + ", ".join(f"{totals[status]} {status}" for status in _COLOURS) + ".")
    if outcome.cause:
        say(f"Could not test. {outcome.cause}", colour="red")
    elif outcome.verdict == "passed":
        partial = " Skipped operations were not tested." if statuses["skipped"] else ""
        laws = " Laws were tested statistically." * any(op.law for op in outcome.operations)
        say(f"The port agrees with the reference on every case tried.{laws}{partial}")


def _details(operation: OperationOutcome) -> list[str]:
    law = textwrap.wrap(str(operation.law or ""), _WIDTH)
    if operation.failure is None:
        return law
    failure = operation.failure.to_json()
    fields = ("vector", "request", "expected", "got", "stderr")
    return [
        failure["message"],
        *(f"{field + ':':9} {failure[field]}" for field in fields if failure[field]),
        *(f"suspect:  {mistake}" for mistake in operation.mistakes[:_MOST_LISTED_MISTAKES]),
        *law,
    ]
