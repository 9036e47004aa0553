"""The stored shapes behind an artifact, and the rule that gives it its status."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import Field

from engrain_core.artifacts.models import Artifact, ArtifactStatus, ArtifactType
from engrain_core.foundation.decay import Decay, lifecycle_of
from engrain_core.foundation.ids import derived_id, digest
from engrain_core.foundation.models import Model
from engrain_core.foundation.scope import Scope

# A namespace's audience, as far as it bears on lessons. An `undeclared` one became `multi` when it
# named a second user.
Sharing = Literal["single", "undeclared", "multi"]
_PRIVATE_TITLE = "A lesson in one user's own words"


class StoredArtifact(Artifact):
    """An artifact as everybody may be told it once it is shared."""

    # None if an earlier release compiled it, which kept no user's words from the others.
    compiled_for: Sharing | None = None
    # The users who have a view of it.
    owners: list[str] = Field(default_factory=list)
    # There is nothing to it but those views.
    private: bool = False
    # The title that a person gave it, in place of the one that was compiled.
    renamed: str | None = None

    @property
    def sharing(self) -> Sharing | None:
        """An import was put there on purpose, and so suits any audience."""
        return "multi" if self.imported_from else self.compiled_for

    def public(self) -> Artifact:
        fields = {name: getattr(self, name) for name in Artifact.model_fields}
        return Artifact(**fields | {"title": self.renamed or self.title})


class Pin(Model):
    claim: str
    # The pinned version can be compiled again from the evidence up to here.
    evidence_until: str


class Writing(Model):
    """What a person wrote. It takes the place of whatever was counted under its id."""

    type: ArtifactType
    title: str
    content: dict[str, Any]
    version: int = Field(ge=1)
    created_at: datetime
    written_at: datetime


class Control(Model):
    """What people and time did to an artifact. It cannot be derived, so a rebuild replays it."""

    deprecated: bool = False
    pin: Pin | None = None
    # The claim that was approved. A later version needs approval of its own.
    approved: str | None = None
    decay: Decay | None = None
    # For a lesson that goes on being counted.
    title: str | None = None
    written: Writing | None = None


class Matching(Model):
    """What queries are matched against. It has every user's words, so it is never given out."""

    search_text: str
    ranking: dict[str, Any]


class View(Model):
    """An artifact as one user is told it: the fields in which it can differ from everybody's."""

    artifact: dict[str, Any]
    pattern: dict[str, Any]

    @classmethod
    def of(cls, artifact: Artifact, pattern: "ArtifactPattern") -> Self:
        said = {"title", "content", "confidence", "evidence_count", "last_seen_at", "version"}
        said |= {"superseded_by", "superseded_because", "basis"}
        worded = {"claim", "text", "search_text", "actions", "tools", "ranking", "matching"}
        return cls(
            artifact=artifact.model_dump(mode="json", by_alias=False, include=said),
            pattern=pattern.model_dump(mode="json", by_alias=False, include=worded),
        )


class ArtifactPattern(Model):
    """What lies behind one version of an artifact. It is kept apart, so that lists stay light."""

    # The artifact that this is a version of.
    artifact_id: str
    # The topics that it was mined from, its own first.
    topics: list[str]
    # A digest of what this version asserts.
    claim: str
    # Enough users support it to share it unasked.
    shared: bool
    # The keys of its sessions in the window, and the labels of their events (all, if none).
    sessions: list[str]
    labels: list[str]
    # The short keys of the window's other sessions. Its text may quote what went wrong in those.
    other_sessions: list[str] = Field(default_factory=list)
    # Supporting evidence that sorts before this has left the window, and is counted too.
    counts_before: str | None
    evidence_until: str
    text: str
    search_text: str
    actions: list[str]
    # Those that an agent needs to follow it, by the names under which they were called.
    tools: list[str] = Field(default_factory=list)
    ranking: dict[str, Any]
    # The method of extraction. None found an imported artifact here.
    method: str = ""
    # In place of `search_text` and `ranking`, where those lack words that may not be told.
    matching: Matching | None = None
    # By owner.
    views: dict[str, View] = Field(default_factory=dict)

    def viewed_by(self, owner: str) -> "ArtifactPattern":
        return (
            ArtifactPattern(**dict(self) | self.views[owner].pattern)
            if owner in self.views
            else self
        )


def session_key(scope: Scope) -> str:
    """Two users may give their sessions the same id."""
    return digest(scope.owner, scope.session or "")[:20]


def short_key(key: str) -> str:
    """For lists in which a chance match costs only an old text."""
    return key[:8]


def version_id(artifact_id: str, version: int) -> str:
    """The id under which a superseded version stays readable. The newest has the artifact's own."""
    return derived_id("art", artifact_id, str(version))


def controlled(
    artifact: StoredArtifact, pattern: ArtifactPattern, control: Control
) -> StoredArtifact:
    status: ArtifactStatus = "active"
    if not pattern.shared and control.approved != pattern.claim:
        status = "rejected" if control.deprecated else "proposed"
    elif control.deprecated:
        status = "deprecated"
    elif artifact.superseded_because:
        status = "superseded"
    lifecycle = lifecycle_of(control.decay, artifact.last_seen_at)
    update = {"status": status, "pinned": control.pin is not None, "lifecycle": lifecycle}
    return artifact.model_copy(update=update | {"renamed": control.title})


def retitled(
    artifact: StoredArtifact, pattern: ArtifactPattern
) -> tuple[StoredArtifact, ArtifactPattern]:
    """With the title that a person gave it, if one did, at the head of its entry too."""
    if not (title := artifact.renamed):
        return artifact, pattern
    rest = pattern.text.removeprefix(artifact.title)
    text = f"{title}\n{rest}" if rest == pattern.text else title + rest
    return artifact.model_copy(update={"title": title}), pattern.model_copy(update={"text": text})


def viewed(
    artifact: StoredArtifact, pattern: ArtifactPattern, owner: str
) -> tuple[StoredArtifact, ArtifactPattern]:
    """As this owner is told it. A user needs no approval to be told their own lesson."""
    if (view := pattern.views.get(owner)) is None:
        return artifact, pattern
    status: ArtifactStatus = "superseded" if view.artifact["superseded_because"] else "active"
    if artifact.status in ("deprecated", "rejected"):
        status = "deprecated"
    own = dict(artifact) | view.artifact | {"status": status, "private": False}
    return StoredArtifact(**own), pattern.viewed_by(owner)


def with_views(
    artifact: StoredArtifact, pattern: ArtifactPattern, views: Mapping[str, View]
) -> tuple[StoredArtifact, ArtifactPattern]:
    ordered = dict(sorted(views.items()))
    return (
        artifact.model_copy(update={"owners": list(ordered)}),
        pattern.model_copy(update={"views": ordered}),
    )


def stand_in(
    artifact: StoredArtifact, pattern: ArtifactPattern
) -> tuple[StoredArtifact, ArtifactPattern]:
    """For a lesson that only its owners may be told. It carries the id, controls and lineage."""
    why = artifact.superseded_because and "Newer evidence says otherwise."
    title = _PRIVATE_TITLE
    said: dict[str, Any] = {
        "title": title,
        "content": {},
        "superseded_because": why,
        "private": True,
    }
    worded: dict[str, Any] = {
        "text": title,
        "search_text": title,
        "actions": [],
        "ranking": {},
        "matching": None,
    }
    return artifact.model_copy(update=said), pattern.model_copy(update=worded | {"shared": True})
