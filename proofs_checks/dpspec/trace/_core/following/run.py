"""One call of the mechanism: its draws, its steps, and how they compare with a recorded call's."""

import contextlib
import copy
import functools
import hashlib
import math
import random
import sys
import threading
import traceback
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from types import FrameType
from typing import Any

import attrs
import numpy as np

from dpspec._errors import CouldNotTest
from dpspec._registry import adapter_of
from dpspec.trace._core.kinds import FindingKind

from . import intervals
from .comparisons import ComparedDraws
from .keyed import KeyedSteps
from .lanes import Lanes
from .noise import Array, Noise
from .numbering import MOST_NUMBERS, Numbering
from .paths import MAX_FORCED_PER_SITE
from .records import Draw, OptimizerRecord, Seeding, StepMismatch
from .script import DrawKey, Script, SiteFacts
from .sites import Position, Site
from .steps import Measured, Mismatch, StepInput, TakenStep


class _Current(threading.local):
    run: "Run | None" = None


# No run is current in other threads or in our own code, so they see the libraries unpatched.
current = _Current()


def followed(real: Callable[..., Any], handler: Callable[..., Any]) -> Callable[..., Any]:
    """Return a stand-in for `real` that calls `handler(run, real, ...)` during a run."""
    adapter = adapter_of(getattr(real, "__module__", None))
    trusted = adapter and adapter.trusted

    @functools.wraps(real)
    def stand_in(*args: Any, **options: Any) -> Any:
        if (run := current.run) is None:
            return real(*args, **options)
        if trusted:
            run.facts.trusted[trusted] = None
        return handled(run, handler, real, args, options)

    return stand_in


def handled(run: "Run", handler: Callable[..., Any], real: Any, args: Any, options: Any) -> Any:
    """Return what the handler gives. An error is the code's own only if `real` raises it too."""
    current.run = None
    try:
        try:
            return handler(run, real, *args, **options)
        except Exception as error:
            if error is run.users_error or isinstance(error, CouldNotTest):
                raise
            ours = error
        real(*args, **options)
        raise run.refusal(_internal_error_message(getattr(real, "__name__", "a call"), ours))
    finally:
        current.run = run


def _internal_error_message(action: str, error: Exception) -> str:
    words = traceback.format_exception_only(error)[-1].strip()
    return (
        f"dpspec could not follow `{action}` as it is called here ({words}). Write that call in a "
        "plainer way, or declare its function with @step."
    )


def seeding(run: "Run", real: Any, generator: Any, /, *args: Any, **options: Any) -> Any:
    """The handler of a generator's method that seeds it."""
    run.seeded(generator, *args, *options.values())
    return real(generator, *args, **options)


class Run:
    def __init__(
        self, facts: SiteFacts, script: Script, recorded: "Run | None" = None, data: object = None
    ) -> None:
        self.facts, self.script, self.recorded = facts, script, recorded
        self.facts_known = facts.count
        self.outermost: FrameType | None = None
        self.draws: dict[DrawKey, Draw] = {}
        self.steps: list[TakenStep] = []
        self.measured: list[Measured | None] = []
        self.faults: list[StepMismatch] = []
        self.reuses: dict[tuple[Site, Site], None] = {}
        """Sites at which noise was added though it had been used, after the site that drew it."""
        self.skewed_sums: dict[Site, Noise] = {}
        """Gumbel and exponential noise that was added to a value, but not as a step."""
        self.lanes = Lanes(script.lanes) if script.lanes else None
        self.compared = ComparedDraws()
        self.open_choices: list[intervals.OpenChoice] = []
        self.casts: dict[int, dict[str, Any]] = {}
        """The namespaces of code that lost a mark to `float` or `int`."""
        self.obstacle: str | None = None
        self.users_error: BaseException | None = None
        """An error that the traced code raised, which a handler must let through."""
        self.has_left_the_floats = False
        """Whether the weights of a choice overflowed, or all vanished."""
        self.reported = OptimizerRecord()
        self.noise_draws = 0
        self.seedings: dict[int, Seeding] = {}
        """How each generator was last seeded, by its id."""
        self.marks: dict[int, tuple[Any, Noise]] = {}
        self.unadded_noise: list[Noise] = []
        """Noise that no step has used yet. It is recognised by its values if it loses its mark."""
        self.bare_noise: set[Site] = set()
        """Where the noise that was still unused at the end got its last form."""
        self.scaled_at: dict[bytes, Site] = {}
        """By its ids, where noise was last scaled."""
        self.heads: dict[DrawKey, Array] = {}
        """For uniforms, whether each lies in the upper half; for fair coins, how each fell."""
        self.formulas: dict[DrawKey, list[str]] = {}
        """The formulas that each draw has gone into."""
        self.occurrences: Counter[Hashable] = Counter()
        self.row_labels: list[Any] | None = None
        self.native_work = 0
        """What adapters say that native code did, counted like Python calls."""
        self.advice: dict[FindingKind, str] = {}
        """What an adapter has to add to a finding of each kind."""
        self.lazy_calls: set[tuple[Position, ...]] = set()
        """The calls whose steps were taken later, when their results were read."""
        self._callers: tuple[Position, ...] = ()
        self.entry_labels: Callable[[], Sequence[Any]] | None = None
        """Gives the labels of the rows of the sum that is being made, if it has any."""
        self.keyed: KeyedSteps | None = None
        other = recorded.keyed if recorded else None
        # A replay on the same data takes the same steps in the same order.
        if script.matching and (recorded is None or (other and other.data is not data)):
            self.keyed = KeyedSteps(script.matching, data, self.steps, other)
        self._sources: set[Site] | None = None
        self.numbering = Numbering[Draw](facts.id_range)
        self.kept_in_step = recorded is not None
        """Whether this is a replay that has taken the recorded steps so far."""
        self._recorded_steps = (
            [s for s in recorded.steps if script.marking or not s.ids] if recorded else []
        )

    def here(self, action: str) -> Site:
        return self.facts.sites.here(action, self.outermost, self._callers)

    @contextlib.contextmanager
    def as_called_from(self, site: Site, key: Hashable = None) -> Iterator[None]:
        """Place the work on one `key` at `site`, where a lazy library was asked to do it."""
        outer = self.outermost, self._callers
        self.lazy_calls.add(site.positions)
        # The caller's frame lies beyond that of `__enter__`.
        self.outermost, self._callers = sys._getframe(2), site.positions
        if self.keyed is not None:
            self.keyed.library_key = key
        try:
            yield
        finally:
            self.outermost, self._callers = outer
            if self.keyed is not None:
                self.keyed.library_key = None

    def refusal(self, cause: str) -> CouldNotTest:
        """Return an error that ends the trace, even if the code should catch it."""
        at = "".join(f"{at.file}:{at.line}: " for at in self.here("refusal").positions[:1])
        self.obstacle = self.obstacle or at + cause
        return CouldNotTest(self.obstacle)

    @contextlib.contextmanager
    def own_work(self, action: str) -> Iterator[None]:
        """Run dpspec's own code: its draws are not followed, and its errors end the trace."""
        outer, current.run = current.run, None
        try:
            yield
        except CouldNotTest as error:
            raise self.refusal(str(error)) from None
        except Exception as error:
            raise self.refusal(_internal_error_message(action, error)) from None
        finally:
            current.run = outer

    @contextlib.contextmanager
    def users_work(self) -> Iterator[None]:
        """Within a handler, run what the code asked for: it is followed, and may raise."""
        outer, current.run = current.run, self
        try:
            yield
        except Exception as error:
            self.users_error = error
            raise
        finally:
            current.run = outer

    def check_weights(self, given: Any) -> None:
        weights = np.asarray(given, dtype=float)
        self.has_left_the_floats |= not (np.isfinite(weights).all() and weights.any())

    def seeded(self, generator: Any, seed: Any = None, *_: Any) -> None:
        self.seedings[id(generator)] = Seeding(self.here("seed"), generator, seed)

    @property
    def is_marking(self) -> bool:
        return self.script.marking and self._sources is None

    def draw(self, action: str, probe: Callable[[], float] | None, generator: Any = None) -> Draw:
        """Begin a draw. `probe` takes a number from the `generator` that the code asked."""
        site = self.here(action)
        count = self.script.number_of(site, self.occurrences[site])
        self.occurrences[site] += 1
        is_stale = site in self.facts.stale
        seed = None if is_stale else self.seed_for(site, count)
        draw = Draw((site, count), seed, len(self.steps), self._sources is not None)
        draw.seeding = self.seedings.get(id(generator))
        is_left = is_stale or draw.is_within_step or site in self.script.unforced
        if not is_left and count < MAX_FORCED_PER_SITE:
            draw.forcing = self.script.borrowed.get(site, self.script).draws
        if self.script.probing and probe is not None and not is_stale:
            draw.probe, draw.generator = probe(), generator
        if self._sources is not None:
            self._sources.add(site)
        self.draws[draw.key] = draw
        return draw

    def seed_for(self, site: Site, *labels: object) -> int:
        seed = self.script.borrowed.get(site, self.script).seed
        name = (self.script.redrawn.get(site, seed), site.number, *labels)
        return int.from_bytes(hashlib.blake2b(ascii(name).encode(), digest_size=16).digest())

    def number(self, draw: Draw, shape: tuple[int, ...]) -> Array:
        """Return new ids for the entries of a draw."""
        draw.first_id, size = self.numbering.next_id, math.prod(shape)
        if draw.first_id + size > MOST_NUMBERS:
            raise self.refusal(
                f"One call draws more than {MOST_NUMBERS:,} random numbers, which is the limit. "
                "Trace the same code with a smaller model or fewer steps."
            )
        return self.numbering.add(draw, size).reshape(shape)

    def use_up(self, noise: Noise) -> bool:
        """Spend the draws behind `noise`, unless one is spent already or stands in it twice."""
        if not self.numbering.use_up(noise.ids):
            return False
        self.unadded_noise = [
            each for each in self.unadded_noise if not self.numbering.is_spent(each.ids[0])
        ]
        return True

    def unspent(self) -> list[Draw]:
        """Return the draws of noise that no step has used."""
        return [draw for draw in self.numbering.unused_draws() if draw.is_noise]

    def has_lost_noise(self) -> bool:
        """Whether noise is left over, or uniforms that are no sample of the records."""
        unused = self.numbering.unused_draws()
        drawn = [(d, d.values) for d in unused if d.values is not None and not d.is_within_step]
        return any(not (draw.thresholds and values.ndim) for draw, values in drawn)

    def whole_step(
        self, action: str, call: Callable[[], Any], given: Callable[[], StepInput]
    ) -> Any:
        """Run `call` as one step. Its own draws are played back, and nothing in it is followed."""
        site, sources = self.here(action), set[Site]()
        result = self.users_call(call, sources)
        if self._sources is not None:
            self._sources |= sources
            return result
        with self.own_work(action):
            return self.step(TakenStep(site, given(), result, frozenset(sources)))

    def users_call(self, call: Callable[[], Any], sources: set[Site] | None = None) -> Any:
        """Run the user's code from a handler. Given `sources`, only note there where it draws."""
        outer, current.run = self._sources, self
        self._sources = outer if sources is None else sources
        try:
            return call()
        except Exception as error:
            self.users_error = error
            raise
        finally:
            current.run, self._sources = None, outer

    def step(self, taken: TakenStep) -> Any:
        """Return the step's result: the recorded run's, while both runs take the same steps."""
        if self._sources is not None:
            return taken.result
        if taken.site in self.facts.interval_sites and intervals.is_single_choice(taken):
            return self._opened(taken) if self.script.marking else taken.result
        if self.script.on_step is not None:
            self.script.on_step()
        if self.keyed is not None:
            result = self._by_name(self.keyed, taken)
        else:
            result = self._pinned(taken) if self.kept_in_step else self._own_result(taken)
        result = self.script.results.get(len(self.steps), result)
        is_own = result is taken.result
        self.steps.append(attrs.evolve(taken, result=_copied(result) if is_own else result))
        return result if is_own else _copied(result)

    def _opened(self, taken: TakenStep) -> Any:
        """Return the choice of an interval. It becomes a step when a uniform fills that."""
        seed = self.seed_for(taken.site, len(self.steps), len(self.open_choices))
        result, chance = taken.result, random.Random(seed)
        if self.script.altered is not None:
            result = intervals.another_choice(taken, self.script.stretch, chance)
        elif placement := chance.choice(self.script.placements or (None,)):
            # A replay is not handed this choice, so it is placed there too.
            result = taken.given.placed(result, placement, chance)
        own = self.draws.get((taken.site, self.occurrences[taken.site] - 1))
        if own is not None:
            own.parameters = []
        taken = attrs.evolve(taken, result=_copied(result))
        self.open_choices.append(choice := intervals.opened(taken, self.outermost))
        self.has_left_the_floats |= choice.has_vanished
        return result

    def _own_result(self, taken: TakenStep) -> Any:
        site, result, script = taken.site, taken.result, self.script
        if self.recorded is not None or not (script.placements or script.steering):
            return result
        self.occurrences[site, "placed"] += 1
        count = self.occurrences[site, "placed"]
        seed, placements = self.seed_for(site, count), script.placements or (None,)
        placement = placements[self.seed_for(site, "placed", count) % len(placements)]
        if placement is not None and count <= MAX_FORCED_PER_SITE:
            result = taken.given.placed(result, placement, random.Random(seed))
        return (
            script.steering.applied(taken, result, count - 1, seed + 1)
            if script.steering
            else result
        )

    def _by_name(self, keyed: KeyedSteps, taken: TakenStep) -> Any:
        own = self._own_result(taken)
        result, measure = keyed.take(taken, own, self.entry_labels, self.outermost)
        is_kept = not self.kept_in_step or self._compare(taken, measure)
        return result if is_kept else taken.result

    def _pinned(self, taken: TakenStep) -> Any:
        index = len(self.steps)
        recorded = self._recorded_steps[index] if index < len(self._recorded_steps) else None
        if recorded is None or not self.facts.are_alike(recorded.site, taken.site):
            ahead = any(step.site is taken.site for step in self._recorded_steps[index:])
            self._diverge(
                StepMismatch("step-added", index, recorded if recorded and ahead else taken)
            )
            return taken.result

        def measure() -> Measured:
            if type(recorded.given) is not type(taken.given):
                raise Mismatch("shape-differs", "another kind of step")
            return taken.given.against(recorded.given, recorded.result)

        return recorded.result if self._compare(taken, measure) else taken.result

    def _compare(self, taken: TakenStep, measure: Callable[[], Measured]) -> bool:
        """Note a step's cost, or what is wrong with it. Return whether the runs are in step."""
        index = len(self.steps)
        try:
            measured = measure()
        except Mismatch as mismatch:
            fault = StepMismatch(mismatch.kind, index, taken, mismatch.detail)
            if mismatch.kind in ("shape-differs", "step-added"):
                self._diverge(fault)
                return False
            self.faults.append(fault)
            self.measured.append(None)
        else:
            self.measured.append(measured)
            old = self.counterpart(index) or taken
            if measured.cost is not None or not taken.is_made_like(old):
                weak = [s for s in (taken, old) if not all(map(self.facts.is_secret, s.sources))]
                self.faults += [StepMismatch("noise-repeats", index, step) for step in weak[:1]]
        return True

    def counterpart(self, index: int) -> TakenStep | None:
        """Return the recorded step that this run's step was compared with, if there is one."""
        if self.recorded is None:
            return None
        if self.keyed is None:
            return self._recorded_steps[index]
        source = self.keyed.sources.get(index)
        return None if source is None else self.recorded.steps[source[0]]

    def _diverge(self, fault: StepMismatch) -> None:
        self.faults.append(fault)
        self.kept_in_step = False

    def finish(self) -> None:
        if self.kept_in_step and self.keyed is not None:
            for step in list(self.keyed.unmatched().values())[:1]:
                self._diverge(StepMismatch("step-added", len(self.steps), step))
        elif self.kept_in_step and len(self.steps) < len(self._recorded_steps):
            self._diverge(
                StepMismatch("step-added", len(self.steps), self._recorded_steps[len(self.steps)])
            )
        for choice in self.open_choices[: self.kept_in_step]:
            self._diverge(StepMismatch("step-added", len(self.steps), choice.taken))
        self.compared.charge_once(self.steps, self.measured)
        self.marks.clear()
        latest = {each.ids[0].tobytes(): each.origin for each in self.unadded_noise}
        self.bare_noise = {self.scaled_at.get(ids, origin) for ids, origin in latest.items()}
        self.unadded_noise.clear()
        self.outermost = self.users_error = None


def _copied(result: Any) -> Any:
    """The code may edit a result in place. What cannot be copied is seldom editable either."""
    if type(result) is np.ndarray:
        return result.copy()
    try:
        return copy.deepcopy(result)
    except Exception:
        return result
