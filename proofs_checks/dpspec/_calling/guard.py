"""The guarded call through which an audit and a trace run the mechanism."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from dpspec._errors import CouldNotTest

from .borrowing import BorrowedInput, RecordError
from .job import Job
from .muting import MutedOutput, muted
from .reach import ReachableObjects
from .watchdog import Hung, Watchdog

T = TypeVar("T")

_SHOWN_RECORDS, _SHOWN_CHARACTERS = 8, 200


class Guard:
    """Keeps a mechanism from editing its data, printing, hanging or ending the process.

    `locate` says where in the user's code an exception arose, as the end of a message.
    """

    def __init__(self, job: Job, locate: Callable[[BaseException], str]) -> None:
        self.watchdog, self.muted = Watchdog(), MutedOutput()
        self.known = ReachableObjects(job.mechanism, job.extract).objects
        """The objects that the mechanism could test for with `is`, by their ids."""
        self._frame, self._locate = job.frame, locate
        self._last_copier: tuple[list[Any], Callable[[], Any]] | None = None

    def run(self, data: list[Any], work: Callable[[BorrowedInput], T], timeout: float) -> T:
        """Return what `work` makes of the lent data, or raise CouldNotTest.

        `work` may make many calls. Before each it sets `watchdog.deadline` to `timeout` seconds
        from then, and it hands whatever a call raises to `check_is_output`.
        """
        try:
            with muted(self.muted), self._lend(data) as borrowed:
                return self.watchdog.run(partial(work, borrowed))
        except RecordError as error:
            raise CouldNotTest(str(error)) from None
        except Hung as error:
            raise CouldNotTest(
                f"A call on {_shown(data)} had not returned after {timeout:.3g} s. "
                f"If it is only slow, raise max_seconds.{self._locate(error)}"
            ) from None
        except SystemExit as error:
            raise CouldNotTest(
                f"The mechanism tried to exit on {_shown(data)}.{self._locate(error)}"
            ) from None

    def close(self) -> None:
        self.watchdog.close()

    def _lend(self, data: list[Any]) -> BorrowedInput:
        if (frame := self._frame) is None:
            return BorrowedInput(data, self.known)
        if frame.holds_objects(data):
            borrowed = BorrowedInput(data, self.known)
            rows = borrowed.fresh
            borrowed.fresh = lambda: frame.build(rows())
            return borrowed
        # Such a frame shares nothing with its rows. The same data is often asked for again, and
        # copying a frame is quicker than building one.
        if self._last_copier is None or self._last_copier[0] is not data:
            self._last_copier = data, frame.copier(data)
        borrowed = BorrowedInput([], self.known)
        borrowed.fresh = self._last_copier[1]
        return borrowed


def check_is_output(error: BaseException) -> None:
    """Return if what a call raised counts as the mechanism's output, and otherwise raise."""
    # A panic in a Rust extension is an ordinary failure, though it is no Exception.
    is_ordinary = isinstance(error, Exception) or type(error).__name__ == "PanicException"
    if isinstance(error, CouldNotTest) or not is_ordinary:
        raise error
    # This marks a failure to reach the mechanism at all, such as a broken pipe to another program.
    if getattr(error, "ends_audit", False):
        raise CouldNotTest(str(error)) from None


def _shown(data: list[Any]) -> str:
    text = repr(data[:_SHOWN_RECORDS])[:_SHOWN_CHARACTERS]
    return text if len(data) <= _SHOWN_RECORDS else f"{len(data):,} records that start {text}"
