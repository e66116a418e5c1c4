"""What a run is told beforehand."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

import attrs

from .noise import Array
from .numbering import Counting
from .sites import Site, Sites

# A draw is known by its site, and by how many came before it there.
DrawKey = tuple[Site, int]


@attrs.define(eq=False)
class Lessons:
    """What the runs of one trace have shown of the code. Runs are compared only under the same.

    At `value_sites`, what is added to noise is a value even when it is 0. `stale` sites draw
    from a generator that is "fixed" from run to run or "repeated" within one, and are left to it.
    In the `casting` namespaces, `float` and `int` let a mark through.
    """

    sites: Sites = attrs.field(factory=Sites)
    counting: Counting = attrs.field(factory=Counting)
    value_sites: set[Site] = attrs.field(factory=set)
    stale: dict[Site, Literal["fixed", "repeated"]] = attrs.field(factory=dict)
    casting: dict[int, dict[str, Any]] = attrs.field(factory=dict)

    @property
    def count(self) -> int:
        return len(self.value_sites) + len(self.stale) + len(self.casting)


@attrs.frozen(eq=False)
class Change:
    """Where two datasets differ: after `start` shared records, of `lengths` in all."""

    start: int = 0
    lengths: tuple[int, int] = (0, 0)


@attrs.frozen(eq=False, kw_only=True)
class Script:
    """The randomness of one run.

    Every draw follows from `seed` and its key alone, so runs with one seed share their draws
    however many each makes. A draw that is longer or shorter than the recorded one keeps the
    recorded entries round the `change`, or round `offset` if that is set.
    """

    seed: int
    change: Change = Change()
    offset: int | None = None
    forced: Mapping[DrawKey, tuple[Array, Array]] = attrs.field(factory=dict)
    """For some uniform draws: the positions of entries, and the values that they take."""
    low: Mapping[DrawKey, bool] = attrs.field(factory=dict)
    """For some uniform draws: whether the entries that the recorded one lacks are least or most."""
    tail: int = 0
    """If 1 or -1, the recorded run's noisy values lie far above or below where they were drawn."""
    altered: Array | None = None
    """By id, the noise that is drawn anew and made `stretch` times as large."""
    stretch: float = 1.0
    redrawn: Mapping[Site, int] = attrs.field(factory=dict)
    """Sites that have a seed of their own."""
    probing: bool = False
    """Whether to take a number from the code's own generator at each draw, to see if it repeats."""
    marking: bool = True
    on_step: Callable[[], None] | None = None
