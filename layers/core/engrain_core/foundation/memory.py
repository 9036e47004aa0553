"""The one shape of a memory. Its table item, index documents, API answer and export derive from it.

Each class adds to the one before, and a field's class decides who gets it. Give a new field a
default, so that older items and fingerprints still open.
"""

from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any, Literal

from pydantic import Field

from engrain_core.foundation.clock import sortable
from engrain_core.foundation.decay import Decay, Lifecycle, lifecycle_of
from engrain_core.foundation.filters import labels_of
from engrain_core.foundation.ids import new_id
from engrain_core.foundation.kinds import DOCUMENT
from engrain_core.foundation.meaning import Meaning
from engrain_core.foundation.models import LocalTime, Model, Time
from engrain_core.foundation.scope import EVERYONE, Scope

Status = Literal["active", "superseded", "done"]
# A caller wrote it; events state it; it sums up other memories; or it is an event's own.
Origin = Literal["written", "extracted", "consolidated", "captured"]
# A person or model wrote it; an agent did it; or a tool answered what was done.
Form = Literal["prose", "action", "output"]
# Why a memory is in its user's profile, the most urgent first.
ProfileReason = Literal["danger", "instruction", "pinned"]

# A memory names this many of its sources. Its links to them must fit in one transaction.
MOST_SOURCES = 20
# In place of a session's id, which is never empty.
_SEVERAL_SESSIONS = ""


def arrival_mark() -> str:
    """Sorts after the id of every event that has arrived, and before those that will."""
    return new_id("evt")


def order_at(time: datetime, tiebreak: str) -> str:
    """A place among the `order`s of events."""
    return f"{sortable(time)}/{0:016x}/{tiebreak}"


def day_of(order: str) -> date:
    return date.fromisoformat(order.partition("T")[0])


class MemoryOptions(Model):
    """What a caller sets beside the text. A write and an edit take these."""

    tags: list[str] = Field(default_factory=list)
    metadata: dict[str, Any] = Field(default_factory=dict)
    pinned: bool = Field(False, description="It is in its user's profile, and does not decay.")
    expires_at: Time | None = Field(None, description="From this time on it is in no read.")

    def options(self, *, only_given: bool = False) -> dict[str, Any]:
        names = (
            n for n in MemoryOptions.model_fields if not only_given or n in self.model_fields_set
        )
        return {name: getattr(self, name) for name in names}

    def texts(self) -> dict[str, Any]:
        """Of the fields that a caller sets, those that can hold a secret."""
        given = self.options() | {"content": getattr(self, "content", None)}
        return {
            n: value for n, value in given.items() if value and isinstance(value, str | list | dict)
        }

    @property
    def labels(self) -> list[str]:
        return labels_of(self.tags, self.metadata)

    def has_expired(self, now: datetime) -> bool:
        return self.expires_at is not None and self.expires_at <= now


class ShownMemory(MemoryOptions):
    """What the API shows as it is stored."""

    kind: str
    content: str
    origin: Origin
    timestamp: LocalTime = Field(description="When it was last stated, in its speaker's zone.")
    created_at: Time
    updated_at: Time
    version: int = 1
    status: Status = "active"
    superseded_by: str | None = None
    confidence: float = 1.0
    details: dict[str, Any] = Field(default_factory=dict)
    evidence_count: int = 1


class MemoryState(ShownMemory):
    """All of one version. A full fingerprint carries these."""

    mark: str = Field(default_factory=arrival_mark)  # of a caller's last write to it
    speaker: str = ""
    agents: list[str] = Field(default_factory=list)  # all that heard it or wrote it
    writes: int = 0  # how much of its evidence is direct writes
    times: list[Time] = Field(default_factory=list)  # of its evidence, oldest first
    # Events that state it. When one is erased, the memory is worked out again from the rest.
    events: list[str] = Field(default_factory=list)
    # Events and memories that its text was taken from. It does not outlive any of them.
    rests_on: list[str] = Field(default_factory=list)
    # Memories of one topic are rivals: the newest value supersedes the others.
    topic: str = ""
    value: str = ""
    themes: dict[str, str] = Field(default_factory=dict)  # observations that it counts towards
    # A model's judgment of its text, by which a later statement of another topic can end it.
    meaning: Meaning | None = None
    stated_order: str = ""  # of its latest statement, among the `order`s of events
    ended_by: str | None = None  # the event that took it back or replaced it, or the written memory
    edited: bool = False
    # Fields that a caller set, which hold until the memory is stated again.
    overrides: dict[str, Any] = Field(default_factory=dict)
    decay: Decay | None = None


@dataclass(frozen=True, slots=True)
class CaptureDetails:
    """What an event says of a memory that is its own."""

    order: str
    salience: float
    form: Form = "prose"
    role: str = ""
    tool: str = ""  # the one that an action called


class Memory(MemoryState):
    """A memory in its place. One that is `captured` is derived from its event, and never stored."""

    id: str
    scope: Scope
    revision: str = Field("", exclude=True)  # of the item that it was read from
    captured: CaptureDetails | None = Field(None, exclude=True)

    def changed(self, **fields: Any) -> "Memory":
        return self.model_copy(update=fields)

    @property
    def source_event_ids(self) -> list[str]:
        cited = (source for source in self.rests_on if source.startswith("evt_"))
        return list(dict.fromkeys([*cited, *self.events]))[:MOST_SOURCES]

    @property
    def sources(self) -> list[str]:
        """The ids of the events, memories and artifacts that it was made from."""
        members = self.details.get("memoryIds", []) if self.origin == "consolidated" else []
        return list(dict.fromkeys([*self.rests_on, *members, *self.events]))

    @property
    def home(self) -> Scope:
        """The scope that decides who sees it. With no user, only what was meant for all is."""
        scope = self.scope
        if scope.owner != EVERYONE or self.captured:
            return scope
        if self.kind == "insight" and "goalId" in self.details:
            # It quotes its goal. An earlier release did not record that goal's session.
            unknown = None if scope.multi else _SEVERAL_SESSIONS
            return replace(scope, session=self.details.get("sessionId", unknown), multi=False)
        is_derived = self.rests_on or (self.origin != "written" and self.events)
        if self.kind == "mental_model" or not (is_derived or self.kind == "note"):
            return replace(scope, session=None)
        return replace(scope, session=scope.session or _SEVERAL_SESSIONS, multi=False)

    def as_told_in(self, reader: Scope) -> "Memory | None":
        if not reader.sees(self.home):
            return None
        return self.unanswered() if self.is_answered_for_fewer(reader) else self

    def is_answered_for_fewer(self, reader: Scope) -> bool:
        """A mental model of a `single` namespace may quote what is now one session's alone."""
        return self.kind == "mental_model" and reader.multi and not self.scope.multi

    def unanswered(self) -> "Memory":
        """A mental model with its question alone."""
        question = self.details["question"]
        details = {"question": question}
        return self.changed(
            content=question, details=details, rests_on=[], events=[], evidence_count=0
        )

    @property
    def lifecycle(self) -> Lifecycle:
        return lifecycle_of(self.decay, self.timestamp)

    @property
    def order(self) -> str:
        return self.captured.order if self.captured else order_at(self.timestamp, self.id)

    def texts(self) -> dict[str, Any]:
        return super().texts() | ({"details": self.details} if self.kind == DOCUMENT else {})

    @property
    def title(self) -> str:
        """Of a document."""
        return str(self.details.get("title", ""))

    @property
    def heard_by(self) -> list[str]:
        """The agents whose memory it is."""
        return list(dict.fromkeys(filter(None, [self.scope.agent, *self.agents])))

    @property
    def said_by(self) -> str:
        """The speaker's name, or else the role of a captured message."""
        return self.speaker or (self.captured.role if self.captured else "")

    @property
    def standing(self) -> ProfileReason | None:
        """Why it is in its user's profile, if it is."""
        if self.status != "active" or self.kind in ("note", DOCUMENT):
            return None
        marked: ProfileReason | None = self.details.get("standing")
        return marked if marked in ("danger", "instruction") else "pinned" if self.pinned else None
