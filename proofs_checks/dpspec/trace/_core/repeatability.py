"""Checking that the tracer sees all randomness, changes nothing else, and that noise is fresh."""

from collections import Counter
from collections.abc import Hashable

import attrs

from .calls import Caller, CouldNotTrace, TracedCall
from .following.script import DrawKey, WeakSeed
from .seeds import Seeds

# Randomness that we do not see may change only one call in several.
_REPEATS = 5
_OTHER_SEEDS, _MAX_SOURCES = 3, 6


class Unrepeatable(CouldNotTrace):
    """The same `call` gave another result when it was made again."""

    def __init__(self, call: TracedCall, difference: str) -> None:
        self.call, self._difference = call, difference
        super().__init__(self.cause(None))

    def cause(self, where: str | None) -> str:
        return (
            f"Two calls on the same data, with the same draws, differ ({self._difference}). "
            + (f"{where} " if where else "")
            + "If the code keeps state between calls or reads the clock, remove that, since it can "
            "leak. Randomness that cannot be followed, as from native code, another thread or "
            "process, or the system, needs an audit, an adapter, or a declaration with @step."
        )


class Repeatability:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._seeds = Seeds(caller.code)
        self._checked: set[Hashable] = set()
        self.may_shadow_casts = True

    def check_if_new(self, outcome: TracedCall) -> None:
        """Check a call that did something for the first time. It may find weak seeds."""
        run = outcome.run
        # A site's second draw is the first that can repeat another.
        features: set[Hashable] = {(site, min(count, 1)) for site, count in run.draws}
        features |= {step.site for step in run.steps} | {outcome.failure and outcome.failure.kind}
        features = {(each, run.script.is_first_call) for each in features}
        if not features <= self._checked:
            facts = self._caller.facts.count
            self.check(outcome)
            if self._caller.facts.count == facts:
                self._checked |= features
        elif self._caller.facts.casting and run.recorded is None:
            self._check_tracing_is_harmless(outcome)

    def check(self, outcome: TracedCall) -> None:
        facts = self._caller.facts.count
        self._find_stale_generators(outcome)
        if self._caller.facts.count == facts:
            is_record = outcome.run.recorded is None
            fresh = outcome if is_record else self._caller.call(outcome.data, outcome.run.script)
            self._check_tracing_is_harmless(fresh)

    def _probed(self, outcome: TracedCall, seed: int) -> TracedCall:
        # A generator that is seeded by a guessable one is no better.
        guessable = dict.fromkeys(self._caller.facts.guessable, 0)
        script = attrs.evolve(outcome.run.script, seed=seed, probing=True, redrawn=guessable)
        return self._caller.call(outcome.data, script)

    def _find_stale_generators(self, outcome: TracedCall) -> None:
        if not outcome.run.draws:
            return
        seed, stale = outcome.run.script.seed, self._caller.facts.stale
        runs = self._probed(outcome, seed), self._probed(outcome, seed)
        first, second = map(_probes, runs)
        fixed = {key for key in first if first[key] == second.get(key)}
        self._find_weak_seeds(*runs, fixed)
        self._find_published_seeds(runs[0], fixed)
        # A generator may have been seeded by a draw that we play back.
        undecided = set(fixed)
        for other_seed in range(seed + 1, seed + 1 + _OTHER_SEEDS):
            if undecided:
                other = _probes(self._probed(outcome, other_seed))
                fixed -= {key for key in undecided & other.keys() if other[key] != first[key]}
                undecided -= other.keys()
        for site, _ in _repeated(first) & _repeated(second):
            stale[site] = "repeated"
        for site, _ in fixed:
            stale[site] = "fixed"

    def _find_weak_seeds(self, first: TracedCall, second: TracedCall, alike: set[DrawKey]) -> None:
        """The draws that are `alike` got the same number from their generator in both calls."""
        guessable, asked = self._caller.facts.guessable, set()
        for key, draw in first.run.draws.items():
            if draw.probe is None or (draw.site, id(draw.generator)) in asked:
                continue
            asked.add((draw.site, id(draw.generator)))
            seeds = [
                each and each.seeding and repr(each.seeding.seed)
                for each in (draw, second.run.draws.get(key))
            ]
            # The same seed gave other numbers, so the generator has been given another state since.
            is_void = seeds[0] == seeds[1] not in (None, "None") and key not in alike
            weak = self._seeds.weakness(draw, first.output, is_played_back=key in alike)
            if weak and not is_void:
                guessable.setdefault(draw.site, weak)

    def _find_published_seeds(self, probed: TracedCall, alike: set[DrawKey]) -> None:
        """Redraw what may have seeded a generator. If the output changes, it reveals the seed."""
        script, probes = probed.run.script, _probes(probed)
        others = (draw.site for draw in probed.run.draws.values() if not draw.is_noise)
        for site in list(dict.fromkeys(others))[: _MAX_SOURCES * bool(alike)]:
            redrawn = {**script.redrawn, site: script.seed + 1}
            again = self._caller.call(probed.data, attrs.evolve(script, redrawn=redrawn), probed)
            if again.differs_from(probed) is not None:
                for key, probe in _probes(again).items():
                    if key in alike and key[0] is not site and probe != probes[key]:
                        self._caller.facts.guessable.setdefault(key[0], WeakSeed("published"))

    def _check_tracing_is_harmless(self, recorded: TracedCall) -> None:
        script = recorded.run.script
        if script.placements or script.matching or script.steering:
            # Without marks there is no sum to move.
            recorded = self._caller.call(recorded.data, script.as_drawn())
        script = attrs.evolve(recorded.run.script, marking=False)
        unmarked = self._caller.call(recorded.data, script, recorded)
        if unmarked.differs_from(recorded) is None:
            return
        self.check_repeats(recorded)
        if self._caller.facts.casting:
            self._caller.facts.casting.clear()
            self.may_shadow_casts = False
            return
        what = recorded.failure or unmarked.failure or _words(unmarked, recorded)
        raise CouldNotTrace(
            f"The code behaves differently when it is traced ({what}). Perhaps it checks "
            "the exact type of a random number. Declare that function with @step."
        )

    def check_repeats(self, recorded: TracedCall) -> None:
        """Raise CouldNotTrace unless calls on the same data and the same draws are the same."""
        for _ in range(_REPEATS):
            again = self._caller.call(recorded.data, recorded.run.script, recorded)
            if not again.repeats(recorded):
                raise Unrepeatable(recorded, _words(again, recorded))


def _probes(outcome: TracedCall) -> dict[DrawKey, float]:
    return {key: draw.probe for key, draw in outcome.run.draws.items() if draw.probe is not None}


def _repeated(probes: dict[DrawKey, float]) -> set[DrawKey]:
    counts = Counter(probes.values())
    return {key for key, probe in probes.items() if counts[probe] > 1}


def _words(again: TracedCall, recorded: TracedCall) -> str:
    if (found := again.differs_from(recorded)) is not None:
        return f"{found.part} is {found.first}, then {found.second}"
    return "in what they add noise to"
