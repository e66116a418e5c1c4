"""A mechanism in another program, as a function that the auditor can call."""

import functools
import shlex
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Self

from dpspec._files._text import StrPath
from dpspec.definitions._errors import brief

from ._client import Client, ProtocolError
from ._values import read_line_of_values, to_wire

_FIRST_BATCH = 16
_MOST_GROWTH = 16
# A batch aims at these shares of the limits, as another dataset may be slower or say more.
_TIMEOUT_SHARE = 1 / 60
_REPLY_BYTES = 1 << 20


class ProgramMechanism:
    """The batched mechanism `(data, n) -> n outputs` of a program that answers `draw`.

    The program runs in `folder`, from the first call until `close`. A pickled copy starts a program
    of its own. A call raises RefusalError if the program answers with an error, and ProtocolError
    if it hangs for `timeout` seconds, dies or breaks the protocol. That is final: going on with a
    fresh program would count only the draws that did no harm.
    """

    def __init__(
        self, command: Iterable[StrPath], *, folder: StrPath | None = None, timeout: float = 60
    ) -> None:
        self._client = Client(
            command, folder=Path(folder or "").absolute(), timeout=timeout, read=read_line_of_values
        )
        self._batch = _FIRST_BATCH
        self._breakdown: ProtocolError | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[object, ...]]:
        client = self._client
        build = functools.partial(type(self), folder=client.folder, timeout=client.timeout)
        return build, (client.command,)

    def __repr__(self) -> str:
        return f"ProgramMechanism({shlex.join(self._client.command)!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """End the program, if it is running."""
        self._client.close()

    def __call__(self, data: Iterable[Any], n: int) -> list[Any]:
        """Return `n` independent outputs on `data`."""
        with self._lock:
            if self._breakdown:
                raise self._breakdown
            try:
                records = _records(data)
                outputs: list[Any] = []
                while len(outputs) < n:
                    outputs += self._draw(records, min(self._batch, int(n) - len(outputs)))
                return outputs
            except ProtocolError as error:
                self._breakdown = error
                self.close()
                raise

    def _draw(self, records: list[Any], n: int) -> list[Any]:
        started = time.perf_counter()
        outputs = self._client.call("draw", {"data": records, "n": n})
        if not isinstance(outputs, list) or len(outputs) != n:
            found = f"a list of {len(outputs)}" if isinstance(outputs, list) else brief(outputs)
            raise ProtocolError(
                "rubbish",
                f"The program answered `draw` for n = {n} with {found}. Return n outputs.",
            )
        room = min(
            self._client.timeout * _TIMEOUT_SHARE / max(time.perf_counter() - started, 1e-9),
            _REPLY_BYTES / self._client.last_reply_bytes,
        )
        # A short batch is mostly overhead, so it is no reason to shrink the next.
        if n == self._batch or room < 1:
            self._batch = max(1, int(n * min(room, _MOST_GROWTH)))
        return outputs


def _records(data: Iterable[Any]) -> list[Any]:
    try:
        return [to_wire(record) for record in data]
    except TypeError as error:
        raise ProtocolError(
            "start",
            f"A record cannot be sent to the program: {error}. Use numbers, strings, booleans, "
            "None, lists, and dicts with string keys.",
        ) from None
