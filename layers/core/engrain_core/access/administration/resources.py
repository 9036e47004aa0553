"""What the names in a policy stand for. One that stands for nothing would protect nothing."""

from collections.abc import Callable
from itertools import chain

from engrain_core.access.administration.records import Records
from engrain_core.access.call import Call
from engrain_core.access.models import AccessRecord, Agent, ApiKey, Member, Namespace, Team
from engrain_core.access.namespaces import id_of_namespace
from engrain_core.access.policies import ANY, Conditions
from engrain_core.foundation.errors import InvalidInputError
from engrain_core.foundation.ids import is_id
from engrain_core.foundation.models import validated


class Resources:
    """Each method takes a name, an id or `*`, and gives one or more."""

    def __init__(self, records: Records) -> None:
        self._records = records
        # Each raises if a name stands for nothing. The vault adds its own.
        self.by_kind: dict[str, Callable[[Call, str], object]] = {"agent": self.agent_ids}

    def namespaces(self, call: Call, name: str) -> list[Namespace]:
        if name == ANY:
            return list(self._records.store.all(Namespace, call.organization))
        return [self._records.find(Namespace, call, id_of_namespace(name))]

    def agent_ids(self, call: Call, name: str) -> list[str]:
        """A request may give any text as its `agentId`, so a name need not be registered."""
        if is_id(name, "agt"):
            return [self._records.find(Agent, call, name).id]
        agents = self._records.store.all(Agent, call.organization)
        return [agent.id for agent in agents if name in (ANY, agent.name)] or [name]

    def checked(self, call: Call, resource: str) -> str:
        """As it is stored. Names of vaults and agents stay, for all that bear them now or later."""
        kind, _, name = resource.partition(":")
        if name == ANY:
            return resource
        if kind == "namespace":
            return f"namespace:{self.namespaces(call, name)[0].id}"
        if kind in self.by_kind:
            self.by_kind[kind](call, name)
        return resource

    def with_ids(self, call: Call, conditions: Conditions, before: Conditions) -> Conditions:
        """An id that was there `before` may stay, though its record has gone since."""
        kept, actors = (
            {*(before.actor_ids or ()), *(before.team_ids or ())},
            (Member, Agent, ApiKey),
        )
        ids = {
            "actor_ids": self._ids(call, "actorIds", conditions.actor_ids, kept, *actors),
            "team_ids": self._ids(call, "teamIds", conditions.team_ids, kept, Team),
        }
        return validated(Conditions, dict(conditions) | ids)

    def _ids(
        self,
        call: Call,
        field: str,
        given: list[str] | None,
        kept: set[str],
        *kinds: type[AccessRecord],
    ) -> list[str] | None:
        if given is None:
            return None
        stored = (self._records.store.all(kind, call.organization) for kind in kinds)
        named = [r for r in chain.from_iterable(stored) if r.id in given or r.name in given]
        ids = [record.id for record in named]
        for position, each in enumerate(given):
            if any(each in (record.id, record.name) for record in named):
                continue
            if each in kept and is_id(each, each.partition("_")[0]):
                ids.append(each)
            else:
                what = " or ".join(kind.kind for kind in kinds)
                raise InvalidInputError.of(
                    f"conditions.{field}.{position}", f"no {what} has this id or name"
                )
        return ids
