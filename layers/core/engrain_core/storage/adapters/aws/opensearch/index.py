"""Reads and writes of the index behind one alias, also while an older one is emptied into it."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from opensearchpy import OpenSearch, RequestError

from engrain_core.foundation.clock import Deadline
from engrain_core.foundation.errors import UnavailableError
from engrain_core.foundation.scope import Scope
from engrain_core.storage.adapters import turns
from engrain_core.storage.adapters.aws.opensearch import mapping, queries
from engrain_core.storage.adapters.aws.opensearch.connection import (
    require_complete,
    unavailable_on_failure,
)
from engrain_core.storage.adapters.aws.opensearch.mapping import Hit, Json
from engrain_core.storage.adapters.aws.opensearch.older_index import OlderIndex, combined
from engrain_core.storage.adapters.aws.opensearch.one_index import (
    OneIndex,
    bulk_bodies,
    deletion,
    line,
    listing,
    send_bulk,
)
from engrain_core.storage.index import Document, Found, Search

_PAGE = 2_000  # documents in one answer; about 3 MB
_MOVED_AT_ONCE = 500  # about a second's work, well within `mapping.DELETIONS_KEPT`
# Fails where the id has been written or deleted, so a late copy undoes neither.
_ONLY_IF_NEW: Json = {"version": 1, "version_type": "external"}


class Write(NamedTuple):
    document: Document
    windows: Sequence[int]
    condition: Json


class OpenSearchIndex:
    """While an older index exists, a write first moves over the documents that it touches."""

    def __init__(
        self,
        client: OpenSearch,
        name: str = "engrain",
        shards: int = 1,
        refill: Callable[[], bool] = lambda: False,
        relabel: Callable[[], None] = lambda: None,
    ) -> None:
        """The first write creates the index, with `shards` shards, behind the alias `name`.

        `refill` is called when there is no index, and says whether it has anything to put back.
        `relabel` is called when a migration begins, since the older documents have no labels.
        """
        self._refill = refill
        self._relabel = relabel
        self._client = client
        self._name = name
        self._shards = shards
        self._index = OneIndex(client, f"{name}-{mapping.FORMAT}")
        self._older = OlderIndex(client, name)

    def put(self, organization: str, documents: Sequence[Document]) -> None:
        stretches = turns.stretches(documents)
        touched = [{"bool": {"filter": _in_thread(organization, *s[:3])}} for s in stretches]
        touched.append(_with_ids([mapping.document_key(organization, d) for d in documents]))
        self._move(organization, touched)
        writes = [Write(document, [], {}) for document in documents if not document.thread]
        for stretch, hits in zip(stretches, self._around(organization, stretches), strict=True):
            added, relinked = turns.link_added(stretch, list(map(mapping.decode, hits)))
            writes += _turn_writes(added, relinked, hits)
        self._bulk(organization, writes)

    def search(self, search: Search) -> Found:
        # In this order, so that a document that moves in between is seen twice, never missed.
        older = self._older.candidates(search)
        found = self._index.candidates(search, queries.CURRENT)
        if found is None and older is None and self._refill():
            self._create()  # or every search would have the refill start over
        return combined(older, found) if older and found else found or older or Found()

    def remove(self, scope: Scope, sources: Sequence[str]) -> None:
        organization = scope.organization
        wanted = [_own_partition(scope), {"terms": {"source": list(sources)}}]
        self._move(organization, [{"bool": {"filter": wanted}}])
        while hits := self._index.hits(organization, wanted, _PAGE):
            stretches = turns.stretches(map(mapping.decode, hits))
            threads = [{"bool": {"filter": _in_thread(organization, *s[:3])}} for s in stretches]
            self._move(organization, threads)
            writes: list[Write] = []
            for stretch, near in zip(stretches, self._around(organization, stretches), strict=True):
                relinked = turns.link_removed(stretch, list(map(mapping.decode, near)))
                writes += _turn_writes([], relinked, near)
            self._bulk(organization, writes, deleted=hits)

    def remove_organization(self, organization: str) -> None:
        for hits in self._leaving_older(organization, [], _PAGE):
            self._bulk(organization, [], deleted=hits)  # stops a copy that is on its way
        options = {"refresh": "true", "ignore_unavailable": "true", "conflicts": "proceed"}
        with unavailable_on_failure():
            answer = self._client.delete_by_query(
                index=self._name,
                body={"query": listing(organization, [], 0)["query"]},
                params=options | {"routing": organization},
            )
        require_complete(answer)
        if answer["version_conflicts"]:
            raise UnavailableError("Documents changed while they were being removed. Try again.")

    def unembedded(self, organization: str, model: str, limit: int) -> list[Document]:
        return list(map(mapping.decode, self._index.hits(organization, [_lacking(model)], limit)))

    def set_vectors(self, organization: str, documents: Sequence[Document]) -> None:
        embedded = {mapping.document_key(organization, d): d for d in documents}
        writes = []
        for hit in self._index.hits(organization, [_with_ids(list(embedded))], len(embedded)):
            stored, new = mapping.decode(hit), embedded[hit["_id"]]
            if stored.text == new.text:
                updated = stored._replace(model=new.model, vector=new.vector)
                writes.append(Write(updated, mapping.stored_windows(hit), _unchanged(hit)))
        self._bulk(organization, writes)

    def organizations_unembedded(self, model: str) -> list[str]:
        return self._index.organizations(_lacking(model))

    def organizations_to_migrate(self) -> list[str]:
        return self._older.organizations()

    def migrate(self, organization: str, deadline: Deadline) -> bool:
        for hits in self._leaving_older(organization, [], _MOVED_AT_ONCE):
            if deadline.passed:
                return False
            self._copy(organization, hits)
        return True

    def check(self) -> None:
        self._index.exists()

    def _move(self, organization: str, any_of: Sequence[Json]) -> None:
        if any_of:
            wanted = [{"bool": {"should": any_of}}]
            for hits in self._leaving_older(organization, wanted, _MOVED_AT_ONCE):
                self._copy(organization, hits)

    def _copy(self, organization: str, hits: Sequence[Hit]) -> None:
        copies = [Write(mapping.decode(h), mapping.stored_windows(h), _ONLY_IF_NEW) for h in hits]
        self._bulk(organization, copies)

    def _leaving_older(
        self, organization: str, filters: list[Json], size: int
    ) -> Iterator[list[Hit]]:
        """Pages of the older index. Each is deleted there once the next is asked for."""
        if not self._older.exists():
            return
        if not self._index.exists():
            self._relabel()  # first, so that a process that dies here leaves it to the next
            self._create()
        while hits := self._older.hits(organization, filters, size):
            yield hits
            self._older.delete(organization, hits)
        self._older.drop_if_empty()

    def _around(self, organization: str, stretches: Sequence[turns.ThreadRange]) -> list[list[Hit]]:
        """For each stretch, the turns stored within it and one more on each side."""
        bodies = []
        for namespace, owner, thread, first, last, _ in stretches:
            same = _in_thread(organization, namespace, owner, thread)
            for bounds, size, direction in (
                ({"lt": first}, 1, "desc"),
                ({"gte": first, "lte": last}, _PAGE, "asc"),
                ({"gt": last}, 1, "asc"),
            ):
                body = listing(organization, [*same, {"range": {"order": bounds}}], size)
                bodies.append(body | {"sort": {"order": direction}})
        parts = [response["hits"]["hits"] for response in self._index.ask(organization, bodies)]
        around = []
        for before, within, after in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            # Past a full page the turns are unknown, so what follows them is left as it is.
            around.append(before + within + (after if len(within) < _PAGE else []))
        return around

    def _bulk(
        self, organization: str, writes: Sequence[Write], deleted: Sequence[Hit] = ()
    ) -> None:
        lines = [*map(deletion, deleted), *(_lines(organization, write) for write in writes)]
        for body in bulk_bodies(lines):
            failures = send_bulk(self._client, self._name, organization, body)
            causes = {failure["error"]["type"] for failure in failures}
            if "index_not_found_exception" in causes:
                self._refill()
                self._create()
            if causes & {"index_not_found_exception", "strict_dynamic_mapping_exception"}:
                self._add_vector_fields({len(write.document.vector) for write in writes})
                failures = send_bulk(self._client, self._name, organization, body)
            for failure in failures:
                require_complete(failure)

    def _add_vector_fields(self, widths: set[int]) -> None:
        with unavailable_on_failure():
            self._client.indices.put_mapping(
                index=self._index.name, body=mapping.vector_fields(widths)
            )

    def _create(self) -> None:
        with unavailable_on_failure():
            try:
                self._client.indices.create(
                    index=self._index.name, body=mapping.definition(self._name, self._shards)
                )
            except RequestError as error:
                if error.error != "resource_already_exists_exception":
                    raise


def _own_partition(scope: Scope) -> Json:
    key = mapping.partition_key(scope.organization, scope.namespace, scope.owner)
    return {"term": {"partition": key}}


def _in_thread(organization: str, namespace: str, owner: str, thread: str) -> list[Json]:
    partition = mapping.partition_key(organization, namespace, owner)
    return [{"term": {"partition": partition}}, {"term": {"thread": thread}}]


def _with_ids(ids: Sequence[str]) -> Json:
    return {"ids": {"values": ids}}


def _lacking(model: str) -> Json:
    is_current = {"term": {"embedder": model}}
    return {"bool": {"filter": {"exists": {"field": "embedder"}}, "must_not": is_current}}


def _turn_writes(
    added: list[Document], relinked: list[Document], hits: Sequence[Hit]
) -> Iterator[Write]:
    stored = {hit["_source"]["document"]["id"]: hit for hit in hits}
    previous = {turn_id: hit["_source"]["document"]["previous"] for turn_id, hit in stored.items()}
    previous |= {turn.id: turn.previous for turn in added + relinked}
    for turn, hit in [*((turn, None) for turn in added), *((t, stored[t.id]) for t in relinked)]:
        openers = [turn.id]
        while len(openers) < queries.WINDOW_TURNS and previous.get(openers[-1]):
            openers.append(previous[openers[-1]])
        yield Write(turn, list(map(mapping.window_of, openers)), _unchanged(hit))


def _unchanged(hit: Hit | None) -> Json:
    """The write fails unless this version still stands, so it revives nothing."""
    return {"if_seq_no": hit["_seq_no"], "if_primary_term": hit["_primary_term"]} if hit else {}


def _lines(organization: str, write: Write) -> str:
    action = {"_id": mapping.document_key(organization, write.document)} | write.condition
    fields = mapping.encode(organization, write.document, write.windows)
    return line({"index": action}) + line(fields)
