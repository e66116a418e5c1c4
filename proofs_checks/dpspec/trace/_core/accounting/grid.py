"""Composing finite pairs by convolving their privacy losses on a grid, with two-sided error.

Each loss is rounded at random to the grid points beside it, and T is the sum over all steps.
For an upper bound, T is the loss of a more revealing pair. For a lower bound, "T ≥ t" is an event,
whose probabilities under P and Q are convolved side by side. Both errors are of second order in the
spacing, which grows with the spread. Masses are tilted by exp(tilt · T), so that the tail which
decides a small δ keeps its precision.

No library does this job: prv-accountant has no atoms at infinity and takes its error as an absolute
figure, dp-accounting cannot be installed beside a recent attrs, and neither tilts.
"""

import heapq
import math
from collections.abc import Sequence

import attrs
import numpy as np

from .costs import Floats
from .pairs import FinitePair, log_sum, upper_share

Factors = Sequence[tuple[FinitePair, int]]

# The Euclidean error of a convolution by FFT, in units of the factors' norms and the floats'
# precision. It is several times the observed error, but is not proved.
FFT_ERROR = 10
# Up to this many products, a direct convolution is the faster one.
MAX_DIRECT_PRODUCTS = 300_000
# The share of the tilted mass that one convolution may drop from each end.
TRIMMED = 1e-14
# With this many points or more, long doubles are used if the error exceeds this share of δ.
MIN_WIDE_POINTS, MAX_SLACK = 4096, 1e-4
# Finer than this, a difference of two logarithms has no digits left.
MIN_SPACING = 2.0**-44
# A claimed δ that equals the sum of the steps' δ must not fail through rounding.
DELTA_ROUNDING = 1e-9


@attrs.frozen(eq=False)
class LossGrid:
    """The finite part of the distribution of T, whose k-th point is t = (start + k) · spacing.

    P(T = t) is masses[0, k] exp(scales[0] - tilt · t). If there is a second row, Q(T = t) is
    masses[1, k] exp(scales[1] - (tilt + 1) t). Each row adds up to 1, and is off by at most its
    `slack` in L1. T is within `drift` of the loss.
    """

    start: int
    spacing: float
    tilt: float
    masses: Floats
    scales: Floats
    slack: Floats
    drift: float

    @property
    def losses(self) -> Floats:
        return (float(self.start) + np.arange(self.masses.shape[1])) * self.spacing

    def logs(self) -> Floats:
        """Return ln P(T = t), and ln Q(T = t) if it is kept."""
        tilts = self.tilt + np.arange(len(self.masses))
        return np.asarray(np.log(self.masses) + self.scales[:, None] - tilts[:, None] * self.losses)

    def coarsened(self, spacing: float) -> "LossGrid":
        if spacing <= self.spacing:
            return self
        logs = np.log(self.masses) + self.scales[:, None]
        grid = _rounded(self.losses, logs, spacing, self.tilt)
        growth = (self.tilt + np.arange(len(logs))) * spacing + self.scales - grid.scales
        slack = np.exp(np.log(self.slack) + growth)
        return attrs.evolve(grid, slack=slack, drift=self.drift + spacing)


def _spacing(width: float, points: int) -> float:
    """Return a power of two, so that the points of a coarser grid are points of a finer one."""
    return float(2.0 ** math.ceil(math.log2(max(width / points, MIN_SPACING))))


def _rounded(losses: Floats, logs: Floats, spacing: float, tilt: float) -> LossGrid:
    """Return the grid of outcomes whose tilted masses have these logarithms."""
    cells = np.floor(losses / spacing)
    low = cells * spacing
    share = upper_share(losses, low, spacing)
    start = cells.min()
    index = (cells - start).astype(np.intp)
    index = np.append(index, index + 1)
    moves = np.append(low - losses, low - losses + spacing)
    shares = np.append(np.log1p(-share), np.log(share))
    masses, scales = [], []
    for row, values in enumerate(logs):
        moved = np.append(values, values) + shares + (tilt + row) * moves
        top = moved.max()
        sums = np.bincount(index, np.exp(moved - top))
        masses.append(sums / sums.sum())
        scales.append(top + math.log(sums.sum()))
    slack = np.zeros(len(logs))
    return LossGrid(int(start), spacing, tilt, np.array(masses), np.array(scales), slack, spacing)


@attrs.frozen
class Convolver:
    """Convolves grids, keeping about `points` points and dropping `trimmed` from each end.

    With `direct` there is no FFT, and so every mass keeps its digits, however small. With `wide`
    the FFT has long doubles, which on most machines have three more digits.
    """

    points: int
    trimmed: float = TRIMMED
    direct: bool = False
    wide: bool = False

    def product(self, factors: Sequence[tuple[LossGrid, int]]) -> LossGrid:
        """Return the grid of the sum. The narrowest go first, so that none is rounded too early."""
        powers = [self._power(grid, count) for grid, count in factors]
        heap = [(grid.spacing * grid.masses.shape[1], i, grid) for i, grid in enumerate(powers)]
        heapq.heapify(heap)
        while len(heap) > 1:
            (_, i, left), (_, _, right) = heapq.heappop(heap), heapq.heappop(heap)
            grid = self._convolve(left, right)
            heapq.heappush(heap, (grid.spacing * grid.masses.shape[1], i, grid))
        return heap[0][2]

    def _power(self, grid: LossGrid, count: int) -> LossGrid:
        if count == 1:
            return grid
        half = self._power(grid, count // 2)
        even = self._convolve(half, half)
        return self._convolve(even, grid) if count % 2 else even

    def _convolve(self, left: LossGrid, right: LossGrid) -> LossGrid:
        from scipy import fft

        left, right = left.coarsened(right.spacing), right.coarsened(left.spacing)
        a, b = left.masses, right.masses
        size = a.shape[1] + b.shape[1] - 1
        noise = np.zeros(len(a))
        if self.direct or a.shape[1] * b.shape[1] <= MAX_DIRECT_PRODUCTS:
            masses = np.array([np.convolve(x, y) for x, y in zip(a, b, strict=True)])
        else:
            length = fft.next_fast_len(size, real=True)
            kind = np.longdouble if self.wide else np.float64
            spectrum = fft.rfft(a.astype(kind), length)
            spectrum *= spectrum if left is right else fft.rfft(b.astype(kind), length)
            masses = np.maximum(fft.irfft(spectrum, length)[:, :size].astype(float), 0.0)
            norms = np.sqrt(np.maximum((a * a).sum(axis=1), (b * b).sum(axis=1)))
            noise = FFT_ERROR * float(np.finfo(kind).eps) * math.sqrt(size) * norms
        weights, trimmed = masses.sum(axis=0), max(self.trimmed, float(noise.max()))
        first = int(np.searchsorted(np.cumsum(weights), trimmed, side="right"))
        last = size - int(np.searchsorted(np.cumsum(weights[::-1]), trimmed, side="right"))
        dropped = masses[:, :first].sum(axis=1) + masses[:, last:].sum(axis=1)
        totals = masses[:, first:last].sum(axis=1)
        slack = left.slack + right.slack + np.nan_to_num(left.slack * right.slack) + noise + dropped
        grid = LossGrid(
            left.start + right.start + first,
            left.spacing,
            left.tilt,
            masses[:, first:last] / totals[:, None],
            left.scales + right.scales + np.log(totals),
            slack / totals,
            left.drift + right.drift,
        )
        return grid.coarsened(_spacing((last - first) * grid.spacing, 2 * self.points))


@attrs.frozen(eq=False)
class Losses:
    """The privacy losses of independent pairs, each repeated, before they are convolved.

    `finite` holds each pair's ln P, losses and count. `leak_chance` is the chance of an infinite
    loss. `ignored` bounds the chance of the rare outcomes left out to keep the grid narrow.
    """

    finite: list[tuple[Floats, Floats, int]]
    leak_chance: float
    ignored: float

    @classmethod
    def of(cls, factors: Factors, log_tail: float) -> "Losses":
        finite, log_stay, ignored = [], 0.0, 0.0
        for pair, count in factors:
            infinite = pair.second == -math.inf
            log_stay += count * float(np.log1p(-min(np.exp(pair.first[infinite]).sum(), 1.0)))
            rare = ~infinite & (pair.first <= log_tail - math.log(len(infinite)))
            ignored += count * float(np.exp(pair.first[rare]).sum())
            kept = ~infinite & ~rare
            if kept.any():
                finite.append((pair.first[kept], pair.first[kept] - pair.second[kept], count))
            else:
                log_stay = -math.inf
        return cls(finite, -math.expm1(log_stay), ignored)

    def tilt_for(self, log_delta: float, points: int) -> float:
        """Return about the tilt at which Chernoff's bound on ε is least."""
        from scipy.optimize import minimize_scalar

        def bound(log_tilt: float) -> float:
            tilt = math.exp(log_tilt)
            cumulant = sum(n * log_sum(logs + tilt * losses) for logs, losses, n in self.finite)
            return float(chernoff(np.array(cumulant), np.array(tilt), log_delta))

        widths = [(float(np.ptp(losses)) + MIN_SPACING, n) for _, losses, n in self.finite]
        # Past the first, the tilt would change by more than a factor e from one point to the next.
        most = math.log(points / 2 / max(width for width, _ in widths))
        least = math.log(0.1 / sum(width * n for width, n in widths))
        return math.exp(minimize_scalar(bound, bounds=(least, most), options={"xatol": 0.1}).x)

    def composed(self, tilt: float, convolver: Convolver, above: bool) -> LossGrid:
        grids = []
        for logs, losses, count in self.finite:
            # Q e^loss is P, so both rows start alike.
            rows = np.tile(logs + tilt * losses, (1 if above else 2, 1))
            width = max(float(np.ptp(losses)), float(np.abs(losses).max()) / convolver.points)
            grids.append((_rounded(losses, rows, _spacing(width, convolver.points), tilt), count))
        return convolver.product(grids)


def _composed_for(losses: Losses, log_delta: float, points: int, above: bool) -> LossGrid:
    """Return the grid on which to read off ε at this δ."""
    tilt = losses.tilt_for(log_delta, points)
    grid = losses.composed(tilt, Convolver(points), above)
    if points >= MIN_WIDE_POINTS:
        # A rare and large loss, as under a low sampling rate, makes tilting of little use.
        errors = log_errors(grid)[0]
        near = errors[tails(grid.logs()[0]) >= log_delta].min(initial=errors[0])
        if near > log_delta + math.log(MAX_SLACK):
            return losses.composed(tilt, Convolver(points, trimmed=TRIMMED**2, wide=True), above)
    return grid


def chernoff(cumulants: Floats, powers: Floats, log_delta: float) -> Floats:
    """Return an ε at δ from each ln E_P (P/Q)^λ (Canonne, Kamath and Steinke, 2020)."""
    return np.asarray((cumulants - log_delta - np.log1p(powers)) / powers - np.log1p(1 / powers))


def tails(logs: Floats) -> Floats:
    """Return the logarithms of the sums from each place to the end."""
    return np.asarray(np.logaddexp.accumulate(logs[..., ::-1], axis=-1)[..., ::-1])


def log_errors(grid: LossGrid) -> Floats:
    """Return the logarithm of the most by which each row's chance of T ≥ t is off."""
    tilts = grid.tilt + np.arange(len(grid.masses))
    return np.asarray((np.log(grid.slack) + grid.scales)[:, None] - tilts[:, None] * grid.losses)


def _log_minus(larger: Floats, smaller: Floats | float) -> Floats:
    """Return ln(e^larger - e^smaller), or -inf where that is not positive."""
    return np.where(larger > smaller, larger + np.log(-np.expm1(smaller - larger)), -math.inf)


def events(grid: LossGrid) -> tuple[Floats, Floats]:
    """Return the least ln P and the greatest ln Q of events, one for each threshold on T."""
    sums, errors = tails(grid.logs()), log_errors(grid)
    # Where the spacing is far above 1, the second row is too coarse, and the drift says more.
    by_drift = (
        np.logaddexp(tails(grid.logs()[0] - grid.losses), errors[0] - grid.losses) + grid.drift
    )
    return _log_minus(sums[0], errors[0]), np.fmin(np.logaddexp(sums[1], errors[1]), by_drift)


def corners(grid: LossGrid, leak_chance: float, start: float, end: float) -> tuple[Floats, Floats]:
    """Return ln P and ln Q at the ends of segments that lie above every event's (Q, P).

    They run from ln Q = `start` down to ln P = `end`, and have slopes of 1 or more.
    """
    at, logs = grid.losses, grid.logs()[0]
    first, second = (np.append(tails(row), -math.inf) for row in (logs, logs - at))
    errors = np.logaddexp(log_errors(grid)[0], np.log(leak_chance))
    kept = np.flatnonzero((at >= 0) & (second[1:] < start) & (first[:-1] >= end))
    at, errors = at[kept], errors[kept]
    # The k-th segment starts from the event T > t, and adds outcomes whose loss is t.
    base_first, base_second = first[kept + 1], second[kept + 1]
    low = np.logaddexp(base_second, _log_minus(np.full(len(at), end), base_first) - at)
    ends = np.array([low, np.maximum(np.minimum(second[kept], start), low)])
    heights = np.logaddexp(np.logaddexp(base_first, errors), _log_minus(ends, base_second) + at)
    return heights.ravel(), ends.ravel()


def epsilon_below(factors: Factors, delta: float, points: int, log_tail: float) -> float:
    """Return a lower bound on the least ε with P(E) ≤ e^ε Q(E) + δ for all events E."""
    losses = Losses.of(factors, log_tail)
    left = delta * (1 + DELTA_ROUNDING) - losses.leak_chance
    if left < 0:
        return math.inf
    log_left = float(np.log(left))
    first, second = events(_composed_for(losses, max(log_left, log_tail), points, above=False))
    return float(np.nanmax(_log_minus(first, log_left) - second, initial=0.0))


def epsilon_above(factors: Factors, delta: float, points: int, log_tail: float) -> float:
    """Return an upper bound on the least ε with P(E) ≤ e^ε Q(E) + δ for all events E."""
    losses = Losses.of(factors, log_tail)
    left = delta * (1 + DELTA_ROUNDING) - losses.leak_chance - losses.ignored
    if left <= 0:
        return math.inf
    grid = _composed_for(losses, math.log(left), points, above=True)
    at, logs = grid.losses, grid.logs()[0]
    first, second = tails(logs), tails(logs - at)

    def solve(error: float) -> float:
        if error >= left:
            return math.inf
        return float(np.nanmax(_log_minus(first, math.log(left - error)) - second, initial=0.0))

    # The slack adds an error to δ that falls as ε rises, so its value at any lower ε will do.
    log_error = float(np.log(grid.slack[0]) + grid.scales[0]) - math.log1p(grid.tilt)
    floors = [(log_error - math.log(left * share)) / grid.tilt for share in (1e-6, 1e-3, 0.5)]
    plain = solve(0.0)
    if grid.slack[0] == 0:
        return plain
    floors = sorted({max(plain, floor) for floor in floors})
    return min(max(floor, solve(math.exp(log_error - grid.tilt * floor))) for floor in floors)


def product_pair(factors: Factors, points: int, log_tail: float, above: bool) -> FinitePair:
    """Return one pair for the product of these, fine where the first distribution has its mass."""
    if len(factors) == 1 and factors[0][1] == 1:
        return factors[0][0]
    log_tail -= math.log(sum(count for _, count in factors))
    losses = Losses.of(factors, log_tail)
    if losses.leak_chance == 1:
        return FinitePair(np.array([0.0, -math.inf]), np.array([-math.inf, 0.0]))
    grid = losses.composed(0.0, Convolver(points, math.exp(log_tail), direct=True), above)
    logs = grid.logs()
    nominal = logs[0] - grid.losses
    # A mass that underflowed must not pass for an infinite loss.
    pair = FinitePair(
        logs[0], nominal if above else np.where(logs[1] > -math.inf, logs[1], nominal + grid.drift)
    )
    lost = losses.ignored + float(grid.slack[0] * np.exp(grid.scales[0]))
    rest = -math.expm1(min(log_sum(pair.second), 0.0))
    # An upper bound counts dropped mass as a leak. A lower bound merges it into one outcome.
    first, second = (
        ([losses.leak_chance + lost, 0.0], [0.0, rest])
        if above
        else ([losses.leak_chance, lost], [0.0, max(rest, lost)])
    )
    return pair.with_outcomes(np.log(first).tolist(), np.log(second).tolist())
