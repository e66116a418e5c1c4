"""Following a comparison of noise with plain values. At a run's `coin_sites` it is a step."""

import zlib
from typing import Literal

import numpy as np

from . import arithmetic
from .comparisons import Comparison
from .masses import KNOWN_LAWS, as_laplace_cut
from .noise import NO_NOISE, Array, Law, Noise
from .run import Run
from .steps import TakenStep, precision

Relation = Literal["lt", "le", "gt", "ge"]
MIRRORED: dict[Relation, Relation] = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}


def compared(run: Run, noise: Noise, relation: Relation, threshold: Array, answers: Array) -> Array:
    """Return the answers to go on with, where `answers` is `noise` `relation` `threshold`."""
    _check_floats(run, noise, threshold)
    is_listed = run.lanes is not None and noise.law == "uniform"
    if run.facts.coin_sites and run.is_marking and answers.size and not is_listed:
        with np.errstate(all="ignore"), run.own_work("a comparison"):
            if (taken := _as_step(run, noise, relation, threshold, answers)) is not None:
                answers = np.asarray(run.step(taken))
                given = taken.given
                assert isinstance(given, Comparison)
                run.compared.narrow(taken.ids[0], *given.narrowed(answers))
                return answers
    arithmetic.compare(run, noise, threshold)
    return answers


def _check_floats(run: Run, noise: Noise, threshold: Array) -> None:
    """Note if the weights behind a choice have overflowed, or all vanished."""
    if noise.law == "uniform" and run.facts.coin_sites:
        run.check_weights(noise.scale)
        run.has_left_the_floats |= bool(np.isnan(threshold).any())


def _as_step(
    run: Run, noise: Noise, relation: Relation, threshold: Array, answers: Array
) -> TakenStep | None:
    sources = frozenset(draw.site for ids in noise.ids for draw in run.numbering.draws_of(ids))
    is_discrete = noise.law == "discrete-laplace" and noise.is_integral()
    is_known = is_discrete or (noise.law in KNOWN_LAWS and not noise.grid.any())
    if not is_known or sources.isdisjoint(run.facts.coin_sites):
        return None
    noise = noise.spread(answers)
    if (places := _by_draw(noise.ids[0].ravel())) is None:
        return None
    every_id = [ids.ravel()[places] for ids in noise.ids]
    if any((each != each[:, :1]).any() for each in every_id):
        return None
    ids = tuple(each[:, 0] for each in every_id)
    if not _claim(run, noise, ids):
        return None
    if_below = np.broadcast_to((relation in ("lt", "le")) != (noise.scale < 0), answers.shape)
    law: Law = "laplace" if is_discrete else noise.law
    cuts = _cuts(noise, relation, threshold.astype(float), if_below)
    # With a scale of 0, or a threshold that is no number, the draw has no say.
    cuts = np.where(np.isfinite(cuts), cuts, np.where(answers == if_below, np.inf, -np.inf))
    known = run.compared.state(ids[0])
    given = Comparison(
        law,
        known["entry"],
        places,
        cuts.ravel()[places],
        if_below.ravel()[places],
        known["low"],
        known["high"],
        precision(threshold, cuts),
        as_shift=law == "gaussian" and not run.facts.is_claim_pure,
    )
    return TakenStep(run.here("comparison"), given, answers, sources, ids)


def _by_draw(ids: Array) -> Array | None:
    """Return the places of each draw as a row, if all are compared equally often."""
    order = np.argsort(ids, kind="stable")
    counts = np.bincount(np.cumsum(np.diff(ids[order], prepend=ids[order[0]]) != 0))
    if ids[order[0]] == NO_NOISE or (counts != counts[0]).any():
        return None
    return order.reshape(len(counts), -1)


def _claim(run: Run, noise: Noise, ids: tuple[Array, ...]) -> bool:
    """Spend the draws at their first comparison. Return whether nothing else has spent them."""
    known = run.compared.state(ids[0])
    is_new = known["times"] == 0
    partners = ids[1] if len(ids) > 1 else np.full(len(is_new), NO_NOISE)
    if len(ids) > 1 and noise.law == "gaussian":
        # Another sum of the same Gaussian draws is another variable, so none is matched again.
        partners = np.where(is_new, -1, NO_NOISE - 2)
    elif noise.formula is not None:
        # So is another formula of the same draws.
        partners = NO_NOISE - 3 - partners - zlib.crc32(repr(noise.formula).encode()) // 4
    if (known["partner"] != partners)[~is_new].any():
        return False
    if is_new.any() and not run.numbering.use_up(tuple(each[is_new] for each in ids)):
        return False
    run.compared.begin(ids[0][is_new], partners[is_new])
    return True


def _cuts(noise: Noise, relation: Relation, threshold: Array, if_below: Array) -> Array:
    """Return the standard draws at which the answers turn."""
    if not noise.grid.any():
        return np.asarray((threshold - noise.offset) / noise.scale)
    turns = (threshold - noise.offset) / (noise.grid * np.sign(noise.scale))
    is_tie_below = if_below == (relation in ("le", "ge"))
    halves = np.where(is_tie_below, np.floor(turns) + 1 / 2, np.ceil(turns) - 1 / 2)
    return as_laplace_cut(halves, noise.grid / np.abs(noise.scale))


def looked_up(run: Run, noise: Noise, table: Array, side: str, found: Array) -> Array:
    """Return the places of draws in a sorted table, which `searchsorted` has `found`."""
    if table.ndim != 1 or not (table[:-1] <= table[1:]).all():
        _check_floats(run, noise, table)
        arithmetic.compare(run, _as_column(noise), table.ravel())
        return found
    answers = np.arange(len(table)) < found[..., None]
    relation: Relation = "gt" if side == "left" else "ge"
    return np.asarray(compared(run, _as_column(noise), relation, table, answers).sum(axis=-1))


def _as_column(noise: Noise) -> Noise:
    return noise.rearranged(lambda part: part[..., None], noise.values[..., None])
