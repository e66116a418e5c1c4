"""Irreducibility, SOA and decompositions: Sections 4 and 5.2 of Golowich (2021).

Classes here take the labels 1, 2, ..., and "dimension" means sfat_2.
"""

from .api import decompose, is_irreducible, level, reducing_tree, soa
from .levels import LabelClass, Leaf, Schedule
from .subclasses import Labels, Mask, label_rows

__all__ = [
    "LabelClass",
    "Labels",
    "Leaf",
    "Mask",
    "Schedule",
    "decompose",
    "is_irreducible",
    "label_rows",
    "level",
    "reducing_tree",
    "soa",
]
