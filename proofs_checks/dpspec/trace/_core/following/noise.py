"""What is known of random numbers: what sets their law, and their way from a draw to a sum."""

from collections.abc import Callable, Iterable
from typing import Any, Literal

import attrs
import numpy as np
from numpy.typing import NDArray

from .sites import Site

Array = NDArray[Any]
Law = Literal[
    "laplace",
    "discrete-laplace",
    "gaussian",
    "discrete-gaussian",
    "gumbel",
    "exponential",
    "geometric",
    "uniform",
    "derived",
]

# Added to a value, these protect it. The others do so only in a difference of two, or not at all.
TWO_SIDED: tuple[Law, ...] = ("laplace", "discrete-laplace", "gaussian", "discrete-gaussian")
# These protect a value only if the sum is then compared, as in a noisy maximum.
SKEWED: tuple[Law, ...] = ("gumbel", "exponential")
ON_INTEGERS: tuple[Law, ...] = ("discrete-laplace", "discrete-gaussian", "geometric")
_DIFFERENCES: dict[Law, Law] = {"exponential": "laplace", "geometric": "discrete-laplace"}
# The id of an entry that holds no noise.
NO_NOISE = 0
SAME_SCALE = 1e-9
_DOUBLE_BYTES = 8


@attrs.frozen(eq=False)
class Parameter:
    """One argument of a sampler. Two agree if they differ by at most the share `tolerance`.

    Both runs are given the same random bits. So two laws that differ only rarely give the same draw
    on the paths that are tried, and the output does not show that the data set them.
    """

    values: Array
    is_population: bool = False
    """It says what is drawn from. That may depend on the data, if noise is added afterwards."""
    tolerance: float = 0.0

    def difference(self, other: "Parameter") -> str | None:
        """Return two entries that differ, in words. A longer array may repeat the same ones."""
        ones, others = self.values, other.values
        if ones.shape != others.shape:
            if not (ones.size and others.size):
                return None
            ones, others = np.unique(ones), np.unique(others)
        if ones.shape != others.shape:
            return f"{ones.size} values against {others.size}"
        differs = np.asarray((ones != others) & ((ones == ones) | (others == others)))
        if self.tolerance and differs.any():
            differs &= ~np.isclose(ones, others, self.tolerance, 0)
        return f"{ones[differs][0]} against {others[differs][0]}" if differs.any() else None


def parameters_of(arrays: Iterable[Array | None], *, is_population: bool) -> list[Parameter]:
    """Return the arguments that are numbers. They are copied, since the code may edit them."""
    return [Parameter(each.copy(), is_population) for each in arrays if each is not None]


@attrs.frozen(eq=False)
class Noise:
    """Entry by entry, `values` = `offset` + `scale` · z, for a standard z of the `law`.

    Every number drawn in a run has an id, and each array of `ids` names one draw behind each
    entry. If `grid` is not 0, the noise is a multiple of it. `origin` is the last site at which
    nothing but a 0 was added: on other data, that may turn out to be where the value comes in.
    """

    law: Law
    values: Array
    ids: tuple[Array, ...]
    scale: Array
    origin: Site
    offset: Array = attrs.field(factory=lambda: np.zeros(()))
    grid: Array = attrs.field(factory=lambda: np.zeros(()))
    width: int = _DOUBLE_BYTES
    """The bytes of the narrowest float that has held it."""
    formula: Any = None
    """How z was made by hand from the draws: see `formulas`."""
    mixing: Any = None
    """The linear map that z has gone through: see `mixed`. Its law is then "derived"."""

    def __attrs_post_init__(self) -> None:
        if self.values.dtype.kind == "f" and self.values.itemsize < self.width:
            object.__setattr__(self, "width", self.values.itemsize)

    @classmethod
    def stacked(cls, parts: "list[Noise | None]", values: Array) -> "Noise | None":
        """Return single numbers of one law as the vector `values`."""
        alike = [part for part in parts if part is not None]
        if len(alike) < len(parts) or len({part.kind for part in alike}) != 1:
            return None
        if alike[0].mixing is not None or not np.array_equal(
            [part.values for part in alike], values
        ):
            return None
        ids = tuple(map(np.array, zip(*(part.ids for part in alike), strict=True)))
        scale, offset, grid = np.array([(part.scale, part.offset, part.grid) for part in alike]).T
        width = min(part.width for part in alike)
        first = alike[0]
        return cls(first.law, values, ids, scale, first.origin, offset, grid, width, first.formula)

    @property
    def kind(self) -> tuple[Law, int, str]:
        """Noises of one kind may stand in one array."""
        return self.law, len(self.ids), repr(self.formula)

    def rearranged(self, move: Callable[[Array], Any], values: Array) -> "Noise":
        """Return the noise after `move`, which picks, repeats or reorders entries."""

        def moved(part: Array) -> Array:
            if part.ndim == 0:
                return part
            return np.asarray(move(np.broadcast_to(part, self.values.shape)))

        return attrs.evolve(
            self,
            values=values,
            ids=tuple(np.asarray(move(ids)) for ids in self.ids),
            scale=moved(self.scale),
            offset=moved(self.offset),
            grid=moved(self.grid),
        )

    def spread(self, values: Array) -> "Noise":
        """Return the noise broadcast to the shape of `values`."""
        if values.shape == self.values.shape:
            return self if values is self.values else attrs.evolve(self, values=values)
        return self.rearranged(lambda part: np.broadcast_to(part, values.shape), values)

    def times(self, factor: Array | float, values: Array) -> "Noise":
        return attrs.evolve(
            self.spread(values),
            scale=np.asarray(self.scale * factor),
            offset=np.asarray(self.offset * factor if self.offset.any() else self.offset),
            grid=np.asarray(self.grid * np.abs(factor) if self.grid.any() else self.grid),
        )

    def plus(self, value: Array, values: Array) -> "Noise":
        return attrs.evolve(self.spread(values), offset=np.asarray(self.offset + value))

    def rounded(self, values: Array) -> "Noise | None":
        """Return the noise rounded to integers, which commutes with adding an integer."""
        if self.is_integral():
            return attrs.evolve(self, values=values)
        if self.law not in TWO_SIDED or self.grid.any():
            return None
        return attrs.evolve(self, values=values, grid=np.ones(()))

    def is_integral(self) -> bool:
        return bool(self.grid.all() and not (self.grid % 1).any() and not (self.offset % 1).any())

    def joined(self, other: "Noise", values: Array) -> "Noise | None":
        """Return the sum of two independent noises, if its law is one that is followed."""
        first, second = self.spread(values), other.spread(values)
        both = attrs.evolve(
            first,
            ids=first.ids + second.ids,
            offset=np.asarray(first.offset + second.offset),
            width=min(first.width, second.width),
            formula=None,
        )
        if self.law != other.law or (first.grid != second.grid).any():
            return None
        if self.law == "gaussian" and not first.grid.any():
            return attrs.evolve(both, scale=np.asarray(np.hypot(first.scale, second.scale)))
        if self.law in _DIFFERENCES and np.allclose(first.scale, -second.scale, SAME_SCALE, 0):
            return attrs.evolve(both, law=_DIFFERENCES[self.law])
        return None


def recognised(values: Array, candidates: list[Noise]) -> Noise | None:
    """Return `values` as noise, if each is 0 or is exactly an entry of one of the candidates.

    This finds noise again in a container that carries no mark. A continuous draw has some 53
    random bits, so no other number equals it.
    """
    if values.dtype != np.float64 or not values.any():
        return None
    sample = values.flat[np.flatnonzero(values)[0]]
    continuous = [n for n in candidates if n.values.dtype == np.float64 and not n.grid.any()]
    first = next((n for n in reversed(continuous) if (n.values == sample).any()), None)
    if first is None:
        return None
    alike = [n for n in continuous if n.kind == first.kind]

    def pooled(part: Callable[[Noise], Array]) -> Array:
        parts = [np.broadcast_to(part(n), n.values.shape).ravel() for n in alike]
        return np.concatenate([np.zeros(1, parts[0].dtype), *parts])

    pool = pooled(lambda n: n.values)
    order = np.argsort(pool, kind="stable")
    found = order[np.minimum(np.searchsorted(pool[order], values), len(pool) - 1)]
    if (pool[found] != values).any():
        return None
    ids = tuple(np.asarray(pooled(lambda n, i=i: n.ids[i])[found]) for i in range(len(first.ids)))  # type: ignore[misc]
    scale, offset = pooled(lambda n: n.scale)[found], pooled(lambda n: n.offset)[found]
    return attrs.evolve(
        first,
        values=values.copy(),
        ids=ids,
        scale=np.asarray(scale),
        offset=np.asarray(offset),
        grid=np.zeros(()),
    )
