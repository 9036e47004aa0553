"""Editing policies, and explaining what they decide. No policy governs these routes themselves."""

from typing import Annotated, Literal

from pydantic import Field

from engrain_core.access import store
from engrain_core.access.administration.explaining import AccessExplainer, ExplainRequest
from engrain_core.access.administration.records import ORGANIZATION, Records, RemovedRecord, changed
from engrain_core.access.administration.resources import Resources
from engrain_core.access.call import Call
from engrain_core.access.decisions import AccessDecision
from engrain_core.access.permissions import Permission
from engrain_core.access.policies import Action, Conditions, Effect, Policy, Resource
from engrain_core.foundation.errors import InvalidInputError, NotFoundError
from engrain_core.foundation.ids import new_id
from engrain_core.foundation.models import Input, Model, Name
from engrain_core.foundation.paging import PageQuery, Pagination, page_of
from engrain_core.runtime.web.routes import Routes
from engrain_core.storage.table import Put

# Every request reads and tries them all.
MOST_POLICIES = 100
_MOST_BYTES = 100_000

Priority = Annotated[int, Field(ge=-1_000_000, le=1_000_000, strict=True)]


class NewPolicy(Input):
    name: Name
    effect: Effect
    resource: Resource
    action: Action | Literal["*"]
    conditions: Conditions = Field(default_factory=Conditions)
    priority: Priority = 0


class PolicyPatch(Input):
    name: Name | None = None
    effect: Effect | None = None
    resource: Resource | None = None
    action: Action | Literal["*"] | None = None
    conditions: Conditions | None = None
    priority: Priority | None = None


class PolicyPage(Model):
    policies: list[Policy] = Field(description="In the order in which they are tried.")
    pagination: Pagination


class AccessPolicies:
    def __init__(self, records: Records, resources: Resources) -> None:
        self._records = records
        self._resources = resources

    def create(self, call: Call, new: NewPolicy) -> Policy:
        policy = Policy(**dict(new), id=new_id("pol"), created_at=self._records.now())
        policy.resource = self._resources.checked(call, new.resource)
        policy.conditions = self._resources.with_ids(call, new.conditions, Conditions())
        with self._records.change(call) as writes:
            writes.append(self._save(call, policy, self._records.store.policies(call.organization)))
        return policy

    def update(self, call: Call, policy_id: str, patch: PolicyPatch) -> Policy:
        with self._records.change(call) as writes:
            before, others = self._take(call, policy_id)
            policy = changed(call, before, patch)
            # What stays is not checked again: it may name what has gone since.
            if policy.resource != before.resource:
                policy.resource = self._resources.checked(call, policy.resource)
                policy.renamed_ids = []
            if policy.conditions != before.conditions:
                policy.conditions = self._resources.with_ids(
                    call, policy.conditions, before.conditions
                )
            writes.append(self._save(call, policy, others))
        return policy

    def delete(self, call: Call, policy_id: str) -> RemovedRecord:
        with self._records.change(call) as writes:
            policy, others = self._take(call, policy_id)
            organization, now = call.organization, self._records.now()
            writes.append(store.put_policies(organization, others))
            writes.append(
                store.put_former_name(organization, "policy", policy.id, policy.name, now)
            )
        return RemovedRecord(id=policy_id)

    def page(self, call: Call, query: PageQuery) -> PolicyPage:
        policies = self._records.store.policies(call.organization)
        ids = [policy.id for policy in policies]
        if query.position and query.position not in ids:
            raise InvalidInputError.of("cursor", "its policy has been deleted, so start again")
        ahead = policies[ids.index(query.position) + 1 :] if query.position else policies
        page, pagination = page_of(ahead, query, lambda policy: policy.id)
        return PolicyPage(policies=page, pagination=pagination)

    def _take(self, call: Call, policy_id: str) -> tuple[Policy, list[Policy]]:
        policies = {policy.id: policy for policy in self._records.store.policies(call.organization)}
        if policy_id not in policies:
            raise NotFoundError("There is no policy with this id.")
        return policies.pop(policy_id), list(policies.values())

    def _save(self, call: Call, policy: Policy, others: list[Policy]) -> Put:
        if policy.conditions.sensitivities and policy.kind in ("vault", "agent"):
            raise InvalidInputError.of("conditions.sensitivities", "holds only for a namespace")
        put = store.put_policies(call.organization, [*others, policy])
        if len(others) >= MOST_POLICIES or len(put.body) > _MOST_BYTES:
            limit = f"{MOST_POLICIES} policies, of {_MOST_BYTES:,} bytes together"
            raise InvalidInputError(f"An organization has at most {limit}.")
        call.audit.about("policy", policy.id, effect=policy.effect, priority=policy.priority)
        return put


def routes(records: Records, resources: Resources, explainer: AccessExplainer) -> Routes:
    routes, policies, path = (
        Routes("Policies"),
        AccessPolicies(records, resources),
        f"{ORGANIZATION}/policies",
    )

    @routes.post(path, needs=Permission.POLICY_CREATE)
    def create_policy(call: Call, body: NewPolicy) -> Policy:
        """Add a policy."""
        return policies.create(call, body)

    @routes.get(path, needs=Permission.POLICY_READ)
    def list_policies(call: Call, query: PageQuery) -> PolicyPage:
        """List the policies."""
        return policies.page(call, query)

    @routes.patch(f"{path}/<policy_id>", needs=Permission.POLICY_UPDATE)
    def update_policy(call: Call, policy_id: str, body: PolicyPatch) -> Policy:
        """Change a policy."""
        return policies.update(call, policy_id, body)

    @routes.delete(f"{path}/<policy_id>", needs=Permission.POLICY_UPDATE)
    def delete_policy(call: Call, policy_id: str) -> RemovedRecord:
        """Delete a policy."""
        return policies.delete(call, policy_id)

    @routes.post(f"{path}/explain", needs=Permission.POLICY_READ)
    def explain_access(call: Call, body: ExplainRequest) -> AccessDecision:
        """Say whether an action would be allowed, and what decides it."""
        return explainer.explain(call, body)

    return routes
