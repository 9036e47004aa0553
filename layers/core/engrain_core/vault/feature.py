"""Takes secrets out of what is stored, and keeps them encrypted."""

from dataclasses import dataclass
from datetime import timedelta

from engrain_core.access.feature import AccessFeature
from engrain_core.access.models import Namespace
from engrain_core.access.store import AccessStore
from engrain_core.foundation.scope import Scope
from engrain_core.runtime.feature import Context, Erase, Feature
from engrain_core.runtime.jobs.service import Job
from engrain_core.vault.archiving import ArchiveJob
from engrain_core.vault.contacts import Contacts
from engrain_core.vault.deposits import Deposits
from engrain_core.vault.erasure import VaultErasure
from engrain_core.vault.fingerprints import Fingerprints
from engrain_core.vault.items import Items
from engrain_core.vault.job import JOB, VaultJob
from engrain_core.vault.policy_checks import VaultResources
from engrain_core.vault.queries import Queries
from engrain_core.vault.redactor import Redactor, require_no_credential
from engrain_core.vault.restoring import Restore, TextRestorer
from engrain_core.vault.reviews import Reviews
from engrain_core.vault.rotation import Rotations
from engrain_core.vault.routes import item_routes, review_routes, vault_routes
from engrain_core.vault.search import VaultSearch
from engrain_core.vault.settings import VaultSettings
from engrain_core.vault.store import VaultStore
from engrain_core.vault.uses import ItemUses
from engrain_core.vault.values import Values
from engrain_core.vault.vaults import Vaults

_PARTITIONS = """
    {org}/vaults  {org}/vault/*  {org}/secret/*  {org}/secret-holders/*  {org}/secret-reviews
    {org}/{ns}/secret-lists/*  {org}/{ns}/secret-uses/*  {org}/vault-hash-key  {org}/vault-rotation
    backlog/vault-tenants/*  backlog/vault-work/*
"""


@dataclass(frozen=True, kw_only=True)
class VaultFeature(Feature):
    redactor: Redactor
    queries: Queries
    contacts: Contacts
    # What puts the text of a rejected finding back into a feature's records, and out again.
    restorers: list[Restore]


def build_vault(context: Context, settings: VaultSettings, access: AccessFeature) -> VaultFeature:
    table, keys, clock = context.ports.table, context.ports.keys, context.ports.clock

    def keeps_contacts(scope: Scope) -> bool:
        found = AccessStore(table).get(Namespace, scope.organization, scope.namespace)
        return found is not None and found.keep_contact_details

    store, values, hashes = VaultStore(table), Values(table, keys), Fingerprints(table, keys, clock)
    uses, vaults = ItemUses(table, store), Vaults(table, store, clock)
    deposits = Deposits(table, store, values, hashes, access.outbox, clock)
    redactor = Redactor(table, deposits, uses, hashes, keeps_contacts, clock)
    queries = Queries(store, hashes, keeps_contacts)
    items = Items(table, store, vaults, values, uses, clock, settings)
    rotations = Rotations(table, keys, store, values, hashes, clock)
    restorers: list[Restore] = []
    restorer = TextRestorer(table, store, values, restorers)
    job = VaultJob(table, uses, restorer, rotations, clock)
    archiving, erasure = ArchiveJob(table, store, clock, settings), VaultErasure(table, store, uses)

    resources = VaultResources(store, access.resources, clock)
    access.resources.by_kind["vault"] = resources.named
    access.vault_checks.append(resources.checks)
    access.on_storing_ids.append(require_no_credential)
    return VaultFeature(
        routes=[
            vault_routes(vaults, rotations, job).under("vault"),
            item_routes(items, VaultSearch(store, queries)).under("vault"),
            review_routes(Reviews(store, job, clock)).under("secret_detection"),
        ],
        jobs={
            JOB: Job(job.run, job.tenants, timedelta(minutes=1)),
            "archive": Job(archiving.run, archiving.tenants, timedelta(hours=1)),
        },
        partitions=_PARTITIONS.split(),
        erase=Erase(
            events=[redactor.release],
            owner=[erasure.erase_owner],
            organization=[erasure.erase_organization],
            absent_events=[redactor.release],
        ),
        redactor=redactor,
        queries=queries,
        contacts=Contacts(store, values),
        restorers=restorers,
    )
