"""Two PrivBayes synthesizers, and a local frequency oracle.

The synthesizers read each column's values from the data, which is another fault. Public rows that
hold every value keep that one from being the one found.
"""

import contextlib
import importlib.metadata
import importlib.util
import io
import sys
from types import SimpleNamespace
from typing import Any
from unittest import mock

import pandas as pd
from hypothesis import strategies as st

from benchmarks.faults.case import Case
from dpspec.audit import datasets

_TWO_BITS = st.tuples(st.integers(0, 1), st.integers(0, 1))
_PUBLIC_ROWS = [(0, 0), (0, 1), (1, 0), (1, 1)]


def _synthcity_privbayes() -> Any:
    """Load the released file as it is, without the plugin framework, which needs PyTorch."""
    bases = dict.fromkeys(["Plugin", "Serializable", "DataLoader", "Distribution"], object)
    framework = mock.Mock(**bases, logger=SimpleNamespace(debug=len, info=len))
    core = ["dataloader", "distribution", "plugin", "schema", "serializable"]
    for name in ["", ".logger", ".utils.reproducibility", *(f".plugins.core.{n}" for n in core)]:
        sys.modules[f"synthcity{name}"] = framework
    file = "synthcity/plugins/privacy/plugin_privbayes.py"
    path = str(importlib.metadata.distribution("synthcity").locate_file(file))
    spec = importlib.util.spec_from_file_location("plugin_privbayes", path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.tqdm = iter
    return module.PrivBayes


def synthcity(**options: float) -> Case:
    privbayes = _synthcity_privbayes()

    def network(data: list[Any]) -> list[Any]:
        table = pd.DataFrame([*_PUBLIC_ROWS, *data], columns=["a", "b"])
        model = privbayes(epsilon=1.0, K=1, **options).fit(table)
        return [(str(node), list(map(str, parents))) for node, parents in model.dag]

    return Case(network, datasets(_TWO_BITS, min_size=6))


def data_synthesizer() -> Case:
    from DataSynthesizer.DataDescriber import DataDescriber
    from DataSynthesizer.lib import PrivBayes

    # The library starts a pool of processes in each call, to work out scores that need no noise.
    serial = SimpleNamespace(map=lambda work, tasks: list(map(work, tasks)))
    PrivBayes.Pool = lambda: contextlib.nullcontext(serial)

    def conditional_tables(data: list[Any]) -> Any:
        text = "a,b\n" + "".join(f"{a},{b}\n" for a, b in [(0, 0), (1, 1), *data])
        describer = DataDescriber()
        describer.describe_dataset_in_correlated_attribute_mode(
            io.StringIO(text),
            k=1,
            epsilon=1.0,
            seed=None,
            attribute_to_datatype=dict.fromkeys("ab", "Integer"),
            attribute_to_is_categorical=dict.fromkeys("ab", True),
            attribute_to_is_candidate_key=dict.fromkeys("ab", False),
        )
        return describer.data_description["conditional_probabilities"]

    return Case(conditional_tables, datasets(_TWO_BITS, min_size=1, max_size=40))


def unary_encoding() -> Case:
    from pure_ldp.frequency_oracles.unary_encoding import UEClient

    client = UEClient(epsilon=1.0, d=10, use_oue=True)
    one_item = datasets(st.integers(1, 10), min_size=1, max_size=1)
    return Case(lambda data: client.privatise(data[0]), one_item)
