"""A sample table in a CSV file."""

import datetime
import re

import pytest

from dpspec.definitions import InputError
from dpspec.domains._csv_sample import read_sample

CLEAN = """\
ward,cost,day,urgent,postcode
north,20.5,2024-01-15,true,01067
süd,,2024-02-20,false,80331
east,-3,2024-12-31,true,10115
"""
CELLS = {
    "ward": ["north", "süd", "east"],
    "cost": [20.5, None, -3.0],
    "day": [datetime.date(2024, 1, 15), datetime.date(2024, 2, 20), datetime.date(2024, 12, 31)],
    "urgent": [True, False, True],
    "postcode": ["01067", "80331", "10115"],
}
WITH_INDEX = "".join(f"{n or ''},{line}" for n, line in enumerate(CLEAN.splitlines(keepends=True)))
AS_IN_R = """\
"ward","cost","day","urgent","postcode"
"1","north",20.5,"2024-01-15",TRUE,"01067"
"2","süd",NA,"2024-02-20",FALSE,"80331"
"3","east",-3,"2024-12-31",TRUE,"10115"
"""


def read(tmp_path, content):
    (tmp_path / "sample.csv").write_bytes(content)
    return read_sample(tmp_path / "sample.csv")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", ";").replace(".", ",").encode("cp1252"),
        CLEAN.replace(",,", ",NA,").replace("true", "TRUE").encode(),
        f"Visits in 2024\n\n{CLEAN},,,,\n".encode(),
        WITH_INDEX.encode(),
        AS_IN_R.encode(),
        CLEAN.replace("20.5", "$20.5").replace(",-3", ",-$3").encode(),
        *[
            re.sub(r"(2024)-(..)-(..)", form, CLEAN).encode()
            for form in (r"\3/\2/\1", r"\2/\3/\1", r"\3.\2.\1", r"\1/\2/\3")
        ],
        f"# saved by hand, in 2024\n{CLEAN}# the end\n".encode(),
        CLEAN.replace("\n", ",,\r").encode("utf-16"),
    ],
)
def test_a_sample_reads_the_same_however_it_was_saved(tmp_path, content):
    assert repr(read(tmp_path, content)) == repr(CELLS)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN.replace(",,", ",#DIV/0!,"), "line 3.*#DIV/0!.* is no number"),
        (CLEAN.replace("20.5", "20,5"), "line 2.*6 cells"),
        (CLEAN.replace("cost", "ward"), "a name of its own"),
        (CLEAN.splitlines()[0], "no rows"),
        ("day\n01/01/2024\n01/02/2024\n", "line 3.*more than one date"),
        ("day\n24/01/15\n24/02/28\n", "more than one date"),
        ("id,cost\n1,1,200\n2,300\n", "line 2.*3 cells"),
        ("a,b\n# checked by Ann, May\nx,y\n", "line 2.*a comment or a row"),
        (CLEAN + "Total,17.5,,,\n", "line 5.*sum up"),
        (CLEAN + "Subtotal:,17.5,,,\n", "line 5.*sum up"),
        (CLEAN.replace("north", "north\0"), "line 2 holds a NUL"),
        (CLEAN.replace("north", '"north').replace("east", 'east"'), "lines 2-4.*stray quotes"),
    ],
)
def test_a_faulty_sample_is_refused_with_the_cause(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        read(tmp_path, text.encode())


def test_a_row_is_kept_though_it_spans_lines_or_starts_with_a_hash(tmp_path):
    content = b'ward,cost\n"# 4",1\n"a\nb",2\naverage,\n'
    assert read(tmp_path, content) == {"ward": ["# 4", "a\nb", "average"], "cost": [1, 2, None]}


def test_accounts_and_short_times_keep_their_values(tmp_path):
    found = read(tmp_path, b"at,cost\n2024-01-01T1030,($5)\n2024-01-02, $ - \n")
    assert (found["at"][0], found["cost"]) == (datetime.datetime(2024, 1, 1, 10, 30), [-5, 0])
