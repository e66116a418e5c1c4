"""Running a mechanism on stand-ins, and composing what it is charged."""

import contextlib
import functools
import math
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import CodeType, FrameType
from typing import Any, Protocol

import attrs
import numpy as np

from dpspec._claim.claim import PrivacyClaim
from dpspec._values.objects import is_installed
from dpspec.definitions._sensitivity import weighted_shift
from dpspec.trace._core.accounting.accountant import Spent, epsilon_above, spend
from dpspec.trace._core.accounting.costs import Cost, Declared, Gaussian, Laplace
from dpspec.trace._core.following.patching import Patches, rebind
from dpspec.trace._core.lines import Line
from dpspec.trace._core.source import OwnCode

from .derivation import Charge, Derivation, Law, Reason, Refused, Schema, running
from .influence import TOO_LONG

# What the noisy values are made to be, in turn. The steps must be the same for each, which checks
# `influence` in another way. The last is shared among all the values, since each may be a size.
_LEVELS, _HIGH_LEVEL = (100.0, 0.0, -3000.0), 1e6


class StandIns(Protocol):
    """An adapter's stand-ins for the tables of its library."""

    def table(self, schema: Schema) -> Any: ...

    def assumptions(self) -> tuple[str, ...]:
        """Return what its rules must assume of the values."""

    def patch_samplers(self, patches: Patches) -> None: ...

    def shadow(self, value: Any) -> Any:
        """Return what the user's code gets in place of a global or a built-in."""


class NotCertified(Exception):
    def __init__(self, reason: str, line: Line | None = None) -> None:
        super().__init__(f"{line[0]}:{line[1]}: {reason}" if line else reason)


@attrs.frozen
class Step:
    """All that one place in the code is charged. `loss` is an ε, or a Gaussian's μ, or a δ."""

    lines: tuple[Line, ...]
    law: Law
    loss: float
    scale: float
    shift: float
    size: int
    reasons: tuple[Reason, ...]


@attrs.frozen
class Bound:
    steps: tuple[Step, ...]
    compositions: tuple[list[Cost], ...]
    """Each of these is a bound by itself."""

    def epsilon(self, delta: float) -> float:
        return min(epsilon_above(costs, delta) for costs in self.compositions)

    def spent(self, claim: PrivacyClaim) -> Spent:
        bounds = (spend(costs, claim) for costs in self.compositions)
        return min(bounds, key=lambda each: (not each.fits, each.overshoot))


def certify(
    mechanism: Callable[..., Any],
    code: OwnCode,
    schema: Schema,
    stand_ins: StandIns,
    around_each_call: Callable[[], contextlib.AbstractContextManager[Any]],
) -> Bound:
    """Return a bound for every table of the schema, or raise NotCertified."""
    bounds, failure = list[Bound](), None
    for level in (*_LEVELS, None):
        count = sum(step.size for bound in bounds[:1] for step in bound.steps)
        try:
            with around_each_call():
                high = _HIGH_LEVEL / max(count, 1)
                run = _derive(mechanism, code, schema, stand_ins, high if level is None else level)
        except NotCertified as refusal:
            if not (bounds and TOO_LONG in str(refusal)):
                raise
        except Exception as error:
            failure = failure or f"{type(error).__name__}: {error}"
        else:
            bounds.append(_composed(run))
    if not bounds:
        raise NotCertified(f"The call on a table with no data raised {failure}.")
    if any(bound.steps != bounds[0].steps for bound in bounds):
        raise NotCertified("The steps differ from one call to the next.")
    if not bounds[0].steps:
        raise NotCertified("No noise is added to anything that comes from the table.")
    return bounds[0]


def _derive(
    mechanism: Callable[..., Any], code: OwnCode, schema: Schema, stand_ins: StandIns, level: float
) -> Derivation:
    patches, read = Patches(), {each.co_filename for each in code.code}

    @functools.cache
    def is_own_file(file: str) -> bool:
        is_generated = file.startswith(("<string", "<attrs", "<frozen"))
        return not is_generated and (file in read or not (is_installed(file) or _is_ours(file)))

    def is_own(each: CodeType) -> bool:
        return is_own_file(each.co_filename)

    def enter(frame: FrameType) -> None:
        for name in frame.f_code.co_names:
            value = frame.f_globals.get(name, frame.f_builtins.get(name))
            if (shadow := stand_ins.shadow(value)) is not value:
                patches.set_item(frame.f_globals, name, shadow)

    def is_shadowed(value: Any) -> bool:
        return callable(value) and stand_ins.shadow(value) is not value

    run = Derivation(schema, level, is_own, is_shadowed, enter)
    try:
        stand_ins.patch_samplers(patches)
        rebind(patches, code.objects.values())
        running.append(run)
        table = stand_ins.table(schema)
        with run.influence:
            output = mechanism(table)
        for each in run.influence.stand_ins_in(output):
            words = f"The result holds {each._noun}. Return only noisy values."
            run.refuse(words, run.influence.last_line)
    except BaseException as error:
        if run.refusal is None or not isinstance(error, Exception | Refused):
            raise
    finally:
        running.clear()
        patches.undo()
    if run.refusal is not None:
        raise NotCertified(*run.refusal)
    return run


def _is_ours(file: str) -> bool:
    return file.startswith(tuple(sys.modules["dpspec"].__path__))


def _loss(charges: Sequence[Charge], replaces: bool) -> float:
    """Return what charges of one law cost together."""
    if charges[0].law in ("choice", "threshold"):
        return sum(each.scale for each in charges)
    if charges[0].law == "gaussian":
        squares = [(each.reach / each.scale**2, each.statistic) for each in charges]
        return math.sqrt(weighted_shift(squares, replaces))
    return weighted_shift([(1 / each.scale, each.statistic) for each in charges], replaces)


def _grouped(charges: Iterable[Charge], key: Callable[[Charge], Any]) -> Iterator[list[Charge]]:
    groups = defaultdict(list)
    for each in charges:
        groups[key(each)].append(each)
    return iter(groups.values())


def _composed(run: Derivation) -> Bound:
    """Compose step by step, and also with all the noise of one law as a single step.

    The second is closer where no row can count in every step.
    """
    charges, replaces, steps = run.charges, run.schema.replaces, []
    for group in _grouped(charges, lambda each: (each.lines, each.law)):
        first, loss = group[0], _loss(group, replaces)
        scale = min(each.scale for each in group)
        reasons = tuple(dict.fromkeys(reason for each in group for reason in each.reasons))
        steps.append(Step(first.lines, first.law, loss, scale, loss * scale, len(group), reasons))
    if sum(step.loss for step in steps if step.law == "threshold") >= 1:
        raise NotCertified("The thresholds are so low that they hide no key.")
    together = [(g[0].law, _loss(g, replaces)) for g in _grouped(charges, lambda each: each.law)]
    ways = [(step.law, step.loss) for step in steps], together
    compositions = tuple([_cost(*each) for each in way if each[1]] for way in ways)
    return Bound(tuple(steps), compositions)


def _cost(law: Law, loss: float) -> Cost:
    """Laplace noise on many numbers reveals no more than on one that moves as far as all do."""
    if law == "laplace":
        return Laplace(np.array([loss]))
    if law == "gaussian":
        return Gaussian(loss)
    epsilon, delta = (0.0, loss) if law == "threshold" else (loss, 0.0)
    return Declared(PrivacyClaim(epsilon=epsilon, delta=delta))
