"""What one step shows of a pair of neighbours: two distributions P and Q, up to relabelling."""

import attrs
import numpy as np
from numpy.typing import NDArray

from dpspec._claim.claim import PrivacyClaim

Floats = NDArray[np.float64]


@attrs.frozen(eq=False)
class Laplace:
    """P = Laplace(0, 1) and Q = Laplace(shifts[i], 1), independently for each i."""

    shifts: Floats


@attrs.frozen(eq=False)
class DiscreteLaplace:
    """P(z) ∝ exp(-decays[i] |z|) on the integers, and Q is P moved by the integer shifts[i]."""

    shifts: Floats
    decays: Floats


@attrs.frozen(eq=False)
class DiscreteGaussian:
    """P(z) ∝ exp(-z² / 2 deviations[i]²) on the integers, and Q is P moved by shifts[i]."""

    shifts: Floats
    deviations: Floats


@attrs.frozen(eq=False)
class Gaussian:
    """P = N(0, 1) and Q = N(shift, 1). For a vector, `shift` is the Euclidean length."""

    shift: float


@attrs.frozen(eq=False)
class Choice:
    """Row i of each array holds ln P and ln Q over the outcomes of the i-th independent choice.

    An outcome that cannot happen has -inf. Every row is drawn `times` times.
    """

    first: Floats
    second: Floats
    times: int = 1


@attrs.frozen(eq=False)
class Declared:
    """Any P and Q that are `distance` neighbours apart under a mechanism that meets `claim`."""

    claim: PrivacyClaim
    distance: int = 1


@attrs.frozen(eq=False)
class Revealing:
    """P and Q are the same, except that each gives itself away with probability `chance`."""

    chance: float


@attrs.frozen(eq=False)
class Sampled:
    """With P and Q the products over `costs`: P against (1 - rate) P + rate Q.

    This is Poisson sampling, where Q is the run in which the added record is drawn.
    """

    rate: float
    costs: tuple["Cost", ...]


@attrs.frozen(eq=False)
class Replaced:
    """(1 - rate) R + rate P against (1 - rate) R + rate Q: sampling a record that is replaced.

    `first` holds the costs of R against P, `second` of R against Q, and `between` of P against Q.
    """

    rate: float
    first: tuple["Cost", ...]
    second: tuple["Cost", ...]
    between: tuple["Cost", ...]


Cost = (
    Laplace
    | DiscreteLaplace
    | DiscreteGaussian
    | Gaussian
    | Choice
    | Declared
    | Revealing
    | Sampled
    | Replaced
)
