"""Turns a key or a token into a call, and issues the first key."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING

from engrain_core.access import new_organization, store
from engrain_core.access.actor import Actor
from engrain_core.access.audiences import Audiences
from engrain_core.access.audit_note import AuditNote
from engrain_core.access.call import Call
from engrain_core.access.identities import ANY_SUBJECT, user_of
from engrain_core.access.models import Agent, ApiKey, Member, Organization, Principal, Team
from engrain_core.access.namespaces import NamespaceNames
from engrain_core.access.permissions import Role
from engrain_core.access.plans.rates import RateLimiter
from engrain_core.access.policies import Policy
from engrain_core.access.settings import AccessSettings
from engrain_core.access.store import AccessStore, KeyContext, NamespaceItems
from engrain_core.foundation.clock import Clock
from engrain_core.foundation.errors import EngrainError, InvalidInputError, UnauthorizedError
from engrain_core.foundation.ids import in_era
from engrain_core.foundation.log import logger
from engrain_core.foundation.models import ScopeFields
from engrain_core.foundation.scope import Scope
from engrain_core.runtime.jobs.eras import Eras
from engrain_core.storage.table import ConditionFailedError, Item, Reads, Table

if TYPE_CHECKING:
    from engrain_core.access.tokens import TokenVerifier

_TOKEN = re.compile(r"eyJ[\w-]*\.[\w-]*\.[\w-]*", re.ASCII)
_SECRET = re.compile(r"hx_(live|test)_[!-~]{1,200}")
_LEAST_SAFE_LENGTH = len("hx_live_") + 22  # 128 bits in base 62
_MOST_KEYS_REMEMBERED = 500  # each with its organization's policies

_UserOf = Callable[[ApiKey], str | None]


@dataclass(frozen=True)
class Credentials:
    authorization: str | None
    ip: str = ""
    request_id: str = ""
    # What the request will go on to read, if it is admitted as this call.
    expects: Callable[[Call], Reads] | None = None


class Access:
    def __init__(
        self,
        table: Table,
        audiences: Audiences,
        check_ids: Callable[[ScopeFields], None],
        clock: Clock,
        settings: AccessSettings,
    ) -> None:
        self._table = table
        self._audiences = audiences
        self._check_ids = check_ids
        self._store = AccessStore(table)
        self._rates = RateLimiter(table, clock)
        self._clock = clock
        self._settings = settings
        # By a key's hash. Only for guessing what to read: it never admits a request.
        self._last_admitted: dict[str, KeyContext] = {}

    def authenticate(self, credentials: Credentials) -> Call:
        """Reads the key each time, so that a revocation holds at once."""
        scheme, _, secret = (credentials.authorization or "").strip().partition(" ")
        if scheme.lower() == "bearer" and _TOKEN.fullmatch(secret.strip()):
            return self._as_bearer_of(secret.strip(), credentials)
        if scheme.lower() != "bearer" or not _SECRET.fullmatch(secret.strip()):
            raise UnauthorizedError("Send an API key as `Authorization: Bearer hx_live_...`.")
        return self.as_holder_of(store.hash_of_secret(secret.strip()), credentials)

    def as_holder_of(
        self, key_hash: str, credentials: Credentials, user: str | None = None
    ) -> Call:
        """`user` is the one whom a token held its caller to."""
        context = self._read_key(key_hash, credentials, lambda _: user)
        if context is None or context.organization.erased_at:
            # No organization's audit log can take this one.
            logger.warning("An unknown API key was sent from %s.", credentials.ip)
            raise UnauthorizedError("The API key is not valid.")
        return self._admit(context, key_hash, credentials, user)

    def _as_bearer_of(self, token: str, credentials: Credentials) -> Call:
        verified = self._verifier.verify(token)
        organization = verified.trusted.organization or self._first_organization_id

        def user_named(key: ApiKey) -> str | None:
            return user_of(key.identity, verified.claims) if key.identity else None

        # A subject's own key decides even when it is revoked, which shuts one caller out.
        for subject in (verified.claims["sub"], ANY_SUBJECT):
            key_hash = store.hash_of_identity(organization, verified.trusted.issuer, subject)
            if context := self._read_key(key_hash, credentials, user_named):
                break
        if context is None or context.key.identity is None or context.organization.erased_at:
            logger.warning("A token that no key stands for was sent from %s.", credentials.ip)
            raise UnauthorizedError("The token is valid, but no key has its issuer and subject.")
        try:
            user = user_named(context.key)
        except UnauthorizedError as refusal:
            return self._admit(context, key_hash, credentials, refused_for=refusal.message)
        return self._admit(context, key_hash, credentials, user)

    def _read_key(
        self, key_hash: str, credentials: Credentials, user: _UserOf
    ) -> KeyContext | None:
        """Begins the request's own reads too, as if nothing had changed since its last use."""
        if credentials.expects is None:
            return self._store.key_by_hash(key_hash)
        if last := self._last_admitted.pop(key_hash, None):
            self._table.read_ahead(self._likely_reads(last, user, credentials.expects))
        context = self._store.key_by_hash(key_hash)
        if last and context and context.era != last.era:
            # They may be from before a removal, which this request would count as seen.
            self._table.drop_read_ahead()
        if context and not why_void(context.key, context.holder, context.team, self._clock()):
            if len(self._last_admitted) >= _MOST_KEYS_REMEMBERED:
                self._last_admitted.clear()
            self._last_admitted[key_hash] = context
        return context

    def _likely_reads(
        self, last: KeyContext, user: _UserOf, expects: Callable[[Call], Reads]
    ) -> Reads:
        """A generator, so that a table which reads nothing ahead pays nothing for it."""
        organization, unknown = last.organization, NamespaceItems(None, None)
        namespaces = NamespaceNames(
            self._table,
            self._audiences,
            self._clock,
            organization.id,
            lambda _: unknown,
            last.namespaces,
        )
        with suppress(EngrainError):  # the request itself will be refused for it
            actor = _actor(last, user(last.key))
            call = self._call(actor, organization, last.policies, last.era, namespaces)
            if not call.plan.requests_per_minute:  # counting a request is a write, which drops them
                yield from expects(call)

    @cached_property
    def _verifier(self) -> "TokenVerifier":
        from engrain_core.access.tokens import TokenVerifier  # late: it would slow a cold start

        return TokenVerifier(self._settings.token_issuers)

    @cached_property
    def _first_organization_id(self) -> str:
        return self._first_organization().id

    def _admit(
        self,
        context: KeyContext,
        key_hash: str,
        credentials: Credentials,
        user: str | None = None,
        refused_for: str | None = None,
    ) -> Call:
        actor = replace(_actor(context, user, credentials.ip), key_hash=key_hash)
        namespaces = self._namespaces(context.organization.id, key_hash, context.namespaces)
        call = self._call(actor, context.organization, context.policies, context.era, namespaces)
        if user:  # many people share the key's id
            call.audit.add(caller=Scope(call.organization, user=user).owner)
        void = why_void(context.key, context.holder, context.team, self._clock())
        if reason := void or refused_for:
            refusal = UnauthorizedError(reason)
            note = call.audit.begin("authenticate", credentials.request_id)
            with in_era(call.era):
                note.about("key", context.key.id).close(refusal)
            raise refusal
        if limit := call.plan.requests_per_minute:
            self._rates.spend(call.organization, "requests", limit)
        return call

    def as_local_owner(self) -> Call:
        """For a process that has the data folder itself, and so needs no key."""
        organization = self._first_organization()
        actor = Actor(key_id="local", role=Role.OWNER, operator=True, ip="local")
        era, policies = (
            Eras(self._table).item(organization.id),
            self._store.policies(organization.id),
        )
        return self._call(
            actor, organization, policies, era, self._namespaces(organization.id, "", {})
        )

    def is_bootstrapped(self) -> bool:
        return self._store.has_first_key()

    def knows(self, secret: str) -> bool:
        return self._store.key_by_secret(secret) is not None

    def bootstrap(self, secret: str | None = None, *, exposed: bool = False) -> str | None:
        """Creates the first organization and its owner's key. Returns the key, once only.

        `exposed` says that other machines reach the service.
        """
        if secret is not None and not _SECRET.fullmatch(secret):
            raise InvalidInputError.of(
                "ENGRAIN_BOOTSTRAP_KEY", "must start with hx_live_ or hx_test_, and hold no spaces"
            )
        if self.is_bootstrapped():
            return None
        secret = secret or new_organization.new_secret()
        if len(secret) < _LEAST_SAFE_LENGTH:
            if exposed:
                advice = f"needs {_LEAST_SAFE_LENGTH} characters where other machines can guess it"
                raise InvalidInputError.of("ENGRAIN_BOOTSTRAP_KEY", advice)
            logger.warning("ENGRAIN_BOOTSTRAP_KEY is short enough to be guessed.")
        organization = self._first_organization().id
        owner = next(m for m in self._store.all(Member, organization) if m.role is Role.OWNER)
        key = new_organization.first_key_of(owner, self._clock(), operator=True)
        try:
            self._table.write(
                [store.claim_first_key(key), *store.put_key(organization, key, secret)]
            )
        except ConditionFailedError:
            return None
        return secret

    def _call(
        self,
        actor: Actor,
        organization: Organization,
        policies: list[Policy],
        era: Item | None,
        namespaces: NamespaceNames,
    ) -> Call:
        return Call(
            actor,
            organization,
            self._settings.plan_named(organization.plan),
            policies,
            namespaces,
            partial(self._store.get, Agent, organization.id),
            self._check_ids,
            AuditNote(self._table, self._clock, organization.id, actor),
            era,
        )

    def _namespaces(
        self, organization: str, key_hash: str, already_read: Mapping[str, NamespaceItems]
    ) -> NamespaceNames:
        read = partial(self._store.namespace_items, organization, key_hash=key_hash)
        return NamespaceNames(
            self._table, self._audiences, self._clock, organization, read, already_read
        )

    def _first_organization(self) -> Organization:
        while True:
            first = self._store.first_organization_id()
            if first and (organization := self._store.organization(first)):
                return organization
            organization, _, writes = new_organization.found("default", None, self._clock())
            with suppress(ConditionFailedError):  # another process got there first
                self._table.write([store.claim_first_organization(organization.id), *writes])


def _actor(context: KeyContext, user: str | None, ip: str = "") -> Actor:
    key = context.key.model_copy(update={"user_id": user}) if user else context.key
    return Actor.of(key, context.holder, context.team, ip)


def why_void(key: ApiKey, holder: Principal | None, team: Team | None, now: datetime) -> str | None:
    if key.revoked_at:
        return "The API key has been revoked."
    if key.expires_at and key.expires_at <= now:
        return "The API key has expired."
    if (key.member_id or key.agent_id) and holder is None:
        return "The API key's holder has been removed."
    if key.team_id and (team is None or (holder and key.team_id not in holder.teams)):
        return "The API key's team is gone, or its holder has left it."
    return None
