"""What a run notes: its seedings and draws, its mismatches, and what an optimizer reports."""

from collections import Counter
from collections.abc import Hashable
from typing import Any

import attrs

from dpspec.trace._core.kinds import FindingKind

from .noise import Array, Noise, Parameter
from .paths import Forcing
from .script import DrawKey
from .sites import Site
from .steps import TakenStep


@attrs.frozen(eq=False)
class Seeding:
    """A generator was given a `seed` during a run. It is held, so that its id is not reused."""

    site: Site
    generator: Any
    seed: Any


@attrs.define(eq=False)
class Draw:
    """One call of a sampler. `seed` is None if the code's own generator has to answer it.

    `signature` is what the call asked for. `thresholds` are what its uniforms were compared
    with: their positions, and the points of [0, 1] at which each comparison flips.
    """

    key: DrawKey
    seed: int | None
    steps_before: int
    is_within_step: bool
    forcing: Forcing = "none"
    signature: Hashable = None
    seeding: Seeding | None = None
    probe: float | None = None
    generator: Any = None
    """The code's own generator. It is kept only if there is a probe."""
    labels: Counter[Any] | None = None
    """What a shuffle ranked in the first of two runs, if it knew its members by their content."""
    values: Array | None = None
    first_id: int | None = None
    is_noise: bool = False
    parameters: list[Parameter] = attrs.field(factory=list)
    """What sets its law, unless a step or its `thresholds` account for that."""
    extra: int = 0
    """How many entries it has that the recorded draw lacks."""
    is_matched: bool = False
    """Whether it is known which entries those are."""
    thresholds: list[tuple[Array, Array]] = attrs.field(factory=list)
    branches: list[tuple[Noise, Array]] = attrs.field(factory=list)
    """What else was made of it and compared, with the standard values at which that flips."""
    is_compared: bool = False
    """Whether it was compared with a plain value, other than in a step."""
    picks: tuple[int, int] | None = None
    """For a sample without replacement: its size, and the population's."""

    @property
    def site(self) -> Site:
        return self.key[0]


@attrs.frozen(eq=False)
class StepMismatch:
    """The step at `index` differs between two runs in a way that no noise covers."""

    kind: FindingKind
    index: int
    step: TakenStep
    detail: str = ""


@attrs.frozen
class Update:
    """One noisy update of the weights, after `steps` steps in all, as the optimizer has it.

    The noisy sum should be divided by `divisor`. A replay uses the recorded run's instead.
    """

    steps: int
    noise_multiplier: float
    clipping_norm: float
    divisor: float | None
    used_divisor: float | None


@attrs.frozen
class AccountantStep:
    """What an accountant was told of one update."""

    noise_multiplier: float
    rate: float


@attrs.define
class OptimizerRecord:
    """What a training library itself reports of a run."""

    made_at: Site | None = None
    size_advice: str | None = None
    """What to tell a user whose run depends on the size of the dataset."""
    updates: list[Update] = attrs.field(factory=list)
    charges: dict[int, list[AccountantStep]] = attrs.field(factory=dict)
    """By the id of each accountant."""
