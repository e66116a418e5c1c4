"""Running a command in a child process, so that the user's code cannot choose its exit status."""

import ctypes
import mmap
import os
import signal
import sys
from collections.abc import Callable

_NO_STATUS = 255
_PR_SET_PDEATHSIG = 1


class NoVerdict(Exception):
    """The child ended before the command did. The message says how."""


def supervised(command: Callable[[], int]) -> int:
    """Return the command's status, both in the child that runs it and here once that has ended.

    The status is passed in shared memory, which `os._exit`, `exec` and exit handlers leave alone.
    """
    if not hasattr(os, "fork"):
        return command()
    status, parent = mmap.mmap(-1, 1), os.getpid()
    status[0] = _NO_STATUS
    signal.signal(signal.SIGUSR1, signal.default_int_handler)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # If it is ignored, no child can be waited for.
    if not (child := os.fork()):
        _tie_to_parent(parent)
        owner, result = os.getpid(), command()
        if os.getpid() == owner:  # The user's code may have forked.
            status[0] = result
        return result
    ended = _wait_for(child)
    if status[0] == _NO_STATUS:
        how = f"exit status {ended}" if ended >= 0 else f"the signal {signal.strsignal(-ended)!r}"
        raise NoVerdict(
            f"The process that ran your code ended with {how}, so there is no verdict. "
            "Let the code return or raise, and not end its process."
        )
    return status[0]


def _tie_to_parent(parent: int) -> None:
    """Be interrupted when the parent is, and on Linux end when it does."""
    # Ctrl-C reaches both processes, and must count once.
    signal.signal(signal.SIGINT, lambda *_: None)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() != parent:
        os.kill(os.getpid(), signal.SIGKILL)


def _wait_for(child: int) -> int:
    while True:
        try:
            return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        except KeyboardInterrupt:
            os.kill(child, signal.SIGUSR1)
