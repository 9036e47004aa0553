"""People. One is invited, and accepting gives them their first key."""

from datetime import timedelta

from pydantic import Field

from engrain_core.access import store
from engrain_core.access.actor import Actor
from engrain_core.access.administration.guards import require_an_owner, require_not_above
from engrain_core.access.administration.records import ORGANIZATION, Records, RemovedRecord, changed
from engrain_core.access.audit_note import AuditNote
from engrain_core.access.call import Call
from engrain_core.access.models import ApiKey, Member
from engrain_core.access.new_organization import first_key_of, new_secret
from engrain_core.access.permissions import Permission, Role
from engrain_core.access.service import Credentials
from engrain_core.foundation.errors import ConflictError, ForbiddenError, UnauthorizedError
from engrain_core.foundation.ids import new_id
from engrain_core.foundation.models import Input, Model, Name
from engrain_core.foundation.paging import PageQuery, Pagination
from engrain_core.runtime.web.routes import Routes

_INVITATION_LASTS = timedelta(days=7)


class Invitation(Input):
    email: str = Field(pattern=r"^[^@\s]+@[^@\s]+$", max_length=254)
    name: Name | None = None
    role: Role


class Invited(Member):
    invitation: str = Field(description="Pass this on yourself. It is shown only this once.")


class Acceptance(Input):
    invitation: str = Field(max_length=200)


class Accepted(Model):
    organization_id: str
    member: Member
    api_key: str


class MemberPatch(Input):
    name: Name | None = None
    role: Role | None = None


class Transfer(Input):
    member_id: Name


class MemberPage(Model):
    members: list[Member]
    pagination: Pagination


class Members:
    def __init__(self, records: Records) -> None:
        self._records = records

    def invite(self, call: Call, invitation: Invitation) -> Invited:
        require_not_above(call, invitation.role)
        organization, now = call.organization, self._records.now()
        with self._records.change(call) as writes:
            emails = (m.email or "" for m in self._records.store.all(Member, organization))
            if invitation.email.casefold() in map(str.casefold, emails):
                raise ConflictError("email: a member has it. Remove them to invite them again.")
            member = Member(
                id=new_id("mbr"),
                name=invitation.name or invitation.email,
                email=invitation.email,
                role=invitation.role,
                status="invited",
                created_at=now,
            )
            token = new_secret("hx_invite")
            writes.append(store.put(organization, member))
            writes += store.put_invitation(organization, member, token, now + _INVITATION_LASTS)
            call.audit.about("member", member.id, role=member.role)
            return Invited(**dict(member), invitation=token)

    def accept(self, token: str, credentials: Credentials) -> Accepted:
        organization, _ = self._invited(token)
        with self._records.alone(organization):
            _, invited = self._invited(token)  # again, now that nobody else can use it
            member = invited.model_copy(update={"status": "active"})
            key, secret = first_key_of(member, self._records.now()), new_secret()
            actor = Actor.of(key, member, None, credentials.ip)
            note = AuditNote(self._records.table, self._records.now, organization, actor)
            note.begin("accept_invitation", credentials.request_id).about("member", member.id)
            self._records.table.write(
                [
                    *self._records.store.forget_secret(organization, member.id),
                    store.put(organization, member),
                    *store.put_key(organization, key, secret),
                    *note.entry(),
                ]
            )
        return Accepted(organization_id=organization, member=member, api_key=secret)

    def update(self, call: Call, member_id: str, patch: MemberPatch) -> Member:
        with self._records.change(call) as writes:
            before = self._governed(call, member_id)
            member = changed(call, before, patch)
            require_not_above(call, member.role)
            require_an_owner(self._records, call.organization, member)
            call.audit.add(role=member.role, roleBefore=before.role)
            writes.append(store.put(call.organization, member))
            return member

    def remove(self, call: Call, member_id: str) -> RemovedRecord:
        with self._records.change(call) as writes:
            member = self._governed(call, member_id)
            require_an_owner(self._records, call.organization, removed=member.id)
            keys = self._records.store.all(ApiKey, call.organization)
            if any(k.operator and not k.revoked_at and k.member_id == member.id for k in keys):
                raise ConflictError(
                    "This member holds the operator's key, which no other can replace. "
                    "To take its powers away, make them a viewer."
                )
            writes += self._records.store.forget_secret(call.organization, member.id)
            writes += self._records.removal(call, member)
            return RemovedRecord(id=member.id)

    def transfer(self, call: Call, member_id: str) -> Member:
        if call.actor.member_id in (None, member_id):
            raise ForbiddenError("Ownership passes from one member, by their own key, to another.")
        with self._records.change(call) as writes:
            heir = self._records.find(Member, call, member_id)
            if heir.status != "active":
                raise ConflictError("memberId: this member has not accepted their invitation.")
            giver = self._records.find(Member, call, call.actor.id)
            heir.role, giver.role = Role.OWNER, Role.ADMIN
            require_an_owner(self._records, call.organization, heir, giver)
            call.audit.about("member", heir.id)
            writes += [store.put(call.organization, member) for member in (heir, giver)]
            return heir

    def _governed(self, call: Call, member_id: str) -> Member:
        member = self._records.find(Member, call, member_id)
        require_not_above(call, member.role)
        return member

    def _invited(self, token: str) -> tuple[str, Member]:
        if found := self._records.store.invitation(token):
            organization, member_id, ends = found
            member = self._records.store.get(Member, organization, member_id)
            if member and ends > self._records.now():
                return organization, member
        raise UnauthorizedError("The invitation is not valid, has been used, or has expired.")


def routes(records: Records) -> Routes:
    routes, members, path = Routes("Members"), Members(records), f"{ORGANIZATION}/members"

    @routes.post(path, needs=Permission.MEMBER_INVITE)
    def invite_member(call: Call, body: Invitation) -> Invited:
        """Invite a person. The invitation lasts seven days."""
        return members.invite(call, body)

    @routes.post("/invitations/accept", needs=None)
    def accept_invitation(credentials: Credentials, body: Acceptance) -> Accepted:
        """Exchange an invitation for the member's first key."""
        return members.accept(body.invitation, credentials)

    @routes.get(path, needs=Permission.MEMBER_READ)
    def list_members(call: Call, query: PageQuery) -> MemberPage:
        """List the members, invited ones too."""
        page, pagination = records.page(Member, call, query)
        return MemberPage(members=page, pagination=pagination)

    @routes.patch(f"{path}/<member_id>", needs=Permission.MEMBER_UPDATE)
    def update_member(call: Call, member_id: str, body: MemberPatch) -> Member:
        """Change a member's name or role. Their keys follow at once."""
        return members.update(call, member_id, body)

    @routes.delete(f"{path}/<member_id>", needs=Permission.MEMBER_REMOVE)
    def remove_member(call: Call, member_id: str) -> RemovedRecord:
        """Remove a member. Their keys stop working at once."""
        return members.remove(call, member_id)

    @routes.post(f"{ORGANIZATION}/transfer", needs=Permission.ORG_TRANSFER)
    def transfer_ownership(call: Call, body: Transfer) -> Member:
        """Make another member an owner, and the caller an admin."""
        return members.transfer(call, body.member_id)

    return routes
