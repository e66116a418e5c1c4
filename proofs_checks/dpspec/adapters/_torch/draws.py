"""Following torch's draws on the CPU. torch is handed in, and never imported here."""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from dpspec.trace._core.following import arithmetic
from dpspec.trace._core.following.coins import compared
from dpspec.trace._core.following.drawing import as_uniform, noisy, ranked, summary_of
from dpspec.trace._core.following.marks import is_tensor, numbers_of
from dpspec.trace._core.following.noise import Array, Law, parameters_of
from dpspec.trace._core.following.patching import Patches
from dpspec.trace._core.following.run import Run, current, handled, seeding
from dpspec.trace._core.following.steps import TakenStep, WeightedChoice

from .arithmetic import HANDLERS, Handler, with_outcome

_SEED_RANGE = 2**64
_SINGLE_BYTES = 4
_DROPOUTS = ("dropout", "dropout1d", "dropout2d", "dropout3d", "feature_dropout")
# These are played back. Some draw only when they are given a dropout rate.
_PLAYED_BACK = (
    *("randint_like", "random_", "poisson", "binomial", "cauchy_", "log_normal_"),
    *("geometric_", "_standard_gamma", "_sample_dirichlet", "gumbel_softmax", "kaiming_uniform_"),
    *("alpha_dropout", "feature_alpha_dropout", "rrelu", "lstm", "gru", "rnn_tanh", "rnn_relu"),
    *("scaled_dot_product_attention", "multi_head_attention_forward", "bernoulli_"),
)
_TAKING_A_GENERATOR = {
    *("randn", "normal", "normal_", "exponential_", "rand", "uniform_", "bernoulli"),
    *("multinomial", "randperm", "randint", "random_", "poisson"),
}
# These pick records or places, or are layers whose input is the data until noise is added.
_FROM_A_POPULATION = {"randint", "randint_like", "random_", "gumbel_softmax"}
_WITH_PARAMETERS = _FROM_A_POPULATION | {
    *("poisson", "binomial", "cauchy_", "log_normal_", "geometric_", "_standard_gamma"),
    *("_sample_dirichlet", "bernoulli", "bernoulli_", "multinomial", "normal_", "uniform_"),
    "exponential_",
}


class _Sampler:
    """One call of one of torch's samplers."""

    def __init__(self, torch: Any, run: Run, real: Any, generator: Any) -> None:
        self.torch, self.run, self._real, self._generator = torch, run, real, generator
        self.has_drawn = True
        self.draw = run.draw(real.__name__, self._probe, generator or torch.default_generator)
        self._calls = 0

    def _probe(self) -> float:
        return float(self.torch.rand((), generator=self._generator, dtype=self.torch.float64))

    def call(self, *args: Any, **options: Any) -> Any:
        """Return what the sampler itself gives."""
        return self.call_instead(self._real, *args, **options)

    def call_instead(self, sampler: Any, *args: Any, **options: Any) -> Any:
        if self.draw.seed is None:
            own = {} if self._generator is None else {"generator": self._generator}
            return sampler(*args, **options, **own)
        self._calls += 1
        seed = self.draw.seed + self._calls
        if sampler.__name__ in _TAKING_A_GENERATOR:
            # The default generator is left alone, since another thread may be using it.
            generator = self.torch.Generator()
            generator.manual_seed(seed % _SEED_RANGE)
            return sampler(*args, **options, generator=generator)
        with _seeded(self.torch, seed) as generator:
            before = generator.get_state()
            result = sampler(*args, **options)
            self.has_drawn = before.numpy().tobytes() != generator.get_state().numpy().tobytes()
            return result

    def other(self, *args: Any, **options: Any) -> Any:
        """Return randomness that protects no value, and is only played back."""
        given = (*args, *options.values())
        shapes = (tuple(each.shape) if is_tensor(each) else each for each in given)
        self.draw.signature = tuple(map(summary_of, shapes))
        if (name := self._real.__name__) in _WITH_PARAMETERS:
            # The first of these only gives the shape, as a tuple or a list does.
            given = given[1:] if name.endswith(("_", "_like")) else given
            numbers = (each for each in given if is_tensor(each) or isinstance(each, int | float))
            self.draw.parameters = parameters_of(
                map(numbers_of, numbers), is_population=name in _FROM_A_POPULATION
            )
        return self.call(*args, **options)

    def noise(self, law: Law, sample: Callable[[], Any], scale: Any, loc: Any = 0.0) -> Any:
        """Return `loc` + `sample()`, which has the law and the scale."""
        drawn = sample()
        if drawn.element_size() < _SINGLE_BYTES:
            raise self.run.refusal(arithmetic.HALF_PRECISION)
        values, scales, centre = numbers_of(drawn), numbers_of(scale), numbers_of(loc)
        if values is None or scales is None or centre is None:
            return drawn + loc
        run, draw = self.run, self.draw
        outcome = noisy(run, draw, law, values.copy(), lambda: _array(sample()), scales, centre)
        return with_outcome(run, outcome, drawn)

    def uniform(self, drawn: Any) -> Any:
        if (values := numbers_of(drawn)) is None:
            return drawn
        noise = as_uniform(self.run, self.draw, values.copy())
        is_followed = self.run.is_marking and self.draw.seed is not None
        return with_outcome(self.run, noise if is_followed else noise.values, drawn)

    def pick(self, given: WeightedChoice, drawn: Any) -> Any:
        taken = TakenStep(self.draw.site, given, _array(drawn), frozenset([self.draw.site]))
        return with_outcome(self.run, self.run.step(taken), drawn)


def _array(tensor: Any) -> Array:
    return np.array(numbers_of(tensor))


@contextlib.contextmanager
def _seeded(torch: Any, seed: int) -> Iterator[Any]:
    generator = torch.default_generator
    state = generator.get_state()
    try:
        yield generator.manual_seed(seed % _SEED_RANGE)
    finally:
        generator.set_state(state)


def _standard_normal(sampler: _Sampler, *args: Any, **options: Any) -> Any:
    return sampler.noise("gaussian", partial(sampler.call, *args, **options), 1.0)


def _normal(sampler: _Sampler, mean: Any, std: Any = 1.0, *args: Any, **options: Any) -> Any:
    zero = sampler.torch.zeros_like(mean) if is_tensor(mean) else 0.0
    return sampler.noise("gaussian", partial(sampler.call, zero, std, *args, **options), std, mean)


def _fill_normal(sampler: _Sampler, tensor: Any, mean: Any = 0.0, std: Any = 1.0) -> Any:
    return sampler.noise("gaussian", partial(sampler.call, tensor, 0.0, std), std, mean)


def _fill_exponential(sampler: _Sampler, tensor: Any, lambd: Any = 1.0) -> Any:
    return sampler.noise("exponential", partial(sampler.call, tensor, lambd), 1 / lambd)


def _rand(sampler: _Sampler, *args: Any, **options: Any) -> Any:
    return sampler.uniform(sampler.call(*args, **options))


def _fill_uniform(sampler: _Sampler, tensor: Any, *ends: Any, **options: Any) -> Any:
    if options or ends not in ((), (0, 1)):
        return sampler.other(tensor, *ends, **options)
    return _rand(sampler, tensor)


def _bernoulli(sampler: _Sampler, input: Any, *args: Any, **options: Any) -> Any:
    if args or options or (chances := numbers_of(input)) is None:
        return sampler.other(input, *args, **options)
    drawn = sampler.call(input)
    if chances.ndim != 1 or (chances != chances[:1]).any():
        each = chances.reshape(-1, 1)
        return sampler.pick(WeightedChoice.weighted(np.hstack([1 - each, each])), drawn)
    if sampler.draw.seed is None:
        return drawn
    # One coin for each of many things is a Poisson sample.
    coins = _array(sampler.call_instead(sampler.torch.rand, len(chances)))
    uniform = as_uniform(sampler.run, sampler.draw, coins)
    heads = compared(sampler.run, uniform, "lt", chances.copy(), uniform.values < chances)
    return with_outcome(sampler.run, heads, drawn)


def _multinomial(sampler: _Sampler, input: Any, num_samples: int, replacement: bool = False) -> Any:
    is_distinct = num_samples > 1 and not replacement
    if (weights := numbers_of(input)) is None or (is_distinct and weights.ndim > 1):
        return sampler.other(input, num_samples, replacement)
    sampler.run.check_weights(weights)
    drawn = sampler.call(input, num_samples, replacement)
    return sampler.pick(WeightedChoice.weighted(weights, num_samples, distinct=is_distinct), drawn)


def _randperm(sampler: _Sampler, n: int, **options: Any) -> Any:
    drawn, draw = sampler.call(n, **options), sampler.draw
    if draw.seed is None:
        return drawn
    torch, change = sampler.torch, sampler.run.script.change
    priorities = _array(sampler.call_instead(torch.rand, n, dtype=torch.float64))
    # A loader shuffles the positions of the records as they were given.
    draw.is_matched = n in change.lengths
    return with_outcome(sampler.run, ranked(sampler.run, draw, priorities), drawn)


def _randint(sampler: _Sampler, *args: Any, **options: Any) -> Any:
    drawn = sampler.other(*args, **options)
    ends = [each for each in (*args, options.get("low"), options.get("high")) if type(each) is int]
    if sampler.draw.forcing == "none" or not ends:
        return drawn
    start, stop = [0, *ends][-2:]
    index = sampler.run.script.forced_index(stop - start, start)
    return drawn if index is None else drawn.fill_(start + index)


_SAMPLERS: dict[str, Callable[..., Any]] = {
    "randn": _standard_normal,
    "randn_like": _standard_normal,
    "normal": _normal,
    "normal_": _fill_normal,
    "exponential_": _fill_exponential,
    "rand": _rand,
    "rand_like": _rand,
    "uniform_": _fill_uniform,
    "bernoulli": _bernoulli,
    "multinomial": _multinomial,
    "randperm": _randperm,
    "randint": _randint,
}


def _drawing(torch: Any, handler: Handler, run: Run, real: Any, *args: Any, **options: Any) -> Any:
    sampler = _Sampler(torch, run, real, options.pop("generator", None))
    is_filled_weight = real.__name__.endswith("_") and (not args or args[0].requires_grad)
    if is_filled_weight or options.get("requires_grad") or options.get("out") is not None:
        return sampler.other(*args, **options)
    return handler(sampler, *args, **options)


def _played_back(torch: Any, run: Run, real: Any, *args: Any, **options: Any) -> Any:
    sampler = _Sampler(torch, run, real, options.pop("generator", None))
    result = sampler.other(*args, **options)
    if not (sampler.has_drawn or sampler.draw.parameters):
        del run.draws[sampler.draw.key]
    return result


def _dropout(torch: Any, run: Run, real: Any, input: Any, *args: Any, **options: Any) -> Any:
    """Give every row one mask until noise is drawn, so that its place in a batch has no effect.

    That is one of the paths that dropout can take.
    """
    is_in_place = options.pop("inplace", False)
    if not options.get("training", True):
        return input
    shape = (1, *input.shape[1:]) if input.ndim > 1 else tuple(input.shape)
    site = run.here("dropout")
    if not run.occurrences[site, run.noise_draws, shape]:
        run.occurrences[site, run.noise_draws, shape] += 1
        draw = run.draw("dropout", None)
        draw.signature = shape
        rates = (each for each in (*args, *options.values()) if isinstance(each, float))
        draw.parameters = parameters_of(map(numbers_of, rates), is_population=False)
    with _seeded(torch, run.seed_for(site, run.noise_draws)):
        mask = real(torch.ones(shape, dtype=input.dtype, device=input.device), *args, **options)
    return input.mul_(mask) if is_in_place else input * mask


def _laplace(torch: Any, run: Run, real: Any, law: Any, *args: Any, **options: Any) -> Any:
    """torch makes Laplace noise by hand, from uniforms."""
    sampler, centred = _Sampler(torch, run, real, None), type(law)(law.loc * 0, law.scale, False)
    sample = partial(sampler.call, centred, *args, **options)
    return sampler.noise("laplace", sample, law.scale, law.loc)


def follow(patches: Patches, torch: Any) -> None:
    draws: dict[str, Handler] = {
        **{name: partial(_drawing, torch, handler) for name, handler in _SAMPLERS.items()},
        **dict.fromkeys(_PLAYED_BACK, partial(_played_back, torch)),
        **dict.fromkeys(_DROPOUTS, partial(_dropout, torch)),
    }

    def intercept(_: Any, real: Any, types: Any, args: Any = (), options: Any = None) -> Any:
        run, name, options = current.run, getattr(real, "__name__", ""), options or {}
        if run is None:
            return real(*args, **options)
        handler = draws.get(name)
        if handler is None and run.marks and not run.marks.keys().isdisjoint(map(id, args[:2])):
            handler = HANDLERS.get(name) if run.is_marking else None
        if handler is None:
            return real(*args, **options)
        return handled(run, handler, real, args, options)

    mode = type(
        "Following", (torch.overrides.TorchFunctionMode,), {"__torch_function__": intercept}
    )
    patches.around_calls.append(mode)
    patches.follow(torch.Generator, "manual_seed", seeding)
    patches.follow(torch, "from_numpy", HANDLERS["from_numpy"])
    laplace = torch.distributions.Laplace
    patches.follow(laplace, "rsample", partial(_laplace, torch))
