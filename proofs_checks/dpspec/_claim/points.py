"""Lists of (ε, δ) and of (order, divergence), checked, put in order, and summarised in one line."""

import math
import numbers
import re
from collections.abc import Iterable
from itertools import islice

from dpspec._arguments import real
from dpspec.definitions._errors import InputError, brief

Points = tuple[tuple[float, float], ...]

# The search weighs every point for every event.
MAX_POINTS = 2000
# Stands for the order ∞, which JSON lacks. Divergences rise with the order, so it is claimed too.
_GREATEST_ORDER = 1e9
_COLUMN_NAMES = {
    "epsilon": re.compile("^(eps|ε)"),
    "delta": re.compile("^(delta|δ)"),
    "order": re.compile("^(order|alpha|α)"),
    "divergence": re.compile("^(divergence|rdp|eps|ε)"),
}
_LISTED = 3
# A long curve is known by its point nearest to the δ at which claims are usually quoted.
_USUAL_DELTA = 1e-5


def curve_points(given: object) -> Points:
    """Return the (ε, δ) by rising ε, without those that say nothing: δ = 1 or ε = ∞."""
    pairs = _pairs(given, "curve", ("epsilon", "delta"), "[(1, 1e-3), (2, 1e-6)]")
    for epsilon, delta in pairs:
        if epsilon < 0 or not 0 <= delta <= 1:
            raise InputError(
                f"curve has the point ({epsilon:g}, {delta:g}). Pass (epsilon, delta) in this "
                "order, with epsilon from 0 up and delta from 0 to 1."
            )
    return _least_of_each([(e, d) for e, d in pairs if e < math.inf and d < 1], "curve")


def renyi_points(given: object) -> Points:
    """Return the (order, divergence) by rising order, without the infinite divergences."""
    pairs = _pairs(given, "renyi", ("order", "divergence"), "{2: 0.1, 8: 0.4}")
    for order, divergence in pairs:
        if order <= 1 or divergence < 0:
            raise InputError(
                f"renyi has the point ({order:g}, {divergence:g}). Pass (order, divergence) in "
                "this order, with the order above 1 and the divergence from 0 up."
            )
    finite = [(min(order, _GREATEST_ORDER), d) for order, d in pairs if d < math.inf]
    return _least_of_each(finite, "renyi")


def _least_of_each(pairs: list[tuple[float, float]], name: str) -> Points:
    if not pairs:
        raise InputError(f"{name} has no point that limits the privacy loss. Pass at least one.")
    return tuple(sorted(dict(sorted(pairs, reverse=True)).items()))


def _pairs(
    given: object, name: str, parts: tuple[str, str], example: str
) -> list[tuple[float, float]]:
    remedy = f"Pass pairs ({', '.join(parts)}), such as {example}; `zip` pairs up two lists."
    rows = given
    if hasattr(given, "columns") and hasattr(given, "to_numpy"):
        rows = given.to_numpy()[:, :: -1 if _is_reversed(list(given.columns), parts) else 1]
    elif hasattr(given, "items"):
        rows = given.items()
    if (listed := _listed(rows, MAX_POINTS + 1)) is None:
        raise InputError(f"{name}={brief(given)} is no list of points. {remedy}")
    if len(listed) > MAX_POINTS:
        raise InputError(f"{name} has more than {MAX_POINTS:,} points. Pass fewer.")
    pairs = []
    for row in listed:
        pair = _listed(row, 3)
        if pair is None or len(pair) != 2 or isinstance(row, set | dict):
            raise InputError(f"{name} holds {brief(row)}, which is no pair. {remedy}")
        first, second = (_number(x, f"{name}'s {p}") for x, p in zip(pair, parts, strict=True))
        pairs.append((first, second))
    return pairs


def _is_reversed(columns: list[object], parts: tuple[str, str]) -> bool:
    """Whether a frame's column names put the second part first."""
    names = [str(column).lower() for column in columns]
    first, second = (_COLUMN_NAMES[part] for part in parts)
    return len(names) == 2 and (second.search(names[0]) or first.search(names[1])) is not None


def _listed(value: object, most: int) -> list[object] | None:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        return None
    return list(islice(value, most))


def _number(value: object, name: str) -> float:
    return math.inf if isinstance(value, numbers.Real) and value == math.inf else real(value, name)


def curve_words(points: Points) -> str:
    def words(point: tuple[float, float]) -> str:
        return f"epsilon = {point[0]:.4g} at delta = {point[1]:.3g}"

    if len(points) <= _LISTED:
        return " and ".join(map(words, points))
    usual = min(points, key=lambda point: abs(math.log(point[1] / _USUAL_DELTA + 1e-300)))
    return f"a curve of {len(points):,} points, with {words(usual)}"


def renyi_words(points: Points) -> str:
    def words(point: tuple[float, float]) -> str:
        return f"divergence {point[1]:.4g} at order {point[0]:.6g}"

    if len(points) <= _LISTED:
        return f"Renyi DP with {' and '.join(map(words, points))}"
    usual = min(points, key=lambda point: point[1] - math.log(_USUAL_DELTA) / (point[0] - 1))
    return f"Renyi DP at {len(points):,} orders, with {words(usual)}"
