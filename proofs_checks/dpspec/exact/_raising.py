"""Detecting a mechanism that is private only because it crashes before it uses the data."""

from collections.abc import Iterable, Mapping
from fractions import Fraction

from dpspec.definitions import InputError, Relation

from ._domain import FiniteDomain, Positions
from ._exploration import Exploration
from ._loss import Law
from ._outputs import Raised

# A mechanism that crashes, and returns less often than this, is broken.
_MIN_RETURN_CHANCE = Fraction(1, 10)
# These come from a mistake in the code, and not from an unlucky value as a division by 0 does.
_BUGS = (NameError, AttributeError, TypeError, ImportError, NotImplementedError)


def chance_of_raising(law: Law, kind: type[BaseException] = BaseException) -> Fraction:
    """Return the mass found of the exceptions of this kind."""
    keys = [key for key in law.masses if isinstance(key, Raised) and issubclass(key.kind, kind)]
    return Fraction(sum(law.masses[key] for key in keys), law.scale)


def check_returns(explored: Mapping[Positions, Exploration]) -> None:
    """Refuse a mechanism that crashes, and hardly ever returns on any dataset."""
    crash = next((each for each in _exceptions(explored.values()) if not each.is_meant), None)
    if crash and (returning := _most_returning(explored.values())) < _MIN_RETURN_CHANCE:
        raise InputError(
            f"The mechanism returns with probability at most {float(returning):.3g}, and "
            f"otherwise {crash}, so a proof would only cover the crash. Fix it or, if it "
            "is meant to give up so often, make it return None."
        )


def doubt_from_raising(
    domain: FiniteDomain, explored: Mapping[Positions, Exploration]
) -> str | None:
    """Say so if the code that uses the data was not seen to return.

    The longest lists are what counts, since the code often returns early on short ones.
    """
    longest = [each for dataset, each in explored.items() if len(dataset) == domain.size]
    if not (raised := _exceptions(longest)):
        return None
    crash = next((each for each in raised if not each.is_meant), None)
    shortest = domain.size - (domain.relation is Relation.ADD_REMOVE)
    compared = {each for dataset, each in explored.items() if len(dataset) >= shortest}
    if not any(_returned(each.law()) for each in longest):
        symptom = f"never returns, and {crash or raised[0]}"
    elif crash and _most_returning(longest) < _MIN_RETURN_CHANCE:
        symptom = f"hardly ever returns, and otherwise {crash}"
    elif crash and len({_returned(each.law()) for each in compared} - {frozenset()}) == 1:
        symptom = f"returns nothing that depends on the data, and otherwise {crash}"
    else:
        return None
    return (
        f"On the lists of {domain.size} the mechanism {symptom}, so a proof would only cover the "
        "exception. Fix it, or narrow the domain to what it accepts. If the exception is an "
        "intended result, catch it and return a value."
    )


def doubt_from_bugs(explored: Mapping[Positions, Exploration]) -> str | None:
    """Say so if some path has a mistake in its code. The rest of that path never ran."""
    for raised in _exceptions(explored.values()):
        if not raised.is_meant and issubclass(raised.kind, _BUGS):
            return (
                f"On some path the mechanism {raised}, so the rest of that path was not checked. "
                "Fix that bug first."
            )
    return None


def _exceptions(explorations: Iterable[Exploration]) -> list[Raised]:
    return [o for each in explorations for o in each.outputs.values() if isinstance(o, Raised)]


def _most_returning(explorations: Iterable[Exploration]) -> Fraction:
    return 1 - min(chance_of_raising(each.law()) for each in explorations)


def _returned(law: Law) -> frozenset[tuple[object, Fraction]]:
    """Return the distribution of the output, given that it is no exception."""
    masses = {key: mass for key, mass in law.masses.items() if not isinstance(key, Raised)}
    total = sum(masses.values())
    return frozenset((key, Fraction(mass, total)) for key, mass in masses.items() if mass)
