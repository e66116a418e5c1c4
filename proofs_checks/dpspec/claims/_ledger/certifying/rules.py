"""A row for each family of the certifier's rules, and a false variant of each."""

import importlib.util
from functools import partial
from typing import Any

import attrs
from hypothesis import strategies as st

from ..._claim import Claim, Effort, Outcome
from .comparison import TIGHT, compare
from .programs import Case, case

_FALSE_SHARE = 0.9
_NOT_RUN = "Not run, since pandas is not installed."
_CAPPED = "df = df.groupby('who').head(2)"
_NUMBERED = "df['n'] = df.groupby('who').cumcount()"
_BY_WARD = "df.groupby('ward').size().reindex(WARDS, fill_value=0)"

# For each family: its operations, its definition, and programs that reach their bounds.
_FAMILIES = {
    "row-wise": (
        "operations on one row at a time",
        "_bounds.Bounds",
        [
            Case("return [((df.paid * 2 - 3) * (~df.paid * 1)).abs().sum()]"),
            Case("return [(df.cost * np.nan).clip(0, 1).fillna(2).sum()]"),
        ],
    ),
    "filters": (
        "filters, and masks that exclude each other",
        "_parallel_composition.heaviest_row",
        [
            Case("x = df.age.clip(1, 1); return [(x <= 1).sum(), (x >= 1).sum()]"),
            Case("x = df.cost * np.nan; return [(~(x < 0)).sum(), (~(x >= 0)).sum()]"),
            Case(f"{_NUMBERED}; return [df[df.paid].groupby('who').head(1).n.clip(1, 1).sum()]"),
        ],
    ),
    "caps": (
        "sorting, and caps on each person's rows",
        "_contributions.Contribution.capped",
        [
            Case("return [len(df[df.groupby('who').cumcount() <= 1])]"),
            Case(f"{_NUMBERED}; return [(df.drop_duplicates(['who', 'n']).n >= 0).sum()]"),
        ],
    ),
    "by-person": (
        "aggregates of each person's rows",
        "_contributions.Contribution.aggregated",
        [
            Case("return [df.groupby(['who', 'paid']).size().groupby(level=0).max().sum()]"),
            Case(f"{_NUMBERED}; return [(df.groupby(['who', 'n']).size() > 0).sum()]"),
        ],
    ),
    "joins": (
        "joins with a public table, or with a person's own rows",
        "_contributions.Contribution.joined",
        [Case("df['age'] = 0; return [len(df.merge(FEES, left_on='age', right_on='years'))]")],
    ),
    "public-keys": (
        "totals on public keys, cross-tables and histograms",
        "_sensitivity.weighted_shift",
        [Case("return [df.groupby('paid').size().reindex([False, True], fill_value=0)]")],
    ),
    "linear": (
        "sums and multiples of totals, under Laplace or Gaussian noise",
        "_sensitivity.Statistic",
        [
            Case("return [3 * df.paid.sum() - 2 * len(df)]"),
            Case(f"{_CAPPED}; df['ward'] = 'a'; return [{_BY_WARD}]", "gaussian"),
        ],
    ),
    "choices": (
        "the exponential mechanism",
        "_sensitivity.choice_epsilon",
        [Case("return [np.array([len(df), -len(df), -len(df)])]", "choice", seed=5)],
    ),
    "thresholds": (
        "totals whose keys are shown above a threshold",
        "_sensitivity.threshold_delta",
        [
            Case(f"{_CAPPED}; return [df.groupby(df.paid.astype(int)).size()]", "threshold"),
            # Each key is one person's, so this reaches δ.
            Case(f"{_CAPPED}; return [df.groupby(df.who.clip(-9, 99)).size()]", "threshold"),
        ],
    ),
}


def _stays_within(program: Case, slack: float = 1.0) -> Outcome:
    result = compare(program, slack=slack)
    tags = ["tight"] if result.closest > TIGHT else []
    return Outcome(not result.fault, nontrivial=any(result.pairs), tags=tags, note=result.fault)


def _rows(family: str, operations: str, definition: str, tight: list[Case]) -> list[Claim]:
    shared: dict[str, Any] = {
        "source": "This project",
        "listed": lambda _: tight,
        "code": [f"dpspec.definitions.{definition}"],
    }
    return [
        Claim(
            id=f"certifier-{family}",
            statement=(
                f"For {operations}, pandas stays within the certified bound on neighbouring "
                "tables, and reaches it on some. It gives both tables the stand-ins' labels and "
                "dtypes, and never raises on just one."
            ),
            check=_stays_within,
            generated=st.randoms(use_true_random=False).map(partial(case, family)),
            quick=Effort(generated=12, nontrivial=3, tagged={"tight": 1}),
            thorough=Effort(generated=300, nontrivial=60, tagged={"tight": 10}),
            **shared,
        ),
        Claim(
            id=f"false-certifier-{family}",
            statement=f"For {operations}, pandas stays within {_FALSE_SHARE:.0%} of the bound.",
            expected="refuted",
            check=partial(_stays_within, slack=_FALSE_SHARE),
            **shared,
        ),
    ]


CLAIMS = [claim for family, parts in _FAMILIES.items() for claim in _rows(family, *parts)]
if importlib.util.find_spec("pandas") is None:
    CLAIMS = [
        attrs.evolve(claim, expected="open", check=None, reason=_NOT_RUN, caveat=_NOT_RUN)
        for claim in CLAIMS
    ]
