"""Paths worth trying: ordinary ones, far tails, and noisy sums at the code's own constants."""

import itertools
import math
from collections.abc import Iterator, Sequence
from random import Random

import attrs

from dpspec.trace._core.following.paths import RARE_PATHS, Forcing, Path, Placement

_SHARES = {"ordinary": 0.25, "rare": 0.3, "target": 0.2, "mixed": 0.25}
_FORCINGS: tuple[Forcing, ...] = ("none", "none", "none", "middle", "middle", "low", "high")
_SIDES = (1, -1, 0)
_SCATTERINGS = (False, True, True, True, True)
FAR, _AROUND = 1e9, (0.8, 1.5)
_PAST_LIMITS = 4


class Paths:
    def __init__(self, limits: Sequence[float], random: Random) -> None:
        self._random = random
        # Large ones first, since ordinary noise reaches the small ones anyway.
        self._limits = sorted({0, *limits}, key=lambda limit: (-abs(limit), limit))
        self._targets: list[float] = [0]

    def keep_within(self, reach: float) -> None:
        self._targets = [limit for limit in self._limits if limit <= reach]

    def far(self, reach: float) -> Iterator[Path]:
        """Yield paths on which every noisy value lies past any bound that the code may have."""
        for is_scattered, target in itertools.product(_SCATTERINGS, (min(reach, FAR), -FAR)):
            yield (path := self._new(Placement(0, target, is_scattered=is_scattered)))
            if not is_scattered:
                # Code that folds or exponentiates a value so far out only raises, on both sides.
                nearer = min(_PAST_LIMITS * (abs(self._limits[0]) + 1), reach)
                placement = Placement(0, math.copysign(nearer, target))
                yield attrs.evolve(path, placements=(placement,))

    def beyond(self, reach: float) -> Iterator[Path]:
        """Yield paths on which Gaussian sums and declared steps reach each constant too."""
        targets = [each for each in self._limits if each <= reach]
        for side, target in itertools.product(_SIDES[:2], targets):
            yield self._new(Placement(side, target, True))

    def random_extremes(self, reach: float) -> Iterator[Path]:
        """Yield paths that may lead to a line which has not run, however unlikely they are."""
        for is_scattered, target in itertools.product((False, True), (min(reach, FAR), -FAR)):
            yield self._new(Placement(0, target, True, is_scattered))
        while True:
            # A test on a noisy mean is one on a total and a count.
            base, *factors = self._random.choices(self._limits, k=3)
            wanted = (base * each * self._random.uniform(*_AROUND) for each in (1, 1, *factors))
            yield self._new(*(Placement(0, min(each, reach), True) for each in wanted))

    def like(self, path: Path) -> Path:
        return attrs.evolve(path, seed=self._random.getrandbits(64), is_first_call=False)

    def ordinary(self) -> Path:
        return self._new()

    def _new(self, *placements: Placement | None, draws: Forcing = "none") -> Path:
        return self.like(Path(seed=0, placements=placements, draws=draws))

    def _target(self) -> Placement:
        side, target = self._random.choice(_SIDES), self._random.choice(self._targets)
        return Placement(side, target, is_scattered=self._random.random() < 1 / 3)

    def any(self) -> Path:
        random = self._random
        [kind] = random.choices(list(_SHARES), list(_SHARES.values()))
        if kind in ("ordinary", "rare"):
            return self.like(random.choice(RARE_PATHS)) if kind == "rare" else self.ordinary()
        tails = (Placement(side, is_scattered=random.random() < 1 / 2) for side in (1, -1))
        others = (None, *tails, self._target()) if kind == "mixed" else ()
        return self._new(self._target(), *others, draws=random.choice(_FORCINGS))

    def at_targets(self) -> Iterator[Path]:
        """Yield paths that put noisy sums next to each constant, and then random ones for ever."""
        for side, target in itertools.product(_SIDES, self._targets):
            yield self._new(Placement(side, target), draws="none" if side == 1 else "middle")
        while True:
            yield self.any()
