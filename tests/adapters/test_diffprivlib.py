"""diffprivlib's mechanisms, tools and models, on the real library."""

import functools
import math

import numpy as np
import pytest
from scipy import integrate

from dpspec.audit import audit, pairs
from tests.libraries.recipes import run_recipe
from tests.trace.tracing import source_at, traced

dpl = pytest.importorskip("diffprivlib")
mechanisms, models, tools = dpl.mechanisms, dpl.models, dpl.tools
BIT, SQUARE = ([0], [1]), (np.zeros(2), np.ones(2))
ROWS = [(0.2, 0.9, 0), (0.7, 0.1, 1), (0.5, 0.5, 1)]
ADDED, REPLACED = (ROWS, [*ROWS, (1.0, 1.0, 0)]), (ROWS, [*ROWS[:2], (1.0, 1.0, 0)])


def test_the_recipe_passes_and_can_fail(tmp_path):
    run_recipe("diffprivlib_recipe.py", tmp_path, (", range=(0, 100)", ""))


def direction(x, state):
    made = mechanisms.Bingham(epsilon=4, random_state=state)
    return abs(made.randomise(np.diag([float(x), 0.0]))[0])


def leaf(x, state):
    tree = dpl.models.forest._FittingTree(0, 1, np.arange(2), 1.5, (0, 1), state or np.random)
    return tree.build().fit(np.zeros((x, 1)), np.zeros(x)).values_[0, 0, 0]


def step(name, labels=(0, 1), **settings):
    @functools.cache
    def made(state):
        return getattr(mechanisms, name)(**settings, random_state=state)

    def release(x, state):
        return (made if state else made.__wrapped__)(state).randomise(labels[x])

    return release


UNIT = {"epsilon": 1, "sensitivity": 1}
# Each with the δ at which it is compared.
STEPS = {
    "bounded domain": (step("LaplaceBoundedDomain", (1, 3), **UNIT, lower=0, upper=4), 0),
    "bounded noise": (step("LaplaceBoundedNoise", **UNIT, delta=0.05), 0.1),
    "snapping": (step("Snapping", **UNIT, lower=-5, upper=5), 0),
    "staircase": (step("Staircase", labels=(0, 0.5), **UNIT), 0),
    "discrete Gaussian": (step("GaussianDiscrete", **UNIT, delta=0.05), 0.05),
    "hierarchy": (step("ExponentialHierarchical", "ac", epsilon=1, hierarchy=[*"abc"]), 0),
    "direction": (direction, 0),
    "leaf": (leaf, 0),
}


@pytest.mark.parametrize("name", STEPS)
def test_the_charged_loss_agrees_with_an_audit(name):
    release, delta = STEPS[name]
    charged = traced(lambda data: release(data[0], None), BIT, epsilon=9, delta=delta).epsilon
    state = np.random.RandomState(0)

    def audited(epsilon):
        options = {
            "float_bits": False,
            "seed": 0,
            "max_draws": 6000 if name == "direction" else 20_000,
            "max_seconds": None,
        }
        return audit(
            lambda data: release(data[0], state),
            pairs([BIT]),
            epsilon=epsilon,
            delta=delta,
            **options,
        ).verdict

    assert (audited(charged), audited(charged / 2)) == ("none-found", "violation")


@pytest.mark.parametrize(
    ("name", "settings", "delta"),
    [
        ("LaplaceBoundedDomain", {"epsilon": 1, "lower": 0, "upper": 9}, 0),
        ("LaplaceBoundedNoise", {"epsilon": 1, "delta": 1e-9}, 1e-9),
        ("Snapping", {"epsilon": 1, "lower": 0, "upper": 9}, 0),
        ("Staircase", {"epsilon": 1}, 0),
        ("GaussianDiscrete", {"epsilon": 1, "delta": 0.01}, 0.01),
        ("Uniform", {"delta": 0.1}, 0.1),
    ],
)
def test_a_sensitivity_that_is_too_small_is_caught(name, settings, delta):
    def verdict(sensitivity):
        release = step(name, (0, 2), sensitivity=sensitivity, **settings)
        return traced(lambda data: release(data[0], None), BIT, delta=delta).verdict

    assert (verdict(2), verdict(1)) == ("within-claim", "overspent")


def density(name, value):
    if name == "Uniform":
        return lambda x: float(abs(x - value) < 2)
    if name == "LaplaceBoundedNoise":
        return lambda x: math.exp(-abs(x - value)) * (abs(x - value) < math.log(2 * math.e - 1))
    scale = mechanisms.LaplaceBoundedDomain(**UNIT, lower=0, upper=4)._find_scale()
    return lambda x: math.exp(-abs(x - value) / scale) * (0 < x < 4)


@pytest.mark.parametrize("values", [(0.3, 0.9), (2.4, 0.3)])
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("Uniform", {"sensitivity": 1, "delta": 0.25}),
        ("LaplaceBoundedNoise", UNIT | {"delta": 0.25}),
        ("LaplaceBoundedDomain", UNIT | {"lower": 0, "upper": 4}),
    ],
)
def test_the_delta_is_that_of_the_densities(name, settings, values):
    points = np.linspace(-3, 6, 90_001)
    sides = [np.fromiter(map(density(name, v), points), float) for v in values]
    p, q = (side / integrate.trapezoid(side, points) for side in sides)
    delta = max(
        integrate.trapezoid(np.maximum(a - math.exp(0.2) * b, 0), points)
        for a, b in ((p, q), (q, p))
    )
    release = step(name, values, **settings)
    verdicts = [
        traced(lambda data: release(data[0], None), BIT, epsilon=0.2, delta=each).verdict
        for each in (1.01 * delta, 0.99 * delta)
    ]
    assert verdicts == ["within-claim", "overspent"]


def test_opposite_moves_near_a_bound_compose_in_their_own_directions():
    made = mechanisms.LaplaceBoundedDomain(**UNIT, lower=0, upper=math.inf)
    alike = traced(lambda data: (made.randomise(data[0]), made.randomise(data[0])), BIT)
    opposite = traced(lambda data: (made.randomise(data[0]), made.randomise(1 - data[0])), BIT)
    assert (alike.epsilon, opposite.epsilon) == pytest.approx((2, 2 / made._scale))


def test_a_direction_is_charged_the_density_that_the_library_really_draws_from():
    angles = np.linspace(0, math.pi, 10_000, endpoint=False)
    drop = 4 / 4 * np.sin(angles) ** 2
    # With T's eigenvalues 0 and 1, b is √2. On a zero matrix the direction is uniform.
    real = np.exp(-drop) / (1 + 2 * drop / math.sqrt(2)) ** 2
    state = np.random.RandomState(0)
    drawn = np.mean([1 - direction(1, state) ** 2 for _ in range(1500)])
    assert drawn == pytest.approx(np.average(drop, weights=real), abs=0.02)
    exact = np.abs(np.log(real / real.mean())).max()
    assert exact < traced(lambda data: direction(data[0], None), BIT).epsilon < 1.1 * exact


@pytest.mark.parametrize("name", ["LaplaceBoundedDomain", "Snapping"])
def test_bounds_from_the_data_are_a_leak(name):
    def release(data):
        return getattr(mechanisms, name)(**UNIT, lower=0, upper=900 + len(data)).randomise(1.0)

    assert traced(release).findings[0].kind == "scale-differs"


def test_a_sampler_that_is_replaced_on_one_mechanism_is_no_pass():
    made = mechanisms.Snapping(**UNIT, lower=0, upper=9)
    made._getrandbits = lambda bits: 1
    assert "_getrandbits" in traced(lambda data: made.randomise(len(data))).cause


def fitted(model, *attributes, **settings):
    def release(rows):
        table = np.array(rows)
        made = model(**settings, epsilon=1, accountant=dpl.BudgetAccountant())
        made.fit(table[:, :2], table[:, 2].astype(int))
        return [each(made) if callable(each) else getattr(made, each) for each in attributes]

    return release


def tool(function, **settings):
    return lambda rows: function(
        np.array(rows)[:, 0], epsilon=1, accountant=dpl.BudgetAccountant(), **settings
    )


def splits_and_labels(model):
    return model.tree_.threshold, model.tree_.value


def tree(bounds):
    settings = {"max_depth": 2, "classes": [0, 1], "bounds": bounds}
    return fitted(models.DecisionTreeClassifier, splits_and_labels, **settings)


def components(bounds):
    return fitted(
        models.PCA, "singular_values_", "components_", centered=True, data_norm=bounds and 1
    )


USES = {
    "mean": (lambda bounds: tool(tools.mean, bounds=bounds and (0, 1)), REPLACED),
    "var": (lambda bounds: tool(tools.var, bounds=bounds and (0, 1)), REPLACED),
    "sum": (lambda bounds: tool(tools.sum, bounds=bounds and (0, 1)), REPLACED),
    "scaler": (
        lambda bounds: fitted(models.StandardScaler, "mean_", "var_", bounds=bounds),
        REPLACED,
    ),
    "tree": (tree, ADDED),
    "PCA": (components, ADDED),
}


@pytest.mark.parametrize("name", USES)
def test_public_bounds_pass_and_bounds_from_the_data_do_not(name):
    release, pair = USES[name]
    assert traced(release(SQUARE), pair).verdict == "within-claim"
    report = traced(release(None), pair)
    assert report.verdict == "uncovered"
    assert sum("PrivacyLeakWarning" in each for each in report.warnings) == 1


def test_naive_bayes_reveals_the_size_inside_the_library():
    release = fitted(models.GaussianNB, "theta_", "class_count_", bounds=SQUARE)
    assert [release(rows)[1].sum() for rows in ADDED] == [3, 4]
    report = traced(release, ADDED)
    assert report.verdict == "uncovered" and "made.fit" in source_at(report.findings[0])
    assert "This arises inside diffprivlib, at diffprivlib/" in str(report)


def test_what_the_manual_says_of_the_other_models():
    assert traced(tree(SQUARE), ([(0, 0, 0), (0, 0, 1)], [(0, 0, 0)] * 2)).epsilon == pytest.approx(
        2
    )
    assert traced(tool(tools.sum, bounds=(0, 1)), ADDED).verdict == "uncovered"
    centres = fitted(models.KMeans, "cluster_centers_", n_clusters=2, bounds=SQUARE)
    empty = traced(centres, ([(0, 0, 0)] * 2, [(0, 0, 0), (0, 0, 0), (1, 1, 0)]))
    assert "if cluster not in labels" in str(empty)
    line = fitted(
        models.LinearRegression, "coef_", bounds_X=(0, 1), bounds_y=(0, 1), fit_intercept=False
    )
    assert traced(line, REPLACED).findings[0].kind == "no-noise"


def test_a_short_seed_decides_all_the_noise_of_a_forests_tree():
    settings = {"bounds": SQUARE, "classes": [0, 1], "max_depth": 3}
    trees = fitted(
        models.RandomForestClassifier, lambda m: m.estimators_[0], n_estimators=1, **settings
    )
    [made] = trees(ROWS)
    again = fitted(
        models.DecisionTreeClassifier, splits_and_labels, random_state=made.random_state, **settings
    )
    assert made.random_state < 2**31
    np.testing.assert_equal(again(ROWS), [splits_and_labels(made)])
    forest = fitted(
        models.RandomForestClassifier, lambda m: splits_and_labels(m[0]), n_estimators=1, **settings
    )
    assert traced(forest, ADDED).findings[0].kind == "noise-repeats"


def test_logistic_regression_is_refused_by_its_sampler():
    report = traced(fitted(models.LogisticRegression, "coef_", data_norm=1), ADDED)
    assert report.verdict == "could-not-trace" and "Vector" in report.cause


def test_every_mechanism_is_a_step_or_calls_one():
    from dpspec.adapters._diffprivlib.mechanisms import DESCRIBERS

    kinds = [each for each in vars(mechanisms).values() if isinstance(each, type)]
    own = {kind.__name__ for kind in kinds if "randomise" in vars(kind)} - DESCRIBERS.keys()
    wrappers = {f"{a}{b}" for a in ("Laplace", "Geometric") for b in ("Truncated", "Folded")}
    assert own == wrappers | {"DPMachine", "DPMechanism"}
