"""Private regression: the learner of Golowich (2021), and the exponential mechanism beside it."""

from ._exponential import ExponentialLearner
from ._filter import StabilityFilter
from ._online import OnlineSOA, shattering_adversary
from ._reduce_tree import Candidates, reduce_tree_reg
from ._reglearn import RegLearn

__all__ = [
    "Candidates",
    "ExponentialLearner",
    "OnlineSOA",
    "RegLearn",
    "StabilityFilter",
    "reduce_tree_reg",
    "shattering_adversary",
]
