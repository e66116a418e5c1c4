"""Probabilities of noisy sums from scipy's densities, with none of the tracer's arithmetic."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray

from dpspec.trace._core.accounting.distributions import Distribution

Floats: TypeAlias = NDArray[np.float64]
Order: TypeAlias = tuple[tuple[int, ...], ...]
"""The places of some sums, from the lowest to the highest. Those that tie stand together."""

# In an order, this place stands for the threshold.
THRESHOLD = -1
FAMILIES = ("laplace", "discrete-laplace", "gumbel", "exponential")
# In scales. What lies further out is under 10⁻¹⁷ of the rest.
_REACH = 40
_NODES, _WEIGHTS = legendre.leggauss(16)
# It maps a polynomial's values at the nodes to its integrals from -1 to each node.
_PARTIAL = legendre.legval(
    _NODES, legendre.legint(np.linalg.inv(legendre.legvander(_NODES, len(_NODES) - 1)), lbnd=-1)
)


def standard(family: str) -> Any:
    """Return scipy's distribution for a continuous family."""
    from scipy import stats

    names = {"gumbel": "gumbel_r", "exponential": "expon", "gaussian": "norm"}
    return getattr(stats, names.get(family, family))


class Quadrature:
    """Gauss-Legendre points on panels of `width` scales, which end at every centre and bound.

    For discrete noise the points are the multiples of half its grid, and the integrals are sums.
    """

    def __init__(
        self, laws: Sequence[Distribution], bounds: Sequence[float], width: float = 1.0
    ) -> None:
        marks = sorted({*(law.centre for law in laws), *filter(math.isfinite, bounds)})
        scales = [law.scale for law in laws]
        ends = [marks[0] - _REACH * max(scales), *marks, marks[-1] + _REACH * max(scales)]
        self._step = laws[0].grid / 2
        if self._step:
            self.points = np.arange(ends[0] // self._step, ends[-1] // self._step) * self._step
            self.weights = np.ones(len(self.points))
            return
        edges = np.unique(
            np.concatenate(
                [
                    np.linspace(low, high, 1 + math.ceil((high - low) / (width * min(scales))))
                    for low, high in itertools.pairwise(ends)
                ]
            )
        )
        self._halves = np.diff(edges)[:, None] / 2
        self.points = (edges[:-1, None] + self._halves * (1 + _NODES)).ravel()
        self.weights = (self._halves * _WEIGHTS).ravel()

    def density(self, law: Distribution) -> Floats:
        from scipy import stats

        noise = (self.points - law.centre) * law.sign
        with np.errstate(over="ignore", under="ignore"):
            if law.grid:
                return np.asarray(stats.dlaplace.pmf(noise / law.grid, law.grid / law.scale))
            return np.asarray(standard(law.family).pdf(noise, scale=law.scale))

    def total(self, density: Floats) -> float:
        return float((density * self.weights).sum())

    def beside(self, density: Floats, side: int) -> Floats:
        """Return the mass strictly below each point on side -1, and strictly above on side 1."""
        density = density[::-side]
        if self._step:
            return np.append(0.0, np.cumsum(density)[:-1])[::-side]
        panels = density.reshape(-1, len(_NODES)) * self._halves[::-side]
        before = np.append(0.0, np.cumsum(panels @ _WEIGHTS)[:-1])
        return np.asarray(np.maximum(before[:, None] + panels @ _PARTIAL, 0.0).ravel()[::-side])

    def orders(
        self, laws: Sequence[Distribution], threshold: float
    ) -> Iterator[tuple[Order, Floats]]:
        """Yield each order of the sums and the threshold, with the density of the highest sum.

        No sum may be able to equal the threshold.
        """
        densities, is_low = list(map(self.density, laws)), self.points < threshold

        def extended(order: Order, top: Floats | None) -> Iterator[tuple[Order, Floats]]:
            placed = {place for tied in order for place in tied}
            left = [place for place in range(len(laws)) if place not in placed]
            below = np.ones(len(self.points)) if top is None else self.beside(top, -1)
            if THRESHOLD not in placed:
                yield from extended((*order, (THRESHOLD,)), top)
            elif not left and top is not None:
                yield order, top
            below = below * (is_low != (THRESHOLD in placed))
            for count in range(1, 1 + (len(left) if self._step else 1)):
                for tied in itertools.combinations(left, count):
                    together = math.prod((densities[place] for place in tied), start=below)
                    yield from extended((*order, tied), together)

        return extended((), None)
