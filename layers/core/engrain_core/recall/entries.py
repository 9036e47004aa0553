"""How a pack's entries read, and in what order."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from engrain_core.events.search.documents import is_later_passage
from engrain_core.events.search.traits import Trait
from engrain_core.foundation.kinds import KINDS, Section
from engrain_core.foundation.text.english import MONTHS
from engrain_core.foundation.text.passages import GAP
from engrain_core.recall.budget import SECTIONS
from engrain_core.recall.prompt import PromptItem
from engrain_core.recall.scored import Scored

_OUTDATED = "(no longer current) "
_PRIORITY = {section: rank for rank, section in enumerate(SECTIONS)}


class Entry(NamedTuple):
    section: Section
    scored: Scored
    text: str
    byline: str = ""
    day: str = ""  # of a turn, whose date is given once for its conversation
    conversation: str = ""

    @property
    def line(self) -> str:
        return self.byline + self.text

    @property
    def is_wish(self) -> bool:
        return bool(self.scored.document.traits & Trait.INSTRUCTION) and self.scored.is_standing

    @property
    def item(self) -> PromptItem:
        return PromptItem(self.section, self.line, self.day, self.conversation, self.is_wish)


def entry_of(scored: Scored) -> Entry:
    document, section = scored.document, KINDS[scored.document.kind].section
    if scored.artifact or document.kind == "document":
        return Entry(section, scored, scored.content)
    mark, day = _OUTDATED * scored.is_outdated, _written(document.day)
    if document.thread and section == "context":
        byline = mark + (f"{document.speaker}: " if document.speaker else "")
        text = GAP * is_later_passage(document) + document.text
        conversation = f"{document.owner} {document.thread} {day}"
        return Entry(section, scored, text, byline, day, conversation)
    is_to_do = document.kind == "intention" and not scored.is_outdated
    about = ", ".join(filter(None, [day, document.speaker, "to do" * is_to_do]))
    return Entry(section, scored, document.text, f"{mark}{about}: ")


def in_reading_order(entries: Sequence[Entry]) -> list[Entry]:
    """By section, then best first. A conversation stands together, in the order of time."""
    best: dict[str, float] = {}
    for entry in entries:
        odds = entry.scored.log_odds
        best[entry.conversation] = max(odds, best.get(entry.conversation, odds))

    def place(entry: Entry) -> tuple[bool, int, int, float, str, str]:
        scored, start = entry.scored, (not entry.is_wish, _PRIORITY[entry.section])
        if entry.conversation:
            return *start, 3, -best[entry.conversation], entry.conversation, scored.document.order
        if scored.artifact or scored.has_authority:
            return *start, 1, -scored.score, "", ""
        return (
            (*start, 0, 0, "", "") if scored.is_standing else (*start, 2, -scored.log_odds, "", "")
        )

    return sorted(entries, key=place)


def contents(entries: Sequence[Entry]) -> Iterator[str]:
    """Each entry's text in the API, where a conversation's first has the date."""
    above = ""
    for entry in entries:
        if entry.day and entry.conversation != above:
            mark = _OUTDATED * entry.scored.is_outdated
            speaker = entry.byline.removeprefix(mark)
            yield f"{mark}{entry.day}{', ' if speaker else ': '}{speaker}{entry.text}"
        else:
            yield entry.line
        above = entry.conversation


@lru_cache(4_096)
def _written(day_number: int) -> str:
    day = date.fromordinal(day_number)
    return f"{day.day} {MONTHS[day.month - 1][:3].title()} {day.year}"
