"""Gathering candidates: the index's, and those of events that it has not received yet."""

import math
from array import array
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta, timezone
from functools import partial
from operator import attrgetter

from engrain_core.events.payloads import extracted_memories
from engrain_core.events.search.documents import USER_KEY, agent_key, filed_as, with_own_kind
from engrain_core.events.search.indexer import event_documents, with_vectors
from engrain_core.events.search.traits import Trait
from engrain_core.events.unindexed import Unindexed
from engrain_core.foundation.errors import UnavailableError
from engrain_core.foundation.kinds import ARTIFACT_KINDS, DOCUMENT, EXPERIENCE
from engrain_core.foundation.log import logger
from engrain_core.foundation.scope import Scope
from engrain_core.foundation.time_ranges import SpokenRange
from engrain_core.recall.fields import field_vectors
from engrain_core.recall.models import Missing, Question
from engrain_core.recall.query import Query, parse_query
from engrain_core.recall.query_vectors import read_query
from engrain_core.recall.repeats import STATEMENT_KINDS
from engrain_core.recall.selection import Selection
from engrain_core.recall.settings import Part
from engrain_core.storage.embedder import Embedder, Vector
from engrain_core.storage.index import Corpus, Document, Found, Group, Search, Searcher

_SEEDS = 8  # hits whose neighbouring turns are fetched; more changed no measured result
_ARTIFACTS_OF_A_TYPE = 24  # by each way; their ranking compares rivals, so it wants most of them
# Each has a search of its own. The other types share one, since each costs OpenSearch two scans.
_NUMEROUS_LESSONS = frozenset({"task_schema", "failure_playbook"})
_UNINDEXED_EMBEDDED = 8  # a turn or two; each costs the read about as much as its query does
_UNINDEXED_PASSAGES = 400  # bounds what a few huge events add to ranking
_UNINDEXED_FACTS = 2_000  # each is a document however short it is, so bytes do not bound them
_MOST_ENDED = 300  # far more than the turns of one pack have stated
_KINDS_IN_EVENTS = frozenset({EXPERIENCE, "fact"})


@dataclass(frozen=True, slots=True)
class CandidateRequest:
    kinds: Sequence[str]
    depth: int  # candidates from each way
    said_within: SpokenRange = field(default_factory=SpokenRange)
    results: int = 0  # so many may all be of one kind
    cold: bool = False
    subject: str = ""  # the earlier turns that a follow-up leans on


@dataclass(frozen=True, slots=True)
class Candidates:
    query: Query
    model: str
    memories: list[Document]
    artifacts: list[Document]
    corpus: Corpus
    missing: list[Missing]
    # Only a pack needs these, so they are fetched when asked for.
    ended: Callable[[Sequence[int]], Sequence[Document]] = lambda ending_keys: ()
    fields: Callable[[], Sequence[Vector]] = lambda: ()


class Finder:
    def __init__(
        self,
        index: Searcher,
        embedder: Embedder | None,
        unindexed: Unindexed,
        parts: frozenset[Part],
    ) -> None:
        self._index = index
        self._embedder = embedder
        self._unindexed = unindexed
        self._parts = parts

    def find(
        self, scope: Scope, question: Question, wanted: CandidateRequest, now: datetime
    ) -> Candidates:
        missing: list[Missing] = []
        try:
            query = read_query(question.query, wanted.subject, now, self._embedder)
        except UnavailableError:
            missing.append("embeddings")
            query = read_query(question.query, wanted.subject, now, None)
        search = self._search(scope, question, wanted, query)
        # Before the search: an event indexed in between is then seen twice, never missed.
        waiting = self._unindexed.waiting(scope, all_users=question.all_users)
        try:
            found = self._index.search(search)
            if (local := _in_askers_zone(query, found.documents)).periods != query.periods:
                query, search = local, self._search(scope, question, wanted, local)
                found = self._index.search(search)
            found = self._unexpired(found, replace(search, now=now.timestamp()))
        except UnavailableError as error:
            logger.warning("A read went without the index: %s", error.message)
            missing.append("index")
            found = Found()
        # After the search, which may be what finds the index lost.
        is_reindexing = self._unindexed.is_reindexing(scope)
        latest = self._unindexed.latest(scope) if is_reindexing or "index" in missing else []
        if wanted.cold:
            found = replace(found, documents=list(map(with_own_kind, found.documents)))
        fresh, unread = self._search_events([*waiting.ids, *latest], found.documents, search)
        if waiting.has_more or is_reindexing or not unread.isdisjoint(waiting.ids):
            missing.append("backlog")
        documents = [*found.documents, *fresh]
        return Candidates(
            query=query,
            model=search.model,
            memories=[d for d in documents if d.kind not in ARTIFACT_KINDS],
            artifacts=[d for d in documents if d.kind in ARTIFACT_KINDS],
            corpus=_counting(fresh, found.corpus, search.keys),
            missing=missing,
            ended=partial(self._ended, search, found, missing),
            fields=partial(self._fields, query),
        )

    def among(
        self,
        event_ids: Sequence[str],
        scope: Scope,
        question: Question,
        wanted: CandidateRequest,
        earlier: Selection,
    ) -> Candidates:
        """These events alone, for a query that was searched for earlier."""
        search = self._search(scope, question, wanted, earlier.query)
        documents, unread = self._search_events(event_ids, (), search)
        corpus = _counting(documents, earlier.corpus, search.keys)
        missing: list[Missing] = ["backlog"] if unread else []
        fields = partial(self._fields, earlier.query)
        return Candidates(
            earlier.query, search.model, documents, [], corpus, missing, fields=fields
        )

    def _ended(
        self, first: Search, found: Found, missing: list[Missing], keys: Sequence[int]
    ) -> Sequence[Document]:
        """The statements with these ending keys, whatever the first search's words and filters."""
        if len(found.documents) >= found.corpus.documents:
            return ()
        if (counts := found.ended_with) is not None:
            ended = (d for d in found.documents if d.traits & Trait.SUPERSEDED)
            at_hand = Counter(key for each in ended for key in array("I", each.entities))
            if all(counts.get(key, 0) <= at_hand[key] for key in keys):
                return ()
        kinds = (*sorted(STATEMENT_KINDS), *(filed_as(k, "cold") for k in sorted(STATEMENT_KINDS)))
        groups = [Group(kinds, _MOST_ENDED)]
        # With another model, the embedded index would load all of its rows anew.
        search = Search(first.scope, groups, keys, model=first.model, all_owners=first.all_owners)
        try:
            return list(map(with_own_kind, self._index.search(search).documents))
        except UnavailableError as error:
            logger.warning("A read went without the index: %s", error.message)
            missing.append("index")
            return ()

    def _fields(self, query: Query) -> Sequence[Vector]:
        try:
            return field_vectors(query, self._embedder) if self._embedder and query.vector else ()
        except UnavailableError:
            return ()

    def _unexpired(self, found: Found, search: Search) -> Found:
        """Until the job has deleted an expired memory, the turns that stated it are held back."""
        if not (expired := [d for d in found.documents if d.expires and d.has_expired(search.now)]):
            return found
        stating = {event_id for document in expired for event_id in document.evidence.split()}
        found = self._index.search(search)
        return replace(found, documents=[d for d in found.documents if d.source not in stating])

    def _search(
        self, scope: Scope, question: Question, wanted: CandidateRequest, query: Query
    ) -> Search:
        parts = self._parts
        agent = agent_key(scope.agent) if question.only_agent else None
        lessons: list[tuple[str, ...]] = [
            (kind,) for kind in wanted.kinds if kind in _NUMEROUS_LESSONS
        ]
        lessons.append(
            tuple(k for k in wanted.kinds if k in ARTIFACT_KINDS.keys() - _NUMEROUS_LESSONS)
        )
        groups = [Group(kinds, _ARTIFACTS_OF_A_TYPE, is_dated=False) for kinds in lessons if kinds]
        if distilled := tuple(
            k for k in wanted.kinds if k not in (*ARTIFACT_KINDS, EXPERIENCE, DOCUMENT)
        ):
            # Beside turns they get a part of the room, and most repeat a turn.
            # But advice rests on every taste in its field, and a list on every entry.
            is_shared = EXPERIENCE in wanted.kinds and not (query.asks_advice or query.asks_to_dos)
            depth = wanted.depth // 3 if is_shared else wanted.depth
            groups.append(Group(distilled, max(depth, wanted.results), agent))
        if wanted.cold:
            groups = [
                replace(group, kinds=(*group.kinds, *(filed_as(k, "cold") for k in group.kinds)))
                for group in groups
            ]
        if DOCUMENT in wanted.kinds:
            # Apart, or one long document would crowd out every fact.
            groups.append(
                Group((DOCUMENT,), max(wanted.depth // 3, wanted.results), agent, is_dated=False)
            )
        if EXPERIENCE in wanted.kinds:
            # Past the first few dozen, keyword hits share one common word with the query.
            by_keyword = wanted.depth // 2 if query.vector and "semantic" in parts else None
            seeds = _SEEDS if "neighbours" in parts else 0
            groups.append(Group((EXPERIENCE,), wanted.depth, agent, seeds, by_keyword))
        # An assistant says more than its user, and would take every place among the turns.
        favoured = () if query.about_replies or "speaker" not in parts else (USER_KEY,)
        keys = query.terms + query.entities + favoured if "keyword" in parts else ()
        since, until = wanted.said_within.times
        return Search(
            scope=scope,
            groups=groups,
            keys=list(dict.fromkeys(keys)),
            vector=query.vector if "semantic" in parts else b"",
            model=self._embedder.model if self._embedder else "",
            periods=query.periods if "temporal" in parts else (),
            since=since.timestamp() if since else -math.inf,
            until=until.timestamp() if until else math.inf,
            all_owners=question.all_users,
            days=wanted.said_within.days,
            labels=question.labels,
        )

    def _search_events(
        self, event_ids: Sequence[str], found: Sequence[Document], search: Search
    ) -> tuple[list[Document], set[str]]:
        """The candidates among these events, and the ids of those that were too much to read."""
        indexed = {document.source for document in found} if event_ids else set()
        ids = [event_id for event_id in event_ids if event_id not in indexed]
        if not ids or all(_KINDS_IN_EVENTS.isdisjoint(group.kinds) for group in search.groups):
            return [], set()
        events, unread = self._unindexed.load(search.scope, ids, search.all_owners)
        documents: list[Document] = []
        room = _UNINDEXED_FACTS
        for event in sorted(events, key=lambda event: event.order):
            if (facts := len(extracted_memories(event.metadata))) > room:
                unread.add(event.id)
            else:
                room -= facts
                documents += event_documents(event)
        return self._best(_linked(list(filter(search.admits, documents))), search), unread

    def _best(self, documents: list[Document], search: Search) -> list[Document]:
        if len(documents) > _UNINDEXED_PASSAGES:
            documents.sort(key=lambda d: len(set(search.keys).intersection(array("I", d.terms))))
            del documents[:-_UNINDEXED_PASSAGES]
        if self._embedder and search.vector:
            try:
                newest = with_vectors(documents[-_UNINDEXED_EMBEDDED:], self._embedder)
            except UnavailableError:
                return documents
            documents[-_UNINDEXED_EMBEDDED:] = newest
        return documents


def _in_askers_zone(query: Query, documents: Sequence[Document]) -> Query:
    """A query's "yesterday" is its asker's. The latest turn found gives their zone."""
    turns = [d for d in documents if d.thread] if query.periods else []
    latest = max(turns, key=attrgetter("time"), default=None)
    if not (latest and latest.utc_offset):
        return query
    now = query.now.astimezone(timezone(timedelta(seconds=latest.utc_offset)))
    local = parse_query(query.text, now)
    return replace(query, now=now, periods=local.periods, looks_back=local.looks_back)


def _linked(documents: Sequence[Document]) -> list[Document]:
    last: dict[tuple[str, str], str] = {}
    linked = []
    for document in documents:
        thread = (document.owner, document.thread or document.id)
        linked.append(document._replace(previous=last.get(thread, "")))
        last[thread] = document.id
    return linked


def _counting(documents: Sequence[Document], corpus: Corpus, keys: Sequence[int]) -> Corpus:
    """The corpus with these documents in it."""
    if not documents:
        return corpus
    counts = Counter(corpus.documents_with)
    for document in documents:
        counts.update(set(keys).intersection(array("I", document.terms + document.entities)))
    terms = corpus.terms + sum(len(document.terms) // 4 for document in documents)
    return replace(
        corpus, documents=corpus.documents + len(documents), terms=terms, documents_with=counts
    )
