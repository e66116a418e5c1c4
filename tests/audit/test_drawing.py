"""Drawing records depends on the strategy alone, disturbs no other thread, and keeps pace."""

import itertools
import random
from concurrent.futures import ThreadPoolExecutor
from random import Random
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from dpspec._calling import watchdog
from dpspec._seeding import cases_fixed_by_seed
from dpspec._tasks import supervisor
from dpspec.audit import audit, datasets, tables
from dpspec.domains import _records as records
from dpspec.domains._table_pairs import TablePairs
from dpspec.trace import trace
from tests.trace.tracing import imported, traced

NUMBERS = range(710_001, 710_200)
UNRELATED = f"CODES = {[*NUMBERS]}\nWORDS = {[f'w{number}' for number in NUMBERS]}"


def test_the_constants_of_an_unrelated_module_change_no_record():
    strategy = st.tuples(st.integers(), st.text(), st.integers())

    def drawn():
        whole = records.draw_records(strategy, 1, np.inf)
        return whole.ordinary, whole.extreme, records.cell_values(strategy, np.inf)

    before = drawn()
    with imported(UNRELATED):
        assert drawn() == before


def test_another_threads_tests_keep_their_constants():
    @seed(0)
    @settings(max_examples=300, database=None, derandomize=False)
    @given(st.integers())
    def collect(number):
        seen.append(number)

    def drawn():
        seen.clear()
        pool.submit(collect).result()
        return list(seen)

    seen = []
    with imported(UNRELATED), ThreadPoolExecutor(1) as pool:
        usual = drawn()
        with cases_fixed_by_seed():
            assert drawn() == usual


@pytest.mark.parametrize(
    "check",
    [
        lambda *job: audit(*job, epsilon=1, max_draws=400),
        lambda *job: trace(*job, epsilon=1, confirm=False),
    ],
    ids=["audit", "trace"],
)
def test_another_thread_keeps_its_noise_and_its_prints(check, capsys):
    drawn = []

    def draw():
        drawn.extend([np.random.laplace(), random.random()])
        print("log")

    def meanwhile(value):
        if len(drawn) < 1000:
            pool.submit(draw).result()
        return value

    with ThreadPoolExecutor(1) as pool:
        meanwhile(None)
        domain = datasets(st.integers(0, 1).map(meanwhile), max_size=1)
        check(lambda data: sum(meanwhile(data)), domain)
        pool.submit(draw).result()
    assert len(set(drawn)) == len(drawn) == 2 * capsys.readouterr().out.count("log") > 100


def test_a_wide_table_draws_a_shared_strategy_once_and_makes_only_the_pairs_asked_for():
    width = 200
    domain = tables(dict.fromkeys(map(str, range(width)), st.sampled_from("abc")))
    with (
        mock.patch.object(records, "cell_values", wraps=records.cell_values) as draw,
        mock.patch.object(TablePairs, "_spread", autospec=True, side_effect=TablePairs._spread),
    ):
        assert len(list(itertools.islice(domain.pairs(Random(0)), 8))) == 8
        assert (draw.call_count, TablePairs._spread.call_count < 3 * width) == (1, True)


def test_each_column_and_each_call_is_a_sign_of_life(monkeypatch):
    signs = []
    monkeypatch.setattr(watchdog, "headway_listeners", [lambda: signs.append(None)])
    assert len(tables(dict.fromkeys("abc", st.booleans())).frame.columns) < len(signs)
    during = []
    traced(lambda data: during.append(len(signs)) or len(data))
    assert len(set(during)) == len(during) > 2


def test_the_supervisor_hears_of_them(cli, tmp_path, monkeypatch):
    heard, read = [], supervisor._message
    monkeypatch.setattr(supervisor, "_message", lambda line: heard.append(line) or read(line))
    text = "[[audit]]\nmechanism = 'builtins:sum'\nepsilon = 1\nrecords = 'boolean'\nmax_size = 1"
    (tmp_path / "a.toml").write_text(text)
    assert cli("trace", tmp_path / "a.toml").status == 1
    assert any("headway" in read(line) for line in heard)
