import contextlib
import itertools
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dpspec._files._table import TableFile, open_table
from dpspec.definitions import InputError


def numbers(content):
    table = TableFile("t.csv", content.encode() if isinstance(content, str) else content)
    _, *rows = itertools.dropwhile(lambda row: row.cells[0] not in "xX", table.rows())
    return [[table.numbers.read(cell, row.line) for cell in row.cells] for row in rows]


@given(
    rows=st.lists(st.tuples(*[st.integers(-(10**6), 10**6)] * 2), min_size=1, max_size=5),
    form=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", "|."]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]),
    ending=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    title=st.sampled_from([[], ["Café survey"], ["Survey, 2024; draft", ""], ["# a, b, c"]]),
    cell=st.sampled_from(["{}", " {} ", '"{}"']),
    header=st.sampled_from(["xy", "XY"]),
)
def test_a_table_reads_the_same_however_it_is_saved(
    rows, form, encoding, ending, title, cell, header
):
    separator, mark = form
    body = [[f"{value / 100:.2f}".replace(".", mark) for value in row] for row in rows]
    lines = [separator.join(map(cell.format, row)) for row in [header, *body]]
    content = ending.join([*title, *lines, separator]).encode(encoding)
    assert numbers(content) == [[Fraction(value, 100) for value in row] for row in rows]


@given(st.binary(max_size=60) | st.text('xy01,;."\t\n/e-% ', max_size=40).map(("x,y\n{}").format))
def test_rubbish_is_read_or_refused(content):
    with contextlib.suppress(InputError):
        table = TableFile("t.csv", content.encode() if isinstance(content, str) else content)
        for line, cells in table.rows():
            assert any(cells)
            for cell in cells:
                with contextlib.suppress(InputError):
                    assert isinstance(table.numbers.read(cell, line), Fraction)


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        ("x,y\n1.234,1/4", ["1.234", "1/4"]),
        ("x;y\n1,234;0,5", ["1.234", "0.5"]),
        ("x;y\n1.234;0,5", ["1234", "0.5"]),
        ('x,y\n"1,234",0.5', ["1234", "0.5"]),
        ('x,y\n"1,234.5",25%', ["1234.5", "0.25"]),
        ("x;y\n1 234,5;−2,5E-1", ["1234.5", "-0.25"]),
        ("sep=;\nx;y\n1;2", ["1", "2"]),
    ],
)
def test_marks_are_read_by_what_the_file_shows(content, wanted):
    assert numbers(content) == [list(map(Fraction, wanted))]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x;y\n1;2\n1,234;5", "line 3: in '1,234' the mark could"),
        ("x;y\n1.234;5", "line 2: in '1.234' the mark could"),
        ("x,y\n\n1,two", "line 3: 'two' is not a number"),
        ('x,y\n1,"2\n3,4\n', "line 2: a quote is opened"),
        ("x,y\n1,2\0", "line 2 holds a NUL"),
        (b"PK\x03\x04", "workbook"),
    ],
)
def test_a_refusal_names_the_line_and_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        numbers(content)


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    for path in (tmp_path / "none.csv", tmp_path):
        with pytest.raises(InputError, match="cannot be read"):
            open_table(path)
