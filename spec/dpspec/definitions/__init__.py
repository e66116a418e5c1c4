"""What is true: the definitions, exact and literal, to be read beside Golowich (2021)."""

from ._classes import FiniteClass, Hypothesis
from ._data import Dataset, Example, absolute_error
from ._dimensions import fat, littlestone, sfat
from ._discretisation import Discretisation
from ._distribution import Distribution
from ._errors import InputError
from ._irreducibility import LabelledClass
from ._neighbours import Neighbours, Relation
from ._numbers import exp_bounds, rational
from ._printed_filter import PrintedFilter
from ._privacy import Privacy, least_delta
from ._shattering import ShatteringCertificate, shatters
from ._trees import BinaryTree, KaryTree, Node

__all__ = [
    "BinaryTree",
    "Dataset",
    "Discretisation",
    "Distribution",
    "Example",
    "FiniteClass",
    "Hypothesis",
    "InputError",
    "KaryTree",
    "LabelledClass",
    "Neighbours",
    "Node",
    "PrintedFilter",
    "Privacy",
    "Relation",
    "ShatteringCertificate",
    "absolute_error",
    "exp_bounds",
    "fat",
    "least_delta",
    "littlestone",
    "rational",
    "sfat",
    "shatters",
]
