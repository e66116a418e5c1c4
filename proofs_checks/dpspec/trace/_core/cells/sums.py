"""The noisy sums that two runs share, and calling the code with other values for them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from dpspec.trace._core.accounting.distributions import Distribution
from dpspec.trace._core.calls import Caller
from dpspec.trace._core.following.noise import Array
from dpspec.trace._core.following.sites import Site
from dpspec.trace._core.following.steps import NoisySum, TakenStep
from dpspec.trace._core.following.sums import distributions, holding, numbers_in, sum_of
from dpspec.trace._core.measurement import Measurement

# The loss of a Gaussian's cell has no bound far out, so composition, with its δ, is the better.
FAMILIES = ("laplace", "discrete-laplace", "gumbel", "exponential")
MAX_ENTRIES = 2000
# Sums are tried this many scales beyond their centres. The chance of more is below 10⁻²⁶.
_REACH = 60
# Faces are placed to this share of the scale, and to no finer than this many last digits.
_RESOLUTION, _LAST_DIGITS = 1e-7, 64


@attrs.frozen(eq=False)
class Block:
    """The entries of one step, or all the single numbers of one site, as in a loop."""

    site: Site
    occurrence: int
    entries: list[int] = attrs.field(factory=list)
    steps: list[int] = attrs.field(factory=list)
    """Their places in the second run."""


@attrs.frozen
class Box:
    """Where some sums are tried. Their values are told apart down to the `margin`."""

    low: float
    high: float
    margin: float
    grid: float


class Sums:
    """Each entry has a value in `point`, a pair of `laws`, and a block."""

    def __init__(self, caller: Caller, measurement: Measurement) -> None:
        self._caller, self._calls = caller, (measurement.first, measurement.second)
        self.laws: list[tuple[Distribution, Distribution]] = []
        self.block_of: list[Block] = []
        self.work = 0
        """The steps that all the calls so far have taken."""
        self.changes: list[Array] = []
        """Points inside a guessed cell at which the code did something else."""
        self._layouts: tuple[list[tuple[int, Array, slice]], ...] = ([], [])
        self._epsilons: list[float] = []
        self._blocks: dict[tuple[Site, int], Block] = {}
        self._vectors: Counter[Site] = Counter()
        self._values: list[float] = []
        first, second = measurement.runs
        for at, (step, spending) in enumerate(zip(second.steps, measurement.steps, strict=False)):
            old, places = second.keyed.sources.get(at, (None, None)) if second.keyed else (at, None)
            is_secret = all(map(caller.facts.is_secret, step.sources))
            law = sum_of(step)
            if law and old is not None and is_secret and spending.group is None and _suits(law):
                self._add(first.steps[old], step, (old, at), places)
        self.point = np.array(self._values)
        self.blocks = list(self._blocks.values())

    def _add(
        self, old: TakenStep, new: TakenStep, at: tuple[int, int], places: Array | None
    ) -> None:
        results, ones, others = numbers_in(new.result), sum_of(old), sum_of(new)
        assert ones is not None
        assert others is not None
        places = np.arange(len(results)) if places is None else places
        shared = np.flatnonzero(places >= 0)
        if not shared.size or not _suits(ones) or not np.isfinite(results).all():
            return
        self._vectors[new.site] += (is_vector := others.value.ndim > 0)
        name = new.site, self._vectors[new.site] * is_vector
        block = self._blocks.setdefault(name, Block(*name))
        span = slice(len(self.laws), len(self.laws) + len(shared))
        block.entries.extend(range(span.start, span.stop))
        block.steps.append(at[1])
        for layout, step, entries in zip(self._layouts, at, (places[shared], shared), strict=True):
            layout.append((step, entries, span))
        self.laws += zip(
            distributions(ones, places[shared]), distributions(others, shared), strict=True
        )
        kind = np.asarray(new.result).dtype
        self._epsilons += [float(np.finfo(kind if kind.kind == "f" else float).eps)] * len(shared)
        self.block_of += [block] * len(shared)
        self._values += results[shared].tolist()

    def has_moved(self, entry: int) -> bool:
        return self.laws[entry][0].centre != self.laws[entry][1].centre

    def box(self, entries: Sequence[int]) -> Box:
        laws = [law for entry in entries for law in self.laws[entry]]
        values = [*self.point[entries], *(law.centre for law in laws)]
        scales, grid = [law.scale for law in laws], max(law.grid for law in laws)
        reach = np.ceil(_REACH * max(scales) / grid) * grid if grid else _REACH * max(scales)
        low, high = min(values) - reach, max(values) + reach
        digits = _LAST_DIGITS * max(self._epsilons[entry] for entry in entries) * max(-low, high)
        return Box(low, high, grid or max(_RESOLUTION * min(scales), digits), grid)

    def is_same(self, point: Array, dataset: int = 0) -> bool:
        """Whether the code does all that it did before, with its sums at `point`."""
        call = self._calls[dataset]
        self.work += len(call.run.steps) + 1
        return self._caller.repeats_with(call, self.results_at(point, dataset))

    def results_at(self, point: Array, dataset: int = 0) -> dict[int, Any]:
        """Return the results that differ at `point`, by the places of their steps."""
        call, results, differs = self._calls[dataset], {}, point != self.point
        for at, entries, span in self._layouts[dataset]:
            if differs[span].any():
                numbers = numbers_in(result := call.run.steps[at].result)
                numbers[entries] = point[span]
                results[at] = holding(result, numbers)
        return results


def _suits(law: NoisySum) -> bool:
    if law.family not in FAMILIES or not 0 < law.value.size <= MAX_ENTRIES:
        return False
    is_proper = np.isfinite(law.value).all() and np.isfinite(law.scale).all() and law.scale.all()
    return bool(is_proper) and law.grid.any() == (law.family == "discrete-laplace")
