"""Naming the line at which two runs came apart. This is a guess, and no verdict rests on it."""

from .history import History
from .ranking import way_to_output, way_to_step

__all__ = ["History", "way_to_output", "way_to_step"]
