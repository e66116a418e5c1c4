"""OpenDP's measurements and contexts on lists. Each correct release has a faulty twin."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from dpspec.audit import audit, pairs
from dpspec.trace import trace

# With it, each error within a calibration takes a hundred times as long.
os.environ["RUST_BACKTRACE"] = "0"
dp = pytest.importorskip("opendp.prelude")
dp.enable_features("contrib", "honest-but-curious")
pytestmark = pytest.mark.usefixtures("few_paths")

INTEGERS = dp.vector_domain(dp.atom_domain(T=int)), dp.symmetric_distance()
FLOATS = dp.vector_domain(dp.atom_domain(T=float, nan=False)), dp.symmetric_distance()
TEXTS = dp.vector_domain(dp.atom_domain(T=str)), dp.symmetric_distance()
NUMBER = dp.atom_domain(T=int), dp.absolute_distance(T=int)
REAL = dp.atom_domain(T=float, nan=False), dp.absolute_distance(T=float)
COUNTS = dp.vector_domain(dp.atom_domain(T=int))

ADDED = [([1, 2], [1, 2, 9])]
TWO_ADDED = [([1, 2], [1, 2, 9, 8])]
REPLACED = [([1, 2, 0], [1, 2, 30])]


def traced(release, neighbours=ADDED, **claim):
    return trace(release, pairs(neighbours), seed=0, confirm=False, **claim or {"epsilon": 1})


def outcome(report):
    return report.findings[0].kind if report.findings else report.verdict


def context(data, unit=1, queries=1, **options):
    loss = options.pop("loss", {"epsilon": 1.0})
    return dp.Context.compositor(
        data=data,
        privacy_unit=dp.unit_of(contributions=unit) if isinstance(unit, int) else unit,
        privacy_loss=dp.loss_of(**loss),
        split_evenly_over=queries,
        **{"domain": INTEGERS[0]} | options,
    )


def clamped_sum(bounds=(0, 10), scale=10.0):
    return INTEGERS >> dp.t.then_clamp(bounds) >> dp.t.then_sum() >> dp.m.then_laplace(scale)


def calibrated_sum(data, bounds):
    return dp.binary_search_chain(lambda s: clamped_sum(bounds, s), d_in=1, d_out=1.0)(data)


def histogram(categories):
    return INTEGERS >> dp.t.then_count_by_categories(categories) >> dp.m.then_laplace(1.0)


def edited_categories(data):
    categories = sorted(set(data))[-2:]
    measurement = histogram(categories)
    categories.clear()
    return measurement(data)


def resized_mean(data, size):
    summary = dp.t.then_clamp((0.0, 10.0)) >> dp.t.then_resize(size, 5.0) >> dp.t.then_mean()
    return (FLOATS >> summary >> dp.m.then_laplace(10.0))([float(x) for x in data])


def mean_with_a_noisy_size(data):
    made = context([float(x) for x in data], queries=2, domain=FLOATS[0])
    size = max(made.query().count().laplace().release(), 1)
    return made.query().clamp((0.0, 10.0)).resize(min(size, 50), 5.0).mean().laplace().release()


def bounded_sum(data):
    space = dp.vector_domain(dp.atom_domain(bounds=(0, 10)), size=3), dp.symmetric_distance()
    return (space >> dp.t.then_sum() >> dp.m.then_laplace(10.0))(data)


def count_and_sum(first, second):
    count = first.query().count().laplace().release()
    return count, second.query().clamp((0, 10)).sum().laplace().release()


def odometer(data, each):
    made = context(data, queries=None, loss={"epsilon": float("inf")})
    return [made.query(epsilon=each).count().laplace().release() for _ in range(2)]


def nested(data, unit):
    made = context(data, unit, loss={"epsilon": 1.0, "delta": 1e-6})
    measure = dp.zero_concentrated_divergence()
    inner = made.query().clamp((0, 10)).compositor(2, output_measure=measure).release()
    return inner.query().sum().gaussian().release(), inner.query().count().gaussian().release()


def quantile(candidates):
    return INTEGERS >> dp.m.then_private_quantile(dp.max_divergence(), candidates, 0.5, 1.0)


def noisy_max(scores, scale, monotonic):
    space = COUNTS, dp.linf_distance(T=int, monotonic=monotonic)
    return dp.m.make_noisy_max(*space, dp.max_divergence(), scale)(scores)


def by_key(threshold=16):
    return INTEGERS >> dp.t.then_count_by() >> dp.m.then_laplace_threshold(1.0, threshold)


def sparse(counts, threshold=16):
    domain = dp.map_domain(dp.atom_domain(T=int), dp.atom_domain(T=int))
    metric = dp.l01inf_distance(dp.absolute_distance(T=int))
    return dp.m.make_laplace_threshold(domain, metric, 1.0, threshold)(counts)


def changes(data, ordered):
    domain = dp.vector_domain(dp.atom_domain(T=int), size=len(data))
    made = context(data, dp.unit_of(changes=1, ordered=ordered), domain=domain)
    return made.query().metric_unbounded().clamp((0, 10)).sum().laplace().release()


def ordered_sum(data):
    made = context(data, dp.unit_of(contributions=1, ordered=True))
    return made.query().clamp((-10, 10)).sum().laplace().release()


def responses(data, chance):
    respond = dp.m.make_randomized_response_bool(chance)
    return [respond(x > 5) for x in data]


def from_text(text):
    lines = dp.t.make_split_dataframe(",", ["x"]) >> dp.t.make_select_column("x", str)
    return (lines >> dp.t.then_count() >> dp.m.then_laplace(1.0))(text)


def converted(data, scale):
    count = INTEGERS >> dp.t.then_count() >> dp.m.then_gaussian(scale)
    both = dp.c.make_zCDP_to_approxDP(dp.c.make_composition([count, count >> abs]))
    return dp.c.make_fix_delta(both, 1e-6)(data)


def tight_scale():
    def holds(scale):
        count = dp.m.make_gaussian(*NUMBER, scale)
        both = dp.c.make_zCDP_to_approxDP(dp.c.make_composition([count, count]))
        return both.map(1).epsilon(1e-6) <= 1

    return dp.binary_search(holds, bounds=(1.0, 100.0))


MADE_EARLIER, TIGHT = clamped_sum(), tight_scale()
APPROXIMATE = {"epsilon": 1, "delta": 1e-6}

# The correct release, its faulty twin, what is wrong with that, the pairs, and the claim.
TWINS = {
    "a chain from before the trace": (
        MADE_EARLIER,
        lambda data: MADE_EARLIER(data + data),
        "overspent",
    ),
    "the unit": (
        lambda data: context(data, 2).query().count().laplace().release(),
        lambda data: context(data, 1).query().count().laplace().release(),
        "overspent",
        TWO_ADDED,
    ),
    "calibrated bounds": (
        lambda data: calibrated_sum(data, (0, 10)),
        lambda data: calibrated_sum(data, (0, max(data))),
        "scale-differs",
    ),
    "a calibration that reads the data": (
        lambda data: clamped_sum(scale=dp.binary_search(lambda s: s >= 10, T=float))(data),
        lambda data: clamped_sum(scale=dp.binary_search(lambda s: s >= 10 + len(data), T=float))(
            data
        ),
        "scale-differs",
    ),
    "categories": (lambda data: histogram([1, 9])(data), edited_categories, "scale-differs"),
    "a size": (
        lambda data: resized_mean(data, 4),
        lambda data: resized_mean(data, len(data)),
        "scale-differs",
    ),
    "a noisy size": (
        mean_with_a_noisy_size,
        lambda data: (mean_with_a_noisy_size(data), len(data)),
        "output-differs",
    ),
    "bounds that are only declared": (
        lambda data: bounded_sum(np.clip(data, 0, 10).tolist()),
        bounded_sum,
        "assumption-broken",
        REPLACED,
    ),
    "the whole budget twice": (
        lambda data: count_and_sum(*[context(data, queries=2)] * 2),
        lambda data: count_and_sum(context(data), context(data)),
        "overspent",
    ),
    "an odometer": (lambda d: odometer(d, 0.5), lambda d: odometer(d, 0.6), "overspent"),
    "a nested context": (
        lambda data: nested(data, 2),
        lambda data: nested(data, 1),
        "overspent",
        TWO_ADDED,
        APPROXIMATE,
    ),
    "candidates": (
        lambda data: quantile([0, 5, 10])(data),
        lambda data: quantile([0, max(data)])(data),
        "scale-differs",
    ),
    "scores that are not monotonic": (
        lambda data: noisy_max([len(data), -len(data)], 2.0, monotonic=False),
        lambda data: noisy_max([len(data), -len(data)], 1.0, monotonic=True),
        "overspent",
    ),
    "a threshold": (by_key(16), by_key(12), "overspent", ADDED, APPROXIMATE),
    "raw data beside a released key": (
        lambda data: sorted(by_key()(data)),
        lambda data: {key: len(data) for key in sorted(by_key()(data))},
        "output-differs",
        ADDED,
        APPROXIMATE,
    ),
    "a key whose count is 0": (
        lambda data: sparse(dict.fromkeys(data, 0) | {1: len(data)}, threshold=20),
        lambda data: sparse(dict.fromkeys(data, 0), threshold=3),
        "overspent",
        ADDED,
        {"epsilon": 2, "delta": 1e-6},
    ),
    "a postprocessor": (
        lambda data: (clamped_sum() >> (lambda total: total / 3))(data),
        lambda data: (clamped_sum() >> (lambda total: total / len(data)))(data),
        "output-differs",
    ),
    "a change of one row": (
        lambda data: changes(data, ordered=False),
        lambda data: changes([x - max(data) + 9 for x in data], ordered=False),
        "overspent",
        REPLACED,
    ),
    "a change in place": (
        lambda data: changes(data, ordered=True),
        lambda data: changes(sorted(data, reverse=True), ordered=True),
        "overspent",
        REPLACED,
    ),
    "an order": (ordered_sum, lambda d: ordered_sum(d[:: (-1) ** len(d)]), "overspent"),
    "randomised response": (
        lambda data: responses(data, 0.73),
        lambda data: responses(data, 0.75),
        "overspent",
        REPLACED,
    ),
    "lines of text": (
        lambda data: from_text("\n".join(map(str, data))),
        lambda data: from_text("\n".join(map(str, data * 2))),
        "overspent",
    ),
    "zCDP that is converted with no slack": (
        lambda data: converted(data, TIGHT),
        lambda data: converted(data, TIGHT * 0.85),
        "overspent",
        ADDED,
        APPROXIMATE,
    ),
    "plain noise": (
        lambda data: dp.m.make_laplace(*REAL, 9.0)(float(sum(data))),
        lambda data: dp.m.make_laplace(*REAL, 8.0)(float(sum(data))),
        "overspent",
    ),
    "plain noise on a vector": (
        lambda data: dp.m.make_gaussian(COUNTS, dp.l2_distance(T=int), 2.0)([len(data)] * 4),
        lambda data: dp.m.make_gaussian(COUNTS, dp.l2_distance(T=int), 2.0)([len(data)] * 5),
        "overspent",
        ADDED,
        {"rho": 0.5},
    ),
}


@pytest.mark.parametrize("name", TWINS)
def test_a_correct_release_passes_and_its_faulty_twin_is_caught(name):
    check_twins(*TWINS[name])


def check_twins(correct, faulty, fault, neighbours=ADDED, claim=None):
    claim = claim or {"epsilon": 1}
    passed = traced(lambda data: correct(data), neighbours, **claim)
    assert passed.verdict == "within-claim", str(passed)
    assert any("OpenDP's samplers" in sentence for sentence in passed.assumed)
    caught = traced(lambda data: faulty(data), neighbours, **claim)
    assert outcome(caught) == fault, str(caught)
    assert (caught.findings or caught.steps)[0].file.endswith("test_opendp.py")


def test_a_finding_names_the_argument_that_differs():
    report = traced(lambda data: clamped_sum((0, max(data)))(data))
    assert "`bounds` of make_clamp is (0, 2) against (0, 9)" in report.findings[0].message


def plugin(data):
    identity = dp.t.make_user_transformation(*INTEGERS, *INTEGERS, lambda x: x + x, lambda d: d)
    return (identity >> dp.t.then_count() >> dp.m.then_laplace(1.0))(data)


def amplified(data):
    space = dp.vector_domain(dp.atom_domain(bounds=(0, 10)), size=2), dp.symmetric_distance()
    total = space >> dp.t.then_sum() >> dp.m.then_laplace(1.0)
    return dp.c.make_population_amplification(total, 10**6)(data[-2:])


@pytest.mark.parametrize(
    ("release", "named"),
    [
        (plugin, "make_user_transformation"),
        (amplified, "make_population_amplification"),
        (lambda data: (MADE_EARLIER(data), by_key(3).function(data)), "measurement_function"),
        (lambda data: histogram(iter(data))(data), "only once"),
    ],
)
def test_what_is_not_understood_is_refused_with_its_line(release, named):
    report = traced(release)
    assert report.verdict == "could-not-trace", str(report)
    assert named in report.cause and "test_opendp.py:" in report.cause


def test_a_release_in_another_thread_is_refused():
    def release(data):
        with ThreadPoolExecutor(1) as pool:
            return MADE_EARLIER(data), pool.submit(by_key(40), data).result()

    report = traced(release)
    assert report.verdict == "could-not-trace" and "another thread" in report.cause


def test_a_calibration_is_not_repeated():
    tried = []

    def release(data):
        return clamped_sum(scale=dp.binary_search(holds, bounds=(1.0, 1e6)))(data)

    def holds(scale):
        tried.append(scale)
        return scale >= 10

    report = traced(release)
    assert report.verdict == "within-claim" and len(tried) < 150 + 2 * report.calls


def test_the_library_is_left_as_it_was():
    before = dict(vars(dp.Measurement)), dp.binary_search, dp.m.make_private_lazyframe
    traced(lambda data: calibrated_sum(data, (0, 10)))
    assert (dict(vars(dp.Measurement)), dp.binary_search, dp.m.make_private_lazyframe) == before


LAPLACE, DISCRETE = dp.m.make_laplace(*REAL, 0.5), dp.m.make_laplace(*NUMBER, 0.5)
GAUSSIAN, RESPONSE = dp.m.make_gaussian(*REAL, 0.7), dp.m.make_randomized_response_bool(0.88)
DISCRETE_GAUSSIAN, SUM = dp.m.make_gaussian(*NUMBER, 0.7), clamped_sum((0, 9), 4.5)
CHOICE = dp.m.make_noisy_max(COUNTS, dp.linf_distance(T=int), dp.max_divergence(), 1.0)
KEYS = INTEGERS >> dp.t.then_count_by() >> dp.m.then_laplace_threshold(0.5, 3)


@pytest.mark.parametrize(
    ("release", "delta"),
    [
        (lambda data: LAPLACE(float(len(data))), 0),
        (lambda data: DISCRETE(len(data)), 0),
        (lambda data: GAUSSIAN(float(len(data))), 0.05),
        (lambda data: DISCRETE_GAUSSIAN(len(data)), 0.05),
        (lambda data: RESPONSE(len(data) > 2), 0),
        (lambda data: SUM(data), 0),
        (lambda data: CHOICE([len(data), 5 - len(data) + 1]), 0),
        (lambda data: KEYS([1] * len(data)).get(1, 0), 0.05),
    ],
)
def test_the_charged_loss_agrees_with_an_audit(release, delta):
    """The library's noise cannot be seeded, so both audits are far from the edge."""
    charged = traced(release, epsilon=10, delta=delta).epsilon
    options = {"delta": delta, "float_bits": False, "max_draws": 4000, "confidence": 1 - 1e-6}
    assert audit(release, pairs(ADDED), epsilon=charged, **options).verdict != "violation"
    assert audit(release, pairs(ADDED), epsilon=charged / 4, **options).verdict == "violation"


def capped(data, cap):
    return min(clamped_sum((0, 1), 1.0)(data), cap + 40)


def far_apart(data, instead):
    ones, nines, _ = histogram([1, 9])(data)
    return instead if nines - ones > 50 else ones


def large_groups(data, instead):
    counts = (INTEGERS >> dp.t.then_count_by() >> dp.m.then_laplace_threshold(1.0, 20))(data)
    return {key: count if count < 500 else instead for key, count in counts.items()}


@pytest.mark.parametrize(("release", "delta"), [(capped, 0), (far_apart, 0), (large_groups, 1e-3)])
def test_what_the_code_does_with_an_unlikely_result_is_checked(release, delta):
    claim = {"epsilon": 1, "delta": delta}
    assert outcome(traced(lambda data: release(data, 3), **claim)) == "within-claim"
    assert outcome(traced(lambda data: release(data, len(data)), **claim)) == "output-differs"


def test_a_noisy_count_that_sizes_the_data_is_not_put_far_out(tmp_path):
    def release(data):
        size = max((INTEGERS >> dp.t.then_count() >> dp.m.then_laplace(2.0))(data), 1)
        print(size, file=log)
        resized = INTEGERS >> dp.t.then_clamp((0, 1)) >> dp.t.then_resize(size, 0)
        return (resized >> dp.t.then_sum() >> dp.m.then_laplace(2.0))(data)

    with (tmp_path / "sizes").open("w") as log:
        assert outcome(traced(release)) == "within-claim"
    assert 1000 <= max(map(int, (tmp_path / "sizes").read_text().split())) < 10**6
