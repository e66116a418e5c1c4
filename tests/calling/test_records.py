"""Records that a copy would falsify, in `audit` and in `prove`."""

import dataclasses
import functools
import itertools
import threading

import attrs
import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st

from dpspec.audit import datasets, pairs
from dpspec.audit import people as persons
from dpspec.definitions import InputError
from dpspec.exact import prove
from tests.audit.noise import geometric, seeded_audit


class Person:
    def __init__(self, age):
        self.age, self.visits, self.scores = age, [age], np.array([age])

    @functools.cached_property
    def is_adult(self):
        return self.age >= 18


def test_a_count_of_one_object_leaks():
    flu, hiv = object(), object()
    assert prove(lambda data, _: data.count(hiv), [flu, hiv], 3, epsilon=9).verdict == "violation"
    report = seeded_audit(lambda data: data.count(hiv), pairs([([flu], [hiv])]), max_draws=2000)
    assert report.verdict == "violation"


def test_a_correct_count_that_skips_a_sentinel_passes():
    missing, rng = object(), np.random.default_rng(0)

    def count(data):
        return sum(x > 50 for x in data if x is not missing) + geometric(rng, 1)

    report = seeded_audit(count, datasets(st.integers(0, 99) | st.just(missing)), max_draws=10_000)
    assert report.verdict == "none-found"


def test_objects_that_the_mechanism_never_names_still_group():
    def most_alike(data, coins):
        return len(set(data))

    assert prove(most_alike, [Person(1), Person(2)], 2, epsilon=9).verdict == "violation"


def test_a_mechanism_may_release_one_of_the_users_objects():
    flu, hiv = Person(0), Person(0)

    def respond(data, coins):
        return data[0] if coins.bernoulli("1/2") else [flu, hiv][coins.below(2)]

    assert prove(respond, [flu, hiv], 1, epsilon=9, outputs=[flu, hiv]).ratio_upper == 3


EDITS = {
    "attribute": lambda person: setattr(person, "age", person.age + 5),
    "new attribute": lambda person: setattr(person, "seen", True),
    "renamed attribute": lambda person: setattr(person, "marks", vars(person).pop("scores")),
    "list": lambda person: person.visits.append(5),
    "array": lambda person: person.scores.fill(5),
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_edits_to_the_users_objects_are_undone_or_refused(edit):
    people = [Person(0), Person(1)]
    before = [repr(vars(person)) for person in people]

    def mechanism(data, coins=None):
        intact = all(repr(vars(person)) in before for person in data)
        for person in data:
            edit(person)
        return intact

    assert prove(mechanism, people, 1, epsilon=0, outputs=[True]).verdict == "proved"
    once = seeded_audit(mechanism, pairs([(people[:1], people)]), max_draws=2000)
    assert (once.verdict, once.witness) == ("none-found", None)

    def sees_the_edit_twice(data, coins):
        edit(data[0])
        return repr(vars(data[1])) in before

    with pytest.raises(InputError, match="more than once"):
        prove(sees_the_edit_twice, people, 2, epsilon=0)
    twice = seeded_audit(mechanism, pairs([(people[:1], people[:1] * 2)]), max_draws=2000)
    assert "more than once" in twice.cause
    assert [repr(vars(person)) for person in people] == before


def clip(person):
    person.age = min(person.age, 1)
    return person.age


def test_an_edit_to_a_repeated_record_is_proved_if_copies_give_the_same():
    def mechanism(data, coins):
        return (sum(map(clip, data)) > 0) == coins.bernoulli("2/3")

    old = Person(5)
    assert prove(mechanism, [Person(0), old], 2, epsilon="ln(2)").verdict == "proved"
    assert prove(mechanism, [Person(0), old], 2, epsilon="1/2").verdict == "violation"
    assert old.age == 5


@pytest.mark.parametrize(("epsilon", "verdict"), [(1, "none-found"), (4, "violation")])
def test_a_mechanism_may_edit_records_that_the_strategy_builds(epsilon, verdict):
    rng = np.random.default_rng(0)

    def total(data):
        return sum(map(clip, data)) + geometric(rng, epsilon)

    domain = datasets(st.builds(Person, st.integers(0, 9)), min_size=4, max_size=5)
    assert seeded_audit(total, domain, max_draws=6000).verdict == verdict


def test_repeats_of_a_built_record_are_twins_that_share_what_the_strategy_only_hands_on():
    ward, notes = object(), []

    def admitted(age):
        person = Person(age)
        person.ward, person.notes = ward, notes
        return {"who": person}

    strategy = st.integers(0, 9).map(admitted)
    for domain in (datasets(strategy), persons(strategy, max_records=2)):
        data = domain.data("\0\0")
        one, other = [(row[1] if type(row) is tuple else row)["who"] for row in data]
        assert one is not other
        assert one.visits is not other.visits
        assert (other.age, other.ward, id(other.notes)) == (one.age, ward, id(notes))
        assert domain.key_of(data) == "\0\0"


def test_an_object_that_outlasts_its_draw_gets_no_twin():
    named = Person(0)
    for domain in (
        datasets(st.integers().map(functools.cache(Person))),
        datasets(st.sampled_from([Person(age) for age in range(2000)])),
    ):
        for key in map(chr, range(50)):
            one, other = domain.data(key * 2)
            assert one is other
    domain = datasets(st.builds(Person, st.integers(1, 9)), include=[named])
    assert domain.data(domain.key_of([named, named])) == [named, named]


def test_an_edit_to_slots_is_undone():
    @attrs.define(eq=False)
    class Counter:
        n: int = 0

    def mechanism(data, coins):
        data[0].n += 1
        return data[0].n

    assert prove(mechanism, [Counter(), Counter()], 1, epsilon=0, outputs=[1]).verdict == "proved"


def test_reading_a_cached_property_is_no_edit():
    def adults(data, coins):
        return sum(person.is_adult for person in data)

    assert prove(adults, [Person(20), Person(30)], 2, epsilon=0).verdict == "proved"


def test_an_edit_is_undone_when_the_call_is_interrupted():
    person = Person(0)

    def mechanism(data):
        data[0].age = 5
        raise KeyboardInterrupt

    assert seeded_audit(mechanism, pairs([([person], [person, person])])).interrupted
    assert person.age == 0


@pytest.mark.parametrize(
    ("make", "cause"),
    [(threading.Lock, "cannot be copied"), (lambda: iter([1, 2]), "cannot be undone")],
)
def test_a_record_that_cannot_be_put_back_is_refused(make, cause):
    def mechanism(data, coins=None):
        return [next(record) for record in data]

    with pytest.raises(InputError, match=cause):
        prove(mechanism, [make(), make()], 1, epsilon=1)
    assert cause in seeded_audit(mechanism, pairs([([], [make()])])).cause


def test_a_frame_is_copied_but_not_the_objects_in_it():
    hiv = Person(0)
    frames = [pd.DataFrame({"who": [who], "n": [1]}) for who in (Person(0), hiv)]

    def mechanism(data, coins):
        data[0].loc[0, "n"] += 1
        return int(data[0].loc[0, "n"]), data[0].loc[0, "who"] is hiv

    proof = prove(mechanism, frames, 1, epsilon=9, outputs=[(2, False), (2, True)], max_seconds=20)
    assert proof.verdict == "violation"


def test_an_attribute_that_a_copy_would_drop_is_kept():
    class Labelled(np.ndarray):
        pass

    records = [np.zeros(1).view(Labelled) for _ in range(2)]
    for record, label in zip(records, itertools.count()):
        record.label = label
    assert prove(lambda data, _: data[0].label, records, 1, epsilon=9).verdict == "violation"


def test_records_with_one_repr_stay_distinct():
    @dataclasses.dataclass
    class Patient:
        hiv: bool = dataclasses.field(repr=False)

    proof = prove(lambda data, _: data[0].hiv, [Patient(False), Patient(True)], 1, epsilon=9)
    assert proof.verdict == "violation"
    with pytest.raises(InputError, match="repeats"):
        prove(lambda data, _: 0, [Patient(True), Patient(True)], 1, epsilon=9)
