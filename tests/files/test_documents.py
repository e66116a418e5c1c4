import os
from fractions import Fraction
from typing import Literal

import attrs
import pytest

from dpspec._files._documents import check_format, read_json, read_toml
from dpspec._files._structure import structure
from dpspec._files._text import printable, read_text, write_atomically
from dpspec.definitions import InputError


@attrs.frozen
class Item:
    max_size: int
    rate: Fraction | None = None
    relation: Literal["replace", "add-remove"] = "replace"
    fast: bool = False
    names: tuple[str, ...] = ()


@attrs.frozen
class File:
    item: list[Item]


@pytest.fixture
def load(tmp_path):
    def run(text, encoding="utf-8"):
        (tmp_path / "a.toml").write_bytes(text.encode(encoding))
        return structure(read_toml(tmp_path / "a.toml"), File, "a.toml")

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_toml_is_read_as_people_type_it(load, encoding):
    text = '[[Item]]\r\nMax-Size = 1e3\r\nrate = 0.1\r\nrelation = " Add_Remove"\r\nnames = ["é"]'
    assert load(text, encoding) == File([Item(1000, Fraction(1, 10), "add-remove", names=("é",))])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rat = 1", "at item #1: the key 'rat' is unknown. Did you mean 'rate'"),
        ("MAX_SIZE = 2", "stands twice"),
        ('fast = "no"', r"at item #1\.fast: 'no' is the wrong kind of value. Write true or false"),
        ('names = "ab"', "Write a list"),
        ("names = [1]", "names #1: 1 is the wrong kind"),
        ('relation = "replce"', "Did you mean 'replace'"),
        ("rate = nan", "not a number"),
        ("rate = 0,1", "line 3"),
        ("[[item]]", "item #2: the key 'max_size' is missing"),
        ("names = " + "[" * 5000, "nesting"),
        ("a." * 100_000 + "a = 1", "nesting"),
    ],
    ids=lambda text: text[:20],
)
def test_a_refusal_says_where_and_what_to_do(load, line, message):
    with pytest.raises(InputError, match=message):
        load(f"[[item]]\nmax_size = 1\n{line}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1, "a": 2}', "twice"),
        ("[" * 150 + "]" * 150, "nesting"),
        ("[" * 10**5, "nesting"),
        ("{", "line 1"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_json_is_refused(tmp_path, text, message):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(InputError, match=message):
        read_json(tmp_path / "a.json")


def test_size_is_limited(tmp_path):
    (tmp_path / "a").write_text("x" * 11)
    with pytest.raises(InputError, match="over the limit"):
        read_text(tmp_path / "a", limit=10)


def test_only_known_formats_open():
    assert check_format({"format": 1}, "a", "model") == 1
    for document in ({"format": 2}, {"format": "1"}, {}, []):
        with pytest.raises(InputError, match="format"):
            check_format(document, "a", "model")


def test_a_failed_write_loses_nothing(tmp_path):
    def pieces():
        yield "half"
        raise KeyboardInterrupt

    write_atomically(tmp_path / "a", "whole")
    with pytest.raises(KeyboardInterrupt):
        write_atomically(tmp_path / "a", pieces())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"]


def test_a_write_keeps_links_modes_and_pipes(tmp_path):
    (tmp_path / "a").touch(mode=0o600)
    (tmp_path / "link").symlink_to("a")
    write_atomically(tmp_path / "link", "new")
    assert (tmp_path / "a").read_text() == "new"
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o600
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_atomically(tmp_path / "pipe", "new")
    assert os.read(reader, 10) == b"new"
    os.close(reader)


def test_control_characters_are_spelt_out():
    assert printable("é\x1b[2J\r\n\u202e") == "é\\x1b[2J\\r\n\\u202e"
