"""The pairs and paths on which declared functions are checked."""

import contextlib
from random import Random
from typing import Any

from dpspec.domains._base import Pair
from dpspec.trace._core.calls import Caller, CouldNotTrace
from dpspec.trace._core.declarations import Plan, check_declarations, within_limits
from dpspec.trace._core.following.paths import Path
from dpspec.trace._core.judge import Judge
from dpspec.trace._core.pairs import Measurer

from .constants import constants_of
from .plan import PairSearch
from .work import Work

_MAX_STEPS_OF_A_CLIMB = 200_000


def try_declarations(judge: Judge, measurer: Measurer, random: Random) -> None:
    caller, declared, plan = measurer.caller, judge.declared, Plan(_search, _units)
    check_declarations(judge, caller, plan, random)
    # How far an input moved says little of what its comparisons cost, so climb on that itself.
    if declared.rest_on_cells and declared.are_upheld and not caller.domain.is_listed:
        keys = _costliest_inside(measurer, random)
        if keys and (trial := judge.examine(keys, Path(seed=random.getrandbits(64)))):
            declared.propose(trial.measurement)
            judge.conclude(random)
            if not judge.has_found_a_fault:
                check_declarations(judge, caller, plan, random)


def _costliest_inside(outer: Measurer, random: Random) -> Pair | None:
    """Return the worst pair of the whole mechanism, as if nothing in it were declared."""
    with outer.caller.opened(outer.caller.domain) as caller:
        measurer = Measurer(caller, outer.accountant)
        measurer.cells.are_used = True
        judge = Judge(caller.domain, measurer)
        with (
            contextlib.suppress(CouldNotTrace),
            within_limits(judge, caller, _MAX_STEPS_OF_A_CLIMB),
        ):
            _search(judge, measurer, random.getrandbits(64))
    return judge.worst.keys if judge.worst else None


def _search(judge: Judge, measurer: Measurer, seed: int) -> None:
    caller = measurer.caller
    search = PairSearch(caller.domain, judge, measurer, constants_of(caller.code, []).limits, seed)
    search.run(next(caller.domain.pairs(search.random)), [])


def _units(caller: Caller, data: list[Any]) -> float:
    return Work.of(caller, data, 0).base
