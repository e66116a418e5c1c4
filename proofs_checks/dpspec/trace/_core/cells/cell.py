"""A cell, and the test that the code does the same all over it."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from random import Random
from typing import NamedTuple

import attrs
import numpy as np

from dpspec.trace._core.following.noise import Array

from .integrals import Node
from .sums import Box, Sums

# In a face, this entry stands for the number 0.
ZERO = -1
_MAX_DEPTH = 100
# A face is tested from this many margins away, since it is known only to within one.
_CLEARANCE = 4
_LEVELS_PER_SCALE, _MAX_LEVELS = 3, 400


class Face(NamedTuple):
    """y[lower] - y[upper] ≤ limit. Across a face that `is_real`, the code does something else."""

    lower: int
    upper: int
    limit: float
    is_real: bool = True


@attrs.frozen(eq=False, slots=False)
class Cell:
    """The `hidden` entries range over all that the `faces` allow. The others keep their values."""

    hidden: Sequence[int]
    faces: Sequence[Face]

    def renamed(self, names: dict[int, int]) -> "Cell":
        names = names | {ZERO: ZERO}
        faces = [Face(names[i], names[j], *rest) for i, j, *rest in self.faces]  # type: ignore[arg-type]
        return Cell([names[entry] for entry in self.hidden], faces)

    @cached_property
    def _bounds(self) -> dict[int, list[tuple[int, int, float]]]:
        """For each hidden entry, each side on which it is bounded: by another, plus an offset."""
        bounds: dict[int, list[tuple[int, int, float]]] = {entry: [] for entry in self.hidden}
        for lower, upper, limit, _ in self.faces:
            bounds.get(lower, []).append((1, upper, limit))
            bounds.get(upper, []).append((-1, lower, -limit))
        return bounds

    @property
    def rests_on_a_shown_sum(self) -> bool:
        return any(end != ZERO and end not in self._bounds for f in self.faces for end in f[:2])

    @property
    def compares_sums(self) -> bool:
        return any(ZERO not in face[:2] for face in self.faces)

    def _range(self, entry: int, values: list[float]) -> tuple[float, float]:
        ends = [(side, values[other] + offset) for side, other, offset in self._bounds[entry]]
        low = max((end for side, end in ends if side < 0), default=-math.inf)
        return low, min((end for side, end in ends if side > 0), default=math.inf)

    def trees(self, sums: Sums) -> list[Node] | None:
        """Return the cell as a forest, or None if it has a cycle or mixes kinds of number."""
        values, seen = [*sums.point.tolist(), 0.0], set[int]()

        def grown(entry: int, parent: int | None, side: int, shift: float, depth: int) -> Node:
            if entry in seen or depth > _MAX_DEPTH:
                raise ValueError
            seen.add(entry)
            low, high, children = -math.inf, math.inf, []
            for way, other, offset in self._bounds[entry]:
                if other not in self._bounds:
                    end = values[other] + offset + shift
                    low, high = (low, min(high, end)) if way > 0 else (max(low, end), high)
                elif (other, -way) != (parent, side):
                    children.append(grown(other, entry, way, shift + offset, depth + 1))
            one, two = (attrs.evolve(law, centre=law.centre + shift) for law in sums.laws[entry])
            if any(child.laws[0].grid != one.grid for child in children):
                raise ValueError
            return Node((one, two), low, high, side, tuple(children))

        roots = sorted(self.hidden, key=lambda entry: -len(self._bounds[entry]))
        try:
            return [grown(entry, None, 0, 0.0, 0) for entry in roots if entry not in seen]
        except ValueError:
            return None

    def passes(self, sums: Sums, random: Random, rounds: int) -> bool:
        """Whether the code does the same inside the cell, and something else across its faces.

        Without the second, the cells of two paths might overlap, and their ratios would not add up.
        """
        box = sums.box(self.hidden)
        faces = [face for face in self.faces if face.is_real]
        # A narrow strip is seldom hit twice, so one hit refutes every later guess that holds it.
        if any(self._holds(point, sums, box) for point in sums.changes):
            return False
        for _ in range(rounds):
            dataset = random.getrandbits(1)
            points = list(self._points(sums, box, random))
            for at, point in enumerate(points):
                if not sums.is_same(point, (dataset + at) % 2):
                    sums.changes.append(point)
                    return False
            if faces and sums.is_same(
                self._across(random.choice(faces), random.choice(points), box)
            ):
                return False
        return True

    def levels(self, sums: Sums) -> list[float]:
        """Return values that cross the whole box in small steps."""
        box, scale = sums.box(self.hidden), min(sums.laws[e][0].scale for e in self.hidden)
        count = min(math.ceil((box.high - box.low) / scale * _LEVELS_PER_SCALE), _MAX_LEVELS)
        return list(np.linspace(box.low, box.high, count))

    def strip_among(self, levels: Sequence[float], sums: Sums) -> float | None:
        """Return a level near which the code does something else inside the cell, if any."""
        box, tried = sums.box(self.hidden), set[bytes]()
        for at, level in enumerate(levels):
            point = self._nearest_to(level, sums, box)
            if point.tobytes() not in tried and self._holds(point, sums, box):
                tried.add(point.tobytes())
                if not sums.is_same(point, at % 2):
                    return level
        return None

    def _nearest_to(self, level: float, sums: Sums, box: Box) -> Array:
        """Put every hidden entry at one level, and then move them back across the faces."""
        values, clearance = [*sums.point.tolist(), 0.0], (not box.grid) * _CLEARANCE * box.margin
        for entry in self.hidden:
            way = level - values[entry]
            values[entry] += round(way / box.grid) * box.grid if box.grid else way
        for side in (1, -1):
            for _ in range(_MAX_DEPTH):
                before = values.copy()
                for entry in self.hidden:
                    end = self._range(entry, values)[side > 0] - side * clearance
                    values[entry] = (min if side > 0 else max)(values[entry], end)
                if values == before:
                    break
        return np.array(values[:-1])

    def _holds(self, point: Array, sums: Sums, box: Box) -> bool:
        values, slack = np.append(point, 0.0), 0.0 if box.grid else box.margin
        return {*np.flatnonzero(point != sums.point).tolist()} <= {*self.hidden} and all(
            values[lower] - values[upper] <= limit - slack for lower, upper, limit, _ in self.faces
        )

    def _across(self, face: Face, point: Array, box: Box) -> Array:
        values, step = np.append(point, 0.0), box.grid or _CLEARANCE * box.margin
        if face.lower in self._bounds:
            values[face.lower] = values[face.upper] + face.limit + step
        else:
            values[face.upper] = values[face.lower] - face.limit - step
        return values[:-1]

    def _points(self, sums: Sums, box: Box, random: Random) -> Iterator[Array]:
        """Yield a corner at the top of the cell, one at its bottom, and a point within it."""
        order = sorted(self.hidden, key=lambda e: (-len(self._bounds[e]), random.random()))
        clearance = 0.0 if box.grid else _CLEARANCE * box.margin

        def move(entry: int, values: list[float], way: int) -> None:
            low, high = self._range(entry, values)
            low, high = max(low + clearance, box.low), min(high - clearance, box.high)
            if low > high:
                return
            law = sums.laws[entry][0]
            # Most of the cell's probability lies near the centres and the faces.
            near = random.choice([law.centre, values[entry], low, high])
            wanted = random.choice([random.uniform(low, high), random.gauss(near, 2 * law.scale)])
            if way:  # Just short of the end, so that entries do not tie.
                wanted = (high if way > 0 else low) - way * clearance * random.random()
            wanted = low + round((wanted - low) / box.grid) * box.grid if box.grid else wanted
            values[entry] = min(max(wanted, low), high)

        for way in (1, -1, 0):
            values = [*sums.point.tolist(), 0.0]
            # First the leaves make room, then the others move, and then the leaves come back.
            for entry in reversed(order):
                if len(sides := {side for side, _, _ in self._bounds[entry]}) == 1:
                    move(entry, values, -sides.pop())
            for entry in order:
                is_inner = len(self._bounds[entry]) > 1
                move(entry, values, random.choice([way, -way, 0, 0]) if is_inner else way)
            yield np.array(values[:-1])
