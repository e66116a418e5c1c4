"""Answering a call of a sampler: with noise, uniforms, a choice, an order, or anything else."""

import random
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from . import arithmetic, marks
from .arithmetic import Operand
from .noise import ON_INTEGERS, SAME_SCALE, TWO_SIDED, Array, Law, Noise
from .numbering import selector
from .parameters import Parameter, law_arguments, parameters_of
from .paths import NEARLY_NOTHING, TAILS, Path
from .run import Draw, Run
from .steps import Pick, Taken

# A few of a larger population are drawn without going through it.
MOST_RANKED = 100_000
# Inside (0, 1) in single precision too, so that a logarithm is finite.
_ENDS = {"low": 2.0**-100, "high": 1 - 2.0**-24}
# Uniforms that are forced to the middle still differ in single precision.
_MIDDLE_WIDTH = 1e-3
_SEED_RANGE = 2.0**128
_PCG_INCREMENT = 1
# These pick records, or places among them.
_FROM_A_POPULATION = {
    *("integers", "randint", "random_integers", "randrange", "getrandbits", "uniform"),
    *("choice", "choices", "sample", "hypergeometric", "multivariate_hypergeometric"),
}
# These take every real value, and may be noise that is not followed.
_UNBOUNDED = {"gumbel", "logistic", "standard_t", "standard_cauchy"}
_WITHOUT_PARAMETERS = {"shuffle", "permutation", "permuted", "bytes", "randbytes"}


def aligned(run: Run, draw: Draw, values: Array, *, is_uniform: bool = False) -> Array:
    """Return independent draws with the recorded ones wherever both runs have the same row."""
    recorded = run.recorded and run.recorded.draws.get(draw.key)
    old = recorded.values if recorded and recorded.signature == draw.signature else None
    is_own = draw.seed is None or draw.site in run.script.redrawn
    if old is not None and not is_own and old.shape[1:] == values.shape[1:] and old.ndim > 0:
        if old.shape == values.shape:
            draw.values = old
            return old.copy()
        values = _spliced(run, draw, old, values, is_uniform) if values.ndim else values
    draw.values = values.copy()
    return values


def _spliced(run: Run, draw: Draw, old: Array, values: Array, is_uniform: bool) -> Array:
    script, (shared, most) = run.script, sorted((len(old), len(values)))
    draw.extra = len(values) - len(old)
    places = script.located.get(draw.key, [])
    if (len(old), len(values)) == script.change.lengths:
        places = script.change.added
    is_shared = np.arange(most) < shared
    if len(places) == most - shared:
        is_shared = ~np.isin(np.arange(most), places)
    if draw.extra < 0:
        return np.asarray(old[is_shared])
    # Both begin with the same numbers, so those that are new are at the end.
    spliced = np.empty_like(values)
    spliced[is_shared], spliced[~is_shared] = old, values[shared:]
    if draw.key in script.low:
        spliced[~is_shared] = _ENDS["low" if script.low[draw.key] else "high"]
    elif is_uniform and draw.forcing in _ENDS:
        spliced[~is_shared] = _ENDS[draw.forcing]
    return spliced


def _forced_uniforms(run: Run, draw: Draw, values: Array) -> Array:
    """Force a lone uniform to an end. Of one for each record, force those that differ."""
    change = run.script.change
    if draw.forcing == "middle":
        values[...] = 1 / 2 + (values - 1 / 2) * _MIDDLE_WIDTH
    elif draw.forcing in _ENDS and values.size == 1 and not values.ndim:
        values[...] = _ENDS[draw.forcing]
    elif draw.forcing in _ENDS and values.ndim and (len(values),) * 2 == change.lengths:
        values[change.rows[1]] = _ENDS[draw.forcing]
    return values


def ranked(run: Run, draw: Draw, priorities: Array) -> Array:
    """Return the permutation that sorts independent uniforms, shared with the recorded run."""
    priorities = _forced_uniforms(run, draw, priorities)
    return np.argsort(aligned(run, draw, priorities, is_uniform=True), kind="stable")


def _forced_noise(draw: Draw, law: Law, values: Array, scale: Array) -> Array:
    """Noise that is never added to a value has its rare outcomes too."""
    if draw.forcing == "none" or law in ON_INTEGERS:
        return values
    if draw.forcing == "middle" or (law not in TWO_SIDED and draw.forcing == "low"):
        return np.asarray(values * NEARLY_NOTHING, values.dtype)
    way = TAILS.get(law, TAILS["laplace"]) * scale
    return np.asarray(values + (way if draw.forcing == "high" else -way), values.dtype)


def noisy(
    run: Run,
    draw: Draw,
    law: Law,
    values: Array,
    again: Callable[[], Array],
    scale: Array,
    centre: Array,
) -> Operand:
    """Return `centre` + `values`, a draw of the law: a step if it has a centre, or else noise."""
    draw.signature = summary_of(scale)
    draw.parameters.append(Parameter(scale.astype(float), tolerance=SAME_SCALE))
    values = aligned(run, draw, _forced_noise(draw, law, values, scale))
    run.noise_draws += 1
    if not run.is_marking:
        return np.asarray(values + centre) if centre.any() else values
    noise = _as_noise(run, draw, law, values, scale, again)
    if law not in TWO_SIDED:
        return noise
    total = np.asarray(noise.values + centre) if centre.any() else noise.values
    return arithmetic.add_at(run, draw.site, noise, centre, total, True)


def _as_noise(
    run: Run, draw: Draw, law: Law, values: Array, scale: Array, again: Callable[[], Array]
) -> Noise:
    """Return `values` as noise, with those entries altered that the script names.

    `again` draws as many more. A draw that is hidden by its sum may be anything, so far-out values
    show whether the code clips it, rejects it or lets it out another way.
    """
    ids, scales = run.number(draw, values.shape), scale.astype(float)
    draw.is_noise = True
    altered, stretch = run.script.altered, run.script.stretch
    is_listed = altered is not None and run.numbering.next_id <= len(altered)
    if altered is not None and is_listed and altered[selector(ids)].any():
        others = np.asarray(again())
        if 0 < stretch < 1:
            others = others * stretch
        elif stretch != 1:
            others = (np.abs(others) + np.abs(scales)) * (
                stretch if law in TWO_SIDED else abs(stretch)
            )
        is_altered = altered[selector(ids)].reshape(ids.shape)
        values = np.where(is_altered, others, values).astype(values.dtype)
    grid = np.asarray(float(law in ON_INTEGERS))
    return Noise(law, values, (ids,), scales, draw.site, grid=grid)


def as_uniform(run: Run, draw: Draw, values: Array) -> Noise:
    """Return uniform draws from [0, 1), aligned with the recorded ones and forced as scripted."""
    values = _forced_uniforms(run, draw, values)
    if draw.key in run.script.forced:
        positions, forced = run.script.forced[draw.key]
        values.flat[positions[positions < values.size]] = forced[positions < values.size]
    values = aligned(run, draw, values, is_uniform=draw.key not in run.script.forced)
    return Noise("uniform", values, (run.number(draw, values.shape),), np.ones(()), draw.site)


class _Forced(random.Random):
    """Python's generator, whose next number is forced as a path says."""

    path: Path | None = None
    is_lasting = False
    """Whether all its uniforms are, which would keep a sampler that rejects some from ending."""

    def _index(self, count: int) -> int | None:
        path, self.path = self.path, None
        return path.forced_index(count) if path else None

    def random(self) -> float:
        path, self.path = self.path, self.path if self.is_lasting else None
        return _ENDS[path.draws] if path and path.draws in _ENDS else super().random()

    def getrandbits(self, k: int) -> int:
        return super().getrandbits(k) if (index := self._index(2**k)) is None else index

    def _randbelow(self, n: int) -> int:
        index = self._index(n)
        return super()._randbelow(n) if index is None else index  # type: ignore[misc]


class _StandIns:
    """Generators of our own, of each kind that the code may ask."""

    def __init__(self) -> None:
        self._bits = np.random.PCG64(0)
        self._generator = np.random.Generator(self._bits)
        self._legacy = np.random.RandomState(np.random.PCG64(0))
        self._python = _Forced(0)

    def like(self, generator: Any, seed: int) -> Any:
        if isinstance(generator, random.Random):
            self._python.seed(seed)
            self._python.path = None
            return self._python
        state: Any = {"bit_generator": "PCG64", "state": {"state": seed, "inc": _PCG_INCREMENT}}
        state |= {"has_uint32": 0, "uinteger": 0}
        if isinstance(generator, np.random.Generator):
            self._bits.state = state
            return self._generator
        self._legacy.set_state(state | {"has_gauss": 0, "gauss": 0.0})
        return self._legacy


_stand_ins = _StandIns()


class Sampler:
    """One call of a method of numpy's or Python's generators."""

    def __init__(self, run: Run, name: str, generator: Any) -> None:
        self.run, self._name = run, name
        _check_class(run, type(generator))
        self.draw = draw = run.draw(name, generator.random, generator)
        self.generator = generator if draw.seed is None else _stand_ins.like(generator, draw.seed)

    def call(self, *args: Any, **options: Any) -> Any:
        """Return what the method itself gives."""
        plain_options = {name: marks.plain(value) for name, value in options.items()}
        return getattr(self.generator, self._name)(*map(marks.plain, args), **plain_options)

    def other(self, *args: Any, **options: Any) -> Any:
        """Return randomness that hides nothing, and is only played back."""
        self.draw.signature = tuple(map(summary_of, (*args, *options.values())))
        if isinstance(self.generator, _Forced) and self.draw.forcing != "none":
            self.generator.path = self.run.script
            self.generator.is_lasting = self._name == "choices"
        drawn = self.call(*args, **options)
        if self._name in _UNBOUNDED and self.draw.forcing == "middle":
            drawn *= NEARLY_NOTHING
        if self._name not in _WITHOUT_PARAMETERS:
            given = law_arguments(args, options, drawn)
            self.depends_on(*given, is_population=self._name in _FROM_A_POPULATION)
        return drawn

    def forced_index(self, count: int, start: int = 0) -> int | None:
        return None if self.draw.forcing == "none" else self.run.script.forced_index(count, start)

    def check_weights(self, weights: Any) -> None:
        self.run.check_weights(np.asarray(marks.plain(weights), dtype=float))

    def depends_on(self, *given: Any, is_population: bool = False) -> None:
        """Note the arguments that set the draw's law."""
        self.draw.parameters = parameters_of(map(_numbers, given), is_population=is_population)

    def noise(self, law: Law, sample: Callable[[], Any], scale: Any, loc: Any = 0.0) -> Any:
        """Return `loc` + `sample()`, which has the law and the scale."""
        run, drawn = self.run, sample()
        scales, centre = (np.asarray(marks.plain(each), dtype=float) for each in (scale, loc))
        outcome = noisy(run, self.draw, law, np.array(drawn), sample, scales, centre)
        if isinstance(outcome, Noise):
            drawn = marks.carrying(run, outcome.values, drawn)
        return marks.carrying(run, outcome, drawn)

    def uniform(self, drawn: Any) -> Any:
        noise = as_uniform(self.run, self.draw, np.array(drawn))
        drawn = marks.carrying(self.run, noise.values, drawn)
        is_followed = self.run.is_marking and self.draw.seed is not None
        return marks.mark(self.run, drawn, noise) if is_followed else drawn

    def rescaled(self, uniform: Any, low: Any, high: Any) -> Any:
        """Return low + (high - low) `uniform`, still marked."""
        self.depends_on(low, high, is_population=True)
        low, width = marks.plain(low), marks.plain(high) - marks.plain(low)
        result = low + width * marks.plain(uniform)
        if (noise := marks.noise_in(self.run, uniform)) is None:
            return result
        values = np.asarray(result)
        moved = noise.times(np.asarray(width, float), values).plus(np.asarray(low, float), values)
        return marks.mark(self.run, result, moved)

    def pick(self, given: Pick, drawn: Any) -> Any:
        site = self.draw.site
        self.draw.steps_before += 1  # Its own step does not hide what it chooses from.
        return self.run.step(Taken(site, given, drawn, frozenset([site])))

    def order(self, count: int, items: Sequence[Any] | None = None) -> Array:
        """Return a uniform permutation that ranks the members shared with a neighbour alike.

        Each member gets a random priority: by its content if that is known, else by its position.
        """
        run, site = self.run, self.draw.site
        labels = run.row_labels if items is None else list(map(repr, items))
        if labels is None or len(labels) != count:
            priorities = np.array([self.generator.random() for _ in range(count)])
            return ranked(run, self.draw, priorities)
        self.draw.signature = count
        recorded, seen = run.recorded and run.recorded.draws.get(self.draw.key), Counter[str]()
        self.draw.labels = recorded.labels if recorded else seen
        shared = self.draw.labels if self.draw.forcing in _ENDS else None
        ranks = []
        for label in labels:
            run.occurrences[site, label] += 1
            seen[label] += 1
            rank = run.seed_for(site, label, run.occurrences[site, label]) / _SEED_RANGE
            is_new = shared is not None and seen[label] > shared[label]
            ranks.append(rank + is_new * (1 if self.draw.forcing == "high" else -1))
        return np.argsort(ranks, kind="stable")


def _check_class(run: Run, kind: type) -> None:
    """Our generator stands in for the code's, so that must have no bits of its own."""
    for base in kind.__mro__:
        is_known = base.__module__.partition(".")[0] in ("random", "_random", "numpy", "builtins")
        if not is_known and vars(base).keys() & {"random", "getrandbits", "_randbelow"}:
            raise run.refusal(
                f"{kind.__name__} makes its own random numbers, so their law is not known. Use "
                "random.SystemRandom or numpy.random.default_rng(), or declare this with @step."
            )


def _numbers(value: Any) -> Array | None:
    """Return an argument as numbers. Text stands as its hash, and a range as its ends."""
    value = marks.plain(value)
    if isinstance(value, range):
        return np.array([value.start, value.stop, value.step], dtype=object)
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return value
    is_listed = isinstance(value, list | tuple | str | np.ndarray) and np.iterable(value)
    if is_listed and all(isinstance(item, str) for item in value):
        return np.array(list(map(hash, value)))
    return None if value is None else arithmetic.as_numbers(value)


def summary_of(value: Any) -> Hashable:
    """Return enough of an argument to tell whether two runs asked for the same draw."""
    value = marks.plain(value)
    if isinstance(value, np.ndarray):
        return value.shape, hash(value.tobytes()) if value.dtype.kind != "O" else None
    if value is None or isinstance(value, int | float | str | np.generic):
        return repr(value)
    if type(value) is tuple:
        return tuple(map(summary_of, value))
    return len(value) if hasattr(value, "__len__") and not isinstance(value, type) else None


def handled_by(name: str, handler: Callable[..., Any] | None) -> Callable[..., Any]:
    """Return the handler, for `followed`, of a generator's method."""

    def handle(run: Run, real: Any, generator: Any, /, *args: Any, **options: Any) -> Any:
        sampler = Sampler(run, name, generator)
        return (handler or Sampler.other)(sampler, *args, **options)

    return handle
