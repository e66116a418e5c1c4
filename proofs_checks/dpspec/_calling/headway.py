"""Signs that the work goes on, for a supervisor that would otherwise take it for a hang."""

from collections.abc import Callable

listeners: list[Callable[[], None]] = []


def note_headway() -> None:
    for listener in listeners:
        listener()
