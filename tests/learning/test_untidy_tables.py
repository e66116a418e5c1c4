"""`learn` and `predict` on tables as people and programs save them."""

import csv
import math
from pathlib import Path

import pandas as pd
import pytest

from dpspec.definitions import InputError
from dpspec.learning import Categorical, Numeric, fit
from dpspec.learning._arrays import feature_columns
from dpspec.learning._columns import read_bins, read_numbers
from dpspec.learning._records import TaskRecords
from dpspec.learning._values import Notation

CONFIG = """
epsilon = 50
target = { name = "cost", min = 0, max = 8 }
feature = [{ name = "rate", min = -100, max = 100, bins = 2 }]
class = { steps = 8 }
"""
RATE = Numeric("rate", -100, 100, bins=2)
ROWS = "Ann,-5,1\nBob,5,6\n" * 10
LEARN = ["learn", "data.csv", "--config", "task.toml", "--json"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(CONFIG, "task.toml")
    task = {"features": [RATE], "target": Numeric("cost", 0, 8)}
    fit([0], [0], **task, epsilon=1, hypotheses=[[1, 6]]).save("model.json")


def save(text, name="data.csv"):
    Path(name).write_bytes(text.encode())


def numbered(form):
    return "".join(form.format(*row) for row in enumerate(ROWS.split(), start=1))


@pytest.mark.parametrize(
    "text",
    [
        'id,"Full\nname",rate,cost\n' + numbered("{},{}\n"),
        '"Full\r\nname\r\n",rate,cost,"Last\r\n"\r\n' + ROWS,
        '"name","rate","cost"\n' + numbered('"{}",{}\n'),
        '"name","rate","cost"\n' + numbered('"row {}",{}\n'),
        '"name","rate","cost","note"\n' + numbered('"{}",{},\n'),
        "name,rate,cost\n" + numbered("{},{}\n"),
        "id,name,rate,cost\n" + numbered("{},{},\n"),
        "id,name,rate,cost,note\n" + numbered("{},{},late, but paid\n"),
        "id,name,rate,cost\n" + numbered("{},{},see note\n"),
        '"id","rate","cost"\n' + '"1","-5","1","late"\n"2","5","6","late"\n' * 10,
        "# model columns: x, cost, rate\nname,rate,cost\n" + ROWS,
        "# fitted on the columns name, cost, rate\nname,rate,cost\n" + ROWS,
        '"A title\nname,rate,cost\n' + ROWS,
        ("name,rate,cost\n" + ROWS).replace("\n", "\r\r\n"),
        "name,rate,cost\r\n" + ROWS,
    ],
    ids=lambda text: text[:40],
)
def test_the_columns_do_not_shift(cli, text):
    save(text)
    run = cli(*LEARN, "--seed", 1)
    assert (run.json["predictions"], "Note" in run.err) == ([1, 6], False)


@pytest.mark.parametrize(
    ("row", "read"),
    [
        ("34,1200,north,5", ["34", "1200", "north"]),
        ("34,1200,north,see note", ["34", "1200", "north"]),
        ("7,34,1200,north", ["34", "1200", "north"]),
        ("Ann,34,1200,north", ["34", "1200", "north"]),
        ("7,NA,9000,south", ["NA", "9000", "south"]),
        ("7,34,1200,NA", ["34", "1200", "NA"]),
    ],
)
def test_an_extra_cell_is_put_where_the_others_fit_their_columns(row, read):
    columns = [Numeric("age", 0, 99), Numeric("y", 0, 8000), Categorical("at", ["north", "south"])]
    save(f"age,y,at\n{row}\n")
    records = TaskRecords(Path("data.csv"), columns)
    assert records.columns(list(records.rows())) == [[cell] for cell in read]


def test_a_header_that_is_skipped_as_a_remark_is_named_by_check(cli):
    save(f"# full legal name, rate, cost\n{ROWS}")
    assert "line 1: this holds every name, but reads as a comment" in cli(*LEARN, "--check").err


@pytest.mark.parametrize(
    "line",
    ["# of visits,rate,cost", "# of doctor visits, rate, cost", "A table of names, rate, cost"],
)
def test_a_header_that_may_be_a_remark_is_noted(cli, line):
    save(f"{line}\nname,rate,cost\n{ROWS}")
    assert "line 1 is taken for the header" in cli(*LEARN).err
    assert cli(*LEARN, "--check").json["lines"] == {"header_again": [[2, 2]]}


def test_a_title_that_names_the_columns_does_not_swap_them(cli):
    save(f"A table of names, cost, rate\nname,rate,cost\n{ROWS}")
    run = cli(*LEARN)
    assert (run.status, run.out) == (2, "")
    assert "line 1 or line 2 could be the header" in run.err


def test_with_no_header_the_error_is_the_same_for_any_records(cli):
    runs = set()
    for text in ["", "rates,3\n", "rate,costly\n", "cost,cost\n", '"rate\n']:
        save(text)
        runs.add(cli(*LEARN))
    (run,) = runs
    assert run.status == 2
    assert "no header with the columns 'rate', 'cost'" in run.err


STRAY_QUOTES = f'name,rate,cost\n"Bud,5,6\n{ROWS}6 ft 2",5,6\n'


def test_stray_quotes_do_not_join_rows_unless_the_config_allows_it(cli):
    save(STRAY_QUOTES)
    run = cli(*LEARN)
    assert (run.status, run.out) == (2, "")
    assert all(words in run.err for words in ("lines 2-23", "= false", "= true"))
    assert "Bud" not in run.err
    for setting in "false", "true":
        save(f"multiline = {setting}{CONFIG}", "task.toml")
        assert cli(*LEARN).status == 0


def test_rows_that_end_unlike_the_header_are_not_one_record(cli):
    save("name,rate,cost\n" + ROWS.replace("\n", "\r"))
    for command in LEARN, ["predict", "model.json", "data.csv"]:
        run = cli(*command)
        assert (run.status, "lines 2-21: these end unlike the header" in run.err) == (2, True)


def test_predict_does_not_lose_rows_to_stray_quotes(cli):
    save(STRAY_QUOTES)
    command = ["predict", "model.json", "data.csv", "--json"]
    assert (cli(*command).status, "lines 2-23" in cli(*command).err) == (2, True)
    assert len(cli(*command, "--no-multiline").json["predictions"]) == 22
    assert len(cli(*command, "--multiline").json["predictions"]) == 1


@pytest.mark.parametrize("method", ["trees", "exponential", "reglearn"])
def test_rows_that_hold_nothing_are_no_records(cli, method):
    command = [*LEARN, "--seed", 1, "--method", method, "--epsilon", 1, "--delta", "1e-6"]
    save(f"name,rate,cost\n{ROWS * 30}")
    clean = cli(*command)
    save("name,rate,cost\n,,\n" + ROWS * 30 + ',,\n , ,\n"","",""\n \n' * 1000)
    assert (cli(*command), clean.status) == (clean, 0)


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        (["Total,9,9000", *["a,1,1"] * 4], [0, 1, 1, 1, 1]),
        (["North subtotal,,90", *["a,1,1"] * 3, ",Total,3"], [0, 1, 1, 1, 0]),
        (["a,1,1", "Sum,3,3", "Average:,1,1", "Median (all),1,1"], [1, 0, 0, 0]),
        (["Total knee,1,1", "Average,,2", "Sumner,1,1", "Meany,1,1", "Totally,1,1"], [1] * 5),
    ],
)
def test_a_row_that_sums_up_the_others_has_no_effect(rows, kept):
    save("\n".join(["name,rate,cost", *rows]))
    records = TaskRecords(Path("data.csv"), [RATE, Numeric("cost", 0, 8)])
    assert [bool(row) for row in records.people()] == kept


def test_a_category_keeps_its_unit():
    term = Categorical("term", ["1 year", "2 years"])
    assert read_bins(term, ["2 Years", "2 weeks", "2"], Notation()).tolist() == [1, -1, -1]


def test_a_row_name_alone_is_a_record():
    save('"rate","cost"\n"1",,\n')
    assert list(TaskRecords(Path("data.csv"), [RATE]).people()) == [["", ""]]


def test_a_stray_quote_in_the_header_is_refused_whatever_the_records(cli):
    runs = set()
    for height in "6 ft", '6 ft 2"':
        save(f'rate,cost,"note\n1,1,a\n2,2,{height}\n3,3,b\n')
        runs.add(cli(*LEARN))
    (run,) = runs
    assert (run.status, "line 1: a quote in the header" in run.err) == (2, True)


def test_a_category_is_no_summary():
    save("health,cost\naverage,1\n")
    records = TaskRecords(Path("data.csv"), [Categorical("health", ["good", "average"])])
    assert list(records.people()) == [["average", "1"]]


@pytest.mark.parametrize(
    ("separator", "mark", "high", "numbers"),
    [
        (",", None, 900, [1.25, 1250]),
        (",", None, 5, [1.25, 1250]),
        (",", ",", 5, [1250, 1.25]),
        (";", None, 900, [1250, 1.25]),
        (";", None, 5, [1.25, 1.25]),
        (";", ".", 5, [1.25, 1250]),
        ("\t", None, 900, [1.25, 1250]),
        ("\t", None, 5, [1.25, 1.25]),
    ],
)
def test_a_number_with_two_readings(separator, mark, high, numbers):
    notation = Notation.of_table(separator, mark)
    assert read_numbers(Numeric("x", 0, high), ["1.250", "1,250"], notation).tolist() == numbers


@pytest.mark.parametrize(
    "form",
    [
        *["R$ {}", "US${}", "{} kr", "{} kr.", "kr. {}", "USD {}", "{} EUR", "{}\xa0zł", "Rs.{}"],
        *["{}円", "{} kg", "{}kg", "{} km/h", "{} °C", "{} years", "'{}", "'{}'", '="{}"', "'${}"],
    ],
)
def test_a_number_is_read_with_its_currency_or_unit(form):
    cells = [form.format(number) for number in ("12.50", "-12,5", "1,212.5")]
    assert list(map(Notation().within(100).number, cells)) == [12.5, -12.5, 1212.5]


@pytest.mark.parametrize(
    "cell", ["12k", "$5M", "5 m", "2 million", "50p", "50¢", "3万", "1O", "5 mld", "MAR-24", "3 PM"]
)
def test_a_word_that_may_change_the_number_is_not_dropped(cell):
    assert math.isnan(Notation().within(100).number(cell))


def test_a_config_can_promise_that_no_record_spans_lines(cli):
    save(f'name,rate,cost\n"Bud,5,6\n{ROWS}6 ft 2",5,6\n"a\nb",5,6\n"c\nd",5,6\n')
    joined = cli(*LEARN, "--check").json
    assert joined["lines"] == {"spans_lines": [[2, 23], [24, 25], [26, 27]]}
    assert "Lines 2-23, 24-25, 26-27: one record" in cli(*LEARN[:-1], "--check").out
    save("multiline = false" + CONFIG, "task.toml")
    assert cli(*LEARN, "--check").json["columns"]["cost"]["read"] == 24
    assert len(cli("predict", "model.json", "data.csv", "--no-multiline").out.splitlines()) == 27


def test_under_the_promise_the_last_line_has_no_say_in_the_line_end():
    save("name,rate\r\na\rb,1\r\nc,2\r")
    records = TaskRecords(Path("data.csv"), [RATE], multiline=False)
    assert list(records.rows()) == [["a\rb", "1"], ["c", "2"]]


def test_check_lists_each_kind_of_odd_line(cli):
    save(
        "t\nname,rate,cost\n# a,1,1\n\n,,\na,1\nb,1\n7,a,1,1\n"
        'a,1,1,b\na\rb,1,1\n"a"b,1,1\nc,1,1,\nTotal,9,9\n'
    )
    assert cli(*LEARN, "--check").json["lines"] == {
        "comment": [[3, 3]],
        "empty": [[5, 5]],
        "short": [[6, 7]],
        "row_name": [[8, 8]],
        "long": [[9, 9]],
        "bare_line_end": [[10, 10]],
        "stray_quote": [[11, 11]],
        "total": [[13, 13]],
    }


def test_quotes_that_never_close_take_linear_time():
    save("name,rate,cost\n" + 'a",1,"b\n' * 30_000)  # Hours, if each were followed to the end.
    assert sum(1 for _ in TaskRecords(Path("data.csv"), [RATE]).rows()) == 30_000


@pytest.mark.parametrize(
    ("low", "high", "number"), [(0, 100, 95), (-20, 20, 95), (0, 1, 0.95), (0, 2, 0.95)]
)
def test_a_percentage_is_read_in_the_units_of_the_bounds(low, high, number):
    for notation in Notation(), Notation("."):
        assert read_numbers(Numeric("x", low, high), ["95%"], notation).tolist() == [number]


@pytest.mark.parametrize(
    ("high", "cell", "number"),
    [(3, "150%", 1.5), (10, "-95%", -0.95), (5, "3.5%", 3.5), (5, "6%", 6), (100, "250%", 250)],
)
def test_small_bounds_suit_both_a_ratio_and_a_rate(high, cell, number):
    assert read_numbers(Numeric("x", 0, high), [cell], Notation()).tolist() == [number]


def test_check_counts_a_percentage_whose_other_reading_fits_the_bounds(cli):
    save("rate,cost\n95%,95%\n0%,5 %\n150%,\n")
    columns = cli(*LEARN, "--check").json["columns"]
    assert [columns[name]["ambiguous"] for name in ("rate", "cost")] == [2, 1]


@pytest.mark.parametrize("sign", "$£€¥₹₩₽")
@pytest.mark.parametrize(
    "form", ["-{}5.00", "{}-5", "− {} 5", "-5,00\xa0{}", "({}5)", "{}(5)", "－{}５．０"]
)
def test_every_currency_is_read_alike(sign, form):
    assert Notation().number(form.format(sign)) == -5


@pytest.mark.parametrize("separator", ",;\t|")
def test_predict_answers_a_row_that_is_all_missing(cli, separator):
    frame = pd.DataFrame({"name": [None, "a", None, "b", None], "rate": [None, -5, None, -5, None]})
    save(frame.to_csv(index=False, sep=separator))
    assert cli("predict", "model.json", "data.csv", "--json").json["predictions"] == [6, 1, 6, 1, 6]
    assert cli("predict", "model.json", "data.csv").out.splitlines()[1::2] == [",,6"] * 3


def test_predict_drops_no_record(cli):
    save('name,rate\n# 12 Main St,5\nsep=;\n"a\n# b",-5\nc\rd,5\n,\n')
    run = cli("predict", "model.json", "data.csv", "-o", "out.csv", "--json")
    assert run.json["predictions"] == [6, 6, 1, 6, 6]
    assert "Line 7: the row holds nothing" in run.err
    with Path("out.csv").open(newline="") as file:
        assert [row[0] for row in csv.reader(file)][3:] == ["a\n# b", "c\nd", ""]
    save('rate\n-5\n""\n-5\n')
    assert cli("predict", "model.json", "data.csv", "--json").json["predictions"] == [1, 6, 1]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_predict_tells_of_an_empty_line_within_a_lone_column(cli, end):
    for text, is_told in ("rate\n-5\n\n5\n", True), ("rate\n-5\n5\n\n", False):
        save(text.replace("\n", end))
        assert ("an empty line" in cli("predict", "model.json", "data.csv").err) == is_told


def test_one_series_of_numbers_is_not_a_table_of_short_rows():
    features = [Numeric("a", 0, 1), Numeric("b", 0, 1)]
    with pytest.raises(InputError, match="not a table of 2 columns"):
        feature_columns(pd.Series([0.5, 1]), features, private=True)


def test_predict_keeps_row_names(cli):
    save('"name","rate"\n"7","a",-5\n')
    assert cli("predict", "model.json", "data.csv").out == "name,rate,prediction\n7,a,-5,1\n"


def test_formulas_stay_text_unless_asked_for(cli):
    save("=A1,rate\n=1+1,+5\n@SUM(A1),-£5\n \t-1+A1,-5%\n-,5,+A1\n")
    assert cli("predict", "model.json", "data.csv").out == (
        "'=A1,rate,prediction\n'=1+1,+5,6\n'@SUM(A1),-£5,1\n' \t-1+A1,-5%,1\n-,5,6,'+A1\n"
    )
    assert "'" not in cli("predict", "model.json", "data.csv", "--verbatim").out
