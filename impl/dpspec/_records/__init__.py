"""Reading a CSV of records, for `learn`, `predict` and `tables` alike. Private."""

from ._reader import NamedRow, RecordReader, describe_oddity, is_empty, summary_label
from ._row_names import Fits, count_misfits

__all__ = [
    "Fits",
    "NamedRow",
    "RecordReader",
    "count_misfits",
    "describe_oddity",
    "is_empty",
    "summary_label",
]
