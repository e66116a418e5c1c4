"""One audit on the HTML page: its facts, and the pictures of its witness."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from dpspec._reports.pair_words import pair_cells
from dpspec._reports.wording import FLOAT_BITS_ADVICE, bound_words, percent
from dpspec._values.record_source import dataset_source
from dpspec.audit import Report, Witness
from dpspec.audit._report.report import Plot

from . import _charts
from ._markup import Child, facts, tag, versions_words

# An event below this share cannot be seen on a linear scale.
_RARE = 0.02
_LONGEST_DATASET = 20_000


def audit_section(report: Report) -> list[Child]:
    """Return what the page shows under an audit's heading."""
    witness = report.witness or report.closest
    parts: list[Child] = [tag("pre", report.cause)] if report.cause else []
    if witness:
        if not report.witness:
            parts.append(tag("p", "No test refuted the claim. This one came closest."))
        parts.append(facts(_witness_facts(witness, report.confidence)))
        if report.plot and report.plot.bins and witness.draws:
            parts.append(tag("div", *_figures(report, report.plot, witness), class_="figures"))
    return [*parts, facts(_run_facts(report))]


def _inputs(witness: Witness) -> Iterator[tuple[str, Child]]:
    if witness.frame and (cells := pair_cells(witness.first, witness.second)):
        header = tag("tr", *(tag("th", name) for name in cells[0]))
        rows = (tag("tr", *(tag("td", cell) for cell in line)) for line in cells[1:])
        yield "Rows", f"{len(witness.first):,} in the first, {len(witness.second):,} in the second"
        yield "Both inputs", tag("table", header, *rows)
        return
    for name, records in (("First input", witness.first), ("Second input", witness.second)):
        text = dataset_source(records)
        if len(text) > _LONGEST_DATASET:
            text = f"{text[:_LONGEST_DATASET]} … ({len(records):,} in all)"
        yield name, tag("code", text)


def _witness_facts(witness: Witness, confidence: float) -> Iterator[tuple[str, Child]]:
    yield from _inputs(witness)
    yield "Event", tag("code", witness.event.words)
    hits = f"{witness.first_hits:,} times on the first and {witness.second_hits:,} on the second"
    yield "It happened", f"{hits}, in {witness.draws:,} fresh draws on each"
    at_delta = f" at delta = {witness.delta:.3g}" if witness.delta else ""
    bound = f"epsilon ≥ {bound_words(witness.epsilon_lower)}{at_delta}"
    allowed = f"where the claim allows {witness.epsilon:.4g}"
    yield "Bound", f"{bound} with {percent(confidence)} confidence, {allowed}"
    if witness.refutes and witness.event.float_bits:
        yield "Float bits", FLOAT_BITS_ADVICE


def _run_facts(report: Report) -> Iterator[tuple[str, Child]]:
    yield "Claim", f"{report.claim} ({report.relation})"
    yield "Domain", report.domain
    spent = f"{report.draws:,} draws in {report.seconds:.1f} s"
    pairs = f"{report.pairs:,} pair{'s' * (report.pairs != 1)} of length up to {report.largest:,}"
    yield "Tried", f"{pairs}, with {spent}"
    if report.detectable:
        yield "Reach", report.detectable
    yield from (("Note", note) for note in report.notes)
    yield from (("Warning", warning) for warning in report.warnings)
    if report.versions:
        yield "Versions", versions_words(report.versions)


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
        "The errors of guessing “first input” from one output. The claim rules out the shaded "
        "region. Measured points are estimates, and noise alone can put them inside it.",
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
    legend = (tag("span", words, class_=f"key {name}") for name, words in keys.items())
    return tag(
        "figure",
        tag("h2", title),
        tag("p", *legend, class_="legend"),
        picture,
        tag("figcaption", *caption),
    )
