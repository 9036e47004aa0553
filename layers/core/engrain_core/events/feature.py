"""Stores what agents said and did, indexes it, and erases it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from engrain_core.access.feature import AccessFeature
from engrain_core.access.usage.quota import EventQuota
from engrain_core.events.amendments import Amendments
from engrain_core.events.eraser import Eraser
from engrain_core.events.export import EventSection
from engrain_core.events.ingest import Ingest
from engrain_core.events.models import Event
from engrain_core.events.otlp.routes import routes as otlp_routes
from engrain_core.events.otlp.service import LiveTraces
from engrain_core.events.otlp.store import HeldTraces
from engrain_core.events.rebuild import Rebuild, is_any_tenant_reindexing
from engrain_core.events.rescanning import Rescanner
from engrain_core.events.routes import routes
from engrain_core.events.search.indexer import Indexer
from engrain_core.events.service import Capture
from engrain_core.events.settings import CaptureSettings
from engrain_core.events.store import EventStore
from engrain_core.events.timeline import Timeline
from engrain_core.runtime.feature import Context, Erase, Feature, Listeners
from engrain_core.runtime.health.routes import routes as health_routes
from engrain_core.runtime.health.service import Health
from engrain_core.runtime.jobs.service import Job
from engrain_core.storage.table import Put
from engrain_core.vault.feature import VaultFeature

_PARTITIONS = """
    {org}/event/*  {org}/claim/*  {org}/{ns}/session/*  {org}/{ns}/timeline/*  {org}/sessions/*
    {org}/tombstones  {org}/erased  health
    backlog/inbox/*  backlog/stale-sessions/*  backlog/rebuilds/*  backlog/erasures/*
    backlog/traces/*  backlog/taken-back/*
"""


@dataclass(frozen=True, kw_only=True)
class EventsFeature(Feature):
    store: EventStore
    timeline: Timeline
    capture: Capture
    ingest: Ingest
    indexer: Indexer
    amendments: Amendments
    eraser: Eraser
    rebuild: Rebuild
    # Before capture answers: the new events, and whether their key may change what users share.
    on_captured: Listeners[[Sequence[Event], bool]]
    # One organization's events while they are indexed: at least once, and in any order.
    on_ingested: Listeners[[Sequence[Event]]]
    # Each gives what to store in one transaction with an event that an import restores.
    with_restored: list[Callable[[Event], list[Put]]]


def build_events(
    context: Context, settings: CaptureSettings, access: AccessFeature, vault: VaultFeature
) -> EventsFeature:
    ports, table, clock = context.ports, context.ports.table, context.ports.clock
    on_captured, on_ingested = Listeners[[Sequence[Event], bool]](), Listeners[[Sequence[Event]]]()
    store, indexer = EventStore(table, ports.blobs, clock), Indexer(ports.index, ports.embedder)
    timeline, quota = Timeline(table, store), EventQuota(access.usage, clock)
    capture = Capture(
        table, store, access.usage, quota, vault.redactor, clock, settings, on_captured
    )
    eraser = Eraser(table, store, indexer, context.features, clock)
    ingest = Ingest(table, store, indexer, on_ingested, eraser.remove, clock)
    amendments = Amendments(store, indexer.remove_events)
    rescanner = Rescanner(store, vault.redactor, amendments)
    export = EventSection(table, store, access.usage, quota)
    held = HeldTraces(table, ports.keys, clock)
    traces = LiveTraces(table, held, capture, access.service, clock)
    is_reindexing = partial(is_any_tenant_reindexing, table)

    access.audiences.stored_users.append(store.users)
    vault.restorers.append(amendments.apply)
    return EventsFeature(
        routes=[
            routes(capture, store, timeline),
            otlp_routes(traces),
            health_routes(Health(table, ports.index, is_reindexing, ports.embedder, clock)),
        ],
        jobs={
            # On AWS the table's stream does this as events arrive, and the job picks up the rest.
            # A local server has no stream, but looks at an empty inbox for next to nothing.
            "ingest": Job(
                ingest.run,
                ingest.tenants,
                timedelta(minutes=1),
                local_seconds=0.25,
                before_compiling=True,
            ),
            "traces": Job(traces.close_quiet, held.tenants, timedelta(minutes=5)),
            "embed": Job(
                indexer.fill_embeddings,
                indexer.tenants_missing_embeddings,
                timedelta(minutes=5),
                before_compiling=True,
            ),
            # In lambdas, because on AWS the first use of the index connects to it.
            "migrate": Job(
                lambda organization, deadline: ports.index.migrate(organization, deadline),
                lambda: ports.index.organizations_to_migrate(),
                timedelta(minutes=5),
            ),
        },
        partitions=_PARTITIONS.split(),
        writers=store.writers,
        has_content=store.has_any,
        erase=Erase(
            owner=[traces.erase_owner],
            organization=[held.erase_organization, eraser.erase_organization],
            counted={"events": timeline.owned},
            absent_events=[indexer.remove_events],
        ),
        sections=[export.section],
        store=store,
        timeline=timeline,
        capture=capture,
        ingest=ingest,
        indexer=indexer,
        amendments=amendments,
        eraser=eraser,
        rebuild=Rebuild(table, store, rescanner, ingest, indexer, context.features),
        on_captured=on_captured,
        on_ingested=on_ingested,
        with_restored=export.with_restored,
    )
