"""A training library's own record of a run."""

import attrs

from .sites import Site


@attrs.frozen
class Update:
    """One noisy update of the weights, after `steps` steps in all, as the optimizer has it.

    The noisy sum is due to be divided by `divisor`. A replay uses the recorded run's.
    """

    steps: int
    noise_multiplier: float
    clipping_norm: float
    divisor: float | None
    used_divisor: float | None


@attrs.frozen
class Charge:
    noise_multiplier: float
    rate: float


@attrs.define
class Books:
    made_at: Site | None = None
    updates: list[Update] = attrs.field(factory=list)
    charges: dict[int, list[Charge]] = attrs.field(factory=dict)
    """For each accountant."""
