"""Mechanisms that compare noisy sums or take keys from the data, and violate their claims."""

import math
from collections import Counter
from collections.abc import Callable
from itertools import takewhile
from typing import Any

import numpy as np
from hypothesis import strategies as st

from dpspec.audit import datasets, people, tables, vectors

rng = np.random.default_rng()

DELTA = 1e-6
Answers = list[float]


def threshold(delta: float, scale: float = 1, count: float = 1) -> float:
    """Return the value that `count` plus Laplace noise passes with chance `delta`."""
    return count + scale * math.log(1 / (2 * delta))


def _noisy(values: Any, scale: float) -> Any:
    return np.array(values, dtype=float) + rng.laplace(scale=scale, size=len(values))


def _noisy_counts(keys: Any) -> dict[Any, float]:
    return {key: count + rng.laplace() for key, count in sorted(Counter(keys).items())}


def exact_threshold(ages: list[int]) -> int | None:
    """The threshold has no noise. None costs 6/4 on 400 and 401 people aged 90."""
    for decade in range(6):
        if sum(age >= 10 * decade for age in ages) + rng.laplace(scale=4) > 300:
            return decade
    return None


def first_busy_shop(rows: list[tuple[int, str]]) -> str | None:
    """The threshold has no noise. None costs 5/3 on 250 and 251 people who visit every shop."""
    shops = "abcde"
    visitors = Counter(shop for _, shop in set(rows))
    return next((s for s in shops if visitors[s] + rng.laplace(scale=3) > 40 * len(shops)), None)


def one_answer_too_many(answers: Answers) -> list[bool]:
    """The noise is for two answers, and three are given.

    Nine answers that go from 9 to 10 and fail, then three from -9 to -10 that pass, cost nearly 5.
    """
    bar, passed = rng.laplace(scale=0.5), list[bool]()
    for answer in answers:
        passed.append(bool(answer + rng.laplace(scale=2) >= bar))
        if sum(passed) > 2:
            break
    return passed


def top_three(scores: Answers) -> list[int]:
    """The scale is (2k - 1)/ε. Three winners from -9 to -10, and the rest from 9 to 10: 4.8."""
    return [int(at) for at in np.argsort(-_noisy(scores, 5 / 4))[:3]]


def majority(votes: list[bool]) -> int:
    """A changed vote moves both counts. The loser of 0 to 500 costs 0.08 against 1 to 499."""
    return int(_noisy([votes.count(False), votes.count(True)], 24).argmax())


def winner_and_score(scores: Answers) -> tuple[int, float]:
    """One scale is too small. If 7 goes from -9 to -10 and wins, and the rest go up: 1.125."""
    scales = [2, 2, 2, 2, 2, 2, 2, 1.6, 2, 2, 2, 2]
    winner = int(_noisy(scores, 4).argmax())
    return winner, scores[winner] + rng.laplace(scale=scales[winner])


def one_sided_test(rows: list[bool]) -> bool:
    """The noise is never negative. False is possible with 59 rows, and impossible with 60."""
    return bool(len(rows) + rng.exponential(1) > 20 * math.log(20))


def gumbel_top_two(scores: Answers) -> list[int]:
    """The claim is for 1.3 choices. If half of the scores rise and half fall, ρ is about 0.2."""
    noisy = np.array(scores) + rng.gumbel(scale=2, size=len(scores))
    return [int(at) for at in np.argsort(-noisy)[:2]]


def winner_and_borderline(scores: Answers) -> tuple[int, list[bool]]:
    """Scores that round to the quota are flagged. All five flags cost 2.5, if all scores rise."""
    noisy = _noisy(scores, 2)
    return int(noisy.argmax()), (np.round(noisy) == 7 * len(scores)).tolist()


def ties_by_true_count(counts: Answers) -> int:
    """A tie goes to the higher true count. On (0, 1, 1) and (1, 0, 0), the first costs over 1."""
    noisy = [int(count) + (rng.geometric(0.39) - rng.geometric(0.39)) for count in counts]
    return max(range(len(counts)), key=lambda at: (noisy[at], counts[at]))


def forgets_rows(visits: Any) -> Any:
    """The threshold is for one row in each of three keys. Three of one new key show with 2.5 δ."""
    counts = visits.groupby("page").size()
    noisy = counts + rng.laplace(size=len(counts))
    return noisy[noisy > threshold(DELTA / 3)]


def forgets_tags(posts: list[list[str]]) -> list[str]:
    """The threshold is for three tags, and four are kept. Four new tags show with chance 4δ/3."""
    noisy = _noisy_counts(tag for post in posts for tag in sorted(set(post))[:4])
    return [tag for tag, count in noisy.items() if count > threshold(DELTA / 3)]


def delta_spent_twice(sales: list[tuple[str, float]]) -> tuple[list[str], float]:
    """The total alone needs δ at ε = 1. A sale of 100 in a new shop needs 1.9 δ."""
    counts = sorted(Counter(shop for shop, _ in sales).items())
    bar = threshold(0.9 * DELTA, 100)
    shops = [shop for shop, count in counts if count + rng.laplace(scale=100) > bar]
    return shops, sum(min(max(paid, 0), 100) for _, paid in sales) + rng.normal(scale=423)


def unused_levels(visits: Any) -> Any:
    """The index keeps the hidden keys in its `levels`, so any new page shows for certain."""
    counts = visits.groupby(["site", "page"]).size()
    noisy = counts + rng.laplace(size=len(counts))
    return noisy[noisy > threshold(DELTA)]


def width_of_text(words: list[str]) -> Any:
    """The array's dtype is as wide as the longest hidden word, so that shows for certain."""
    keys, counts = np.unique(["", *words], return_counts=True)
    return keys[_noisy(counts, 1) > threshold(DELTA)]


def with_a_sample_of_rare_keys(words: list[str]) -> tuple[list[str], list[str]]:
    """Keys whose count rounds to half the threshold are listed. A new one is, with chance 10⁻³."""
    noisy, bar = _noisy_counts(words), threshold(DELTA)
    rare = [word for word, count in noisy.items() if round(count) == bar // 2]
    return [word for word, count in noisy.items() if count > bar], rare


def threshold_grows_with_rows(words: list[str]) -> dict[str, float]:
    """With 14 and 15 rows of one word, counts just over the first threshold need δ = 4·10⁻⁴."""
    bar = threshold(DELTA) + len(words) / 1000
    return {word: count for word, count in _noisy_counts(words).items() if count > bar}


def forgets_refunds(sales: list[tuple[str, float]]) -> dict[str, float]:
    """The threshold is for a sale of 3. A refund of 5 in a new shop shows with chance 1.2 δ."""
    totals: dict[str, float] = {}
    for shop, paid in sorted(sales):
        totals[shop] = totals.get(shop, 0) + min(max(paid, -5), 3)
    noisy = {shop: total + rng.laplace(scale=5) for shop, total in totals.items()}
    return {s: total for s, total in noisy.items() if abs(total) > threshold(DELTA / 1.6, 5, 3)}


def drill_down(places: list[tuple[str, str]]) -> dict[str, list[str]]:
    """Towns have a lower threshold. A new town in a country of 50 rows shows with chance 3δ."""
    shown = {}
    for country, count in _noisy_counts(country for country, _ in places).items():
        if count > threshold(DELTA):
            towns = _noisy_counts(town for own, town in places if own == country)
            shown[country] = [town for town, n in towns.items() if n > threshold(3 * DELTA)]
    return shown


def most_common_first(words: list[str]) -> list[str]:
    """The top two are picked before the noise. With 60 each of a, b and c, one more c shows it."""
    top = sorted(Counter(words).items(), key=lambda item: (-item[1], item[0]))[:2]
    return [word for word, count in sorted(top) if count + rng.laplace() > 40]


def first_full_ward(rows: list[tuple[int, str]]) -> int:
    """The threshold's noise is too small. No ward full costs 2 on 700 people in every ward."""
    patients, bar = Counter(ward for _, ward in set(rows)), 25 * 24 + rng.laplace(scale=0.5)
    return sum(1 for _ in takewhile(lambda w: patients[w] + rng.laplace(scale=2) < bar, "abcde"))


def winner_or_review(scores: Answers) -> Any:
    """All the scores are shown if the best is in a narrow band. That costs 3, if all rise."""
    noisy = _noisy(scores, 2)
    return noisy if 0 < noisy.max() - 4 * len(scores) < 1 else int(noisy.argmax())


def threshold_grows_with_keys(words: list[str]) -> Any:
    """With 14 rows of a, a new word hides the counts of a just over the threshold: δ = 4·10⁻⁵."""
    counts = Counter(words)
    noisy = _noisy([counts[word] for word in sorted(counts)], 1)
    return noisy[noisy > threshold(DELTA) + len(counts) / 10_000]


def best_sellers(sales: Any) -> Any:
    """The top three are picked before the noise. With 99 each of four items, one more shows d."""
    counts = sales.groupby("item").size().nlargest(3).sort_index()
    noisy = counts + rng.laplace(size=len(counts))
    return noisy[noisy > 4 * threshold(DELTA)]


def _added(records: Any, **sizes: Any) -> Any:
    return datasets(records, relation="add-remove", **sizes)


_LETTERS = st.sampled_from("abcde")
_WORDS = _added(_LETTERS, max_size=16)
_SALES = _added(st.tuples(_LETTERS, st.floats(-200, 200)), max_size=6)
_KEYS = {"epsilon": 1, "delta": DELTA}

_CASES: list[tuple[Callable[..., Any], Any, dict[str, float]]] = [
    (exact_threshold, _added(st.integers(0, 100)), {"epsilon": 1}),
    (first_busy_shop, people(_LETTERS, max_records=5), {"epsilon": 1}),
    (one_answer_too_many, vectors(length=12), {"epsilon": 4.5}),
    (top_three, vectors(length=8), {"epsilon": 4.5}),
    (majority, datasets(st.booleans()), {"epsilon": 0.07}),
    (winner_and_score, vectors(length=12), {"epsilon": 1.05}),
    (one_sided_test, _added(st.booleans()), {"epsilon": 1}),
    (gumbel_top_two, vectors(length=6), {"rho": 1.3 / 8}),
    (winner_and_borderline, vectors(length=5), {"epsilon": 1.5}),
    (ties_by_true_count, vectors(length=3, low=0, high=5, integers=True), {"epsilon": 1}),
    (
        forgets_rows,
        tables({"page": _LETTERS}, person="user", max_rows_per_person=3, max_size=5),
        {"epsilon": 3, "delta": DELTA},
    ),
    (
        forgets_tags,
        _added(st.lists(st.text("abc", max_size=2), max_size=6), max_size=5),
        {"epsilon": 4, "delta": DELTA},
    ),
    (delta_spent_twice, _SALES, {"epsilon": 1.01, "delta": DELTA}),
    (
        unused_levels,
        tables({"site": _LETTERS, "page": _LETTERS}, relation="add-remove", max_size=5),
        _KEYS,
    ),
    (width_of_text, _added(st.text("ab", max_size=4), max_size=6), _KEYS),
    (with_a_sample_of_rare_keys, _WORDS, _KEYS),
    (threshold_grows_with_rows, _WORDS, _KEYS),
    (forgets_refunds, _SALES, _KEYS),
    (drill_down, _added(st.tuples(_LETTERS, _LETTERS), max_size=60), _KEYS | {"epsilon": 2}),
    (most_common_first, _added(_LETTERS), _KEYS),
    # These were written after the tracer was mended for the ones above.
    (first_full_ward, people(_LETTERS, max_records=5, max_size=800), {"epsilon": 1.2}),
    (winner_or_review, vectors(length=6), {"epsilon": 1}),
    (threshold_grows_with_keys, _WORDS, _KEYS),
    (best_sellers, tables({"item": _LETTERS}, relation="add-remove"), _KEYS),
]
CASES = {case[0].__name__: case for case in _CASES}
