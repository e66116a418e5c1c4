"""How to compute the dimensions of a finite class. Each answer comes with its certificate."""

from ._dimensions import Dimension, fat, littlestone, sfat

__all__ = ["Dimension", "fat", "littlestone", "sfat"]
