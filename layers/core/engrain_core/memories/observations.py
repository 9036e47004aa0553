"""Observations: several memories on one theme, and where the evidence for them is heading."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Literal

from engrain_core.foundation.ids import derived_id
from engrain_core.foundation.memory import MOST_SOURCES, Memory
from engrain_core.foundation.scope import Scope
from engrain_core.memories.store import MemoryChange, MemoryStore, theme_range
from engrain_core.storage.table import Table

Trend = Literal["new", "strengthening", "stable", "weakening", "stale"]

# Two remarks on one theme can be chance. Three, or two with one repeated, seldom are.
_LEAST_MEMORIES = 2
_LEAST_EVIDENCE = 3
_MOST_MEMORIES = 12  # the newest; with their events they are as many as a reader would check
_QUOTED = 4
_QUOTED_CHARACTERS = 200
_RECENT = timedelta(days=30)
_STALE_AFTER = timedelta(days=90)
# The recent rate must differ from the earlier one by this factor to count as a change.
_CLEAR_CHANGE = 2


def trend(times: Sequence[datetime], now: datetime) -> Trend:
    """Compares the last 30 days with the time before. Worked out when read, since time passes."""
    ages = [now - time for time in times]
    if min(ages) > _STALE_AFTER:
        return "stale"
    earlier = [age for age in ages if age > _RECENT]
    if not earlier:
        return "new"
    recent = len(ages) - len(earlier)
    expected = len(earlier) * _RECENT / max(_RECENT, max(earlier) - _RECENT)
    if recent >= max(2, _CLEAR_CHANGE * expected):
        return "strengthening"
    return "weakening" if recent * _CLEAR_CHANGE <= expected else "stable"


def observation_id(scope: Scope, theme: str) -> str:
    return derived_id("mem", scope.namespace, scope.owner, "observation", theme)


def observe(theme: str, members: Sequence[Memory], now: datetime) -> Memory | None:
    """`members` come newest first."""
    evidence = sum(member.evidence_count for member in members)
    if len(members) < _LEAST_MEMORIES or evidence < _LEAST_EVIDENCE:
        return None
    if theme != min(set.intersection(*(set(member.themes) for member in members))):
        return None  # another theme that they all share speaks for them
    newest = members[0]
    scope = newest.scope
    quoted = sorted(members, key=lambda member: -member.evidence_count)[:_QUOTED]
    return Memory(
        id=observation_id(scope, theme),
        kind="observation",
        content=f"On {newest.themes[theme]}: {' '.join(map(quote, quoted))}",
        scope=whole(scope),
        origin="consolidated",
        timestamp=newest.timestamp,
        created_at=now,
        updated_at=now,
        confidence=round(sum(member.confidence for member in members) / len(members), 3),
        speaker=newest.speaker,
        details={"memoryIds": [member.id for member in members]},
        evidence_count=evidence,
        times=sorted(time for member in members for time in member.times),
        events=list(dict.fromkeys(i for m in members for i in m.source_event_ids))[:MOST_SOURCES],
    )


def quote(record: Memory) -> str:
    text = " ".join(record.content.split())
    return f"“{text[:_QUOTED_CHARACTERS]}{'…' * (len(text) > _QUOTED_CHARACTERS)}”"


def quotes_in(observation: str) -> list[str]:
    return re.findall(r"“.*?”(?= “|$)", observation)


def whole(scope: Scope) -> Scope:
    """The scope's owner, without an agent or a session that is not what identifies it."""
    bare = replace(scope, agent=None, session=None)
    return bare if bare.owner == scope.owner else replace(scope, agent=None)


def revised(
    table: Table, store: MemoryStore, scope: Scope, themes: Sequence[str], now: datetime
) -> list[MemoryChange]:
    """The changes that bring the observations on these themes up to date."""
    if not themes:
        return []
    spans = [
        replace(theme_range(scope, theme), descending=True, limit=_MOST_MEMORIES)
        for theme in themes
    ]
    pages = [page if len(page) >= _LEAST_MEMORIES else [] for page in table.query_many(spans)]
    ids = [observation_id(scope, theme) for theme in themes]
    records = store.get_many(scope.organization, ids + [p.data["id"] for g in pages for p in g])
    deleted = store.deletion_times(scope, (i for i, page in zip(ids, pages, strict=True) if page))
    changes = []
    for theme, memory_id, page in zip(themes, ids, pages, strict=True):
        found = (records.get(pointer.data["id"]) for pointer in page)
        members = [member for member in found if member and theme in member.themes]
        if memory_id in deleted:
            members = [member for member in members if member.created_at > deleted[memory_id]]
        before, after = records.get(memory_id), observe(theme, members, now)
        if before and after:
            after = renewed(before, after)
        changes.append(MemoryChange(before, after))
    return changes


def renewed(before: Memory, after: Memory) -> Memory:
    """`after` as the next state of `before`, or `before` itself if nothing of substance differs."""
    same = ("created_at", "mark", "version", "revision", "decay")
    after = after.changed(**{name: getattr(before, name) for name in same})
    return before if after.changed(updated_at=before.updated_at) == before else after
