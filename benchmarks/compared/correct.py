"""Ordinary mechanisms that compare noisy sums or take keys from the data, and meet their claims."""

from collections import Counter
from collections.abc import Callable
from statistics import NormalDist
from typing import Any

import numpy as np
from hypothesis import strategies as st

from benchmarks.compared.faulty import DELTA, Answers, threshold
from dpspec.audit import datasets, people, tables, vectors

rng = np.random.default_rng()


def group_by(visits: Any) -> Any:
    """Each person counts in two pages at most, with a clipped total in each."""
    own = visits.groupby(["user", "page"], as_index=False).spent.sum().groupby("user").head(2)
    own["spent"] = own.spent.clip(0, 10)
    table = own.groupby("page").agg(users=("user", "size"), spent=("spent", "sum"))
    table["users"] = table.users + rng.laplace(scale=4, size=len(table))
    table["spent"] = table.spent + rng.laplace(scale=40, size=len(table))
    return table[table.users > threshold(DELTA / 2, 4)].reset_index()


def gaussian_threshold(rows: list[tuple[int, str]]) -> dict[str, float]:
    """Half of δ is for the noise, and half for a person's three keys."""
    bar = 1 + 8 * NormalDist().inv_cdf(1 - DELTA / 6)
    counts = sorted(Counter(page for _, page in set(rows)).items())
    noisy = {page: count + rng.normal(scale=8) for page, count in counts}
    return {page: count for page, count in noisy.items() if count > bar}


def frequent_words(words: list[str]) -> dict[str, int]:
    counts: dict[str, int] = {}
    for word in words:
        counts[word.lower()] = counts.get(word.lower(), 0) + 1
    shown = {}
    for word in sorted(counts):
        noisy = counts[word] + rng.laplace()
        if noisy > threshold(DELTA):
            shown[word] = round(noisy)
    return shown


def sparse_vector(answers: Answers) -> list[int]:
    bar, passed = 5 + rng.laplace(scale=2), []
    for at, answer in enumerate(answers):
        if answer + rng.laplace(scale=12) >= bar:
            passed.append(at)
            if len(passed) == 3:
                break
    return passed


def winner_and_score(scores: Answers) -> tuple[int, float]:
    winner = int(np.argmax(np.array(scores) + rng.laplace(scale=4, size=len(scores))))
    return winner, scores[winner] + rng.laplace(scale=2)


def first_busy_shop(rows: list[tuple[int, str]]) -> str | None:
    """Counts move one way, so the answers need only half the usual noise."""
    visitors, bar = Counter(shop for _, shop in set(rows)), 200 + rng.laplace(scale=2)
    return next((shop for shop in "abcde" if visitors[shop] + rng.laplace(scale=2) > bar), None)


def top_words(words: list[str]) -> list[str]:
    """The top two are picked after the noise."""
    noisy = {word: count + rng.laplace() for word, count in sorted(Counter(words).items())}
    shown = [word for word in noisy if noisy[word] > threshold(DELTA)]
    return sorted(shown, key=lambda word: -noisy[word])[:2]


def gumbel_top_two(scores: Answers) -> list[int]:
    noisy = np.array(scores) + rng.gumbel(scale=2, size=len(scores))
    return [int(at) for at in np.argsort(-noisy)[:2]]


_LETTERS = st.sampled_from("abcde")
_VISITS = {"page": _LETTERS, "spent": st.floats(0, 50)}
_KEYS = {"epsilon": 1, "delta": DELTA}

_CASES: list[tuple[Callable[..., Any], Any, dict[str, float]]] = [
    (group_by, tables(_VISITS, person="user", max_rows_per_person=4, max_size=6), _KEYS),
    (gaussian_threshold, people(_LETTERS, max_records=3, max_size=8), _KEYS),
    (frequent_words, datasets(st.text(max_size=5), relation="add-remove"), _KEYS),
    (sparse_vector, vectors(length=20), {"epsilon": 1}),
    (winner_and_score, vectors(length=12), {"epsilon": 1}),
    (first_busy_shop, people(_LETTERS, max_records=5), {"epsilon": 1}),
    (top_words, datasets(_LETTERS, relation="add-remove"), _KEYS),
    (gumbel_top_two, vectors(length=6), {"rho": 2 / 8}),
]
CASES = {case[0].__name__: case for case in _CASES}
