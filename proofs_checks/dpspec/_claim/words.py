"""A curve in one line."""

import math

from .points import Points

_LISTED = 3
# A long curve is known by its point nearest to the δ at which claims are usually quoted.
_USUAL_DELTA = 1e-5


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
