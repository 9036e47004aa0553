"""From ranked memories and artifacts to the entries that fit a budget."""

import math
from collections.abc import Sequence, Set

from engrain_core.foundation.kinds import Section
from engrain_core.foundation.text.passages import GAP, excerpt
from engrain_core.foundation.text.tokens import estimate_tokens
from engrain_core.recall import prompt
from engrain_core.recall.budget import serving_order
from engrain_core.recall.entries import Entry, entry_of, in_reading_order
from engrain_core.recall.models import Budget, PackOptions
from engrain_core.recall.scored import Scored, has_procedure

_STANDING_SHARE = 0.5  # the rest of a budget is kept for what the query asks


class _Tab:
    """The tokens spent. A heading or a date is paid for by the first entry that needs it."""

    def __init__(self, rendered: bool) -> None:
        self._rendered = rendered
        self._paid: set[tuple[str, str]] = set()
        self.entries: list[Entry] = []
        self.used = 0

    def cost(self, entry: Entry) -> int:
        return self._cost(entry, estimate_tokens(entry.line), self._shared(entry) - self._paid)

    def add(self, entry: Entry, line_tokens: int, limit: float) -> None:
        """If it fits."""
        unpaid = self._shared(entry) - self._paid
        if (used := self.used + self._cost(entry, line_tokens, unpaid)) <= limit:
            self._paid |= unpaid
            self.entries.append(entry)
            self.used = used

    def _cost(self, entry: Entry, line_tokens: int, unpaid: set[tuple[str, str]]) -> int:
        tokens = prompt.item_tokens(entry.line) if self._rendered else line_tokens
        for _, text in unpaid:
            tokens += estimate_tokens(text)
        return tokens

    def _shared(self, entry: Entry) -> set[tuple[str, str]]:
        if not self._rendered:
            return {(entry.conversation, f"{entry.day}, ")} if entry.day else set()
        *above, nearest = (f"{heading}\n" for heading in entry.item.headings)
        return {*(("", text) for text in (*above, prompt.CLOSING)), (entry.conversation, nearest)}


def pack(
    standing: Sequence[Scored],
    memories: Sequence[Scored],
    artifacts: Sequence[Scored],
    options: PackOptions,
    terms: Set[int],
) -> tuple[list[Entry], Budget]:
    """`memories` come best first. The budget is a ceiling: nothing is added to fill it."""
    tab, limit = _Tab(options.render), options.max_tokens
    frame = prompt.FRAME_TOKENS if options.render else 0
    for_standing = min(limit, frame + (limit - frame) * _STANDING_SHARE)
    for entry in map(entry_of, standing):
        tab.add(entry, estimate_tokens(entry.line), for_standing)
    memories = _without_bare_programs(memories, artifacts)
    offered = [*memories[:1], *artifacts, *_not_covered(memories[1:], artifacts)]
    entries = list(map(entry_of, offered))
    costs = [estimate_tokens(entry.line) for entry in entries]
    wanted = tab.used + sum(costs)
    if entries and tab.used + tab.cost(entries[0]) > limit:
        entries[0] = _cut(entries[0], tab, limit - tab.used, terms)
    queue = _by_worth(offered, costs)
    claims = [(_budget_section(entries[n]), costs[n]) for n in queue]
    costs[:1] = [estimate_tokens(entry.line) for entry in entries[:1]]  # it may have been cut
    for n in map(queue.__getitem__, serving_order(claims, limit - tab.used)):
        if tab.used + costs[n] <= limit:
            tab.add(entries[n], costs[n], limit)
    return in_reading_order(tab.entries), Budget(
        limit=limit,
        used=tab.used,
        compression_ratio=round(max(1, wanted / tab.used), 2) if tab.used else 1,
        entries_included=len(tab.entries),
        entries_dropped=len(standing) + len(offered) - len(tab.entries),
    )


def _budget_section(entry: Entry) -> Section:
    """Facts and turns answer the same questions, so they compete for one share."""
    return "context" if entry.section == "facts" else entry.section


def _by_worth(offered: Sequence[Scored], costs: Sequence[int]) -> list[int]:
    """The best memory, the artifacts, then memories by their odds of answering for each token."""
    worth = [
        math.inf
        if each.artifact or each.has_authority or not n
        else each.log_odds - math.log(max(1, costs[n]))
        for n, each in enumerate(offered)
    ]
    return sorted(range(len(offered)), key=worth.__getitem__, reverse=True)


def _without_bare_programs(memories: Sequence[Scored], artifacts: Sequence[Scored]) -> list[Scored]:
    """A learned program only names its steps. A procedure says more, and one name says nothing."""
    is_outdone = has_procedure(artifacts)

    def is_bare(program: Scored) -> bool:
        steps = program.document.details.splitlines()
        return not program.is_outdated and (len(steps) == 1 or (is_outdone and bool(steps)))

    return [each for each in memories if each.document.kind != "program" or not is_bare(each)]


def _not_covered(memories: Sequence[Scored], artifacts: Sequence[Scored]) -> Sequence[Scored]:
    """An artifact stands in for calls of its actions.

    What the calls returned stays.
    """
    covering = [set(each.artifact.actions) for each in artifacts if each.artifact]
    if not covering:
        return memories
    return [
        each
        for each in memories
        if not (steps := each.document.details.splitlines())
        or not any(actions.issuperset(steps) for actions in covering)
    ]


def _cut(entry: Entry, tab: _Tab, room: int, terms: Set[int]) -> Entry:
    """The part that best matches the query, for when the whole exceeds the budget."""
    bare = entry._replace(day="", conversation="", byline="", text="")
    is_byline_dear = 2 * tab.cost(entry._replace(text="")) > room + tab.cost(bare)
    shell = bare if is_byline_dear and not entry.scored.is_outdated else entry._replace(text="")
    allowed = room - tab.cost(shell)
    while allowed > 0 and (part := excerpt(entry.text, terms, allowed)).strip(f"{GAP} \n"):
        if (excess := tab.cost(cut := shell._replace(text=part)) - room) <= 0:
            return cut
        allowed -= excess
    return entry
