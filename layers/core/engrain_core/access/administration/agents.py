"""Agents: identities with keys of their own, whose events carry their id."""

from engrain_core.access import store
from engrain_core.access.administration.guards import require_in_teams, require_not_above
from engrain_core.access.administration.records import ORGANIZATION, Records, RemovedRecord, changed
from engrain_core.access.call import Call
from engrain_core.access.changes import keep_governed
from engrain_core.access.models import Agent, Team
from engrain_core.access.permissions import Permission, Role, TeamRole
from engrain_core.foundation.errors import ForbiddenError
from engrain_core.foundation.ids import new_id
from engrain_core.foundation.models import Input, Model, Name
from engrain_core.foundation.paging import PageQuery, Pagination
from engrain_core.runtime.web.routes import Routes


class NewAgent(Input):
    name: Name
    role: Role = Role.DEVELOPER
    team_id: Name | None = None


class AgentPatch(Input):
    name: Name | None = None
    role: Role | None = None


class AgentPage(Model):
    agents: list[Agent]
    pagination: Pagination


def routes(records: Records) -> Routes:
    routes, path = Routes("Agents"), f"{ORGANIZATION}/agents"

    @routes.post(path, needs=Permission.AGENT_CREATE)
    def create_agent(call: Call, body: NewAgent) -> Agent:
        """Register an agent. POST /v1/api-keys with its `agentId` gives it a key."""
        with records.change(call) as writes:
            agent = Agent(
                id=new_id("agt"), name=body.name, role=body.role, created_at=records.now()
            )
            if body.team_id:
                agent.teams[records.find(Team, call, body.team_id).id] = TeamRole.AGENT
            _require_control(call, agent)
            _require_no_gain(records, call, agent)
            call.audit.about("agent", agent.id, role=agent.role)
            writes.append(store.put(call.organization, agent))
            return agent

    @routes.get(path, needs=Permission.AGENT_READ)
    def list_agents(call: Call, query: PageQuery) -> AgentPage:
        """List the registered agents."""
        page, pagination = records.page(Agent, call, query)
        return AgentPage(agents=page, pagination=pagination)

    @routes.patch(f"{path}/<agent_id>", needs=Permission.AGENT_UPDATE)
    def update_agent(call: Call, agent_id: str, body: AgentPatch) -> Agent:
        """Change an agent's name or role."""
        with records.change(call) as writes:
            before = records.find(Agent, call, agent_id)
            agent = changed(call, before, body)
            _require_control(call, before, agent)
            if agent.name != before.name:
                _require_no_gain(records, call, agent)
                by_name = f"agent:{before.name}"
                writes += keep_governed(records.table, call.organization, by_name, agent.id)
            call.audit.add(role=agent.role, roleBefore=before.role)
            writes.append(store.put(call.organization, agent))
            return agent

    @routes.delete(f"{path}/<agent_id>", needs=Permission.AGENT_DELETE)
    def delete_agent(call: Call, agent_id: str) -> RemovedRecord:
        """Delete an agent. Its keys stop working at once, and its events stay."""
        with records.change(call) as writes:
            agent = records.find(Agent, call, agent_id)
            _require_control(call, agent)
            writes += records.removal(call, agent)
            return RemovedRecord(id=agent.id)

    return routes


def _require_control(call: Call, *agents: Agent) -> None:
    for agent in agents:
        require_not_above(call, agent.role)
        require_in_teams(call, agent)


def _require_no_gain(records: Records, call: Call, agent: Agent) -> None:
    """Policies can allow an agent by name, so naming one must not grant what the caller lacks."""
    if Permission.POLICY_UPDATE in call.actor.permissions:
        return
    for policy in records.store.policies(call.organization):
        if policy.effect == "allow" and policy.resource == f"agent:{agent.name}":
            raise ForbiddenError(f"name: the policy {policy.id} allows it, so an admin gives it.")
