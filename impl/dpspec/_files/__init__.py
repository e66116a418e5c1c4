"""Reading files as people save them, and writing them atomically. Private."""

from ._documents import check_format, read_json, read_toml, write_json
from ._numbers import (
    Numbers,
    fraction_text,
    is_number_like,
    number_json,
    number_readings,
    number_text,
    without_currency,
)
from ._outputs import check_outputs, files_of_command
from ._structure import errors_at, loosely, structure, suggestion
from ._table import (
    MAX_TABLE_BYTES,
    SEPARATORS,
    SUMMARY_LABEL,
    Row,
    TableFile,
    is_comment,
    likeliest_separator,
    open_table,
)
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
    "SEPARATORS",
    "SUMMARY_LABEL",
    "Numbers",
    "Row",
    "StrPath",
    "TableFile",
    "check_format",
    "check_outputs",
    "decode",
    "errors_at",
    "files_of_command",
    "fraction_text",
    "is_comment",
    "is_number_like",
    "is_stream",
    "likeliest_separator",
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
