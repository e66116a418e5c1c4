"""Saved certificates: reading, checking, writing and drawing them. Private.

This is apart from `dimension`, so that checking a certificate loads none of the solver.
"""

from ._labels import short_number
from ._pictures import tree_lines, tree_svg
from ._saved import SavedCertificate, read_certificate, write_certificate

__all__ = [
    "SavedCertificate",
    "read_certificate",
    "short_number",
    "tree_lines",
    "tree_svg",
    "write_certificate",
]
