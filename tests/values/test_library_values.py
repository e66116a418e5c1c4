"""What the adapters tell the checkers about their libraries' values."""

import json
import subprocess
import sys

import pandas as pd
import pytest

from dpspec._values.outputs import flattened
from dpspec._values.records import encode
from dpspec.trace._core.following.contents import fingerprint


def test_a_subclass_of_a_series_gives_away_its_unused_categories():
    class Own(pd.Series):
        pass

    one, other = (Own(pd.Categorical(["a"], ["a", unused])) for unused in "bc")
    assert flattened(one) != flattened(other)
    assert fingerprint(one) != fingerprint(other)


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize("kind", ["plain", "bfloat16", "complex", "sparse", "sparse_csr"])
def test_a_trace_sees_the_entries_of_any_tensor(kind):
    torch = pytest.importorskip("torch")
    convert = {
        "plain": torch.clone,
        "bfloat16": torch.Tensor.bfloat16,
        "complex": torch.Tensor.cfloat,
        "sparse": torch.Tensor.to_sparse,
        "sparse_csr": torch.Tensor.to_sparse_csr,
    }[kind]
    rows = [[0.0, 1.0], [0.0, 1.0], [0.0, 2.0], [1.0, 0.0]]
    first, same, *others = (fingerprint(convert(torch.tensor([row]))) for row in rows)
    assert first == same and first not in others


READ_BACK = """
import json, sys
from dpspec._values.frames import Column, FrameType
from dpspec._values.records import decode, encode

library, stored = sys.argv[1:]
assert not {"pandas", "polars"} & set(sys.modules)
frame = FrameType(library, (Column("x", "Int8"),)).build([{"x": 1}])
print(json.dumps([str(frame["x"].dtype), encode(decode(json.loads(stored)))]))
"""


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_stored_values_open_before_their_library_is_imported(library):
    if library == "polars":
        pytest.importorskip("polars")
    times = [pd.Timestamp("2020-01-01 00:00:00.000000001", tz="UTC"), pd.Period("2020-03"), pd.NA]
    stored = encode(times)
    command = [sys.executable, "-c", READ_BACK, library, json.dumps(stored)]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert json.loads(printed) == ["Int8", stored]
