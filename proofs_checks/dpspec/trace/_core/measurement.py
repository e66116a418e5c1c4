"""What the calls on one pair of neighbours showed."""

import math
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any

import attrs

from .accounting import costs
from .accounting.distributions import Distribution
from .calls import TracedCall
from .following.noise import Array
from .following.outputs import Difference
from .following.paths import Path
from .following.records import StepMismatch
from .following.run import Run
from .following.sites import Site
from .following.steps import Measured, TakenStep
from .kinds import FindingKind


@attrs.frozen(eq=False)
class StepCost:
    """A step and its cost. Those of a `group` see the differing record together, at the `rate`."""

    step: TakenStep
    measured: Measured
    group: int | None = None
    rate: float = 1.0
    apart: tuple[tuple[costs.Cost, ...], tuple[costs.Cost, ...]] | None = None
    """If the record is replaced: the group's costs between leaving it out and each version."""


@attrs.frozen(eq=False)
class Leak:
    """A difference between two runs that no noise covers: at a `site`, or in the `output`."""

    kind: FindingKind
    site: Site | None = None
    detail: str = ""
    fault: StepMismatch | None = None
    output: Difference | None = None

    @property
    def identity(self) -> Hashable:
        return self.kind, self.site


@attrs.frozen(eq=False)
class NewKey:
    """A sum for a key that only one dataset has. With this `chance` it leaves its range, and shows.

    For a choice there is no `law`, and `high` is an outcome that shows the key.
    """

    step: TakenStep
    chance: float
    law: Distribution | None
    low: float = -math.inf
    high: float = math.inf


@attrs.frozen(eq=False, slots=False)
class Measurement:
    """The `steps` compose to at least the pair's loss on this path, unless there is a leak.

    They may compose to more than they need to: where draws at the `misaligned` sites could not be
    matched record by record, and where sampling at an `uncredited` site was not followed.
    """

    path: Path
    first: TracedCall
    second: TracedCall
    steps: list[StepCost]
    leaks: list[Leak] = attrs.field(factory=list)
    misaligned: frozenset[Site] = frozenset()
    uncredited: Site | None = None
    sampled: frozenset[Site] = frozenset()
    """The sites whose coins are known to draw the differing record, and were held both ways."""
    new_keys: list[NewKey] = attrs.field(factory=list)
    relied_on: list[tuple[TakenStep, Array]] = attrs.field(factory=list)
    """Entries of the second run's sums whose noise hides something, though they did not move."""
    far_costs: list[costs.Cost] | None = None
    """If cells were charged: a bound on the `costs` of these shifts, wherever the values lie."""

    @property
    def has_other_keys(self) -> bool:
        """Whether the runs' steps were matched by name, and not simply in order."""
        return self.second.run.keyed is not None and not self.second.run.keyed.is_in_step

    @property
    def key_chance(self) -> float:
        """The chance that one or more of the `new_keys`, which are independent, is shown."""
        return chance_of_any(key.chance for key in self.new_keys)

    @property
    def pair(self) -> tuple[list[Any], list[Any]]:
        return self.first.data, self.second.data

    @property
    def runs(self) -> tuple[Run, Run]:
        return self.first.run, self.second.run

    @property
    def has_left_the_floats(self) -> bool:
        return self.first.has_left_the_floats or self.second.has_left_the_floats

    @property
    def reported_leaks(self) -> list[Leak]:
        """The first leak. A differing divisor comes before it, as the replay continues past one."""
        reported = self.second.run.reported
        divisors = [
            Leak("divisor-differs", reported.made_at, f"{each.used_divisor} against {each.divisor}")
            for each in reported.updates
            if each.divisor != each.used_divisor
        ]
        return divisors[:1] + self.leaks[:1]

    def leak(self, identity: Hashable) -> Leak | None:
        return next((leak for leak in self.reported_leaks if leak.identity == identity), None)

    @cached_property
    def parts(self) -> list[tuple[costs.Cost, list[StepCost]]]:
        """Each cost to compose, with the steps behind it."""
        groups: dict[Hashable, list[StepCost]] = {}
        for step in self.steps:
            if step.measured.cost is not None:
                groups.setdefault(step if step.group is None else step.group, []).append(step)
        return [(_cost(steps), steps) for steps in groups.values()]

    @cached_property
    def costs(self) -> list[costs.Cost]:
        return [cost for cost, _ in self.parts]


def chance_of_any(chances: Iterable[float]) -> float:
    return -math.expm1(math.fsum(math.log1p(-p) if p < 1 else -math.inf for p in chances))


def _cost(steps: list[StepCost]) -> costs.Cost:
    inner = tuple(step.measured.cost for step in steps if step.measured.cost is not None)
    if steps[0].apart is not None:
        return costs.Replaced(steps[0].rate, *steps[0].apart, inner)
    return inner[0] if steps[0].group is None else costs.Sampled(steps[0].rate, inner)
