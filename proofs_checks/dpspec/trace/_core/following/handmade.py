"""Noise that is made by hand, as an inverse CDF makes it from uniform draws.

A function of uniform or exponential draws keeps its formula. As soon as the formula has a known
law, it is noise like a sampler's, and its sum with a value is an ordinary step. Until then its law
is "derived", and it protects nothing.

The step spends the draws. So, as for a sampler's noise, no second step can use them, and the pair
is replayed with other draws under the same sum, which shows any other use that the code makes of
them: a rejection, a release, or a branch that changes the formula or its sign. Every constant in
the formula is fixed by the law, or is part of the scale or the value, which both runs compare.
"""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from . import formulas
from .formulas import Formula
from .noise import NO_NOISE, Array, Noise
from .run import Run

_SAMPLED: dict[str, Formula] = {"uniform": 0, "exponential": (np.negative, (np.log, 0))}
# It stands for noise of which only this is known: it is exponential on each half of its uniform.
ON_EACH_HALF = np.negative, (np.log, (np.absolute, formulas.affine(0, 2, -1)))


def _constant(array: Array) -> float | None:
    if not array.size or (array.ndim and (array != array.flat[0]).any()):
        return None
    return float(array.flat[0])


def standard_formula(noise: Noise) -> Formula | None:
    """Return the formula of the z in `offset` + `scale` · z."""
    if noise.grid.any() or noise.mixing is not None:
        return None
    return _SAMPLED.get(noise.law) if noise.formula is None else noise.formula


def formula_of(operand: Noise | Array) -> Formula | None:
    if not isinstance(operand, Noise):
        return _constant(operand)
    standard = None if operand.formula is ON_EACH_HALF else standard_formula(operand)
    if standard is None or not all((ids != NO_NOISE).all() for ids in operand.ids):
        return None
    scale, offset = _constant(operand.scale), _constant(operand.offset)
    return None if scale is None or offset is None else formulas.affine(standard, scale, offset)


def share_a_draw(one: Noise, other: Noise) -> bool:
    is_handmade = one.formula is not None or other.formula is not None
    return is_handmade and any(np.array_equal(a, b) for a in one.ids for b in other.ids)


def applied(
    run: Run, function: Any, operands: Sequence[Noise | Array], values: Array
) -> Noise | None:
    """Return `values`, which `function` has made of the operands entry by entry, as noise."""
    if values.dtype.kind != "f":
        return None
    noises = [each for each in operands if isinstance(each, Noise)]
    # A scale for each entry is a factor of the whole product, and stays out of the formula.
    outer = np.ones(())
    ids: list[Array] = []
    parts = []
    for operand in operands:
        if function is np.multiply and isinstance(operand, Noise) and not operand.offset.any():
            outer, operand = outer * operand.scale, attrs.evolve(operand, scale=np.ones(()))
        if (formula := formula_of(operand)) is None:
            return None
        own = operand.spread(values).ids if isinstance(operand, Noise) else ()
        parts.append(formulas.substituted(formula, tuple(_place(ids, each) for each in own)))
    if not noises or len(ids) > formulas.MOST_DRAWS:
        return None
    run.facts.transformed.update(each.origin for each in noises if each.law == "uniform")
    # What was added to an exponential on its way into a formula was no value.
    for site, added in list(run.skewed_sums.items()):
        if added.formula is not None and any(np.array_equal(added.ids[0], each) for each in ids):
            del run.skewed_sums[site]
    formula = (function, *parts)
    for draw in (draw for each in ids for draw in run.numbering.draws_of(each)):
        run.formulas.setdefault(draw.key, []).append(repr(formula))
    law, scale, offset = formulas.fit(formula, len(ids)) or ("derived", 1.0, 0.0)
    return Noise(
        law,
        values,
        tuple(ids),
        np.asarray(outer * scale),
        noises[0].origin,
        np.asarray(outer * offset if offset else 0.0),
        width=min(each.width for each in noises),
        formula=formulas.affine(formula, 1 / scale, -offset / scale),
    )


def _place(known: list[Array], ids: Array) -> int:
    for at, each in enumerate(known):
        if np.array_equal(each, ids):
            return at
    known.append(ids)
    return len(known) - 1
