"""Decides what a reader is told of an artifact. Every read of one goes through here."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import islice, takewhile

from engrain_core.artifacts.models import UNSHARED
from engrain_core.artifacts.records import StoredArtifact, session_key, viewed
from engrain_core.artifacts.store import ArtifactStore
from engrain_core.artifacts.withheld import WithheldArtifacts
from engrain_core.events.search.documents import artifact_from, filed_as
from engrain_core.events.store import EventStore
from engrain_core.foundation.kinds import ARTIFACT_KINDS
from engrain_core.foundation.scope import EVERYONE, Scope
from engrain_core.storage.index import Document, Found, Search, Searcher
from engrain_core.storage.table import Table

# Bounds a read while a namespace waits to be compiled again. Past it, lessons are held back.
_MOST_OWN_SESSIONS = 5_000
_KINDS_AS_FILED = frozenset({*ARTIFACT_KINDS, *(filed_as(kind, "cold") for kind in ARTIFACT_KINDS)})


class ArtifactReader:
    def __init__(self, table: Table, events: EventStore, outdated: Callable[[Scope], object]):
        """`outdated` is told of a namespace whose artifacts were compiled for another audience."""
        self._store = ArtifactStore(table)
        self._withheld = WithheldArtifacts(table)
        self._events = events
        self._outdated = outdated

    def told(
        self, scope: Scope, stored: Iterable[StoredArtifact], *, reviewing: bool = False
    ) -> list[StoredArtifact]:
        """Those that the reader may be told, in its words. A reviewer also gets the unshared."""
        found = list(stored)
        held_back = self._held_back(scope, {each.id: each.sharing for each in found})
        found = [each for each in found if each.id not in held_back]
        patterns = self._store.patterns(scope, [a.id for a in found if scope.owner in a.owners])
        told = (viewed(a, patterns[a.id], scope.owner)[0] if a.id in patterns else a for a in found)
        return [a for a in told if reviewing or not (a.private or a.status in UNSHARED)]

    def among(self, scope: Scope, documents: Iterable[Document]) -> list[Document]:
        """Of artifacts' documents, one for each artifact: the reader's own, if it has one."""
        rank = {EVERYONE: 1, scope.owner: 2}
        ordered = sorted(documents, key=lambda each: (rank.get(each.owner, 0), each.owner))
        best = {document.id: document for document in ordered}
        compiled_for = {i: artifact_from(d.details, d.text).compiled_for for i, d in best.items()}
        held_back = self._held_back(scope, compiled_for)
        return [document for document in best.values() if document.id not in held_back]

    def _held_back(self, scope: Scope, compiled_for: Mapping[str, str | None]) -> set[str]:
        return self._withheld.among(scope, compiled_for) | self._not_for_all(scope, compiled_for)

    def _not_for_all(self, scope: Scope, compiled_for: Mapping[str, str | None]) -> set[str]:
        """Until it is compiled again, an outdated artifact is told only to its source's readers."""
        outdated = [
            artifact_id
            for artifact_id, sharing in compiled_for.items()
            if sharing is None or (scope.multi and sharing == "single")
        ]
        if not outdated:
            return set()
        patterns = self._store.patterns(scope, outdated)
        own: set[str] = set()
        # An import has no sessions, and is never compiled again.
        if any(pattern.sessions for pattern in patterns.values()):
            self._outdated(scope)
            own = self.own_sessions(scope)
        return set(outdated) - {i for i, found in patterns.items() if own >= set(found.sessions)}

    def own_sessions(self, scope: Scope) -> set[str]:
        owners = [o for o in scope.visible_owners if o != EVERYONE or not scope.multi]
        return {session_key(each) for owner in owners for each in self._sessions_of(scope, owner)}

    def _sessions_of(self, scope: Scope, owner: str) -> Iterable[Scope]:
        start = f"{scope.namespace}/{owner}/"
        ahead = self._events.sessions(scope.organization, scope.namespace, start)
        return islice(takewhile(lambda each: each.owner == owner, ahead), _MOST_OWN_SESSIONS)


class ReaderIndex:
    """The reading half of the index port, with artifacts as the searcher may be told them."""

    def __init__(self, index: Searcher, reader: ArtifactReader) -> None:
        self._index = index
        self._reader = reader

    def search(self, search: Search) -> Found:
        found = self._index.search(search)
        if not (artifacts := [d for d in found.documents if d.kind in _KINDS_AS_FILED]):
            return found
        others = [d for d in found.documents if d.kind not in _KINDS_AS_FILED]
        return replace(found, documents=others + self._reader.among(search.scope, artifacts))
