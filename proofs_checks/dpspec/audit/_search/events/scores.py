"""Scores that weigh many parts of an output at once, as estimates of the log likelihood ratio."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dpspec.audit._core.feature import Feature, Floats, cell_numbers, weighted
from dpspec.audit._sampling.table import OutputTable

# The outputs a side that give cuts and a covariance, and the most values read for a linear score.
_FOR_CUTS, _FOR_COVARIANCE, _MAX_VALUES = 512, 2048, 4_000_000
# Correlations are used among so many parts, if each has so many outputs.
_MAX_CORRELATED, _OUTPUTS_PER_PART = 200, 8
_QUANTILES = np.array([0.04, 0.15, 0.32, 0.5, 0.68, 0.85, 0.96])
# A value gets a weight of its own if it is one in so many, and among the commonest.
_ATOM_RARITY, _MAX_ATOMS = 25, 6
# The prior size of a step beside that of an atom, and the least term kept beside the greatest.
_STEP_SCALE, _LEAST_TERM = 0.6, 1 / 8
# So many parts may share one step function. Its cells narrow in the tails, where ratios are large.
_MIN_POOLED, _MAX_POOLED = 8, 1024
_TAIL_QUANTILES = np.array([0.0003, 0.001, 0.003, 0.008, 0.02, 0.05, 0.12, 0.27])
_POOLED_QUANTILES = np.concatenate([_TAIL_QUANTILES, [0.5], 1 - _TAIL_QUANTILES[::-1]])
# Its counts are pulled together by so many more, and must differ so many times more than by luck.
_POOLED_PRIOR, _MIN_POOLED_CHI_SQUARE = 8, 4


def linear_score(
    parts: Sequence[Feature], first: OutputTable, second: OutputTable
) -> Feature | None:
    """Return Fisher's discriminant, which finds a weighted sum that too little noise reaches."""
    count = max(min(len(first), _MAX_VALUES // len(parts)), 2)
    sides = [np.array([p.values(t.rows(0, count)) for p in parts]) for t in (first, second)]
    sides = [
        side if np.isfinite(side.sum()) else np.nan_to_num(side, posinf=0, neginf=0)
        for side in sides
    ]
    means = [side.mean(axis=1) for side in sides]
    centred = np.hstack([sides[i][:, :_FOR_COVARIANCE] - means[i][:, None] for i in (0, 1)])
    scales = np.sqrt(np.mean(centred**2, axis=1))
    scales = np.where(scales > 0, scales, np.inf)
    shift = (means[0] - means[1]) / scales
    if not np.isfinite(shift).all():
        return None
    if len(parts) <= min(_MAX_CORRELATED, centred.shape[1] // _OUTPUTS_PER_PART):
        standard = centred / scales[:, None]
        correlations = standard @ standard.T / centred.shape[1]
        shift = np.linalg.solve(correlations + 1e-9 * np.eye(len(parts)), shift)
    weights = shift / scales
    if not np.isfinite(weights).all() or not weights.any():
        return None
    return weighted(parts, weights / np.abs(weights).max())


def pooled_score(
    parts: Sequence[Feature], first: OutputTable, second: OutputTable, tolerance: float
) -> Feature | None:
    """Return Σ f(part j) for one step function f, if the parts seem to be alike.

    When many parts each leak a little in the same way, as the steps of an iteration do, no one of
    them shows its log likelihood ratio, but all of them together do.
    """
    if not _MIN_POOLED <= len(parts) <= _MAX_POOLED:
        return None
    count = min(len(first), _MAX_VALUES // len(parts))
    sides = [np.array([p.values(t.rows(0, count)) for p in parts]) for t in (first, second)]
    preview = np.concatenate([side[:, :_FOR_CUTS] for side in sides], axis=1)
    if not np.isfinite(preview).all() or preview.mean(axis=1).std() > preview.std() / 2:
        return None
    edges = np.quantile(preview, _POOLED_QUANTILES, method="lower")
    if tolerance:  # A cut at a repeated value would tell its rounding errors apart.
        step = 2.0 ** np.ceil(np.log2(tolerance))
        edges = (np.rint(edges / step) + 0.5) * step
    cuts = np.unique(edges[np.isfinite(edges)]).tolist()
    counts = [
        np.bincount(cell_numbers(side.ravel(), cuts), minlength=len(cuts) + 2) for side in sides
    ]
    table = np.log((counts[0] + _POOLED_PRIOR) / (counts[1] + _POOLED_PRIOR))
    chi_square = np.sum((counts[0] - counts[1]) ** 2 / (counts[0] + counts[1] + 1))
    if chi_square < _MIN_POOLED_CHI_SQUARE * (len(cuts) + 1):
        return None
    terms = [Feature("lookup", (part,), (*cuts, *table.tolist())) for part in parts]
    return weighted(terms, [1.0] * len(terms))


def _steps(preview: Floats) -> tuple[list[float], Floats]:
    """Return cuts, and a basis of functions on their cells: steps, repeated values and absence."""
    finite = preview[np.isfinite(preview)]
    values, counts = np.unique(finite, return_counts=True)
    common = np.argsort(-counts, kind="stable")[:_MAX_ATOMS]
    common = common[counts[common] >= max(3, len(finite) // _ATOM_RARITY)]
    if len(values) <= _MAX_ATOMS:
        cuts = values[:-1].tolist()
        basis = np.eye(len(cuts) + 2)[:, 1 if len(cuts) < 2 else 0 :]
        return cuts, basis if len(finite) < len(preview) else basis[:, :-1]
    atoms = values[common]
    counts[common] = 0
    edges = values[np.searchsorted(np.cumsum(counts), _QUANTILES * counts.sum())]
    tops = np.unique(np.concatenate([edges, atoms, np.nextafter(atoms, -np.inf)]))
    cells = np.concatenate([tops, [np.inf, np.nan]])[:, None]
    ordinary = ~(cells == atoms).any(axis=1, keepdims=True) & ~np.isnan(cells)
    # Steps with independent priors make a smooth prior on the function that they add up to.
    steps = ((cells > np.unique(edges)) - 0.5) * ordinary * _STEP_SCALE
    absent = [np.isnan(cells)] if len(finite) < len(preview) else []
    return tops.tolist(), np.concatenate([steps, cells == atoms, *absent], axis=1)


def additive_score(
    parts: Sequence[Feature], first: Sequence[Floats], second: Sequence[Floats]
) -> Feature | None:
    """Return Σ f_j(part j) for step functions f_j, given each part's values on both inputs.

    With φ the basis, the difference of its means is about N(Gw, 2G/n), where G is its covariance
    and w·φ the log likelihood ratio. Each part's weights get a normal prior whose variance is
    fitted too, which removes the parts that tell nothing.
    """
    n = len(first[0])
    cuts, bases, shifts, samples = [], [], [], []
    for one, other in zip(first, second, strict=True):
        tops, basis = _steps(np.concatenate([one[:_FOR_CUTS], other[:_FOR_CUTS]]))
        cells = [cell_numbers(values, tops) for values in (one, other)]
        counts = [np.bincount(side, minlength=len(basis)) for side in cells]
        cuts.append(tops)
        bases.append(basis)
        shifts.append((counts[0] - counts[1]) @ basis / n)
        sample = np.concatenate([side[:_FOR_COVARIANCE] for side in cells])
        samples.append(basis.T.astype(np.float32).take(sample, axis=1))
    owners = np.repeat(np.arange(len(parts)), [basis.shape[1] for basis in bases])
    if not len(owners):
        return None
    weights = _fit(np.concatenate(samples), np.concatenate(shifts), owners, n)
    tables = [basis @ weights[owners == part] for part, basis in enumerate(bases)]
    sizes = np.array([np.ptp(table) for table in tables])
    terms = [
        Feature("lookup", (parts[part],), (*cuts[part], *tables[part].tolist()))
        for part in np.flatnonzero(sizes > sizes.max() * _LEAST_TERM).tolist()
    ]
    return weighted(terms, [1.0] * len(terms)) if terms else None


def _fit(sample: Floats, shift: Floats, groups: NDArray[np.intp], n: int) -> Floats:
    """Return the posterior mean of the weights, with prior variances by MacKay's updates."""
    centred = sample - sample.mean(axis=1, keepdims=True)
    covariance = (centred @ centred.T).astype(np.float64) / sample.shape[1]
    # The covariance comes from fewer outputs than the shift, and may have missed rare patterns.
    information = (covariance + np.eye(len(shift)) * 3 / sample.shape[1]) * n / 2
    variances = np.full(groups.max() + 1, max(float(np.mean(shift**2)) * 16, 1e-9))
    weights = shift
    for _ in range(4):
        posterior = np.linalg.inv(information + np.diag(1 / variances[groups]))
        weights = posterior @ shift * n / 2
        determined = np.bincount(groups, 1 - np.diag(posterior) / variances[groups], len(variances))
        energy = np.bincount(groups, weights**2, len(variances))
        variances = np.clip(energy / np.maximum(determined, 1e-9), 1e-12, 100.0)
    return weights
