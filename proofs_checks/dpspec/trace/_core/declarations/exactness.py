"""When a trace inside a declared function refutes its claim, and does not merely fail to prove it.

Composition charges each noisy value as if it were published. That is the true loss if it is
published: if no other draw reaches a step's input, and each step's result can be read off the
output. A number counts as readable if one number of the output rises or falls with it alone, over
many fresh paths and in both tails. So it may be scaled, rounded or clipped, but not added to other
noise, shuffled or only compared.

Sums that are only compared are charged for their cell. That is the loss of an outcome, which a
pure ε must bound, if no point outside the cell gives the same output, and if the sums that the cell
holds fixed are published. A key that only one input has costs the chance that it shows.

A mistake here can raise a false alarm, or leave a function to the audit. It cannot make one pass
as followed.
"""

from random import Random
from typing import Any

import attrs
import numpy as np

from dpspec.trace._core.accounting.costs import Revealing
from dpspec.trace._core.calls import Caller, TracedCall
from dpspec.trace._core.cells.sums import Sums
from dpspec.trace._core.declared_calls import SeenPair
from dpspec.trace._core.following.arithmetic import as_numbers
from dpspec.trace._core.following.contents import fingerprint
from dpspec.trace._core.following.declared import DeclaredCall
from dpspec.trace._core.following.noise import Array
from dpspec.trace._core.following.paths import RARE_PATHS, Path, Placement
from dpspec.trace._core.following.run import Run
from dpspec.trace._core.following.script import RowDifference, Script
from dpspec.trace._core.following.sums import law_of, numbers_in, sum_of
from dpspec.trace._core.judge import Judge
from dpspec.trace._core.measurement import Measurement
from dpspec.trace._core.pairs import Measurer

_PATHS = [()] * 64 + [(Placement(1),), (Placement(-1),)] * 4
# A Laplace sum has its whole loss anywhere outside its two centres, so a coarse view of it is
# enough. The loss of other noise grows in the tails, and takes a fine view.
_LAPLACE_LEVELS, _OTHER_LEVELS = 3, 8
_ORDINARY_PATHS = 8
# So many points are tried around a cell. One is outside if it is this many margins past a face.
_POINTS, _CLEARANCE = 300, 4


def is_true_loss(measurement: Measurement, measurer: Measurer, random: Random) -> bool:
    """Whether no cleverer proof could give less than what a path over the claim was charged."""
    accountant = measurer.accountant
    if not all(map(_draws_only_steps, measurement.runs)):
        is_whole = not measurement.new_keys and all(s.group is None for s in measurement.steps)
        return is_whole and _are_all_readable(measurement, measurer.caller, random)
    if measurement.new_keys and not _has_other_keys(measurement):
        return False
    if measurement.new_keys and accountant.spend([Revealing(measurement.key_chance)]).exceeds:
        return True
    if any(each.measured.is_compared for each in measurement.steps):
        # With δ or ρ, an outcome may cost more than the claim if it is rare.
        return accountant.is_pure and _is_whole_cell(measurement, measurer, random)
    if measurer.thresholds.found:
        return _others_are_published(measurement)
    return _are_all_readable(measurement, measurer.caller, random)


def _has_other_keys(measurement: Measurement) -> bool:
    """Sums that both runs have may be taken for new keys too, if they cannot be matched."""
    sizes = {sum(np.size(step.result) for step in run.steps) for run in measurement.runs}
    matching = measurement.second.run.script.matching
    return len(sizes) > 1 or (matching is not None and matching.names is None)


def _is_whole_cell(measurement: Measurement, measurer: Measurer, random: Random) -> bool:
    """Whether the output tells that the compared sums lie in this path's cell."""
    caller, call = measurer.caller, measurement.first
    sums = Sums(caller, measurement)
    blocks, cell = measurer.cells.cell_of(sums, random)
    held = sorted({entry for block in blocks for entry in block.entries} - {*cell.hidden})
    are_published = _are_published(sums.point[held], call) and _others_are_published(measurement)
    if not (blocks and are_published):
        return False
    for _ in range(_POINTS if cell.hidden else 0):
        point, box = np.append(sums.point, 0.0), sums.box(cell.hidden)
        # Some sums change places, and some get values around those of others.
        moved = random.sample(
            cell.hidden, random.choice([1, 2, len(cell.hidden)][: len(cell.hidden)])
        )
        point[moved] = point[random.sample(moved, len(moved))]
        for entry in moved[: random.randint(0, len(moved))]:
            law = sums.laws[entry][0]
            near = random.choice([law.centre, point[random.choice(cell.hidden)], box.low, box.high])
            way = random.gauss(0, law.scale)
            point[entry] = near + (round(way / law.grid) * law.grid if law.grid else way)
        beyond = (point[f.lower] - point[f.upper] - f.limit for f in cell.faces)
        if max(beyond, default=0.0) > (box.grid / 2 or _CLEARANCE * box.margin):
            script = attrs.evolve(call.run.script, results=sums.results_at(point[:-1]))
            if caller.call(call.data, script, call).differs_from(call) is None:
                return False
    return True


def _others_are_published(measurement: Measurement) -> bool:
    """Whether each sum that moved, and is charged as if it were published, is on this path."""
    for spending in measurement.steps[: len(measurement.second.run.steps)]:
        measured, step = spending.measured, spending.step
        if measured.cost is not None and not measured.is_compared:
            if sum_of(step) is None or measured.moved is None:
                return False
            moved = numbers_in(step.result)[measured.moved.ravel()]
            if not _are_published(moved, measurement.second):
                return False
    return True


def _are_published(values: Array, call: TracedCall) -> bool:
    return bool(np.isin(values, _columns([call])[0]).all())


def _are_all_readable(measurement: Measurement, caller: Caller, random: Random) -> bool:
    scripts = (Script(seed=random.getrandbits(64), placements=each) for each in _PATHS)
    calls = [caller.call(measurement.first.data, script) for script in scripts]
    steps = measurement.first.run.steps
    route = [(step.site, np.shape(step.result)) for step in steps]
    if any([(s.site, np.shape(s.result)) for s in call.run.steps] != route for call in calls):
        return False
    numbers, labels = _columns(calls)
    has_other_draws = not all(_draws_only_steps(call.run) for call in calls)
    for at, step in enumerate(steps):
        law, taken = law_of(step), [call.run.steps[at] for call in calls]
        if law is None and isinstance(step.given, DeclaredCall):
            return False
        # Other draws may add to the privacy, unless they leave every step's input alone.
        if has_other_draws and len({fingerprint(law_of(each) or each.given) for each in taken}) > 1:
            return False
        results = [each.result for each in taken]
        if _is_named([repr(np.asarray(result).tolist()) for result in results], labels):
            continue
        entries, family = as_numbers(results), getattr(law, "family", "")
        if entries is None or not all(
            _is_shown(each, numbers, family) or (not family and _is_named(each.tolist(), labels))
            for each in entries.astype(float).reshape(len(calls), -1).T
        ):
            return False
    return True


def _draws_only_steps(run: Run) -> bool:
    sources = {site for step in run.steps for site in step.sources}
    return all(draw.site in sources for draw in run.draws.values()) and not run.unspent()


def _columns(calls: list[TracedCall]) -> tuple[Array, list[list[Any]]]:
    """Return the outputs' numbers, with a row for each call, and each of their parts as labels."""
    outputs = [call.output.shows for call in calls]
    loose = [[output.parts.get(name) for output in outputs] for name in outputs[0].parts]
    columns = [part for part in loose if all(isinstance(each, int | float) for each in part)]
    numbers = np.array(columns, dtype=float).reshape(-1, len(calls)).T
    if all(output.places == outputs[0].places for output in outputs):
        held = [np.concatenate([[], *output.arrays]) for output in outputs]
        numbers = np.hstack([numbers, held])
    whole = [(*output.parts.items(), *(a.tobytes() for a in output.arrays)) for output in outputs]
    return numbers, [whole, *loose, *numbers.T.tolist()]


def _is_named(results: list[Any], labels: list[list[Any]]) -> bool:
    """Whether a part of the output is one name for each result. Only repeats can show that."""
    count = len(set(results))
    return 1 < count <= len(results) / 2 and any(
        count == len(set(part)) == len(set(zip(results, part, strict=True))) for part in labels
    )


def _is_shown(noisy: Array, numbers: Array, family: str) -> bool:
    """Whether some column of `numbers` is a monotone function of `noisy`, and a fine enough one."""
    order = np.argsort(noisy)
    with np.errstate(invalid="ignore"):
        rises = np.diff(numbers[order], axis=0)
    is_monotone = (rises >= 0).all(axis=0) | (rises <= 0).all(axis=0)
    is_function = ~rises[np.diff(noisy[order]) == 0].any(axis=0)
    levels = 1 + np.count_nonzero(rises, axis=0)
    if "laplace" in family:
        return bool((is_monotone & is_function & (levels >= _LAPLACE_LEVELS)).any())
    is_tail = np.array([bool(_PATHS[at]) for at in order])
    has_a_tail = rises[is_tail[1:] != is_tail[:-1]].any(axis=0)
    return bool((is_monotone & is_function & has_a_tail & (levels >= _OTHER_LEVELS)).any())


def returns_its_input(judge: Judge, caller: Caller, seen: SeenPair, random: Random) -> bool:
    """Whether a function that can be followed on other paths returns its input bare on one.

    An audit would miss that if the path is rare. With δ > 0 it may be allowed.
    """
    if seen.charged.delta or seen.calls[0].norm == "records":
        return False
    inputs = zip(*(call.value.ravel().tolist() for call in seen.calls), strict=True)
    texts = {tuple(repr(float(x)).removesuffix(".0") for x in both) for both in inputs}

    def replayed(path: Path) -> tuple[TracedCall, TracedCall]:
        recorded = caller.call([0], Script.on(path, RowDifference()))
        return recorded, caller.call([1], recorded.run.script, recorded)

    def is_bare(first: TracedCall, second: TracedCall) -> bool:
        found = second.differs_from(first)
        return (
            found is not None and (found.first, found.second) in texts and not first.run.unspent()
        )

    def is_followed(first: TracedCall, second: TracedCall) -> bool:
        has_moved = any(each and each.cost for each in second.run.measured)
        return has_moved and not second.run.faults and second.differs_from(first) is None

    shown = [trial.measurement for trial in (*judge.leaks.values(), judge.worst) if trial]
    tried = [(each.first, each.second) for each in shown]
    tried += map(replayed, (*RARE_PATHS, *(each.path for each in shown)))
    ordinary = (Path(seed=random.getrandbits(64)) for _ in range(_ORDINARY_PATHS))
    return any(is_bare(*calls) for calls in tried) and all(
        is_followed(*replayed(path)) for path in ordinary
    )


def lets_its_draws_out(seen: SeenPair, caller: Caller) -> bool:
    """Whether the mechanism changes with the function's draws, though its result stays the same."""
    whole = seen.measurement.second
    script, sources = whole.run.script, whole.run.steps[seen.places[1]].sources
    redrawn = {**script.redrawn, **dict.fromkeys(sources, script.seed + 1)}
    return not caller.call(whole.data, attrs.evolve(script, redrawn=redrawn), whole).repeats(whole)
