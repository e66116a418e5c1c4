"""Mistakes in the filter."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from dpspec.conformance._operations import Args
from dpspec.conformance._operations.learning import Rows
from dpspec.definitions import LabelledClass
from dpspec.definitions._irreducibility import Labelling
from dpspec.definitions._reducing_trees import Path, first_tree, shallowest_tree
from dpspec.definitions._repaired_filter import RepairedFilter, meets

from ..literal.learning import filtered, least_soa
from .learning import LARGER_LABEL, LARGER_SOA, LAST_POINT, backwards
from .mistake import Mistake


def _filter_with(kind: type[RepairedFilter] = RepairedFilter, **choices: Any) -> Callable[..., Any]:
    def answer(rows: Rows, g: Labelling, chi: int, lbar: int) -> list[Labelling]:
        if not rows:
            return []
        fixed: dict[str, Any] = {"soa": least_soa, "choose_tree": shallowest_tree} | choices
        run = kind(LabelledClass.of(rows), lbar=lbar, chi=chi, **fixed)
        return sorted(set(map(run.soa, run(g))))

    return answer


class _EachCellOwnsItself(RepairedFilter):
    @property
    def owners(self) -> Mapping[LabelledClass, LabelledClass]:
        return {cell: cell for cell in self.cells}


def _ordered(
    key: Callable[[float, int], Any],
    meeting: Callable[[LabelledClass, LabelledClass], bool] = meets,
) -> type[RepairedFilter]:
    """Return the filter that orders its cells by key(rank, place in the order of classes)."""

    class Reordered(RepairedFilter):
        @property
        def owners(self) -> Mapping[LabelledClass, LabelledClass]:
            d = self.labelled.dimension
            keys = {
                cell: key(min(cell.level, self.lbar * (d + 3) ** (d - cell.dimension)), place)
                for place, cell in enumerate(sorted(self.cells, key=list))
            }
            found: dict[LabelledClass, LabelledClass] = {}
            for cell in sorted(keys, key=keys.__getitem__):
                met = [other for other in keys if meeting(cell, other)]
                found |= {} if found.keys() & met else dict.fromkeys(met, cell)
            return found

    return Reordered


class _OneSchedule(RepairedFilter):
    def _decomposed(self, part: LabelledClass, r: int) -> Iterator[tuple[Path, LabelledClass]]:
        return super()._decomposed(part, 0)


class _LastScheduleLeftOut(RepairedFilter):
    def _decomposed(self, part: LabelledClass, r: int) -> Iterator[tuple[Path, LabelledClass]]:
        return super()._decomposed(part, min(r, self.labelled.dimension))


def _share_a_dimension(h: LabelledClass, b: LabelledClass) -> bool:
    return h.dimension == b.dimension == (h & b).dimension


def _radius_off_by(error: int) -> Callable[..., Any]:
    return lambda rows, g, chi, lbar: filtered(rows, g, chi, lbar, radius=6 + chi + error)


def _rows(digits: str) -> list[list[int]]:
    return [list(map(int, row)) for row in digits.split()]


def _request(digits: str, *, g: list[int] | None = None, lbar: int = 1, shift: int = 0) -> Args:
    rows = [[label + shift for label in row] for row in _rows(digits)]
    return {"class": rows, "g": g or [2] * len(rows[0]), "chi": 1, "lbar": lbar}


# In about one generated class in a thousand does a cell's owner change the result.
_OVERLAPPING = [
    _request("222224 222422 242222 222242 224222 222222 211141 116111", lbar=2),
    _request("5515 1111 5555 5441 5551 5155"),
    _request("2131 1151 1113 1111 1311 1251"),
    _request("1131 1113 1311 2115 1111 1231"),
    _request("4221 2221 2421 2241 2413 1141 4223"),
]
_TIED = [
    _request("1231 1151 1111 2151 1113 3111"),
    _request("4144 1144 4211 3113 4141 4114"),
    _request("22421 21111 22222 24122 22242 24223 11113"),
    _request("1114 2226 2222 2161 2262 2422"),
]
# Two cells of dimension 1 meet, and the one of higher level comes later in the order of classes.
_RANKED = [
    {
        "class": [
            *([33, 33, *row] for row in _rows("3111 1111 1131")),
            *([33, 32, *row] for row in _rows("1311 1131 1113 1111")),
            [1, 33, 1, 1, 1, 1],
            *_rows("111313 111131 111113 111111"),
        ],
        "g": [15, 21, 1, 1, 1, 1],
        "chi": 1,
        "lbar": 1,
    }
]

MISTAKES = {
    "filter": [
        Mistake("radius-too-small", "Has a radius that is 1 too small.", _radius_off_by(-1)),
        Mistake("radius-too-large", "Has a radius that is 1 too large.", _radius_off_by(1)),
        Mistake("one-round", "Runs only the first round.", partial(filtered, rounds=1)),
        Mistake(
            "lbar-ignored",
            "Takes lbar to be 1.",
            lambda rows, g, chi, lbar: filtered(rows, g, chi, 1),
        ),
        Mistake(
            "one-schedule", "Decomposes under r = 0 in every round.", _filter_with(_OneSchedule)
        ),
        Mistake(
            "no-owners",
            "Outputs a cell, not its owner.",
            _filter_with(_EachCellOwnsItself),
            _OVERLAPPING,
        ),
        Mistake(
            "cell-ties-reversed",
            "Goes through the cells of one rank in decreasing order.",
            _filter_with(_ordered(lambda rank, place: (-rank, -place))),
            _TIED,
        ),
        Mistake(
            "rank-ignored",
            "Goes through the cells in the order of classes, whatever their levels.",
            _filter_with(_ordered(lambda rank, place: place)),
            _RANKED,
        ),
        Mistake(
            "rank-increasing",
            "Goes through the cells by increasing rank.",
            _filter_with(_ordered(lambda rank, place: (rank, place))),
            [
                _request(
                    "113131 111331 111113 111313 242111 242311 "
                    "242131 341211 343211 341231 341213 342113",
                    g=[2, 22, 2, 2, 2, 2],
                )
            ],
        ),
        Mistake(
            "last-schedule-left-out",
            "Finds cells for r = 0, ..., d, and not for d + 1.",
            _filter_with(_LastScheduleLeftOut),
            [
                _request(
                    "141123 441142 421142 443142 441342 441122 442141 422141 442341 442121 442143",
                    g=[13, 13, 13, 13, 1, 13],
                    shift=11,
                )
            ],
        ),
        Mistake(
            "meets-reducibly",
            "Lets two cells meet although their intersection is not irreducible.",
            _filter_with(_ordered(lambda rank, place: (-rank, place), _share_a_dimension)),
            [
                _request(
                    "11113 11331 11313 11133 32311 32131 32113 23311 23131 23113 33111 33311",
                    g=[21, 1, 1, 1, 1],
                )
            ],
        ),
        Mistake(
            "not-shallowest",
            "Decomposes with the first tree within the depth allowed, not a shallowest.",
            _filter_with(choose_tree=first_tree),
        ),
        Mistake(
            "definition-11",
            "Breaks ties between top labels by level, as the operation soa does.",
            _filter_with(soa=lambda labelled: labelled.soa),
        ),
        Mistake(
            *LAST_POINT,
            lambda rows, g, *rest: sorted(backwards(filtered(backwards(rows), g[::-1], *rest))),
        ),
        Mistake(*LARGER_LABEL, _filter_with(soa=LARGER_SOA)),
        Mistake(
            "sorted-as-text",
            "Sorts the rows as text, so that 10 comes before 2.",
            lambda *given: sorted(filtered(*given), key=str),
        ),
        Mistake(
            "empty-class-refused",
            "Finds no answer for the empty class.",
            lambda rows, *rest: filtered(rows, *rest) if rows else None,
            [{"class": [], "g": [1], "chi": 1, "lbar": 1}],
        ),
    ],
}
