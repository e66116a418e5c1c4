"""The plan for a declared function alone: the paths of any listed pair, and the work of a call."""

from typing import Any

from dpspec.trace._core.calls import Caller
from dpspec.trace._core.judge import Judge
from dpspec.trace._core.pairs import Measurer

from .constants import constants_of
from .plan import PairSearch
from .work import Work


def search_inside(judge: Judge, measurer: Measurer, seed: int) -> None:
    caller = measurer.caller
    search = PairSearch(caller.domain, judge, measurer, constants_of(caller.code, []).limits, seed)
    search.run(next(caller.domain.pairs(search.random)), [])


def units_of(caller: Caller, data: list[Any]) -> float:
    return Work.of(caller, data, 0).base
