"""Naming the line at fault, on small pipelines with one mistake each.

In a pipeline, `# mend` marks the line that should come first, and `# from` one that must be listed.
"""

import contextlib
import linecache
import sys

import numpy as np
import pandas as pd
import pytest

from dpspec.trace._explain import history
from dpspec.trace._explain.history import History
from dpspec.trace._explain.ranking import way_to_output, way_to_step

HELPERS = """
from collections import Counter
from dataclasses import dataclass
WARDS = ["a", "b", "c"]
def laplace(value, sensitivity=1, epsilon=1.0):
    scale = sensitivity / epsilon
    return value + rng.laplace(0, scale, np.shape(value))
def release(df):
    kept = []
    for row in df.to_dict("records"):
        if row["cost"] >= 0:
            kept.append(row)
    return pipeline(df, kept)
"""
PIPELINES = """
=== skipped step, on one line
def pipeline(df, rows):
    counts = df.groupby("ward").size()
    out = {}
    for ward in ["c", "a", "b"]:
        if ward not in counts: continue  # mend
        out[ward] = laplace(counts.get(ward, 0))
    out["all"] = len(df) + rng.laplace(0, 1)
    return out
=== doubled budget, on one line
def pipeline(df, rows):
    counts = df.groupby("ward").size()
    out = {}
    for ward in WARDS:
        eps = 0.1
        if counts.get(ward, 0) > 0: eps = 2 * eps  # mend
        out[ward] = laplace(counts.get(ward, 0), 1, eps)
    return out
=== doubled budget, in a block
def pipeline(df, rows):
    n = len(df)  # from
    eps = 0.5
    if n > 4:  # mend
        eps *= 2
    return laplace(df.cost.sum(), 100, eps)
=== budget by a conditional expression
def pipeline(df, rows):
    total = df.cost.sum()
    eps = 1.0 if len(rows) > 4 else 0.5  # mend
    return laplace(total, 100, epsilon=eps)
=== step in a conditional expression
def pipeline(df, rows):
    total = laplace(df.cost.sum(), 100)
    rare = laplace(1) if (df.ward == "c").any() else 0  # mend
    return total, rare
=== loop over unique keys
def pipeline(df, rows):
    out = []
    for ward in df.ward.unique():  # mend
        part = df[df.ward == ward]
        out.append(laplace(len(part)))
    return out
=== loop over groups
def pipeline(df, rows):
    out = {}
    for ward, part in df.groupby("ward"):  # mend
        out[ward] = laplace(part.cost.sum(), 100)
    return out
=== comprehension over keys from the data
def pipeline(df, rows):
    counts = Counter(row["ward"] for row in rows)  # from
    return {ward: laplace(n) for ward, n in counts.items()}  # mend
=== early return on few rows
def mean(values):
    if len(values) < 5:  # mend
        return None
    return laplace(sum(values), 100) / laplace(len(values))
def pipeline(df, rows):
    return {"n": laplace(len(df)), "mean": mean([row["cost"] for row in rows])}
=== exception on few rows
def pipeline(df, rows):
    total = laplace(df.cost.sum(), 100)
    if len(df) < 5:  # mend
        raise ValueError("too few")
    return total
=== missing key
def pipeline(df, rows):
    total = laplace(df.cost.sum(), 100)
    counts = df.ward.value_counts()  # from
    rare = counts["c"]  # mend
    return total
=== exact score against a threshold
class Network:
    def __init__(self, threshold):
        self.threshold = threshold
    def score(self, df, column):
        return df[column].std()
    def fit(self, df):
        self.edges = []
        for column in ["age", "cost"]:
            score = self.score(df, column)
            laplace(score)
            if score >= self.threshold:  # mend
                parents = ["ward"]
            else:
                parents = []
            self.edges.append((column, parents))
        return self
def pipeline(df, rows):
    model = Network(25).fit(df)
    return [(node, list(parents)) for node, parents in model.edges]
=== bound from the data, through a helper
def private_sum(values, bound, eps):
    return laplace(values.clip(0, bound).sum(), bound, eps)
def pipeline(df, rows):
    df = df[df.age > 0]
    bound = df.cost.max()  # mend
    n = laplace(len(df))
    return private_sum(df.cost, bound, 0.5) / n
=== bounds unpacked
def limits(values):
    low = 0
    high = np.percentile(values, 95)  # mend
    return low, high
def pipeline(df, rows):
    low, high = limits(df.cost.to_numpy())
    noise = rng.laplace(0, high - low)
    return noise + df.cost.clip(low, high).sum()
=== bound kept on an object
class Sum:
    def fit(self, df):
        self.rows = len(df)
        self.bound = df.cost.abs().max()  # mend
    def release(self, df):
        return rng.laplace(df.cost.sum(), self.bound)
def pipeline(df, rows):
    query = Sum()
    query.fit(df)
    return query.release(df)
=== bound found in a loop
def pipeline(df, rows):
    top, total = 0, 0
    for row in rows:
        total += row["cost"]
        top = max(top, row["cost"])  # mend
    return laplace(total, top)
=== bound in a dictionary of settings
def pipeline(df, rows):
    settings = {
        "rows": len(df),
        "bound": df.cost.max(),  # mend
    }
    noisy = lambda value: laplace(value, settings["bound"])
    return noisy(df.cost.sum())
=== sensitivity of a mean
def pipeline(df, rows):
    n = len(rows)  # mend
    sensitivity = 100 / max(n, 1)
    return laplace(df.cost.mean(), sensitivity)
=== size from the data
def pipeline(df, rows):
    counts = df.ward.value_counts()  # mend
    values = counts.to_numpy()
    return values + rng.laplace(0, 1, len(values))
=== exact count in a dictionary
def pipeline(df, rows):
    total = df.cost.sum()
    return {
        "total": total + rng.laplace(0, 100),
        "rows": len(df),  # mend
        "age": laplace(df.age.sum(), 100),
    }
=== exact divisor
def pipeline(df, rows):
    noisy_sum = laplace(df.cost.sum(), 100)
    mean = noisy_sum / len(df)  # mend
    return {"mean": round(mean, 2)}
=== exact divisor, taken earlier
def pipeline(df, rows):
    n = len(df)  # from
    total = df.cost.sum()
    out = {}
    out["mean"] = (total + rng.laplace(0, 100)) / n  # mend
    out["age"] = laplace(df.age.sum(), 100)
    return out
=== exact divisor, counted in a loop
def pipeline(df, rows):
    n = 0
    for row in rows:
        if row["age"] > 18:
            n += 1  # from
    return laplace(df.cost.sum(), 100) / n  # mend
=== exact count stored first
def pipeline(df, rows):
    out = {}
    out["rows"] = len(rows)  # mend
    out["total"] = laplace(df.cost.sum(), 100)
    return out
=== suppression by the true count
def pipeline(df, rows):
    out = {}
    for ward in WARDS:
        count = (df.ward == ward).sum()  # from
        noisy = laplace(count)
        out[ward] = noisy if count > 0 else None  # mend
    return out
=== suppression in a block
def pipeline(df, rows):
    out = {}
    for ward in WARDS:
        count = sum(row["ward"] == ward for row in rows)  # from
        noisy = laplace(count)
        if count > 0:  # mend
            out[ward] = noisy
    return out
=== mask by true counts
def pipeline(df, rows):
    counts, _ = np.histogram(df.cost, bins=[0, 25, 50, 100])  # from
    noisy = laplace(counts)
    shown = noisy[counts > 0]  # mend
    return shown.tolist()
=== order by true totals
def pipeline(df, rows):
    totals = {w: df.cost[df.ward == w].sum() for w in WARDS}  # from
    noisy = {w: laplace(totals[w], 100) for w in WARDS}
    ranked = sorted(noisy.items(), key=lambda item: -totals[item[0]])  # mend
    return ranked
=== labels from the data
def pipeline(df, rows):
    labels = sorted(set(df.ward))  # from
    noisy = laplace(np.array([(df.ward == w).sum() for w in WARDS]))
    return dict(zip(labels, noisy))  # mend
=== the exact value returned
def private_total(values):
    total = values.sum()  # from
    noisy = laplace(total, 100)
    return total  # mend
def pipeline(df, rows):
    return {"n": laplace(len(df)), "total": private_total(df.cost)}
=== a column without noise
def pipeline(df, rows):
    table = df.groupby("ward")[["age", "cost"]].sum().reindex(WARDS, fill_value=0)  # from
    out = pd.DataFrame(index=WARDS)
    out["age"] = laplace(table["age"].to_numpy(), 100)
    out["cost"] = table["cost"]  # mend
    return out
=== clamped to the true maximum
def pipeline(df, rows):
    top = df.cost.max()  # from
    noisy = laplace(df.cost.sum(), 100)
    noisy = min(noisy, top)  # mend
    return [noisy]
=== exact field of a dataclass
@dataclass
class Summary:
    total: float
    oldest: int
def pipeline(df, rows):
    oldest = df.age.max()  # from
    summary = Summary(
        total=laplace(df.cost.sum(), 100),
        oldest=oldest,  # mend
    )
    return summary
=== exact value from a generator
def lines(df):
    yield laplace(df.cost.sum(), 100)
    yield df.age.max()  # mend
def pipeline(df, rows):
    return list(lines(df))
=== decorated helper with a scale from the data
import functools
def logged(f):
    @functools.wraps(f)
    def wrapper(*args, **kwargs):
        return f(*args, **kwargs)
    return wrapper
@logged
def noisy_sum(values, bound):
    return laplace(values.sum(), bound)
def pipeline(df, rows):
    spread = df.cost.max() - df.cost.min()  # mend
    return noisy_sum(df.cost, bound=spread)
=== bounds for each column
def pipeline(df, rows):
    bounds = df[["age", "cost"]].max()  # mend
    return [laplace(df[c].sum(), bounds[c]) for c in ["age", "cost"]]
=== break on an exact count
def pipeline(df, rows):
    out = []
    for limit in (20, 50, 100):
        above = len(df[df.cost > limit])  # from
        if above == 0:  # mend
            break
        out.append(laplace(above))
    return out
=== while loop on the data
def pipeline(df, rows):
    left, out = len(df), []
    while left > 0:  # mend
        out.append(laplace(1))
        left -= 2
    return out
=== exact mean in a text
def pipeline(df, rows):
    total = laplace(df.cost.sum(), 100)
    mean = df.age.mean()  # from
    text = f"total {total}, mean age {mean}"  # mend
    return {"text": text}
=== filled by a helper
def describe(df, out):
    out["largest"] = df.cost.max()  # mend
def pipeline(df, rows):
    out = {"total": laplace(df.cost.sum(), 100)}
    describe(df, out)
    out["n"] = laplace(len(df))
    return out
=== keys tallied in a loop
def pipeline(df, rows):
    counts = {}
    for row in rows:
        counts[row["ward"]] = counts.get(row["ward"], 0) + 1  # from
    out = {}
    for ward, count in counts.items():  # mend
        out[ward] = laplace(count)
    return out
=== filter in a comprehension
def pipeline(df, rows):
    counts = df.ward.value_counts().reindex(WARDS, fill_value=0)  # from
    noisy = {w: laplace(counts[w]) for w in WARDS}
    return {
        w: value
        for w, value in noisy.items()
        if counts[w] > 0  # mend
    }
=== variance around the exact mean
def pipeline(df, rows):
    x = df.cost.clip(0, 100)
    mean = x.mean()  # from
    n = laplace(len(x))
    squares = laplace((x ** 2).sum(), 10000)
    variance = (
        squares / n
        - mean ** 2  # mend
    )
    return {"n": n, "variance": variance}
=== noise on all but one entry
def pipeline(df, rows):
    counts = np.array([(df.ward == w).sum() for w in WARDS], dtype=float)  # from
    for i in range(2):
        counts[i] = laplace(counts[i])
    return counts.tolist()  # mend
=== caught exception
def pipeline(df, rows):
    counts = df.ward.value_counts()  # from
    try:
        rare = laplace(counts["c"])  # mend
    except KeyError:
        rare = 0
    return [rare]
=== label by an exact count
def pipeline(df, rows):
    n = df.shape[0]  # from
    noisy = laplace(n)
    if n >= 5:  # mend
        label = "large"
    else:
        label = "small"
    return {"n": noisy, "label": label}
=== budget split by the number of groups
def pipeline(df, rows):
    groups = df.ward.nunique()  # mend
    eps = 1.0 / groups
    out = {}
    for ward in WARDS:
        out[ward] = laplace((df.ward == ward).sum(), epsilon=eps)
    return out
=== noise applied to each group
def pipeline(df, rows):
    sizes = df.groupby("ward").size()  # from
    noisy = sizes.map(lambda n: laplace(n))  # mend
    return noisy.to_dict()
=== exact winner
def pipeline(df, rows):
    totals = df.groupby("ward").cost.sum().reindex(WARDS, fill_value=0)
    noisy = laplace(totals.to_numpy(), 100)
    best = totals.idxmax()  # from
    return {"best": best, "total": noisy.max()}  # mend
=== property on a class
class Table:
    def __init__(self, df):
        self.df = df
    @property
    def bound(self):
        return self.df.cost.max()  # mend
    def total(self):
        return laplace(self.df.cost.sum(), self.bound)
def pipeline(df, rows):
    return Table(df).total()
=== normalised by the exact total
def normalise(values, total):
    return values / total  # mend
def pipeline(df, rows):
    counts = np.array([(df.ward == w).sum() for w in WARDS])
    noisy = laplace(counts)
    shares = normalise(noisy, counts.sum())  # from
    return shares.tolist()
=== zeroed in place
def pipeline(df, rows):
    counts = np.array([(df.ward == w).sum() for w in WARDS])  # from
    noisy = laplace(counts)
    noisy[counts == 0] = 0  # mend
    return noisy.tolist()
=== updated with exact values
import contextlib
def pipeline(df, rows):
    report = {"total": laplace(df.cost.sum(), 100)}
    with contextlib.nullcontext():
        report.update(rows=len(df), source="wards")  # mend
    return report
=== a closure's scale
def maker(bound):
    def noisy(value):
        return laplace(value, bound)
    return noisy
def pipeline(df, rows):
    costs = sorted(row["cost"] for row in rows)
    top = costs[-1]  # mend
    noisy = maker(top)
    return noisy(sum(costs))
=== statements that share a line
def pipeline(df, rows):
    groups = df.groupby("ward"); counts = groups.size()  # from
    if "c" not in counts: return [0]  # mend
    return [laplace(counts["c"])]
"""
CASES = dict(case.split("\n", 1) for case in PIPELINES.split("=== ")[1:])
LARGER = pd.DataFrame(
    {"ward": list("abcab"), "age": [30, 41, 77, 25, 52], "cost": [10.0, 20.0, 95.0, 30.0, 15.0]}
)
SMALLER = LARGER.drop(index=2).reset_index(drop=True)
PINNED = 500.0


class Stopped(BaseException):
    pass


class Noise(float):
    __array_ufunc__ = None

    def __add__(self, value):
        return self.run.step(self.scale, value)

    __radd__ = __add__


class Run:
    """A stand-in for the tracer: every noisy value is PINNED, and a step that differs stops it."""

    def __init__(self, source, data, earlier=None):
        file = f"<pipeline {hash(source)}>"
        linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
        names = {"np": np, "pd": pd, "rng": self, "__name__": __name__}
        exec(compile(source, file, "exec"), names)
        self.file, self.earlier, self.steps = file, earlier, []
        self.what = self.output = None
        self.history = History(lambda frame: frame.f_code.co_filename == file)
        with contextlib.suppress(Stopped, ValueError, KeyError), self.history:
            self.output = names["release"](data)

    def laplace(self, loc, scale, size=None):
        if loc != 0:
            return self.step(scale, loc)
        noise = Noise()
        noise.run, noise.scale = self, scale
        return noise

    def step(self, scale, value):
        self.history.step()
        frame, place = sys._getframe(), []
        while frame := frame.f_back:
            place += [frame.f_lineno] * (frame.f_code.co_filename == self.file)
        step = {"place": place, "shape": np.shape(value), "scale": scale}
        if self.earlier:
            expected = [*self.earlier.steps, {}][len(self.steps)]
            self.what = next((what for what in step if step[what] != expected.get(what)), None)
            if self.what:
                raise Stopped
        self.steps.append(step)
        return np.full(np.shape(value), PINNED) if np.ndim(value) else PINNED


def differing_part(one, other, path="out"):
    if hasattr(one, "__dataclass_fields__"):
        return next(f"{path}.{k}" for k in vars(one) if vars(one)[k] != vars(other)[k])
    if not isinstance(one, dict | list | tuple | pd.DataFrame) or type(one) is not type(other):
        return path
    if len(one) != len(other):
        return f"len({path})"
    keys = range(len(one)) if isinstance(one, list | tuple) else one
    key = next(key for key in keys if repr(one[key]) != repr(other[key]))
    return differing_part(one[key], other[key], f"{path}[{key!r}]")


def locate(source, data=LARGER, neighbour=SMALLER):
    first = Run(source, data)
    second = Run(source, neighbour, first)
    runs = first.history, second.history
    if second.what or len(second.steps) < len(first.steps):
        return way_to_step(*runs, len(second.steps), second.what or "place")
    raised = first.output is None or second.output is None
    return way_to_output(*runs, "" if raised else differing_part(first.output, second.output))


@pytest.mark.parametrize("pair", [(LARGER, SMALLER), (SMALLER, LARGER)], ids=["remove", "add"])
@pytest.mark.parametrize("name", CASES)
def test_the_line_to_mend_comes_first(name, pair):
    listed = [place.source for place in locate(HELPERS + CASES[name], *pair)]
    assert listed[0].endswith("# mend"), listed
    assert sum(line.endswith("# from") for line in listed) == CASES[name].count("# from"), listed


def test_a_place_names_its_function_and_line():
    source = HELPERS + CASES["early return on few rows"]
    place = locate(source)[0]
    assert place.function == "mean"
    assert source.splitlines()[place.line - 1].strip() == place.source


def test_watching_runs_none_of_the_users_code():
    source = """
calls = []
class Spy(list):
    @property
    def size(self): calls.append("size")
    def __getattr__(self, name): calls.append(name)
    def __iter__(self): calls.append("iter")
    def __len__(self): calls.append("len")
    def __repr__(self): calls.append("repr")
    def __eq__(self, other): calls.append("eq")
def release(df):
    spy, numbers, squares = Spy([1]), iter([1, 2]), (n * n for n in [3, 4])
    held = [spy, numbers, squares]
    unused = spy.size + spy.other if held is None else None
    return calls, list(numbers), list(squares)
"""
    run = Run(source, LARGER)
    assert run.output == ([], [1, 2], [9, 16])
    assert run.history.events and not run.history.gave_up


@pytest.mark.parametrize("body", ["return 1", "raise KeyError", "for _ in range(99): df = df"])
def test_another_tracer_is_put_back(body, monkeypatch):
    monkeypatch.setattr(history, "MAX_EVENTS", 2)
    outer = sys.gettrace()

    def debugger(*_):
        return None

    sys.settrace(debugger)
    try:
        Run(f"def release(df):\n    a = 1\n    b = 2\n    {body}\n", LARGER)
        assert sys.gettrace() is debugger
    finally:
        sys.settrace(outer)


def test_a_long_run_is_watched_only_so_far(monkeypatch):
    monkeypatch.setattr(history, "MAX_EVENTS", 100)
    source = "def release(df):\n    for n in range(999):\n        m = n\n    return m + len(df)\n"
    run = Run(source, LARGER)
    assert (run.output, len(run.history.events)) == (1003, 100)
    assert locate(source) == []


def test_a_branch_is_found_without_the_source(monkeypatch):
    monkeypatch.setattr(linecache, "getlines", lambda *_: [])
    source = HELPERS + CASES["early return on few rows"]
    assert source.splitlines()[locate(source)[0].line - 1].endswith("# mend")
