"""Requests to the index of one format, each routed to its organization's shard."""

import json
from collections.abc import Iterable, Iterator, Sequence

from opensearchpy import OpenSearch

from engrain_core.storage.adapters.aws.opensearch import queries
from engrain_core.storage.adapters.aws.opensearch.connection import (
    require_complete,
    unavailable_on_failure,
)
from engrain_core.storage.adapters.aws.opensearch.mapping import Hit, Json
from engrain_core.storage.index import Found, Search

READ_SECONDS = 5  # an agent is waiting: past this, a degraded answer is the better one
_BULK_BYTES = 4 * 1024 * 1024  # the smallest instances refuse requests over 10 MB
_MOST_ORGANIZATIONS = 10_000  # in one sweep; those left over come in the next
_CONFLICT = 409


class OneIndex:
    """One that does not exist has no documents."""

    def __init__(self, client: OpenSearch, name: str) -> None:
        self._client = client
        self.name = name

    def exists(self) -> bool:
        [response] = self.ask(None, [{"size": 0, "query": {"match_none": {}}}], READ_SECONDS)
        return _has_shards(response)

    def candidates(self, search: Search, dialect: queries.Dialect) -> Found | None:
        """None if the index does not exist."""
        organization = search.scope.organization
        responses = self.ask(organization, queries.requests(search, dialect), READ_SECONDS)
        if not all(map(_has_shards, responses)):
            return None
        best = list(queries.best_hits(search, responses, dialect))
        hits = [hit for _, cut in best for hit in cut]
        for around in self.ask(
            organization, queries.turns_around(search, best, dialect), READ_SECONDS
        ):
            hits += map(dialect.read, around["hits"]["hits"])
        documents = {(d.owner, d.id): d for d, _ in hits}
        corpus = queries.corpus(search, responses)
        return Found(list(documents.values()), corpus, queries.ended_with(responses))

    def hits(self, organization: str, filters: list[Json], size: int) -> list[Hit]:
        [response] = self.ask(organization, [listing(organization, filters, size)])
        return list(response["hits"]["hits"])

    def organizations(self, query: Json) -> list[str]:
        """Those with a document that matches."""
        names = {"terms": {"field": "organization", "size": _MOST_ORGANIZATIONS}}
        [response] = self.ask(None, [{"size": 0, "query": query, "aggs": {"organizations": names}}])
        buckets = response.get("aggregations", {}).get("organizations", {}).get("buckets", [])
        return sorted(bucket["key"] for bucket in buckets)

    def ask(
        self, organization: str | None, bodies: Sequence[Json], seconds: float | None = None
    ) -> list[Json]:
        if not bodies:
            return []
        # A query is seldom repeated before the next write, which empties the cache.
        header = {"ignore_unavailable": True, "request_cache": False}
        routing = {"routing": organization} if organization else {}
        lines = "".join(line(header | routing) + line(body) for body in bodies)
        with unavailable_on_failure():
            answer = self._client.msearch(body=lines, index=self.name, request_timeout=seconds)
        for response in answer["responses"]:
            require_complete(response)
        return list(answer["responses"])


def send_bulk(client: OpenSearch, target: str, organization: str, body: str) -> list[Json]:
    """The writes that failed."""
    # Without `require_alias`, a write to a missing index would create one with no mapping.
    # It does not apply to deletions, which create none.
    options = {"routing": organization, "refresh": "true", "require_alias": "true"}
    with unavailable_on_failure():
        answer = client.bulk(body=body, index=target, params=options)
    results = (result for item in answer["items"] for result in item.values())
    # A conflict means that a newer write or a removal came first, and that one stands.
    return [result for result in results if "error" in result and result["status"] != _CONFLICT]


def bulk_bodies(writes: Iterable[str]) -> Iterator[str]:
    batch: list[str] = []
    size = 0
    for write in writes:
        if batch and size + len(write) > _BULK_BYTES:
            yield "".join(batch)
            batch, size = [], 0
        batch.append(write)
        size += len(write)
    if batch:
        yield "".join(batch)


def listing(organization: str, filters: list[Json], size: int) -> Json:
    query = {"bool": {"filter": [{"term": {"organization": organization}}, *filters]}}
    return {"query": query, "size": size, "seq_no_primary_term": True, "track_total_hits": False}


def deletion(hit: Hit) -> str:
    return line({"delete": {"_id": hit["_id"]}})


def line(value: Json) -> str:
    return json.dumps(value, separators=(",", ":")) + "\n"


def _has_shards(response: Json) -> bool:
    return bool(response["_shards"]["total"])
