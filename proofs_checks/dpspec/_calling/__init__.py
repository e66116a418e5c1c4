"""What `audit` and `prove` share so that the mechanism they judge is the one the user wrote."""

from .loans import Loan, RecordError
from .reach import Reach

__all__ = ["Loan", "Reach", "RecordError"]
