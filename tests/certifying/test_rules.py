"""Programs in which pandas does what a rule might not expect. Each must be refused, or bounded."""

import re
import subprocess
import sys

import pandas as pd
import pytest

from benchmarks.mutants.certifier import REFUSAL_MUTANTS
from benchmarks.mutants.mutant import ROOT
from dpspec.adapters._pandas import stand_ins
from dpspec.adapters._pandas.stand_ins import operands
from dpspec.claims._ledger.certifying.comparison import compare
from dpspec.claims._ledger.certifying.programs import FAMILIES, GRAMMAR, Case
from dpspec.trace._certifying.derivation import StandIn

UNSTABLE = "df = df.sort_values('paid')"
BY_WARD = "groupby(df.ward).sum().reindex(WARDS, fill_value=0)"

# What pandas does, a program that it would break, and words of the refusal.
REFUSED = {
    "value_counts sorts by count": (
        "n = df.groupby('who', sort=False, observed=True).paid.sum(); "
        "return [(df.who.value_counts().values * n).sum()]",
        "different rows",
    ),
    "ties among counts fall anyhow": (
        "return [len(df.value_counts(['who', 'ward']).groupby('who').head(1))]",
        "come first",
    ),
    "value_counts lists unused categories": (
        "return [df.grade.value_counts(dropna=False).get('a', 0)]",
        "every category",
    ),
    "an unstable sort decides the first rows": (
        f"{UNSTABLE}; return [df.groupby('who').head(1).cost.count()]",
        "come first",
    ),
    "an unstable sort decides how a sum rounds": (
        f"{UNSTABLE}; return [(df.groupby('who').cost.sum() > 0).sum()]",
        "come first",
    ),
    "an unstable sort decides the label of a duplicate": (
        f"{UNSTABLE}; return [len(df[['who', 'ward']].drop_duplicates()[df.paid])]",
        "different rows",
    ),
    "an unstable sort decides between None and NaN": (
        f"{UNSTABLE}; df = df[['who', 'ward']].drop_duplicates(); "
        "return [(df.ward.astype(str) == 'nan').sum()]",
        "written as text",
    ),
    "an unstable sort decides between the zeros": (
        f"{UNSTABLE}; return [(1 / df.groupby('who').cost.min() > 0).sum()]",
        "-0",
    ),
    "a key is 0 or -0 as it was first seen": (
        "keys = df.groupby(['who', 'cost']).size().reset_index(name='n'); "
        "return [(1 / keys.cost > 0).sum()]",
        "-0",
    ),
    "a missing key turns 0 into -0": ("return [(1 / -df.ward.map({'a': 0}) > 0).sum()]", "-0"),
    "where rounds floats that are all nearly whole": (
        "return [(df.age.where(df.paid, df.cost) > 2).sum()]",
        "rounded",
    ),
    "clip rounds a bound that is nearly whole": (
        "return [(1 / df.age.clip(1e-9, 1)).sum()]",
        "rounded",
    ),
    "replace with no value takes the row before": (
        "return [df.cost.replace(0).count()]",
        "Replace",
    ),
    "None is mapped to objects": ("return [df.ward.map({'a': None}).abs().count()]", "Arithmetic"),
    "text that is all missing may be floats": (
        "df['w'] = df.ward.map({'a': 'b'}); df.loc[df.paid, 'w'] = 'a'; return [len(df)]",
        "another type",
    ),
    "searchsorted starts from its last answer": (
        "return [np.searchsorted([3, 0, 5, 1, 2], df.cost).sum()]",
        "sorted list",
    ),
    "rounded integers are a view": (
        "df['n'] = df.age.clip(0, 1); s = df.n.round(); s *= 9; return [df.n.sum()]",
        "in place",
    ),
    "an array of floats may be a view": (
        "s = df.ward.map({'a': 1}); a = s.to_numpy(float); s *= 9; return [(a > 5).sum()]",
        "in place",
    ),
    "an array cannot change its dtype": ("a = df.small.values; a += df.cost.values", "may raise"),
    "groups hold a view of their keys": (
        "g = df.groupby('who'); df['who'] *= 0; return [len(g.size())]",
        "changed",
    ),
    "groups hold a view of a series": (
        "s = df.who; g = df.groupby(s); s *= 0; return [len(g.size())]",
        "in place",
    ),
    "sums of int32 stay int32": (f"return [df.small.clip(0, 5).{BY_WARD} * 2**29]", "overflow"),
    "a large constant makes a total overflow": (
        "return [(df.paid.sum() + (2**43 - 2)) * 2**20]",
        "overflow",
    ),
    "where wraps a constant round beside int32": (
        "return [(np.where(df.paid, df.came.dt.hour, 2**32) > 5).sum()]",
        "overflow",
    ),
    "value_counts has two orders": (
        "return [(df.who.value_counts().values > df.who.value_counts(sort=False).values).sum()]",
        "different rows",
    ),
    "keys that are all missing become floats": (
        "df = df.groupby(['who', 'ward'], dropna=False).size().reset_index(); "
        "return [df.ward.str.contains('a', na=False).sum()]",
        "no text at all",
    ),
    "unique tells None from NaN": ("return [len(df.ward.replace('b', 'a').unique())]", "nunique"),
    "map cannot look in an empty series of times": (
        "return [len(df.who.map(df.groupby('who').came.min()))]",
        "datetime64",
    ),
    "a total can be an option": (
        "return [df[df.groupby('who').cumcount(ascending=df.paid.sum()) < 1].cost.count()]",
        "setting",
    ),
    "a column that has a key's name is summed too": (
        "return [df[['age', 'paid']].groupby(df.age > 3).sum().reindex([True], fill_value=0)]",
        "a key's name",
    ),
    "a key that is no column may be dropped": (
        "return [len(df.groupby(df.who.rename('p'), as_index=False).cost.count())]",
        "drop these keys",
    ),
    "agg passes options on": (
        "return [df.groupby('ward').paid.agg('sum', min_count=3).reindex(WARDS).fillna(0)]",
        "options",
    ),
    "a frame's counts have a MultiIndex": (
        "return [df.value_counts(['ward']).reindex(WARDS, fill_value=0)]",
        "as a series",
    ),
    "nan_to_num keeps an infinite filling": (
        "return [(np.nan_to_num(df.cost, nan=np.inf) * 0).sum()]",
        "finite",
    ),
    "an empty cross-table of periods raises": (
        "return [pd.crosstab(df.came.dt.to_period('M'), df.town)]",
        "empty cross-table",
    ),
    "a missing key makes rank count NaT as a time": (
        "return [len(df[df.groupby(['who', 'grade'], observed=True).came.rank() < 2])]",
        "as floats",
    ),
    "only the columns that occur are nullable": (
        "return [df.score.groupby([df.ward, df.town]).size().unstack()]",
        "nullable",
    ),
    "a count of a nullable column can be NA": (
        "return [np.where(df.groupby(['who', 'ward']).score.transform('count') > 1, 1, 0).sum()]",
        "nullable",
    ),
    "numpy writes NaN as text beside text": (
        "return [df.assign(w=np.where(df.paid, 'a', df.ward.str[0])).w.count()]",
        "held as floats",
    ),
    "reindex converts times to the labels' unit": (
        "days = grid(pd.date_range('2024-01-01', periods=2)); "
        "return [df.value_counts(['left', 'town']).reindex(days, fill_value=0)]",
        "finer unit",
    ),
    "isin converts times to a finer unit": (
        "return [df.left.isin(pd.date_range('2024-01-01', periods=2)).sum()]",
        "finer unit",
    ),
    "integers wrap round": ("return [((df.age.clip(lower=0) + 1).clip(upper=5)).sum()]", "limit"),
    "an array's sum keeps NaN": ("return [df.cost.clip(0, 1).values.sum()]", "spoil"),
    "a key with no rows gives NaN": ("return [df.ward.value_counts().reindex(WARDS)]", "NaN"),
    "a cap by ward displaces others": ("return [len(df.groupby('ward').head(2))]", "displace"),
}
BOUNDED = {
    "ranks outlast a smaller cap": (
        "df['r'] = df.groupby('who').cumcount(); df = df.groupby('who').tail(2); "
        "return [len(df[df.r >= 2])]"
    ),
    "a join repeats a rank": (
        "df = df.assign(r=df.groupby('who').cumcount(), age=0); "
        "df = df.merge(FEES, left_on='age', right_on='years'); return [len(df[df.r < 1])]"
    ),
    "a divisor of no fixed dtype is a fraction": (
        "return [(df.age.clip(2, 2) % df.small.clip(2.5, 2.5)).sum()]"
    ),
    "-x is not 0 - x": (
        "x = df.cost.clip(0, 1).fillna(0) * 0; return [(1 / -x < 0).sum(), (1 / (0 - x) > 0).sum()]"
    ),
    "a negated test keeps NaN": ("x = df.cost.clip(0, 1); return [x[~(x > 0.5)].fillna(9).sum()]"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refused_because(name):
    program, words = REFUSED[name]
    result = compare(Case(program))
    assert words in result.refusal and not any(result.pairs)


@pytest.mark.parametrize("name", BOUNDED)
def test_bounded_although(name):
    result = compare(Case(BOUNDED[name]), people=4)
    assert all(result.pairs) and not result.fault, result


@pytest.mark.parametrize(
    ("totals", "words"),
    [
        ("df.groupby('ward', dropna=False).size()", "as the key"),
        ("df.cost.clip(0, 50).groupby(df.age).sum()", "Raise it"),
    ],
)
def test_a_threshold_is_refused(totals, words):
    assert words in compare(Case(f"return [{totals}]", "threshold")).refusal


def test_integer_noise_leaves_a_float_a_float():
    noisy = "return [xs[0] + (rng.geometric(1 - 1 / np.e) - rng.geometric(1 - 1 / np.e))]"
    result = compare(Case("return [float(len(df))]", noisy=noisy))
    assert all(result.pairs) and not result.fault, result


def test_an_empty_join_may_reorder_its_columns():
    join = "df = df[['age', 'cost']].merge(FEES[['years', 'fee']].rename(columns={'years': 'age'}))"
    assert not compare(Case(f"{join}; return [df.clip(0, 2).sum()]", seed=1)).fault
    assert all(compare(Case(f"{join}; return [df[['fee', 'age']].clip(0, 2).sum()]")).pairs)


def test_a_shadow_leaves_the_real_class_working():
    stand_ins.shadow(pd.Categorical)
    assert not issubclass(type("New", (), {}), pd.Categorical)


@pytest.mark.parametrize("mutant", REFUSAL_MUTANTS, ids=lambda mutant: mutant.name)
def test_a_planted_fault_still_applies(mutant):
    compile(mutant.applied_to(mutant.file(ROOT).read_text(encoding="utf-8")), mutant.path, "exec")


def subclasses(kind):
    return [each for child in kind.__subclasses__() for each in (child, *subclasses(child))]


def test_the_generator_knows_every_rule():
    kinds = [kind for kind in subclasses(StandIn) if kind.__module__.startswith(stand_ins.__name__)]
    rules = {name for kind in kinds for name in vars(kind) if not name.startswith("_")}
    rules |= {function.__name__ for function in [*operands.FUNCTIONS, *operands._UFUNC_OPERATORS]}
    assert rules - set(re.findall(r"\w+", str((GRAMMAR, FAMILIES)))) == {"kinds"}


def test_without_pandas_the_rows_are_not_run():
    code = "import sys; sys.modules['pandas'] = None; from dpspec.cli._main import main; main()"
    command = [sys.executable, "-c", code, "verify", "certifier-*", "false-certifier-*"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0 and "Not run, since pandas" in run.stdout
    assert "\n18 open.\n" in run.stdout
