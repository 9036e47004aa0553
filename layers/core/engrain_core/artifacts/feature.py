"""Compiles sessions into procedures, playbooks and other artifacts, and profiles behaviour."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from engrain_core.access.feature import AccessFeature
from engrain_core.artifacts.behavior.routes import routes as behavior_routes
from engrain_core.artifacts.behavior.sessions import routes as session_routes
from engrain_core.artifacts.behavior.store import ProfileStore
from engrain_core.artifacts.compiler.parameters import Parameters
from engrain_core.artifacts.compiler.service import Compiler
from engrain_core.artifacts.export import ArtifactSections
from engrain_core.artifacts.former_texts import FormerTexts
from engrain_core.artifacts.learning.routes import routes as learning_routes
from engrain_core.artifacts.learning.service import Learning
from engrain_core.artifacts.learning.settings import LearningSettings
from engrain_core.artifacts.reading import ArtifactReader
from engrain_core.artifacts.recency import USUAL_FADING, RecencyDecay
from engrain_core.artifacts.routes import routes
from engrain_core.artifacts.service import Artifacts
from engrain_core.artifacts.templates import Templates
from engrain_core.artifacts.withheld import WithheldArtifacts
from engrain_core.events.feature import EventsFeature
from engrain_core.runtime.feature import Context, Erase, Feature
from engrain_core.runtime.jobs.service import Job

_PARTITIONS = """
    {org}/artifacts  {org}/pattern/*  {org}/artifact-controls  {org}/artifact-use
    {org}/{ns}/digest/*  {org}/{ns}/topic/*  {org}/pieces/*  {org}/compiled-for  {org}/learning
    {org}/profiles  {org}/former-texts
    backlog/stale-topics/*  backlog/recompiles/*  backlog/withheld/*
"""


@dataclass
class ArtifactTuning:
    """An organization's values. Adaptation replaces these defaults with what it has learned."""

    parameters: Callable[[str], Parameters] = lambda organization: Parameters()
    fading: Callable[[str], RecencyDecay] = lambda organization: USUAL_FADING


@dataclass(frozen=True, kw_only=True)
class ArtifactsFeature(Feature):
    service: Artifacts
    reader: ArtifactReader
    learning: Learning
    templates: Templates
    tuning: ArtifactTuning


def build_artifacts(
    context: Context, settings: LearningSettings, access: AccessFeature, events: EventsFeature
) -> ArtifactsFeature:
    table, clock, indexer = context.ports.table, context.ports.clock, events.indexer
    profiles, withheld, tuning = ProfileStore(table), WithheldArtifacts(table), ArtifactTuning()
    compiler = Compiler(
        table,
        events.store,
        indexer,
        clock,
        lambda organization: tuning.parameters(organization),
        [profiles.record],
        access.audiences,
        access.outbox,
    )
    former_texts = FormerTexts(table)
    reader = ArtifactReader(table, events.store, compiler.audience.check)
    service = Artifacts(
        table, reader, indexer, access.outbox, clock, lambda org: tuning.fading(org)
    )
    learning = Learning(context, events.rebuild, events.eraser, compiler, access.outbox)

    access.on_audience_declared.append(learning.follow_audience)
    return ArtifactsFeature(
        routes=[
            learning_routes(learning, table, events.store),
            routes(service),
            behavior_routes(profiles),
            session_routes(profiles),
        ],
        jobs={
            "compile": Job(
                learning.run,
                learning.tenants,
                timedelta(minutes=1),
                local_seconds=settings.compile_interval_seconds,
                on_request=learning.run_now,
            )
        },
        partitions=_PARTITIONS.split(),
        erase=Erase(
            events=[profiles.erase_events],
            owner=[service.erase_owner, former_texts.erase_owner],
            organization=[
                compiler.erase_organization,
                profiles.erase_organization,
                learning.erase_organization,
                former_texts.erase_organization,
            ],
            ordered=[withheld.ordered],
            carried_out=[withheld.deleted],
            recheck={"art": service.index},
        ),
        sections=ArtifactSections(table, service, reader, indexer, access.outbox, clock).sections,
        begin_rebuild=lambda organization, _: compiler.begin_full(organization),
        service=service,
        reader=reader,
        learning=learning,
        templates=Templates(events.store, profiles, clock, context.request_seconds),
        tuning=tuning,
    )
