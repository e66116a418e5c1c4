"""Laplace noise as an exponential with a random sign, which a branch or a lookup may have set.

A run shows only the exponential and the sign that it got. The sign is supposed to come from a
fair coin: the half of [0, 1) in which the noise's own uniform lies, if that was compared with 1/2,
or else the latest unused draw that has two equal outcomes. The step spends the coin, and notes for
each entry whether the sign agrees with it.

The replays that look for other uses of a step's draws then turn each coin both ways under the same
sum. If the note, the value, the scale and the output stay the same, then the coin sets the sign and
nothing else, so the noise is Laplace. If not, the guess is dropped and the noise is one-sided.
"""

from typing import Any

import attrs
import numpy as np

from . import formulas, handmade
from .noise import NO_NOISE, SAME_SCALE, Array, Noise
from .records import Draw
from .run import Run
from .sites import Site
from .steps import Measured, Mismatch, NoisySum

# A uniform on the lower half of [0, 1), and one on the upper half.
_HALVES = [formulas.affine(0, 1 / 2, start) for start in (0, 1 / 2)]


@attrs.frozen(eq=False)
class SignedSum(NoisySum):
    """`agrees` says of each entry whether its noise is positive when its coin shows heads."""

    agrees: Array = attrs.field(kw_only=True)

    @classmethod
    def of(cls, agrees: Array, given: NoisySum) -> "SignedSum":
        return cls(**attrs.asdict(given, recurse=False), agrees=agrees)

    def against(self, recorded: Any, result: Any) -> Measured:
        measured = super().against(recorded, result)
        if not np.array_equal(self.agrees, recorded.agrees):
            raise Mismatch("scale-differs", "one sign against the other")
        return measured


def as_laplace(run: Run, noise: Noise) -> tuple[Noise, Array] | None:
    """Return one-sided noise as Laplace noise, and where its signs agree with their coins."""
    if not run.heads or len(noise.ids) != 1 or noise.origin in run.facts.value_sites:
        return None
    ids: tuple[Array, ...]
    if (heads := _own_coins(run, noise)) is not None:
        exponential, ids = _given_its_half(noise, heads), noise.ids
    elif noise.law == "exponential" and (coin := _unused_coin(run, noise)) is not None:
        heads, exponential = run.heads[coin.key], noise
        ids = (*noise.ids, (coin.first_id or 0) + np.arange(heads.size).reshape(heads.shape))
    else:
        return None
    if exponential is None:
        return None
    laplace = attrs.evolve(exponential, law="laplace", ids=ids, formula=None)
    return laplace, np.asarray((exponential.scale > 0) == heads)


def selected(run: Run, picks: Array, one: Noise, other: Noise, values: Array) -> Noise | None:
    """Return `np.where(picks, one, other)` as one-sided noise, if both come of the same draw."""
    shapes = {each.shape for each in (picks, one.values, other.values, values)}
    if len(shapes) > 1 or len(one.ids) != 1 or not np.array_equal(one.ids, other.ids):
        return None
    if (heads := _own_coins(run, one)) is not None:
        first, second = _given_its_half(one, heads, picks), _given_its_half(other, heads, ~picks)
    elif one.kind != other.kind:
        return None
    else:
        first, second = (each if each.law == "exponential" else None for each in (one, other))
    if first is None or second is None:
        return None
    return attrs.evolve(
        first,
        law="derived" if heads is not None else "exponential",
        values=values,
        scale=np.where(picks, first.scale, second.scale),
        offset=np.where(picks, first.offset, second.offset),
        formula=handmade.ON_EACH_HALF if heads is not None else first.formula,
    )


def is_made_alike(old: Run, new: Run) -> bool:
    """Whether two runs with other draws made their noise by the same formulas, with the same signs.

    Otherwise a branch on the draw sets the noise, and its law is not the one that either run saw.
    Only a coin that a step has spent may do that.
    """
    coins: set[Site] = set()
    for one, other in zip(old.steps, new.steps, strict=True):
        if isinstance(one.given, SignedSum):
            coins |= one.sources
        elif one.ids and not np.all(_signs(one.given) == _signs(other.given)):
            return False
    return all(
        old.formulas.get(key) == new.formulas.get(key)
        or (key[0] in coins and not np.array_equal(old.heads.get(key, ()), new.heads.get(key, ())))
        for key in old.formulas | new.formulas
    )


def _signs(given: Any) -> Any:
    return getattr(getattr(given, "inner", given), "sign", 1)


def _is_fair(run: Run, draw: Draw) -> bool:
    if draw.key not in run.heads or draw.is_within_step:
        return False
    is_halved = all(np.allclose(turns, 1 / 2, 0, SAME_SCALE) for _, turns in draw.thresholds)
    return draw.values is None or (bool(draw.thresholds) and is_halved)


def _own_coins(run: Run, noise: Noise) -> Array | None:
    """Return the half that each entry's uniform lies in, if the code has asked for that."""
    [ids] = noise.ids
    if noise.formula is None or not ids.size or (ids == NO_NOISE).any():
        return None
    heads = np.zeros(ids.shape, bool)
    for draw in run.numbering.draws_of(ids):
        if not _is_fair(run, draw):
            return None
        own, places = run.heads[draw.key].ravel(), ids - (draw.first_id or 0)
        heads = np.where((places >= 0) & (places < own.size), own.take(places, mode="clip"), heads)
    return heads


def _unused_coin(run: Run, noise: Noise) -> Draw | None:
    own = run.numbering.draws_of(noise.ids[0])
    others = (run.draws[key] for key in reversed(run.heads) if run.draws[key] not in own)
    if (coin := next(others, None)) is None or run.heads[coin.key].shape != noise.values.shape:
        return None
    is_unused = not run.numbering.is_spent(np.array([coin.first_id]))
    return coin if is_unused and _is_fair(run, coin) else None


def _given_its_half(noise: Noise, heads: Array, wanted: Any = ...) -> Noise | None:
    """Return the noise as an exponential, if it is one on each half that a wanted draw lies in."""
    if (formula := handmade.standard_formula(noise)) is None:
        return None
    scale, offset = np.zeros(heads.shape), np.zeros(heads.shape)
    for side in np.unique(heads[wanted]):
        fit = formulas.fit(formulas.substituted(formula, (_HALVES[int(side)],)), 1)
        if fit is None or fit.law != "exponential":
            return None
        scale[heads == side], offset[heads == side] = fit.scale, fit.offset
    scale, offset = np.asarray(noise.scale * scale), noise.offset + noise.scale * offset
    offset = np.where(abs(offset) > SAME_SCALE * abs(scale), offset, 0.0)
    return attrs.evolve(noise, law="exponential", scale=scale, offset=offset)
