"""One call of a generator's method, for the generators that are modelled on numpy's or Python's."""

import abc
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, MutableSequence, Sequence
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from . import arithmetic, discrete, marks, uniforms
from .drawing import UNIFORM_ENDS, as_uniform, noisy, ranked, summary_of
from .noise import Array, Law, parameters_of
from .patching import Patches
from .paths import NEARLY_NOTHING
from .run import Run
from .steps import TakenStep, WeightedChoice

# A sample from a larger population is drawn without ranking all its members.
MAX_RANKED = 100_000
_SEED_RANGE = 2.0**128
# These pick records, or places among them.
_FROM_A_POPULATION = {
    *("integers", "randint", "random_integers", "randrange", "getrandbits", "uniform"),
    *("choice", "choices", "sample", "hypergeometric", "multivariate_hypergeometric"),
}
# These take every real value, and may be noise that is not followed.
_UNBOUNDED = {"logistic", "standard_t", "standard_cauchy"}
_WITHOUT_PARAMETERS = {"shuffle", "permutation", "permuted", "bytes", "randbytes"}


class Sampler(abc.ABC):
    """An adapter subclasses this, and answers each method of a generator with the methods here."""

    def __init__(self, run: Run, name: str, generator: Any) -> None:
        self.run, self.name = run, name
        _check_class(run, type(generator))
        self.draw = draw = run.draw(name, generator.random, generator)
        self.generator = generator if draw.seed is None else self.seeded(generator, draw.seed)

    @abc.abstractmethod
    def seeded(self, generator: Any, seed: int) -> Any:
        """Return a generator of ours with this seed, of the same kind as the code's own."""

    @classmethod
    def follow(
        cls, patches: Patches, kind: type, names: Iterable[str], handlers: Mapping[str, Any]
    ) -> None:
        """Replace the public methods with these names. One with no handler is only played back."""

        def handle(
            name: str, run: Run, _: Any, generator: Any, /, *args: Any, **options: Any
        ) -> Any:
            return handlers.get(name, cls.other)(cls(run, name, generator), *args, **options)

        patches.rebound_types += (kind,)
        for name in sorted(names):
            if not name.startswith("_") and callable(getattr(kind, name)):
                patches.follow(kind, name, partial(handle, name))

    def call(self, *args: Any, **options: Any) -> Any:
        """Return what the method itself gives."""
        plain_options = {name: marks.plain(value) for name, value in options.items()}
        return getattr(self.generator, self.name)(*map(marks.plain, args), **plain_options)

    def other(self, *args: Any, **options: Any) -> Any:
        """Return randomness that protects no value, and is only played back."""
        self.draw.signature = tuple(map(summary_of, (*args, *options.values())))
        drawn = self.call(*args, **options)
        if self.name in _UNBOUNDED and self.draw.forcing == "middle":
            drawn *= NEARLY_NOTHING
        if self.name not in _WITHOUT_PARAMETERS:
            given = _law_arguments(args, options, drawn)
            self.depends_on(*given, is_population=self.name in _FROM_A_POPULATION)
        return drawn

    def forced_index(self, count: int, start: int = 0, shape: tuple[int, ...] = ()) -> Any:
        """Return which of `count` integers are drawn, or None to leave it to the sampler."""
        if (listed := discrete.integers(self.run, self.draw, count, shape)) is not None:
            return listed if shape else int(listed)
        return None if self.draw.forcing == "none" else self.run.script.forced_index(count, start)

    def depends_on(self, *given: Any, is_population: bool = False) -> None:
        """Note the arguments that set the draw's law."""
        self.draw.parameters = parameters_of(map(_numbers, given), is_population=is_population)

    def noise(self, law: Law, sample: Callable[[], Any], scale: Any, loc: Any = 0.0) -> Any:
        """Return `loc` + `sample()`, which has the law and the scale."""
        run, drawn = self.run, sample()
        scales, centre = (np.asarray(marks.plain(each), dtype=float) for each in (scale, loc))
        outcome = noisy(run, self.draw, law, np.array(drawn), sample, scales, centre)
        return marks.with_outcome(run, outcome, drawn)

    def random(self, *args: Any, **options: Any) -> Any:
        return self.uniform(self.call(*args, **options))

    def uniform(self, drawn: Any) -> Any:
        noise = as_uniform(self.run, self.draw, np.array(drawn))
        is_followed = self.run.is_marking and self.draw.seed is not None
        return marks.with_outcome(self.run, noise if is_followed else noise.values, drawn)

    def rescaled(self, uniform: Any, low: Any, high: Any) -> Any:
        """Return low + (high - low) `uniform`, still marked."""
        self.depends_on(low, high, is_population=True)
        low, width = marks.plain(low), marks.plain(high) - marks.plain(low)
        result = low + width * marks.plain(uniform)
        if (noise := marks.noise_in(self.run, uniform)) is None:
            return result
        values = np.asarray(result)
        moved = noise.times(np.asarray(width, float), values).plus(np.asarray(low, float), values)
        return marks.with_outcome(self.run, arithmetic.within_interval(self.run, moved), result)

    def fair_coin(self, drawn: Any, outcomes: Any) -> Any:
        """Return a draw among equally likely `outcomes`. Of two numbers, it may set a sign."""
        if len(outcomes) != 2 or not all(isinstance(each, Real) for each in outcomes):
            return drawn
        halves = np.where(np.equal(drawn, outcomes[1]), 3 / 4, 1 / 4)
        ids = self.run.number(self.draw, halves.shape)
        if (turned := uniforms.altered(self.run, self.draw, ids, halves)) is halves:
            return drawn
        if isinstance(drawn, np.ndarray):
            return np.where(turned < 1 / 2, *outcomes).astype(drawn.dtype)
        return type(drawn)(outcomes[int(turned >= 1 / 2)])

    def pick(self, given: WeightedChoice, drawn: Any) -> Any:
        site = self.draw.site
        if (listed := discrete.picked(self.run, self.draw, given, drawn)) is not None:
            return listed
        # This step does not protect the population that it chooses from.
        self.draw.steps_before += 1
        return self.run.step(TakenStep(site, given, drawn, frozenset([site])))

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
        shared = self.draw.labels if self.draw.forcing in UNIFORM_ENDS else None
        ranks = []
        for label in labels:
            run.occurrences[site, label] += 1
            seen[label] += 1
            rank = run.seed_for(site, label, run.occurrences[site, label]) / _SEED_RANGE
            is_new = shared is not None and seen[label] > shared[label]
            ranks.append(rank + is_new * (1 if self.draw.forcing == "high" else -1))
        return np.argsort(ranks, kind="stable")

    def subset(self, count: int, size: int, items: Sequence[Any] | None = None) -> Array:
        """Return `size` distinct positions below `count`, in a uniform order.

        That is also the law of `size` positions other than the replaced row's, one of which gives
        way to that row with chance size / count. So one coin says whether the row is drawn.
        """
        script, draw = self.run.script, self.draw
        draw.picks = (size, count) if 0 < size < count else None
        row = script.change.replaced if draw.key in script.own_coins else None
        if row is None or draw.picks is None or count != len(script.change.second):
            return self.order(count, items)[:size]
        random = np.random.default_rng(draw.seed)
        others = np.delete(np.arange(count), row)
        labels = self.run.row_labels if items is None else list(map(repr, items))
        if labels is not None and len(labels) == count:
            draw.signature = hash(tuple(labels[at] for at in others))
        picked, place = random.choice(others, size, replace=False), random.integers(size)
        if draw.forcing == "low":
            # A record that also affects other rows most likely affects those beside it.
            picked = others[np.argsort(abs(others - row), kind="stable")[:size]]
        if script.own_coins[draw.key] < size / count:
            picked[place] = row
        return picked

    def shuffle(self, x: Any, *args: Any, **options: Any) -> None:
        is_list = isinstance(x, MutableSequence)
        is_array = isinstance(x, np.ndarray) and x.ndim > 0
        if self.draw.seed is None or any((*args, *options.values())) or not (is_list or is_array):
            self.other(x, *args, **options)
        elif is_array:
            x[...] = marks.plain(x)[self.order(len(x), marks.plain(x).tolist())]
        else:
            members = list(x)
            for position, source in enumerate(self.order(len(members), members)):
                x[position] = members[source]


def _check_class(run: Run, kind: type) -> None:
    """Our generator replaces the code's, which is wrong if a subclass makes its own bits."""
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


def _law_arguments(args: tuple[Any, ...], options: dict[str, Any], drawn: Any) -> list[Any]:
    """Return the arguments of a call, less those that say how many numbers to draw."""
    if args and "size" not in options and isinstance(drawn, np.ndarray):
        size = args[-1] if isinstance(args[-1], tuple | list) else [args[-1]]
        is_whole = all(isinstance(length, int | np.integer) for length in size)
        if is_whole and drawn.shape[: len(size)] == tuple(size):
            args = args[:-1]
    return [*args, *(value for name, value in options.items() if name not in ("size", "out", "k"))]
