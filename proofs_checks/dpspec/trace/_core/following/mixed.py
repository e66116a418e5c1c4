"""Noise that has gone through an invertible linear map: a cumulative sum, or a covariance.

With independent noise z and the map L, the sum v + Lz is a fixed function of L⁻¹v + z. So it is
charged as that step. Both runs must have the same map.
"""

from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any

import attrs
import numpy as np

from .noise import SAME_SCALE, TWO_SIDED, Array, Noise, Parameter
from .paths import Placement
from .steps import Measured, Mismatch, NoisySum

# Undoing a map that is worse conditioned would lose the shifts in rounding.
_WORST_CONDITION = 1e6


@attrs.frozen(eq=False)
class Mixing:
    """The map `mix` of the noise `source`. Its `entries` tell it from other maps."""

    source: Noise
    entries: Array
    mix: Callable[[Array], Array]
    unmix: Callable[[Array], Array]

    def as_noise(self, values: Array) -> Noise | None:
        source = self.source
        is_exact = values.dtype == source.values.dtype and source.width == values.itemsize
        if source.law not in TWO_SIDED or source.offset.any() or not is_exact:
            return None
        return Noise("derived", values, source.ids, np.ones(()), source.origin, mixing=self)


def cumulated(noise: Noise, axis: int, values: Array) -> Noise | None:
    unmix = partial(np.diff, axis=axis, prepend=0)
    return Mixing(noise, np.array(axis), partial(np.cumsum, axis=axis), unmix).as_noise(values)


def multiplied(noise: Noise, matrix: Array, values: Array) -> Noise | None:
    """Return `noise @ matrix` as noise."""
    if not is_invertible(matrix) or values.shape != noise.values.shape:
        return None
    matrix, inverse = matrix.astype(float), np.linalg.inv(matrix.astype(float))
    return Mixing(noise, matrix, lambda z: z @ matrix, lambda v: v @ inverse).as_noise(values)


def is_invertible(matrix: Array) -> bool:
    is_square = matrix.ndim == 2 and matrix.shape[0] == matrix.shape[1] > 0
    if not is_square or not np.isfinite(matrix).all():
        return False
    return bool(np.linalg.cond(matrix.astype(float)) < _WORST_CONDITION)


@attrs.frozen(eq=False)
class MixedSum:
    """A value plus `factor` times the mixed noise. It is `inner` once the mixing is undone."""

    mixing: Mixing
    factor: Array
    inner: NoisySum

    @property
    def family(self) -> str:
        return self.inner.family

    def against(self, recorded: "MixedSum", result: Any) -> Measured:
        measured = self.inner.against(recorded.inner, result)
        pairs = (recorded.factor, self.factor), (recorded.mixing.entries, self.mixing.entries)
        for old, new in pairs:
            if old.shape != new.shape:
                raise Mismatch("scale-differs", f"shape {old.shape} against {new.shape}")
            if detail := Parameter(old, tolerance=SAME_SCALE).difference(Parameter(new)):
                raise Mismatch("scale-differs", detail)
        return measured

    def placed(self, result: Any, placement: Placement, random: Random) -> Any:
        unmixed = self.mixing.unmix(result / self.factor)
        if placement.target is None:
            wanted = self.inner.placed(unmixed, placement, random)
        else:
            # It is the sums that the code sees, so it is they that go to the target.
            spread = attrs.evolve(
                self.inner,
                value=self.mixing.mix(self.inner.value) * self.factor,
                scale=np.asarray(self.inner.scale * abs(self.factor)),
            )
            return spread.placed(result, placement, random)
        return (self.mixing.mix(wanted) * self.factor).astype(result.dtype)
