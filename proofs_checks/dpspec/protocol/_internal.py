"""What the other packages of dpspec use beyond the public names. Private."""

from ._client import Client
from ._errors import Breakdown
from ._lines import MAX_LINE_BYTES, LineError, compact, read_line, write_line

__all__ = [
    "MAX_LINE_BYTES",
    "Breakdown",
    "Client",
    "LineError",
    "compact",
    "read_line",
    "write_line",
]
