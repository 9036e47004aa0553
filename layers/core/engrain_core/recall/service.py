"""Reads: ranked results, and packs.

Ranking is imported where it is used, because it needs numpy and capture must start without it.
"""

from collections.abc import Callable, Sequence, Set
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone

from engrain_core.events.search.documents import (
    artifact_from,
    memory_id,
    source_events,
    unsearched_documents,
)
from engrain_core.events.unindexed import Unindexed
from engrain_core.foundation.clock import Clock
from engrain_core.foundation.ids import new_id
from engrain_core.foundation.kinds import (
    ARTIFACT_KINDS,
    EXPERIENCE,
    KINDS,
    KINDS_WITH_AUTHORITY,
    LESSON_KINDS,
    kinds_named,
)
from engrain_core.foundation.memory import Memory
from engrain_core.foundation.scope import Scope
from engrain_core.foundation.text.passages import excerpt
from engrain_core.foundation.text.small_talk import is_small_talk
from engrain_core.foundation.text.tokens import estimate_tokens
from engrain_core.recall import packing, prompt
from engrain_core.recall.candidates import CandidateRequest, Candidates, Finder
from engrain_core.recall.contacts import with_own_contacts
from engrain_core.recall.conversation import can_follow, can_repeat, holder
from engrain_core.recall.entries import Entry, contents
from engrain_core.recall.models import (
    Hit,
    Pack,
    PackEntry,
    PackOptions,
    PackRequest,
    Question,
    Recalled,
    RecallRequest,
    Source,
)
from engrain_core.recall.packs.recipes import recipe_of
from engrain_core.recall.packs.sources import with_sources
from engrain_core.recall.packs.store import PackedEntry, PackRecord, PackStore
from engrain_core.recall.query import parse_query
from engrain_core.recall.repeats import STATEMENT_KINDS, beside, beside_a_procedure, beside_choices
from engrain_core.recall.scored import Scored, has_procedure
from engrain_core.recall.selection import Selection
from engrain_core.recall.settings import RecallSettings
from engrain_core.recall.steering import Steering, contenders, steered
from engrain_core.storage.embedder import Embedder
from engrain_core.storage.index import Corpus, Document, Searcher
from engrain_core.storage.reranker import Reranker
from engrain_core.storage.table import Put
from engrain_core.vault.contacts import Contacts

# Memories that belong in a pack whatever the index finds, such as the live session's notes.
Standing = Callable[[Scope, str, int], Sequence[Memory]]

# Candidates from each way. With the turns around them, the least fills a default pack twice over.
_LEAST_DEPTH = 90
_MOST_DEPTH = 300
_TOKENS_PER_DEPTH = 100
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LAST_TIME = 253_402_300_799  # a float rounds the calendar's last moments up past its end


class Recall:
    def __init__(
        self,
        index: Searcher,
        embedder: Embedder | None,
        unindexed: Unindexed,
        packs: PackStore,
        contacts: Contacts,
        clock: Clock,
        settings: RecallSettings,
        reranker: Reranker | None = None,
        standing: Standing = lambda scope, query, budget: (),
        steering: Callable[[str], Steering] = lambda organization: Steering(),
        intentions: Callable[[Scope], Sequence[Memory]] = lambda scope: (),
    ) -> None:
        self._intentions = intentions
        self._steering = steering
        self._finder = Finder(index, embedder, unindexed, settings.recall_parts)
        self._unindexed = unindexed
        self._packs = packs
        self._contacts = contacts
        self._clock = clock
        self._settings = settings
        self._reranker = reranker
        self._standing = standing

    def recall(self, scope: Scope, request: RecallRequest, *, contacts: bool = False) -> Recalled:
        """With `contacts`, the results hold the reader's own in the clear: store none of them."""
        from engrain_core.recall.ranking.artifacts import best_artifacts
        from engrain_core.recall.ranking.memories import best_memories

        kinds = kinds_named(request.kinds) if request.kinds else tuple(KINDS)
        depth = max(_LEAST_DEPTH, request.limit)
        wanted = CandidateRequest(kinds, depth, request, request.limit, request.include_cold)
        steering, now = self._steering(scope.organization), self._clock()
        found = self._finder.find(scope, request, wanted, now)
        notes = self._standing_memories(
            scope,
            request,
            ["note"] if request.kinds and "note" in kinds else [],
            request.max_tokens,
        )
        memories = best_memories(found, self._settings, self._reranker, request)
        artifacts = best_artifacts(found, steering.fading, request.explain)
        ranked = [
            *notes,
            *steered(memories, steering.weights, now),
            *steered(artifacts, steering.weights, now),
        ]
        ranked = _without_lessons(ranked) if request.in_control_group else ranked
        ranked.sort(key=lambda scored: -scored.score)
        del ranked[request.limit :]
        if contacts and not request.all_users:
            ranked = with_own_contacts(self._contacts, scope, ranked)
        hits = [_hit(scored) for scored in ranked]
        if request.max_tokens:
            hits = _within(hits, request.max_tokens, set(found.query.terms))
        return Recalled(results=hits, degraded=found.missing)

    def has_backlog(self, scope: Scope) -> bool:
        """For an answer that is made of stored memories alone."""
        return bool(self._unindexed.waiting(scope, 1).ids)

    def select(self, scope: Scope, request: PackRequest) -> Selection:
        steering, now = self._steering(scope.organization), self._clock()
        if _needs_no_search(request):
            return Selection(parse_query(request.query, now), Corpus(), steering, [], [], [])
        found = self._finder.find(scope, request, _wanted(request), now)
        return self._selected(found, request, steering)

    def renewed(
        self, scope: Scope, request: PackRequest, earlier: Selection, since: Sequence[str]
    ) -> Selection | None:
        """An earlier selection with the events `since`. None if it has to be made afresh."""
        if earlier.steering != self._steering(scope.organization):
            return None
        if any(each.document.has_expired(self._clock().timestamp()) for each in earlier.memories):
            return None
        if not since or _needs_no_search(request):
            return earlier
        found = self._finder.among(since, scope, request, _wanted(request), earlier)
        if found.missing:
            return None
        held = {each.document.text for each in earlier.memories}
        added = self._selected(found, request, earlier.steering).memories
        merged = [*earlier.memories, *(each for each in added if each.document.text not in held)]
        return replace(earlier, memories=sorted(merged, key=lambda each: -each.log_odds))

    def pack(
        self,
        scope: Scope,
        request: PackRequest,
        selection: Selection,
        also: Callable[[str], Sequence[Put]] = lambda pack_id: (),
        *,
        contacts: bool = False,
    ) -> Pack:
        """`also` takes the pack's id, and gives what is to be stored in the pack's one write.

        `contacts` is as for `recall`. They go in before the budget is shared out.
        """
        options, kinds, now = request.options or PackOptions(), _kinds_shown(request), self._clock()
        standing = self._standing_memories(scope, request, kinds, options.max_tokens)
        listed = self._to_dos(scope, request) if selection.query.asks_to_dos else []
        is_held = holder(request.conversation or ())
        memories = [
            each
            for each in beside([*standing, *listed], selection.memories)
            if each.is_standing or each.is_outdated or not is_held(each.content)
            if can_repeat(each.document, request.tools)
        ]
        if request.in_control_group:
            memories, selection = _without_lessons(memories), replace(selection, artifacts=[])
        unfilled = {each.document.id: each.content for each in memories}
        if contacts and not request.all_users:
            memories = with_own_contacts(self._contacts, scope, memories)
        entries, budget = packing.pack(
            [each for each in memories if each.is_standing],
            [each for each in memories if not each.is_standing],
            # Once more, since a prefetched selection was made for any agent.
            [
                a
                for a in selection.artifacts
                if not a.artifact or can_follow(a.artifact, request.tools)
            ],
            options,
            set(selection.query.terms),
        )
        pack_id = new_id("pack")
        traced = list(map(_traced, entries, contents(entries)))
        cited = [_cited(*pair, unfilled, pack_id) for pair in zip(entries, traced, strict=True)]
        leading = contenders((entry.scored for entry in entries), now)
        record = PackRecord(
            pack_id, scope, now, cited, leading, options.min_confidence, request.all_users
        )
        self._packs.record(record, also=also(pack_id))
        if not options.include_provenance:
            for entry in traced:
                entry["provenance"] = []
        return Pack.model_construct(  # checking its hundreds of entries again would show in a read
            pack_id=pack_id,
            entries=traced,
            budget=budget,
            prompt=prompt.render(entry.item for entry in entries) if options.render else None,
            control_group=request.in_control_group,
            degraded=selection.missing,
        )

    def _selected(self, found: Candidates, request: PackRequest, steering: Steering) -> Selection:
        from engrain_core.recall.ranking.artifacts import pack_artifacts
        from engrain_core.recall.ranking.authority import with_authority
        from engrain_core.recall.ranking.offers import pack_memories
        from engrain_core.recall.ranking.playbooks import without_repeats

        least, now = (request.options or PackOptions()).min_confidence, found.query.now
        unfiltered, found = found, _followable(found, request.tools)
        kinds, is_held = _kinds_shown(request), holder(request.conversation or ())
        unasked = STATEMENT_KINDS.difference(kinds)
        ranked = pack_memories(found, self._settings, self._reranker, is_held, unasked)
        memories = [m for m in steered(ranked, steering.weights, now) if m.confidence >= least]
        artifacts = list(steered(pack_artifacts(found, steering, least), steering.weights, now))
        memories = without_repeats(found.query.text, memories, artifacts)
        artifacts, memories = with_authority(found, artifacts, memories, kinds, steering.fading)
        memories = beside_choices(memories, artifacts)
        # Earlier runs of a procedure that the agent cannot follow help it no more than that does.
        if has_procedure(artifacts) or (
            found is not unfiltered and has_procedure(pack_artifacts(unfiltered, steering, least))
        ):
            memories = beside_a_procedure(found.query, memories)
        memories, artifacts = with_sources(found, memories), with_sources(found, artifacts)
        return Selection(found.query, found.corpus, steering, memories, artifacts, found.missing)

    def _standing_memories(
        self, scope: Scope, question: Question, kinds: Sequence[str], budget: int | None
    ) -> list[Scored]:
        memories = self._standing(scope, question.query, budget or 0) if kinds else ()
        documents: list[Document] = []
        for memory in (each for each in memories if each.kind in kinds):
            if memory.standing:
                # The profile holds whatever labels are asked for. Search finds a long one's rest.
                if not (question.only_agent and memory.heard_by) or scope.agent in memory.heard_by:
                    documents += unsearched_documents(memory)[:1]
            elif set(question.labels) <= set(memory.labels):
                documents += unsearched_documents(memory)
        return [Scored(d, 1.0, d.confidence, is_standing=True) for d in documents]

    def _to_dos(self, scope: Scope, request: PackRequest) -> list[Scored]:
        """All that are open, which no search could promise."""
        if "intention" not in _kinds_shown(request) or request.all_users:
            return []
        least = (request.options or PackOptions()).min_confidence
        return [
            Scored(document, 1.0, document.confidence)
            for memory in self._intentions(scope)
            if memory.confidence >= least
            and set(request.labels) <= set(memory.labels)
            and (not request.only_agent or scope.agent in memory.heard_by)
            for document in unsearched_documents(memory)
        ]


def _followable(found: Candidates, tools: Sequence[str] | None) -> Candidates:
    usable = [d for d in found.artifacts if can_follow(artifact_from(d.details, d.text), tools)]
    return found if len(usable) == len(found.artifacts) else replace(found, artifacts=usable)


def _without_lessons(found: Sequence[Scored]) -> list[Scored]:
    """A user's standing wishes hold in a control group too."""
    return [each for each in found if each.is_standing or each.document.kind not in LESSON_KINDS]


def _needs_no_search(request: PackRequest) -> bool:
    return not request.subject and is_small_talk(request.query)


def _kinds_shown(request: PackRequest) -> list[str]:
    sections = (request.options or PackOptions()).sections
    return [name for name, kind in KINDS.items() if not sections or kind.section in sections]


def _wanted(request: PackRequest) -> CandidateRequest:
    options, kinds = request.options or PackOptions(), _kinds_shown(request)
    if not ARTIFACT_KINDS.keys().isdisjoint(kinds):
        kinds += [kind for kind in KINDS_WITH_AUTHORITY if kind not in kinds]
    if EXPERIENCE in kinds:
        kinds += sorted(STATEMENT_KINDS.difference(kinds))
    return CandidateRequest(
        kinds,
        min(_MOST_DEPTH, max(_LEAST_DEPTH, options.max_tokens // _TOKENS_PER_DEPTH)),
        subject=request.subject,
    )


def _hit(scored: Scored) -> Hit:
    document = scored.document
    return Hit(
        id=memory_id(document),
        kind=document.kind,
        type=KINDS[document.kind].type,
        content=scored.content,
        score=scored.score,
        timestamp=_time_said(document),
        speaker=document.speaker or None,
        source_event_ids=[] if scored.artifact else source_events(document),
        explain=scored.explanation,
    )


def _time_said(document: Document) -> datetime:
    offset = timedelta(seconds=document.utc_offset)
    local = _EPOCH + timedelta(seconds=min(document.time + document.utc_offset, _LAST_TIME))
    return local.replace(tzinfo=timezone(offset))


def _within(hits: Sequence[Hit], max_tokens: int, terms: Set[int]) -> list[Hit]:
    """The hits that fit. The best is cut down rather than left out."""
    kept: list[Hit] = []
    for hit in hits:
        if not kept:
            hit.content = excerpt(hit.content, terms, max_tokens)
        if (tokens := estimate_tokens(hit.content)) <= max_tokens:
            kept.append(hit)
            max_tokens -= tokens
    return kept


def _cited(entry: Entry, traced: PackEntry, unfilled: dict[str, str], pack_id: str) -> PackedEntry:
    text = unfilled.get(entry.scored.document.id, entry.scored.content)
    recipe = recipe_of(entry, traced["content"], text, pack_id)
    return PackedEntry(entry.section, [s["sourceId"] for s in traced["provenance"]], recipe)


def _traced(entry: Entry, content: str) -> PackEntry:
    scored = entry.scored
    sources: list[Source]
    if artifact := scored.artifact:
        sources = [
            {
                "sourceType": "artifact",
                "sourceId": artifact.id,
                "artifactType": artifact.type,
                "evidenceCount": artifact.evidence_count,
            }
        ]
        for other in artifact.also:
            sources.append(
                {"sourceType": "artifact", "sourceId": other, "artifactType": artifact.type}
            )
    else:
        sources = [{"sourceType": "memory", "sourceId": memory_id(scored.document)}]
        for event_id in source_events(scored.document):
            sources.append({"sourceType": "event", "sourceId": event_id})
    confidence = round(scored.confidence, 4)
    traced: PackEntry = {
        "section": entry.section,
        "content": content,
        "confidence": confidence,
        "provenance": sources,
    }
    if entry.day:
        traced["day"] = entry.day
    if entry.is_wish:
        traced["instruction"] = True
    return traced
