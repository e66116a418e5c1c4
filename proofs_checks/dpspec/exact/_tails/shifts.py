"""The privacy loss between two datasets, from their leaves.

Let the mechanism release its transcript and every y, of which its output is a function. A leaf
gives that release the probability chance ∏ f(y_i - c_i), at each y for which its answers are right,
f being the law of the noise and c its offset. The bounds are those of this larger release.
"""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import attrs

from .._loss import Ratio
from .._reals import UP, Real, total
from .._renyi import Atom, moment_above, rho_above
from .._tosses import NoiseLaw
from .leaves import SymbolicLeaf
from .symbols import Answer, CannotBoundTails, Event, NoiseDraw, Tossed

Shifts: TypeAlias = list[tuple[NoiseLaw, int]]

_MAX_POINTS, _CHANCE_BITS = 4096, 96
# A longer shift of Laplace noise is bounded by randomised response of the same ε.
_MAX_ATOMS = 64
_UNMATCHED = "has an outcome, or an operation on its noise, that never occurs on the other dataset"


class Transcript(NamedTuple):
    """What a leaf releases apart from the y."""

    events: tuple[Event, ...]
    output: Hashable

    @property
    def noises(self) -> list[NoiseLaw]:
        """The law of each draw."""
        return [event.noise for event in self.events if isinstance(event, NoiseDraw)]


Release: TypeAlias = dict[Transcript, dict[tuple[int, ...], Real]]
"""For each transcript, the chance of each list of offsets."""


def release(leaves: Iterable[SymbolicLeaf], *, with_tosses: bool) -> Release:
    """Add up the leaves that release the same. The outcomes of other tosses may be left out."""
    found: Release = defaultdict(dict)
    for leaf in leaves:
        events = tuple(e for e in leaf.events if with_tosses or not isinstance(e, Tossed))
        chances = found[Transcript(events, leaf.output)]
        chances[leaf.offsets] = chances.get(leaf.offsets, Real.of(0)) + leaf.chance
    return dict(found)


def ratios(first: Release, second: Release) -> Iterator[Real]:
    """Yield numbers the largest of which is the largest ratio of the first's probabilities.

    In any one y, a mixture of Laplace laws is a e^(y/s) + b e^(-y/s) between its own offsets, and
    falls as fast as any mixture can outside them. Another mixture that lies above it at those
    offsets bends only downward in between, so it lies above it everywhere.
    """
    for transcript, mixture in first.items():
        if transcript not in second:
            raise CannotBoundTails(_UNMATCHED)
        rates = [noise.linear for noise in transcript.noises]
        for place, rate in enumerate(rates):
            if not rate and len({c[place] for c in (*mixture, *second[transcript])}) > 1:
                raise CannotBoundTails("shifts Gaussian noise, which gives no finite ε at δ = 0")
        axes = [set(axis) for axis in zip(*mixture, strict=True)]
        if math.prod(map(len, axes)) > _MAX_POINTS:
            raise CannotBoundTails("has too many ways to shift its noise")
        for y in itertools.product(*axes):
            yield _density(mixture, rates, y) / _density(second[transcript], rates, y)


def _density(
    mixture: dict[tuple[int, ...], Real], rates: list[Fraction], y: tuple[int, ...]
) -> Real:
    return total(
        chance * Real.of(1, -sum(r * abs(at - c) for r, at, c in zip(rates, y, cs, strict=True)))
        for cs, chance in mixture.items()
    )


class MixedOffsets(CannotBoundTails):
    """The transcript so far does not determine the offset of the next draw."""


@attrs.define
class _TranscriptNode:
    """The transcripts that start alike. The last event of that start has these `atoms`, if any."""

    parent: int
    is_answer: bool
    offsets: tuple[int, int] | None = None
    atoms: tuple[Atom, ...] = ()
    most_loss: Decimal = Decimal(0)
    gaussian_rho: Fraction = Fraction(0)


def rho_bound(first: Release, second: Release, *, known: Ratio, claimed: Fraction) -> Ratio:
    """Bound the ρ of the first against the second, by adaptive composition along transcripts.

    The sum of P (P/Q)^λ over the releases that start alike is added up over the next event. For a
    draw it is multiplied by that sum for the shift alone. For an answer the worse of the two is
    taken, whatever y is. A Gaussian shift has at most e^(λ (λ + 1) Δ^2 / 2σ^2): Canonne, Kamath
    and Steinke (2020). Those are set apart, so that a tie is exact.
    """
    nodes, ends = _tree(first, second)
    gaussian = max(end.gaussian_rho for end in ends)
    moment, most_loss = functools.partial(_moment, nodes), max(end.most_loss for end in ends)
    return gaussian + rho_above(
        moment, most_loss, known=known - gaussian, claimed=claimed - gaussian
    )


def _tree(first: Release, second: Release) -> tuple[list[_TranscriptNode], list[_TranscriptNode]]:
    """Return the nodes, each after its parent, and those that end a transcript."""
    nodes, ends = [_TranscriptNode(0, False)], []
    places: dict[tuple[int, Event], int] = {}
    for transcript, mixture in first.items():
        if transcript not in second:
            raise CannotBoundTails(_UNMATCHED)
        if len(mixture) > 1 or len(second[transcript]) > 1:
            raise MixedOffsets(_UNMATCHED)
        [(own, chance)], [(other, other_chance)] = mixture.items(), second[transcript].items()
        offsets, place = zip(own, other, strict=True), 0
        for event in transcript.events:
            pair = next(offsets) if isinstance(event, NoiseDraw) else None
            if (key := (place, event)) not in places:
                places[key] = len(nodes)
                nodes.append(_child(nodes[place], place, event, pair))
            place = places[key]
            if nodes[place].offsets != pair:
                raise MixedOffsets(_UNMATCHED)
        atom = Atom(chance.log_above(), _log_ratio_above(chance, other_chance))
        loss = UP.add(nodes[place].most_loss, atom.loss)
        ends.append(_TranscriptNode(place, False, None, (atom,), loss, nodes[place].gaussian_rho))
    return nodes + ends, ends


def _log_ratio_above(chance: Real, other: Real) -> Decimal:
    return Decimal(0) if chance == other else (chance / other).log_above()


def _child(
    parent: _TranscriptNode, place: int, event: Event, offsets: tuple[int, int] | None
) -> _TranscriptNode:
    node = _TranscriptNode(
        place, isinstance(event, Answer), offsets, (), parent.most_loss, parent.gaussian_rho
    )
    if isinstance(event, NoiseDraw) and offsets and (shift := abs(offsets[0] - offsets[1])):
        node.gaussian_rho += event.noise.quadratic * shift**2
        if rate := event.noise.linear:
            node.atoms = _laplace_atoms(rate, shift)
            node.most_loss = UP.add(node.most_loss, UP.of(rate * shift))
    return node


@functools.lru_cache(maxsize=256)
def _laplace_atoms(rate: Fraction, shift: int) -> tuple[Atom, ...]:
    """With q = e^-rate, the loss (Δ - 2k) rate has the mass q^k / (1 + q), times 1 - q inside."""
    if shift > _MAX_ATOMS:
        rate, shift = rate * shift, 1
    one, q = Real.of(1), Real.of(1, -rate)
    masses = (
        Real.of(1, -rate * k) * (one - q if 0 < k < shift else one) / (one + q)
        for k in range(shift + 1)
    )
    return tuple(Atom(m.log_above(), UP.of((shift - 2 * k) * rate)) for k, m in enumerate(masses))


def _moment(nodes: list[_TranscriptNode], order: Decimal) -> Decimal:
    factor = functools.cache(functools.partial(moment_above, order=order))
    below: dict[int, Decimal] = {}
    for place in range(len(nodes) - 1, 0, -1):
        node, own = nodes[place], below.pop(place, Decimal(1))
        if node.atoms:
            own = UP.multiply(own, factor(node.atoms))
        so_far = below.get(node.parent, Decimal(0))
        below[node.parent] = max(so_far, own) if node.is_answer else UP.add(so_far, own)
    return below[0]


def released_shifts(first: Sequence[SymbolicLeaf], second: Sequence[SymbolicLeaf]) -> Shifts:
    """Return each draw's law and shift, if the mechanism only releases its shifted draws.

    Its output then shows every y, so its law is the product of theirs. That gives lower bounds,
    which can refute a claim on a histogram or on wide noise, where enumeration is too slow.
    """
    if len(first) > 1 or len(second) > 1:
        return []
    [one], [other] = first, second
    draws = [event for event in one.events if isinstance(event, NoiseDraw)]
    if len(draws) < len(one.events) or (one.events, one.output) != (other.events, other.output):
        return []
    offsets = zip(draws, one.offsets, other.offsets, strict=True)
    return [(draw.noise, own - neighbours) for draw, own, neighbours in offsets]


def loss_without_noise(shifts: Shifts) -> Fraction:
    """Return ln (P/Q) of the first's output when its draws are 0."""
    return sum((noise.linear * abs(shift) for noise, shift in shifts), gaussian_rho(shifts))


def gaussian_rho(shifts: Shifts) -> Fraction:
    """Return Σ Δ^2 / 2σ^2. At the order 2, the Gaussian draws alone have twice that divergence."""
    return sum((noise.quadratic * shift**2 for noise, shift in shifts), Fraction(0))


def chances_without_noise(shifts: Shifts) -> tuple[Fraction, Fraction]:
    """Bound P of that output from below, and Q from above."""
    at_least = math.prod(noise.chance(0, _CHANCE_BITS)[0] for noise, _ in shifts)
    at_most = math.prod(noise.chance(shift, _CHANCE_BITS)[1] for noise, shift in shifts)
    return Fraction(at_least), Fraction(at_most)
