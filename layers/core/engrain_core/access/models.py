"""The records that decide access. None holds a key's secret."""

from datetime import datetime
from typing import ClassVar, Literal

from pydantic import Field

from engrain_core.access.identities import TokenIdentity
from engrain_core.access.permissions import Role, TeamRole
from engrain_core.foundation.models import Model

Sensitivity = Literal["public", "internal", "confidential", "restricted"]
Audience = Literal["single", "multi"]


class Organization(Model):
    id: str
    name: str
    # None is the deployment's default.
    plan: str | None = None
    # Keys the hashes that detect duplicates, so that equal content hashes apart in each tenant.
    hash_key: str
    created_at: datetime
    erased_at: datetime | None = None


class AccessRecord(Model):
    """One of an organization's own. Those of a kind share a partition."""

    kind: ClassVar[str]
    id: str
    name: str
    created_at: datetime


class Principal(AccessRecord):
    """Someone who holds keys. No key of theirs is stronger than their own role."""

    role: Role
    teams: dict[str, TeamRole] = Field(default_factory=dict)


class Member(Principal):
    kind = "member"
    email: str | None = None
    status: Literal["invited", "active"] = "active"


class Agent(Principal):
    kind = "agent"


class Team(AccessRecord):
    kind = "team"
    # Where the team's keys read and write when a request names no namespace.
    namespace: str | None = None


class ApiKey(AccessRecord):
    kind = "key"
    role: Role
    # Its last characters, to tell it from others.
    hint: str = ""
    # Whose it is. With neither, it is the organization's own.
    member_id: str | None = None
    agent_id: str | None = None
    team_id: str | None = None
    # What it is held to.
    user_id: str | None = None
    namespace: str | None = None
    # With this it has no secret, and is used by sending a token.
    identity: TokenIdentity | None = None
    # Only the operator creates organizations and sets plans.
    operator: bool = False
    created_by: str | None = None
    expires_at: datetime | None = None
    revoked_at: datetime | None = None


class FormerName(AccessRecord):
    """Of a record that was deleted at `createdAt`, under that record's id."""

    kind = "former-name"
    type: Literal["member", "agent", "team", "policy", "vault"]


class ControlGroup(Model):
    """The share of a namespace's sessions that gets no lessons, and when it did."""

    share: float
    since: datetime
    until: datetime | None = None


class Namespace(AccessRecord):
    kind = "namespace"
    sensitivity: Sensitivity = "public"
    audience: Audience = "single"
    audience_declared: bool = Field(
        False, description="If not, the audience becomes `multi` once two users are named."
    )
    # Whose members may use it when it is internal.
    team_id: str | None = None
    # Keys that are at home in these namespaces may read this one too.
    readable_from: list[str] = Field(default_factory=list)
    keep_contact_details: bool = False
    control_group: ControlGroup | None = None
