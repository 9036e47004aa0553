"""What each pack held, as references. A pack's record holds no text, so erasure leaves none."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from engrain_core.foundation.clock import Deadline
from engrain_core.foundation.ids import digest, is_id, is_older
from engrain_core.foundation.limits import PACK_DAYS
from engrain_core.foundation.scope import Scope
from engrain_core.recall.packs.encoding import decode, encode
from engrain_core.recall.packs.recipes import Recipe
from engrain_core.runtime.jobs.backlog import spread
from engrain_core.storage.table import Delete, Item, Put, Table, iterate, pages
from engrain_core.storage.table_keys import Key, Range

RETENTION = timedelta(days=PACK_DAYS)
# Bounds the cost of a read. The best artifacts come first, and the pack itself lists them all.
_LINKED_ARTIFACTS = 24
_SHARDS = 16


@dataclass(frozen=True, slots=True)
class PackedEntry:
    section: str
    # The ids that the entry cites, its own artifact or memory first.
    sources: Sequence[str]
    recipe: Recipe


class TopCandidate(NamedTuple):
    """An entry at the head of its section, with the numbers that put it there."""

    section: str
    id: str
    confidence: float
    # In the order of `recall.steering.Weights`.
    features: Sequence[float]


@dataclass(frozen=True, slots=True)
class PackRecord:
    id: str
    scope: Scope
    created_at: datetime
    entries: Sequence[PackedEntry]
    contenders: Sequence[TopCandidate] = ()
    min_confidence: float = 0.0
    all_users: bool = False


# Sees each pack, and returns what it wants stored in the same write.
Observer = Callable[[PackRecord], Sequence[Put]]


class PackStore:
    def __init__(self, table: Table, observers: Sequence[Observer] = ()) -> None:
        self._table = table
        self._observers = observers

    def record(self, pack: PackRecord, also: Sequence[Put] = ()) -> None:
        """One write, however much the pack holds, and with whatever else the read records."""
        scope, expires = pack.scope, pack.created_at + RETENTION
        entries = ([[e.section, *e.recipe.trimmed()], *e.sources] for e in pack.entries)
        data = {
            "scope": asdict(scope),
            "createdAt": pack.created_at,
            "encoded": encode(entries, pack.contenders),
            "minConfidence": pack.min_confidence,
            **({"allUsers": True} if pack.all_users else {}),
        }
        record = Put(_pack_key(scope.organization, pack.id), scope, data, expires=expires)
        keys = [*_citation_keys(pack), *_reader_keys(pack)]
        links = [Put(key, scope, {"owner": scope.owner}, expires=expires) for key in keys]
        observed = [put for observe in self._observers for put in observe(pack)]
        self._table.write_each([record, *links, *observed, *also])

    def get(self, organization: str, pack_id: str) -> PackRecord | None:
        return self.get_many(organization, [pack_id]).get(pack_id)

    def get_many(self, organization: str, ids: Sequence[str]) -> dict[str, PackRecord]:
        keys = [_pack_key(organization, i) for i in dict.fromkeys(ids) if is_id(i, "pack")]
        items = self._table.get_many(keys) if keys else {}
        return {key.sort: _pack(item) for key, item in items.items()}

    def of_sessions(self, sessions: Sequence[Scope], limit: int) -> list[list[str]]:
        """The ids of each session's newest packs, oldest first."""
        spans = [replace(s, descending=True, limit=limit) for s in map(_asked_by, sessions) if s]
        found = self._table.query_many(spans) if spans else []
        return [[link.key.sort.rpartition("/")[2] for link in links[::-1]] for links in found]

    def ids_before(self, scope: Scope, before: str | None) -> list[str]:
        """A user's or a session's, newest first. The links are by session, so all are read."""
        ids = (link.key.sort.rpartition("/")[2] for link in self.owned(scope))
        return sorted((i for i in ids if before is None or i < before), reverse=True)

    def of_session_since(self, session: Scope, made_id: str) -> list[str]:
        """The ids of its packs that are no older than an id, oldest first."""
        if (span := _asked_by(session)) is None:
            return []
        # Cut short, a key sorts just before itself.
        links = iterate(self._table, replace(span, after=_place(span, made_id)[:-1]))
        ids = (link.key.sort.rpartition("/")[2] for link in links)
        return [pack_id for pack_id in ids if not is_older(pack_id, made_id)]

    def last_before(self, session: Scope, made_id: str) -> str | None:
        """The id of its newest pack that is older than an id."""
        if (span := _asked_by(session)) is None:
            return None
        last = replace(span, before=_place(span, made_id), descending=True, limit=1)
        return next((link.key.sort.rpartition("/")[2] for link in self._table.query(last)), None)

    def citing(
        self, scope: Scope, artifact_id: str, after: str | None, limit: int
    ) -> list[tuple[str, bool]]:
        """The packs that held an artifact, oldest first: each id, and whether `scope` sees it."""
        links = self._table.query(Range(_citations(scope, artifact_id), after=after, limit=limit))
        return [(link.key.sort, link.data["owner"] in scope.visible_owners) for link in links]

    def owned(self, scope: Scope) -> Iterable[Item]:
        """A link for each pack that an erasure of this scope takes."""
        span = _asked_by(scope)
        return iterate(self._table, span) if span else ()

    def erase_owner(self, scope: Scope, before_id: str, deadline: Deadline) -> bool:
        if (span := _asked_by(scope)) is None:
            return True
        for links in pages(self._table, span):
            ids = [link.key.sort.rpartition("/")[2] for link in links]
            keys = [_pack_key(scope.organization, i) for i in ids if is_older(i, before_id)]
            self._erase(list(self._table.get_many(keys).values()))
            if deadline.passed:
                return False
        return True

    def erase_organization(self, organization: str, deadline: Deadline) -> bool:
        for shard in range(_SHARDS):
            for items in pages(self._table, Range(_partition(organization, shard))):
                self._erase(items)
                if deadline.passed:
                    return False
        return True

    def _erase(self, items: Sequence[Item]) -> None:
        packs = [_pack(item) for item in items]
        # In this order, what is left after a crash can still be found.
        self._table.write_each([Delete(key) for pack in packs for key in _citation_keys(pack)])
        self._table.write_each([Delete(item.key) for item in items])
        self._table.write_each([Delete(key) for pack in packs for key in _reader_keys(pack)])


def _pack(item: Item) -> PackRecord:
    data = item.data
    if "encoded" in data:
        entries, contenders = decode(data["encoded"])
    else:  # as an earlier release stored it
        entries, contenders = data["entries"], data.get("contenders", ())
    return PackRecord(
        item.key.sort,
        Scope(**data["scope"]),
        datetime.fromisoformat(data["createdAt"]),
        [_entry(head, sources) for head, *sources in entries],
        [TopCandidate(*each) for each in contenders],
        data.get("minConfidence", 0.0),
        data.get("allUsers", False),
    )


def _entry(head: str | list[Any], sources: Sequence[str]) -> PackedEntry:
    """An earlier release stored the section alone."""
    section, *recipe = head.split()[:1] if isinstance(head, str) else head
    return PackedEntry(section, sources, Recipe(*recipe))


def _citation_keys(pack: PackRecord) -> list[Key]:
    cited = (entry.sources[0] for entry in pack.entries if entry.sources)
    artifacts = list(dict.fromkeys(i for i in cited if i.startswith("art_")))[:_LINKED_ARTIFACTS]
    return [Key(_citations(pack.scope, artifact), pack.id) for artifact in artifacts]


def _reader_keys(pack: PackRecord) -> list[Key]:
    span = _asked_by(pack.scope)
    return [Key(span.partition, span.prefix + pack.id)] if span else []


def _asked_by(scope: Scope) -> Range | None:
    """Where the packs of a user, or of one session, are listed for their erasure."""
    if scope.user is None and scope.session is None:
        return None
    session = "" if scope.session is None else f"{digest(scope.session)}/"
    reader = scope.owner if scope.user else digest(scope.session or "")
    return Range(f"{scope.organization}/{scope.namespace}/packs-of/{reader}", session)


def _place(span: Range, made_id: str) -> str:
    """Where a reader's list would have a pack that is as old as this id."""
    return f"{span.prefix}pack_{made_id.partition('_')[2]}"


def _pack_key(organization: str, pack_id: str) -> Key:
    return Key(_partition(organization, spread(pack_id) % _SHARDS), pack_id)


def _partition(organization: str, shard: int) -> str:
    return f"{organization}/packs/{shard}"


def _citations(scope: Scope, artifact_id: str) -> str:
    return f"{scope.organization}/citations/{artifact_id}"
