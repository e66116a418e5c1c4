"""A library is added from outside, with the example of the manual."""

import functools
import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from dpspec import _registry
from dpspec.adapters import register
from dpspec.definitions import InputError
from tests.project.test_docs import blocks
from tests.trace.tracing import imported, traced

PAGE = Path(__file__).parents[2] / "docs/adapters.md"
FILES = {file: text for file, _, text in blocks(PAGE) if file}
LAPLACE = {"noise": "laplace", "scale": "scale"}


@pytest.fixture(autouse=True)
def _adapters_are_forgotten(monkeypatch):
    _registry.registered()
    monkeypatch.setattr(_registry, "_adapters", dict(_registry._adapters))


@pytest.fixture
def toydp():
    with imported("import toydp", toydp=FILES["toydp.py"]) as pipeline:
        yield pipeline.toydp


@pytest.fixture
def adapted(toydp):
    exec(FILES["toydp_adapter.py"], {"__name__": "toydp_adapter"})
    return toydp


def declare(**steps):
    register("toydp", tested_with=["1.2"], steps=steps)


def counted(toydp):
    return traced(lambda data: toydp.add_laplace(len(data), 1))


def test_without_its_adapter_the_library_is_not_traced(toydp):
    assert counted(toydp).verdict == "could-not-trace"


def test_noise_is_charged_at_its_scale_and_the_library_is_put_back(adapted):
    real = adapted.add_laplace
    report = traced(lambda data: adapted.add_laplace(len(data), scale=4))
    assert (report.verdict, report.epsilon) == ("within-claim", pytest.approx(1 / 4))
    assert "toydp_adapter" in report.assumed[-1] and "add_laplace" in report.assumed[-1]
    assert adapted.add_laplace is real


def test_an_adapter_that_took_no_part_is_not_named(adapted):
    report = traced(lambda data: len(data) + np.random.default_rng().laplace())
    assert report.verdict == "within-claim" and "toydp" not in str(report.assumed)


def test_what_is_trusted_is_listed_only_if_a_step_was_taken(toydp):
    register("toydp", tested_with=["1.2"], steps={"add_laplace": LAPLACE}, trusted="It is right.")
    assert "It is right." in counted(toydp).assumed
    report = traced(lambda data: len(data) + np.random.default_rng().laplace())
    assert report.verdict == "within-claim" and len(report.assumed) == 1


def test_an_outside_adapter_with_private_hooks_is_named(toydp):
    register("toydp", tested_with=["1.2"], follow=lambda patches, library: None)
    assert "toydp" in traced(lambda data: len(data) + np.random.default_rng().laplace()).assumed[-1]


def test_a_choice_is_charged_by_its_weights(adapted):
    report = traced(lambda data: adapted.choose({"a": len(data) - 2, "b": 0}, 3))
    assert report.verdict == "overspent"
    assert report.epsilon == pytest.approx(math.log((1 + math.exp(3)) / 2))
    keyed = traced(lambda data: adapted.choose({len(data): 0, "b": 0}, 3))
    assert keyed.epsilon == math.inf


@pytest.mark.parametrize(("factor", "verdict"), [(1, "within-claim"), (2, "overspent")])
def test_a_claim_is_charged_and_not_the_steps_within_it(adapted, factor, verdict):
    release = adapted.NoisyMax(1).release
    report = traced(lambda data: release([factor * len(data)] * 2))
    assert (report.verdict, report.epsilon) == (verdict, pytest.approx(factor))


@pytest.mark.parametrize("noise", ["gaussian", "discrete-gaussian"])
def test_noise_on_a_list_through_a_static_method(toydp, noise):
    def rounded(values, sigma):
        return [value + round(sigma * toydp._exponential()) for value in values]

    toydp.NoisyMax.rounded = staticmethod(rounded)
    declare(**{"NoisyMax.rounded": {"noise": noise, "scale": "sigma"}})
    report = traced(lambda data: toydp.NoisyMax(1).rounded([len(data)] * 2, 3), rho=1)
    assert (report.verdict, report.spent) == ("within-claim", pytest.approx(1 / 9, rel=1e-3))


def test_a_function_that_was_imported_by_name_is_followed(adapted):
    source = "from toydp import add_laplace\ndef count(data): return add_laplace(len(data), 1)"
    names = {"__name__": "user"}
    exec(source, names)
    assert traced(names["count"]).verdict == "within-claim"
    held, bound = adapted.add_laplace, functools.partial(adapted.add_laplace, scale=2)
    assert traced(lambda data: (held(len(data), 2), bound(len(data)))).verdict == "within-claim"


def test_a_function_that_hides_its_parameters_takes_those_of_a_term(toydp):
    toydp.native = functools.partial(lambda *args: toydp.add_laplace(*args))
    toydp.native.__signature__ = 0
    declare(native={"noise": "laplace", "scale": lambda value, scale: scale})
    assert traced(lambda data: toydp.native(len(data), 2)).epsilon == pytest.approx(1 / 2)


def test_data_that_gets_in_beside_the_input_is_no_pass(toydp):
    toydp.shifted = lambda value, scale, shift: toydp.add_laplace(value, scale) + shift
    declare(shifted=LAPLACE)
    assert traced(lambda data: toydp.shifted(len(data), 1, 0)).verdict == "within-claim"
    assert traced(lambda data: toydp.shifted(len(data), 1, sum(data))).verdict == "uncovered"
    assert traced(lambda data: toydp.shifted(len(data), len(data), 0)).verdict == "uncovered"


def test_a_leak_at_a_rare_result_of_a_step_is_found(adapted):
    def release(data):
        noisy = adapted.add_laplace(len(data), 1)
        return sum(data) if noisy > 25 else noisy

    assert traced(release).verdict == "uncovered"


@pytest.mark.parametrize("release", ["1.20.0", "2.0", None])
def test_a_release_that_was_not_tested_is_no_pass(adapted, release):
    adapted.__version__ = release
    report = counted(adapted)
    assert report.verdict == "could-not-trace" and (release or "no number") in report.cause


def test_a_subclass_that_replaces_a_part_is_no_pass(adapted):
    adapted.NoisyMax.draw = lambda self: 1

    class Quiet(adapted.NoisyMax):
        def draw(self):
            return 0

    report = traced(lambda data: Quiet(1).release([len(data), 0]))
    assert report.verdict == "could-not-trace" and "`draw`" in report.cause


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ({"missing": LAPLACE}, "missing"),
        ({"NoisyMax": LAPLACE}, "no function"),
        ({"add_laplace": {}}, "describe no step"),
        ({"add_laplace": LAPLACE | {"epsilon": 1}}, "describe no step"),
        ({"add_laplace": LAPLACE | {"noise": "cauchy"}}, "cauchy"),
        ({"add_laplace": LAPLACE | {"scale": "width"}}, "width"),
        ({"add_laplace": LAPLACE | {"scale": -1}}, "negative"),
        ({"add_laplace": LAPLACE | {"scale": math.nan}}, "scale"),
        ({"add_laplace": LAPLACE | {"scale": lambda value, scale: 1 / 0}}, "ZeroDivisionError"),
        ({"add_laplace": {"epsilon": 1, "norm": "l3"}}, "l3"),
        ({"add_laplace": {"sensitivity": 1}}, "epsilon"),
        ({"add_laplace": {"log_weights": lambda value, scale: [0, value]}}, "no index or key"),
        ({"np.random.laplace": LAPLACE}, "its own adapter"),
    ],
)
def test_a_step_that_is_described_wrongly_is_no_pass(toydp, steps, words):
    toydp.np = np
    declare(**steps)
    report = counted(toydp)
    assert report.verdict == "could-not-trace" and words in report.cause


def test_noise_that_does_not_have_the_shape_of_its_input_is_no_pass(toydp):
    toydp.thrice = lambda value, scale: [toydp.add_laplace(value, scale) for _ in range(3)]
    declare(thrice=LAPLACE)
    assert "same shape" in traced(lambda data: toydp.thrice(len(data), 1)).cause


@pytest.mark.parametrize(
    ("library", "options", "words"),
    [
        (np, {}, "no module's name"),
        ("toy-dp", {}, "no module's name"),
        ("toydp", {"tested_with": "1.2"}, "no list of releases"),
        ("toydp", {"tested_with": []}, "no list of releases"),
        ("toydp", {"tested_with": [1.2]}, "no list of releases"),
        ("toydp", {"steps": ["add_laplace"]}, "does not map"),
        ("toydp", {"steps": {"add_laplace": "laplace"}}, "does not map"),
        ("toydp", {"step": {}}, "takes no 'step'"),
        ("toydp", {"source": "dpspec.adapters._toydp"}, "takes no 'source'"),
        ("numpy", {}, "has one for numpy"),
        ("numpy.random", {}, "has one for numpy"),
        ("diffprivlib", {}, "has one for diffprivlib"),
    ],
)
def test_a_bad_call_is_refused(library, options, words):
    before = _registry.registered()
    with pytest.raises(InputError, match=words):
        register(library, **{"tested_with": ["1"]} | options)
    assert _registry.registered() == before


def test_only_the_module_that_registered_a_library_may_do_so_again(adapted):
    exec(FILES["toydp_adapter.py"], {"__name__": "toydp_adapter"})
    with pytest.raises(InputError, match="toydp_adapter has one"):
        declare()


def install(folder, adapter):
    (folder / "toydp_adapter.py").write_text(adapter)
    (info := folder / "toy_plugin-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: toy-plugin\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[dpspec.adapters]\ntoydp = toydp_adapter\n")


THROUGH_THE_ENTRY_POINT = """
import sys
import numpy as np
from dpspec.audit import pairs
from dpspec.trace import trace

def verdict(mechanism):
    domain = pairs([([1], [1, 3])])
    return trace(mechanism, domain, epsilon=1, seed=0, confirm=False, max_seconds=None).verdict

verdict(lambda data: len(data) + np.random.default_rng().laplace())
assert "toydp_adapter" in sys.modules and "toydp" not in sys.modules
import toydp
print(verdict(lambda data: toydp.add_laplace(len(data), 1)))
print(verdict(lambda data: toydp.add_laplace(sum(data), 1)))
"""


def test_an_installed_package_adds_a_library(tmp_path):
    adapter = FILES["toydp_adapter.py"]
    assert len(adapter.splitlines()) <= 30 and "._" not in adapter
    install(tmp_path, adapter)
    (tmp_path / "toydp.py").write_text(FILES["toydp.py"])
    done = subprocess.run(
        [sys.executable, "-c", THROUGH_THE_ENTRY_POINT],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == ["within-claim", "overspent"], done.stderr


@pytest.mark.parametrize(
    ("adapter", "words"),
    [
        ("import toydp_is_missing", "toydp_is_missing"),
        ("raise SystemExit(0)", "SystemExit"),
        ("", "does not call"),
        ("from dpspec.adapters import register\nregister('torch', tested_with=['2'])", "has one"),
    ],
)
def test_a_broken_entry_point_is_no_pass(tmp_path, monkeypatch, adapter, words):
    install(tmp_path, adapter)
    monkeypatch.syspath_prepend(tmp_path)
    try:
        for _ in range(2):
            report = traced(lambda data: len(data) + np.random.default_rng().laplace())
            assert report.verdict == "could-not-trace"
            assert "toy-plugin" in report.cause and words in report.cause
    finally:
        sys.modules.pop("toydp_adapter", None)
