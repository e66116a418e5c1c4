"""The search's heuristics, and how to switch each off from outside."""

import pkgutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

import attrs


def _nothing(*_: Any, **__: Any) -> list[Any]:
    return []


def _no_steps(*_: Any, **__: Any) -> Iterator[Any]:
    return iter(())


def _none(*_: Any, **__: Any) -> None:
    return None


def _unchanged(_: Any, candidate: Any, *__: Any) -> Any:
    return candidate


@attrs.frozen
class Switch:
    """Without the heuristic, `stand_in` takes the place of `target`, a name in dpspec."""

    name: str
    target: str
    stand_in: Callable[..., Any] = _nothing

    @property
    def collects_records(self) -> bool:
        return self.target.startswith("domains._records")

    @property
    def path(self) -> str:
        return f"dpspec.{self.target}"


SWITCHES = [
    Switch("Extreme records", "domains._records.extreme_records"),
    Switch(
        "Copies and one odd record", "domains._dataset_pairs.DatasetPairs._one_outlier", _no_steps
    ),
    Switch("Every record in turn", "domains._dataset_pairs.DatasetPairs._every_person", _no_steps),
    Switch(
        "Pairs with structure", "domains._dataset_pairs.DatasetPairs._with_structure", _no_steps
    ),
    Switch("Screening by gaps", "audit._search.screening.screen", _none),
    Switch("Bisection", "audit._search.screening.bisect", _none),
    Switch("Keeping the first pairs", "audit._search.halving.Halving._first_pairs"),
    Switch("The most unlike pair first", "audit._search.halving.Halving._most_unlike"),
    Switch("Revisiting pairs", "audit._search.halving.Halving.revisit", _no_steps),
    Switch("Group-privacy search", "audit._search.schedule.group_forecast", _none),
    Switch("Weak candidates", "audit._search.schedule.AuditSchedule._weak_candidates", _no_steps),
    Switch("Pilot samples", "audit._search.planning.Planner.piloted", _unchanged),
    Switch("Giving up futile tests", "audit._search.planning.Planner._is_futile", _none),
    Switch("Sums and extremes", "audit._search.events.features._summaries"),
    Switch("Joint patterns", "audit._search.events.features._pattern"),
    Switch("Remainders", "audit._search.events.features._arithmetic"),
    Switch("Spacing of integers", "audit._search.events.features._spacing"),
    Switch("Residuals", "audit._search.events.features._residuals"),
    Switch("Sets of values", "audit._search.events.scan._set_families", _no_steps),
    Switch("Outside one side's range", "audit._search.events.scan._outside_families", _no_steps),
    Switch("Linear score", "audit._search.events.scan.linear_score", _none),
    Switch("Additive score", "audit._search.events.scan.additive_score", _none),
    Switch("Log-linear fit", "audit._search.events.scan.log_linear_fit", _none),
]


@contextmanager
def switched_off(switch: Switch) -> Iterator[None]:
    with mock.patch(switch.path, switch.stand_in):
        yield


@contextmanager
def watched() -> Iterator[set[str]]:
    """Collect the heuristics that take part. A seeded audit is the same without any other."""
    used: set[str] = set()

    def watching(switch: Switch) -> Callable[..., Any]:
        real = pkgutil.resolve_name(switch.path)

        def call(*arguments: Any, **keywords: Any) -> Any:
            result = real(*arguments, **keywords)
            # An answer like the stand-in's changes nothing.
            if not (isinstance(result, list) and not result):
                used.add(switch.name)
            return result

        return call

    with ExitStack() as stack:
        for switch in SWITCHES:
            stack.enter_context(mock.patch(switch.path, watching(switch)))
        yield used
