"""Replacing one record of a table changes one record as read, and nothing that `learn` says."""

import csv
import io

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dpspec._records import _reader
from dpspec.learning import Numeric
from dpspec.learning._records import TaskRecords

HEADER = ["note", "x", "more", "y"]
CONFIG = """
multiline = true
epsilon = 1
target = { name = "y", min = 0, max = 1000 }
feature = [{ name = "x", categories = ["a", "é"] }]
class = { steps = 1 }
"""
PIECES = [
    *'"\n\r,;\t| \0\\é',
    *[
        "\r\n",
        '""',
        "# ",
        "sep=;",
        "x",
        "y",
        "a",
        "1",
        "1,000",
        "Total",
        "95%",
        "\n,a,,1\n",
        "\r,a,,1\r",
    ],
    *["\ufeff", "\x1a", "\x85", "\u2028", "\ud800", "Ã©", "č", "\u0a0d"],
]
cells = st.lists(st.sampled_from(PIECES), max_size=4).map("".join) | st.text(max_size=3)
any_rows = st.lists(cells, min_size=len(HEADER), max_size=len(HEADER)) | st.just(HEADER)
# A row that holds nothing is no record.
rows = any_rows.filter(lambda row: "".join(row).strip())


def by_csv(table, separator, ending, quoting):
    text = io.StringIO(newline="")
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting)
    writer.writerows([HEADER, *table])
    return text.getvalue()


def by_pandas(**options):
    def write(table, separator, ending, quoting):
        frame = pd.DataFrame(table, columns=HEADER, dtype=object)
        return frame.to_csv(sep=separator, lineterminator=ending, quoting=quoting, **options)

    return write


@st.composite
def neighbours(draw):
    """Two tables that differ in one record, its place, their encoding, and their files' bytes."""
    first = draw(st.lists(rows, min_size=1, max_size=4))
    at = draw(st.integers(0, len(first) - 1))
    tables = [first, [*first[:at], draw(rows), *first[at + 1 :]]]
    write = draw(st.sampled_from([by_csv, by_pandas(), by_pandas(index=False)]))
    dialect = (
        draw(st.sampled_from(",;\t|")),
        draw(st.sampled_from(["\n", "\r\n", "\r"])),
        draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])),
    )
    encoding = draw(
        st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be", "utf-32"])
    )
    title = draw(st.sampled_from(["", '"Our people\n\n', "# columns: note, x, y\n"]))
    errors = "replace" if encoding == "cp1252" else "surrogatepass"
    files = [(title + write(table, *dialect)).encode(encoding, errors) for table in tables]
    return tables, at, files


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("neighbours") / "data.csv"


def read(path, content, multiline=True):
    path.write_bytes(content)
    records = TaskRecords(path, [Numeric(name, 0, 1) for name in HEADER], multiline=multiline)
    return list(zip(*records.columns(list(records.people())), strict=True)), records.notation


def check_one_record_changes(path, pair):
    tables, at, files = pair
    (first, notation), (second, other_notation) = (read(path, content) for content in files)
    assert len(first) == len(second) == len(tables[0])
    assert first[:at] + first[at + 1 :] == second[:at] + second[at + 1 :]
    assert notation == other_notation
    for written, found in zip(tables[1], second, strict=True):
        if "".join(written).isascii() and "Total" not in "".join(written):
            assert [cell.strip() for cell in found] == [cell.strip() for cell in written]


@settings(max_examples=500)
@given(pair=neighbours())
def test_exactly_one_record_changes(data, pair):
    check_one_record_changes(data, pair)


def test_a_reader_that_ends_a_record_at_any_line_end_is_caught(data, monkeypatch):
    monkeypatch.setattr(_reader, "_joined", lambda pieces, _: pieces)
    tables = [[["a", "a", "", "0"]], [["a\r,a,,1\r", "a", "", "0"]]]
    files = [f"note,x,more,y\n{','.join(table[0])}\n".encode() for table in tables]
    with pytest.raises(AssertionError):
        check_one_record_changes(data, (tables, 0, files))


@settings(max_examples=60, suppress_health_check=list(HealthCheck))
@given(pair=neighbours(), column=st.sampled_from(["y", "y", "absent"]))
def test_no_message_or_status_changes(cli, data, pair, column):
    (config := data.with_name("task.toml")).write_bytes(
        CONFIG.replace('"y"', f'"{column}"').encode()
    )
    runs = []
    for content in pair[2]:
        data.write_bytes(content)
        runs.append(cli("learn", data, "-c", config, "-o", data.with_name("model.json")))
    assert runs[0] == runs[1]
    assert runs[0].status == (0 if column == "y" else 2)


lines = st.lists(
    st.sampled_from([b'"', b",", b"\r", b"\0", b"\xe9", b"\xc3\xa9", b"\x81", b"# ", b"1"])
).map(lambda pieces: b"".join(pieces) + b",a")


@given(table=st.lists(lines, max_size=5), ending=st.sampled_from([b"\n", b"\r\n"]))
def test_under_the_promise_each_line_is_read_as_if_alone(data, table, ending):
    def records(lines):
        content = b"".join(line + ending for line in [b"note,x,more,y", *lines])
        return read(data, content, multiline=False)[0]

    assert [[record] for record in records(table)] == [records([line]) for line in table]
