"""Reading files as people save them, and writing them atomically. Private."""

from ._documents import check_format, read_json, read_toml, write_json
from ._exact_text import fraction_text, number_json, number_text
from ._numbers import Numbers, is_number_like, number_readings, without_currency
from ._outputs import check_outputs, files_of_command
from ._structure import structure
from ._suggest import loosely, suggestion
from ._table import MAX_TABLE_BYTES, Row, TableFile, is_comment, open_table
from ._text import (
    StrPath,
    decode,
    is_stream,
    line_error,
    printable,
    read_bytes,
    read_text,
    refuse_binary,
    text_of,
    write_atomically,
)

__all__ = [
    "MAX_TABLE_BYTES",
    "Numbers",
    "Row",
    "StrPath",
    "TableFile",
    "check_format",
    "check_outputs",
    "decode",
    "files_of_command",
    "fraction_text",
    "is_comment",
    "is_number_like",
    "is_stream",
    "line_error",
    "loosely",
    "number_json",
    "number_readings",
    "number_text",
    "open_table",
    "printable",
    "read_bytes",
    "read_json",
    "read_text",
    "read_toml",
    "refuse_binary",
    "structure",
    "suggestion",
    "text_of",
    "without_currency",
    "write_atomically",
    "write_json",
]
