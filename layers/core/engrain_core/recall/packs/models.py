"""What /packs takes and gives."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from engrain_core.foundation.models import Model, ScopeFields
from engrain_core.foundation.paging import PageQuery, Pagination


class PackQuery(ScopeFields, PageQuery):
    pass


class PackSummary(Model):
    id: str
    namespace: str
    user_id: str | None
    agent_id: str | None
    session_id: str | None
    created_at: datetime
    entry_count: int


class PackPage(Model):
    packs: list[PackSummary]
    pagination: Pagination


class ToldEntry(Model):
    section: str
    state: Literal["as_told", "changed", "gone"] = Field(
        description="`as_told`: word for word. `changed`: the words that were told are no "
        "longer kept, and `content` is its source as it reads now. `gone`: forgotten, erased, or "
        "not this reader's to see."
    )
    content: str | None = None
    source_type: Literal["artifact", "memory"] | None = None
    source_id: str | None = None
    other_source_ids: list[str] = Field(
        default_factory=list,
        description="The other lessons that a procedure was put together from.",
    )
    event_ids: list[str] = Field(default_factory=list, description="The events behind a memory.")
    helpful: int = Field(
        0, description="Recent good verdicts and outcomes, of any pack that held it."
    )
    harmful: int = 0


class ToldPack(PackSummary):
    entries: list[ToldEntry]
