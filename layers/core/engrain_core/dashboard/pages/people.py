from engrain_core.access.permissions import Permission
from engrain_core.dashboard.section import DashboardSection, NewSecret, texts, values
from engrain_core.dashboard.visit import ORGANIZATION, Json, Visit

section = DashboardSection("People and keys", Permission.TEAM_READ)
_MEMBERS, _TEAMS, _AGENTS = (f"{ORGANIZATION}/{name}" for name in ("members", "teams", "agents"))
_FORMER = f"{ORGANIZATION}/former-names"


@section.page("members", "Members", Permission.MEMBER_READ)
def members(visit: Visit) -> Json:
    removed = [each for each in visit.every(_FORMER, "formerNames") if each["type"] == "member"]
    return visit.page(_MEMBERS) | {"removed": removed}


section.listing("teams", "Teams", _TEAMS)
section.listing("agents", "Agents", _AGENTS, Permission.AGENT_READ)
section.listing("keys", "Keys", "/api-keys", Permission.AGENT_UPDATE)


@section.page("team", "Team", tab=False)
def team(visit: Visit) -> Json:
    found = visit.get(visit.path(f"{_TEAMS}/{{id}}"))
    home = found["namespace"] and visit.maybe(f"{ORGANIZATION}/namespaces/{found['namespace']}")
    return {"team": found, "home": home}


@section.action("invite", "Invited.", Permission.MEMBER_INVITE)
def invite(visit: Visit) -> NewSecret:
    invited = visit.call("POST", _MEMBERS, values(visit.form, texts("email", "name", "role")))
    return NewSecret(invited["invitation"])


@section.action("add-team", "The team has been added.", Permission.TEAM_CREATE)
def add_team(visit: Visit) -> str:
    new = values(visit.form, texts("name", "namespace"))
    return visit.link("team", id=visit.call("POST", _TEAMS, new)["id"])


@section.action("create-key", "Created.", Permission.AGENT_CREATE)
def create_key(visit: Visit) -> NewSecret:
    new = values(visit.form, texts("name", "role", "userId", "namespace", "agentId", "expiresAt"))
    return NewSecret(visit.call("POST", "/api-keys", new)["key"])


@section.action("rotate-key", "Rotated.", Permission.AGENT_UPDATE)
def rotate_key(visit: Visit) -> NewSecret:
    rotated = visit.call("POST", visit.path("/api-keys/{id}/rotate"), None)
    return NewSecret(rotated["key"], rotated["id"])


_ROLE = texts("role")
for name, route, done, fields, needs in [
    ("change-member", f"PATCH {_MEMBERS}/{{id}}", "Saved.", _ROLE, Permission.MEMBER_UPDATE),
    ("remove-member", f"DELETE {_MEMBERS}/{{id}}", "Removed.", None, Permission.MEMBER_REMOVE),
    ("erase-name", f"DELETE {_FORMER}/{{id}}", "Erased.", None, Permission.MEMBER_REMOVE),
    ("delete-team", f"DELETE {_TEAMS}/{{id}}", "Deleted.", None, Permission.TEAM_DELETE),
    ("add-agent", f"POST {_AGENTS}", "Added.", texts("name", "role"), Permission.AGENT_CREATE),
    ("change-agent", f"PATCH {_AGENTS}/{{id}}", "Saved.", _ROLE, Permission.AGENT_UPDATE),
    ("delete-agent", f"DELETE {_AGENTS}/{{id}}", "Deleted.", None, Permission.AGENT_DELETE),
    ("revoke-key", "DELETE /api-keys/{id}", "Revoked.", None, Permission.AGENT_UPDATE),
]:
    section.forward(name, route, done, fields, needs)

# A team's lead may do these with any role, so the page decides who is offered them.
_IN_TEAM = f"{_TEAMS}/{{team}}/members"
section.forward("join-team", f"POST {_IN_TEAM}", "Added.", texts("id", "role"), section.reading)
section.forward("leave-team", f"DELETE {_IN_TEAM}/{{id}}", "Removed.", needs=section.reading)
