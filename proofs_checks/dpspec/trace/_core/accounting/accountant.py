"""Comparing the privacy loss of the steps on one pair with the claim.

Infinite losses and probabilities of 0 are ordinary values here, so numpy is told not to warn.
"""

import math
import operator
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial, reduce
from typing import Literal, TypeGuard

import attrs
import numpy as np

from dpspec._claim.claim import PrivacyClaim

from . import measures
from .costs import Choice, Cost
from .measures import Bounds
from .product import Product
from .summary import AdditiveBounds

Unit = Literal["epsilon", "rho", "mu"]

# A claim counts as met if it is exceeded by no more than this relative error.
ROUNDING = 1e-6
# A claim that lies between bounds with this relative gap is taken to be exactly tight.
TIGHT = 1e-4
# The relative gap between the bounds at which their midpoint is reported.
PRECISION = 0.01
# How many passed and how many failed products are cached, to compare new ones with.
_REMEMBERED = 16
# What `Accountant.loss` gives for a certain leak: more than any claim would allow.
_CERTAIN_LEAK_LOSS = 1e6
# δ pays for a coin's rare outcome. In ranking pairs, it counts in full from about this many δ on.
_BLUR = 100


@attrs.frozen
class Spent:
    """Bounds on what was spent, and what the claim allows, in `unit`: ε at `delta`, ρ or μ."""

    lower: float
    upper: float
    allowed: float
    unit: Unit = "epsilon"
    delta: float = 0.0

    @property
    def exceeds(self) -> bool:
        """Whether the claim is surely exceeded, beyond rounding."""
        return self.lower > self.allowed * (1 + ROUNDING)

    @property
    def fits(self) -> bool:
        """Whether the claim is surely met, up to rounding."""
        return self.upper <= self.allowed * (1 + ROUNDING)

    @property
    def estimate(self) -> float:
        """The figure to show."""
        return (self.lower + self.upper) / 2 if self.upper < math.inf else self.lower

    def is_within(self, share: float) -> bool:
        return self.lower >= self.upper * (1 - share)

    @property
    def overshoot(self) -> float:
        """The estimate over what is allowed."""
        if self.allowed:
            return self.estimate / self.allowed
        return math.inf if self.exceeds else 0.0


@attrs.frozen
class _Limit:
    """One inequality of a claim."""

    measure: Callable[[Product], Iterator[Bounds]]
    allowed: float
    unit: Unit
    delta: float = 0.0

    def rounds(self, product: Product) -> Iterator[Spent]:
        """Yield ever closer bounds. The first takes no convolution."""
        for lower, upper in self.measure(product):
            spent = Spent(lower, upper, self.allowed, self.unit, self.delta)
            yield spent
            if lower == upper:
                return
            if not (spent.fits or spent.exceeds) and spent.is_within(ROUNDING):
                break
        if not (spent.fits or spent.exceeds) and spent.is_within(TIGHT):
            yield attrs.evolve(spent, lower=min(lower, self.allowed), upper=self.allowed)

    def settle(self, product: Product, precision: float = 1.0) -> Spent:
        """Return the first bounds that decide and are this close, or else the last."""
        for spent in self.rounds(product):
            if (spent.fits or spent.exceeds) and spent.is_within(precision):
                break
        return spent

    def fits_roughly(self, product: Product) -> bool:
        ends = (s for s in self.rounds(product) if s.fits or s.exceeds or s.is_within(PRECISION))
        return (first := next(ends, None)) is not None and first.fits


@attrs.frozen
class Envelope:
    """Upper bounds over all paths of one pair: the steps of each route, and the additive bounds."""

    products: dict[Hashable, Product]
    summary: AdditiveBounds

    def covers(self, other: "Envelope") -> bool:
        return all(map(operator.ge, self.summary, other.summary)) and all(
            route in self.products and self.products[route].covers(product)
            for route, product in other.products.items()
        )


def _limits(claim: PrivacyClaim) -> list[_Limit]:
    if claim.rho is not None:
        return [_Limit(measures.rho, claim.rho, "rho")]
    if claim.mu is not None:
        return [_Limit(measures.mu, claim.mu, "mu")]
    if claim.renyi:
        return [_Limit(partial(measures.renyi, order=a), d / a, "rho") for a, d in claim.renyi]
    points = claim.curve or ((claim.epsilon or 0.0, claim.delta),)
    return [_Limit(partial(measures.epsilon, delta=d), e, "epsilon", d) for e, d in points]


def _is_coin(cost: Cost) -> TypeGuard[Choice]:
    return isinstance(cost, Choice) and cost.first.shape[-1] == 2


def _blurred(coin: Choice, chance: float) -> Choice:
    """Add a chance to each outcome that both sides can have, so that a rare one counts less."""
    extra = np.where(np.isfinite(coin.first + coin.second), math.log(chance), -math.inf)
    return Choice(np.logaddexp(coin.first, extra), np.logaddexp(coin.second, extra), coin.times)


class Accountant:
    """Checks pairs against a claim, and caches results so that few need a convolution."""

    def __init__(self, claim: PrivacyClaim) -> None:
        self._claim, self._limits = claim, _limits(claim)
        self._passed: deque[Product] = deque(maxlen=_REMEMBERED)
        self._failed: deque[Product] = deque(maxlen=_REMEMBERED)
        self._too_wide: deque[Product] = deque(maxlen=_REMEMBERED)
        self._by_routes: dict[int, Accountant] = {}
        self._last: tuple[tuple[Cost, ...], Product] = (), Product({})

    def _product(self, costs: Sequence[Cost]) -> Product:
        """A search asks several things in a row about one pair."""
        if (given := tuple(costs)) != self._last[0]:
            self._last = given, Product.of(given)
        return self._last[1]

    @np.errstate(all="ignore")
    def spend(self, costs: Sequence[Cost]) -> Spent:
        """Return what the steps compose to, at the worst point of the claim."""
        product = self._product(costs)
        if len(self._limits) == 1:
            return self._limits[0].settle(product, PRECISION)

        def rank(spent: Spent) -> tuple[bool, bool, float]:
            return spent.exceeds, not spent.fits, spent.overshoot

        # Only points that may turn out the worst are worked out closely.
        rough = [(limit.settle(product), limit) for limit in self._limits]
        rough.sort(key=lambda entry: rank(attrs.evolve(entry[0], lower=entry[0].upper)))
        worst = rough.pop()[1].settle(product, PRECISION)
        for spent, limit in reversed(rough):
            standing = rank(spent)[:2], rank(worst)[:2]
            reach = attrs.evolve(spent, lower=spent.upper).overshoot / (1 + PRECISION)
            if standing[0] > standing[1] or (
                standing[0] == standing[1] and reach > worst.overshoot
            ):
                worst = max(worst, limit.settle(product, PRECISION), key=rank)
        return worst

    def _fits_quickly(self, product: Product) -> bool:
        """Whether bounds that need no convolution meet the claim. False says nothing."""
        return all(next(limit.rounds(product)).fits for limit in self._limits)

    @np.errstate(all="ignore")
    def fits(self, costs: Sequence[Cost]) -> bool:
        """Return whether the steps are surely within the claim."""
        return self._fits(self._product(costs))

    @property
    def needs_a_filter(self) -> bool:
        """Whether paths that each meet the claim may fail it together.

        A pure ε, ρ, μ and a Rényi divergence need only hold on each path (Rogers and others, 2016;
        Feldman and Zrnic, 2021; Smith and Thakurta, 2022). An ε at some δ > 0 does not add up so.
        """
        return any(limit.delta for limit in self._limits)

    @property
    def is_pure(self) -> bool:
        return all(limit.unit == "epsilon" and not limit.delta for limit in self._limits)

    @np.errstate(all="ignore")
    def add_path(self, costs: Sequence[Cost], route: Hashable, others: Envelope | None) -> Envelope:
        """Add a path, which takes a `route` through the code, to the envelope of the `others`."""
        product = self._product(costs)
        if others is None:
            return Envelope({route: product}, product.summary)
        joined = product.joined(others.products.get(route, product))
        summary = AdditiveBounds(*map(max, product.summary, others.summary))
        return Envelope(others.products | {route: joined}, summary)

    @np.errstate(all="ignore")
    def holds(self, envelope: Envelope) -> bool:
        """Return whether the claim is met, however the noisy values choose among these paths.

        Any of three things shows it. Each additive quantity stays within one bound, as under
        a privacy filter. Or every path takes its steps from one list that meets the claim. Or each
        of k routes meets it at δ / k.
        """
        limits, products = self._limits, list(envelope.products.values())
        if not self.needs_a_filter:
            return self._fits(reduce(Product.joined, products))
        if all(envelope.summary.epsilon(x.delta) <= x.allowed * (1 + ROUNDING) for x in limits):
            return True
        if self._fits(reduce(Product.joined, products)):
            return True
        if (routes := len(products)) not in self._by_routes:
            points = tuple((limit.allowed, limit.delta / routes) for limit in limits)
            self._by_routes[routes] = Accountant(PrivacyClaim(curve=points))
        return all(map(self._by_routes[routes]._fits, products))

    def _fits(self, product: Product) -> bool:
        if any(known.covers(product) for known in self._passed) or self._fits_quickly(product):
            return True
        if any(product.covers(known) for known in self._failed):
            return False
        # A product that covers this pair and the last one to pass will cover most later pairs.
        # Clipped shifts differ only in their last digits, so first try making all steps equal.
        if self._passed:
            joined = self._passed[0].joined(product)
            for wider in (joined.levelled(), joined):
                if self._fits_roughly(wider):
                    self._passed[0] = wider
                    return True
        fits = all(limit.settle(product).fits for limit in self._limits)
        (self._passed if fits else self._failed).appendleft(product)
        return fits

    def _fits_roughly(self, product: Product) -> bool:
        """Whether rough bounds show that it fits. A widened product is not worth close ones."""
        if any(product.covers(known) for known in (*self._failed, *self._too_wide)):
            return False
        fits = all(limit.fits_roughly(product) for limit in self._limits)
        if not fits:
            self._too_wide.appendleft(product)
        return fits

    @np.errstate(all="ignore")
    def spread(self, costs: Sequence[Cost]) -> float:
        """Approximate the loss's standard deviation, which grows in proportion to the shifts."""
        return math.sqrt(self._product(costs).summary.variance)

    @np.errstate(all="ignore")
    def loss(self, costs: Sequence[Cost]) -> float:
        """Return a cheap, finite estimate of the loss, for ranking pairs. It is not a bound."""
        if self._claim.delta and any(map(_is_coin, costs)):
            costs = [_blurred(c, _BLUR * self._claim.delta) if _is_coin(c) else c for c in costs]
        claim, summary = self._claim, self._product(costs).summary
        spread = math.sqrt(summary.variance)
        if claim.rho is not None or claim.renyi:
            loss = summary.variance / 2
        elif claim.mu is not None:
            loss = spread
        elif (delta := min(limit.delta for limit in self._limits)) == 0:
            unbounded = summary.gaussian or summary.concentrated
            loss = summary.bounded + (spread if unbounded else 0.0)
        else:
            left = max(delta - summary.leak_chance, delta * ROUNDING)
            loss = spread * (spread / 2 + math.sqrt(-2 * math.log(left)))
            if not (summary.gaussian or summary.concentrated):
                loss = min(loss, summary.bounded)
        # Chances of an infinite loss count once they use up δ.
        return loss + _CERTAIN_LEAK_LOSS * max(summary.leak_chance - claim.delta, 0.0)


def spend(costs: Sequence[Cost], claim: PrivacyClaim) -> Spent:
    """Return what the steps compose to, in the worse direction, closely enough to judge a claim."""
    return Accountant(claim).spend(costs)


@np.errstate(all="ignore")
def epsilon_at(costs: Sequence[Cost], delta: float) -> float:
    """Return the ε at `delta` of the steps together; an upper bound if the bounds stay apart."""
    for lower, upper in measures.epsilon(Product.of(costs), delta):
        if lower >= upper * (1 - PRECISION):
            return (lower + upper) / 2
    return upper


@np.errstate(all="ignore")
def shares(costs: Sequence[Cost], claim: PrivacyClaim) -> list[float]:
    """Return each cost's part of the total. They add up to 1, unless there is no loss at all.

    At δ = 0 a part is the cost's ε in the worse direction of the whole, and otherwise the variance
    of its loss. If some costs make the total infinite, they share all of it.
    """
    parts = [Product.of([cost]).summary for cost in costs]
    delta = min((delta for _, delta in claim.curve), default=claim.delta)
    pure = delta == 0 and (claim.epsilon is not None or bool(claim.curve))
    if pure and any(part.largest == math.inf for part in parts):
        weights = [float(part.largest == math.inf) for part in parts]
    elif sum(part.leak_chance for part in parts) > delta * (1 + ROUNDING):
        weights = [part.leak_chance for part in parts]
    elif pure:
        weights = max([p.forward for p in parts], [p.backward for p in parts], key=sum)
    else:
        weights = [part.variance for part in parts]
    total = math.fsum(weights)
    return [weight / total if total else 0.0 for weight in weights]


@np.errstate(all="ignore")
def epsilon_above(costs: Sequence[Cost], delta: float) -> float:
    """Return a close upper bound on the ε at `delta` of the steps together."""
    for lower, upper in measures.epsilon(Product.of(costs), delta):
        if lower >= upper * (1 - PRECISION / 10):
            break
    return upper
