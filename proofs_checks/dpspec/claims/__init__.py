"""The ledger of claims, and its checker. The generators are in `dpspec.claims.strategies`."""

from ._claim import Claim, Effort, Outcome
from ._ledger import ledger
from ._verify import Result, verify

__all__ = ["Claim", "Effort", "Outcome", "Result", "ledger", "verify"]
