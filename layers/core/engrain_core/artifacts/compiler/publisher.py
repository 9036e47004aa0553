"""Compiles stale topics, and brings the artifact store and the index in line with the result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from engrain_core.access.webhooks.outbox import WebhookOutbox
from engrain_core.artifacts import indexing
from engrain_core.artifacts.announcements import announcements
from engrain_core.artifacts.compiler import mining
from engrain_core.artifacts.compiler.mining import SessionEvidence
from engrain_core.artifacts.compiler.parameters import Parameters
from engrain_core.artifacts.compiler.store import EvidenceStore, Published
from engrain_core.artifacts.compiler.versioning import ArtifactVersion, DraftSource
from engrain_core.artifacts.compiler.views import compile_topic
from engrain_core.artifacts.former_texts import Version, replaced_texts
from engrain_core.artifacts.models import Artifact
from engrain_core.artifacts.records import Control, Pin, Sharing, StoredArtifact, viewed
from engrain_core.artifacts.store import ArtifactStore
from engrain_core.artifacts.written import written_version
from engrain_core.events.search.indexer import Indexer
from engrain_core.foundation.clock import Clock
from engrain_core.foundation.decay import Decay, state_of
from engrain_core.foundation.errors import UnavailableError
from engrain_core.foundation.scope import EVERYONE, Scope
from engrain_core.storage.table import Table

# Where users are capped, this many windows are read, so that a busy one cannot crowd out the rest.
CAPPED_WINDOWS = 10


@dataclass
class Publication:
    """What became of some topics. Old versions of artifacts are not listed."""

    found: int = 0
    created: list[Artifact] = field(default_factory=list)
    updated: list[Artifact] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    # Topics that are now mined in other company, and so have been marked stale.
    regrouped: list[str] = field(default_factory=list)
    # Topics with a change that the run's options kept back.
    unfinished: set[str] = field(default_factory=set)
    # Topics whose mining raised an error.
    failed: dict[str, Exception] = field(default_factory=dict)


class ArtifactPublisher:
    def __init__(
        self,
        table: Table,
        indexer: Indexer,
        outbox: WebhookOutbox,
        clock: Clock,
        parameters: Parameters,
        sharing: Sharing,
    ) -> None:
        self._table = table
        self._outbox = outbox
        self._evidence = EvidenceStore(table)
        self._artifacts = ArtifactStore(table)
        self._indexer = indexer
        self._clock = clock
        self._parameters = parameters
        self._sharing = sharing

    def publish(
        self, scope: Scope, stale: Sequence[str], wanted: Callable[[Artifact], bool]
    ) -> Publication:
        """Safe to repeat after a crash: a topic lists each artifact before it is written.

        The overview says which topics are mined together, so it should be published before them.
        """
        leaders = self._evidence.leaders(scope)
        topics = list(dict.fromkeys([*stale, *(leaders[t] for t in stale if t in leaders)]))
        members = {
            topic: [topic, *sorted(t for t, leader in leaders.items() if leader == topic)]
            for topic in topics
            if topic not in leaders
        }
        involved = list(dict.fromkeys([*topics, *(t for group in members.values() for t in group)]))
        states = self._evidence.states(scope, involved)
        totals = {topic: total for topic, (_, total) in states.items()}
        sources = self._sources(scope, members, totals)
        controls = self._artifacts.controls(scope, topics)

        publication = Publication()
        before = {topic: states[topic][0] for topic in topics}
        after: dict[str, Published] = {}
        changed: list[ArtifactVersion] = []
        for topic in topics:
            found, new_leaders = self._compile(
                scope, sources.get(topic), controls[topic], publication
            )
            found = _with_written(topic, found, controls[topic])
            fingerprints = _sort_out(topic, found, before[topic], wanted, changed, publication)
            after[topic] = Published(fingerprints, new_leaders)
        spent = [topic for topic in topics if totals[topic] == 0]
        decays = {i: each.decay for own in controls.values() for i, each in own.items()}
        self._write(scope, before, after, changed, spent, decays, publication)
        return publication

    def _sources(
        self,
        scope: Scope,
        members: Mapping[str, list[str]],
        totals: Mapping[str, int | None],
        until: str | None = None,
    ) -> dict[str, DraftSource]:
        sizes = {t: mining.window_size(t, self._parameters) for g in members.values() for t in g}
        read = self._evidence.newest(scope, sizes, until)
        capped = set() if self._sharing == "single" else {t for t, items in read.items() if items}
        if crowded := {t: sizes[t] * CAPPED_WINDOWS for t in capped if len(read[t]) == sizes[t]}:
            read |= self._evidence.newest(scope, crowded, until)
        sources = {}
        for topic, group in members.items():
            evidence: list[SessionEvidence] = [
                mining.voiced(item, self._sharing) for member in group for item in read[member]
            ]
            window = mining.window(topic, evidence, self._parameters)
            older = sum(totals.get(member) or 0 for member in group) - sum(
                e.supports for e in window
            )
            counted = max(0, older) if capped.isdisjoint(group) else 0
            sources[topic] = DraftSource(
                scope.namespace, self._sharing, group, evidence, window, counted
            )
        return sources

    def _compile(
        self,
        scope: Scope,
        source: DraftSource | None,
        controls: Mapping[str, Control],
        publication: Publication,
    ) -> tuple[list[ArtifactVersion], dict[str, str]]:
        if source is None:
            return [], {}
        try:
            now = self._clock()
            found, leaders = compile_topic(source, controls, self._parameters, now)
            for artifact_id, control in controls.items():
                newest = next((e for e in found if e.artifact.id == artifact_id), None)
                if (pin := control.pin) and not (newest and _holds(newest, pin)):
                    # The pinned version is compiled again from the evidence that it had. What has
                    # been erased since is not there, so a pin keeps nothing alive that must go.
                    members = {source.topics[0]: source.topics}
                    [then] = self._sources(scope, members, {}, pin.evidence_until).values()
                    old, _ = compile_topic(then, controls, self._parameters, now)
                    old = [e for e in old if e.pattern.artifact_id == artifact_id]
                    if any(not e.artifact.superseded_because for e in old):
                        found = [e for e in found if e.pattern.artifact_id != artifact_id] + old
        except UnavailableError:
            raise
        except Exception as error:
            # Its artifacts are withdrawn, since they may rest on what has been erased.
            publication.failed[source.topics[0]] = error
            return [], {}
        return found, leaders

    def _write(
        self,
        scope: Scope,
        before: Mapping[str, Published],
        after: Mapping[str, Published],
        changed: Sequence[ArtifactVersion],
        spent: Sequence[str],
        decays: Mapping[str, Decay | None],
        publication: Publication,
    ) -> None:
        moved = {topic: record for topic, record in after.items() if record != before[topic]}
        gone = [i for t in moved for i in before[t].fingerprints if i not in after[t].fingerprints]
        self._evidence.save_published(scope, {t: _in_flux(before[t], after[t]) for t in moved})

        stored = self._artifacts.get_many(scope, [*(e.artifact.id for e in changed), *gone])
        for artifact in (edition.artifact for edition in changed):
            if artifact.id in stored:
                artifact.created_at = stored[artifact.id].created_at
            if not artifact.superseded_by:
                (publication.updated if artifact.id in stored else publication.created).append(
                    artifact
                )
        versions = [(edition.artifact, edition.pattern) for edition in changed]
        documents = indexing.documents(versions)
        places = indexing.places(stored.values()) | {(EVERYONE, i) for i in gone}
        # What a lifecycle policy has deleted leaves nothing.
        kept = [
            a for a in stored.values() if state_of(decays.get(a.id), a.last_seen_at) != "deleted"
        ]
        self._keep_texts(scope, kept, versions)
        # In this order, a pack never cites an artifact that cannot be read.
        indexing.remove(self._indexer, scope, places - documents.keys())
        if gone or changed:
            self._outbox.add(scope, announcements(stored, (a for a, _ in versions), gone))
            self._artifacts.save(scope, versions, gone)
        indexing.put(self._indexer, scope, documents)

        regrouped = {
            t
            for topic in moved
            for pair in before[topic].leaders.items() ^ after[topic].leaders.items()
            for t in pair
        }
        publication.regrouped, publication.removed = sorted(regrouped), gone
        self._evidence.save_published(scope, moved, publication.regrouped, spent)

    def _keep_texts(
        self, scope: Scope, stored: Sequence[StoredArtifact], versions: Sequence[Version]
    ) -> None:
        patterns = self._artifacts.patterns(scope, [a.id for a in stored]) if stored else {}
        before = [(a, patterns[a.id]) for a in stored if a.id in patterns]
        if puts := replaced_texts(scope, before, versions, self._clock()):
            self._table.write_each(puts)


def _with_written(
    topic: str, counted: Sequence[ArtifactVersion], controls: Mapping[str, Control]
) -> list[ArtifactVersion]:
    """What a person wrote takes the place of every counted version, and needs no evidence."""
    written = {
        id_: ArtifactVersion(*written_version(id_, topic, control))
        for id_, control in controls.items()
        if control.written
    }
    return [*(v for v in counted if v.pattern.artifact_id not in written), *written.values()]


def _holds(newest: ArtifactVersion, pin: Pin) -> bool:
    """Whether every reader is still told the version that was pinned."""
    artifact, pattern = newest.artifact, newest.pattern
    told = (viewed(artifact, pattern, owner) for owner in (EVERYONE, *pattern.views))
    return all(p.claim == pin.claim and not a.superseded_because for a, p in told)


def _sort_out(
    topic: str,
    found: Sequence[ArtifactVersion],
    before: Published,
    wanted: Callable[[Artifact], bool],
    changed: list[ArtifactVersion],
    publication: Publication,
) -> dict[str, str]:
    """The fingerprints that a topic will have. Adds the editions to be written to `changed`."""
    current = {edition.artifact.id: edition.artifact for edition in found}
    fingerprints = {}
    for edition in found:
        artifact, fingerprint = edition.artifact, edition.fingerprint
        is_wanted = wanted(current[edition.pattern.artifact_id])
        is_new = before.fingerprints.get(artifact.id) != fingerprint
        publication.found += is_wanted and not artifact.superseded_by
        if is_new and is_wanted:
            changed.append(edition)
        elif is_new:
            publication.unfinished.add(topic)
            if artifact.id not in before.fingerprints:
                continue
            fingerprint = before.fingerprints[artifact.id]
        fingerprints[artifact.id] = fingerprint
    return fingerprints


def _in_flux(before: Published, after: Published) -> Published:
    """Lists the artifacts of both, and vouches only for those that do not change."""
    ids = before.fingerprints | after.fingerprints
    steady = dict(before.fingerprints.items() & after.fingerprints.items())
    return Published(dict.fromkeys(ids, "") | steady, before.leaders)
