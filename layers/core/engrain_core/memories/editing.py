"""What a caller does to a memory: write it, edit it, delete it."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

from engrain_core.foundation import limits
from engrain_core.foundation.clock import Clock
from engrain_core.foundation.errors import ConflictError, InvalidInputError, NotFoundError
from engrain_core.foundation.filters import within_limits
from engrain_core.foundation.ids import new_id
from engrain_core.foundation.kinds import ALIASES, DOCUMENT, MEMORY_KINDS
from engrain_core.foundation.memory import Memory, arrival_mark
from engrain_core.foundation.scope import Scope
from engrain_core.memories.changes import Changes
from engrain_core.memories.extraction.placing import place
from engrain_core.memories.extraction.statements import gist
from engrain_core.memories.extraction.themes import themes_of
from engrain_core.memories.models import GivenOptions, MemoryEdit, NewMemory
from engrain_core.memories.service import superseded
from engrain_core.memories.store import MemoryChange, MemoryStore, put_version
from engrain_core.memories.topics import Topics, tombstones
from engrain_core.storage.table import Put
from engrain_core.vault.redactor import Redactor

NO_SUCH_MEMORY = "There is no memory with this id."
_WRITABLE_KINDS = [
    kind for kind in MEMORY_KINDS if kind not in ("mental_model", "chunk_node", DOCUMENT)
]

# The options that an extracted memory takes from its events.
_FROM_EVENTS = ("tags", "metadata")


class Editor:
    def __init__(
        self, store: MemoryStore, topics: Topics, changes: Changes, redactor: Redactor, clock: Clock
    ) -> None:
        self._store = store
        self._topics = topics
        self._changes = changes
        self._redactor = redactor
        self._clock = clock

    def write(self, scope: Scope, new: NewMemory, rests_on: tuple[str, ...] = ()) -> Memory:
        """Saying again what a memory says adds to its evidence, and returns that memory."""
        kind, now, fresh = _writable(new.kind, scope), self._clock(), new_id("mem")
        overrides = _overrides(kind, confidence=new.confidence, priority=new.priority)
        record = placed(
            Memory(
                **self._given(scope, fresh, new),
                id=fresh,
                kind=kind,
                scope=scope,
                origin="written",
                timestamp=new.timestamp or now,
                created_at=now,
                updated_at=now,
                writes=1,
                rests_on=list(rests_on),
                overrides=overrides,
            )
        )

        def plan() -> list[MemoryChange]:
            members = self._topics.read(scope, [record.topic])[record.topic].members
            current = (member for member in members if not member.has_expired(now))
            same = next((member for member in current if _says_the_same(member, record)), None)
            change = MemoryChange(same, _restated(same, record) if same else record)
            written = same.id if same else record.id
            if new.supersedes in (None, written):
                return [change]
            return [change, superseded(self._replaced(scope, str(new.supersedes)), written)]

        with self._changes.removal(scope) if new.supersedes else nullcontext():
            written = self._changes.make(scope, plan)[0].after
        assert written is not None
        if written.id != fresh and record.texts() != new.texts():
            # Its secrets must last as long as the memory that took the text in.
            self._redactor.redact(scope, written.id, new.texts())
            self._redactor.release(scope, [fresh])
        return written

    def edit(
        self,
        record: Memory,
        edit: MemoryEdit,
        also: Callable[[Memory, Memory], Sequence[Put]],
    ) -> Memory:
        """The id stays, and so does the version before.

        `also` gets the memory before and after, and gives what to store in the same write.
        """
        if record.kind == DOCUMENT:
            raise ConflictError("This is a document. Replace it with PUT /v1/documents/{id}.")
        if record.origin == "consolidated" or record.kind == "mental_model":
            raise ConflictError("This memory is made from others. Edit those, or delete it.")
        given = self._given(record.scope, record.id, edit)

        def plan() -> list[MemoryChange]:
            before = self._current(record)
            if edit.version not in (None, before.version):
                raise ConflictError(f"The memory has changed: it is at version {before.version}.")
            change = self._edited(before, given, edit)
            return [replace(change, also=[*change.also, *also(before, change.after or before)])]

        with self._changes.removal(record.scope):
            edited = self._changes.make(record.scope, plan)[0].after
        assert edited is not None
        return edited

    def delete(self, scope: Scope, ids: list[str]) -> None:
        """Deletes memories of `scope.owner`, with their versions."""

        def plan() -> list[MemoryChange]:
            records = self._store.get_many(scope.organization, ids).values()
            if searched := [record.id for record in records if record.kind != "note"]:
                # First, since the retry of a request that then dies finds nothing to delete.
                self._changes.distrust_index(scope, searched[0])
            return [MemoryChange(r, None, tombstones(r, self._clock())) for r in records]

        with self._changes.removal(scope):
            self._changes.make(scope, plan)

    def restore(self, scope: Scope, source_id: str, change: Callable[[Any], Any]) -> None:
        """Puts back text that a review found to be no secret, or takes it out again."""
        # Once it has been edited, an extracted memory is no longer made again from its event.
        edited = (r for r in self._store.resting_on(scope.organization, [source_id]) if r.edited)
        for record in (*self._store.get_many(scope.organization, [source_id]).values(), *edited):
            self._reword(record, change, patient=True)

    def rescan(self, record: Memory) -> None:
        """Takes out of a written memory, and its versions, what detection missed at the time."""
        scope = record.scope
        earlier = self._store.versions(record) if record.version > 1 else []
        if self._redactor.scan(scope, [each.texts() for each in (record, *earlier)]).secrets:
            self._reword(record, partial(self._redactor.redact, scope, record.id), patient=False)

    def _reword(self, record: Memory, change: Callable[[Any], Any], *, patient: bool) -> None:
        """Changes its texts and those of its earlier versions. That is no new version."""

        def reworded(each: Memory) -> Memory:
            return _reworded(each, change(each.texts()))

        def plan() -> list[MemoryChange]:
            changes = []
            for current in self._store.get_many(record.scope.organization, [record.id]).values():
                versions = ((each, reworded(each)) for each in self._store.versions(current))
                rewritten = [put_version(new) for old, new in versions if new != old]
                changes.append(MemoryChange(current, reworded(current), rewritten))
            return changes

        self._changes.make(record.scope, plan, patient=patient)

    def _given(self, scope: Scope, memory_id: str, sent: GivenOptions) -> dict[str, Any]:
        """The content and options that a caller sent, with references in place of secrets."""
        sent.require_unexpired(self._clock())
        return sent.options(only_given=True) | self._redactor.redact(scope, memory_id, sent.texts())

    def _edited(self, before: Memory, given: dict[str, Any], edit: MemoryEdit) -> MemoryChange:
        kind, now = _writable(edit.kind or before.kind, before.scope), self._clock()
        overrides = _overrides(kind, edit.status, edit.confidence, edit.priority)
        details = before.details | overrides.get("details", {})
        if before.origin == "extracted":  # or its events' would come back
            overrides |= {name: given[name] for name in _FROM_EVENTS if name in given}
        after = before.changed(**given | overrides | {"details": details}, kind=kind)
        if after == before:
            return MemoryChange(before, before)
        after = after.changed(
            overrides=_holding_for(kind, before) | overrides,
            edited=True,
            decay=None,
            version=before.version + 1,
            mark=arrival_mark(),
            updated_at=now,
        )
        if not before.topic or (kind, after.content) == (before.kind, before.content):
            return MemoryChange(before, after)
        if before.origin == "extracted":
            # Its first version quotes this event, and the new text probably still does.
            after = after.changed(origin="written", writes=1, rests_on=before.events[:1])
        for name in _FROM_EVENTS:
            after.overrides.pop(name, None)
        after = placed(after)
        moved = (after.topic, after.value) != (before.topic, before.value)
        return MemoryChange(before, after, tombstones(before, now) if moved else ())

    def _current(self, record: Memory) -> Memory:
        found = self._store.get_many(record.scope.organization, [record.id])
        if not found:
            raise NotFoundError(NO_SUCH_MEMORY)
        return found[record.id]

    def _replaced(self, scope: Scope, memory_id: str) -> Memory:
        found = self._store.get_many(scope.organization, [memory_id]).get(memory_id)
        if found and found.kind == DOCUMENT:
            found = None
        if not found or not scope.sees(found.scope) or found.scope.owner != scope.owner:
            raise InvalidInputError.of("supersedes", "is not a stored memory of the same user")
        if found.origin == "consolidated" or found.kind == "mental_model":
            raise InvalidInputError.of("supersedes", "is made from other memories")
        return found


def _writable(name: str, scope: Scope) -> str:
    kind = ALIASES.get(name, name)
    if kind not in _WRITABLE_KINDS:
        raise InvalidInputError.of("kind", f"must be one of {', '.join(_WRITABLE_KINDS)}")
    if kind == "note" and scope.session is None:
        raise InvalidInputError.of("sessionId", "is required for a note")
    return kind


def _overrides(
    kind: str,
    status: str | None = None,
    confidence: float | None = None,
    priority: str | None = None,
) -> dict[str, Any]:
    if kind != "intention" and (priority or status == "done"):
        raise InvalidInputError.of("priority" if priority else "status", "is for an intention")
    overrides: dict[str, Any] = {"status": status, "superseded_by": None} if status else {}
    if confidence is not None:
        overrides["confidence"] = confidence
    if priority:
        overrides["details"] = {"priority": priority}
    return overrides


def _holding_for(kind: str, before: Memory) -> dict[str, Any]:
    """Only an intention is done, or has a priority."""
    if kind == "intention" or before.kind != "intention":
        return before.overrides
    kept = before.overrides.items()
    return {name: value for name, value in kept if name != "details" and value != "done"}


def placed(record: Memory) -> Memory:
    """The record in the topic that its text belongs to."""
    scope = record.scope
    statement = place(record.kind, record.content, record.timestamp.date(), record.speaker)
    if record.kind == "note":
        statement = replace(statement, topic=(*statement.topic, str(scope.session)))
    return record.changed(
        topic=statement.topic_key,
        value=statement.value,
        meaning=None,
        details=statement.details,
        themes=themes_of(record.kind, record.content, record.speaker),
    )


def _reworded(record: Memory, texts: dict[str, Any]) -> Memory:
    reworded = record.changed(**texts)
    return placed(reworded) if record.topic and reworded.content != record.content else reworded


def _says_the_same(member: Memory, record: Memory) -> bool:
    """One memory could not stand for both if their metadata disagree, or are too much for it."""
    metadata = member.metadata | record.metadata
    return (
        member.kind == record.kind
        and gist(member.content) == gist(record.content)
        and record.metadata | member.metadata == metadata == within_limits(metadata)
        and len({*member.tags, *record.tags}) <= limits.TAGS
    )


def _restated(before: Memory, record: Memory) -> Memory:
    kept = {name: value for name, value in before.overrides.items() if name == "details"}
    options = before.options() | record.options(only_given=True)
    options["tags"] = list(dict.fromkeys(before.tags + record.tags))
    options["metadata"] = before.metadata | record.metadata
    options["expires_at"] = record.expires_at  # what was just written must not go unasked
    return record.changed(
        **options,
        agents=before.heard_by,
        id=before.id,
        created_at=before.created_at,
        timestamp=max(record.timestamp, before.timestamp),
        writes=before.writes + 1,
        overrides=kept | record.overrides,
        version=before.version,
        # Earlier versions may quote these.
        rests_on=before.rests_on or (before.events[:1] if before.version > 1 else []),
    )
