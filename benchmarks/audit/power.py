"""How tight the auditor's bounds are, and how few draws it needs."""

import math
from statistics import median

from benchmarks.audit.catalogue import CATALOGUE, NAIVE_LAPLACE, SNAPPING
from benchmarks.audit.means import FAULTY_MEANS, PRIVATE_MEANS
from benchmarks.audit.mechanisms import EPSILON
from benchmarks.audit.selection import Selection
from benchmarks.audit.subject import Subject
from benchmarks.criteria import Criterion, Table

# The true epsilon of each is known to be at least 0.15.
_BROKEN = [row.subject for row in CATALOGUE.values() if row.published >= 1.5 * EPSILON]
_ALLOWED_MORE_DRAWS = {"SVT3", "SVT4"}


def tightness(selection: Selection) -> Table:
    """Lower bounds on epsilon at 90%, against DP-Sniper's best published ones."""
    draws = selection.draws or 10**7
    rows, ratios = [], []
    for subject in selection.among([row.subject for row in CATALOGUE.values()]):
        row = CATALOGUE[subject.name]
        bounds = [
            subject.audit(seed, confidence=0.9, max_draws=draws, stop_early=False).epsilon_lower
            for seed in selection.seeds_or(5)
        ]
        ratios.append(median(bounds) / row.published)
        spread = f"{min(bounds):.4f} to {max(bounds):.4f}"
        ours = f"{median(bounds):.4f}"
        rows.append(
            [
                subject.name,
                ours,
                spread,
                f"{row.published}",
                f"{ratios[-1]:.0%}",
                f"{row.at_most:.4g}",
            ]
        )
        selection.log(rows[-1])
    count = len(ratios)
    close = sum(ratio >= 0.9 for ratio in ratios)
    far = sum(ratio < 0.6 for ratio in ratios)
    better = sum(ratio > 1 for ratio in ratios)
    return Table(
        f"Tightness: {draws:,} draws, 90% confidence",
        ["Mechanism", "Median bound", "Range", "DP-Sniper", "Ratio", "True ε at most"],
        rows,
        [
            Criterion("Rows at 90% of DP-Sniper", close, at_least=math.ceil(count * 17 / 20)),
            Criterion("Rows below 60%", far, at_most=0),
            Criterion("Rows above DP-Sniper", better, at_least=count * 6 // 20),
        ],
    )


def _refutations(subject: Subject, seeds: list[int], draws: int) -> tuple[int, list[str]]:
    reports = [subject.audit(seed, confidence=0.95, max_draws=draws) for seed in seeds]
    refuted = sum(report.verdict == "violation" for report in reports)
    spent = median(report.draws for report in reports)
    return refuted, [subject.name, f"{draws:,}", f"{refuted}/{len(seeds)}", f"{spent:,.0f}"]


def small_budget(selection: Selection) -> Table:
    """How often a false claim is refuted at 95% from a million draws."""
    seeds = selection.seeds_or(10)
    rows, missed, flagged = [], 0, 0
    for subject in selection.among([*_BROKEN, *FAULTY_MEANS, *PRIVATE_MEANS]):
        draws = selection.draws or (10**7 if subject.name in _ALLOWED_MORE_DRAWS else 10**6)
        refuted, row = _refutations(subject, seeds, draws)
        private = subject in PRIVATE_MEANS
        flagged += private and refuted > 0
        missed += not private and refuted < 0.9 * len(seeds)
        rows.append([*row, "true" if private else "false"])
        selection.log(rows[-1])
    return Table(
        "Small budgets: 95% confidence",
        ["Mechanism", "Budget", "Refuted", "Median draws spent", "Claim"],
        rows,
        [
            Criterion("False claims refuted in under 9 seeds of 10", missed, at_most=0),
            Criterion("True claims flagged", flagged, at_most=0),
        ],
    )


def float_bits(selection: Selection) -> Table:
    """Lower bounds at 95% when every bit of the output may be looked at."""
    draws = selection.draws or 10**6
    rows, criteria = [], []
    known = {row.subject.name: row for row in (NAIVE_LAPLACE, SNAPPING)}
    for subject in selection.among([row.subject for row in known.values()]):
        bound = median(
            subject.audit(
                seed, confidence=0.95, max_draws=draws, stop_early=False, float_bits=True
            ).epsilon_lower
            for seed in selection.seeds_or(5)
        )
        rows.append([subject.name, f"{bound:.4f}", f"{known[subject.name].published}"])
        selection.log(rows[-1])
        if subject is NAIVE_LAPLACE.subject:
            criteria.append(Criterion("Bound for numpy's Laplace", bound, at_least=7))
        else:
            criteria.append(Criterion("Bound for snapping", bound, at_most=EPSILON))
    return Table(
        f"Float bits: {draws:,} draws, 95% confidence",
        ["Mechanism", "Median bound", "DP-Sniper"],
        rows,
        criteria,
    )
