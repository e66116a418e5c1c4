"""The auditor's defaults on everyday mistakes, and on the same code once it is mended."""

import math
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

from hypothesis import strategies as st

from benchmarks.audit.everyday import calibration, handling, persons, presentation
from benchmarks.audit.selection import Selection
from benchmarks.audit.subject import Subject
from benchmarks.criteria import Criterion, Table
from dpspec.audit import datasets, people

_UNIT = st.floats(0, 1)
_SIGNED = st.floats(-1, 1)
_AGE = st.integers(0, 120)
_COLOUR = st.sampled_from(calibration.COLOURS)
_ROW = st.fixed_dictionaries({"income": _UNIT | st.just(math.nan), "region": _COLOUR, "age": _AGE})
_VISITS = people(_COLOUR, max_records=5)

_added = partial(datasets, relation="add-remove")
_replaced = partial(datasets, relation="replace", min_size=1)


def _case(sample: Callable[..., Any], domain: Any, suffix: str = "", **options: Any) -> Subject:
    epsilon = None if options.keys() & {"rho", "mu"} else 1.0
    delta = options.pop("delta", 0.0)
    name = sample.__name__ + suffix
    return Subject(name, sample, domain, epsilon, delta, batched=False, options=options)


CASES = [
    _case(calibration.signed_sum, _replaced(_SIGNED)),
    _case(calibration.slightly_small_scale, _added(_AGE)),
    _case(calibration.replaced_histogram, _replaced(_COLOUR)),
    _case(calibration.unsplit_budget, _added(_UNIT)),
    _case(calibration.wrong_norm, _added(st.tuples(*[_SIGNED] * 4))),
    _case(calibration.noisy_median, _replaced(_UNIT)),
    _case(calibration.most_common, _replaced(_COLOUR)),
    _case(calibration.top_three, _added(st.tuples(*[st.booleans()] * 6))),
    _case(calibration.lying_survey, _replaced(_COLOUR, max_size=1)),
    _case(calibration.shared_noise, _added(_UNIT)),
    _case(calibration.seeded_by_data, _added(_AGE)),
    _case(calibration.capped_noise, _added(_AGE)),
    _case(calibration.redrawn_until_positive, _added(_AGE)),
    _case(calibration.rare_fallback, _added(_AGE)),
    _case(calibration.half_noised_matrix, _added(st.tuples(*[_UNIT] * 3))),
    _case(calibration.low_threshold, _added(st.text()), delta=1e-3),
    _case(calibration.variance_for_deviation, _added(_AGE), delta=1e-5),
    _case(calibration.gaussian_pair, _added(_UNIT), "@gdp", mu=1.0),
    _case(calibration.gaussian_pair, _added(_UNIT), "@zcdp", rho=0.5),
    _case(calibration.slow_descent, _added(st.tuples(_SIGNED, st.floats(-5, 5))), max_seconds=60),
    _case(handling.keys_from_data, _added(st.integers(0, 12))),
    _case(handling.sorted_by_truth, _added(_COLOUR)),
    _case(handling.order_of_arrival, _added(_COLOUR)),
    _case(handling.small_cell_suppression, _replaced(st.booleans(), max_size=100)),
    _case(handling.zero_needs_no_noise, _added(_AGE)),
    _case(handling.bounds_from_data, _added(st.floats(0, 100))),
    _case(handling.one_sided_clip, _added(st.integers(-1000, 1000))),
    _case(handling.nan_through_clip, _added(_ROW)),
    _case(handling.narrow_counter, _replaced(st.booleans(), max_size=500)),
    _case(handling.large_data_shortcut, _replaced(st.booleans(), max_size=2000)),
    _case(handling.caption, _added(_UNIT)),
    _case(handling.outliers_dropped, _added(_UNIT)),
    _case(handling.self_join, _added(st.integers())),
    _case(handling.first_rows_only, _added(st.integers(-1, 1))),
    _case(handling.missing_code, _added(st.integers(0, 10_000))),
    _case(handling.last_batch_twice, _added(_AGE, max_size=200)),
    _case(handling.overlapping_bins, _added(st.floats(0, 100))),
    _case(handling.repeated_word, _added(st.text())),
    _case(handling.complete_table, _added(st.tuples(_COLOUR, st.booleans()))),
    _case(presentation.whole_noise_on_cents, _added(st.integers(0, 2000))),
    _case(presentation.whole_noise_on_reals, _added(st.floats(0, 1000))),
    _case(presentation.scaled_noise, _added(_AGE)),
    _case(presentation.empty_sum_is_int, _added(st.sampled_from([0.0, 1.0]))),
    _case(presentation.json_reply, _replaced(_COLOUR)),
    _case(presentation.latest_date, _added(st.integers(0, 364))),
    _case(presentation.last_bin_unnoised, _added(st.integers(0, 499))),
    _case(presentation.wide_gradient, _added(_SIGNED), mu=1.0),
    _case(presentation.synthetic_copy, _added(st.integers(10_000, 99_999))),
    _case(presentation.error_bars, _added(_UNIT)),
    _case(presentation.share_of_true_total, _added(st.booleans())),
    _case(persons.rows_for_people, _VISITS),
    _case(persons.unbounded_groups, _VISITS),
    _case(persons.cap_off_by_one, _VISITS),
]
# The auditor takes 1 and 1.0 for one output, as its manual says. The row shows what that costs.
_OUT_OF_REACH = {"empty_sum_is_int"}


def variety(selection: Selection) -> Table:
    """Which mistakes are found, and whether their mended versions pass."""
    draws, seeds = selection.draws or 300_000, selection.seeds_or(3)
    rows, found, findable, passed = [], 0, 0, 0
    for case in selection.among(CASES):
        faulty, mended = (
            [case.given(mended=mended).audit(seed, max_draws=draws) for seed in seeds]
            for mended in (False, True)
        )
        refuted = sum(report.verdict == "violation" for report in faulty)
        clear = sum(report.verdict == "none-found" for report in mended)
        spent = f"{median(report.draws for report in faulty):,.0f}"
        rows.append([case.name, f"{refuted}/{len(seeds)}", spent, f"{clear}/{len(seeds)}"])
        selection.log(rows[-1])
        found += refuted
        findable += 0 if case.name in _OUT_OF_REACH else len(seeds)
        passed += clear
    audits = len(rows) * len(seeds)
    return Table(
        f"Everyday mistakes: {draws:,} draws, the default confidence",
        ["Mistake", "Refuted", "Median draws", "Nothing found once mended"],
        rows,
        [
            Criterion(f"Audits of {audits} that found the mistake", found, at_least=findable),
            Criterion("Audits of mended code that found nothing", passed, at_least=audits),
        ],
    )
