"""Calling the mechanism, within the time allowed."""

import contextlib
import dis
import time
import traceback
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import Any, TypeVar

import attrs

from dpspec._calling.borrowing import BorrowedInput, RecordError
from dpspec._calling.headway import note_headway
from dpspec._calling.muting import Heard, muted, unlogged
from dpspec._calling.reach import Reach
from dpspec._calling.watchdog import Hung, Watchdog
from dpspec._errors import CouldNotTest
from dpspec._values.objects import is_installed
from dpspec.domains._base import Domain

from .following import Follower
from .following.outputs import Difference, Output
from .following.run import Run
from .following.script import Script, SiteFacts
from .following.sites import is_watched
from .lines import Line, Lines
from .source import OwnCode
from .state import State

T = TypeVar("T")

_LONGEST_ERROR = 300
# How `math.exp` and `**` say it.
_OVERFLOWS = ("math range error", "out of range')", "Result too large')")


class CouldNotTrace(Exception):
    """The message is the report's cause."""


class OutOfTime(Exception):
    pass


@attrs.frozen
class Failure:
    """An exception, and the lines of the pipeline that it came through, innermost first."""

    kind: str
    message: str
    lines: tuple[tuple[str, int, str], ...]
    is_deliberate: bool
    """Whether it comes from a `raise` in the pipeline itself."""

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        frames: list[tuple[FrameType, int]] = list(traceback.walk_tb(error.__traceback__))
        lines = [(f.f_code.co_filename, n, f.f_code.co_name) for f, n in frames if is_watched(f)]
        message = traceback.format_exception_only(error)[-1].strip()[:_LONGEST_ERROR]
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
class Outcome:
    """One call. An exception is an output too."""

    data: list[Any]
    run: Run
    output: Output
    failure: Failure | None

    @property
    def has_left_the_floats(self) -> bool:
        """Whether it failed because a power was too large or too small for a float."""
        is_overflow = self.failure is not None and self.failure.message.endswith(_OVERFLOWS)
        return is_overflow or self.run.has_left_the_floats

    def differs_from(self, recorded: "Outcome") -> Difference | None:
        return recorded.output.difference(self.output)

    def repeats(self, recorded: "Outcome") -> bool:
        """Whether this replay took the same steps on the same values, to the same output."""
        run = self.run
        is_still = all(each is not None and each.cost is None for each in run.measured)
        return is_still and not run.faults and self.differs_from(recorded) is None


class Caller:
    def __init__(
        self,
        mechanism: Callable[..., Any],
        extract: Callable[[Any], Any] | None,
        domain: Domain,
        patience: float,
    ) -> None:
        self.facts, self.heard = SiteFacts(), Heard()
        self.calls = 0
        self.is_late: Callable[[], bool] = lambda: False
        """No call starts once it is."""
        self._mechanism, self._extract, self.domain = mechanism, extract, domain
        self._patience = patience
        self._copier: tuple[list[Any], Callable[[], Any]] | None = None
        self._watchdog, self._follower = Watchdog(), Follower()
        self._known = Reach(mechanism, extract).objects
        self.code = OwnCode(mechanism, extract)
        self.state = State(self.code, self._follower.patched)
        self.lines, self._first_lines = Lines(self.code.code), Lines(self.code.code)

    def start(self, data: list[Any]) -> None:
        """Make one plain call, in which the code may import what it needs, and then patch."""
        self._guarded(data, lambda work: work(), self._first_lines)
        self._known = Reach(self._mechanism, self._extract).objects
        self._follower.start(self._known.values())

    @property
    def lines_of_the_first_call_alone(self) -> list[Line]:
        return sorted(self._first_lines.may_keep_data() - self.lines.seen)

    def close(self) -> None:
        try:
            self._follower.close()
        finally:
            self._watchdog.close()

    def call(
        self,
        data: list[Any],
        script: Script,
        recorded: Outcome | None = None,
        watcher: contextlib.AbstractContextManager[Any] | None = None,
    ) -> Outcome:
        if self.is_late():
            raise OutOfTime
        run = Run(self.facts, script, recorded.run if recorded else None)
        following = partial(self._follower.call, run)
        with self.state.as_at_first() if script.is_first_call else contextlib.nullcontext():
            output, failure = self._guarded(data, following, watcher or contextlib.nullcontext())
        if run.obstacle is not None:
            raise CouldNotTrace(run.obstacle)
        return Outcome(data, run, output, failure)

    def watched(self, data: list[Any], script: Script, recorded: Outcome | None = None) -> Outcome:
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
    ) -> tuple[Output, Failure | None]:
        self.calls += 1
        note_headway()
        # A new frame shares only the objects in its cells with the rows, and borrowing is slow.
        frame = self.domain.frame
        lent = data if frame is None or frame.holds_objects(data) else []
        try:
            with muted(self.heard), unlogged(), BorrowedInput(lent, self._known) as borrowed:
                argument = self.domain.argument(borrowed.fresh()) if lent else self._argument(data)
                work = partial(self._released, argument, watcher)
                self._watchdog.deadline = time.perf_counter() + self._patience
                return self._watchdog.run(partial(within, work))  # type: ignore[no-any-return]
        except (RecordError, CouldNotTest) as error:
            raise CouldNotTrace(str(error)) from None
        except Hung as error:
            where = "".join(f" at {file}:{line}" for file, line, _ in Failure.of(error).lines[:1])
            raise CouldNotTrace(
                f"A call on {len(data):,} records was still running{where} after "
                f"{self._patience:.3g} s. If it is only slow, raise max_seconds."
            ) from None
        except SystemExit as error:
            raise CouldNotTrace(f"The mechanism tried to exit: {Failure.of(error)}.") from None

    def _argument(self, data: list[Any]) -> Any:
        """Return data that need not be borrowed. It often recurs, and a copy is quicker."""
        if (frame := self.domain.frame) is None:
            return list(data)
        if self._copier is None or self._copier[0] is not data:
            self._copier = data, frame.copier(data)
        return self._copier[1]()

    def _released(self, argument: Any, watcher: Any) -> tuple[Output, Failure | None]:
        try:
            with watcher:
                output = self._mechanism(argument)
        except BaseException as error:
            # A panic in a Rust extension is an ordinary failure, though it is no Exception.
            is_ordinary = isinstance(error, Exception) or type(error).__name__ == "PanicException"
            if isinstance(error, CouldNotTest) or not is_ordinary:
                raise
            return _read("The exception could not be read", Output.raised, error), Failure.of(error)
        if self._extract is not None:
            output = _read("extract= failed", self._extract, output)
        return _read("The output could not be read", Output.returned, output), None


def _read(failure: str, read: Callable[[Any], T], value: Any) -> T:
    """No error in reading an output is the mechanism's own."""
    try:
        return read(value)
    except CouldNotTest:
        raise
    except Exception as error:
        raise CouldNotTest(f"{failure}: {Failure.of(error)}.") from None
