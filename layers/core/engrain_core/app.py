"""Lists the features, and puts them on a back end."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cache, partial

from engrain_core.access.answering import answer
from engrain_core.access.feature import build_access
from engrain_core.access.listing_table import ListingTable
from engrain_core.access.service import Access
from engrain_core.access.sign_ins import SignIns
from engrain_core.artifacts.feature import build_artifacts
from engrain_core.events.feature import build_events
from engrain_core.events.ingest import Ingest
from engrain_core.events.lost_index import reindex_everyone, reindex_if_lost
from engrain_core.goals.feature import build_goals
from engrain_core.memories.feature import build_memories
from engrain_core.processors.feature import build_processors
from engrain_core.recall.feature import build_recall
from engrain_core.retention.feature import build_retention
from engrain_core.runtime.feature import Context, Features
from engrain_core.runtime.jobs.service import Jobs
from engrain_core.runtime.web.api import Api, Handler
from engrain_core.settings import Settings
from engrain_core.storage.adapters.language.fallback import FallbackModel
from engrain_core.storage.embedder import Embedder
from engrain_core.storage.language_model import LanguageModel
from engrain_core.storage.network import Bus
from engrain_core.storage.ports import Ports
from engrain_core.transfer.feature import build_transfer
from engrain_core.vault.feature import build_vault


@dataclass(frozen=True)
class Services:
    """What a Lambda handler or the embedded server calls."""

    features: Features
    api: Api
    jobs: Jobs
    access: Access
    sign_ins: SignIns
    ingest: Ingest


def build(ports: Ports, settings: Settings) -> Services:
    ports = replace(ports, table=ListingTable(ports.table), bus=_bus(settings))
    context = Context(ports, _language_model(settings), settings.learn_request_seconds)
    features = context.features
    features += [
        access := build_access(context, settings),
        vault := build_vault(context, settings, access),
        events := build_events(context, settings, access, vault),
        memories := build_memories(context, settings, access, vault, events),
        artifacts := build_artifacts(context, settings, access, events),
        recall := build_recall(context, settings, access, vault, events, memories, artifacts),
        build_goals(context, settings, vault, memories, recall),
        build_processors(context, memories),
        build_retention(context, events, memories, artifacts, recall),
        build_transfer(context, vault, events, artifacts, recall),
    ]
    dashboard = _dashboard(features, access.sign_ins)
    with_a_key = partial(
        answer, access.service.authenticate, reading_ahead=ports.table.reading_ahead
    )
    api = Api(features.routes, with_a_key, dashboard, settings.allowed_origins)
    jobs = Jobs(ports.table, ports.queue, features.jobs, ports.clock)
    return Services(features, api, jobs, access.service, access.sign_ins, events.ingest)


# Each adapter, and the dashboard, is imported where it is chosen: the rest would slow a cold start.


def embedded(
    settings: Settings, *, tidy_first: bool = False
) -> AbstractContextManager[tuple[Ports, Callable[[], None]]]:
    """The back end in the data folder, and its housekeeping."""
    from engrain_core.storage.adapters.embedded.folder import open_folder

    folder = settings.data_dir.expanduser()
    return open_folder(folder, settings, reindex_everyone, tidy_first=tidy_first)


def services_on_aws(loaded: Embedder | None = None) -> Services:
    """The services, as a Lambda function's environment describes them."""
    from engrain_core.storage.adapters.aws.backend import connect_to_stack

    settings = Settings()
    relabel = partial(reindex_everyone, is_lost=False)
    ports = connect_to_stack(settings, reindex_if_lost, relabel)
    return build(replace(ports, embedder=loaded or ports.embedder), settings)


def _bus(settings: Settings) -> Bus | None:
    if not settings.event_bus:
        return None
    from engrain_core.storage.adapters.aws.event_bus import EventBridgeBus

    return EventBridgeBus(settings.event_bus)


def _language_model(settings: Settings) -> LanguageModel | None:
    """None unless one is configured. Nothing is contacted until it is asked."""
    names, address = settings.llm_model_names, settings.llm_base_url
    if settings.llm_provider == "bedrock":
        from engrain_core.storage.adapters.aws.converse import ConverseModel

        return FallbackModel([ConverseModel(name, address) for name in names])
    if settings.llm_provider == "openai" and address:
        from engrain_core.storage.adapters.language.openai import OpenAiModel

        key = settings.llm_api_key.get_secret_value() if settings.llm_api_key else None
        return FallbackModel([OpenAiModel(address, name, key) for name in names])
    return None


def _dashboard(features: Features, sign_ins: SignIns) -> Handler:
    @cache
    def site() -> Handler:
        from engrain_core.dashboard.site import Site

        return Site(Api(features.routes, partial(answer, sign_ins.authenticate)), sign_ins).handle

    return lambda event: site()(event)
