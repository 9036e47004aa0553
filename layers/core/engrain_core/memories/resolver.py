"""Works out the changes that bring memories in line with all that was said.

A topic is resolved alone first. Then each of its memories is held against the later statements of
other topics that name the same thing. Both steps are pure, so arrival order plays no part.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from engrain_core.foundation.memory import Memory, day_of
from engrain_core.foundation.scope import Scope
from engrain_core.memories.extraction.endings import could_end, ends
from engrain_core.memories.extraction.placing import meaning_of_written
from engrain_core.memories.mentions import (
    ENDING,
    Heading,
    Mention,
    headings_ended_by,
    mention_of,
    own_headings,
    related_headings,
)
from engrain_core.memories.resolution import Topic, resolve_topic
from engrain_core.memories.store import MemoryChange, MemoryStore
from engrain_core.memories.topics import Topics, buried_by
from engrain_core.storage.embedder import Embedder

_KINDS_WITH_MEANING = ("fact", "preference", "intention")
# For so long after leaving, people may still say "I work at".
_DAYS_OF_HABIT = 31


class Resolver:
    def __init__(self, topics: Topics, store: MemoryStore, embedder: Embedder | None) -> None:
        self._topics = topics
        self._store = store
        self._embedder = embedder

    def resolved(
        self, scope: Scope, changes: Sequence[MemoryChange], now: datetime, names: Iterable[str]
    ) -> list[MemoryChange]:
        """`changes`, and all that follows from them and from the topics `names`."""
        by_id = {record.id: c for c in changes for record in (c.before, c.after) if record}
        asked = set(by_id)
        touched = [record.topic for c in changes for record in (c.before, c.after) if record]
        topics = self._topics.read(scope, [*names, *touched])
        by_id |= self._within(topics, by_id, now)

        listed = _Listed(self._store, scope, by_id)
        keys = [name for name, topic in topics.items() if _may_be_a_key(topic)]
        affected = listed.topics_affected(keys) - topics.keys()
        by_id |= self._within(self._topics.read(scope, sorted(affected)), by_id, now)

        listed.load_for(change.after for change in by_id.values() if change.after)
        made = []
        for memory_id, change in by_id.items():
            after = change.after
            if after and after.topic:
                after = _with_ending(after, listed.ending_of(after))
                if _shown(after) != _shown(change.before):
                    after = after.changed(updated_at=now)
            if memory_id in asked or after != change.before:
                made.append(replace(change, after=after))
        return made

    def _within(
        self, topics: dict[str, Topic], planned: dict[str, MemoryChange], now: datetime
    ) -> dict[str, MemoryChange]:
        """For each member of these topics, what it would be if there were no other topics."""
        found = {}
        joining = defaultdict(list)
        for change in planned.values():
            if change.after:
                joining[change.after.topic].append(change.after)
        also = [put for change in planned.values() for put in change.also]
        for name, topic in topics.items():
            stored = {member.id: member for member in topic.members if member.id not in planned}
            members = [*stored.values(), *joining[name]]
            tombstones = {**topic.tombstones, **buried_by(also, name)}
            resolved = {
                r.id: r for r in resolve_topic(Topic(topic.claims, members, tombstones), now)
            }
            for memory_id in dict.fromkeys([*resolved, *(member.id for member in members)]):
                change = planned.get(memory_id) or MemoryChange(stored.get(memory_id), None)
                record = resolved.get(memory_id)
                found[memory_id] = replace(change, after=record and self._with_meaning(record))
        return found

    def _with_meaning(self, record: Memory) -> Memory:
        """One that was written, or extracted by an earlier release, is judged here and once."""
        if record.kind not in _KINDS_WITH_MEANING:
            return record
        meaning = record.meaning or meaning_of_written(record.kind, record.content, self._embedder)
        standing = {"standing": meaning.standing} if meaning.standing else {}
        return record.changed(meaning=meaning, details=record.details | standing)


class _Listed:
    """An owner's mentions, read as they are needed, with the changes under way laid over them."""

    def __init__(self, store: MemoryStore, scope: Scope, changes: dict[str, MemoryChange]) -> None:
        self._store = store
        self._scope = scope
        self._changes = dict(changes)
        self._new: dict[Heading, list[Mention]] = defaultdict(list)
        self._read: dict[Heading, list[Mention]] = {}
        for record in (change.after for change in changes.values() if change.after):
            if mention := mention_of(record):
                for heading in own_headings(record):
                    self._new[heading].append(mention)

    def topics_affected(self, keys: Sequence[str]) -> set[str]:
        """Those that the changes, or the claims filed under these keys, could end or set free."""
        records = [r for c in self._changes.values() for r in (c.before, c.after) if r]
        self.load_for(records, [*headings_ended_by(keys), *((key, ENDING) for key in keys)])
        affected = []
        for key in keys:
            endings = self._under([(key, ENDING)])
            listed = self._under(headings_ended_by([key]))
            affected += [m for m in listed if m.is_ended or _any_could_end(endings, m)]
        for record in records:
            if own := mention_of(record):
                related = self._under(related_headings(record))
                affected += [m for m in related if m.id and _any_could_end([own], m)]
                if endings := self._later(record):  # which may as well mean another
                    rivals = self._under(own_headings(record))
                    affected += [m for m in rivals if _any_could_end(endings, m)]
        return {mention.topic for mention in affected}

    def load_for(self, records: Iterable[Memory], also: Sequence[Heading] = ()) -> None:
        records = list(records)
        self._load([*also, *(each for record in records for each in related_headings(record))])
        self._load([each for r in records if self._later(r) for each in own_headings(r)])

    def ending_of(self, record: Memory) -> Mention | None:
        """The latest statement that ends it, and a memory rather than a bare ending."""
        found = []
        for later in self._later(record):
            rivals = self._under(own_headings(record))
            others = [m.meaning for m in rivals if m.id != record.id and m.order < later.order]
            if record.meaning and ends(later.meaning, record.meaning, others):
                found.append(later)
        return max(found, key=lambda each: (each.id is not None, each.order), default=None)

    def _later(self, record: Memory) -> list[Mention]:
        own = mention_of(record)
        related = self._under(related_headings(record))
        return [each for each in related if own and _any_could_end([each], own)]

    def _load(self, headings: Sequence[Heading]) -> None:
        wanted = [each for each in dict.fromkeys(headings) if each not in self._read]
        for heading, stored in self._store.mentions(self._scope, wanted).items():
            unchanged = (each for each in stored if each.id not in self._changes)
            self._read[heading] = [*unchanged, *self._new.get(heading, ())]

    def _under(self, headings: Iterable[Heading]) -> list[Mention]:
        return [mention for heading in headings for mention in self._read[heading]]


def _any_could_end(later: Iterable[Mention], earlier: Mention) -> bool:
    """A turn does not end what it states: "I used to like jazz, and now I like jazz piano"."""
    return any(
        each.order > earlier.order
        and each.source != earlier.source
        and not _was_lost_before(each, earlier)
        and could_end(each.meaning, earlier.meaning)
        for each in later
    )


def _was_lost_before(loss: Mention, stated: Mention) -> bool:
    """The job that was lost in May is not the one that was told of in June."""
    if (days_ago := loss.meaning.lost_days_ago) is None:
        return False
    days_apart = (day_of(loss.order) - day_of(stated.order)).days
    is_told_as_new = bool(stated.meaning.acts_as)
    return days_ago - days_apart >= (0 if is_told_as_new else _DAYS_OF_HABIT)


def _may_be_a_key(topic: Topic) -> bool:
    return not topic.members and all(claim.retracts for claim in topic.claims)


def _with_ending(record: Memory, ending: Mention | None) -> Memory:
    """A status that a caller set stands until the matter comes up again."""
    if ending is None or record.status != "active":
        return record
    if "status" in record.overrides and record.mark > ending.arrived:
        return record
    if record.kind == "intention":
        return record.changed(status="done", ended_by=ending.source)
    return record.changed(status="superseded", superseded_by=ending.id, ended_by=ending.source)


def _shown(record: Memory | None) -> Memory | None:
    """Judging an older memory is no update of it."""
    return record and record.changed(meaning=None, stated_order="", ended_by=None, agents=[])
