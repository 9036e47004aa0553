"""Gives a topic's drafts their ids, versions, confidence and status. A pure function."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from engrain_core.artifacts.compiler import mining
from engrain_core.artifacts.compiler.mining import SessionEvidence
from engrain_core.artifacts.compiler.parameters import Parameters
from engrain_core.artifacts.patterns.evidence import ArtifactDraft
from engrain_core.artifacts.records import (
    ArtifactPattern,
    Control,
    Sharing,
    StoredArtifact,
    controlled,
    version_id,
)
from engrain_core.foundation.decay import state_of
from engrain_core.foundation.ids import derived_id, digest


@dataclass(frozen=True)
class ArtifactVersion:
    """One version of an artifact, ready to be stored."""

    artifact: StoredArtifact
    pattern: ArtifactPattern

    @property
    def fingerprint(self) -> str:
        """Changes exactly when the version has to be written again."""
        artifact = self.artifact.model_dump_json(exclude={"created_at", "updated_at"})
        pattern = self.pattern.model_dump_json(exclude={"evidence_until", "other_sessions"})
        return digest(artifact, pattern)


@dataclass(frozen=True)
class DraftSource:
    """What drafts were mined from."""

    namespace: str
    sharing: Sharing
    # The topic, then those that are mined together with it.
    topics: list[str]
    # All that was read, and the part of it that counts.
    evidence: Sequence[SessionEvidence]
    window: Sequence[SessionEvidence]
    # Supporting sessions that are older than the window.
    older: int = 0

    def artifact_id(self, draft: ArtifactDraft) -> str:
        return derived_id("art", self.namespace, draft.type, self.topics[0], draft.key)


def editions(
    draft: ArtifactDraft,
    source: DraftSource,
    controls: Mapping[str, Control],
    parameters: Parameters,
    now: datetime,
) -> Iterator[ArtifactVersion]:
    """Every version of a draft's artifact, or nothing if it is too weak or has decayed away."""
    artifact_id = source.artifact_id(draft)
    versions = [*draft.earlier, draft]
    ids = [*(version_id(artifact_id, n) for n in range(1, len(versions))), artifact_id]
    found = [
        _edition(version, number, ids, source, parameters, now)
        for number, version in enumerate(versions, 1)
    ]
    newest, decay = found[-1].artifact, controls.get(artifact_id, Control()).decay
    is_deleted = state_of(decay, newest.last_seen_at) == "deleted"
    if is_deleted or newest.confidence < parameters.min_confidence:
        return
    for edition in found:
        control = controls.get(edition.artifact.id, Control())
        yield replace(edition, artifact=controlled(edition.artifact, edition.pattern, control))


def _edition(
    draft: ArtifactDraft,
    number: int,
    ids: list[str],
    source: DraftSource,
    parameters: Parameters,
    now: datetime,
) -> ArtifactVersion:
    sessions = sorted({case.session for case in draft.support})
    # Only an artifact that takes in all of its topic's support can lay claim to the older part.
    is_whole = source.older and set(sessions) == {e.session for e in source.window if e.supports}
    count = len(sessions) + (source.older if is_whole else 0)
    last_seen = datetime.fromisoformat(max(case.time for case in draft.support))
    artifact = StoredArtifact(
        id=ids[number - 1],
        type=draft.type,
        status="active",
        basis=draft.basis,
        title=draft.title,
        content=draft.content,
        confidence=mining.confidence(draft, count, parameters),
        evidence_count=count,
        version=number,
        superseded_by=ids[number] if number < len(ids) else None,
        superseded_because=draft.overturned or None,
        last_seen_at=last_seen.replace(tzinfo=UTC),
        created_at=now,
        updated_at=now,
        compiled_for=source.sharing,
    )
    pattern = ArtifactPattern(
        artifact_id=ids[-1],
        topics=source.topics,
        claim=digest(draft.claim),
        shared=mining.is_shared(draft, parameters),
        sessions=sessions,
        labels=list(draft.cites),
        counts_before=source.window[0].position if is_whole else None,
        evidence_until=source.window[-1].time,
        text=draft.text,
        search_text=draft.search_text,
        actions=draft.actions,
        tools=list(draft.tools),
        ranking=draft.ranking,
        method=draft.method,
    )
    return ArtifactVersion(artifact, pattern)
