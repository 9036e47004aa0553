"""The index of format 1, which answers beside the current one until it has been emptied into it."""

import struct
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from opensearchpy import NotFoundError, OpenSearch

from engrain_core.storage.adapters.aws.opensearch import mapping, queries
from engrain_core.storage.adapters.aws.opensearch.connection import (
    require_complete,
    unavailable_on_failure,
)
from engrain_core.storage.adapters.aws.opensearch.mapping import Hit, Json
from engrain_core.storage.adapters.aws.opensearch.one_index import OneIndex, deletion, send_bulk
from engrain_core.storage.index import EVERY_DAY, Corpus, Found, Search, day_of

_MOST_IN_A_CUT = 100  # its `max_inner_result_window`
# It has no k-NN field, only the signs of each vector's first 6 x 64 dimensions.
_SIGN_FIELDS = [f"signs{word}" for word in range(6)]
# `_score` is 1 for a named speaker, whose head start is worth 25 signs.
_SIGNS_IN_COMMON = "25 * _score + " + " + ".join(
    f"Long.bitCount(~(doc['{name}'].value ^ (long) params.{name}))" for name in _SIGN_FIELDS
)


class OlderIndex:
    """It never comes back, so a process that has found it gone asks no more."""

    def __init__(self, client: OpenSearch, alias: str) -> None:
        self._client = client
        self._index = OneIndex(client, f"{alias}-1")
        self._is_gone = False

    def exists(self) -> bool:
        self._is_gone = self._is_gone or not self._index.exists()
        return not self._is_gone

    def candidates(self, search: Search) -> Found | None:
        if self._is_gone:
            return None
        found = self._index.candidates(_as_it_allows(search), _DIALECT)
        self._is_gone = found is None
        return found and replace(found, ended_with=None)  # it has no field to count them by

    def organizations(self) -> list[str]:
        return [] if self._is_gone else self._index.organizations({"match_all": {}})

    def hits(self, organization: str, filters: list[Json], size: int) -> list[Hit]:
        return self._index.hits(organization, filters, size)

    def delete(self, organization: str, hits: Sequence[Hit]) -> None:
        body = "".join(map(deletion, hits))
        for failure in send_bulk(self._client, self._index.name, organization, body):
            if failure["error"]["type"] != "index_not_found_exception":
                require_complete(failure)

    def drop_if_empty(self) -> None:
        [response] = self._index.ask(None, [{"size": 0, "track_total_hits": 1}])
        if not response["hits"]["total"]["value"]:
            with unavailable_on_failure(), suppress(NotFoundError):
                self._client.indices.delete(index=self._index.name)
            self._is_gone = True


def combined(older: Found, current: Found) -> Found:
    """A document that is on its way can be in both, and then the current one stands."""
    documents = {(d.owner, d.id): d for d in (*older.documents, *current.documents)}
    documents_with = Counter(older.corpus.documents_with)
    documents_with.update(current.corpus.documents_with)
    corpus = Corpus(
        older.corpus.documents + current.corpus.documents,
        older.corpus.terms + current.corpus.terms,
        dict(documents_with),
    )
    return Found(list(documents.values()), corpus)


def _as_it_allows(search: Search) -> Search:
    groups = [
        replace(
            group,
            limit=min(group.limit, _MOST_IN_A_CUT),
            keyword_limit=min(group.keyword_limit or group.limit, _MOST_IN_A_CUT),
        )
        for group in search.groups
    ]
    if search.days == EVERY_DAY:
        return replace(search, groups=groups)
    # Its documents have no day of their own, and were dated in UTC.
    first, last = ((day - day_of(0)) * 86_400 for day in search.days)
    since, until = max(search.since, first), min(search.until, last + 86_400)
    return replace(search, groups=groups, days=EVERY_DAY, since=since, until=until)


def _nearest_by_signs(search: Search, _: Sequence[queries.Cut]) -> Json:
    digits = "".join("01"[0 < byte < 128] for byte in search.vector[:384]).ljust(384, "0")
    signs = dict(zip(_SIGN_FIELDS, struct.unpack(">6q", int(digits, 2).to_bytes(48)), strict=True))
    filters = [*queries.admitted(search), {"term": {"model": search.model}}]
    embedded = {"bool": {"filter": filters, "should": queries.by_named_speaker(search)}}
    script = {"source": _SIGNS_IN_COMMON, "params": signs}
    return {"script_score": {"query": embedded, "script": script}}


def _from_source(hit: Hit) -> mapping.Candidate:
    return mapping.Candidate(mapping.decode(hit), mapping.stored_windows(hit))


_DIALECT = queries.Dialect(_nearest_by_signs, {}, _from_source)
