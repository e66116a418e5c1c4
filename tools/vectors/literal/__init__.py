"""Each operation again, from the literal definitions and the text of spec/SPEC.md.

None of this uses the fast code, so a vector is kept only when two computations agree on it. The
arguments are taken to be valid.
"""

from collections.abc import Callable
from typing import Any

from dpspec.conformance._operations.sampling import SAMPLERS

from . import accounting, dimension, learning, privacy, sampling

LITERAL: dict[str, Callable[..., Any]] = {
    "discretise": dimension.discretise,
    "shatters": dimension.shatters,
    "sfat": dimension.dimension,
    "certificate": dimension.certificate,
    "neighbours": privacy.neighbours,
    "least_delta": privacy.least_delta,
    "is_private": privacy.is_private,
    "base": privacy.base,
    **{name: sampling.Samplers.operation(name) for name in SAMPLERS},
    "level": learning.level,
    "soa": learning.soa,
    "decompose": learning.decomposition,
    "reduce_tree_reg": learning.reduction,
    "filter": learning.filtered,
    "reg_learn": learning.Learner.operation("reg_learn"),
    "trade_off": accounting.trade_off,
    "renyi": accounting.bound(accounting.renyi),
    "zcdp_delta": accounting.bound(accounting.zcdp_delta),
    "zcdp_epsilon": accounting.bound(accounting.zcdp_epsilon),
    "gdp_delta": accounting.bound(accounting.gdp_delta),
    "compose": accounting.compose,
    "compose_zcdp": accounting.compose_zcdp,
    "compose_optimal": accounting.bound(accounting.compose_optimal),
}
