import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from engrain_core.foundation.scope import Scope
from engrain_core.storage.table import (
    ABSENT,
    MAX_ITEM_BYTES,
    Add,
    ConditionFailedError,
    Delete,
    Item,
    Put,
    iterate,
)
from engrain_core.storage.table_keys import Key, Range

SCOPE = Scope("org_1", "ns_1")
A, B, C = Key("p", "a"), Key("p", "b"), Key("p", "c")


def fill(table, sorts, partition="p", data=None):
    table.write_each([Put(Key(partition, sort), SCOPE, data or {}) for sort in sorts])


def sorts(items):
    return [item.key.sort for item in items]


def test_an_item_comes_back_whole_with_its_tenant(table):
    data = {"text": "nul\0 日本 \U0001f600", "big": 10**40, "ratio": 0.1, "": [None, True, {}, ""]}
    table.write([Put(A, SCOPE, data, version="1")])
    assert table.get(A) == Item(A, "org_1", "ns_1", data, "1")
    assert table.get(B) is None


def test_an_item_of_no_tenant_and_one_that_expires_later_are_read(table):
    table.write([Put(A, Scope(""), {}, expires=datetime.now(UTC) + timedelta(days=1))])
    assert table.get(A) == Item(A, "", "", {})


def test_get_many_takes_more_keys_than_one_call_and_repeats(table):
    fill(table, [f"{n:03}" for n in range(0, 240, 2)])
    keys = [Key("p", f"{n:03}") for n in range(240)]
    assert set(table.get_many(keys + keys[:3])) == set(keys[::2])
    assert table.get_many([]) == {}


def test_ranges_agree_with_a_filter_over_sorted_keys(table):
    keys = sorted(["a", "a/1", "a/2", "a/10", "a0", "ab", "b", "b/1", "B", "c~", "-"])
    fill(table, keys)
    fill(table, ["a/3"], partition="p2")
    chance, bounds = random.Random(1), [None, None, None, "a/", "z", "!", *keys]
    for _ in range(120):
        span = Range(
            "p",
            prefix=chance.choice(["", "", "a", "a/", "b", "x"]),
            after=chance.choice(bounds),
            before=chance.choice(bounds),
            descending=chance.random() < 0.5,
            limit=chance.choice([None, 1, 2, 5]),
        )
        expected = [
            key
            for key in sorted(keys, reverse=span.descending)
            if key.startswith(span.prefix) and (span.after or "") < key < (span.before or "\x7f")
        ]
        assert sorts(table.query(span)) == expected[: span.limit], span


def test_a_query_reads_past_a_megabyte(table):
    fill(table, "abcdefgh", data={"text": "x" * 300_000})
    assert sorts(table.query(Range("p"))) == list("abcdefgh")
    assert sorts(table.query(Range("p", limit=6))) == list("abcdef")


def test_query_many_answers_in_the_order_asked(table):
    fill(table, "ab")
    fill(table, "c", partition="q")
    found = table.query_many([Range("q"), Range("none"), Range("p")])
    assert [sorts(items) for items in found] == [["c"], [], ["a", "b"]]


@pytest.mark.parametrize("descending", [False, True])
def test_iterate_crosses_pages(table, descending):
    fill(table, "abcdef")
    found = sorts(iterate(table, Range("p", descending=descending), page=2))
    assert found == sorted("abcdef", reverse=descending)


def test_a_failed_expectation_writes_nothing_and_names_every_culprit(table):
    table.write([Put(A, SCOPE, {}, "1"), Put(B, SCOPE, {}, "1")])
    counter = Key("counter")
    with pytest.raises(ConditionFailedError) as failure:
        table.write(
            [
                Put(A, SCOPE, {"new": 1}, expect=ABSENT),
                Delete(B, expect="2"),
                Put(C, SCOPE, {}, expect=ABSENT),
                Add(counter, SCOPE, {"n": 1}),
            ]
        )
    assert failure.value.keys == {A, B}
    assert {k: i.data for k, i in table.get_many([A, B, C, counter]).items()} == {A: {}, B: {}}


def test_a_version_guards_a_replacement_and_a_deletion(table):
    table.write([Put(A, SCOPE, {}, "1", ABSENT)])
    table.write([Put(A, SCOPE, {"n": 2}, "2", expect="1")])
    with pytest.raises(ConditionFailedError):
        table.write([Delete(A, expect="1")])
    table.write([Delete(A, expect="2")])
    with pytest.raises(ConditionFailedError) as failure:
        table.write([Put(A, SCOPE, {}, expect="2")])
    assert failure.value.keys == {A}


def test_one_of_many_racing_writers_wins(table):
    def claim(n):
        try:
            table.write([Put(A, SCOPE, {"n": n}, expect=ABSENT), Add(B, SCOPE, {"wins": 1})])
        except ConditionFailedError:
            return None
        return n

    with ThreadPoolExecutor(8) as pool:
        winners = [n for n in pool.map(claim, range(8)) if n is not None]
    assert winners == [table.get(A).data["n"]]
    assert table.get(B).data == {"wins": 1}


def test_counters_add_up(table):
    table.write([Add(A, SCOPE, {"data": 1, "y": 2})])
    table.write([Add(A, SCOPE, {"y": 3, "z": 0})])
    assert table.get(A) == Item(A, "org_1", "ns_1", {"data": 1, "y": 5, "z": 0})


def test_write_each_mixes_puts_and_deletes_beyond_one_batch(table):
    fill(table, [f"{n:02}" for n in range(60)])
    table.write_each([Delete(Key("p", f"{n:02}")) for n in range(1, 70)] + [Put(A, SCOPE, {})])
    assert sorts(table.query(Range("p"))) == ["00", "a"]


def test_write_each_passes_over_a_delete_whose_expectation_fails(table):
    table.write_each([Put(key, SCOPE, {}, "1") for key in (A, B)])
    table.write_each([Delete(A, "1"), Delete(B, "0"), Put(Key("p", "c"), SCOPE, {})])
    assert sorts(table.query(Range("p"))) == ["b", "c"]


def test_an_empty_write_does_nothing(table):
    table.write([])
    table.write_each([])
    assert table.query(Range("p")) == []


@pytest.mark.parametrize(
    "writes",
    [
        [Put(A, SCOPE, {"text": "x" * MAX_ITEM_BYTES})],
        [Put(Key("p", str(n)), SCOPE, {}) for n in range(101)],
        [Put(Key("p", str(n)), SCOPE, {"text": "x" * 300_000}) for n in range(14)],
        [Put(A, SCOPE, {}), Delete(A)],
    ],
    ids=["item too large", "too many items", "too many bytes", "one key twice"],
)
def test_what_dynamodb_refuses_is_refused_everywhere(table, writes):
    with pytest.raises(ValueError, match=r"at most|once"):
        table.write(writes)


def test_waiting_for_items_gives_those_that_exist_among_any_number(table):
    fill(table, [f"{n:02}" for n in range(0, 25, 2)])
    keys = [Key("p", f"{n:02}") for n in range(25)]
    assert table.wait_and_get([*keys, keys[0], Key("")]) == table.get_many(keys) != {}
    assert table.wait_and_get([]) == {}
