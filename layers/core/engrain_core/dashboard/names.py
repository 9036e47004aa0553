"""What the organization's ids are called, for pages that show or pick them."""

import re
from functools import cached_property

from engrain_core.access.permissions import Permission
from engrain_core.dashboard.rendering import short
from engrain_core.dashboard.visit import ORGANIZATION, Json, Visit

_ID = re.compile(r"\b[a-z]{2,8}_[0-9a-f]{32}\b")
_LISTS = {
    "members": (f"{ORGANIZATION}/members", Permission.MEMBER_READ),
    "agents": (f"{ORGANIZATION}/agents", Permission.AGENT_READ),
    "teams": (f"{ORGANIZATION}/teams", Permission.TEAM_READ),
    "apiKeys": ("/api-keys", Permission.AGENT_UPDATE),
    "policies": (f"{ORGANIZATION}/policies", Permission.POLICY_READ),
    "vaults": ("/vaults", Permission.VAULT_READ),
    "webhooks": ("/webhooks", Permission.ORG_UPDATE),
    "formerNames": (f"{ORGANIZATION}/former-names", Permission.AUDIT_READ),
}


class Names:
    """Each list is read when it is first needed, and is empty for a reader who may not see it."""

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._read: dict[str, dict[str, str]] = {}

    def of(self, *kinds: str) -> dict[str, str]:
        """By id, in the order of their names."""
        for kind in set(kinds) - self._read.keys():
            path, needs = _LISTS[kind]
            rows = self._visit.every(path, kind) if self._visit.may(needs) else []
            self._read[kind] = {row["id"]: _name(kind, row) for row in rows}
        found = [pair for kind in kinds for pair in self._read[kind].items()]
        return dict(sorted(found, key=lambda pair: pair[1].casefold()))

    @cached_property
    def everything(self) -> dict[str, str]:
        return self.of(*_LISTS) | self._visit.namespaces

    def within(self, text: str, *, quoted: bool = False) -> str:
        """The text with a name for each id. One that has none is shortened."""
        form = "“{}”" if quoted else "{}"
        return _ID.sub(lambda id_: form.format(self.everything.get(id_[0], short(id_[0]))), text)


def _name(kind: str, row: Json) -> str:
    if kind == "apiKeys":  # many have the same name
        return f"{row['name']} ({row['holder'] or '…' + row['hint']})"
    if kind == "formerNames":
        return (
            f"{row['name']} ({'removed' if row['type'] == 'member' else 'deleted ' + row['type']})"
        )
    return str(row.get("name") or row["url"])
