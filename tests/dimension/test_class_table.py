"""Class tables as people save them: read alike, or refused with the line and the cause."""

import contextlib
import random
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dpspec.definitions import InputError, rational
from dpspec.dimension._class_table import reader
from dpspec.dimension._class_table.reader import plain_numbers, read_class_table

ROWS = [(1, Fraction(1, 2)), (-3, 0), (Fraction(1, 4), 7)]


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        path = tmp_path / "class.csv"
        path.write_bytes(text.encode(encoding))
        return read_class_table(path, **options)

    return read


@pytest.mark.parametrize(
    ("text", "points", "names"),
    [
        ("1,0.5\n-3,0\n0.25,7", None, None),
        ("a,b\n1,1/2\n-3,0\n25%,7\n", "ab", None),
        ("f,1,.5\ng,-3,0\nh,2.5e-1,+7\n", None, "fgh"),
        ("h,1,0.5\ng,-3,0\nf,0.25,7\n", None, "hgf"),
        ("My class\n\nName, a, b\nf, 1, 0.5\n\ng, −3, 0\nh, 0.25, 7\n,,\n", "ab", "fgh"),
        ("Saved;2024;\nname;a;b\nf;1;0,5\ng;-3;0\nh;0,25;7\n", "ab", "fgh"),
        ("Title\n1\t0.5\n-3\t0\n0.25\t7\n", None, None),
        ("a,b,name\n1,0.5,f\n-3,0,g\n0.25,7,h\n", "ab", "fgh"),
        (",0,1\n0,1,0.5\n1,-3,0\n2,0.25,7\n", "01", "012"),
        (",a,b\n0,1,0.5\n1,-3,0\n2,0.25,7\n", "ab", "012"),
        ("ID,a,b\n5,1,0.5\n6,-3,0\n7,0.25,7\n", "ab", "567"),
        ("hypothesis,3,4\nf,1,0.5\ng,-3,0\nh,0.25,7\n", "34", "fgh"),
        ('"a","b"\n"f",1,0.5\n"g",-3,0\n"h",0.25,7\n', "ab", "fgh"),
        (",,,\n,a,b,\n,1,0.5,\n,-3,0,\n,0.25,7,\n", "ab", None),
        ("1.0e+00 5.0e-01\n-3.0e+00  0.0e+00\n2.5e-01 7.0e+00\n", None, None),
        (",name,a,b\n0,f,1,0.5\n1,g,-3,0\n2,h,0.25,7\n", "ab", "fgh"),
        (",name,0,1\n0,f,1,0.5\n1,g,-3,0\n2,h,0.25,7\n", "01", "fgh"),
        (",Unnamed: 0,rule,a,b\n0,0,f,1,0.5\n1,4,g,-3,0\n2,5,h,0.25,7\n", "ab", "fgh"),
        (",a,b,rule\n0,1,0.5,f\n1,-3,0,g\n2,0.25,7,h\n", "ab", "fgh"),
        ('"name","a","b"\n"1","f",1,0.5\n"2","g",-3,0\n"3","h",0.25,7\n', "ab", "fgh"),
        ("h,a,b\nf,1,0.5\ng,-3,0\nh,0.25,7\n", "ab", "fgh"),
        ("...1,a,b\n1,1,0.5\n2,-3,0\n3,0.25,7\n", "ab", "123"),
        ("a,b\n$1,0.5\n-$3,0\n$0.25,7\n", "ab", None),
        ("1;0,5 €\n-3;0 €\n0,25;7 €\n", None, None),
        ('name,a,b\n"f\n# 1",1,0.5\n"# g",-3,0\nh,0.25,7\n', "ab", ("f\n# 1", "# g", "h")),
        ("name,a,b\nf,1,0.5\n# x, or y\ng,-3,0\nh,0.25,7\n", "ab", "fgh"),
    ],
)
def test_layouts(read, text, points, names):
    table = read(text)
    assert table.matrix.functions() == ROWS
    assert table.point_names == (points and tuple(points))
    assert table.row_names == (names and tuple(names))


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("5", [(5,)]),
        ("1,2,3", [(1, 2, 3)]),
        ("1\n2\n", [(1,), (2,)]),
        ("Title\nx0\n1\n2\n", [(1,), (2,)]),
        ("name,x\nf,1\ng,2\n", [(1,), (2,)]),
        ("name,x\nf,1\n", [(1,)]),
        ("a;b\n1.234;0,5\n", [(1234, Fraction(1, 2))]),
        ("a;b\n1.234;0.5\n", [(Fraction(617, 500), Fraction(1, 2))]),
    ],
)
def test_one_row_or_one_column(read, text, rows):
    assert read(text).matrix.functions() == rows


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no row of numbers"),
        ("1,2\n3\n4,5\n", "line 2: the table has 2 columns, and this row fills 1"),
        ("1,2\n3,4\n4,5,6\n", "line 3: the table has 2 columns, and this row fills 3"),
        ("1,2,3\n3,4\n4,5\n", "line 1: the row fills 3"),
        ("1\n3,4\n4,5\n", "line 1"),
        ("f,1\ng,3,4\nh,4,5\n", "line 1"),
        ("1,2,3\n4,,6\n", "line 2: value 2 is missing"),
        ("1,x\n3,4\n5,6\n", "line 1: 'x' is not a number"),
        ("nan,nan\n3,4\n", "line 1: 'nan' is not a number"),
        ("a,b\nc,d\n3,4\n5,6\n", "line 2: 'c' is not a number"),
        ("a,b\ntrue,1\nfalse,0\n", "line 2: 'true' is not a number"),
        ("x\nabout 1\n2\n3\n", "line 2: 'about 1' is not a number"),
        ("1,2\n1/0,3\n", "line 2: .* divides by zero"),
        ("x\n0,5\n0,25\n", "line 2: 0,5 could be two values"),
        ("x,0,1\nf,1,2\n", "line 1: .* --header or --no-header"),
        ("a,b\n0,1,2\n1,3,4\n", "line 1: the header names 2 of the 3"),
        ("a;b\n1;2\n1.234;5\n", "line 3: .* thousands"),
        ("name,a\nf,1\ng,2\nTotal,3\n", "line 4: .* looks like a sum"),
        ("name,a\nf,1\nLow subtotal:,1\ng,2\n", "line 3: .* looks like a sum"),
        ("name,a\nmean,1\ntotal variation,2\nMedian,3\n", "hypothesis 3 is called 'Median'"),
        ('name,a\nf,1\n"g,2\nh",3\n', "line 3: a quote opens here"),
        ('a,name\n1,f\n2,"g\n3,h"\n', "line 3: a quote opens here"),
        ('"Title\nf,1,2\ng,3,4"\nh,5,6\ni,7,8\n', "line 1: a quote opens here"),
        ("name,a\n" + "f,1\n" * 200 + '"g,2\nh",3\n', "line 202: a quote opens here"),
        ("1\n" + "9" * 5000, "line 2: .* digits"),
    ],
)
def test_refusals(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_options_settle_a_doubt(read):
    text = "0,1,2\n1,0,0\n0,1,1\n"
    with pytest.raises(InputError, match="--header"):
        read(text)
    assert len(read(text, header=False).matrix) == 3
    assert read(text, header=True, names=True).matrix.functions() == [(0, 0), (1, 1)]
    assert read('"X","a"\n1,5\n2,7\n', names=True).matrix.functions() == [(5,), (7,)]


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("name,a\n" + "f,1\n" * 200 + "# 4,2\n", "line 202 starts with #"),
        ("# 4,1,2\nf,3,4\ng,5,6\n", "line 1 starts with #"),
        ("X,a\n1,0\n2,0\n", "R's row numbers"),
        ("X,a\n1,0\n4,0\n7,4\n", "like an index"),
        ("nr,a\n1,0\n2,0\n3,0\n", "like an index"),
        ("nr,a\n1,5\n2,0\n3,0\n4,0\n5,0\n", "like an index"),
        ("dose,a\n0.1 mg,0\n<0.9 mg,0\n", "names or values"),
        ("a,cost\n0,USD 5\n1,(7)\n", "names or values"),
        ("No.,a,b\n1,0,1\n2,1,2\n", "like an index"),
        ("1,2,3\n0.5,0.1,0.2\n", "first row counts"),
        ("h,0,1,2,3,4\nf,4,1,0,0,0\n", "first row counts"),
        ("$5,$10\n0,1\n1,0\n", "only line 1 holds prices"),
        (",0,1\n" + "f,0,1\n" * 200 + ",0,1\ng,1,1\n", "hypothesis 201 has no name"),
        ("name,10,20\nf,0,1\nname,10,20\ng,1,1\n", "hypothesis 2 is called 'name'"),
        (",a,a\n,1,2\n0,0,1\n1,1,0\n", "hypothesis 1 has no name"),
        ("f,0\ng,1\nMean,0.5\n", "hypothesis 3 is called 'Mean'"),
        (",,a,b\nf,0,0,1\nf,1,1,0\n", "line 1 could be a title"),
        (",a,b,All\nf,0,1,1\nAll,0,1,1\n", "'All' could sum up"),
        ("a,index\n0,0.5\n1,0.7\n", "'index' could hold names"),
        ("a,b\nJan-04,1\nMar-04,0\n0,1\n", "names or values"),
        *[
            (f"a,b\n{cell},0\n{cell},1\n", "names or values")
            for cell in ["None", "($5)", "$5k", "50¢", "½", "np.float64(0.5)", "1e-3 s", "f: 0"]
        ],
        (",a\n5 mg,0\n7 mg,1\n", ""),
        ("f(1),0\nt=0.5,1\nmodel 2,1\nall,1\n", ""),
        ("A title\n0,1,1\n1,0,1\n", ""),
        ("# from 1, 2 and 3\nname,a\n1st,1\n2nd,2\n", ""),
        ("X,Y\n0,1\n1,0\n", ""),
        ("1,2,3\n4,5,6\n", ""),
        ("a,b\n0,0\n1,1\n2,2\n", ""),
        ("1,2\n# 3,4\n", ""),
    ],
    ids=lambda text: text[:20],
)
def test_a_doubtful_row_or_column_is_refused(read, text, doubt):
    with pytest.raises(InputError, match=doubt) if doubt else contextlib.nullcontext():
        read(text)


@pytest.mark.parametrize(
    ("text", "points"),
    [
        ("$5,$10\n0,0.5\n1,0\n", ("$5", "$10")),
        ("plan,$5,$10\nf,0,0.5\ng,1,0\n", ("$5", "$10")),
        ("$0,$0.5\n$1,$0\n", None),
        ("$\\alpha$,$\\beta$\n0,0.5\n1,0\n", ("$\\alpha$", "$\\beta$")),
        ("f\\x,a,b\n1,0,0.5\n2,1,0\n", ("a", "b")),
        ("X,Z\n0,0.5\n1,0\n", ("X", "Z")),
    ],
)
def test_a_point_is_not_lost_for_its_name(read, text, points):
    table = read(text, header=True if text.startswith(("$5", "plan")) else None)
    assert (table.point_names, table.matrix.functions()) == (points, [(0, 0.5), (1, 0)])


def test_values_after_an_index_are_not_a_second_index(read):
    assert read(",model,b\n0,0.5,1\n1,0.25,0\n").matrix.functions() == [(0.5, 1), (0.25, 0)]


def test_cents_are_not_dollars(read):
    with pytest.raises(InputError, match="'50¢' is not a number"):
        read("a,b\n$1,50¢\n$2,$1\n")


def test_every_command_refuses_a_table_in_doubt(cli, tmp_path):
    table, saved = tmp_path / "class.csv", tmp_path / "tree.json"
    table.write_text("name,a\nf,0\n# g,-1\nh,1\n", encoding="utf-8")
    for command in (
        ["sfat", table, "--alpha", 1, "--certificate", saved],
        ["certificate", Path(__file__).parents[1] / "formats" / "certificate-1.json", table],
        ["curve", table],
        ["plan", table],
    ):
        run = cli(*command)
        assert (run.status, "line 3 starts with #" in run.err) == (2, True)


def test_any_table_in_any_form_reads_back(read, monkeypatch):
    monkeypatch.setattr(reader, "_CELLS_PER_BATCH", 7)
    for seed in range(300):
        coins = random.Random(seed)
        separator, points = coins.choice(",;\t|"), coins.randint(2, 4)
        spellings = ["{:d}", "{:d}.5", "{:d}.0625", "{:d}e-2", "{:d}.00000000000000000000001"]
        spellings += ["{:d}/7"] * (seed % 3 == 0)
        cells = [
            [coins.choice(spellings).format(coins.randint(-99, 99)) for _ in range(points)]
            for _ in range(coins.randint(2, 9))
        ]
        expected = [tuple(map(rational, row)) for row in cells]
        if separator != "," and coins.random() < 0.5:
            cells = [[cell.replace(".", ",") for cell in row] for row in cells]
        if named := coins.random() < 0.5:
            cells = [[f"f{index}", *row] for index, row in enumerate(cells)]
        if coins.random() < 0.5:
            head = ["Name"] * named + [f"X{point}" for point in range(points)]
            cells = [["A title"]] * coins.randrange(2) + [head, *cells]
        cells.insert(coins.randrange(len(cells)), [])
        glue, end = separator + coins.choice(["", "", " "]), coins.choice(["\n", "\r\n", "\r"])
        text = end.join(map(glue.join, cells))
        table = read(text, coins.choice(["utf-8", "utf-8-sig", "utf-16"]))
        assert table.matrix.functions() == expected, text


@given(st.lists(st.text("0019.-+eE", max_size=6) | st.floats().map(repr), min_size=1, max_size=3))
def test_the_bulk_reader_agrees_with_the_spec_or_declines(cells):
    column = plain_numbers("\n".join(cells) + "\n")
    if column is not None:
        assert column.functions() == [(rational(cell),) for cell in cells]


def test_the_bulk_reader_takes_what_programs_write():
    cells = ["-0.0", "+12", "1E3", "1.5e-07", "9" * 19, "-2.500000000000000000e-01"]
    assert plain_numbers("\n".join(cells) + "\n").functions() == [(rational(c),) for c in cells]
    assert all(
        plain_numbers(f"{bad}\n") is None for bad in ("", "-", "1-2", "1.2.3", "1e", "1e1e1")
    )
