"""Ports that run in this process: the reference's server, perhaps with a mistake planted in it."""

from collections.abc import Callable, Mapping
from typing import Any

import attrs

from dpspec.conformance._operations import OPERATIONS, Operation
from dpspec.conformance._server import reply_to
from dpspec.protocol._client import result_of
from dpspec.protocol._lines import read_line, write_line


@attrs.frozen
class LocalPort:
    """A connection to the reference's server, through the same lines but with no process."""

    operations: Mapping[str, Operation] = OPERATIONS

    def call(self, op: str, args: Mapping[str, Any]) -> Any:
        request = write_line({"id": 1, "op": op, "args": args})
        return result_of(read_line(reply_to(request, self.operations)), 1)


def port_with(op: str, answer: Callable[..., Any]) -> LocalPort:
    """Return the port that has only `op`, refuses what the reference does, and calls `answer`."""
    right = OPERATIONS[op]

    def validated(*arguments: Any) -> Any:
        right.reference(*arguments)
        return answer(*arguments)

    return LocalPort({op: attrs.evolve(right, reference=validated)})
