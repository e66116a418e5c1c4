"""A path: one outcome of all the randomness in a call, however unlikely."""

from collections.abc import Mapping
from typing import Literal

import attrs

from .noise import Array
from .sites import Site

Forcing = Literal["none", "low", "middle", "high"]

# In scales: about as far as a sampler of doubles goes, or as far as any δ in use reaches.
TAILS = dict.fromkeys(("laplace", "discrete-laplace", "gumbel", "exponential"), 30)
TAILS |= dict.fromkeys(("gaussian", "discrete-gaussian"), 6)
# After this many, a site draws freely, so that a rejection loop ends.
MAX_FORCED_PER_SITE = 200
# What is left of the spread of draws that are forced to the middle.
NEARLY_NOTHING = 1e-6
# A wider range is that of a seed, and a forced seed would be taken for a fixed one.
_WIDEST_FORCED_RANGE = 2**30


@attrs.frozen
class Placement:
    """Where a step's result is put.

    A noisy sum goes just above (`side` 1), just below (-1) or onto (0) the `target`. With no
    target it goes far out on that side. A choice gets its rarest outcome on side 1 and its
    last on side -1, and with a target any.
    """

    side: int
    target: float | None = None
    is_beyond: bool = False
    """Whether a Gaussian sum may enter the tail that δ covers, and declared steps are placed."""
    is_scattered: bool = False
    """Whether only some of a step's numbers are moved, so that they end up far apart."""


@attrs.frozen(eq=False, kw_only=True)
class Path:
    """Every draw follows from the `seed`, unless it is forced.

    Each site of a step takes one of the `placements`, where None leaves it as it was drawn. The
    `draws` themselves may all be forced to one end of their range, or to its middle.
    """

    seed: int
    placements: tuple[Placement | None, ...] = ()
    draws: Forcing = "none"
    centres: Mapping[Site, list[Array]] = attrs.field(factory=dict)
    """For each turn of a site, the values that its sums take, or NaN. Later turns take the last."""
    borrowed: Mapping[Site, "Path"] = attrs.field(factory=dict)
    """Sites whose draws are those of another path."""
    is_first_call: bool = False
    """Whether the code starts without what earlier calls have left behind."""

    @property
    def is_rare(self) -> bool:
        return any(self.placements) or self.draws != "none" or bool(self.centres)

    def forced_index(self, count: int, start: int = 0) -> int | None:
        """Return which of `count` integers from `start` is drawn, or None to leave it to chance."""
        if not 0 < count <= _WIDEST_FORCED_RANGE:
            return None
        if self.draws != "middle":
            return {"low": 0, "high": count - 1}.get(self.draws)
        wanted = (int(p.target) + p.side - start for p in self.placements if p and p.target)
        return next((index for index in wanted if 0 <= index < count), None)


RARE_PATHS = (
    Path(seed=0, placements=(Placement(1),)),
    Path(seed=0, placements=(Placement(-1),)),
    Path(seed=0, draws="low"),
    Path(seed=0, draws="high"),
    Path(seed=0, draws="middle", placements=(Placement(1, 0.0),)),
)
"""A trace passes only after it has tried all of these."""
