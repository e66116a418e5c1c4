"""Mistakes that ports make, each as code, so that a vector is known to catch the one it names."""

from dpspec.conformance._operations import OPERATIONS

from . import accounting, dimension, filtering, learning, privacy, sampling, sizes
from .mistake import Mistake

_TOPICS = (dimension, privacy, sampling, learning, filtering, sizes, accounting)

MISTAKES = {
    op: [mistake for topic in _TOPICS for mistake in topic.MISTAKES.get(op, [])]
    for op in OPERATIONS
}

__all__ = ["MISTAKES", "Mistake"]
