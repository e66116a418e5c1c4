"""The operations of spec/SPEC.md, as the reference computes them."""

from . import dimension, learning, privacy, sampling
from .operation import Args, Operation

DECLARING_OP = "operations"

OPERATIONS = {
    operation.name: operation
    for topic in (dimension, privacy, sampling, learning)
    for operation in topic.OPERATIONS
}

__all__ = ["DECLARING_OP", "OPERATIONS", "Args", "Operation"]
