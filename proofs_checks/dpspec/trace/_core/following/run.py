"""One call of the mechanism: its draws, its steps, and how they compare with a recorded call's."""

import contextlib
import copy
import functools
import hashlib
import math
import random
import threading
import traceback
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from types import FrameType
from typing import Any

import attrs
import numpy as np

from dpspec._errors import CouldNotTest
from dpspec.trace._core.kinds import FindingKind

from .books import Books
from .noise import Array, Noise
from .numbering import MOST_NUMBERS, Numbering
from .parameters import Parameter
from .paths import Forcing
from .script import DrawKey, Lessons, Script
from .sites import Site
from .steps import Given, Measured, Mismatch, Taken

# Code that draws again until it likes the result has to end.
_MOST_FORCED_AT_A_SITE = 200


class _Current(threading.local):
    run: "Run | None" = None


# Other threads, and our own code between and within draws, see the libraries as they were.
current = _Current()


def followed(real: Callable[..., Any], handler: Callable[..., Any]) -> Callable[..., Any]:
    """Return a stand-in for `real` that calls `handler(run, real, ...)` during a run."""

    @functools.wraps(real)
    def stand_in(*args: Any, **options: Any) -> Any:
        if (run := current.run) is None:
            return real(*args, **options)
        return handled(run, handler, real, args, options)

    return stand_in


def handled(run: "Run", handler: Callable[..., Any], real: Any, args: Any, options: Any) -> Any:
    """Return what the handler gives. An error is the code's own only if `real` raises it too."""
    current.run = None
    try:
        try:
            return handler(run, real, *args, **options)
        except Exception as error:
            if error is run.passing_error or isinstance(error, CouldNotTest):
                raise
            ours = error
        real(*args, **options)
        raise run.refusal(_own_error(getattr(real, "__name__", "a call"), ours))
    finally:
        current.run = run


def _own_error(action: str, error: Exception) -> str:
    words = traceback.format_exception_only(error)[-1].strip()
    return (
        f"dpspec could not follow `{action}` as it is called here ({words}). Write that call in a "
        "plainer way, or declare its function with @step."
    )


@attrs.frozen(eq=False)
class Seeding:
    """A generator was given a `seed` during a run. Holding it keeps its id its own."""

    site: Site
    generator: Any
    seed: Any


def seeding(run: "Run", real: Any, generator: Any, /, *args: Any, **options: Any) -> Any:
    """The handler of a generator's method that seeds it."""
    run.seeded(generator, *args, *options.values())
    return real(generator, *args, **options)


@attrs.define(eq=False)
class Draw:
    """One call of a sampler. `seed` is None if the code's own generator has to answer it.

    `signature` is what the call asked for. `thresholds` are what its uniforms were compared
    with: their positions, and the points of [0, 1] at which each answer turns.
    """

    key: DrawKey
    seed: int | None
    steps_before: int
    is_within_step: bool
    forcing: Forcing = "none"
    signature: Hashable = None
    seeding: Seeding | None = None
    probe: float | None = None
    generator: Any = None
    """The code's own, kept only beside a probe."""
    labels: Counter[Any] | None = None
    """What a shuffle ranked in the first of two runs, if it knew its members by their content."""
    values: Array | None = None
    first_id: int | None = None
    is_noise: bool = False
    parameters: list[Parameter] = attrs.field(factory=list)
    """What sets its law, unless a step or its `thresholds` account for that."""
    extra: int = 0
    """How many entries it has that the recorded draw lacks."""
    is_matched: bool = False
    """Whether it is known which those are."""
    thresholds: list[tuple[Array, Array]] = attrs.field(factory=list)

    @property
    def site(self) -> Site:
        return self.key[0]


@attrs.frozen(eq=False)
class Fault:
    """The step at `index` differs between two runs in a way that no noise covers."""

    kind: FindingKind
    index: int
    step: Taken
    detail: str = ""


class Run:
    def __init__(self, lessons: Lessons, script: Script, recorded: "Run | None" = None) -> None:
        self.lessons, self.script, self.recorded = lessons, script, recorded
        self.outermost: FrameType | None = None
        self.draws: dict[DrawKey, Draw] = {}
        self.steps: list[Taken] = []
        self.measured: list[Measured | None] = []
        self.faults: list[Fault] = []
        self.reuses: dict[tuple[Site, Site], None] = {}
        """Sites at which noise was added though it had been used, after the site that drew it."""
        self.casts: dict[int, dict[str, Any]] = {}
        """The namespaces of code that lost a mark to `float` or `int`."""
        self.obstacle: str | None = None
        self.passing_error: BaseException | None = None
        """An error of the code's own, on its way out of a handler."""
        self.has_left_the_floats = False
        """Whether the weights of a choice overflowed, or all vanished."""
        self.books = Books()
        self.noise_draws = 0
        self.seedings: dict[int, Seeding] = {}
        """How each generator was last seeded, by its id."""
        self.marks: dict[int, tuple[Any, Noise]] = {}
        self.loose: list[Noise] = []
        self.occurrences: Counter[Hashable] = Counter()
        self.row_labels: list[Any] | None = None
        self._sources: set[Site] | None = None
        self.numbering = Numbering[Draw](lessons.counting)
        self._is_pinning = recorded is not None
        self._tape = [s for s in recorded.steps if script.marking or not s.ids] if recorded else []

    def here(self, action: str) -> Site:
        return self.lessons.sites.here(action, self.outermost)

    def refusal(self, cause: str) -> CouldNotTest:
        """Return an error that ends the trace, even if the code should catch it."""
        at = "".join(f"{at.file}:{at.line}: " for at in self.here("refusal").positions[:1])
        self.obstacle = self.obstacle or at + cause
        return CouldNotTest(self.obstacle)

    @contextlib.contextmanager
    def own_work(self, action: str) -> Iterator[None]:
        """No error and no draw in this block is the code's own."""
        outer, current.run = current.run, None
        try:
            yield
        except CouldNotTest as error:
            raise self.refusal(str(error)) from None
        except Exception as error:
            raise self.refusal(_own_error(action, error)) from None
        finally:
            current.run = outer

    def check_weights(self, weights: Array) -> None:
        self.has_left_the_floats |= not (np.isfinite(weights).all() and weights.any())

    def seeded(self, generator: Any, seed: Any = None, *_: Any) -> None:
        self.seedings[id(generator)] = Seeding(self.here("seed"), generator, seed)

    @property
    def is_marking(self) -> bool:
        return self.script.marking and self._sources is None

    def draw(self, action: str, probe: Callable[[], float] | None, generator: Any = None) -> Draw:
        """Begin a draw. `probe` takes a number from the `generator` that the code asked."""
        site = self.here(action)
        count = self.occurrences[site]
        self.occurrences[site] += 1
        is_stale = site in self.lessons.stale
        seed = None if is_stale else self.seed_for(site, count)
        draw = Draw((site, count), seed, len(self.steps), self._sources is not None)
        draw.seeding = self.seedings.get(id(generator))
        is_left = is_stale or draw.is_within_step or site in self.script.unforced
        if not is_left and count < _MOST_FORCED_AT_A_SITE:
            draw.forcing = self.script.draws
        if self.script.probing and probe is not None and not is_stale:
            draw.probe, draw.generator = probe(), generator
        if self._sources is not None:
            self._sources.add(site)
        self.draws[draw.key] = draw
        return draw

    def seed_for(self, site: Site, *labels: object) -> int:
        name = (self.script.redrawn.get(site, self.script.seed), site.number, *labels)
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
        self.loose = [each for each in self.loose if not self.numbering.is_spent(each.ids[0])]
        return True

    def unspent(self) -> list[Draw]:
        """Return the draws of noise that no step has used."""
        return [draw for draw in self.numbering.untouched() if draw.is_noise]

    def whole_step(self, action: str, call: Callable[[], Any], given: Callable[[], Given]) -> Any:
        """Run `call` as one step. Its own draws are played back, and nothing in it is followed."""
        outer, sources = self._sources, set[Site]()
        site, current.run, self._sources = self.here(action), self, sources
        try:
            result = call()
        except Exception as error:
            self.passing_error = error
            raise
        finally:
            current.run, self._sources = None, outer
        if outer is not None:
            outer |= sources
            return result
        with self.own_work(action):
            return self.step(Taken(site, given(), result, frozenset(sources)))

    def step(self, taken: Taken) -> Any:
        """Return the step's result: the recorded run's, for as long as the two keep in step."""
        if self._sources is not None:
            return taken.result
        if self.script.on_step is not None:
            self.script.on_step()
        result = self._pinned(taken) if self._is_pinning else self._drawn(taken)
        is_own = result is taken.result
        self.steps.append(attrs.evolve(taken, result=_copied(result) if is_own else result))
        return result if is_own else _copied(result)

    def _drawn(self, taken: Taken) -> Any:
        site, placements = taken.site, self.script.placements
        if not placements or self.recorded is not None:
            return taken.result
        self.occurrences[site, "placed"] += 1
        count = self.occurrences[site, "placed"]
        placement = placements[self.seed_for(site, "placed", count) % len(placements)]
        if placement is None or count > _MOST_FORCED_AT_A_SITE:
            return taken.result
        return taken.given.placed(
            taken.result, placement, random.Random(self.seed_for(site, count))
        )

    def _pinned(self, taken: Taken) -> Any:
        index = len(self.steps)
        recorded = self._tape[index] if index < len(self._tape) else None
        if recorded is None or recorded.site is not taken.site:
            ahead = any(step.site is taken.site for step in self._tape[index:])
            self._part(Fault("step-added", index, recorded if recorded and ahead else taken))
            return taken.result
        try:
            if type(recorded.given) is not type(taken.given):
                raise Mismatch("shape-differs", "another kind of step")
            measured = taken.given.against(recorded.given, recorded.result)
        except Mismatch as mismatch:
            fault = Fault(mismatch.kind, index, taken, mismatch.detail)
            if mismatch.kind == "shape-differs":
                self._part(fault)
                return taken.result
            self.faults.append(fault)
            self.measured.append(None)
        else:
            self.measured.append(measured)
            if measured.cost is not None and not all(map(self.lessons.is_secret, taken.sources)):
                self.faults.append(Fault("noise-repeats", index, taken))
        return recorded.result

    def _part(self, fault: Fault) -> None:
        self.faults.append(fault)
        self._is_pinning = False

    @property
    def kept_in_step(self) -> bool:
        return self._is_pinning

    def finish(self) -> None:
        if self._is_pinning and len(self.steps) < len(self._tape):
            self._part(Fault("step-added", len(self.steps), self._tape[len(self.steps)]))
        self.marks.clear()
        self.loose.clear()
        self.outermost = self.passing_error = None


def _copied(result: Any) -> Any:
    """The code may edit a result in place. One that cannot be copied, it cannot easily edit."""
    if type(result) is np.ndarray:
        return result.copy()
    try:
        return copy.deepcopy(result)
    except Exception:
        return result
