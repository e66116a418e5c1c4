"""Taking two calls of a declared function out of the mechanism, to make them again and again.

The mechanism is run once more on each dataset. When it reaches the call, the arguments and all
else that the function can reach are saved, and they are put back before each repeat. So a repeat
is that very call, whatever the function or the mechanism has changed since.
"""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from random import Random
from typing import Any

import attrs

from dpspec._errors import CouldNotTest
from dpspec.trace._core.calls import Caller, CouldNotTrace
from dpspec.trace._core.declared_calls import Check, Outcome, SeenPair
from dpspec.trace._core.following import marks
from dpspec.trace._core.following.run import Run
from dpspec.trace._core.following.script import Script, SiteFacts
from dpspec.trace._core.following.sites import Position
from dpspec.trace._core.source import OwnCode
from dpspec.trace._core.state import Snapshot

Mechanism = Callable[[list[int]], Any]


class _SavedCall:
    def __init__(self, function: Any, bound: inspect.BoundArguments, value_name: str) -> None:
        self.function = function
        arguments, value = dict(bound.arguments), bound.arguments[value_name]
        # A table's own copy is quicker than a look for edits, and works at any size.
        is_table = hasattr(value, "shape") and hasattr(value, "copy")
        arguments[value_name] = table = value.copy() if is_table else value
        code = OwnCode(
            function, *(each for each in arguments.values() if not is_table or each is not table)
        )
        # A trace shadows these names for the length of a run.
        code.words.difference_update(kind.__name__ for kind in marks.CASTS)
        self.snapshot = Snapshot(code)
        restore, signature = self.snapshot.restore, bound.signature

        def repeat() -> Any:
            restore()
            fresh: Any = arguments | ({value_name: table.copy()} if is_table else {})
            given = inspect.BoundArguments(signature, fresh)
            return function(*given.args, **given.kwargs)

        # A closure, since a trace looks for constants, seeds and state in what that holds.
        self.repeat = repeat


@attrs.frozen(eq=False)
class Alone:
    """The two `calls` of a pair that was `seen`."""

    seen: SeenPair
    calls: list[_SavedCall]

    @classmethod
    def of(cls, seen: SeenPair, caller: Caller) -> "Alone":
        saved: dict[Run, _SavedCall] = {}

        def save(run: Run, function: Any, bound: inspect.BoundArguments, value_name: str) -> None:
            place = seen.places[run.recorded is not None]
            if len(run.steps) == place and run.here(seen.site.action) is seen.site:
                saved[run] = _SavedCall(function, bound, value_name)

        made, sides = None, (seen.measurement.first, seen.measurement.second)
        for side in sides:
            # Both start alike, so that a count of the function's calls is not taken for a leak.
            with Snapshot(caller.code).as_at_first():
                made = caller.call(side.data, attrs.evolve(side.run.script, on_declared=save), made)
        if len(saved) < len(sides):
            raise CouldNotTrace(
                f"The calls of {seen.name} could not be made again, to check its declaration. If "
                "the code keeps state between calls, pass that in as an argument."
            )
        return cls(seen, list(saved.values()))

    def check(self, outcome: Outcome, **evidence: Any) -> Check:
        code = getattr(inspect.unwrap(self.calls[0].function), "__code__", None)
        defined = code and Position(code.co_filename, code.co_firstlineno, (0, 0), code.co_name)
        return Check(self.seen, outcome, defined, **evidence)


@contextlib.contextmanager
def calling(pairs: list[Alone]) -> Iterator[Mechanism]:
    """Yield a mechanism that repeats the first call of pair i on [2i], and its second on [2i+1]."""
    calls = [call for alone in pairs for call in alone.calls]
    repeats = [call.repeat for call in calls]

    def mechanism(data: list[int]) -> Any:
        return repeats[data[0]]()

    # The code of an installed package is read only if the mechanism comes from it.
    mechanism.__module__ = getattr(calls[0].function, "__module__", __name__)
    with contextlib.ExitStack() as afterwards:
        for call in calls:
            afterwards.enter_context(call.snapshot.as_at_first())
        yield mechanism


def played_back(mechanism: Mechanism, caller: Caller, random: Random) -> Mechanism:
    """Return the mechanism with its draws taken from `random`, as far as a trace can see them.

    That would hide a weak seed, but the trace of the whole mechanism has looked for those.
    """
    facts = SiteFacts(follows_declared=True)

    def seeded(data: list[int]) -> Any:
        run = Run(facts, Script(seed=random.getrandbits(64)))
        try:
            return caller.follow(run, lambda: run.users_call(lambda: mechanism(data), set()))
        finally:
            if run.obstacle is not None:
                raise CouldNotTest(run.obstacle)

    return seeded
