"""Stored memories: made from statements or written directly, consolidated, and forgotten."""

from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from engrain_core.access.feature import AccessFeature
from engrain_core.events.feature import EventsFeature
from engrain_core.events.unindexed import Unindexed
from engrain_core.foundation.scope import Scope
from engrain_core.memories.changes import Changes
from engrain_core.memories.consolidation.chunks import Chunks
from engrain_core.memories.consolidation.intake import Intake
from engrain_core.memories.consolidation.job import Consolidation
from engrain_core.memories.consolidation.notes import Notes
from engrain_core.memories.consolidation.policies import ConsolidationPolicies
from engrain_core.memories.consolidation.routes import routes as consolidation_routes
from engrain_core.memories.consolidation.settings import ConsolidationSettings
from engrain_core.memories.documents.routes import routes as document_routes
from engrain_core.memories.documents.service import Documents
from engrain_core.memories.editing import Editor
from engrain_core.memories.erasure import MemoryErasure
from engrain_core.memories.export.findings import StoredFindings
from engrain_core.memories.export.learned import LearnedMemories
from engrain_core.memories.export.stored import StoredMemories, heeded_at_source
from engrain_core.memories.forgetting.executor import CUT, ForgetExecutor
from engrain_core.memories.forgetting.orders import ORDER, ForgetOrders
from engrain_core.memories.forgetting.planner import ForgetPlanner
from engrain_core.memories.forgetting.service import Forgetting
from engrain_core.memories.forgetting.turns import Turns
from engrain_core.memories.forgetting.unfinished import LEFTOVER, UnfinishedDeletions
from engrain_core.memories.listing import Listing
from engrain_core.memories.llm_extraction.job import ModelExtraction
from engrain_core.memories.llm_extraction.reader import ModelReader
from engrain_core.memories.resolver import Resolver
from engrain_core.memories.routes import routes
from engrain_core.memories.service import MemoryService
from engrain_core.memories.store import MemoryStore
from engrain_core.memories.topics import Topics
from engrain_core.memories.visible import VisibleMemories
from engrain_core.memories.work import is_scope_reindexing
from engrain_core.runtime.feature import Context, Erase, Feature, Listeners
from engrain_core.runtime.jobs.service import Job
from engrain_core.vault.feature import VaultFeature

_PARTITIONS = """
    {org}/memory/*  {org}/{ns}/memories/*  {org}/resting-on/*  {org}/memory-owners
    {org}/memory-settings  backlog/consolidation/*  backlog/sessions-with-notes/*
    backlog/expiries/*  backlog/unread-turns/*
"""


@dataclass(frozen=True, kw_only=True)
class MemoriesFeature(Feature):
    service: MemoryService
    store: MemoryStore
    visible: VisibleMemories
    listing: Listing
    changes: Changes
    editor: Editor
    intake: Intake
    unindexed: Unindexed
    # Gets an owner whose memories the job has changed.
    on_consolidated: Listeners[[Scope]]
    # Gets an owner who has had something forgotten, so that copies of their words can go too.
    on_forgotten: Listeners[[Scope]]


def build_memories(
    context: Context,
    settings: ConsolidationSettings,
    access: AccessFeature,
    vault: VaultFeature,
    events: EventsFeature,
) -> MemoriesFeature:
    ports, table, clock = context.ports, context.ports.table, context.ports.clock
    on_consolidated, on_forgotten = Listeners[[Scope]](), Listeners[[Scope]]()
    store, redactor, audiences = MemoryStore(table), vault.redactor, access.audiences
    topics, visible = Topics(table, store), VisibleMemories(table, store, events.store, clock)
    changes = Changes(
        table, store, Resolver(topics, store, ports.embedder), events.indexer, redactor, clock
    )
    editor = Editor(store, topics, changes, redactor, clock)
    listing = Listing(table, visible, events.store, clock)
    intake = Intake(table, store, changes, events.store, ports.embedder, clock)
    unindexed = Unindexed(table, events.store, partial(is_scope_reindexing, table))

    orders = ForgetOrders(table, clock)
    turns = Turns(table, events.store, unindexed, store, ports.index, ports.embedder)
    planner = ForgetPlanner(turns, topics)
    executor = ForgetExecutor(
        orders=orders,
        turns=turns,
        topics=topics,
        changes=changes,
        editor=editor,
        amendments=events.amendments,
        redactor=redactor,
        indexer=events.indexer,
        ingest=events.ingest,
        drop_queries=on_forgotten,
    )
    forgetting = Forgetting(
        turns, planner, executor, editor, listing, intake, audiences, events.eraser.erase_events
    )
    unfinished = UnfinishedDeletions(table, store, topics, planner, orders)

    idle = timedelta(seconds=settings.session_idle_seconds)
    job = Consolidation(
        table=table,
        store=store,
        changes=changes,
        editor=editor,
        events=events.store,
        unindexed=unindexed,
        intake=intake,
        forgetting=forgetting,
        leftovers=unfinished,
        chunks=Chunks(table, store, changes, clock),
        notes=Notes(table, store, editor, events.store, audiences, clock, idle),
        refresh_models=on_consolidated,
        clock=clock,
    )
    model = context.language_model if settings.llm_extraction else None
    reader = ModelReader(model, turns, visible, intake, changes) if model else None
    extraction = ModelExtraction(table, events.store, unindexed, reader, clock)
    erasure = MemoryErasure(table, store, changes)

    access.audiences.stored_users.append(store.users)
    vault.restorers.append(editor.restore)
    events.on_captured.extend([forgetting.heed_now, extraction.listen])
    events.indexer.on_embedded_late.append(intake.judge_again)
    events.on_ingested.extend([intake.listen, orders.listen])
    events.with_restored.append(heeded_at_source)
    return MemoriesFeature(
        routes=[
            consolidation_routes(job, ConsolidationPolicies(table)),
            routes(store, listing, editor, forgetting.edit, forgetting.delete, vault.queries),
            document_routes(
                Documents(store, changes, redactor, clock), listing, editor, vault.queries
            ),
        ],
        jobs={
            "consolidate": Job(job.run, job.tenants, timedelta(minutes=1), before_compiling=True),
            "extract": Job(extraction.run, extraction.tenants, timedelta(minutes=1)),
        },
        partitions=_PARTITIONS.split(),
        writers=store.writers,
        has_content=lambda scope: any(store.owner_scopes(scope.organization, scope.namespace)),
        erase=Erase(
            events=[intake.erase_events, extraction.erase_events],
            owner=[erasure.erase_owner],
            organization=[erasure.erase_organization, extraction.erase_organization],
            counted={"memories": erasure.owned},
            absent_events=[intake.erase_events],
            recheck={
                "mem": changes.sweep,
                "topic": intake.sweep,
                ORDER: executor.retire,
                CUT: executor.refresh_again,
                LEFTOVER: unfinished.sweep,
            },
        ),
        sections=[
            StoredFindings(table, store, events.store, intake, changes).section,
            *StoredMemories(table, store, visible, changes, events.store, intake).sections,
            LearnedMemories(table, store, visible, changes, clock).section,
        ],
        begin_rebuild=job.begin_rebuild,
        rebuild_sessions=intake.lessons.marks_for_rebuild,
        service=MemoryService(store, changes, redactor, clock),
        store=store,
        visible=visible,
        listing=listing,
        changes=changes,
        editor=editor,
        intake=intake,
        unindexed=unindexed,
        on_consolidated=on_consolidated,
        on_forgotten=on_forgotten,
    )
