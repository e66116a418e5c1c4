"""Moving a recorded run's results to the paths on which thresholds and comparisons cost most."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from .noise import Array
from .paths import MAX_FORCED_PER_SITE
from .sites import Site
from .steps import NoisySum, TakenStep, WeightedChoice
from .sums import each_entry, holding, law_of, numbers_in

_LIFTED_SHARE = 0.85
# Sums are parted by this share of their scale, or by this much if that is less.
_PARTING = 1e-2
# The share of its noise that a sum keeps around a given centre.
_SPREAD = 1e-3


@attrs.frozen(eq=False)
class Steering:
    """Most sums at a site with a threshold are put over it; a choice there gets that outcome.

    A site's steps take the `centres` of their turn, or the last, wherever that is a number. With
    `parts_ties`, no two sums are left equal, which has no chance but happens on forced paths.
    """

    thresholds: Mapping[Site, float] = attrs.field(factory=dict)
    centres: Mapping[Site, list[Array]] = attrs.field(factory=dict)
    parts_ties: bool = False

    def applied(self, taken: TakenStep, result: Any, turn: int, seed: int) -> Any:
        law, site = law_of(taken), taken.site
        if law is None or not (self.parts_ties or site in self.thresholds or site in self.centres):
            return result
        random = np.random.default_rng(seed)
        if isinstance(law, WeightedChoice):
            return self._chosen(law, result, site) if random.random() < _LIFTED_SHARE else result
        with np.errstate(all="ignore"):
            return self._moved(law, result, site, turn, random)

    def _chosen(self, law: WeightedChoice, result: Any, site: Site) -> Any:
        index = int(self.thresholds.get(site, law.logs.size))
        is_possible = index < law.logs.size and law.logs.flat[index] > -np.inf
        return law.outcome(result, index) if is_possible else result

    def _moved(
        self, law: NoisySum, result: Any, site: Site, turn: int, random: np.random.Generator
    ) -> Any:
        numbers, values, grid = numbers_in(result), numbers_in(law.value), each_entry(law.grid, law)
        noise = numbers - values
        if (centres := self.centres.get(site)) and turn < MAX_FORCED_PER_SITE:
            centre = centres[min(turn, len(centres) - 1)]
            if centre.shape == numbers.shape and (turn < len(centres) or centre.size == 1):
                noise = np.where(np.isnan(centre), noise, centre + _SPREAD * noise - values)
        if site in self.thresholds:
            over = self.thresholds[site] + np.abs(noise) + grid - values
            noise = np.where(random.random(len(noise)) < _LIFTED_SHARE, np.fmax(over, noise), noise)
        if grid.all():
            noise = np.round(noise / grid) * grid
        elif self.parts_ties:
            width = _PARTING * np.minimum(each_entry(law.scale, law), 1)
            noise = noise + width * random.random(len(noise))
        is_sound = np.isfinite(values + noise) & (each_entry(law.scale, law) > 0)
        return holding(result, np.where(is_sound, values + noise, numbers))
