"""Paths worth trying: ordinary ones, far tails, and noisy sums at the code's own constants."""

import itertools
from collections.abc import Iterator, Sequence
from random import Random

import attrs

from dpspec.trace._core.following.paths import RARE_PATHS, Forcing, Path, Placement

_SHARES = {"ordinary": 0.45, "rare": 0.2, "target": 0.15, "mixed": 0.2}
_FORCINGS: tuple[Forcing, ...] = ("none", "none", "none", "middle", "middle", "low", "high")
_SIDES = (1, -1, 0)


class Paths:
    def __init__(self, limits: Sequence[float], random: Random) -> None:
        self._random = random
        # Large ones first, since noise reaches the small ones by itself.
        self._targets = sorted({0, *limits}, key=lambda limit: (-abs(limit), limit))

    def like(self, path: Path) -> Path:
        return attrs.evolve(path, seed=self._random.getrandbits(64), is_first_call=False)

    def ordinary(self) -> Path:
        return self.like(Path(seed=0))

    def _target(self) -> Placement:
        return Placement(self._random.choice(_SIDES), self._random.choice(self._targets))

    def any(self) -> Path:
        random = self._random
        [kind] = random.choices(list(_SHARES), list(_SHARES.values()))
        if kind in ("ordinary", "rare"):
            return self.like(random.choice(RARE_PATHS)) if kind == "rare" else self.ordinary()
        others = (None, Placement(1), Placement(-1), self._target()) if kind == "mixed" else ()
        placements = (self._target(), *others)
        return self.like(Path(seed=0, placements=placements, draws=random.choice(_FORCINGS)))

    def planned(self) -> Iterator[Path]:
        """Yield the rare paths, one beside each constant, and then others without end."""
        yield self.ordinary()
        yield from map(self.like, RARE_PATHS)
        for side, target in itertools.product(_SIDES, self._targets):
            draws: Forcing = "none" if side == 1 else "middle"
            yield self.like(Path(seed=0, placements=(Placement(side, target),), draws=draws))
        while True:
            yield self.any()
