"""What lessons said before they were compiled again, edited or withdrawn, for old packs to show.

One is kept until the last pack that can hold it has expired, or until something is taken back from
a session that it was mined from.
"""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from functools import cache

from engrain_core.artifacts import indexing
from engrain_core.artifacts.records import ArtifactPattern, StoredArtifact, session_key, short_key
from engrain_core.artifacts.store import former_texts_of
from engrain_core.artifacts.withheld import WithheldArtifacts
from engrain_core.events.scopes import scope_of
from engrain_core.events.stale import TAKEN_BACK
from engrain_core.foundation.clock import Deadline
from engrain_core.foundation.limits import PACK_DAYS
from engrain_core.foundation.scope import EVERYONE, Scope
from engrain_core.foundation.text.checksums import counted_checksum
from engrain_core.runtime.jobs.backlog import clear
from engrain_core.storage.table import Delete, Item, Put, Table, drain, iterate

Version = tuple[StoredArtifact, ArtifactPattern]
# A prefetched pack, or the index, may tell a text for a little while after it was replaced.
_KEPT = timedelta(days=PACK_DAYS + 1)


def replaced_texts(
    scope: Scope, before: Iterable[Version], after: Iterable[Version], now: datetime
) -> list[Put]:
    """What to write before these versions are replaced. A change of counts alone needs nothing."""
    staying = {place: each.text for place, each in indexing.documents(after).items()}
    puts = []
    for artifact, pattern in before:
        sessions = sorted({*map(short_key, pattern.sessions), *pattern.other_sessions})
        for (owner, id_), told in indexing.documents([(artifact, pattern)]).items():
            checksum = counted_checksum(told.text)[0]
            if checksum != counted_checksum(staying.get((owner, id_), ""))[0]:
                key = former_texts_of(scope).key(f"{owner}/{id_}/{checksum}")
                data = {"text": told.text, "sharing": artifact.sharing, "sessions": sessions}
                puts.append(Put(key, scope, data, expires=now + _KEPT))
    return puts


class FormerTexts:
    def __init__(self, table: Table) -> None:
        self._table = table

    def find(
        self, reader: Scope, wanted: Iterable[tuple[str, str]], own_sessions: Callable[[], set[str]]
    ) -> dict[tuple[str, str], str]:
        """By artifact and checksum, those that the reader may be told."""
        places = {
            former_texts_of(reader).key(f"{owner}/{id_}/{checksum}"): (id_, checksum)
            for id_, checksum in wanted
            for owner in reader.visible_owners
        }
        if not (items := self._table.get_many(list(places)) if places else {}):
            return {}
        sessions, owners = _sources(TAKEN_BACK.pending(self._table, reader.organization))
        if erased := WithheldArtifacts(self._table).sources(reader):
            if erased.sessions is None:
                return {}
            sessions.update(map(short_key, erased.sessions))
            owners.update(filter(None, erased.owners))
        too_wide = (None, "single") if reader.multi else (None,)
        own = cache(lambda: set(map(short_key, own_sessions())))
        return {
            places[key]: item.data["text"]
            for key, item in items.items()
            if not _rests_on(item, sessions, owners)
            # As with any lesson that was compiled for fewer people.
            if item.data["sharing"] not in too_wide or own().issuperset(item.data["sessions"])
        }

    def taken_back(self, organization: str) -> list[Item]:
        """The entries that a whole pass of the compiler, begun now, will have dealt with."""
        return list(TAKEN_BACK.pending(self._table, organization))

    def drop_taken_back(self, organization: str, entries: list[Item]) -> None:
        """After that pass, since it replaces the very texts that have to go."""
        for namespace in {entry.namespace for entry in entries}:
            sources = _sources(entry for entry in entries if entry.namespace == namespace)
            kept = iterate(self._table, former_texts_of(Scope(organization, namespace)))
            self._delete([item for item in kept if _rests_on(item, *sources)])
        clear(self._table, entries)

    def drop_artifact(self, scope: Scope, artifact_id: str) -> None:
        kept = iterate(self._table, former_texts_of(scope))
        self._delete([item for item in kept if artifact_id in item.key.sort])

    def erase_owner(self, scope: Scope, before_id: str, deadline: Deadline) -> bool:
        """A user's view of an imported lesson rests on no session."""
        own = [former_texts_of(scope, scope.owner)] if scope.user and not scope.session else []
        return drain(self._table, own, deadline)

    def erase_organization(self, organization: str, deadline: Deadline) -> bool:
        spans = [former_texts_of(Scope(organization)), *TAKEN_BACK.spans(organization)]
        return drain(self._table, spans, deadline)

    def _delete(self, items: Sequence[Item]) -> None:
        if items:
            self._table.write_each([Delete(item.key) for item in items])
            self._table.forget_deleted()


def _sources(entries: Iterable[Item]) -> tuple[set[str], set[str]]:
    scopes = list(map(scope_of, entries))
    return {short_key(session_key(each)) for each in scopes}, {each.owner for each in scopes}


def _rests_on(item: Item, sessions: set[str], owners: set[str]) -> bool:
    """A user's own view may rest on older sessions of theirs than its pattern lists."""
    owner = item.key.sort.split("/")[1]
    return not sessions.isdisjoint(item.data["sessions"]) or (owner != EVERYONE and owner in owners)
