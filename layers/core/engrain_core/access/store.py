"""Where organizations are kept, with their records, sign-ins, rate counters and users."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, TypeVar

from engrain_core.access.audit.store import audit_spans
from engrain_core.access.models import (
    AccessRecord,
    Agent,
    ApiKey,
    FormerName,
    Member,
    Namespace,
    Organization,
    Principal,
    Team,
)
from engrain_core.access.policies import Policy, in_order
from engrain_core.access.usage.store import usage_spans
from engrain_core.foundation.clock import Deadline, sortable
from engrain_core.foundation.ids import digest
from engrain_core.foundation.scope import DEPLOYMENT, Scope
from engrain_core.runtime.jobs.backlog import spread
from engrain_core.runtime.jobs.eras import era_key
from engrain_core.runtime.jobs.service import job_records
from engrain_core.storage.table import (
    ABSENT,
    Add,
    Delete,
    Expectation,
    Item,
    Put,
    Table,
    drain,
    iterate,
)
from engrain_core.storage.table_keys import Key, Range

RecordT = TypeVar("RecordT", bound=AccessRecord)

_FIRST_ORGANIZATION = Key("deployment", "first-organization")
_FIRST_KEY = Key("deployment", "first-key")
_ORGANIZATIONS = "organizations"
# Part of the stored format. A tenant's new users must not all write to one partition.
_DIRECTORY_SHARDS = 8
_MOST_KEYS_REMEMBERED = 5_000  # about 5 MB. Forgetting one costs its next request two more reads.


@dataclass(frozen=True)
class KeyContext:
    """A key with all that its use depends on. What has been removed is None."""

    organization: Organization
    policies: list[Policy]
    key: ApiKey
    holder: Principal | None
    team: Team | None
    era: Item | None
    # The namespace that the key used last, read along because it is likely to be used again.
    namespaces: Mapping[str, "NamespaceItems"]


class NamespaceItems(NamedTuple):
    record: Item | None
    named_users: Item | None


class _LastUse(NamedTuple):
    organization: str
    keys: list[Key]
    namespace: str | None


class AccessStore:
    """Reads records, and prepares the writes that change them for the caller to commit."""

    def __init__(self, table: Table) -> None:
        self._table = table
        # By a secret's hash. It says only what to read: the items are read anew each time.
        self._last_use: dict[str, _LastUse] = {}

    def organization(self, organization_id: str) -> Organization | None:
        item = self._table.get(_organization_key(organization_id))
        return Organization.model_validate(item.data) if item else None

    def organization_ids(self) -> list[str]:
        return [item.key.sort for item in iterate(self._table, Range(_ORGANIZATIONS))]

    def first_organization_id(self) -> str | None:
        item = self._table.get(_FIRST_ORGANIZATION)
        return item.data["id"] if item else None

    def has_first_key(self) -> bool:
        return self._table.get(_FIRST_KEY) is not None

    def get(self, kind: type[RecordT], organization: str, record_id: str) -> RecordT | None:
        if not (record_id.isascii() and record_id.isidentifier()):
            return None
        return _record(kind, self._table.get(record_key(kind, organization, record_id)))

    def all(
        self, kind: type[RecordT], organization: str, after: str | None = None
    ) -> Iterator[RecordT]:
        """In the order of their ids."""
        items = iterate(self._table, Range(partition(kind, organization), after=after))
        return (kind.model_validate(item.data) for item in items)

    def policies(self, organization: str) -> list[Policy]:
        return _policies(self._table.get(_policies_key(organization)))

    def key_by_secret(self, secret: str) -> KeyContext | None:
        """The key with this secret. Two reads: the secret's item, then all that it names."""
        return self.key_by_hash(hash_of_secret(secret))

    def key_by_hash(self, hashed: str) -> KeyContext | None:
        """One round trip, for a key that this process has seen."""
        last = self._last_use.get(hashed) or _LastUse("", [], None)
        beside = _namespace_keys(last.organization, last.namespace) if last.namespace else []
        items = self._table.get_many([_secret_key(hashed), *last.keys, *beside])
        found = items.get(_secret_key(hashed))
        if found is None or "key" not in found.data:
            return None
        organization = found.organization
        kinds: dict[str, type[AccessRecord]] = {k.kind: k for k in (ApiKey, Member, Agent, Team)}
        keys = {name: record_key(kinds[name], organization, i) for name, i in found.data.items()}
        own = [_organization_key(organization), _policies_key(organization), era_key(organization)]
        if (wanted := [*own, *keys.values()]) != last.keys:
            items, last = self._table.get_many(wanted), _LastUse(organization, wanted, None)
            if len(self._last_use) >= _MOST_KEYS_REMEMBERED:
                self._last_use.clear()
            self._last_use[hashed] = last

        def record(kind: type[RecordT]) -> RecordT | None:
            return _record(kind, items.get(keys[kind.kind])) if kind.kind in keys else None

        if own[0] not in items or (key := record(ApiKey)) is None:
            return None
        return KeyContext(
            Organization.model_validate(items[own[0]].data),
            _policies(items.get(own[1])),
            key,
            record(Member) or record(Agent),
            record(Team),
            items.get(own[2]),
            {last.namespace: NamespaceItems(*map(items.get, beside))} if last.namespace else {},
        )

    def namespace_items(
        self, organization: str, namespace_id: str, key_hash: str = ""
    ) -> NamespaceItems:
        """With `key_hash`, they are read along with that key from now on."""
        if last := self._last_use.get(key_hash):
            self._last_use[key_hash] = last._replace(namespace=namespace_id)
        keys = _namespace_keys(organization, namespace_id)
        return NamespaceItems(*map(self._table.get_many(keys).get, keys))

    def invitation(self, token: str) -> tuple[str, str, datetime] | None:
        """The organization, the member invited, and when the invitation ends."""
        found = self._table.get(_secret_key(hash_of_secret(token)))
        if found is None or "invited" not in found.data:
            return None
        return found.organization, found.data["invited"], datetime.fromisoformat(found.data["ends"])

    def forget_secret(self, organization: str, record_id: str) -> list[Delete]:
        """The writes that void a key's or an invitation's secret."""
        held = self._table.get(Key(secrets_partition(organization), record_id))
        return [Delete(_secret_key(held.data["hash"])), Delete(held.key)] if held else []

    def count_use(self, organization: str, bucket: str, until: datetime) -> int:
        """Adds one to a rate limit's counter for the minute that ends then, and gives the sum."""
        key = _rates(organization).key(f"{bucket}/{sortable(until)}")
        self._table.write([Add(key, Scope(organization), {"used": 1}, expires=until)])
        item = self._table.get(key)
        return item.data["used"] if item else 0

    def erase_organization(self, organization: str, deadline: Deadline) -> bool:
        """Its own record stays until the last pass, to say that it is being erased."""
        for held in iterate(self._table, Range(secrets_partition(organization))):
            self._table.write(self.forget_secret(organization, held.key.sort))
        self._table.write([put_policies(organization, [])])
        kinds = (ApiKey, Member, Agent, Team, Namespace, FormerName)
        spans = [
            *(Range(partition(kind, organization)) for kind in kinds),
            Range(named_users_partition(organization)),
            _rates(organization),
            *audit_spans(organization),
            *usage_spans(organization),
            *job_records(organization),
            *(Range(_directory(organization, shard)) for shard in range(_DIRECTORY_SHARDS)),
        ]
        return drain(self._table, spans, deadline)


class UserDirectory:
    """In which namespaces each user has been, so that erasing one need not look in all the others.

    An entry holds a digest and a namespace's id, as the audit log does, and lasts as long as it.
    """

    def __init__(self, table: Table) -> None:
        self._table = table

    def namespaces_of(self, user: Scope) -> list[str]:
        return [entry.namespace for entry in iterate(self._table, _namespaces_of(user))]

    def add(self, users: Iterable[Scope]) -> None:
        wanted = {_namespaces_of(user).key(user.namespace): user for user in users}
        listed = self._table.get_many(list(wanted)) if wanted else {}
        if missing := [Put(key, user, {}) for key, user in wanted.items() if key not in listed]:
            self._table.write_each(missing)

    def is_complete(self, organization: str) -> bool:
        """False for an organization that is older than the directory, until it is backfilled."""
        return self._table.get(put_directory_complete(organization).key) is not None


def put(organization: str, record: AccessRecord, expect: Expectation = None) -> Put:
    key = record_key(type(record), organization, record.id)
    return Put(key, Scope(organization), record.model_dump(), expect=expect)


def delete(organization: str, record: AccessRecord) -> Delete:
    return Delete(record_key(type(record), organization, record.id))


def put_former_name(organization: str, kind: str, id_: str, name: str, now: datetime) -> Put:
    """What to write with the deletion of a record that the audit log or a policy may name."""
    former = {"id": id_, "type": kind, "name": name, "created_at": now}
    return put(organization, FormerName.model_validate(former))


def put_organization(organization: Organization) -> Put:
    key = _organization_key(organization.id)
    return Put(key, Scope(organization.id), organization.model_dump())


def delete_organization(organization: str) -> list[Delete]:
    return [Delete(key(organization)) for key in (_organization_key, _policies_key, era_key)]


def put_policies(organization: str, policies: list[Policy]) -> Put:
    """They share one item, so that a request reads them all at once."""
    data = {"policies": [policy.model_dump(mode="json") for policy in in_order(policies)]}
    return Put(_policies_key(organization), Scope(organization), data)


def put_key(organization: str, key: ApiKey, secret: str) -> list[Put]:
    hinted = key.model_copy(update={"hint": secret[-4:]})
    return put_key_under(organization, hinted, hash_of_secret(secret))


def put_key_under(organization: str, key: ApiKey, hashed: str) -> list[Put]:
    named = {"key": key.id, "member": key.member_id, "agent": key.agent_id, "team": key.team_id}
    data = {kind: record_id for kind, record_id in named.items() if record_id}
    return [put(organization, key), *_put_secret(organization, key.id, hashed, data)]


def put_invitation(organization: str, member: Member, token: str, ends: datetime) -> list[Put]:
    data = {"invited": member.id, "ends": ends}
    return _put_secret(organization, member.id, hash_of_secret(token), data)


def put_directory_complete(organization: str) -> Put:
    return Put(Key(_directory(organization, 0), "complete"), Scope(organization), {})


def claim_first_organization(organization: str) -> Put:
    return Put(_FIRST_ORGANIZATION, DEPLOYMENT, {"id": organization}, expect=ABSENT)


def claim_first_key(key: ApiKey) -> Put:
    return Put(_FIRST_KEY, DEPLOYMENT, {"id": key.id}, expect=ABSENT)


def partition(kind: type[AccessRecord], organization: str) -> str:
    return f"{organization}/{kind.kind}s"


def named_users_partition(organization: str) -> str:
    return f"{organization}/named-users"


def _namespace_keys(organization: str, namespace_id: str) -> list[Key]:
    home = Scope(organization, namespace_id)
    return [record_key(Namespace, organization, namespace_id), named_users_key(home)]


def named_users_key(scope: Scope) -> Key:
    return Key(named_users_partition(scope.organization), scope.namespace)


def secrets_partition(organization: str) -> str:
    return f"{organization}/secret-hashes"


def _put_secret(
    organization: str, record_id: str, hashed: str, data: Mapping[str, object]
) -> list[Put]:
    scope = Scope(organization)
    return [
        Put(_secret_key(hashed), scope, data),
        Put(Key(secrets_partition(organization), record_id), scope, {"hash": hashed}),
    ]


def _record(kind: type[RecordT], item: Item | None) -> RecordT | None:
    return kind.model_validate(item.data) if item else None


def _policies(item: Item | None) -> list[Policy]:
    return [Policy.model_validate(data) for data in item.data["policies"]] if item else []


def hash_of_secret(secret: str) -> str:
    # A secret is 256 random bits, so a fast hash is as safe as a slow one.
    return hashlib.sha256(secret.encode()).hexdigest()


def hash_of_identity(organization: str, issuer: str, subject: str) -> str:
    """No secret has such a hash, so knowing these three opens nothing."""
    return f"identity-{digest(organization, issuer, subject)}"


def _secret_key(hashed: str) -> Key:
    return Key(f"secret/{hashed}")


def _organization_key(organization: str) -> Key:
    return Key(_ORGANIZATIONS, organization)


def _policies_key(organization: str) -> Key:
    return Key(f"{organization}/policies")


def record_key(kind: type[AccessRecord], organization: str, record_id: str) -> Key:
    return Key(partition(kind, organization), record_id)


def sign_in_key(purpose: str, token: str) -> Key:
    return Key(f"{purpose}/{hash_of_secret(token)}")


def _rates(organization: str) -> Range:
    return Range(f"{organization}/rates")


def _directory(organization: str, shard: int) -> str:
    return f"{organization}/users/{shard}"


def _namespaces_of(user: Scope) -> Range:
    shard = spread(user.owner) % _DIRECTORY_SHARDS
    return Range(_directory(user.organization, shard), f"{user.owner}/")
