"""OpenDP's Context API on polars. Each correct release has a faulty twin."""

import functools
import os

import pytest

from dpspec.audit import audit, pairs
from dpspec.trace import trace
from tests.libraries.recipes import run_recipe

# With it, each error within a calibration takes a hundred times as long.
os.environ["RUST_BACKTRACE"] = "0"
dp = pytest.importorskip("opendp.prelude")
pl = pytest.importorskip("polars")
dp.enable_features("contrib", "honest-but-curious")
pytestmark = pytest.mark.usefixtures("few_paths")
Margin, Bound = dp.polars.Margin, dp.polars.Bound

OTHERS = [(1, "a", 3), (2, "b", 4)]
ONE_ROW = [(OTHERS, [*OTHERS, (3, "a", 9)])]
NEW_WARDS = [(OTHERS, [*OTHERS, (3, "c", 9), (3, "d", 5)])]
ONE_WARD = [(OTHERS, [*OTHERS, (3, "a", 9), (3, "a", 5)])]
MOVED = [([*OTHERS, (3, "a", 1)], [*OTHERS, (3, "b", 9)])]
PURE, APPROXIMATE = {"epsilon": 1.0}, {"epsilon": 1.0, "delta": 1e-6}
WARDS = pl.LazyFrame({"ward": list("abcd")})
LENGTH = dp.len(signed=True)


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    """Without bounds, the library takes a thousand steps to find that a scale of 0 fails."""
    search = functools.partial(dp.binary_search_chain, bounds=(0.01, 100.0))
    monkeypatch.setattr(dp.polars, "binary_search_chain", search)


def frame(rows):
    return pl.DataFrame(rows, ["patient", "ward", "cost"], orient="row")


def context(visits, unit=2, loss=PURE, queries=1, margins=(), **unit_options):
    return dp.Context.compositor(
        data=visits.lazy(),
        privacy_unit=dp.unit_of(**{"contributions": unit} | unit_options),
        privacy_loss=dp.loss_of(**loss),
        split_evenly_over=queries,
        margins=list(margins),
    )


def counts(made, keys=None):
    query = made.query().group_by("ward").agg(LENGTH)
    return (query if keys is None else query.with_keys(keys)).release().collect().sort("ward")


def total(visits, bounds=(0, 10), max_length=100, least=0):
    made = context(visits, margins=[Margin(max_length=max_length)])
    query = made.query().filter(pl.col("cost") >= least).select(pl.col("cost").dp.sum(bounds))
    return query.release().collect().item()


def mean(visits, **unit):
    made = context(visits, margins=[Margin(max_length=100, invariant="lengths")], **unit)
    return made.query().select(pl.col("cost").dp.mean((0, 10))).release().collect().item()


def median(visits, candidates):
    made = context(visits, margins=[Margin(max_length=100)])
    return made.query().select(pl.col("cost").dp.median(candidates)).release().collect()


def by_person(visits, identifier):
    query = context(visits, 1, APPROXIMATE, identifier=identifier).query()
    query = query.truncate_per_group(1, by=["ward"]).truncate_num_groups(3, ["ward"], "first")
    return query.group_by("ward").agg(LENGTH).release().collect().sort("ward")


def spread_out(visits):
    unit = [Bound(per_group=2), Bound(by=["ward"], per_group=1, num_groups=2)]
    return counts(context(visits, unit, {"rho": 0.5}), WARDS)


def with_raw_costs(visits):
    wards = counts(context(visits, loss=APPROXIMATE))["ward"]
    return {ward: visits.filter(ward=ward)["cost"].sum() for ward in wards}


def one_row_for_each_ward(visits):
    margin = Margin(by=["ward"], max_length=1)
    return counts(context(visits, 2, {"rho": 0.5}, margins=[margin]), WARDS)


def public_keys(visits):
    return counts(context(visits, margins=[Margin(by=["ward"], invariant="keys")]))


def traced(release, neighbours, claim):
    return trace(
        lambda rows: release(frame(rows)), pairs(neighbours), **claim, seed=0, confirm=False
    )


# A release that passes on some pairs, then one that is caught on some, for a fault, and the claim.
TWINS = {
    "the unit": (
        (lambda visits: counts(context(visits, 2, APPROXIMATE)), NEW_WARDS),
        (lambda visits: counts(context(visits, 1, APPROXIMATE)), NEW_WARDS),
        "overspent",
        APPROXIMATE,
    ),
    "keys": (
        (
            lambda visits: counts(context(visits), pl.LazyFrame({"ward": list("aab")}).unique()),
            ONE_ROW,
        ),
        (lambda visits: counts(context(visits), visits.select("ward").unique().lazy()), NEW_WARDS),
        "scale-differs",
        PURE,
    ),
    "invariant keys": (
        (public_keys, ONE_WARD),
        (public_keys, NEW_WARDS),
        "assumption-broken",
        PURE,
    ),
    "invariant lengths": ((mean, MOVED), (mean, ONE_ROW), "assumption-broken", PURE),
    "bounds": (
        (total, ONE_WARD),
        (lambda visits: total(visits, bounds=(0, visits["cost"].max())), ONE_WARD),
        "scale-differs",
        PURE,
    ),
    "a filter's constant": (
        (lambda visits: total(visits, least=4), ONE_ROW),
        (lambda visits: total(visits, least=visits["cost"].max()), ONE_ROW),
        "scale-differs",
        PURE,
    ),
    "a limit that is too low": (
        (lambda visits: total(visits, max_length=3), ONE_WARD),
        (one_row_for_each_ward, ONE_WARD),
        "overspent",
        {"rho": 0.5},
    ),
    "candidates": (
        (lambda visits: median(visits, [0, 5, 10]), ONE_WARD),
        (lambda visits: median(visits, sorted(set(visits["cost"]))), ONE_WARD),
        "scale-differs",
        PURE,
    ),
    "an identifier": (
        (lambda visits: by_person(visits, "patient"), NEW_WARDS),
        (lambda visits: by_person(visits, "cost"), NEW_WARDS),
        "overspent",
        APPROXIMATE,
    ),
    "bounds by group": ((spread_out, NEW_WARDS), (spread_out, ONE_WARD), "overspent", {"rho": 0.5}),
    "approximate zCDP": (
        (lambda visits: counts(context(visits, 2, {"rho": 0.02, "delta": 5e-7})), NEW_WARDS),
        (lambda visits: counts(context(visits, 2, {"rho": 0.02, "delta": 5e-6})), NEW_WARDS),
        "overspent",
        APPROXIMATE,
    ),
    "the whole budget twice": (
        (lambda visits: [counts(c, WARDS) for c in [context(visits, queries=2)] * 2], ONE_WARD),
        (lambda visits: [counts(context(visits), WARDS) for _ in range(2)], ONE_WARD),
        "overspent",
        PURE,
    ),
    "raw data beside a released key": (
        (lambda visits: counts(context(visits, loss=APPROXIMATE))["ward"].to_list(), ONE_ROW),
        (with_raw_costs, ONE_ROW),
        "output-differs",
        APPROXIMATE,
    ),
}


@pytest.mark.parametrize("name", TWINS)
def test_a_correct_release_passes_and_its_faulty_twin_is_caught(name):
    correct, faulty, fault, claim = TWINS[name]
    passed, caught = traced(*correct, claim), traced(*faulty, claim)
    assert passed.verdict == "within-claim", str(passed)
    assert (caught.findings[0].kind if caught.findings else caught.verdict) == fault, str(caught)
    assert (caught.findings or caught.steps)[0].file.endswith("test_opendp_polars.py")


def test_a_lazy_plan_is_refused():
    def release(visits):
        return context(visits).query().select(LENGTH).release().lazy().collect()

    report = traced(release, ONE_ROW, PURE)
    assert report.verdict == "could-not-trace" and "OnceFrame.lazy" in report.cause


def test_keys_in_a_file_are_refused(tmp_path):
    def release(visits):
        visits.select("ward").unique().write_csv(tmp_path / "keys.csv")
        return counts(context(visits), pl.scan_csv(tmp_path / "keys.csv"))

    report = traced(release, NEW_WARDS, PURE)
    assert report.verdict == "could-not-trace" and "reads a file" in report.cause


def test_the_charged_loss_agrees_with_an_audit():
    """The library's noise cannot be seeded, so both audits are far from the edge."""
    count = context(frame(OTHERS), 1, {"epsilon": 2.0}).query().select(LENGTH).resolve()

    def release(rows):
        return count(frame(rows).lazy()).collect().item()

    charged = trace(release, pairs(ONE_ROW), epsilon=10, seed=0).epsilon
    options = {"max_draws": 2000, "confidence": 1 - 1e-6}
    assert audit(release, pairs(ONE_ROW), epsilon=charged, **options).verdict != "violation"
    assert audit(release, pairs(ONE_ROW), epsilon=charged / 8, **options).verdict == "violation"


def test_the_recipe(tmp_path):
    run_recipe("opendp_recipe.py", tmp_path, mistake=("contributions=3", "contributions=1"))


def busy_wards(visits):
    made = context(visits, margins=[Margin(by=["ward"], invariant="keys")])
    return made.query().group_by("ward").agg(LENGTH).filter(pl.col("len") > 5000)


def wards_of_late_rows(visits):
    late = context(visits, loss=APPROXIMATE).query().filter(pl.col("patient") > 0)
    return late.group_by("ward").agg(LENGTH)


@pytest.mark.parametrize("query", [busy_wards, wards_of_late_rows])
def test_groups_that_a_filter_hides_on_small_data_are_checked(query):
    def release(visits, is_raw):
        groups = query(visits).release().collect().sort("ward")
        return groups, [visits["cost"].sum() if is_raw else 0 for _ in groups["ward"]]

    early = [(0, "a", 0)] * 12
    neighbours = [(early + first, early + second) for first, second in ONE_ROW]
    right = traced(lambda visits: release(visits, False), neighbours, APPROXIMATE)
    wrong = traced(lambda visits: release(visits, True), neighbours, APPROXIMATE)
    assert (right.verdict, wrong.verdict) == ("within-claim", "uncovered")


def test_a_noisy_total_is_tried_past_a_private_cap():
    def release(visits, cap):
        costs = pl.LazyFrame({"cost": [3, 4, 9]})
        query = context(visits).query().group_by("cost").agg(LENGTH).with_keys(costs)
        return min(dict(query.release().collect().rows())[9], cap + 80)

    assert traced(lambda visits: release(visits, 3), ONE_ROW, PURE).verdict == "within-claim"
    wrong = traced(lambda visits: release(visits, visits.height), ONE_ROW, PURE)
    assert wrong.verdict == "uncovered"


@pytest.mark.parametrize(
    ("changed", "verdict"),
    [
        (lambda both: both.select("y", "x"), "within-claim"),
        (lambda both: both.rename({"x": "y", "y": "x"}), "overspent"),
        (lambda both: both.rename({"y": "z"}), "uncovered"),
    ],
)
def test_columns_are_matched_by_name(changed, verdict):
    columns = [dp.series_domain(name, dp.atom_domain(T="i64")) for name in "xy"]
    domain = dp.with_margin(dp.lazyframe_domain(columns), Margin(max_length=100))
    both = pl.DataFrame({"x": [0, 0], "y": [9, 9]})
    query = both.clear().lazy().select(pl.col("x").dp.sum((0, 9), scale=9.0))
    space = domain, dp.symmetric_distance(), dp.max_divergence()
    measurement = dp.m.make_private_lazyframe(*space, query)

    def release(visits):
        rows = both if visits.height == len(OTHERS) else changed(pl.concat([both, both.head(1)]))
        return measurement(rows.lazy()).collect()

    assert traced(release, ONE_ROW, PURE).verdict == verdict
