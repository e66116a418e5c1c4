"""SmartNoise SQL. Each correct release has a faulty twin."""

import sqlite3

import pytest

from dpspec.audit import audit, pairs
from dpspec.trace import trace
from tests.libraries.recipes import run_recipe

snsql = pytest.importorskip("snsql")
pd = pytest.importorskip("pandas")
pytestmark = pytest.mark.usefixtures("few_paths")

COUNTS = "SELECT ward, COUNT(*) AS n FROM main.visits GROUP BY ward"
TOTAL = "SELECT SUM(cost) AS total FROM main.visits"
OTHERS = [(2, "b", 3), (2, "d", 9), (2, "d", 0), (3, "d", 4)]
# The added person comes first, so that every other row has another place.
OLD_WARD = [(OTHERS, [*[(1, "d", 10)] * 3, *OTHERS])]
NEW_WARDS = [(OTHERS, [(1, "a", 10), (1, "c", 10), *OTHERS])]


def frame(rows):
    return pd.DataFrame(rows, columns=["patient", "ward", "cost"])


def settings(epsilon=0.5, upper=10, **table):
    columns = {
        "patient": {"type": "int", "private_id": not table.get("row_privacy")},
        "ward": {"type": "string"},
        "cost": {"type": "int", "lower": 0, "upper": upper},
    }
    metadata = {"db": {"main": {"visits": columns | table}}}
    return {"privacy": snsql.Privacy(epsilon=epsilon, delta=1e-5), "metadata": metadata}


def run(rows, query=COUNTS, **options):
    return snsql.from_df(frame(rows), **settings(**options)).execute(query)


def total(rows, **options):
    return run(rows, TOTAL, **{"epsilon": 1, "censor_dims": False} | options)


def in_sqlite(rows, epsilon=1):
    connection = sqlite3.connect(":memory:")
    frame(rows).to_sql("visits", connection, index=False)
    options = settings(epsilon, censor_dims=False)
    return snsql.from_connection(connection, engine="sqlite", **options).execute(TOTAL)


def traced(release, neighbours):
    return trace(release, pairs(neighbours), epsilon=1, delta=1e-5, seed=0, confirm=False)


TWINS = {
    "the unit": (run, lambda rows: total(rows, row_privacy=True), "overspent", OLD_WARD),
    "censoring": (
        lambda rows: run(rows, max_ids=2),
        lambda rows: run(rows, max_ids=2, censor_dims=False),
        "step-added",
        NEW_WARDS,
    ),
    "sampling": (total, lambda rows: total(rows, sample_max_ids=False), "overspent", OLD_WARD),
    "clamping": (
        lambda rows: total(rows, upper=5),
        lambda rows: total(rows, upper=5, clamp_columns=False),
        "overspent",
        OLD_WARD,
    ),
    "bounds": (
        lambda rows: total(rows, upper=20),
        lambda rows: total(rows, upper=max(row[2] for row in rows)),
        "scale-differs",
        OLD_WARD,
    ),
    "the whole budget twice": (
        lambda rows: [total(rows, epsilon=0.5) for _ in range(2)],
        lambda rows: [total(rows) for _ in range(2)],
        "overspent",
        OLD_WARD,
    ),
    "SQLite": (in_sqlite, lambda rows: in_sqlite(rows, epsilon=2), "overspent", OLD_WARD),
}


@pytest.mark.parametrize("name", TWINS)
def test_a_correct_release_passes_and_its_faulty_twin_is_caught(name):
    correct, faulty, fault, neighbours = TWINS[name]
    passed, caught = traced(correct, neighbours), traced(faulty, neighbours)
    assert passed.verdict == "within-claim", str(passed)
    assert (caught.findings[0].kind if caught.findings else caught.verdict) == fault, str(caught)
    assert (caught.findings or caught.steps)[0].file.endswith("test_smartnoise.py")
    assert name != "censoring" or "censor_dims" in caught.findings[0].advice


def test_the_librarys_own_threshold_is_checked(monkeypatch):
    kind = snsql.sql._mechanisms.Laplace
    right = kind.threshold.fget
    monkeypatch.setattr(kind, "threshold", property(lambda self: right(self) - 1))
    assert traced(run, NEW_WARDS).verdict == "overspent"


def test_randomness_in_the_query_is_refused():
    report = traced(lambda rows: run(rows, TOTAL + " WHERE RANDOM() > 0"), OLD_WARD)
    assert report.verdict == "could-not-trace", str(report)
    assert "RANDOM()" in report.cause and "test_smartnoise.py:" in report.cause


def test_the_charged_loss_agrees_with_an_audit():
    """A whole query is too slow to audit, so this is the call that it makes for each cell."""
    mechanism = snsql.sql._mechanisms.Laplace(2.0, sensitivity=1, max_contrib=3)

    def release(rows):
        return mechanism.release([len(rows)])

    charged = trace(release, pairs(OLD_WARD), epsilon=10, seed=0).epsilon
    options = {"max_draws": 3000, "confidence": 1 - 1e-6, "float_bits": False}
    assert charged == pytest.approx(2)
    assert audit(release, pairs(OLD_WARD), epsilon=charged, **options).verdict != "violation"
    assert audit(release, pairs(OLD_WARD), epsilon=charged / 8, **options).verdict == "violation"


def test_the_recipe(tmp_path):
    run_recipe("smartnoise_recipe.py", tmp_path, mistake=('max_ids": 1', 'censor_dims": False'))
