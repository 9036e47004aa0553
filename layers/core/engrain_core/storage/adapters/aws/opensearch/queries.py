"""A search as the three parts of one multi-search request, and their answers as candidates.

One part counts the scope, one finds keywords and one finds the nearest vectors. Each group is a
bucket of the last two, and is cut there. The turns around the best hits take a second request.
"""

import math
from array import array
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from engrain_core.foundation.scope import EVERYONE
from engrain_core.storage.adapters.aws.opensearch import mapping
from engrain_core.storage.adapters.aws.opensearch.mapping import Candidate, Hit, Json
from engrain_core.storage.index import (
    EVERY_DAY,
    SPEAKER_COSINE,
    TURNS_AROUND,
    Corpus,
    Group,
    Search,
)

WINDOW_TURNS = TURNS_AROUND + 1
_BEST_THEN_NEWEST = ["_score", {"time": "desc"}]
_NOTHING: Json = {"match_none": {}}
_LEAST_EFFORT = 50  # candidates kept while the graph is walked. The default of 100 found no more.
_MOST_ENDED_KEYS = 2_000  # to list more would cost what a search for some of them does
_SPEAKER_SCORE = SPEAKER_COSINE / 2  # a vector's score is (1 + cosine) / 2


class Cut(NamedTuple):
    """The best `limit` documents of a group among those that pass `filters`."""

    group: Group
    filters: list[Json]
    limit: int


class Dialect(NamedTuple):
    """How the index of one format is searched."""

    # A query for the documents nearest to a search's vector: at least the best of each cut.
    nearest: Callable[[Search, Sequence[Cut]], Json]
    # What to ask for of each hit, and how to read that.
    fetched: Json
    read: Callable[[Hit], Candidate]


def _nearest_by_knn(search: Search, cuts: Sequence[Cut]) -> Json:
    field, vector = mapping.vector_field(len(search.vector)), array("b", search.vector).tolist()
    embedded = [*admitted(search), {"term": {"embedder": search.model}}]

    def knn(cut: Cut, *filters: Json) -> Json:
        among = {"bool": {"filter": [*embedded, *cut.filters, *filters]}}
        options = {"vector": vector, "k": cut.limit, "filter": among, "ignore_unmapped": True}
        effort = {"ef_search": max(cut.limit, _LEAST_EFFORT)}
        return {"knn": {field: options | {"method_parameters": effort}}}

    named = by_named_speaker(search)
    # With their head start, a named speaker's documents can win from beyond the nearest.
    queries = [knn(cut, named) for cut in cuts if cut.group.is_dated]
    queries += map(knn, cuts)
    head_start = {"constant_score": {"filter": named, "boost": _SPEAKER_SCORE}}
    return {"bool": {"must": {"dis_max": {"queries": queries}}, "should": head_start}}


CURRENT = Dialect(
    _nearest_by_knn, {"stored_fields": "_none_", "docvalue_fields": ["packed"]}, mapping.unpacked
)


def requests(search: Search, dialect: Dialect) -> list[Json]:
    words = _words(search)
    in_scope = {"bool": {"filter": _owners(search)}}
    totals = {
        "terms": {"sum": {"field": "length"}},
        "ended": {"terms": {"field": "ended", "size": _MOST_ENDED_KEYS}},
    }
    bodies = [{"size": 0, "track_total_hits": True, "query": in_scope, "aggs": totals}]

    # Filters apply in the buckets, because a key is counted in all of the scope.
    wanted: list[Json] = [{"term": {"keys": word}} for word in words]
    counts = {"with_key": {"filters": {"filters": list(wanted)}}} if words else {}
    if search.periods and not search.vector:
        wanted.append({"constant_score": {"filter": _in_periods(search), "boost": 0}})
    matching = {"filter": _owners(search), "should": wanted or _NOTHING, "minimum_should_match": 1}
    bodies.append(_best_of({"bool": matching}, _keyword_cuts(search), counts, dialect))

    cuts = _meaning_cuts(search)
    return [*bodies, _best_of(dialect.nearest(search, cuts), cuts, {}, dialect)] if cuts else bodies


def corpus(search: Search, responses: Sequence[Json]) -> Corpus:
    scope, by_keyword = responses[:2]
    with_key = by_keyword["aggregations"]["with_key"]["buckets"] if search.keys else []
    return Corpus(
        documents=scope["hits"]["total"]["value"],
        terms=int(scope["aggregations"]["terms"]["value"]),
        documents_with={k: n["doc_count"] for k, n in zip(search.keys, with_key, strict=True)},
    )


def ended_with(responses: Sequence[Json]) -> dict[int, int] | None:
    """None if there are too many to list."""
    ended = responses[0]["aggregations"]["ended"]
    counts = {bucket["key"]: bucket["doc_count"] for bucket in ended["buckets"]}
    return None if ended["sum_other_doc_count"] else counts


def best_hits(
    search: Search, responses: Sequence[Json], dialect: Dialect
) -> Iterator[tuple[Group, list[Candidate]]]:
    """Each cut's hits, best first."""
    for cuts, response in zip(
        (_keyword_cuts(search), _meaning_cuts(search)), responses[1:], strict=False
    ):
        for number, cut in enumerate(cuts):
            hits = response["aggregations"][str(number)]["best"]["hits"]["hits"]
            yield cut.group, list(map(dialect.read, hits))


def turns_around(
    search: Search, best: Sequence[tuple[Group, list[Candidate]]], dialect: Dialect
) -> list[Json]:
    """A request for the turns near the seeds that are not among the hits, if there are seeds."""
    near, windows = [], set()
    for group, hits in best:
        if its_own := {w for hit in hits[: group.seeds] for w in hit.windows}:
            windows |= its_own
            shares_one = {"terms": {"windows": sorted(its_own)}}
            near.append({"bool": {"filter": [shares_one, *_of(group)]}})
    # An id would cost a look-up in every segment, so only those that could match are named.
    known = {
        mapping.document_key(search.scope.organization, hit.document)
        for _, hits in best
        for hit in hits
        if not windows.isdisjoint(hit.windows)
    }
    query = {
        "filter": [*admitted(search), {"bool": {"should": near}}],
        "must_not": {"ids": {"values": sorted(known)}},
    }
    size = len(windows) * WINDOW_TURNS
    body = {"size": size, "track_total_hits": False, "query": {"bool": query}}
    return [body | dialect.fetched] if near else []


def admitted(search: Search) -> list[Json]:
    return _owners(search) + _conditions(search)


def by_named_speaker(search: Search) -> Json:
    return {"terms": {"speaker": _words(search)}}


def _keyword_cuts(search: Search) -> list[Cut]:
    filters = _conditions(search)
    # Without a vector, the query also matches whatever lies in the periods.
    is_widened = bool(search.periods and not search.vector)
    has_word = [{"terms": {"keys": _words(search)}}] if is_widened else []
    cuts = [
        Cut(g, [*_of(g), *filters, *has_word], g.keyword_limit or g.limit) for g in search.groups
    ]
    if is_widened:
        cuts += [cut._replace(filters=cut.filters + filters) for cut in _period_cuts(search)]
    return [cut for cut in cuts if cut.limit]


def _meaning_cuts(search: Search) -> list[Cut]:
    cuts = [Cut(group, _of(group), group.limit) for group in search.groups] + _period_cuts(search)
    return [cut for cut in cuts if cut.limit and any(search.vector)]


def _period_cuts(search: Search) -> list[Cut]:
    dated = [group for group in search.groups if group.is_dated and search.periods]
    return [Cut(group, [*_of(group), _in_periods(search)], group.limit) for group in dated]


def _best_of(query: Json, cuts: Sequence[Cut], counts: Json, dialect: Dialect) -> Json:
    hits = {"sort": _BEST_THEN_NEWEST} | dialect.fetched
    buckets = {
        str(number): {
            "filter": {"bool": {"filter": cut.filters}},
            "aggs": {"best": {"top_hits": {"size": cut.limit} | hits}},
        }
        for number, cut in enumerate(cuts)
    }
    return {"size": 0, "track_total_hits": False, "query": query, "aggs": buckets | counts}


def _words(search: Search) -> list[str]:
    return mapping.tokens(search.scope.organization, search.scope.namespace, search.keys)


def _of(group: Group) -> list[Json]:
    heard = [] if group.agent is None else [{"term": {"agent": group.agent}}]
    return [{"terms": {"kind": group.kinds}}, *heard]


def _in_periods(search: Search) -> Json:
    days = [{"range": {"days": {"gte": first, "lte": last}}} for first, last in search.periods]
    return {"bool": {"should": days}}


def _owners(search: Search) -> list[Json]:
    organization, namespace = search.scope.organization, search.scope.namespace
    if search.all_owners:
        return [{"term": {"organization": organization}}, {"term": {"namespace": namespace}}]
    keys = [mapping.partition_key(organization, namespace, o) for o in search.scope.visible_owners]
    return [{"terms": {"partition": keys}}]


def _conditions(search: Search) -> list[Json]:
    filters: list[Json] = [{"term": {"labels": label}} for label in search.labels]
    if search.shared_thread is not None:
        shared = mapping.partition_key(search.scope.organization, search.scope.namespace, EVERYONE)
        is_own = {"bool": {"must_not": {"term": {"partition": shared}}}}
        in_thread = [{"term": {"thread": search.shared_thread}}] if search.shared_thread else []
        filters.append({"bool": {"should": [is_own, *in_thread]}})
    for bound, time in (("gte", search.since), ("lt", search.until)):
        if math.isfinite(time):
            filters.append({"range": {"time": {bound: time}}})
    if search.days != EVERY_DAY:
        filters.append({"range": {"day": {"gte": search.days[0], "lte": search.days[1]}}})
    if search.now:
        filters.append({"bool": {"must_not": {"range": {"expires": {"lte": search.now}}}}})
    return filters
