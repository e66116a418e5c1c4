"""For outputs of any structure, a test counts what a plain loop counts, and its words say so."""

import math
import re
from random import Random

import numpy as np
import pytest

from dpspec._calling.job import Job
from dpspec._values.outputs import flattened, raised, snapshot
from dpspec.audit._core.event import Event, Range
from dpspec.audit._core.feature import Feature, column
from dpspec.audit._report.event_words import event_words
from dpspec.audit._sampling.budget import Allowance, Meter
from dpspec.audit._sampling.executor import LocalExecutor
from dpspec.audit._sampling.sampler import EventCounter, OutputSampler
from dpspec.audit._sampling.table import OutputTable
from dpspec.audit._sampling.tabulation import tabulate
from tests.audit import generated
from tests.audit.generated import distribution, feature_of, holds

DRAWS = 150
NUMBERS = {"round": (0.25,), "remainder": (6.0,), "count": (1.0,), "lookup": (0, 2, 5, 6, 7, 8)}


def outputs_of(seed):
    rng, draw = Random(seed), distribution(Random(seed))
    raising = 0.1 if seed % 3 == 0 else 0
    return [
        ValueError() if rng.random() < raising else draw(rng, rng.randrange(2))
        for _ in range(DRAWS)
    ]


def random_feature(rng, names, ops):
    op = rng.choice(ops)
    if op == "column":
        return column(rng.choice(names))
    numeric = [name for name in names if name.startswith(("output", "len"))]
    several = op in ("weighted", "squares", "max", "min", "count")
    parts = tuple(
        column(name) for name in rng.sample(numeric, min(3 if several else 1, len(numeric)))
    )
    weights = tuple(rng.choice([1.0, -1.0, 0.123456789]) for _ in parts)
    return Feature(op, parts, weights if op == "weighted" else NUMBERS.get(op, ()))


def random_events(seed, outputs, ops, most_ranges):
    rng = Random(seed)
    returned = [output for output in outputs if not isinstance(output, Exception)]
    names = sorted({"output", "<output>", "len(output)"}.union(*map(flattened, returned)))
    for _ in range(25):
        feature = random_feature(rng, names, ops)
        values = [x for output in outputs if math.isfinite(x := feature_of(feature, output))]
        ranges = []
        for _ in range(rng.choice([0, 1, 1, 2, most_ranges]) if values else 0):
            low, high = sorted(rng.choices(values, k=2))
            ends = [(low, low), (low, high), (None, high), (low, None)]
            ranges.append(Range(*rng.choice(ends[:1] if feature.column[:1] == "<" else ends)))
        yield Event(feature, tuple(ranges), rng.random() < 0.3, rng.random() < 0.3)


def counted(event, outputs, batched):
    waiting = iter(outputs)

    def one(data):
        if isinstance(output := next(waiting), Exception):
            raise output
        return output

    def many(data, n):
        batch = [one(data) for _ in range(n)]
        alike = len({getattr(output, "shape", None) for output in batch}) == 1
        return np.array(batch) if alike and isinstance(batch[0], np.ndarray) else batch

    whole = Allowance.of(Meter(), len(outputs), math.inf)
    executor = LocalExecutor(Job(many if batched else one, batched))
    counter = EventCounter(OutputSampler(list, executor, whole, lambda: None), whole)
    hits = np.concatenate(list(counter.count((), event, len(outputs))))
    executor.close()
    return hits.tolist()


@pytest.mark.parametrize("seed", range(40))
def test_the_count_is_that_of_a_plain_loop(seed):
    outputs = outputs_of(seed)
    ops = ["column"] * 6 + ["weighted", "squares", "max", "min", "grid", *NUMBERS]
    for event in random_events(seed, outputs, ops, most_ranges=9):
        assert counted(event, outputs, seed % 3 == 1) == [holds(event, o) for o in outputs], event


@pytest.mark.parametrize("wrap", [np.asarray, list, lambda w: dict(enumerate(w.tolist()))])
@pytest.mark.parametrize("batched", [False, True])
def test_wide_outputs_are_counted_likewise(wrap, batched):
    weights = np.random.default_rng(0).normal(size=(12, 5000))
    weights[weights > 1] = np.nan
    outputs = [wrap(row) for row in weights]
    for name in ("output[0]", "output[4999]", "<output[4321]>", "output[5000]", "len(output)"):
        event = Event(column(name), (Range(0, None),))
        assert counted(event, outputs, batched) == [holds(event, output) for output in outputs]


def test_an_event_refuses_a_table_that_lacks_one_of_its_columns():
    event = Event(Feature("max", (column("output[0]"), column("output[1]"))), (), absent=True)
    with pytest.raises(RuntimeError, match=r"output\[1\]"):
        event.hits(OutputTable(("output[0]",), np.zeros((1, 3))))


def test_a_pattern_is_equal_just_where_all_its_parts_are():
    values = np.random.default_rng(0).choice([0.0, -0.0, 1.0, 2.0, np.nan], (3, 400))
    table = OutputTable(("a", "b", "c"), values)
    codes = Feature("pattern", tuple(map(column, "abc"))).values(table)
    patterns = [repr((output + 0.0).tolist()) for output in values.T]
    assert len(set(zip(codes, patterns, strict=True))) == len(set(codes)) == len(set(patterns))


# What follows reads an event's words as a person would, knowing nothing of the event.


def subject_value(words, output):
    """Return the number or label that a phrase denotes, or None."""
    if found := re.fullmatch(r"(.*) rounded to a multiple of 2\*\*(-?\d+)", words):
        x, step = subject_value(found[1], output), 2.0 ** int(found[2])
        return generated.whole(round, x / step) * step if isinstance(x, float) else None
    if found := re.fullmatch(r"the (greatest|least) of (.*)", words):
        parts = [subject_value(name, output) for name in re.split(", | and ", found[2])]
        choose = max if found[1] == "greatest" else min
        return choose((x for x in parts if isinstance(x, float)), default=None)
    if " + " in words or " - " in words or " * " in words or words.startswith("- "):
        terms = re.findall(r"(?:^|(-) |\+ )(?:([\d.]+) \* )?((?:len\()?output\S*)", words)
        parts = [(s, w, subject_value(name, output)) for s, w, name in terms]
        products = (float(s + (w or "1")) * x for s, w, x in parts if isinstance(x, float))
        total = generated.added(products) + 0.0
        return total if total == total else None
    if words.startswith("len("):
        part = generated.part_at(words[4:-1], output)
        return float(len(part)) if hasattr(part, "__len__") else None
    part = generated.part_at(words, output)
    number = generated.number_of(part)
    return number if number == number else generated.label_of(part)


def option_holds(option, value):
    is_number = isinstance(value, float)
    if option in ("absent", "without a label"):
        return not is_number if option == "absent" else not isinstance(value, str)
    if found := re.fullmatch(r"at (least|most) (\S+)", option):
        return is_number and (
            value >= float(found[2]) if found[1] == "least" else value <= float(found[2])
        )
    if found := re.fullmatch(r"between (\S+) and (\S+)", option):
        return is_number and float(found[1]) <= value <= float(found[2])
    if found := re.fullmatch(r"the one nearest (\S+)", option):
        return is_number and abs(value - float(found[1])) < NUMBERS["round"][0] / 2
    if re.fullmatch(r"-?(\d\S*|inf)", option):
        return value == float(option)
    return value == option.replace("a raised", "raises")


def words_hold(words, output):
    words = re.sub(r" \(as when .*\)$|, where a missing part counts as 0$", "", words)
    fixed = {
        "the output is anything": True,
        "nothing happens": False,
        "the call raises ValueError": isinstance(output, ValueError),
        "the call does not raise ValueError": not isinstance(output, ValueError),
        "the call returns a number": isinstance(subject_value("output", output), float),
        "the call returns no number": not isinstance(subject_value("output", output), float),
    }
    if words in fixed:
        return fixed[words]
    if found := re.fullmatch(r"(.*) (exists|does not exist) as a number", words):
        return isinstance(subject_value(found[1], output), float) == (found[2] == "exists")
    subject, negation, options = re.fullmatch(r"(.*?) is (not |neither )?(.*)", words).groups()
    value = subject_value(subject, output)
    if options.startswith("a text"):
        return isinstance(value, str) != bool(negation)
    return any(option_holds(o, value) for o in re.split(", | n?or ", options)) != bool(negation)


@pytest.mark.parametrize("seed", range(60))
def test_the_words_describe_the_set_that_is_counted(seed):
    outputs = outputs_of(seed)
    snapshots = [raised(o) if isinstance(o, Exception) else snapshot(o) for o in outputs]
    ops = ["column"] * 4 + ["weighted", "max", "min", "round"]
    read = 0
    for event in random_events(seed, outputs, ops, most_ranges=4):
        if not all(re.match(r"<?output|len", name) for name in event.feature.columns()):
            continue
        sample = tabulate(snapshots, tuple({*event.feature.columns(), "<output>"}))
        words = event_words(event, sample)
        assert [words_hold(words, o) for o in outputs] == event.hits(sample).tolist(), words
        read += 1
    assert read >= 5


@pytest.mark.parametrize(
    ("feature", "ends", "words"),
    [
        (
            Feature("round", (column("output"),), (2.0**464,)),
            (0, 0),
            "output rounded to a multiple of 2**464 is 0",
        ),
        (column("output"), (None, 0.12345678912), "output is at most 0.12345678912"),
        (
            column("<list(output)[0]>"),
            (None, None),
            "the first of the 2 or more keys of output exists",
        ),
        (column("(7 in output)"), (None, None), "7 in output"),
    ],
)
def test_the_words_leave_out_no_condition(feature, ends, words):
    assert event_words(Event(feature, (Range(*ends),)), tabulate([5.0])) == words
