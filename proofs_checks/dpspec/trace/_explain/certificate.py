"""A certificate in words: how each step's cost was worked out, and what is assumed."""

from pathlib import Path
from typing import Any

from dpspec._reports.wording import counted, figure
from dpspec.trace._certifying.attempt import Certified
from dpspec.trace._certifying.certificate import Step
from dpspec.trace._core.judge import TraceTally
from dpspec.trace._report.parts import Certificate, CertifiedStep

from .caveats import SIDE_CHANNELS, slack
from .places import listed, place

_NOISES = {"laplace": "Laplace", "discrete-laplace": "discrete Laplace", "gaussian": "Gaussian"}
_MOST_REASONS = 6


def certified_fields(
    certified: Certified, fields: dict[str, Any], tally: TraceTally
) -> dict[str, Any]:
    """Return a report's fields with the certificate. What a pass says of other pairs then goes."""
    fields = fields | {"certified": certified.epsilon, "certificate": _certificate(certified)}
    if fields["verdict"] == "within-claim" and certified.spent.fits:
        fields["not_covered"] = [SIDE_CHANNELS]
        fields["warnings"] = [tally.failures_in_words] if tally.failure else []
        fields["notes"] = slack(certified.spent)
    return fields


def _certificate(certified: Certified) -> Certificate:
    schema, steps = certified.schema, certified.bound.steps
    columns = listed(f"{name} ({getattr(t, '__name__', t)})" for name, t in schema.dtypes.items())
    table = f"The table has the columns {columns}, the default index, and under 2^30 rows."
    if schema.person is not None:
        rows = counted(schema.most_rows, "row")
        table += f" Each row names its person in {schema.person!r}, who has at most {rows}."
    elif schema.replaces and schema.least_size > 1:
        table += f" It has at least {schema.least_size:,}."
    return Certificate(
        delta=certified.delta,
        meets_claim=certified.spent.fits,
        steps=tuple(_step(step, steps) for step in steps),
        assumed=(
            f"{table} {' '.join(certified.assumptions) or 'Nothing is assumed of its values.'}",
            "The libraries do what the rules say, which is tested and not proved.",
            "Public tables and constants are as they were in this run, and only the returned value "
            "is released.",
        ),
    )


def _step(step: Step, steps: tuple[Step, ...]) -> CertifiedStep:
    """A step is named by its innermost line that no other step shares."""
    others = {line for each in steps if each.lines != step.lines for line in each.lines}
    file, line = next((each for each in step.lines if each not in others), step.lines[0])
    reasons = [
        f"{words}, {'line ' if at == file else f'{Path(at).name}:'}{number}"
        for words, (at, number) in step.reasons[-_MOST_REASONS:]
    ]
    if step.law == "choice":
        result = f"the choice costs epsilon = {figure(step.loss)}"
    elif step.law == "threshold":
        result = f"one person's keys are shown with a chance of at most delta = {step.loss:.6g}"
    else:
        subject = "the total moves" if step.size == 1 else "the totals together move"
        unit = "mu" if step.law == "gaussian" else "epsilon"
        result = (
            f"{subject} by {step.shift:,.6g}, and {_NOISES[step.law]} noise of scale "
            f"{step.scale:,.6g} costs {unit} = {figure(step.loss)}"
        )
    derivation = "; ".join([*reasons, f"so {result}"]) if reasons else result
    return CertifiedStep(file=place(file, line).file, line=line, derivation=derivation)
