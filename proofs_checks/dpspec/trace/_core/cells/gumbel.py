"""The top k of sums with Gumbel noise of one scale b are k choices by exp(value / b) in turn.

This is the Gumbel-max trick. It gives the whole distribution, and so the smaller ρ that the
exponential mechanism has (Cesar and Rogers, 2021), where a cell gives only one outcome's loss.
"""

import math

import numpy as np

from dpspec.trace._core.following.steps import Measured, WeightedChoice

from .integrals import Node


def as_choices(tree: Node) -> tuple[int, Measured] | None:
    """Return k and the cost of those choices, if the tree is such a ranking and no more."""
    law = tree.laws[0]
    kind = "gumbel", law.scale, law.sign, -math.inf, math.inf
    if any(
        (n.laws[0].family, n.laws[0].scale, n.laws[0].sign, n.low, n.high) != kind
        for n in tree.nodes()
    ):
        return None
    losers = [child for child in tree.children if child.side != law.sign]
    winners, above = [tree], [child for child in tree.children if child.side == law.sign]
    while len(above) == 1 and above[0].side == law.sign:
        winners.insert(0, above[0])
        above = list(above[0].children)
    if above or any(loser.children for loser in losers):
        return None
    count = len(winners) - (not losers)
    first, second = (
        WeightedChoice(
            np.array([[n.laws[side].centre * law.sign / law.scale for n in winners + losers]]),
            count,
            True,
        )
        for side in (0, 1)
    )
    return (count, second.against(first, np.arange(count))) if count else None
