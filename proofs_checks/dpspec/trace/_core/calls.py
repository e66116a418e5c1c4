"""One traced call of the mechanism: its draws are followed, and its output or failure is kept."""

import contextlib
import dis
import time
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

import attrs

from dpspec._calling.borrowing import BorrowedInput
from dpspec._calling.guard import Guard, check_is_output
from dpspec._calling.job import Job
from dpspec._calling.muting import unlogged
from dpspec._calling.reach import ReachableObjects
from dpspec._calling.watchdog import note_headway
from dpspec._errors import CouldNotTest
from dpspec._values.objects import is_installed
from dpspec.domains._base import Domain

from .following import Follower
from .following.outputs import Difference, Output
from .following.run import Run
from .following.script import Script, SiteFacts
from .following.sites import is_watched
from .lines import Line, LineCoverage
from .source import OwnCode
from .state import MechanismState

T = TypeVar("T")

_MAX_ERROR_LENGTH = 300
# How the messages end when `math.exp` and `**` overflow.
_OVERFLOWS = ("math range error", "out of range')", "Result too large')")


class CouldNotTrace(Exception):
    """The message is the report's cause."""


class OutOfTime(Exception):
    pass


@attrs.frozen
class RaisedError:
    """An exception, and the lines of the pipeline that it came through, innermost first."""

    kind: str
    message: str
    lines: tuple[tuple[str, int, str], ...]
    is_deliberate: bool
    """Whether it comes from a `raise` in the pipeline itself."""

    @classmethod
    def of(cls, error: BaseException) -> "RaisedError":
        frames = traceback.walk_tb(error.__traceback__)
        lines = [(f.f_code.co_filename, n, f.f_code.co_name) for f, n in frames if is_watched(f)]
        message = traceback.format_exception_only(error)[-1].strip()[:_MAX_ERROR_LENGTH]
        last = error.__traceback__
        while last is not None and last.tb_next is not None:
            last = last.tb_next
        is_deliberate = (
            last is not None
            and is_watched(last.tb_frame)
            and not is_installed(last.tb_frame.f_code.co_filename)
            and dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
        )
        return cls(type(error).__name__, message, tuple(reversed(lines)), is_deliberate)

    def __str__(self) -> str:
        return self.message + "".join(f" at {file}:{line}" for file, line, _ in self.lines[:1])


@attrs.frozen(eq=False)
class TracedCall:
    """One call. An exception is an output too."""

    data: list[Any]
    run: Run
    output: Output
    failure: RaisedError | None

    @property
    def has_left_the_floats(self) -> bool:
        """Whether it failed because a power was too large or too small for a float."""
        is_overflow = self.failure is not None and self.failure.message.endswith(_OVERFLOWS)
        return is_overflow or self.run.has_left_the_floats

    def differs_from(self, recorded: "TracedCall") -> Difference | None:
        return recorded.output.difference(self.output)

    def repeats(self, recorded: "TracedCall") -> bool:
        """Whether this replay took the same steps on the same values, to the same output."""
        run = self.run
        moved_nothing = all(each is not None and each.cost is None for each in run.measured)
        return moved_nothing and not run.faults and self.differs_from(recorded) is None


class Caller:
    def __init__(
        self,
        mechanism: Callable[..., Any],
        extract: Callable[[Any], Any] | None,
        domain: Domain,
        timeout: float,
        follower: Follower | None = None,
    ) -> None:
        self.facts = SiteFacts()
        self.calls = self.steps = 0
        self.is_late: Callable[[], bool] = lambda: False
        """Whether time has run out, after which no call starts."""
        self._mechanism, self._extract, self.domain = mechanism, extract, domain
        self._timeout, self._follower = timeout, follower or Follower()
        self.guard = Guard(Job(mechanism, extract=extract, frame=domain.frame), _location)
        self.code = OwnCode(mechanism, extract)
        self.state = MechanismState(self.code, self._follower.patched)
        self.lines, self._first_lines = LineCoverage(self.code.code), LineCoverage(self.code.code)

    def call_plainly(self, data: list[Any]) -> None:
        """Make the first call, in which the code may import what it needs."""
        self._guarded(data, lambda work: work(), self._first_lines)

    def start_following(self) -> None:
        self.guard.known = ReachableObjects(self._mechanism, self._extract).objects
        self._follower.start(self.guard.known.values())
        self._mechanism = self._follower.patched(self._mechanism)

    @property
    def lines_of_the_first_call_alone(self) -> list[Line]:
        return sorted(self._first_lines.may_keep_data() - self.lines.seen)

    def close(self) -> None:
        try:
            self._follower.close()
        finally:
            self.guard.close()

    @contextlib.contextmanager
    def opened(self, domain: Domain, part: Callable[..., Any] | None = None) -> Iterator["Caller"]:
        """Yield a caller that follows inside `@step` functions, of this mechanism or a `part`."""
        called = (part, None) if part else (self._mechanism, self._extract)
        other = Caller(*called, domain, self._timeout, self._follower)
        other.is_late, other.facts.follows_declared = self.is_late, True
        with contextlib.closing(other.guard):
            yield other

    def follow(self, run: Run, work: Callable[[], T]) -> T:
        """Do some work as a run, with none of the guards of a call."""
        return self._follower.call(run, work)  # type: ignore[no-any-return]

    def call(
        self,
        data: list[Any],
        script: Script,
        recorded: TracedCall | None = None,
        watcher: contextlib.AbstractContextManager[Any] | None = None,
    ) -> TracedCall:
        if self.is_late():
            raise OutOfTime
        run = Run(self.facts, script, recorded.run if recorded else None, data)
        following = partial(self._follower.call, run)
        with self.state.as_at_first() if script.is_first_call else contextlib.nullcontext():
            output, failure = self._guarded(data, following, watcher or contextlib.nullcontext())
        self.steps += len(run.steps)
        if run.obstacle is not None:
            raise CouldNotTrace(run.obstacle)
        return TracedCall(data, run, output, failure)

    def repeats_with(self, call: TracedCall, results: dict[int, Any]) -> bool:
        """Whether a call does all the same when the steps at these places have other results."""
        return self.call(call.data, attrs.evolve(call.run.script, results=results), call).repeats(
            call
        )

    def watched(
        self, data: list[Any], script: Script, recorded: TracedCall | None = None
    ) -> TracedCall:
        """As `call`, and note the lines that run."""
        if self.lines.has_seen_all and self._first_lines.seen <= self.lines.seen:
            return self.call(data, script, recorded)
        seen = len(self.lines.seen)
        outcome = self.call(data, script, recorded, self.lines)
        if self.lines.has_displaced and len(self.lines.seen) > seen:
            self.call(data, script, recorded)
        return outcome

    def _guarded(
        self, data: list[Any], within: Callable[[Any], Any], watcher: Any
    ) -> tuple[Output, RaisedError | None]:
        self.calls += 1
        note_headway()

        def work(borrowed: BorrowedInput) -> Any:
            released = partial(self._released, borrowed.fresh(), watcher)
            self.guard.watchdog.deadline = time.perf_counter() + self._timeout
            return within(released)

        try:
            with unlogged():
                return self.guard.run(data, work, self._timeout)  # type: ignore[no-any-return]
        except CouldNotTest as error:
            raise CouldNotTrace(str(error)) from None

    def _released(self, argument: Any, watcher: Any) -> tuple[Output, RaisedError | None]:
        try:
            with watcher:
                output = self._mechanism(argument)
        except BaseException as error:
            check_is_output(error)
            return _read("The exception could not be read", Output.raised, error), RaisedError.of(
                error
            )
        if self._extract is not None:
            output = _read("extract= failed", self._extract, output)
        return _read("The output could not be read", Output.returned, output), None


def _location(error: BaseException) -> str:
    innermost = RaisedError.of(error).lines[:1]
    return "".join(f" It stopped at {file}:{line}." for file, line, _ in innermost)


def _read(failure: str, read: Callable[[Any], T], value: Any) -> T:
    """Return `read(value)`. An error here is not the mechanism's, so it is not an output."""
    try:
        return read(value)
    except CouldNotTest:
        raise
    except Exception as error:
        raise CouldNotTest(f"{failure}: {RaisedError.of(error)}.") from None
