"""The program under test: what it says that it does, and whether it gets a case right."""

import json
import re
from collections.abc import Mapping
from typing import Any, Protocol

from dpspec.definitions import InputError
from dpspec.protocol import ProtocolError, RefusalError

from ._operations import DECLARING_OP, Operation
from ._outcome import PortFailure
from ._vectors import PortCase

_MADE_UP_OP = "no_such_op"
_MOST_BROKEN_OPERATIONS = 3
_LONGEST_ANSWER = 2000


class Connection(Protocol):
    """A protocol client."""

    def call(self, op: str, args: Mapping[str, Any]) -> Any: ...


class Port:
    """Starts by asking the port which operations it has. It need not be able to answer that.

    `declared` is the list that it gave, or None.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._broke_down_on: set[str] = set()
        self._error_for_unknown: str | None = None
        self.has_answered = False
        self.declared: list[str] | None = None
        try:
            listed = self._call(DECLARING_OP, {})
            if isinstance(listed, list) and all(isinstance(name, str) for name in listed):
                self.declared = listed
        except RefusalError:
            self._ask_for_made_up_op()
        except ProtocolError as error:
            if error.kind == "start":
                raise InputError(error.problem) from None

    def _ask_for_made_up_op(self) -> None:
        try:
            self._call(_MADE_UP_OP, {})
        except RefusalError as refusal:
            self._error_for_unknown = str(refusal)
        except ProtocolError:
            pass

    def _call(self, op: str, args: Mapping[str, Any]) -> Any:
        try:
            result = self._connection.call(op, args)
        except ProtocolError:
            self._broke_down_on.add(op)
            raise
        except RefusalError:
            self.has_answered = True
            raise
        self.has_answered = True
        return result

    @property
    def reason_to_give_up(self) -> str | None:
        """Why more requests would only waste time, if they would."""
        if not self.has_answered and len(self._broke_down_on) > 1:
            return "the port answers nothing"
        if len(self._broke_down_on - {DECLARING_OP, _MADE_UP_OP}) >= _MOST_BROKEN_OPERATIONS:
            return f"the port had broken down on {_MOST_BROKEN_OPERATIONS} operations"
        return None

    def is_unknown_op_error(self, failure: PortFailure | None) -> bool:
        """Return whether this is the error that the port gives for an op that does not exist."""
        if failure is None or failure.kind != "refused" or self._error_for_unknown is None:
            return False
        # Digits are left out, since a message may quote the request's id.
        unknown = _cut(self._error_for_unknown.replace(_MADE_UP_OP, failure.op))
        return re.sub(r"\d", "", failure.got) == re.sub(r"\d", "", unknown)

    def ask(self, op: str, case: PortCase) -> Any:
        """Return the port's result, or a Failure if it gives none."""
        try:
            return self._call(op, case.args)
        except ProtocolError as error:
            return PortFailure(op, case, error.kind, error.problem, stderr=error.stderr)
        except RefusalError as refusal:
            message = "The port answered a valid request with an error."
            return PortFailure(op, case, "refused", message, _cut(refusal))

    def judge(self, operation: Operation, case: PortCase) -> PortFailure | None:
        """Send the case, and return how the port failed on it, if it did."""
        op = operation.name
        if isinstance(result := self.ask(op, case), PortFailure):
            return None if case.reject and result.kind == "refused" else result
        if case.reject:
            return PortFailure(op, case, "accepted", _why_invalid(operation, case), quoted(result))
        error = operation.what_is_wrong(case.args, result, case.result)
        return PortFailure(op, case, "wrong-answer", error, quoted(result)) if error else None


def quoted(result: object) -> str:
    """Return a port's result in JSON, cut short if it is long."""
    return _cut(json.dumps(result, separators=(",", ":")))


def _cut(answer: object) -> str:
    text = str(answer)
    return text if len(text) <= _LONGEST_ANSWER else text[:_LONGEST_ANSWER] + "..."


def _why_invalid(operation: Operation, case: PortCase) -> str:
    try:
        operation.answer(case.args)
    except InputError as error:
        return f"The port answered an invalid request: {error}"
    return "The port answered a request that the vector says to reject."
