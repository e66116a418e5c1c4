"""What the other packages of dpspec use beyond the public names. Private."""

from ._core.claim import PrivacyClaim
from ._domains.base import Domain
from ._file.inputs import Inputs
from ._file.reader import chosen, read_audits
from ._file.saved import read_replays
from ._file.source import Source
from ._file.supervisor import Interruptions, counting_interruptions, supervise
from ._file.tasks import Task
from ._real import real
from ._report.record_source import dataset_source
from ._report.records import decode, encode, identity
from ._report.report import Bin, Plot
from ._report.row_words import dataset_lines, pair_cells, pair_lines
from ._report.wording import FLOAT_BITS_ADVICE, bound_words, percent
from ._sampling.batches import members_of

__all__ = [
    "FLOAT_BITS_ADVICE",
    "Bin",
    "Domain",
    "Inputs",
    "Interruptions",
    "Plot",
    "PrivacyClaim",
    "Source",
    "Task",
    "bound_words",
    "chosen",
    "counting_interruptions",
    "dataset_lines",
    "dataset_source",
    "decode",
    "encode",
    "identity",
    "members_of",
    "pair_cells",
    "pair_lines",
    "percent",
    "read_audits",
    "read_replays",
    "real",
    "supervise",
]
