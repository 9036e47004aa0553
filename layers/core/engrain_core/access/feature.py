"""Organizations, keys, namespaces and policies, with their audit log and usage."""

from dataclasses import dataclass
from datetime import timedelta

from engrain_core.access.administration import (
    agents,
    former_names,
    jobs,
    keys,
    members,
    namespaces,
    organizations,
    policies,
    teams,
)
from engrain_core.access.administration.explaining import AccessExplainer, VaultChecks
from engrain_core.access.administration.records import Records
from engrain_core.access.administration.resources import Resources
from engrain_core.access.audiences import Audiences
from engrain_core.access.audit.routes import routes as audit_routes
from engrain_core.access.audit.seals import Seals
from engrain_core.access.audit.service import AuditLog
from engrain_core.access.service import Access
from engrain_core.access.settings import AccessSettings
from engrain_core.access.sign_ins import SignIns
from engrain_core.access.store import AccessStore
from engrain_core.access.usage.routes import routes as usage_routes
from engrain_core.access.usage.service import UsageReports
from engrain_core.access.usage.store import UsageStore
from engrain_core.access.webhooks.job import WebhookJob
from engrain_core.access.webhooks.outbox import WebhookOutbox
from engrain_core.access.webhooks.routes import routes as webhook_routes
from engrain_core.access.webhooks.sender import WebhookSender
from engrain_core.access.webhooks.store import WebhookStore
from engrain_core.foundation.models import ScopeFields
from engrain_core.foundation.scope import Scope
from engrain_core.runtime.feature import Context, Erase, Feature, Listeners
from engrain_core.runtime.jobs.service import Job

# The last line is what running an organization's jobs stores.
_PARTITIONS = """
    organizations  deployment  secret/*  sign_in/*  ticket/*  {org}/former-names
    {org}/keys  {org}/members  {org}/agents  {org}/teams  {org}/namespaces  {org}/policies
    {org}/secret-hashes  {org}/named-users  {org}/users/*  {org}/usage/*  {org}/rates
    {org}/audit/*  {org}/audit-seals  backlog/unsealed/*  {org}/webhooks  backlog/webhooks/*
    {org}/era  {org}/lease/*  {org}/job-runs  {org}/set-aside  backlog/loose-ends/*
"""


@dataclass(frozen=True, kw_only=True)
class AccessFeature(Feature):
    service: Access
    sign_ins: SignIns
    audiences: Audiences
    usage: UsageStore
    outbox: WebhookOutbox
    resources: Resources
    vault_checks: list[VaultChecks]
    # Gets the ids that a request is about to store, and raises to refuse them.
    on_storing_ids: Listeners[[ScopeFields]]
    on_audience_declared: Listeners[[Scope]]


def build_access(context: Context, settings: AccessSettings) -> AccessFeature:
    ports, table, clock = context.ports, context.ports.table, context.ports.clock
    on_storing_ids, on_audience_declared = Listeners[[ScopeFields]](), Listeners[[Scope]]()
    audiences, usage, records = Audiences(table), UsageStore(table, clock), Records(table, clock)
    service = Access(table, audiences, on_storing_ids, clock, settings)
    seals = Seals(table, ports.blobs, ports.keys, usage, clock)
    resources = Resources(records)
    explainer = AccessExplainer(records, resources)
    sender = WebhookSender(ports, settings.webhook_allowed_networks)
    webhooks = WebhookJob(ports, sender)
    return AccessFeature(
        routes=[
            organizations.routes(records, settings),
            # In every plan: whatever the plan, a key must be revocable.
            keys.routes(keys.ApiKeys(records, settings.token_issuers)),
            members.routes(records).under("roles"),
            teams.routes(records).under("roles"),
            agents.routes(records).under("roles"),
            namespaces.routes(records, on_audience_declared).under("namespaces"),
            policies.routes(records, resources, explainer).under("policies"),
            former_names.routes(records),
            jobs.routes(context),
            audit_routes(AuditLog(table), seals).under("audit"),
            usage_routes(UsageReports(usage, clock)),
            webhook_routes(records, sender),
        ],
        jobs={
            "seal": Job(seals.run, seals.tenants, timedelta(minutes=1)),
            "webhooks": Job(webhooks.run, webhooks.tenants, timedelta(minutes=1)),
        },
        partitions=_PARTITIONS.split(),
        erase=Erase(
            organization=[
                WebhookStore(table).erase_organization,
                AccessStore(table).erase_organization,
            ]
        ),
        service=service,
        sign_ins=SignIns(table, service, clock),
        audiences=audiences,
        usage=usage,
        outbox=WebhookOutbox(table, clock, has_bus=ports.bus is not None),
        resources=resources,
        vault_checks=explainer.vault_checks,
        on_storing_ids=on_storing_ids,
        on_audience_declared=on_audience_declared,
    )
