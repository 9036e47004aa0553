"""Answers questions with results, packs and reflections, and learns from how they were used."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from engrain_core.access.administration.records import Records
from engrain_core.access.feature import AccessFeature
from engrain_core.artifacts.feature import ArtifactsFeature
from engrain_core.artifacts.reading import ReaderIndex
from engrain_core.events.feature import EventsFeature
from engrain_core.events.search.guarded_index import GuardedIndex
from engrain_core.memories.consolidation.notes import standing
from engrain_core.memories.export.learned import origin_of
from engrain_core.memories.feature import MemoriesFeature
from engrain_core.memories.intentions import open_intentions
from engrain_core.memories.searching import AudienceFilter
from engrain_core.memories.topics import Topics
from engrain_core.recall.adaptation.routes import routes as adaptation_routes
from engrain_core.recall.adaptation.service import Adaptation
from engrain_core.recall.adaptation.store import AdaptationStore
from engrain_core.recall.control_group.routes import routes as control_group_routes
from engrain_core.recall.control_group.service import ControlGroups
from engrain_core.recall.expected_reads import expecting_reads
from engrain_core.recall.export import sections
from engrain_core.recall.lineage.routes import routes as lineage_routes
from engrain_core.recall.lineage.service import Lineage
from engrain_core.recall.packs.retelling import Reteller
from engrain_core.recall.packs.routes import routes as pack_routes
from engrain_core.recall.packs.store import PackStore
from engrain_core.recall.prefetch.cache import PackCache
from engrain_core.recall.prefetch.job import Prefetcher
from engrain_core.recall.prefetch.routes import routes as prefetch_routes
from engrain_core.recall.prefetch.serving import CachedPacks
from engrain_core.recall.reflect.disposition import Dispositions
from engrain_core.recall.reflect.evidence import EvidenceSources
from engrain_core.recall.reflect.mental_models import MentalModels
from engrain_core.recall.reflect.routes import mental_model_routes
from engrain_core.recall.reflect.routes import routes as reflect_routes
from engrain_core.recall.reflect.service import Reflect
from engrain_core.recall.routes import routes
from engrain_core.recall.service import Recall
from engrain_core.recall.settings import RecallSettings
from engrain_core.recall.telemetry.job import TallyJob
from engrain_core.recall.telemetry.routes import routes as telemetry_routes
from engrain_core.recall.telemetry.signals import chunk_signal, pack_signal, record_search
from engrain_core.recall.telemetry.store import JudgmentStore
from engrain_core.recall.telemetry.use import Used, UseFinder
from engrain_core.runtime.feature import Context, Erase, Feature, Listeners
from engrain_core.runtime.jobs.service import Job
from engrain_core.runtime.web.routes import Routes
from engrain_core.vault.feature import VaultFeature

_PARTITIONS = """
    {org}/packs/*  {org}/citations/*  {org}/{ns}/packs-of/*  {org}/judgments  {org}/adaptation
    {org}/prefetch  {org}/prefetch/*  backlog/signals/*  backlog/newly-judged/*  backlog/asked/*
    {org}/control-group
"""


@dataclass(frozen=True, kw_only=True)
class RecallFeature(Feature):
    service: Recall
    groups: ControlGroups
    # POST /recall and POST /synthesize.
    reads: Routes
    on_retrieved: Listeners[[Sequence[Used]]]


def build_recall(
    context: Context,
    settings: RecallSettings,
    access: AccessFeature,
    vault: VaultFeature,
    events: EventsFeature,
    memories: MemoriesFeature,
    artifacts: ArtifactsFeature,
) -> RecallFeature:
    ports, table, clock = context.ports, context.ports.table, context.ports.clock
    packs, tuning = PackStore(table, [chunk_signal, pack_signal]), AdaptationStore(table)
    guarded = GuardedIndex(ports.index, table, memories.visible.outdated)
    service = Recall(
        ReaderIndex(AudienceFilter(guarded, memories.store), artifacts.reader),
        ports.embedder,
        memories.unindexed,
        packs,
        vault.contacts,
        clock,
        settings,
        ports.reranker,
        partial(standing, memories.store, memories.visible),
        tuning.steering,
        partial(open_intentions, memories.store, memories.visible),
    )
    cache = PackCache(table, clock, settings)
    prefetcher = Prefetcher(table, cache, service)
    synthesize = CachedPacks(service, cache, events.store, memories.unindexed).synthesize
    groups = ControlGroups(Records(table, clock))
    reads = routes(
        service,
        synthesize,
        vault.queries,
        partial(record_search, table, clock),
        partial(expecting_reads, table),
        groups,
    )

    on_retrieved = Listeners[[Sequence[Used]]]()
    tally = TallyJob(table, events.store, packs, clock, [on_retrieved])
    adaptation, catch_up = Adaptation(table, tuning, packs, clock), artifacts.learning.catch_up
    lineage = Lineage(
        table,
        events.store,
        packs,
        artifacts.reader,
        memories.store.sources,
        memories.intake.made_from,
        partial(origin_of, memories.store),
    )
    reteller = Reteller(
        artifacts.service,
        memories.listing,
        memories.store,
        Topics(table, memories.store),
        vault.contacts,
        UseFinder(table),
    )
    sources = EvidenceSources(memories.store, service, ports.embedder, clock)
    reflect = Reflect(
        sources, Dispositions(table), context.language_model, settings.reflect_seconds
    )
    models = MentalModels(
        memories.store,
        memories.changes,
        events.store,
        sources,
        vault.redactor,
        access.audiences,
        clock,
    )

    events.indexer.watchers.append(cache)
    events.on_ingested.append(tally.listen)
    memories.on_consolidated.append(models.refresh_all)
    memories.on_forgotten.append(prefetcher.forget)
    artifacts.tuning.parameters, artifacts.tuning.fading = tuning.parameters, tuning.fading
    return RecallFeature(
        routes=[
            reads,
            pack_routes(packs, reteller),
            lineage_routes(lineage, artifacts.service).under("lineage"),
            reflect_routes(reflect, vault.queries, vault.contacts, groups).under("reflection"),
            mental_model_routes(models, memories.listing, memories.visible, memories.editor).under(
                "reflection"
            ),
            adaptation_routes(adaptation),
            control_group_routes(groups),
            prefetch_routes(prefetcher),
            telemetry_routes(JudgmentStore(table)),
        ],
        jobs={
            "tally": Job(tally.run, tally.tenants, timedelta(minutes=1), before_compiling=True),
            "prefetch": Job(
                prefetcher.run,
                prefetcher.tenants,
                timedelta(minutes=1),
                on_request=prefetcher.run_now,
            ),
            # Seldom, because a cycle that changes the compiler's parameters recompiles its tenant.
            "adapt": Job(
                adaptation.run,
                adaptation.tenants,
                timedelta(hours=6),
                # Verdicts that were just captured count too.
                on_request=lambda org, until: (
                    adaptation.cycle(org) if catch_up(org, until) else None
                ),
            ),
        },
        partitions=_PARTITIONS.split(),
        erase=Erase(
            events=[tally.erase_events, prefetcher.erase_events],
            owner=[
                packs.erase_owner,
                tally.erase_owner,
                prefetcher.erase_owner,
                groups.store.erase_owner,
            ],
            organization=[
                packs.erase_organization,
                tally.erase_organization,
                tuning.erase_organization,
                prefetcher.erase_organization,
                groups.store.erase_organization,
            ],
            counted={"packs": packs.owned},
        ),
        sections=sections(table),
        groups=groups,
        service=service,
        reads=reads,
        on_retrieved=on_retrieved,
    )
