"""One message as one line of JSON, within limits of size and nesting."""

import json
import re
from collections.abc import Callable
from typing import Any

MAX_LINE_BYTES = 64 << 20
MAX_NESTING = 100

_STRINGS = re.compile(rb'"(?:[^"\\]++|\\.)*+"')
_SQUARE = bytes.maketrans(b"{}", b"[]")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_TOO_DEEP = f"nests over {MAX_NESTING} levels deep"


class LineError(ValueError):
    """A line is no message. The text completes the sentence "The line ..."."""


def write_line(message: object) -> bytes:
    """Return `message` as a line of strict JSON in ASCII."""
    return compact(message).encode() + b"\n"


def compact(value: object) -> str:
    """Return `value` as strict JSON without spaces."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def _refuse_constant(name: str) -> float:
    raise LineError(f"holds {name}, which is not JSON")


def read_line(
    line: bytes,
    *,
    integer: Callable[[str], Any] = int,
    constant: Callable[[str], Any] = _refuse_constant,
    mapping: Callable[[dict[str, Any]], Any] = dict,
) -> dict[str, Any]:
    """Return the JSON object on a line. The keywords build its numbers and objects."""

    def members(pairs: list[tuple[str, Any]]) -> Any:
        if len(found := dict(pairs)) < len(pairs):
            raise LineError("has a key twice in one object")
        return mapping(found)

    if len(line) > MAX_LINE_BYTES:
        raise LineError(f"is over the limit of {MAX_LINE_BYTES >> 20} MB")
    try:
        message = json.loads(
            line.decode("utf-8-sig"),
            parse_int=integer,
            parse_constant=constant,
            object_pairs_hook=members,
        )
    except LineError:
        raise
    except UnicodeError:
        raise LineError("is not UTF-8") from None
    except json.JSONDecodeError:
        raise LineError("is not JSON") from None
    except (ValueError, ArithmeticError):
        raise LineError("has a number with thousands of digits") from None
    except RecursionError:
        raise LineError(_TOO_DEEP) from None
    if _nests_too_deep(line):
        raise LineError(_TOO_DEEP)
    if not isinstance(message, dict):
        raise LineError("is not a JSON object")
    return message


def _nests_too_deep(valid_json: bytes) -> bool:
    if valid_json.count(b"[") + valid_json.count(b"{") <= MAX_NESTING:
        return False
    # Each pass drops the innermost pairs, at a fraction of the cost of walking a million draws.
    brackets = _STRINGS.sub(b"", valid_json).translate(_SQUARE, _NOT_BRACKETS)
    for _ in range(MAX_NESTING):
        brackets = brackets.replace(b"[]", b"")
    return bool(brackets)
