"""Artifacts, their patterns and their controls in the table."""

from collections.abc import Iterator, Sequence
from itertools import chain

from engrain_core.artifacts.models import Artifact
from engrain_core.artifacts.records import ArtifactPattern, Control, StoredArtifact
from engrain_core.foundation.ids import is_id
from engrain_core.foundation.scope import EVERYONE, OwnerScope, Scope
from engrain_core.runtime.jobs.backlog import Backlog, with_own_key
from engrain_core.runtime.jobs.rechecks import recheck
from engrain_core.storage.table import MAX_WRITE_ITEMS, Delete, Put, Table, iterate
from engrain_core.storage.table_keys import Key, Range

# Topics whose artifacts have to be compiled again. A tenant has few, and one worker writes most.
STALE_TOPICS = Backlog("stale-topics", shards=2)


def stale_topic(scope: Scope, topic: str, done_for: str = "") -> Put:
    """`done_for` names the narrowed run, if any, that has nothing more to do for this topic."""
    data = {"topic": topic, "doneFor": done_for}
    return STALE_TOPICS.entry(scope, f"{scope.namespace}/{topic}", data)


class ArtifactStore:
    def __init__(self, table: Table) -> None:
        self._table = table

    def all(self, scope: Scope) -> Iterator[StoredArtifact]:
        items = iterate(self._table, Range(_artifacts(scope.organization), f"{scope.namespace}/"))
        return (StoredArtifact.model_validate(item.data) for item in items)

    def active(self, organization: str) -> Iterator[tuple[Scope, StoredArtifact]]:
        """A tenant's artifacts that are active or have views, namespace by namespace."""
        for item in iterate(self._table, Range(_artifacts(organization))):
            if item.data["status"] == "active" or item.data.get("owners"):
                yield Scope(organization, item.namespace), StoredArtifact.model_validate(item.data)

    def home(self, organization: str, artifact_id: str) -> Scope | None:
        """The namespace of an artifact, from its id alone."""
        key = _pattern_key(Scope(organization), artifact_id)
        item = self._table.get(key) if is_id(artifact_id, "art") else None
        return Scope(organization, item.namespace) if item else None

    def get_many(self, scope: Scope, ids: Sequence[str]) -> dict[str, StoredArtifact]:
        items = self._table.get_many([_artifact_key(scope, id_) for id_ in ids])
        return {
            item.data["id"]: StoredArtifact.model_validate(item.data) for item in items.values()
        }

    def patterns(self, scope: Scope, ids: Sequence[str]) -> dict[str, ArtifactPattern]:
        keys = {_pattern_key(scope, id_): id_ for id_ in ids}
        items = self._table.get_many(list(keys))
        return {keys[key]: ArtifactPattern.model_validate(item.data) for key, item in items.items()}

    def controls(self, scope: Scope, topics: Sequence[str]) -> dict[str, dict[str, Control]]:
        """For each topic, the controls on its artifacts by id."""
        pages = self._table.query_many(
            [Range(_controls(scope.organization), f"{scope.namespace}/{t}/") for t in topics]
        )
        return {
            topic: {i.key.sort.rpartition("/")[2]: Control.model_validate(i.data) for i in items}
            for topic, items in zip(topics, pages, strict=True)
        }

    def save(
        self,
        scope: Scope,
        versions: Sequence[tuple[Artifact, ArtifactPattern]],
        gone: Sequence[str],
    ) -> None:
        # Patterns first: an artifact says for whom both were compiled.
        self._table.write_each(
            [Put(_pattern_key(scope, a.id), scope, p.model_dump()) for a, p in versions]
        )
        writes: list[Put | Delete] = [_put(scope, artifact) for artifact, _ in versions]
        places = (_artifact_key, _pattern_key, use_key)
        writes += [Delete(key(scope, id_)) for id_ in gone for key in places]
        self._table.write_each(writes)

    def save_control(
        self,
        scope: Scope,
        control: Control,
        read: StoredArtifact | None,
        changed: Artifact,
        pattern: ArtifactPattern,
        also: Sequence[Put],
        former_texts: Sequence[Put],
    ) -> None:
        """Raises `ConditionFailedError` if the compiler has replaced the artifact that was `read`.

        A compilation under way may not have seen the control, so the topic is marked stale too.
        """
        topic, owners = pattern.topics[0], read.owners if read else ()
        records = [_control_entry(scope, topic, changed.id, control), _put(scope, changed, read)]
        if control.written:
            records.append(Put(_pattern_key(scope, changed.id), scope, pattern.model_dump()))
        # The caller may die before it reaches the index, or reach it late.
        owner_scopes = (
            OwnerScope(scope.organization, scope.namespace, key=o) for o in (EVERYONE, *owners)
        )
        later = [
            recheck(owner_scope, [changed.id], changed.updated_at) for owner_scope in owner_scopes
        ]
        stale = with_own_key(stale_topic(scope, topic))
        writes = [*records, stale, *later, *also]
        # In the same write, or an erasure could miss them. Views beyond its room are not kept.
        self._table.write([*writes, *former_texts[: max(0, MAX_WRITE_ITEMS - len(writes))]])

    def put_control(self, scope: Scope, topic: str, artifact_id: str, control: Control) -> None:
        """For an artifact that need not exist. The next compilation applies it."""
        record = _control_entry(scope, topic, artifact_id, control)
        self._table.write([record, with_own_key(stale_topic(scope, topic))])

    def controlled_topics(self, organization: str) -> Iterator[tuple[Scope, str]]:
        """The namespace and topic of each control."""
        for item in iterate(self._table, Range(_controls(organization))):
            yield Scope(organization, item.namespace), item.key.sort.split("/")[1]

    def erase_some(self, organization: str, limit: int) -> bool:
        """Removes up to `limit` of a tenant's artifacts and controls. False if it has none."""
        partitions = (_artifacts, _controls, _uses)
        artifacts, *others = self._table.query_many(
            [Range(name(organization), limit=limit) for name in partitions]
        )
        # A pattern is found through its artifact, so it has to go first.
        scope, items = Scope(organization), list(chain(artifacts, *others))
        self._table.write_each([Delete(_pattern_key(scope, item.data["id"])) for item in artifacts])
        self._table.write_each([Delete(item.key) for item in items])
        return bool(items)


def _put(scope: Scope, artifact: Artifact, replaces: Artifact | None = None) -> Put:
    return Put(
        _artifact_key(scope, artifact.id),
        scope,
        artifact.model_dump(mode="json"),
        version=artifact.updated_at.isoformat(),
        expect=replaces.updated_at.isoformat() if replaces else None,
    )


def use_key(scope: Scope, artifact_id: str) -> Key:
    """Telemetry writes it, and it goes with the artifact."""
    return Key(_uses(scope.organization), f"{scope.namespace}/{artifact_id}")


def uses_of(scope: Scope) -> Range:
    return Range(_uses(scope.organization), f"{scope.namespace}/")


def controls_of(scope: Scope) -> Range:
    return Range(_controls(scope.organization), f"{scope.namespace}/")


def former_texts_of(scope: Scope, *owner: str) -> Range:
    """With no namespace, the whole organization's."""
    path = (scope.namespace, *owner) if scope.namespace else ()
    return Range(f"{scope.organization}/former-texts", "".join(f"{part}/" for part in path))


def _uses(organization: str) -> str:
    return f"{organization}/artifact-use"


def _control_entry(scope: Scope, topic: str, artifact_id: str, control: Control) -> Put | Delete:
    key = Key(_controls(scope.organization), f"{scope.namespace}/{topic}/{artifact_id}")
    return Delete(key) if control == Control() else Put(key, scope, control.model_dump(mode="json"))


def _controls(organization: str) -> str:
    return f"{organization}/artifact-controls"


def _artifacts(organization: str) -> str:
    return f"{organization}/artifacts"


def _artifact_key(scope: Scope, artifact_id: str) -> Key:
    return Key(_artifacts(scope.organization), f"{scope.namespace}/{artifact_id}")


def _pattern_key(scope: Scope, artifact_id: str) -> Key:
    return Key(f"{scope.organization}/pattern/{artifact_id}")
