"""The reference's own end of the protocol."""

from collections.abc import Iterator, Mapping
from typing import IO, Any

from dpspec._files._structure import suggestion
from dpspec.definitions._errors import InputError, brief
from dpspec.protocol._lines import MAX_LINE_BYTES, LineError, read_line, write_line

from ._operations import DECLARING_OP, LAW_OPERATIONS, OPERATIONS, Operation


def serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    """Answer each line of `requests`, whatever it holds, until they end."""
    for line in _lines(requests):
        replies.write(reply_to(line))
        replies.flush()


def _lines(stream: IO[bytes]) -> Iterator[bytes]:
    while line := stream.readline(MAX_LINE_BYTES + 1):
        rest = line
        while len(rest) > MAX_LINE_BYTES and not rest.endswith(b"\n"):
            rest = stream.readline(MAX_LINE_BYTES + 1)
        if not line.isspace():
            yield line


def reply_to(line: bytes, operations: Mapping[str, Operation] = OPERATIONS) -> bytes:
    """Return the line that answers `line`."""
    request_id = None
    try:
        # NaN is let through here so that its refusal can carry the request's id.
        request = read_line(line, constant=float)
        request_id = _echoed(request.get("id"))
        return write_line({"id": request_id, "result": _result(request, operations)})
    except LineError as error:
        message = f'The line {error}. Send {{"id": 1, "op": ..., "args": {{...}}}}.'
    except InputError as error:
        message = str(error)
    except Exception as error:
        message = f"The reference could not answer: {type(error).__name__}: {error}"
    return write_line({"id": request_id, "error": message})


def _echoed(request_id: Any) -> Any:
    try:
        write_line(request_id)
    except ValueError:
        raise InputError(f"id={brief(request_id)} cannot be sent back. Use an integer.") from None
    return request_id


def _result(request: dict[str, Any], operations: Mapping[str, Operation]) -> Any:
    op = request.get("op")
    if op == DECLARING_OP:
        return list(operations)
    if op == "draw":
        raise InputError("`draw` is for a mechanism under audit, and the reference is none.")
    # The reference does not list its laws: the tapes test the same samplers exactly, and sooner.
    known = LAW_OPERATIONS | OPERATIONS if operations is OPERATIONS else operations
    if not isinstance(op, str) or op not in known:
        raise InputError(f"unknown op {brief(op)}. {suggestion(str(op), known)}")
    return known[op].answer(request.get("args", {}))
