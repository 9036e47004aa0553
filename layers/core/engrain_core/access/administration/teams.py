"""Teams: who may use an internal namespace, and where their keys write."""

from pydantic import Field

from engrain_core.access import store
from engrain_core.access.administration.records import ORGANIZATION, Records, RemovedRecord, changed
from engrain_core.access.call import Call
from engrain_core.access.models import Agent, Member, Namespace, Principal, Team
from engrain_core.access.permissions import Permission, TeamRole
from engrain_core.foundation.errors import ConflictError, InvalidInputError, NotFoundError
from engrain_core.foundation.ids import new_id
from engrain_core.foundation.models import Input, Model, Name, ScopeFields
from engrain_core.foundation.paging import PageQuery, Pagination
from engrain_core.runtime.web.routes import Routes
from engrain_core.storage.table import Write


class TeamPatch(Input):
    name: Name | None = None
    namespace: Name | None = Field(None, description="Where the team's keys are at home.")


class NewTeam(TeamPatch):
    name: Name


class Membership(Input):
    id: Name = Field(description="A member's or an agent's.")
    role: TeamRole


class TeamWithMembers(Team):
    members: list[Membership]


class TeamPage(Model):
    teams: list[Team]
    pagination: Pagination


class Teams:
    def __init__(self, records: Records) -> None:
        self._records = records

    def save(self, call: Call, team_id: str | None, patch: TeamPatch) -> Team:
        if patch.namespace:
            home = call.scope(ScopeFields(namespace=patch.namespace), write=True).namespace
            patch = patch.model_copy(update={"namespace": home})
        with self._records.change(call) as writes:
            blank = Team(id=new_id("team"), name="", created_at=self._records.now())
            before = self._records.find(Team, call, team_id) if team_id else blank
            team = changed(call, before, patch, clearable="namespace")
            call.audit.about("team", team.id)
            writes.append(store.put(call.organization, team))
            if patch.namespace:
                writes += self._adopt(call, team, patch.namespace, before.namespace)
            return team

    def get(self, call: Call, team_id: str) -> TeamWithMembers:
        team = self._records.find(Team, call, team_id)
        members = [Membership(id=p.id, role=p.teams[team.id]) for p in self._members(call, team)]
        return TeamWithMembers(**dict(team), members=members)

    def delete(self, call: Call, team_id: str) -> RemovedRecord:
        """Its namespaces keep its id, which shuts everyone out. With no id they would be open."""
        with self._records.change(call) as writes:
            team = self._records.find(Team, call, team_id)
            members = self._members(call, team)
            if members:
                self._require_no_deny(call, team)
            for principal in members:
                del principal.teams[team.id]
            # More than one transaction may hold. Cut short, this leaves a team with fewer members.
            self._records.table.write_each([store.put(call.organization, p) for p in members])
            writes += self._records.removal(call, team)
            return RemovedRecord(id=team.id)

    def set_role(self, call: Call, team_id: str, principal_id: str, role: TeamRole | None) -> None:
        with self._records.change(call) as writes:
            team = self._records.find(Team, call, team_id)
            if call.actor.teams.get(team.id) is not TeamRole.LEAD:
                call.require(Permission.TEAM_UPDATE)
            is_agent = principal_id.startswith("agt_")
            principal = self._records.find(Agent if is_agent else Member, call, principal_id)
            if role is None:
                if principal.teams.pop(team.id, None) is None:
                    raise NotFoundError("There is no member with this id in the team.")
            elif role is (TeamRole.LEAD if is_agent else TeamRole.AGENT):
                raise InvalidInputError.of("role", f"{role} is not for this kind of member")
            else:
                principal.teams[team.id] = role
            call.audit.about("team", team.id, member=principal.id, role=role)
            writes.append(store.put(call.organization, principal))

    def _require_no_deny(self, call: Call, team: Team) -> None:
        for policy in self._records.store.policies(call.organization):
            if policy.effect == "deny" and team.id in (policy.conditions.team_ids or ()):
                raise ConflictError(
                    f"The policy {policy.id} denies this team's members something, and would no "
                    "longer hold for them. Change or delete it first."
                )

    def _adopt(self, call: Call, team: Team, namespace_id: str, home: str | None) -> list[Write]:
        """A team's home becomes that team's, unless it is another's and open to all."""
        namespace = self._records.find(Namespace, call, namespace_id)
        holder = self._records.store.get(Team, call.organization, namespace.team_id or "")
        if holder is None:
            namespace.team_id = team.id
        elif holder.id != team.id and namespace.sensitivity != "public" and namespace.id != home:
            raise ConflictError(
                f"namespace: it is another team's ({holder.id}), so this one would have no access. "
                "Add the people to that team, or change the namespace's team."
            )
        return [store.put(call.organization, namespace)]

    def _members(self, call: Call, team: Team) -> list[Principal]:
        everyone: list[Principal] = [
            *self._records.store.all(Member, call.organization),
            *self._records.store.all(Agent, call.organization),
        ]
        return [principal for principal in everyone if team.id in principal.teams]


def routes(records: Records) -> Routes:
    routes, teams, path = Routes("Teams"), Teams(records), f"{ORGANIZATION}/teams"

    @routes.post(path, needs=Permission.TEAM_CREATE)
    def create_team(call: Call, body: NewTeam) -> Team:
        """Create a team."""
        return teams.save(call, None, body)

    @routes.get(path, needs=Permission.TEAM_READ)
    def list_teams(call: Call, query: PageQuery) -> TeamPage:
        """List the teams."""
        page, pagination = records.page(Team, call, query)
        return TeamPage(teams=page, pagination=pagination)

    @routes.get(f"{path}/<team_id>", needs=Permission.TEAM_READ)
    def get_team(call: Call, team_id: str) -> TeamWithMembers:
        """Get a team with its members."""
        return teams.get(call, team_id)

    @routes.patch(f"{path}/<team_id>", needs=Permission.TEAM_UPDATE)
    def update_team(call: Call, team_id: str, body: TeamPatch) -> Team:
        """Change a team's name or namespace."""
        return teams.save(call, team_id, body)

    @routes.delete(f"{path}/<team_id>", needs=Permission.TEAM_DELETE)
    def delete_team(call: Call, team_id: str) -> RemovedRecord:
        """Delete a team. Its keys stop working, and its namespaces wait for another team."""
        return teams.delete(call, team_id)

    @routes.post(f"{path}/<team_id>/members", needs=Permission.TEAM_READ)
    def add_team_member(call: Call, team_id: str, body: Membership) -> TeamWithMembers:
        """Add a member or agent, or change their team role. For its lead, or with team:update."""
        teams.set_role(call, team_id, body.id, body.role)
        return teams.get(call, team_id)

    @routes.delete(f"{path}/<team_id>/members/<member_id>", needs=Permission.TEAM_READ)
    def remove_team_member(call: Call, team_id: str, member_id: str) -> TeamWithMembers:
        """Take a member or agent out of a team. For its lead, or with team:update."""
        teams.set_role(call, team_id, member_id, None)
        return teams.get(call, team_id)

    return routes
