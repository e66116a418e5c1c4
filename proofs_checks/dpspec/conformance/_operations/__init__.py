"""The operations of spec/SPEC.md, as the reference computes them, and requests for each."""

from dpspec.mechanisms import Coins

from . import accounting, dimension, learning, privacy, sampling
from .dice import Dice
from .operation import Args, Operation

DECLARING_OP = "operations"

_TOPICS = (dimension, privacy, sampling, learning, accounting)
_IN_ORDER = sorted((op for topic in _TOPICS for op in topic.OPERATIONS), key=lambda op: op.since)

OPERATIONS: dict[str, Operation] = {operation.name: operation for operation in _IN_ORDER}
"""Those that have vectors, and that a complete port must have."""

_WITH_NUMBERS = (s for s in sampling.SAMPLERS.values() if s.name != "sparse_selection")
LAW_OPERATIONS = {op.name: op for op in (s.on_own_coins(Coins()) for s in _WITH_NUMBERS)}
"""The samplers whose outputs are numbers, with no tape. No port needs to have them."""

__all__ = ["DECLARING_OP", "LAW_OPERATIONS", "OPERATIONS", "Args", "Dice", "Operation"]
