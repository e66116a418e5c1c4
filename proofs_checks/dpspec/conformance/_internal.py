"""What the other packages of dpspec use beyond the public names. Private."""

from ._operations import OPERATIONS
from ._outcome import OperationOutcome, Outcome
from ._runner import Plan, conform, operations_named
from ._server import serve
from ._vectors import SHIPPED, load_vectors, vector_files

__all__ = [
    "OPERATIONS",
    "SHIPPED",
    "OperationOutcome",
    "Outcome",
    "Plan",
    "conform",
    "load_vectors",
    "operations_named",
    "serve",
    "vector_files",
]
