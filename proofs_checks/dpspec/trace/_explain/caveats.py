"""A report's assumptions, limits, notes and warnings."""

from dpspec._registry import loaded
from dpspec.trace._core.accounting.accountant import Spent
from dpspec.trace._core.following.declared import DeclaredCall
from dpspec.trace._core.judge import Judge, TraceTally
from dpspec.trace._core.measurement import Measurement

from . import declarations
from .places import UserLines, listed, place

# Below this share of the claim, the noise could be cut by a fifth or more.
_FAR_BELOW = 0.8

SAMPLERS_ARE_TRUE = (
    "The samplers draw from the distributions that they name, and floats are real numbers."
)
SIDE_CHANNELS = (
    "Leaks through the low bits of floats (audit tests those), time, logs, messages, or files "
    "that the output does not name."
)
ADAPTIVE = (
    "Noisy values choose between branches that add different noise. Each branch is within the "
    "claim, but with delta > 0 they may exceed it together. Add the same kind of noise in every "
    "branch, leave more slack, or state the claim in rho or mu."
)


def assumed(judge: Judge, lines: UserLines) -> list[str]:
    return [SAMPLERS_ARE_TRUE, *declarations.assumed(judge, lines), *_outside_adapters(judge.tally)]


def _outside_adapters(tally: TraceTally) -> list[str]:
    calls = [given for given in tally.steps.values() if isinstance(given, DeclaredCall)]
    said = []
    for adapter in (adapter for adapter, _ in loaded() if not adapter.is_ours):
        used = listed(call.name for call in calls if call.adapter == adapter.library)
        if used or adapter.has_hooks:
            said.append(
                f"The adapter {adapter.source} is not part of dpspec, and was not checked: that "
                f"it is right about {used + ' of ' if used else ''}{adapter.library}."
            )
    return said


def not_covered(tally: TraceTally, sizes_left_out: list[int]) -> list[str]:
    sentences = [
        f"Pairs and paths other than the {tally.pairs:,} tried, of up to {tally.largest:,} rows.",
        SIDE_CHANNELS,
    ]
    if sizes := [f"{size:,}" for size in sizes_left_out]:
        sentences.append(
            f"The code mentions {listed(sizes)}. Datasets of that size were too slow to try. "
            "If it limits the number of rows, give `pairs` two datasets, one on each side of it."
        )
    return sentences


def rare_path(measurement: Measurement) -> list[str]:
    sentences = []
    if measurement.path.is_rare:
        sentences.append(
            "To find this, the trace forced a random draw to an extreme value or to a constant in "
            "the code. Real runs may rarely get there."
        )
    if measurement.path.is_first_call:
        sentences.append(
            "This happens in the first call of a process. Later calls reuse what that one cached."
        )
    return sentences


def slack(spent: Spent) -> list[str]:
    if not 0 < spent.estimate < _FAR_BELOW * spent.allowed:
        return []
    return [
        f"The largest loss found is far below the claim: {spent.estimate / spent.allowed:.0%} of "
        "it. Either there is needless noise, or the domain lacks the worst records."
    ]


def lines_not_run(never_ran: list[tuple[str, int]]) -> list[str]:
    if not never_ran:
        return []
    # A stretch of lines is named by its first.
    starts = [place(f, line) for f, line in never_ran if (f, line - 1) not in never_ran]
    named = listed(f"{start} `{start.source}`" if start.source else str(start) for start in starts)
    return [f"These lines never ran, so they were not checked: {named}."]


def warnings(tally: TraceTally, never_ran: list[tuple[str, int]], lines: UserLines) -> list[str]:
    sentences = lines_not_run(never_ran)
    if still := [site for site in tally.steps if site not in tally.moved]:
        sentences.append(
            f"The value at {lines.named(still)} never depended on the data. Either it is public, "
            "or the domain lacks the records that affect it."
        )
    if tally.failure is not None:
        sentences.append(tally.failures_in_words)
    if tally.out_of_range is not None:
        sentences.append(
            f"On {tally.out_of_range:,} rows a number was too large or too small for its float, "
            "and that pair was left out. Subtract the best score before taking exponentials, and "
            "add up in float64."
        )
    return sentences


def doubt(measurement: Measurement, spent: Spent, lines: UserLines) -> str:
    seen = f"On one pair the steps compose to {spent.unit} = {spent.estimate:.4g}"
    if measurement.uncredited is not None:
        return (
            f"{seen} with no credit for the sampling at {lines.of(measurement.uncredited)}, which "
            "was not recognised as Poisson sampling. That needs neighbours that differ in one "
            "record, and one coin for each record in their order, as in `rng.random(len(data)) < "
            "rate` or dpspec.trace.poisson_sample, from a generator with no seed."
        )
    if measurement.misaligned:
        return (
            f"{seen}, but the draws at {lines.named(measurement.misaligned)} could not be "
            "matched record by record, so that may be too high. Shuffle the rows themselves (as "
            "df.sample and random.shuffle do), or choose them by a fixed rule."
        )
    return f"{seen}, which is too close to the claim to decide. Leave a little slack."
