"""Cutting requests into pieces, and putting their answers together again."""

import itertools
from collections import deque
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import attrs

from dpspec.audit._sampling.executor import DrawResult, Request
from dpspec.audit._sampling.table import joined

from .packing import pickled

Piece: TypeAlias = tuple[int, Request]
"""Part of a request, after that request's place in its round."""

# Only the search asks about so many inputs at once, and it needs no balance.
_MAX_INPUTS_TO_SPLIT = 16


def shared_out(pieces: Sequence[Piece], ways: int, turns: Iterator[int]) -> list[list[Piece]]:
    """Give each of `ways` workers an equal part of every piece; `turns` assigns the remainders.

    Were one neighbour drawn on one worker and the other on another, any difference between the
    two machines would pass for a leak.
    """
    shares: list[list[Piece]] = [[] for _ in range(ways)]
    many = _MAX_INPUTS_TO_SPLIT * ways
    whole = len(pieces) > many and len({pickled(request.data) for _, request in pieces}) > many
    loads = [0] * ways
    for place, request in pieces:
        if whole:
            lightest = loads.index(min(loads))
            loads[lightest] += request.n
            shares[lightest].append((place, request))
            continue
        each, left_over = divmod(request.n, ways)
        get_one_more = {turn % ways for turn in itertools.islice(turns, left_over)}
        for way, share in enumerate(shares):
            if n := each + (way in get_one_more):
                seconds = request.seconds * n / request.n
                share.append((place, attrs.evolve(request, n=n, seconds=seconds)))
    return shares


def take(waiting: deque[Piece], draws: int) -> list[Piece]:
    """Remove and return the first pieces, cut so that they hold at most so many draws."""
    taken = []
    while waiting and draws:
        place, request = waiting.popleft()
        if request.n > draws:
            waiting.appendleft((place, attrs.evolve(request, n=request.n - draws)))
            request = attrs.evolve(request, n=draws)
        taken.append((place, request))
        draws -= request.n
    return taken


def merged(parts: Sequence[DrawResult]) -> DrawResult:
    """Return the answer to a request, given those to its pieces."""
    if len(parts) == 1:
        return parts[0]
    tables = [part.table for part in parts if part.table is not None]
    return DrawResult(
        table=joined(tables) if len(tables) == len(parts) else None,
        seconds=sum(part.seconds for part in parts),
        raised=sum(part.raised for part in parts),
        traceback=next((part.traceback for part in parts if part.traceback), None),
        warnings=tuple(dict.fromkeys(text for part in parts for text in part.warnings)),
        printed=any(part.printed for part in parts),
    )
