"""What an agent should know before its next attempt."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, starmap, zip_longest

from engrain_core.events.sessions.errors import message_of
from engrain_core.foundation import limits
from engrain_core.foundation.memory import Memory
from engrain_core.foundation.scope import Scope
from engrain_core.goals import insights
from engrain_core.goals.insights import Insights
from engrain_core.goals.models import Attempt, Briefing, BriefingEntry, Insight
from engrain_core.goals.settings import GoalTuning
from engrain_core.goals.state import GoalState
from engrain_core.goals.store import GoalStore
from engrain_core.memories.service import MemoryService
from engrain_core.recall import prompt
from engrain_core.recall.models import Pack, PackEntry, PackOptions, PackRequest, RecallRequest
from engrain_core.recall.service import Recall

_RECENT_ATTEMPTS = 3
_FEEDBACK_CHARACTERS = 300
# Many are of another type of goal, or too doubtful.
_INSIGHTS_CONSIDERED = 40
# Results asked for beyond those, since some are history.
_SPARE_RESULTS = 20
# A fenced block, an edit, or a command that worked.
_CODE = re.compile(r"```|: File edit: |: Command exec: .{0,500}; exitCode: 0\b")


class Briefings:
    def __init__(
        self,
        store: GoalStore,
        insights: Insights,
        knowledge: MemoryService,
        recall: Recall,
        tuning: GoalTuning,
    ) -> None:
        self._store = store
        self._insights = insights
        self._knowledge = knowledge
        self._recall = recall
        self._tuning = tuning

    def make(self, goal: GoalState, *, in_control_group: bool) -> Briefing:
        """In a control group it has only what the goal's own attempts have shown."""
        scope, tuning = goal.scope, self._tuning
        recent = self._store.attempts(goal, len(goal.history) - _RECENT_ATTEMPTS, _RECENT_ATTEMPTS)
        queries = _queries(goal, recent)
        asked = [] if in_control_group else queries
        packs = [self._pack(scope, query, tuning.briefing_tokens // len(asked)) for query in asked]
        entries = {e["provenance"][0]["sourceId"]: e for pack in packs for e in pack.entries}
        stored = self._knowledge.get_many(scope, entries)
        relevant = [memory for memory in stored.values() if memory.kind == insights.KIND]
        for memory in relevant:
            del entries[memory.id]
        parts = _sorted_into_parts(entries)
        lessons = self._best_insights(goal, asked, relevant)
        return Briefing(
            goal=goal.view(),
            queries=queries,
            workflow=parts["workflow"],
            heuristics=parts["heuristics"],
            code_patterns=parts["code patterns"],
            insights=lessons,
            recent_attempts=recent,
            text=_render(goal, recent, lessons, parts),
            degraded=sorted({missing for pack in packs for missing in pack.degraded}),
        )

    def _pack(self, scope: Scope, query: str, tokens: int) -> Pack:
        request = PackRequest(query=query, options=PackOptions(max_tokens=tokens))
        return self._recall.pack(scope, request, self._recall.select(scope, request))

    def _matching(self, scope: Scope, query: str) -> list[Memory]:
        """The current insights that best match."""
        asked = RecallRequest.model_construct(
            query=query, kinds=[insights.KIND], limit=_INSIGHTS_CONSIDERED + _SPARE_RESULTS
        )
        hits = self._recall.recall(scope, asked).results if query.strip() else []
        records = self._knowledge.get_many(scope, (hit.id for hit in hits))
        found = (records[hit.id] for hit in hits if hit.id in records)
        return [record for record in found if record.status == "active"][:_INSIGHTS_CONSIDERED]

    def _best_insights(
        self, goal: GoalState, queries: Sequence[str], relevant: Sequence[Memory]
    ) -> list[Insight]:
        """The goal's own, then the best matches that are relevant or from goals of its type."""
        most, relevant_ids = self._tuning.briefing_insights, {memory.id for memory in relevant}
        own = self._insights.memories(goal.scope, goal.insights[::-1][:most])
        rankings = [self._matching(goal.scope, query) for query in queries]
        matches = [
            memory
            for memory in filter(None, chain.from_iterable(zip_longest(*rankings)))
            if memory.id in relevant_ids or memory.details.get("goalType") == goal.type != "general"
        ]
        trusted = {
            memory.id: memory
            for memory in [*own, *matches, *relevant]
            if memory.confidence >= self._tuning.min_confidence and memory.status == "active"
        }
        return [insights.view(memory) for memory in list(trusted.values())[:most]]


def _queries(goal: GoalState, recent: Sequence[Attempt]) -> list[str]:
    """The last error is asked alone, or a long goal would drown it."""
    errors = [message_of(attempt.error) for attempt in recent if attempt.error]
    return [*filter(None, [*errors[-1:], goal.text[: limits.QUERY_CHARACTERS]])]


def _sorted_into_parts(entries: Mapping[str, PackEntry]) -> dict[str, list[BriefingEntry]]:
    parts: dict[str, list[BriefingEntry]] = {"workflow": [], "heuristics": [], "code patterns": []}
    for source, entry in entries.items():
        if entry["provenance"][0]["sourceType"] != "artifact" and _CODE.search(entry["content"]):
            part = "code patterns"
        elif entry["section"] == "context":
            continue  # what was merely said or done is for /synthesize
        else:
            part = "workflow" if entry["section"] == "procedures" else "heuristics"
        found = BriefingEntry(
            content=entry["content"], confidence=entry["confidence"], source_id=source
        )
        parts[part].append(found)
    return parts


def _render(
    goal: GoalState,
    recent: Sequence[Attempt],
    lessons: Sequence[Insight],
    parts: Mapping[str, Sequence[BriefingEntry]],
) -> str:
    """Errors and feedback come from tools and judges, so they too are marked as data."""
    recalled = [
        *(("recent attempts", " ".join(_told(attempt))) for attempt in recent),
        *(("insights", insight.content) for insight in lessons),
        *((name, entry.content) for name, entries in parts.items() for entry in entries),
    ]
    progress = f"attempt {len(goal.history) + 1} of {goal.terms.max_attempts}"
    heading = f"# Goal ({goal.type}, {progress if goal.status == 'open' else goal.status})"
    return "\n".join(
        [heading, prompt.as_item(goal.text), prompt.render(starmap(prompt.PromptItem, recalled))]
    ).rstrip()


def _told(attempt: Attempt) -> Iterator[str]:
    yield f"Attempt {attempt.number}: {attempt.action}. {attempt.reason}"
    if attempt.error:
        yield f"Error: {message_of(attempt.error)}"
    if attempt.feedback:
        yield f"Feedback: {attempt.feedback[:_FEEDBACK_CHARACTERS]}"
