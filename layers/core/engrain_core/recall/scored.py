"""A candidate after ranking."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from engrain_core.events.search.artifact_document import ArtifactDocument
from engrain_core.recall.models import Explanation
from engrain_core.storage.index import Document


class Scored(NamedTuple):
    document: Document
    score: float  # 0 to 1
    confidence: float
    log_odds: float = 0.0
    artifact: ArtifactDocument | None = None
    explanation: Explanation | None = None
    fitted_score: float | None = None  # before `steering` changed it
    is_outdated: bool = False  # no longer true, and wanted by a question about the past
    is_standing: bool = False  # in its pack whatever was asked
    has_authority: bool = False  # a lesson or a program in a person's words
    # If it has been reworded for a pack: the ids and stored texts of its sources, its own first.
    made_from: Sequence[tuple[str, str]] = ()

    @property
    def content(self) -> str:
        return self.artifact.text if self.artifact else self.document.text


def has_procedure(lessons: Iterable[Scored]) -> bool:
    return any(each.document.kind == "task_schema" for each in lessons)
