"""The places where reflect looks. Each gives only what has to do with the question."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from engrain_core.foundation.clock import Clock
from engrain_core.foundation.errors import UnavailableError
from engrain_core.foundation.kinds import KINDS
from engrain_core.foundation.memory import Memory
from engrain_core.foundation.scope import Scope
from engrain_core.foundation.text.terms import terms
from engrain_core.memories.consolidation.notes import profile
from engrain_core.memories.store import MemoryStore
from engrain_core.recall.models import Hit, Missing, RecallRequest
from engrain_core.recall.query import gist
from engrain_core.recall.service import Recall
from engrain_core.storage.embedder import Embedder, cosine

MENTAL_MODELS = ("mental_model",)
OBSERVATIONS = ("observation",)
RAW = tuple(k for k in KINDS if k not in (*MENTAL_MODELS, *OBSERVATIONS, "chunk_node"))

_SEARCHED = 10
# Closeness is cosine plus this much for having all of the question's words, as in a pack.
_OVERLAP_WORTH = 0.5
# With no embedding model, shared words must say it all.
_OVERLAP_WORTH_ALONE = 1.0
_NAME = re.compile(r"(?<=[\w,] )[A-Z][\w-]+(?: [A-Z][\w-]+)*")
_MOST_NAMES = 3


@dataclass(frozen=True, slots=True)
class ReflectEvidence:
    id: str
    kind: str
    content: str
    timestamp: datetime
    speaker: str | None
    source_event_ids: Sequence[str]
    record: Memory | None = None  # if it is a stored memory
    overlap: float = 1.0  # the share of the question's words that it has
    closeness: float = 1.0

    @classmethod
    def of(cls, record: Memory) -> "ReflectEvidence":
        said = (record.content, record.timestamp, record.speaker or None, record.source_event_ids)
        return cls(record.id, record.kind, *said, record)

    @property
    def is_current(self) -> bool:
        return self.record is None or self.record.status == "active"


@dataclass(frozen=True)
class EvidenceSources:
    store: MemoryStore
    recall: Recall
    embedder: Embedder | None
    clock: Clock
    # For an answer that is kept: it must not outlast what it quotes.
    only_lasting: bool = False
    in_control_group: bool = False
    # Is told what each search had to do without.
    note_missing: Callable[[Sequence[Missing]], None] = lambda missing: None

    def search(self, scope: Scope, query: str, kinds: Sequence[str]) -> list[ReflectEvidence]:
        """In recall's order. A turn that only repeats the question is no evidence."""
        request = RecallRequest.model_construct(query=query, kinds=list(kinds), limit=_SEARCHED)
        if self.in_control_group:
            request.withhold_lessons()
        recalled = self.recall.recall(scope, request)
        self.note_missing(recalled.degraded)
        hits = [h for h in recalled.results if h.content != query.strip()]
        records = self.store.get_many(scope.organization, (hit.id for hit in hits))
        hits = [hit for hit in hits if hit.id not in records or self._may_quote(records[hit.id])]
        return self.weighed(query, [_evidence(hit, records.get(hit.id)) for hit in hits])

    def profile(self, scope: Scope) -> list[ReflectEvidence]:
        if self.recall.has_backlog(scope):
            self.note_missing(["backlog"])
        return [ReflectEvidence.of(r) for r in profile(self.store, scope) if self._may_quote(r)]

    def linked(self, scope: Scope, start: ReflectEvidence) -> list[ReflectEvidence]:
        """The memories that this one is made of, was replaced by, or is retrieved with."""
        if start.record is None:
            return []
        resting = self.store.resting_on(scope.organization, [start.id])
        holders = [start.record, *(r for r in resting if r.kind == "chunk_node")]
        ids = [i for r in holders if r.origin == "consolidated" for i in r.details["memoryIds"]]
        found = self.store.get_many(scope.organization, [*ids, start.record.superseded_by or ""])
        told = (record.as_told_in(scope) for record in found.values() if record.id != start.id)
        return [ReflectEvidence.of(record) for record in told if record and self._may_quote(record)]

    def _may_quote(self, record: Memory) -> bool:
        return not (record.expires_at if self.only_lasting else record.has_expired(self.clock()))

    def weighed(self, question: str, found: Sequence[ReflectEvidence]) -> list[ReflectEvidence]:
        asked, cosines = set(terms(gist(question))), None
        texts = [_compared(each) for each in found]
        if self.embedder and found:
            with suppress(UnavailableError):
                first, *vectors = self.embedder.embed([gist(question), *map(gist, texts)])
                cosines = [cosine(first, vector) for vector in vectors]
        worth = _OVERLAP_WORTH_ALONE if cosines is None else _OVERLAP_WORTH
        weighed = []
        for each, text, nearness in zip(found, texts, cosines or [0.0] * len(found), strict=True):
            shared = asked.intersection(terms(f"{text} {each.speaker or ''}"))
            overlap = len(shared) / max(1, len(asked))
            weighed.append(replace(each, overlap=overlap, closeness=nearness + worth * overlap))
        return weighed


def names_in(found: Sequence[ReflectEvidence], question: str) -> list[str]:
    """Whom and what the evidence brings up that the question did not: the graph's next nodes."""
    names = (name for each in found for name in _NAME.findall(each.content))
    asked = set(terms(question))
    return list(dict.fromkeys(n for n in names if not set(terms(n)) <= asked))[:_MOST_NAMES]


def _compared(evidence: ReflectEvidence) -> str:
    """A mental model fits a question by its own question, whatever its answer mentions."""
    record = evidence.record
    return (
        record.details["question"] if record and record.kind == "mental_model" else evidence.content
    )


def _evidence(hit: Hit, record: Memory | None) -> ReflectEvidence:
    said = (hit.content, hit.timestamp, hit.speaker, hit.source_event_ids)
    return ReflectEvidence(hit.id, hit.kind, *said, record)
