"""Running a check on generated cases that depend on the seed alone."""

import contextlib
import sys
import zlib
from collections.abc import Callable, Iterator
from typing import TypeVar
from unittest import mock

import hypothesis
from hypothesis import HealthCheck, Phase
from hypothesis.strategies import SearchStrategy

Case = TypeVar("Case")


def run_seeded(
    check: Callable[[Case], None], cases: SearchStrategy[Case], *, count: int, seed: int, name: str
) -> None:
    """Call `check` on `count` cases. If it raises, shrink the case and raise what it then does.

    Checks that share a strategy and a seed get different cases if their names differ.
    """

    @hypothesis.seed((seed << 32) + zlib.crc32(name.encode()))
    @hypothesis.settings(
        max_examples=count,
        phases=(Phase.generate, Phase.shrink),
        database=None,
        deadline=None,
        derandomize=False,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(cases)
    def search(case: Case) -> None:
        check(case)

    with _cases_fixed_by_seed():
        search()


@contextlib.contextmanager
def _cases_fixed_by_seed() -> Iterator[None]:
    """Stop Hypothesis mixing in constants from whichever modules happen to be imported.

    Otherwise one seed gives other cases when a claim is run alone, and a refutation's command
    would not repeat it. Hypothesis has no setting for this; old versions have no such constants.
    """
    providers = sys.modules.get("hypothesis.internal.conjecture.providers")
    harvest = getattr(providers, "_get_local_constants", None)
    empty = getattr(providers, "Constants", None)
    if harvest is None or empty is None:
        yield
        return
    cache = getattr(providers, "CONSTANTS_CACHE", None)
    forget = getattr(getattr(cache, "cache", None), "clear", lambda: None)
    forget()
    try:
        with mock.patch.object(providers, "_get_local_constants", empty):
            yield
    finally:
        forget()
