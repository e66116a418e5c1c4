"""Following a sub-sampler once, so that a mechanism branches on its outcomes and not its tosses."""

import contextlib
import enum
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable
from fractions import Fraction
from typing import Any

from dpspec._values.objects import SCALARS, compared_by_identity
from dpspec.definitions._errors import InputError, brief

from ._determinism import WATCHED_RUNS, watching_calls
from ._exploration import Exploration
from ._outputs import Raised
from ._path_coins import PathCoins, Thrown, not_repeatable
from ._reals import Real, TooManyTerms, total
from ._snapshots import Snapshot, is_own_sampler, snapshot
from ._tosses import PathRun, PathStep, Toss, TossParser, exact_chance, steps_back

_FIRST_TOSSES = 64
# A loop inside a sub-sampler is cut here at the latest, to leave time for the mechanism.
_MAX_TOSSES = 2**19
_REPLAYS = 16
# A run may call a sub-sampler many times, and lose what it cuts each time.
_SHARE_OF_LEFTOVER = Fraction(1, 256)
_SPARE_BITS = 96
_BITS_IF_NEVER_CUT = 1024
_REJECTED = type(None), "None"


class SubsamplerParser(TossParser):
    """A parser that also knows sub-samplers. Each may leave part of `leftover` unexplored."""

    def __init__(
        self, lasting: Collection[int], leftover: Fraction, out_of_budget: Callable[[], bool]
    ) -> None:
        places = int(1 / leftover).bit_length() if leftover else _BITS_IF_NEVER_CUT
        super().__init__(places + _SPARE_BITS)
        self.runs = 0
        self._lasting = lasting
        self._leftover = leftover * _SHARE_OF_LEFTOVER
        self._out_of_budget = out_of_budget
        self._merged: dict[Hashable, Toss] = {}
        self._open: set[Hashable] = set()

    def merged(self, method: str, sampler: Callable[..., Any], args: tuple[Any, ...]) -> Toss:
        """Return the one toss that stands for all those of a sub-sampler."""
        if not callable(sampler):
            raise InputError(f"coins.{method} was given {brief(sampler)}. Pass a function.")
        if (toss := self._merged.get((method, snapshot(sampler, args, self._lasting)))) is None:
            # Looking at an object for the first time can leave a cache in its class.
            state = snapshot(sampler, args, self._lasting)
            if (key := (method, state)) in self._open:
                raise InputError(
                    f"{_name(sampler)} calls itself with the same arguments, so its probabilities "
                    "are circular. Return None instead, and call it with coins.sample_by_rejection."
                )
            self.methods.add(method)
            self._open.add(key)
            try:
                toss = self._law(method, _Subsampler(self, sampler, args, state))
            finally:
                self._open.remove(key)
            if not state.is_complete:
                return toss._replace(is_for_one_path=True)
            self._merged[key] = toss
        return toss

    def _law(self, method: str, subsampler: "_Subsampler") -> Toss:
        """For a rejection loop, Pr[v] = p(v) / (1 - p(None)), which grows with both masses."""
        rejected = _REJECTED if method == "sample_by_rejection" else object()
        found, tosses = Exploration(subsampler, list), _FIRST_TOSSES
        while True:
            found.advance(tosses, self._out_of_budget)
            law = found.law()
            accepted = law.scale - law.masses.get(rejected, 0)
            is_settled = found.is_settled(self._leftover * Fraction(accepted, law.scale))
            if is_settled or tosses >= _MAX_TOSSES or self._out_of_budget():
                break
            tosses *= 2
        subsampler.check_replays()
        if not accepted:
            raise InputError(
                f"{subsampler.name} returns None whatever its coins, so the loop never ends. "
                "Make it return the outcome when it accepts."
            )
        keys = sorted((k for k in law.masses if k != rejected), key=lambda k: -law.masses[k])
        outcomes = [subsampler.thrown.get(key, found.outputs[key]) for key in keys]
        call = method, object()
        if not law.leftover:
            return Toss(call, outcomes, [law.masses[key] for key in keys], accepted)
        weights = [(law.masses[key] << self.bits) // accepted for key in keys]
        chances = subsampler.chances(keys) if found.is_exhaustive else None
        # With no outcome found, the weight 0 stops the run.
        return Toss(call, outcomes or [None], weights or [0], 1 << self.bits, chances, not chances)


def _name(sampler: Any) -> str:
    return f"The sub-sampler {getattr(sampler, '__qualname__', None) or brief(sampler)}"


class _Subsampler:
    """One call of a sub-sampler, to be run along each of its paths."""

    def __init__(
        self, parser: SubsamplerParser, sampler: Any, args: tuple[Any, ...], state: Snapshot
    ) -> None:
        self.name = _name(sampler)
        self.thrown: dict[Hashable, Thrown] = {}
        self._parser, self._sampler, self._args, self._state = parser, sampler, args, state
        self._finished: list[PathRun] = []

    def run(self, _: object, path: PathStep | None) -> PathRun:
        """Run along `path` and on from its end."""
        run = self._run(path)
        if not run.paused:
            self._finished.append(run)
        return run

    def _run(self, path: PathStep | None) -> PathRun:
        self._parser.runs += 1
        is_watched = len(self._finished) < WATCHED_RUNS and not is_own_sampler(self._sampler)
        with watching_calls() if is_watched else contextlib.nullcontext():
            run = PathCoins(path, self._parser).follow(self._call, self._key)
        if snapshot(self._sampler, self._args, self._parser._lasting) != self._state:
            raise InputError(
                f"{self.name} changes its arguments or something that it refers to, but it must "
                "have no side effects. Make it return the change, or call it directly."
            )
        return run

    def _call(self, coins: PathCoins) -> Any:
        try:
            return self._sampler(*self._args, coins)
        except (Exception, SystemExit) as error:
            self.thrown.setdefault(Raised.of(error), Thrown(error, error.__traceback__))
            raise

    def _key(self, outcome: Any) -> Hashable:
        """Outcomes are shared between runs, and merged only if no code could tell them apart."""
        kind: Any = type(outcome)
        if kind is Raised or kind is int:
            key: Hashable = outcome
        elif kind in SCALARS or (kind.__module__ == "numpy" and isinstance(outcome, Hashable)):
            key = kind, repr(outcome)
        elif isinstance(outcome, tuple) and not hasattr(outcome, "__dict__"):
            key = kind, tuple(map(self._key, outcome))
        elif isinstance(outcome, enum.Enum) or (
            compared_by_identity(outcome) and id(outcome) in self._parser._lasting
        ):
            key = kind, id(outcome)
        else:
            raise InputError(
                f"{self.name} returned {brief(outcome)}, which its caller could edit. "
                "Return a number, text, or a tuple of those."
            )
        return key

    def check_replays(self) -> None:
        """Run some finished paths again, and refuse the sub-sampler if one differs."""
        for run in self._finished[:: -1 - len(self._finished) // _REPLAYS]:
            again = self._run(run.end)
            if again.end is not run.end or again.key != run.key:
                raise not_repeatable("got another outcome from a sub-sampler")

    def chances(self, keys: list[Hashable]) -> list[Real] | None:
        """Return the exact probability of each outcome, given that it is one of these."""
        paths = defaultdict(list)
        for run in self._finished:
            if any(step.toss.is_cut for step in steps_back(run.end)):
                return None
            paths[run.key].append(run.end)
        try:
            masses = [total(map(exact_chance, paths[key])) for key in keys]
            accepted = total(masses)
            return [mass / accepted for mass in masses]
        except TooManyTerms:
            return None
