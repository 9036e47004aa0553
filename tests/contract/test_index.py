"""What every Index adapter must do."""

import random
from array import array
from dataclasses import replace

import pytest

from engrain_core.foundation.scope import Scope
from engrain_core.storage.adapters.embedded.index import LocalIndex
from engrain_core.storage.adapters.embedded.index.scan import SHORTLIST
from engrain_core.storage.index import (
    ENDED_TRAIT,
    Corpus,
    Document,
    Group,
    Search,
    day_of,
)
from tests.support.opensearch import temporary_index

ANA = Scope("org_1", "ns_1", user="ana")
DAY = 86_400
NOON = 20_000.5 * DAY
TODAY = day_of(NOON)


@pytest.fixture(params=["embedded", "opensearch"])
def index(request, tmp_path):
    if request.param == "embedded":
        local = LocalIndex(tmp_path)
        yield local
        local.close()
    else:
        with temporary_index(shards=2) as remote:
            yield remote


def packed(keys):
    return array("I", keys).tobytes()


def vector(seed, noise=0, width=384):
    """A random direction, or one near it."""
    base, jitter = random.Random(seed), random.Random(f"{seed} {noise}")
    values = (base.gauss(0, 25) + jitter.gauss(0, noise) for _ in range(width))
    return array("b", [max(-127, min(127, round(value))) for value in values]).tobytes()


def doc(name, terms=(1,), entities=(), scope=ANA, **fields):
    defaults = {"source": name, "kind": "fact", "text": name, "time": NOON}
    days = {"first_day": TODAY, "last_day": TODAY}
    return Document(
        namespace=scope.namespace,
        owner=scope.owner,
        id=name,
        terms=packed(terms),
        entities=packed(entities),
        **defaults | days | fields,
    )


def embedded(name, direction, model="m", **fields):
    return doc(name, embedded_length=5, model=model, vector=direction, **fields)


def turn(number, terms=(2,), thread="t", **fields):
    return doc(f"{thread}{number}", terms, thread=thread, order=f"{number:04}", **fields)


def search(index, keys=(1,), scope=ANA, limit=50, group=None, **fields):
    groups = fields.pop("groups", [Group(("fact",), limit, **group or {})])
    return index.search(Search(scope, groups, keys, model=fields.pop("model", "m"), **fields))


def ids(index, *arguments, **fields):
    return sorted(document.id for document in search(index, *arguments, **fields).documents)


def links(index):
    return {d.id: d.previous for d in search(index, (1, 2)).documents}


def test_an_empty_index_finds_and_removes_nothing(index):
    index.check()
    index.remove(ANA, ["a"])
    index.remove_organization("org_1")
    assert ids(index, vector=vector(1)) == []
    assert index.unembedded("org_1", "m", 10) == index.organizations_unembedded("m") == []


def test_a_document_comes_back_whole_as_soon_as_it_is_put(index):
    text = 'a \0 "quoted" \n 東京 {{x}} \U0001f600'
    fields = {"speaker": "Ána", "traits": 5, "salience": 0.3, "details": '{"a": 1}', "agent": "x"}
    document = embedded("a", vector(1), terms=[1, 2**32 - 1], entities=[7], text=text, **fields)
    index.put("org_1", [document])
    assert search(index, [2**32 - 1]).documents == [document]


def test_putting_again_replaces(index):
    index.put("org_1", [doc("a", [1])])
    assert ids(index) == ["a"]
    index.put("org_1", [doc("a", [2, 3])])
    assert ids(index) == []
    assert search(index, [1, 2]).corpus == Corpus(1, 2, {1: 0, 2: 1})


@pytest.mark.parametrize(
    "other", [{"organization": "org_2"}, {"namespace": "ns_2"}, {"user": "anab"}]
)
def test_nothing_crosses_a_scope_by_any_way(index, other):
    stranger = replace(ANA, **other)
    for scope, name in ((ANA, "mine"), (stranger, "theirs")):
        shared = {"scope": scope, "entities": [7], "thread": "t", "order": name}
        index.put(scope.organization, [embedded(name, vector(1), **shared)])
    wide = {"seeds": 5}
    found = search(index, vector=vector(1), periods=[(TODAY, TODAY)], group=wide)
    assert [(d.id, d.previous) for d in found.documents] == [("mine", "")]
    assert found.corpus == Corpus(1, 1, {1: 1})


def test_a_user_also_sees_what_belongs_to_nobody_and_others_only_on_request(index):
    nobody, bo = replace(ANA, user=None), replace(ANA, user="bo")
    elsewhere = doc("elsewhere", scope=replace(ANA, namespace="ns_2"))
    index.put("org_1", [doc("ana"), doc("bo", scope=bo), doc("shared", scope=nobody), elsewhere])
    assert ids(index) == ["ana", "shared"]
    assert ids(index, scope=nobody) == ["shared"]
    assert ids(index, scope=nobody, all_owners=True) == ["ana", "bo", "shared"]
    assert len(ids(index, scope=nobody, all_owners=True, limit=2)) == 2


def test_keyword_candidates_are_those_with_the_rarest_words(index):
    index.put("org_1", [*(doc(f"common{n}", [1, 9]) for n in range(30)), doc("rare", [2, 9])])
    assert ids(index, [1, 2], limit=1) == ["rare"]
    assert search(index, [1, 2, 3]).corpus == Corpus(31, 62, {1: 30, 2: 1, 3: 0})


def test_of_equal_keyword_matches_the_newest_are_kept(index):
    index.put("org_1", [doc(f"d{n}", time=NOON + n) for n in (3, 9, 1, 8, 2)])
    assert ids(index, limit=2) == ["d8", "d9"]


@pytest.mark.parametrize("width", [100, 384, 1024])
def test_the_nearest_vectors_are_found_among_more_than_the_shortlist(index, width):
    far = [embedded(f"far{n}", vector(n, width=width)) for n in range(SHORTLIST + 50)]
    near = [embedded(f"near{noise}", vector("q", noise, width)) for noise in (2, 6, 10, 20)]
    index.put("org_1", near + far)
    assert ids(index, [], vector=vector("q", width=width), limit=2) == ["near2", "near6"]


def test_vectors_of_another_model_are_not_compared(index):
    old = embedded("old", vector(1, width=100), model="old")
    index.put("org_1", [old, embedded("new", vector(2)), doc("none")])
    assert ids(index, [], vector=vector(1)) == ["new"]
    assert ids(index, [], vector=vector(1, width=100), model="old") == ["old"]


def test_filters_apply_before_the_cut(index):
    crowd = [embedded(f"d{n}", vector(1), terms=[1, 1], kind="note") for n in range(20)]
    poor = {"direction": vector(2), "terms": [1, 5, 6, 7]}
    index.put(
        "org_1",
        [
            *crowd,
            embedded("rare kind", **poor),
            embedded("by agent", kind="note", agent="x", **poor),
            embedded("early", kind="note", time=NOON - DAY, **poor),
            embedded("late", kind="note", time=NOON + DAY, **poor),
        ],
    )
    notes = {"vector": vector(1), "groups": [Group(("note",), 2)]}
    assert ids(index, vector=vector(1), limit=2) == ["rare kind"]
    assert ids(index, vector=vector(1), groups=[Group(("note",), 2, agent="x")]) == ["by agent"]
    assert ids(index, until=NOON, **notes) == ["early"]
    assert ids(index, since=NOON + DAY, **notes) == ["late"]
    assert "rare kind" in ids(index, groups=[Group(("note",), 2), Group(("fact",), 2)])


@pytest.mark.parametrize("query_vector", [vector(1), b""], ids=["embedded", "keyword only"])
def test_a_period_brings_what_was_said_in_it_and_about_it(index, query_vector):
    then = TODAY - 100
    crowd = [embedded(f"d{n}", vector(1)) for n in range(9)]
    said = embedded("said", vector(2), terms=[], time=NOON - 100 * DAY)
    about = embedded("about", vector(3), terms=[], first_day=then - 5, last_day=then)
    index.put("org_1", [*crowd, said, about])
    assert {"said", "about"} < set(ids(index, vector=query_vector, limit=2, periods=[(then, then)]))
    assert not {"said", "about"} & set(ids(index, vector=query_vector, limit=2))


def test_a_hit_brings_the_turns_around_it(index):
    index.put("org_1", [turn(n, [1] if n == 4 else [2]) for n in range(5)])
    index.put("org_1", [turn(n, thread=thread) for n in range(5, 9) for thread in "tu"])
    assert ids(index, group={"seeds": 1}) == ["t2", "t3", "t4", "t5", "t6"]
    assert ids(index) == ["t4"]


def test_a_hit_by_meaning_brings_its_turns_too(index):
    turns = [turn(n, model="m", embedded_length=1, vector=vector(n)) for n in range(9)]
    index.put("org_1", turns)
    assert ids(index, [], vector=vector(0), limit=1, group={"seeds": 1})[:3] == ["t0", "t1", "t2"]


def test_turns_around_a_hit_obey_the_filters(index):
    index.put("org_1", [turn(0, time=NOON - 1), turn(1, [1]), turn(2, agent="x")])
    assert ids(index, group={"seeds": 1, "agent": ""}, since=NOON) == ["t1"]


@pytest.mark.parametrize("seed", range(3))
def test_turns_are_linked_in_order_however_they_arrive(index, seed):
    turns = [turn(n) for n in range(12)]
    random.Random(seed).shuffle(turns)
    for start in (0, 3, 6, 9, 2):  # the last batch repeats turns
        index.put("org_1", turns[start : start + 3])
    assert links(index) == {f"t{n}": f"t{n - 1}" if n else "" for n in range(12)}


def test_removing_turns_joins_their_neighbours(index):
    index.put("org_1", [turn(n) for n in range(6)])
    assert len(links(index)) == 6
    index.remove(ANA, ["t0", "t2", "t3"])
    assert links(index) == {"t1": "", "t4": "t1", "t5": "t4"}


def test_periods_bring_no_candidates_of_a_group_that_is_not_dated(index):
    index.put("org_1", [doc("other words", [2])])
    assert ids(index, periods=[(TODAY, TODAY)]) == ["other words"]
    assert ids(index, periods=[(TODAY, TODAY)], group={"is_dated": False}) == []


def test_removing_a_source_removes_all_its_passages_for_that_owner_alone(index):
    bo = replace(ANA, user="bo")
    index.put("org_1", [doc("a1", source="a"), doc("a2", source="a"), doc("b"), doc("a", scope=bo)])
    assert len(ids(index)) == 3
    index.remove(ANA, ["a"])
    assert (ids(index), ids(index, scope=bo)) == (["b"], ["a"])


def test_removing_an_organization_spares_the_others(index):
    similar, other = replace(ANA, user="anab"), replace(ANA, organization="org_2")
    index.put("org_1", [doc("a"), doc("b", scope=similar)])
    index.put("org_2", [doc("c")])
    assert ids(index) == ["a"]
    index.remove_organization("org_1")
    assert (ids(index, all_owners=True), ids(index, scope=other)) == ([], ["c"])


@pytest.mark.slow
def test_opensearch_counts_the_entities_of_ended_statements_unless_they_are_too_many():
    ended = [doc(name, entities=[7, key], traits=ENDED_TRAIT) for name, key in (("a", 8), ("b", 9))]
    of_another = doc("c", entities=[7], traits=ENDED_TRAIT, scope=replace(ANA, user="bo"))
    with temporary_index() as index:
        index.put("org_1", [*ended, of_another, doc("d", entities=[7])])
        assert search(index, [2]).ended_with == {7: 2, 8: 1, 9: 1}
        index.put("org_1", [doc("e", entities=range(10, 2_010), traits=ENDED_TRAIT)])
        assert search(index, [2]).ended_with is None


def test_missing_and_outdated_vectors_are_listed_until_they_are_set(index):
    index.put(
        "org_1", [embedded("missing", b"", ""), embedded("old", vector(1), "z"), doc("never")]
    )
    index.put("org_2", [embedded("done", vector(1))])
    assert index.organizations_unembedded("m") == ["org_1"]
    assert ids(index, [], vector=vector(2)) == []
    assert len(index.unembedded("org_1", "m", 1)) == 1
    waiting = index.unembedded("org_1", "m", 10)
    index.set_vectors("org_1", [d._replace(model="m", vector=vector(2)) for d in waiting])
    assert ids(index, [], vector=vector(2)) == ["missing", "old"]
    assert index.organizations_unembedded("m") == []


def test_a_late_vector_neither_revives_a_document_nor_undoes_a_change(index):
    index.put("org_1", [embedded("gone", b"", ""), embedded("changed", b"", "")])
    waiting = index.unembedded("org_1", "m", 10)
    index.remove(ANA, ["gone"])
    index.put("org_1", [changed := embedded("changed", b"", "", text="new text")])
    index.set_vectors("org_1", [d._replace(model="m", vector=vector(2)) for d in waiting])
    assert search(index).documents == [changed]


def test_removal_covers_more_than_ten_thousand_documents(index):
    index.put("org_1", [doc(f"d{n}") for n in range(10_050)])
    assert search(index).corpus.documents == 10_050
    index.remove_organization("org_1")
    assert search(index).corpus.documents == 0
