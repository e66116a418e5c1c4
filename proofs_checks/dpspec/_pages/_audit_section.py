"""One audit on the HTML page: its facts, and the pictures of its witness."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from dpspec._files._markup import Child, tag
from dpspec._reports.wording import (
    bound_words,
    dataset_words,
    first_line,
    lower_bound_words,
    tried_words,
)
from dpspec.audit._report.report import (
    FLOAT_BITS_ADVICE,
    NO_VIOLATION,
    Plot,
    Report,
    Witness,
    conclusion_words,
    hits_words,
)

from . import _charts
from ._case import Case, case_of, facts, legend, run_facts
from ._pair_tables import pair_tables

# An event below this share cannot be seen on a linear scale.
_RARE = 0.02
_LONGEST_DATASET = 20_000


def audit_case(document: object) -> Case:
    report = Report.from_json(document)
    figures = {
        "ε at least": bound_words(report.epsilon_lower) * (report.verdict != "could-not-test"),
        "Reach": "" if report.reach is None else f"{report.reach:.2g}",
        "Draws": f"{report.draws:,}",
    }
    return case_of(
        report, _message(report), section=lambda: _section(report), table="Audit", figures=figures
    )


def _message(report: Report) -> str:
    if witness := report.witness:
        bound = lower_bound_words(witness.epsilon_lower, witness.epsilon, witness.delta)
        return f"Claimed {report.claim}, but epsilon is at least {bound}."
    if report.verdict == "none-found":
        return f"No violation of {report.claim} was found in {report.draws:,} draws."
    return first_line(report.cause)


def _section(report: Report) -> list[Child]:
    parts: list[Child] = [tag("pre", report.cause)] if report.cause else []
    if witness := report.witness or report.closest:
        if not report.witness:
            parts.append(tag("p", NO_VIOLATION))
        if witness.frame:
            parts.append(pair_tables(witness.first, witness.second))
        parts.append(facts(_witness_facts(witness, report.confidence)))
        if report.plot and report.plot.bins and witness.draws:
            parts.append(tag("div", *_figures(report, report.plot, witness), class_="figures"))
    run = run_facts(
        report,
        ("Tried", tried_words(report, report.draws, "draw")),
        ("Reach", report.detectable),
        *(("Note", note) for note in report.notes),
        *(("Warning", warning) for warning in report.warnings),
    )
    return [*parts, run]


def _witness_facts(witness: Witness, confidence: float) -> Iterator[tuple[str, Child]]:
    if not witness.frame:
        yield "First input", tag("code", dataset_words(witness.first, _LONGEST_DATASET))
        yield "Second input", tag("code", dataset_words(witness.second, _LONGEST_DATASET))
    yield "Event", tag("code", witness.event.words)
    yield "It happened", hits_words(witness)
    yield "Bound", conclusion_words(witness, confidence)
    if witness.refutes and witness.event.float_bits:
        yield "Float bits", FLOAT_BITS_ADVICE


def _figures(report: Report, plot: Plot, witness: Witness) -> Iterator[Element]:
    total = max(sum(each.first for each in plot.bins), 1)
    first, second = witness.first_hits / witness.draws, witness.second_hits / witness.draws
    if first < _RARE:
        scale, axis = _charts.logarithmic(1 / total), "share of outputs (log scale)"
    else:
        tallest = max(max(each.first, each.second) for each in plot.bins)
        scale, axis = _charts.linear(min(tallest / total, 1)), "share of outputs"
    yield _figure(
        "Both output distributions",
        {"first": "first input", "second": "second input", "event": "the event"},
        _charts.distributions(plot.bins, total, scale, axis),
        tag("code", plot.label),
        f", in {total:,} draws on each input.",
    )
    keys = {"measured": "measured", "claimed": "claimed limit", "witness": "the event"}
    yield _figure(
        "Error trade-off",
        keys,
        _charts.curves(
            plot.claimed,
            plot.measured,
            (second, 1 - first),
            forbidden_corner=(0, 0),
            scale=_charts.linear(1),
            axes=("false positive rate", "false negative rate"),
        ),
        "How often an attacker who sees one output guesses the input wrongly. The claim rules out "
        "the shaded region. Measured points are estimates, and chance alone can put them in it.",
    )
    if first < _RARE:
        rates = np.geomspace(0.01 / witness.draws, 1, 100)
        yield _figure(
            "The same for rare events",
            keys,
            _charts.curves(
                list(zip(rates.tolist(), report.claim.ceiling(rates).tolist(), strict=True)),
                [(rate, 1 - misses) for rate, misses in plot.measured if misses < 1],
                (second, first),
                forbidden_corner=(0, 1),
                scale=_charts.logarithmic(1 / witness.draws),
                axes=("rate on the second input", "rate on the first input"),
            ),
            "On log scales, where a rate of 0 lies on the edge.",
        )


def _figure(title: str, keys: dict[str, str], picture: Element, *caption: Child) -> Element:
    return tag("figure", tag("h2", title), legend(keys), picture, tag("figcaption", *caption))
