"""What is true: the definitions, exact and literal, to be read beside Golowich (2021)."""

from ._classes import FiniteClass, Hypothesis
from ._composition import OptimalComposition, compose
from ._data import Dataset, Example, absolute_error
from ._dimensions import fat, littlestone, sfat
from ._discretisation import Discretisation
from ._distribution import Distribution
from ._errors import InputError
from ._gaussian_privacy import GaussianPrivacy
from ._irreducibility import LabelledClass
from ._neighbours import Neighbours, Relation
from ._numbers import exp_bounds, rational
from ._printed_filter import PrintedFilter
from ._privacy import Privacy, TradeOff, least_delta
from ._renyi import ConcentratedPrivacy, RenyiPrivacy, renyi_bounds
from ._shattering import ShatteringCertificate, shatters
from ._trees import BinaryTree, KaryTree, Node

__all__ = [
    "BinaryTree",
    "ConcentratedPrivacy",
    "Dataset",
    "Discretisation",
    "Distribution",
    "Example",
    "FiniteClass",
    "GaussianPrivacy",
    "Hypothesis",
    "InputError",
    "KaryTree",
    "LabelledClass",
    "Neighbours",
    "Node",
    "OptimalComposition",
    "PrintedFilter",
    "Privacy",
    "Relation",
    "RenyiPrivacy",
    "ShatteringCertificate",
    "TradeOff",
    "absolute_error",
    "compose",
    "exp_bounds",
    "fat",
    "least_delta",
    "littlestone",
    "rational",
    "renyi_bounds",
    "sfat",
    "shatters",
]
