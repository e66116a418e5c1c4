"""Matching the draws of two runs, when both draw once per record and one has more records.

Any matching gives an upper bound on the loss, if it is fixed before the loss is seen. So it is read
off the lengths of the draws alone.
"""

import itertools

import attrs

from .calls import Caller, Outcome
from .following.change import Change
from .following.script import DrawKey

# Each block of added rows takes two more calls.
_MOST_BLOCKS = 8


def located(caller: Caller, replayed: Outcome) -> dict[DrawKey, list[int]]:
    """Return where the added rows' entries lie, in draws that are made for only some of the rows.

    The rows before a place account for as many entries as the draw has on those rows alone.
    """
    run, change = replayed.run, replayed.run.script.change
    draws = [
        draw
        for draw in run.draws.values()
        if draw.extra > 0 and draw.values is not None and not draw.is_within_step
        if (len(draw.values) - draw.extra, len(draw.values)) != change.lengths
    ]
    if not draws:
        return {}
    rows = change.rows[1]
    if not rows or rows[0] == len(change.second) - len(rows):
        return {}
    script = attrs.evolve(run.script, change=Change())

    def lengths(count: int) -> list[int]:
        made = caller.call(replayed.data[:count], script, replayed).run.draws if count else {}
        values = (made[draw.key].values if draw.key in made else None for draw in draws)
        return [0 if each is None or not each.ndim else len(each) for each in values]

    blocks = [[at for _, at in g] for _, g in itertools.groupby(enumerate(rows), _offset)]
    starts = [lengths(block[0]) for block in blocks[:_MOST_BLOCKS]]
    stops = [lengths(block[-1] + 1) for block in blocks[: _MOST_BLOCKS * (len(blocks) > 1)]]
    places = {}
    for at, draw in enumerate(draws):
        spans = [n for a, b in zip(starts, stops, strict=False) for n in range(a[at], b[at])]
        if len(set(spans)) != draw.extra:
            spans = list(range(starts[0][at], starts[0][at] + draw.extra))
        if draw.values is not None and max(spans) < len(draw.values):
            places[draw.key] = sorted(set(spans))
    return places


def _offset(numbered: tuple[int, int]) -> int:
    return numbered[1] - numbered[0]
