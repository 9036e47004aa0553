"""Answers a question from memory."""

from contextlib import suppress
from dataclasses import dataclass, replace

from engrain_core.foundation.clock import Deadline
from engrain_core.foundation.errors import UnavailableError
from engrain_core.foundation.scope import Scope
from engrain_core.memories.extraction.requests import asks_what_is_remembered
from engrain_core.recall.models import Missing
from engrain_core.recall.reflect.dialogue import Dialogue
from engrain_core.recall.reflect.disposition import Dispositions
from engrain_core.recall.reflect.evidence import EvidenceSources
from engrain_core.recall.reflect.extractive import quote_evidence
from engrain_core.recall.reflect.models import Reflection
from engrain_core.storage.language_model import LanguageModel


@dataclass(frozen=True)
class Reflect:
    sources: EvidenceSources
    dispositions: Dispositions
    model: LanguageModel | None
    seconds: float

    def answer(self, scope: Scope, question: str, *, in_control_group: bool) -> Reflection:
        missing: set[Missing] = set()
        sources = replace(
            self.sources, note_missing=missing.update, in_control_group=in_control_group
        )
        reflection = self._answer(sources, scope, question)
        return reflection.model_copy(update={"degraded": sorted(missing)})

    def _answer(self, sources: EvidenceSources, scope: Scope, question: str) -> Reflection:
        """Quoted evidence serves whenever a model is absent, fails, or cites nothing real."""
        disposition = self.dispositions.of(scope)
        if self.model and not asks_what_is_remembered(question):
            dialogue = Dialogue(self.model, sources, scope)
            with suppress(UnavailableError):
                if reflection := dialogue.run(question, disposition, Deadline(self.seconds)):
                    return reflection
        return quote_evidence(sources, scope, question, disposition)
