"""Memories and artifacts as index documents, still without vectors."""

import json
from array import array
from dataclasses import asdict
from datetime import datetime, timedelta
from functools import lru_cache

from engrain_core.events.search.artifact_document import ArtifactDocument
from engrain_core.events.search.embedded_text import recites_records
from engrain_core.events.search.traits import Trait, traits_of_prose
from engrain_core.foundation.decay import Lifecycle
from engrain_core.foundation.ids import digest, is_id, memory_id_of
from engrain_core.foundation.kinds import DOCUMENT, EXPERIENCE
from engrain_core.foundation.memory import CaptureDetails, Memory
from engrain_core.foundation.scope import Scope
from engrain_core.foundation.text.dates import Period, periods
from engrain_core.foundation.text.entities import aliases, entities
from engrain_core.foundation.text.headings import titled_passages
from engrain_core.foundation.text.passages import passages_of
from engrain_core.foundation.text.terms import term_id, terms
from engrain_core.storage.index import Document, day_of

# Embedding costs fifty times what keywords do, so one event may take only so much of it.
_EMBEDDED_PROSE_PASSAGES = 64
# The start of a call or its output says what it is. The rest is values, which keywords find best.
_EMBEDDED_MACHINE_CHARACTERS = 200
_EMBEDDED_REPORT_CHARACTERS = 100  # it opens with its news; twice as many find hardly more
_EMBEDDED_ARTIFACT_CHARACTERS = 2_000  # more than the models read
_STORED_SALIENCE = 0.7  # somebody, or the gate, found it worth keeping
_PASSAGE_MARK = "#"
_COLD = "cold "
# The speaker of a user's turn that has no name. No text has this term.
USER_KEY = term_id("@@user")


def memory_documents(memory: Memory) -> list[Document]:
    """A document for each passage."""
    is_values = _is_mostly_values(memory)
    passages = enumerate(unsearched_documents(memory))
    return [_searchable(passage, memory, number, is_values) for number, passage in passages]


def unsearched_documents(memory: Memory) -> list[Document]:
    """Enough to pack a memory that no search has to find."""
    return [_passage(memory, n, text) for n, text in enumerate(memory_passages(memory))]


def memory_passages(memory: Memory) -> list[str]:
    if memory.kind == DOCUMENT:
        return titled_passages(memory.title, memory.content)
    return passages_of(memory.content)


def memory_id(document: Document) -> str:
    return document.id.partition(_PASSAGE_MARK)[0]


def is_stored(document: Document) -> bool:
    return bool(document.traits & Trait.STORED)


def is_later_passage(document: Document) -> bool:
    return _PASSAGE_MARK in document.id


def is_by_assistant(document: Document) -> bool:
    return bool(document.traits & Trait.ASSISTANT) or document.speaker == "assistant"


def source_events(document: Document) -> list[str]:
    """The events that a memory's document rests on, most relevant first."""
    return document.evidence.split() if document.traits & Trait.STORED else [document.source]


def successor_id(document: Document) -> str:
    """The memory that replaced a superseded one, or else the turn that took it back."""
    return document.details if document.traits & Trait.SUPERSEDED else ""


def ending_key(turn_id: str) -> int:
    """The key by which a turn finds its statements that were taken back. No text has it."""
    return term_id(f"@@ended {turn_id.partition(_PASSAGE_MARK)[0]}")


def filed_as(kind: str, lifecycle: Lifecycle) -> str:
    """What is cold has a kind of its own, so that it takes no candidate's place unasked."""
    return _COLD + kind if lifecycle in ("cold", "archived") else kind


def with_own_kind(document: Document) -> Document:
    kind = document.kind.removeprefix(_COLD)
    return document if kind == document.kind else document._replace(kind=kind)


def agent_key(agent: str | None) -> str:
    return "" if agent is None else digest("agent", agent)


def artifact_document(scope: Scope, artifact: ArtifactDocument) -> Document:
    time, text = artifact.last_seen.timestamp(), artifact.search_text
    details = asdict(artifact) | {"last_seen": artifact.last_seen.isoformat(), "search_text": None}
    return Document(
        namespace=scope.namespace,
        owner=scope.owner,
        id=artifact.id,
        source=artifact.id,
        kind=filed_as(artifact.type, artifact.lifecycle),
        text=text,
        time=time,
        first_day=day_of(time),
        last_day=day_of(time),
        terms=_packed(terms(text)),
        entities=_packed(entities(text)),
        embedded_length=min(len(text), _EMBEDDED_ARTIFACT_CHARACTERS),
        traits=Trait.WARM * (artifact.lifecycle != "active"),
        confidence=artifact.confidence,
        details=json.dumps(details),
    )


@lru_cache(1_000)  # the same few hundred artifacts are candidates in every read
def artifact_from(details: str, search_text: str) -> ArtifactDocument:
    fields = json.loads(details)
    fields.setdefault("compiled_for", None)  # an earlier release recorded none
    fields["search_text"] = search_text
    fields["last_seen"] = datetime.fromisoformat(fields["last_seen"])
    fields["actions"] = tuple(fields["actions"])
    return ArtifactDocument(**fields)


def _passage(memory: Memory, number: int, text: str) -> Document:
    scope, captured = memory.scope, memory.captured
    traits = Trait.SUPERSEDED * (memory.status != "active") | Trait.STORED * (not captured)
    traits |= Trait.INSTRUCTION * (memory.standing == "instruction")
    traits |= Trait.DANGER * (memory.standing == "danger")
    traits |= Trait.WARM * (memory.lifecycle != "active")
    return Document(
        namespace=scope.namespace,
        owner=scope.owner,
        id=f"{memory.id}{_PASSAGE_MARK}{number}" if number else memory.id,
        source=memory.events[0] if captured else memory.id,
        kind=filed_as(memory.kind, memory.lifecycle),
        text=text,
        time=memory.timestamp.timestamp(),
        first_day=memory.timestamp.toordinal(),
        last_day=memory.timestamp.toordinal(),
        terms=_packed(terms(text) + terms(memory.speaker)),
        entities=b"",
        thread=digest(scope.session) if memory.kind == EXPERIENCE and scope.session else "",
        speaker=memory.said_by,
        traits=traits,
        confidence=memory.confidence,
        details=_successor(memory) or (captured and captured.tool) or "\n".join(_steps(memory)),
        evidence="" if captured else " ".join(memory.source_event_ids),
        expires=memory.expires_at.timestamp() if memory.expires_at else 0.0,
        utc_offset=int((memory.timestamp.utcoffset() or timedelta()).total_seconds()),
    )


def _searchable(passage: Document, memory: Memory, number: int, is_values: bool) -> Document:
    """With what only search and ranking read, which takes most of the work."""
    text, captured = passage.text, memory.captured or CaptureDetails(memory.order, _STORED_SALIENCE)
    traits = passage.traits | Trait.ASSISTANT * (captured.role == "assistant")
    name_terms = terms(memory.speaker)
    opens_users_turn = captured.role == "user" and not number  # the rest is often pasted
    spoken_of: list[Period] = []
    if captured.form == "prose":
        spoken_of = periods(text, memory.timestamp.date())
        traits |= traits_of_prose(text) | Trait.TELLS_TIME * bool(spoken_of)
        traits |= Trait.STATES_ALIAS * bool(aliases(text)) | Trait.REPORT * is_values
    else:
        traits |= Trait.ASKS if captured.tool else Trait.FIRST_HAND
        traits |= (Trait.CONSEQUENCE | Trait.OUTPUT) if captured.form == "output" else Trait.CALL
    period = _likeliest(spoken_of, passage.first_day)
    return passage._replace(
        first_day=period.first,
        last_day=period.last,
        entities=_packed(entities(text) + _ending_keys(memory)),
        agent=" ".join(map(agent_key, memory.heard_by)),
        speaker_key=name_terms[0] if name_terms else USER_KEY * opens_users_turn,
        order=f"{memory.order} {number:05}",
        embedded_length=_embedded_length(memory, number, text, is_values),
        traits=traits,
        salience=captured.salience,
        labels=" ".join(memory.labels),
    )


def _ending_keys(memory: Memory) -> list[int]:
    if memory.status == "active" or memory.captured:
        return []
    return [ending_key(memory_id_of(event)) for event in memory.source_event_ids]


def _is_mostly_values(memory: Memory) -> bool:
    if not (captured := memory.captured):
        return False
    return captured.form != "prose" or (
        captured.role == "assistant" and recites_records(memory.content)
    )


def _embedded_length(memory: Memory, number: int, text: str, is_values: bool) -> int:
    if is_values:
        is_report = memory.captured and memory.captured.form == "prose"
        most = _EMBEDDED_REPORT_CHARACTERS if is_report else _EMBEDDED_MACHINE_CHARACTERS
        return 0 if number else min(len(text), most)
    return len(text) if number < _EMBEDDED_PROSE_PASSAGES or memory.kind == DOCUMENT else 0


def _successor(memory: Memory) -> str:
    if memory.superseded_by or not (memory.ended_by and is_id(memory.ended_by, "evt")):
        return memory.superseded_by or ""
    return memory_id_of(memory.ended_by)


def _steps(memory: Memory) -> list[str]:
    """Of a program that says no more than them: one that nobody wrote or edited."""
    is_learned = memory.kind == "program" and not (memory.writes or memory.edited)
    return memory.details.get("steps", []) if is_learned else []


def _likeliest(spoken_of: list[Period], today: int) -> Period:
    """The period nearest to the day it was said: "in June" is seldom five years away."""
    return min(
        spoken_of,
        key=lambda period: max(period.first - today, today - period.last),
        default=Period(today, today),
    )


def _packed(keys: list[int]) -> bytes:
    return array("I", keys).tobytes()
