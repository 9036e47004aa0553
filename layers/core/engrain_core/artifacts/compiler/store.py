"""The compiler's own records. Each is of bounded size, and no read grows with the history.

A session has a digest, which lists the topics that it bears on; a long one has a digest for each
topic. A topic has one evidence item for each of those sessions, in order of time, a running total,
and a list of what it published.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic_core import to_json

from engrain_core.artifacts.compiler.digest import TopicEvidence
from engrain_core.artifacts.compiler.mining import SessionEvidence, owner_of
from engrain_core.artifacts.patterns import trails
from engrain_core.artifacts.patterns.evidence import Observation
from engrain_core.artifacts.records import session_key
from engrain_core.artifacts.store import stale_topic
from engrain_core.events.scopes import session_path
from engrain_core.events.sessions.pieces import Piece
from engrain_core.foundation.scope import Scope
from engrain_core.storage.table import (
    MAX_WRITE_BYTES,
    MAX_WRITE_ITEMS,
    Add,
    Delete,
    Item,
    Put,
    Table,
    iterate,
)
from engrain_core.storage.table_keys import KEY_END, Key, Range

# A session's digest: for each topic, its `time`, whether it `supports`, and `events` by label.
Digest = dict[str, dict[str, Any]]
_EVIDENCE = "evidence/"
# These keep a digest within one item, and it and its totals within one transaction.
_TOPICS_PER_DIGEST = 48
_EVENTS_PER_DIGEST = 3_000
EVIDENCE_PIECES = "evidence"


@dataclass(frozen=True)
class Published:
    """What a topic's last compilation left behind."""

    # For each artifact id, a digest of it as written; empty while it is being written.
    fingerprints: dict[str, str] = field(default_factory=dict)
    leaders: dict[str, str] = field(default_factory=dict)


class Session(NamedTuple):
    scope: Scope
    evidence_by_topic: Mapping[str, TopicEvidence]
    # The ids of its events that were read, and of those whose content has expired.
    read: frozenset[str] = frozenset()
    expired: frozenset[str] = frozenset()
    # Where each topic has a digest of its own, the one that this replaces.
    topic: str | None = None
    # Its topics are compiled again even where its evidence is the same, as a rebuild needs.
    anew: bool = True

    @classmethod
    def read_whole(
        cls, scope: Scope, said: Mapping[str, TopicEvidence], piece: Piece, *, anew: bool
    ) -> "Session":
        read = frozenset(event.id for event in piece.own)
        return cls(scope, said, read, piece.expired, anew=anew)

    @property
    def digest_key(self) -> Key:
        return _digest_key(self.scope, session_key(self.scope), self.topic)

    @property
    def keys_to_compare(self) -> list[Key]:
        """A read costs a fifth of a write, and a new event leaves most evidence as it was."""
        said = () if self.anew else self.evidence_by_topic.items()
        return [self.digest_key, *(_evidence_key(self.scope, t, each.time) for t, each in said)]

    def outlasting(self, old: Digest) -> Digest:
        """What was counted from expired events, unless one was erased or more has come."""
        kept: Digest = {}
        for topic, entry in old.items() if self.expired else ():
            cited = {i for ids in entry["events"].values() for i in ids}
            said = self.evidence_by_topic.get(topic)
            is_outdated = said and any(i not in cited for ids in said.events.values() for i in ids)
            if cited & self.expired and cited <= self.expired | self.read and not is_outdated:
                kept[topic] = entry
        return kept


def fits_one_digest(evidence_by_topic: Mapping[str, TopicEvidence]) -> bool:
    cited = sum(len(ids) for said in evidence_by_topic.values() for ids in said.events.values())
    return len(evidence_by_topic) <= _TOPICS_PER_DIGEST and cited <= _EVENTS_PER_DIGEST


class EvidenceStore:
    def __init__(self, table: Table) -> None:
        self._table = table

    def replace_sessions(
        self,
        sessions: Sequence[Session],
        notes: Sequence[Put | Delete],
    ) -> None:
        """Swaps each session's evidence for what it now says, and marks what changed as stale.

        Safe to repeat after a crash at any point: a digest always lists all the evidence of its
        session that exists, and the totals change in one transaction with it. `notes` are
        other writes that go along with the last.
        """
        stored = self._table.get_many([key for each in sessions for key in each.keys_to_compare])
        marks: dict[Key, Put] = {}
        outdated: list[Delete] = []
        swaps: list[tuple[Put | Delete, Scope, Counter[str]]] = []
        fresh: list[Put] = []
        for session in sessions:
            scope, key = session.scope, session.digest_key
            old: Digest = stored[key].data if key in stored else {}
            kept = session.outlasting(old)
            evidence_by_topic = {
                t: said for t, said in session.evidence_by_topic.items() if t not in kept
            }
            new: Digest = kept | {
                topic: {"time": said.time, "supports": said.supports, "events": said.events}
                for topic, said in evidence_by_topic.items()
            }
            evidence = {t: _evidence(scope, t, said) for t, said in evidence_by_topic.items()}
            same = {t for t, put in evidence.items() if _is_stored(put, stored)}
            changed = [topic for topic in old | new if session.anew or topic not in same]
            marks |= {m.key: m for m in (stale_topic(scope, topic) for topic in changed)}
            outdated += [
                Delete(_evidence_key(scope, topic, entry["time"]))
                for topic, entry in old.items()
                if topic not in new or new[topic]["time"] != entry["time"]
            ]
            fresh += [put for topic, put in evidence.items() if topic not in same]
            fresh += self._with_owner(scope, kept)
            if new != old:
                change = Counter(topic for topic, entry in new.items() if entry["supports"])
                change.subtract(topic for topic, entry in old.items() if entry["supports"])
                swaps.append((Put(key, scope, new) if new else Delete(key), scope, change))
        self._table.write_each([*marks.values(), *outdated])
        for writes in _transactions(swaps):
            self._table.write(writes)
        self._table.write_each([*fresh, *notes])

    def _with_owner(self, scope: Scope, kept: Digest) -> list[Put]:
        """An earlier release recorded no owner, and expired events cannot be read again."""
        keys = [_evidence_key(scope, topic, entry["time"]) for topic, entry in kept.items()]
        items = self._table.get_many(keys).values() if keys else ()
        owner = {"owner": owner_of(scope)}
        return [
            Put(item.key, scope, item.data | owner) for item in items if "owner" not in item.data
        ]

    def digests(
        self, scope: Scope, sessions: Sequence[str], topics: Sequence[str]
    ) -> dict[str, Digest]:
        """Each has at least what its session says on these topics."""
        keys = {_digest_key(scope, s, topic): s for s in sessions for topic in (None, *topics)}
        found: dict[str, Digest] = {}
        for key, item in self._table.get_many(list(keys)).items():
            found.setdefault(keys[key], {}).update(item.data)
        return found

    def digest(self, scope: Scope) -> Digest:
        """All that `scope.session` says."""
        items = iterate(self._table, Range(_digest_key(scope, session_key(scope)).partition))
        return {topic: entry for item in items for topic, entry in item.data.items()}

    def evidence_by_topic(self, scope: Scope) -> Iterator[TopicEvidence]:
        """What `scope.session` said when it was last read whole."""
        whole = self._table.get(_digest_key(scope, session_key(scope)))
        digest: Digest = whole.data if whole else {}
        topics = {_evidence_key(scope, t, entry["time"]): t for t, entry in digest.items()}
        for key, item in self._table.get_many(list(topics)).items():
            topic, entry = topics[key], digest[topics[key]]
            observations = [
                Observation(topic, fact, entry["events"], 0.0, entry["supports"])
                for fact in item.data["facts"]
            ]
            yield TopicEvidence(observations, entry["time"])

    def newest(
        self, scope: Scope, limits: Mapping[str, int], until: str | None = None
    ) -> dict[str, list[SessionEvidence]]:
        """Each topic's newest evidence, up to its limit. `until` is the last position wanted."""
        bound = None if until is None else _EVIDENCE + until + KEY_END
        spans = [
            Range(_topic(scope, topic), _EVIDENCE, before=bound, descending=True, limit=limit)
            for topic, limit in limits.items()
        ]
        pages = self._table.query_many(spans)
        return {t: [_read(item) for item in page] for t, page in zip(limits, pages, strict=True)}

    def states(
        self, scope: Scope, topics: Sequence[str]
    ) -> dict[str, tuple[Published, int | None]]:
        """What each topic published, and the total of its supporting sessions, if it keeps one."""
        keys = [Key(_topic(scope, t), sort) for t in topics for sort in ("published", "total")]
        items = self._table.get_many(keys)
        states = {}
        for topic in topics:
            published, total = (
                items.get(Key(_topic(scope, topic), s)) for s in ("published", "total")
            )
            record = Published(**published.data) if published else Published()
            states[topic] = record, total.data["sessions"] if total else None
        return states

    def leaders(self, scope: Scope) -> dict[str, str]:
        """The topics that are mined together with another, each with that other."""
        item = self._table.get(Key(_topic(scope, trails.TOPIC), "published"))
        return Published(**item.data).leaders if item else {}

    def save_published(
        self,
        scope: Scope,
        records: Mapping[str, Published],
        stale: Sequence[str] = (),
        spent: Sequence[str] = (),
    ) -> None:
        """Also marks the `stale` topics, first, and drops the totals of `spent` ones."""
        if stale:
            self._table.write_each([stale_topic(scope, topic) for topic in stale])
        writes: list[Put | Delete] = [Delete(Key(_topic(scope, topic), "total")) for topic in spent]
        for topic, record in records.items():
            key = Key(_topic(scope, topic), "published")
            writes.append(Delete(key) if record == Published() else Put(key, scope, vars(record)))
        if writes:
            self._table.write_each(writes)


def _transactions(
    swaps: Sequence[tuple[Put | Delete, Scope, Counter[str]]],
) -> Iterator[list[Put | Delete | Add]]:
    """Packs digests, each with its changes to the totals, into as few transactions as fit."""
    digests: list[Put | Delete] = []
    totals: dict[Key, Add] = {}
    size = 0
    for write, scope, change in swaps:
        length = len(write.body) if isinstance(write, Put) else 0
        count = len(digests) + len(totals) + 1 + len(change)
        if digests and (count > MAX_WRITE_ITEMS or size + length > MAX_WRITE_BYTES):
            yield [*digests, *totals.values()]
            digests, totals, size = [], {}, 0
        digests.append(write)
        size += length
        for topic, amount in change.items():
            key = Key(_topic(scope, topic), "total")
            if amount:
                so_far = totals[key].amounts["sessions"] if key in totals else 0
                totals[key] = Add(key, scope, {"sessions": so_far + amount})
    if digests:
        yield [*digests, *totals.values()]


def _evidence(scope: Scope, topic: str, said: TopicEvidence) -> Put:
    data = {"facts": said.facts, "supports": said.supports, "owner": owner_of(scope)}
    return Put(_evidence_key(scope, topic, said.time), scope, data)


def _is_stored(put: Put, stored: Mapping[Key, Item]) -> bool:
    return put.key in stored and to_json(stored[put.key].data) == put.body


def _read(item: Item) -> SessionEvidence:
    _, time, session = item.key.sort.split("/")
    return SessionEvidence(
        time, session, item.data["facts"], item.data["supports"], item.data.get("owner")
    )


def _digest_key(scope: Scope, session: str, topic: str | None = None) -> Key:
    partition = f"{scope.organization}/{scope.namespace}/digest/{session}"
    return Key(partition) if topic is None else Key(partition, topic)


def _topic(scope: Scope, topic: str) -> str:
    return f"{scope.organization}/{scope.namespace}/topic/{topic}"


def _evidence_key(scope: Scope, topic: str, time: str) -> Key:
    return Key(_topic(scope, topic), f"{_EVIDENCE}{time}/{session_key(scope)}")


def pieces_partition(scope: Scope, name: str) -> str:
    return f"{scope.organization}/pieces/{session_path(scope)}/{name}"


def cuts_of(scope: Scope) -> Range:
    return Range(pieces_partition(scope, EVIDENCE_PIECES), "cut/")


def subject_lists(partition: str) -> Range:
    """For each piece, a list of its subjects. It is written before their parts, and goes after."""
    return Range(partition, "subjects/")


def parts_on(partition: str, subject: str) -> Range:
    return Range(partition, f"part/{subject}/")


def audience_notes(organization: str) -> Range:
    """For each namespace, the audience that it was last compiled for."""
    return Range(f"{organization}/compiled-for")
