"""What a verdict takes on trust, what it does not cover, and what else a user should know."""

from collections.abc import Iterable

from dpspec._registry import loaded
from dpspec.trace._core.accounting import Spent
from dpspec.trace._core.following.declared import Call, DeclaredCall
from dpspec.trace._core.following.sites import Site
from dpspec.trace._core.judge import Tally
from dpspec.trace._core.measurement import Measurement

from .places import OwnLines, place

_MOST_NAMED = 5
# Below this share of the claim, the noise could be cut by a fifth or more.
_FAR_BELOW = 0.8

ADAPTIVE = (
    "On one pair each path is within the claim, but noisy values choose between unlike steps, and "
    "with delta > 0 such paths may exceed it together. Take the same kind of step on every path, "
    "leave more slack, or state the claim in rho or mu."
)


def _named(sites: Iterable[Site], lines: OwnLines) -> str:
    return _listed(str(lines.of(site)) for site in sites)


def _listed(texts: Iterable[str]) -> str:
    names = list(dict.fromkeys(texts))
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def assumed(tally: Tally, lines: OwnLines) -> list[str]:
    said = ["The samplers draw from the distributions that they name, and floats are real numbers."]
    declared: dict[tuple[str, str], tuple[Call, list[Site]]] = {}
    for site, given in tally.steps.items():
        if isinstance(given, Call) and given.adapter is None:
            declared.setdefault((given.name, str(given.claim)), (given, []))[1].append(site)
    for call, sites in declared.values():
        claim = ", ".join(f"{k}={v:.6g}" for k, v in call.claim.stated().items() if v)
        said.append(
            f"{call.name} at {_named(sites, lines)} is declared with @step, and was not checked: "
            f"that it meets {call.claim} for inputs {call.sensitivity:g} apart in {call.norm}, and "
            f"reads no other data. To test that, audit({call.name}, pairs([(input, neighbour)]), "
            f"{claim})."
        )
    return said + _outside_adapters(tally)


def _outside_adapters(tally: Tally) -> list[str]:
    calls = [given for given in tally.steps.values() if isinstance(given, DeclaredCall)]
    said = []
    for adapter in (adapter for adapter, _ in loaded() if not adapter.is_ours):
        used = _listed(call.name for call in calls if call.adapter == adapter.library)
        if used or adapter.has_hooks:
            said.append(
                f"The adapter {adapter.source} is not part of dpspec, and was not checked: that "
                f"it is right about {used + ' of ' if used else ''}{adapter.library}."
            )
    return said


def not_covered(tally: Tally, sizes_left_out: list[int]) -> list[str]:
    said = [
        f"Pairs and paths other than the {tally.pairs:,} tried, of up to {tally.largest:,} rows.",
        "Leaks through the low bits of floats (audit tests those), time, logs, messages, or files "
        "that the output does not name.",
    ]
    if sizes := [f"{size:,}" for size in sizes_left_out]:
        said.append(
            f"The code mentions {_listed(sizes)}. Datasets of that size would be too much work, so "
            "if it is a limit on their size, pass a pair on either side of it to `pairs`."
        )
    return said


def rare_path(measurement: Measurement) -> list[str]:
    said = []
    if measurement.script.is_rare:
        said.append(
            "On the path shown, a draw was put far in a tail or at a constant of the code on "
            "purpose. Real runs may seldom go there."
        )
    if measurement.script.is_first_call:
        said.append(
            "This shows in the first call of a process. Later calls reuse what that one has kept."
        )
    return said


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
    named = _listed(f"{start} `{start.source}`" if start.source else str(start) for start in starts)
    return [f"These lines never ran, so they were not checked: {named}."]


def warnings(tally: Tally, never_ran: list[tuple[str, int]], lines: OwnLines) -> list[str]:
    said = lines_not_run(never_ran)
    if still := [site for site in tally.steps if site not in tally.moved]:
        said.append(
            f"The value at {_named(still, lines)} never moved. Either it is public, or the domain "
            "lacks the records that move it."
        )
    if tally.failure is not None:
        said.append(
            f"On {tally.pairs - tally.returned:,} of {tally.pairs:,} pairs both calls raised, "
            f"as in {tally.failure}."
        )
    if tally.out_of_range is not None:
        said.append(
            f"On {tally.out_of_range:,} rows a number was too large or too small for its float, "
            "and that pair was left out. Subtract the best score before taking exponentials, and "
            "add up in float64."
        )
    return said


def doubt(measurement: Measurement, spent: Spent, lines: OwnLines) -> str:
    seen = f"On one pair the steps compose to {spent.unit} = {spent.estimate:.4g}"
    if measurement.uncredited is not None:
        return (
            f"{seen} with no credit for the sampling at {lines.of(measurement.uncredited)}, which "
            "could not be followed. Sampling is credited when one record is added or removed, and "
            "each batch is drawn by dpspec.trace.poisson_sample or `rng.random(len(data)) < rate`, "
            "from a generator with no seed."
        )
    if measurement.misaligned:
        return (
            f"{seen}, but the draws at {_named(measurement.misaligned, lines)} could not be "
            "matched record by record, so that may be too high. Shuffle the rows themselves (as "
            "df.sample and random.shuffle do), or choose them by a fixed rule."
        )
    return f"{seen}, which the accountant cannot tell from the claim. Leave a little slack."
