"""Reading artifacts, and what people do to them: writing, editing, pinning and approving."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from engrain_core.access.webhooks.outbox import WebhookOutbox
from engrain_core.artifacts import indexing, written
from engrain_core.artifacts.announcements import announcements
from engrain_core.artifacts.former_texts import FormerTexts, Version, replaced_texts
from engrain_core.artifacts.models import (
    UNSHARED,
    Artifact,
    ArtifactChange,
    ArtifactList,
    ArtifactQuery,
    ArtifactType,
    NewArtifact,
)
from engrain_core.artifacts.reading import ArtifactReader
from engrain_core.artifacts.recency import USUAL_FADING, RecencyDecay
from engrain_core.artifacts.records import (
    ArtifactPattern,
    Control,
    Pin,
    StoredArtifact,
    Writing,
    controlled,
    retitled,
    version_id,
    viewed,
    with_views,
)
from engrain_core.artifacts.store import ArtifactStore
from engrain_core.events.search.indexer import Indexer
from engrain_core.foundation.clock import Clock, Deadline, sortable
from engrain_core.foundation.decay import Decay, is_listed
from engrain_core.foundation.errors import ConflictError, InvalidInputError, NotFoundError
from engrain_core.foundation.ids import new_id
from engrain_core.foundation.paging import Pagination, page_of
from engrain_core.foundation.scope import EVERYONE, Scope
from engrain_core.storage.table import ConditionFailedError, Put, Table
from engrain_core.vault.detection.documents import ScannedJson

# A compilation rewrites an artifact once, so losing the race to it twice is already unlikely.
_CHANGE_ATTEMPTS = 3
NO_SUCH_ARTIFACT = "There is no artifact with this id."


class Artifacts:
    def __init__(
        self,
        table: Table,
        reader: ArtifactReader,
        indexer: Indexer,
        outbox: WebhookOutbox,
        clock: Clock,
        fading: Callable[[str], RecencyDecay] = lambda organization: USUAL_FADING,
    ) -> None:
        self._fading = fading
        self._reader = reader
        self._store = ArtifactStore(table)
        self._table = table
        self._indexer = indexer
        self._outbox = outbox
        self._clock = clock

    def list(self, scope: Scope, query: ArtifactQuery, *, reviewing: bool) -> ArtifactList:
        """Sorts in memory: artifacts number in the hundreds, however many events there are."""
        now, position, fading = self._clock(), query.position, self._fading(scope.organization)
        matching = [
            _as_of(now, artifact, fading)
            for artifact in self._reader.told(scope, self._store.all(scope), reviewing=reviewing)
            if not artifact.private
            and query.type in (None, artifact.type)
            and query.status in (None, artifact.status)
            and is_listed(artifact.lifecycle, query.lifecycle)
            and (artifact.status not in UNSHARED or query.status is not None)
        ]
        descending = query.order == "desc"
        ranked = {_position(artifact, query.sort): artifact for artifact in matching}
        ahead = [
            place
            for place in sorted(ranked, reverse=descending)
            if position is None or (place < position if descending else place > position)
        ]
        page, pagination = page_of(ahead, query, str, total=len(matching))
        return ArtifactList(artifacts=[ranked[place] for place in page], pagination=pagination)

    def home(self, organization: str, artifact_id: str) -> Scope | None:
        return self._store.home(organization, artifact_id)

    def get(self, scope: Scope, artifact_id: str, *, reviewing: bool) -> Artifact:
        return self._current(scope, self._told(scope, self._stored(scope, artifact_id), reviewing))

    def versions(self, scope: Scope, artifact_id: str, *, reviewing: bool) -> ArtifactList:
        """This version and all before it, newest first."""
        found = [self._told(scope, self._stored(scope, artifact_id), reviewing)]
        pattern = self._store.patterns(scope, [artifact_id]).get(artifact_id)
        ids = (
            [version_id(pattern.artifact_id, n) for n in range(1, found[0].version)]
            if pattern
            else []
        )
        stored = self._store.get_many(scope, ids).values()
        older = self._reader.told(scope, stored, reviewing=reviewing)
        found += sorted(older, key=lambda old: -old.version)
        return ArtifactList(
            artifacts=[self._current(scope, artifact) for artifact in found],
            pagination=Pagination.after(None, total=len(found)),
        )

    def patterns(self, scope: Scope, told: Sequence[Artifact]) -> dict[str, ArtifactPattern]:
        """What lies behind artifacts that the reader was told, in the same words."""
        stored = self._store.patterns(scope, [artifact.id for artifact in told])
        return {id_: pattern.viewed_by(scope.owner) for id_, pattern in stored.items()}

    def texts(
        self, reader: Scope, ids: Sequence[str], *, all_users: bool
    ) -> dict[str, Sequence[str]]:
        """The entries that these would have in the reader's pack now, its own wording first."""
        stored = self._store.get_many(reader, ids) if ids else {}
        told = [a.id for a in self._reader.told(reader, stored.values(), reviewing=all_users)]
        texts: dict[str, Sequence[str]] = {}
        for artifact_id, pattern in self._store.patterns(reader, told).items():
            owners = (reader.owner, *(pattern.views if all_users else ()), EVERYONE)
            views = (viewed(stored[artifact_id], pattern, owner) for owner in owners)
            texts[artifact_id] = [retitled(*view)[1].text for view in views if not view[0].private]
        return texts

    def former_texts(
        self, reader: Scope, wanted: Sequence[tuple[str, str]]
    ) -> dict[tuple[str, str], str]:
        """What they said before, by id and checksum."""
        return FormerTexts(self._table).find(
            reader, wanted, lambda: self._reader.own_sessions(reader)
        )

    def write(self, scope: Scope, new: NewArtifact) -> Artifact:
        """It is in the next pack."""
        artifact_id, now = new_id("art"), self._clock()
        writing = Writing(
            type=new.type,
            title=_title(new.title),
            content=_content(new.type, new.content),
            version=1,
            created_at=now,
            written_at=now,
        )
        home = Scope(scope.organization, scope.namespace)
        control = Control(written=writing)
        return self._save(home, artifact_id, written.topic_of(artifact_id), control).public()

    def restore(self, scope: Scope, artifact_id: str, topic: str, control: Control) -> Control:
        """Puts back what people did to an artifact, which need not have been compiled yet."""
        control = control.model_copy(update={"title": control.title and _title(control.title)})
        if writing := control.written:
            content = _content(writing.type, writing.content)
            words = {"title": _title(writing.title), "content": content}
            control.written = writing.model_copy(update=words)
            read = self._store.get_many(scope, [artifact_id]).get(artifact_id)
            self._save(scope, artifact_id, topic, control, read)
        else:
            self._store.put_control(scope, topic, artifact_id, control)
        return control

    def change(self, scope: Scope, artifact_id: str, change: ArtifactChange) -> Artifact:
        """Takes effect in the next pack, and in every later compilation."""
        # Artifacts belong to the namespace, whichever user the request names.
        home = Scope(scope.organization, scope.namespace)
        for _ in range(_CHANGE_ATTEMPTS):
            try:
                changed = self._change(home, artifact_id, change)
            except ConditionFailedError:
                continue
            return self._current(scope, self._told(scope, changed, reviewing=True))
        raise ConflictError("The artifact is being compiled. Try again in a moment.")

    def _change(self, scope: Scope, artifact_id: str, change: ArtifactChange) -> StoredArtifact:
        artifact = self._stored(scope, artifact_id)
        pattern = self._store.patterns(scope, [artifact_id]).get(artifact_id)
        if pattern is None:
            raise NotFoundError(NO_SUCH_ARTIFACT)
        if artifact.superseded_by:
            raise ConflictError(f"This is an old version. Change {pattern.artifact_id} instead.")
        if change.pinned and artifact.superseded_because:
            raise ConflictError(
                "Newer evidence has overturned this artifact, so it cannot be pinned."
            )

        def edit(old: Control) -> Control:
            return _reworded(_changed(old, change, pattern), change, artifact, self._clock())

        return self._control(scope, artifact, pattern, edit)

    def set_decay(self, scope: Scope, artifact: StoredArtifact, decay: Decay | None) -> None:
        """Raises `ConditionFailedError` if the artifact has changed since it was read."""
        for pattern in self._store.patterns(scope, [artifact.id]).values():
            self._control(scope, artifact, pattern, lambda c: c.model_copy(update={"decay": decay}))
        if decay and decay.state == "deleted":
            FormerTexts(self._table).drop_artifact(scope, artifact.id)
        # The compiler deletes those that it made.
        if decay and decay.state == "deleted" and artifact.imported_from:
            self._outbox.add(scope, announcements({artifact.id: artifact}, [], [artifact.id]))
            self._store.save(scope, [], [artifact.id])

    def index(self, scope: Scope, ids: Sequence[str]) -> None:
        """Makes the index hold these artifacts as they are now, or not at all."""
        indexed, stored = None, self._store.get_many(scope, ids)
        places = {(scope.owner, artifact_id) for artifact_id in ids}
        while stored != indexed:  # the compiler may have been to the index first
            patterns = self._store.patterns(scope, list(stored))
            documents = indexing.documents((stored[i], p) for i, p in patterns.items())
            places |= indexing.places(stored.values()) | documents.keys()
            indexing.put(self._indexer, scope, documents)
            indexing.remove(self._indexer, scope, places - documents.keys())
            indexed, stored = stored, self._store.get_many(scope, ids)

    def erase_owner(self, scope: Scope, before_id: str, deadline: Deadline) -> bool:
        """Removes a user's views of imported artifacts. The compiler sees to those it made."""
        stored = self._store.all(scope) if scope.session is None else ()
        found = {a.id: a for a in stored if a.imported_from and scope.owner in a.owners}
        self._indexer.remove_artifacts(scope, list(found))
        for artifact_id, pattern in self._store.patterns(scope, list(found)).items():
            artifact = found[artifact_id]
            rest = {owner: view for owner, view in pattern.views.items() if owner != scope.owner}
            if rest or not artifact.private:
                self._store.save(scope, [with_views(artifact, pattern, rest)], [])
            else:
                self._store.save(scope, [], [artifact_id])
        return True

    def _control(
        self,
        scope: Scope,
        artifact: StoredArtifact,
        pattern: ArtifactPattern,
        edit: Callable[[Control], Control],
    ) -> StoredArtifact:
        topic = pattern.topics[0]
        control = edit(self._store.controls(scope, [topic])[topic].get(artifact.id, Control()))
        if control.written:
            return self._save(scope, artifact.id, topic, control, artifact)
        changed = controlled(artifact, pattern, control)
        changed.updated_at = self._clock()
        news = self._outbox.entries(scope, announcements({artifact.id: artifact}, [changed]))
        self._commit(scope, control, artifact, (changed, pattern), news)
        self.index(scope, [artifact.id])
        return changed

    def _save(
        self,
        scope: Scope,
        artifact_id: str,
        topic: str,
        control: Control,
        read: StoredArtifact | None = None,
    ) -> StoredArtifact:
        """Stores a written lesson, in place of the artifact that was `read` and of its views."""
        artifact, pattern = written.written_version(artifact_id, topic, control)
        artifact.updated_at = self._clock() if read else artifact.updated_at
        before = {artifact_id: read} if read else {}
        news = self._outbox.entries(scope, announcements(before, [artifact]))
        self._commit(scope, control, read, (artifact, pattern), news)
        views = [(owner, artifact_id) for owner in (read.owners if read else ())]
        indexing.remove(self._indexer, scope, views)
        self.index(scope, [artifact_id])
        return artifact

    def _commit(
        self,
        scope: Scope,
        control: Control,
        read: StoredArtifact | None,
        new: Version,
        news: Sequence[Put],
    ) -> None:
        before = (
            [(read, p) for p in self._store.patterns(scope, [read.id]).values()] if read else []
        )
        kept = replaced_texts(scope, before, [new], self._clock())
        self._store.save_control(scope, control, read, *new, news, kept)

    def _told(self, scope: Scope, artifact: StoredArtifact, reviewing: bool) -> StoredArtifact:
        if told := self._reader.told(scope, [artifact], reviewing=reviewing):
            return told[0]
        raise NotFoundError(NO_SUCH_ARTIFACT)

    def _current(self, scope: Scope, artifact: StoredArtifact) -> Artifact:
        return _as_of(self._clock(), artifact, self._fading(scope.organization))

    def _stored(self, scope: Scope, artifact_id: str) -> StoredArtifact:
        found = self._store.get_many(scope, [artifact_id])
        if not found:
            raise NotFoundError(NO_SUCH_ARTIFACT)
        return found[artifact_id]


def _changed(control: Control, change: ArtifactChange, pattern: ArtifactPattern) -> Control:
    """Pinning and deprecating are opposites, so each undoes the other."""
    control = control.model_copy()
    if change.pinned:
        control.pin = control.pin or Pin(claim=pattern.claim, evidence_until=pattern.evidence_until)
        control.deprecated, control.decay = False, None
    if change.pinned is False or change.deprecated:
        control.pin = None
    if change.deprecated is not None:
        control.deprecated = change.deprecated
    if change.approved is not None:
        control.approved = pattern.claim if change.approved else None
    return control


def _reworded(
    control: Control, change: ArtifactChange, artifact: StoredArtifact, now: datetime
) -> Control:
    """A new title alone leaves a counted lesson to go on learning."""
    title = change.title and _title(change.title)
    if change.content is None and not (title and control.written):
        return control.model_copy(update={"title": title or control.title})
    if artifact.private and not title:
        raise InvalidInputError.of("title", "is required, since this one's is one user's own")
    given = artifact.content if change.content is None else change.content
    title, content = title or artifact.public().title, _content(artifact.type, given)
    if control.written and (title, content) == (artifact.title, artifact.content):
        return control
    writing = Writing(
        type=artifact.type,
        title=title,
        content=content,
        version=artifact.version + 1,
        created_at=artifact.created_at,
        written_at=now,
    )
    return control.model_copy(update={"written": writing, "title": None, "decay": None})


def _title(given: str) -> str:
    """A lesson belongs to nobody, so a secret in it is dropped, not vaulted."""
    return str(ScannedJson(" ".join(given.split())).masked())


def _content(kind: ArtifactType, given: str | dict[str, Any]) -> dict[str, Any]:
    content = written.content_of(kind, ScannedJson(given).masked())
    if not written.says_something(content):
        raise InvalidInputError.of("content", "must say something")
    return content


def _as_of(now: datetime, artifact: StoredArtifact, fading: RecencyDecay) -> Artifact:
    confidence = fading.apply(artifact.confidence, artifact.last_seen_at, now, artifact.is_ageless)
    return artifact.public().model_copy(update={"confidence": confidence})


def _position(artifact: Artifact, sort: str) -> str:
    """Text that sorts as the artifact does, and so can serve as a cursor."""
    if sort == "confidence":
        return f"{artifact.confidence:.3f}/{artifact.id}"
    if sort == "evidenceCount":
        return f"{artifact.evidence_count:012d}/{artifact.id}"
    moment = artifact.created_at if sort == "createdAt" else artifact.updated_at
    return f"{sortable(moment)}/{artifact.id}"
