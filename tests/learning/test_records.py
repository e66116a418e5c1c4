import bz2
import csv
import io
import lzma

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dpspec.definitions import InputError
from dpspec.learning import Numeric
from dpspec.learning._records import TaskRecords

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
cells = st.text('ab1.,;\t|"\n\r#é ', max_size=6)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("records") / "data.csv"

    def read(content, names=("x", "y"), **options):
        path.write_bytes(content)
        records = TaskRecords(
            path, [Numeric(name, 0, 1) for name in names], multiline=True, **options
        )
        return list(zip(*records.columns(list(records.rows())), strict=True)), records.notation

    return read


def stripped(rows):
    return [tuple(cell.strip() for cell in row) for row in rows]


@given(
    rows=st.lists(st.tuples(cells, cells, cells), max_size=5),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(ENCODINGS),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    title=st.sampled_from(["", "Our patients, 2024\n\n", "# a note\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_a_csv_writer_saves_is_read_back(
    read, rows, separator, encoding, ending, title, quoting
):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting)
    writer.writerows([[" Y", "note", "X "], *rows])
    found, _ = read((title + text.getvalue()).encode(encoding))
    assert stripped(found) == stripped((x, y) for y, _, x in rows)


_line = st.lists(
    st.sampled_from([b'"', b",", b";", b"\0", b"\xff", b"\x81", b"# ", b"1,5", b"a", b"\xff\xfe"])
)


@given(line=_line.filter(bool).map(b"".join) | st.binary(min_size=1).filter(bytes.isalnum))
def test_one_line_of_any_bytes_is_one_record_and_changes_no_other(read, line):
    before, after = "x,y\né,1.234\n".encode(), "é,2\n3,4\n".encode()
    found, notation = read(before + line + b"\n" + after)
    assert found[:1] + found[2:] == [("é", "1.234"), ("é", "2"), ("3", "4")]
    assert notation.thousands == ","


def test_a_quote_that_never_closes_does_not_take_in_later_quoted_rows(read):
    found, _ = read(b'x,y\n"open,1\n"a",2\n"b\nc",3\n')
    assert found == [('"open', "1"), ("a", "2"), ("b\nc", "3")]


def test_a_very_long_cell_of_many_lines_is_still_one_record(read):
    found, _ = read(b'x,y\n"' + b"1,2\n" * 50_000 + b'",3\n')
    assert [y for _, y in found] == ["3"]


def test_only_empty_lines_are_no_records(read):
    found, _ = read(b"x\ty\n\n  \n\t\n# 1\t2\n5\n")
    assert found == [("", ""), ("# 1", "2"), ("5", "")]


@pytest.mark.parametrize("start", [b"# 12 Main St", b"## ", b"sep=;", b"a\rb"])
def test_a_record_that_starts_like_a_comment_keeps_its_lines(read, start):
    found, _ = read(
        b"address,notes,x,y\n" + start + b',"hi\n' + b",,a,1\n" * 80 + b'",b,0\n,,c,2\n'
    )
    assert found == [("b", "0"), ("c", "2")]


def test_a_single_column_keeps_its_decimal_commas(read):
    assert read(b"x\n1,5\n", ["x"])[0] == [("1,5",)]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "no header"),
        (b"secret,77\n", "no header with the columns 'age', 'cost'"),
        (b"secret,age\n", "no column 'cost'"),
        (b"title\nage,cots\nsecret,77\n", "line 2: .* no column 'cost'. Is it column 2"),
        (b"age,cost,Age\n", "two columns"),
        (b"PK\x03\x04", "workbook"),
        (b"PAR1\x15\x04\x15", "Parquet"),
        (b"ARROW1\0\0\xff", "Feather"),
        (bz2.compress(b"age,cost\n"), "bzip2"),
        (lzma.compress(b"age,cost\n"), "xz"),
        (b"\x80\x05\x95\0\0", "as CSV if it is not"),
    ],
)
def test_a_bad_header_is_refused_without_quoting_a_record(read, content, words):
    with pytest.raises(InputError, match=words) as refusal:
        read(content, ["age", "cost"], private=False)
    assert "secret" not in str(refusal.value)
