"""How to compute the dimensions of a finite class. Each answer comes with its certificate."""

from ._curve import sfat_curve
from ._dimensions import Dimension, fat, littlestone, sfat
from ._irreducibility.api import decompose, is_irreducible, level, reducing_tree, soa

__all__ = [
    "Dimension",
    "decompose",
    "fat",
    "is_irreducible",
    "level",
    "littlestone",
    "reducing_tree",
    "sfat",
    "sfat_curve",
    "soa",
]
