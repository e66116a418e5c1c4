"""What a verdict takes on trust, what it does not cover, and what else a user should know."""

from collections.abc import Iterable

from dpspec.trace._accounting import Spent
from dpspec.trace._following.declared import Call
from dpspec.trace._following.sites import Site
from dpspec.trace._measuring.measurement import Measurement
from dpspec.trace._search import Search, Tally

from .places import OwnLines

_MOST_NAMED = 5
# Below this share of the claim, the noise could be cut by a fifth or more.
_FAR_BELOW = 0.8
_FEW_PAIRS = 30


def _named(sites: Iterable[Site], lines: OwnLines) -> str:
    names = list(dict.fromkeys(str(lines.of(site)) for site in sites))
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def assumed(tally: Tally, lines: OwnLines) -> list[str]:
    said = ["The samplers draw from the distributions that they name, and floats are real numbers."]
    declared: dict[tuple[str, str], tuple[Call, list[Site]]] = {}
    for site, given in tally.steps.items():
        if isinstance(given, Call):
            declared.setdefault((given.name, str(given.claim)), (given, []))[1].append(site)
    for call, sites in declared.values():
        claim = ", ".join(f"{k}={v:.6g}" for k, v in call.claim.stated().items() if v)
        said.append(
            f"{call.name} at {_named(sites, lines)} is declared with @step, and was not checked: "
            f"that it meets {call.claim} for inputs {call.sensitivity:g} apart in {call.norm}, and "
            f"reads no other data. To test that, audit({call.name}, pairs([(input, neighbour)]), "
            f"{claim})."
        )
    return said


def not_covered(tally: Tally, is_pure: bool, lines: OwnLines) -> list[str]:
    said = [
        f"Pairs and paths other than the {tally.pairs:,} tried, of up to "
        f"{tally.largest:,} rows: a branch that none of them took is not seen.",
        "Leaks through the low bits of floats (audit tests those), time, logs, files, messages, "
        "or what the code keeps from an earlier call.",
    ]
    if not is_pure:
        said.append(
            "Where shifts or scales depend on earlier noisy values, the figure is for the paths "
            "tried."
        )
    if others := [site for site in tally.played_back if site not in tally.steps]:
        said.append(
            f"The draws at {_named(others, lines)} are not noise, and were given to both datasets "
            "alike. If their distribution depends slightly on the data, that may not have shown."
        )
    return said


def rare_path(measurement: Measurement) -> list[str]:
    said = (
        "On the path shown, the noise was put far in a tail on purpose. Real runs seldom go there."
    )
    return [said] if measurement.script.tail else []


def slack(spent: Spent) -> list[str]:
    if not 0 < spent.estimate < _FAR_BELOW * spent.allowed:
        return []
    return [
        f"The largest loss found is far below the claim: {spent.estimate / spent.allowed:.0%} of "
        "it. Either there is needless noise, or the domain lacks the worst records."
    ]


def warnings(search: Search, lines: OwnLines) -> list[str]:
    tally, said = search.tally, []
    if not tally.moved:
        said.append(
            "No noisy value moved on any pair, so the data had no effect at all. Check that the "
            "domain has records that the code keeps."
        )
    elif still := [site for site in tally.steps if site not in tally.moved]:
        said.append(
            f"The value at {_named(still, lines)} never moved. Either it is public, or the domain "
            "lacks the records that move it."
        )
    if tally.failure is not None:
        said.append(
            f"On {tally.pairs - tally.returned:,} of {tally.pairs:,} pairs both calls raised, "
            f"as in {tally.failure}."
        )
    if not search.has_ended and tally.pairs < _FEW_PAIRS:
        said.append(f"Time ran out after {tally.pairs} pairs. Raise max_seconds to try more.")
    return said


def doubt(search: Search, spent: Spent, lines: OwnLines) -> str:
    assert search.doubtful is not None
    measurement = search.doubtful.measurement
    seen = f"On one pair the steps compose to {spent.unit} = {spent.estimate:.4g}"
    if measurement.uncredited is not None:
        return (
            f"{seen} with no credit for the sampling at {lines.of(measurement.uncredited)}, which "
            "could not be followed. Sampling is credited when one record is added or removed, and "
            "each batch is drawn by dpspec.trace.poisson_sample or `rng.random(len(data)) < rate`."
        )
    if measurement.misaligned:
        return (
            f"{seen}, but the draws at {_named(measurement.misaligned, lines)} could not be "
            "matched record by record, so that may be too high. Shuffle the rows themselves (as "
            "df.sample and random.shuffle do), or choose them by a fixed rule."
        )
    return f"{seen}, which the accountant cannot tell from the claim. Leave a little slack."
