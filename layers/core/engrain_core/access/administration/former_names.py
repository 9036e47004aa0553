"""What removed members and deleted records were called, for reading the audit log and policies.

The names are kept apart from the log, which is sealed, so that one can be erased.
"""

from engrain_core.access import store
from engrain_core.access.administration.records import ORGANIZATION, Records, RemovedRecord
from engrain_core.access.call import Call
from engrain_core.access.models import FormerName
from engrain_core.access.permissions import Permission
from engrain_core.foundation.models import Model
from engrain_core.foundation.paging import PageQuery, Pagination
from engrain_core.runtime.web.routes import Routes


class FormerNamePage(Model):
    former_names: list[FormerName]
    pagination: Pagination


def routes(records: Records) -> Routes:
    routes, path = Routes("Audit"), f"{ORGANIZATION}/former-names"

    @routes.get(path, needs=Permission.AUDIT_READ)
    def list_former_names(call: Call, query: PageQuery) -> FormerNamePage:
        """List the names of removed members, and of deleted agents, teams, policies and vaults."""

        def is_shown(name: FormerName) -> bool:
            return name.type != "vault" or Permission.VAULT_MANAGE in call.actor.permissions

        page, pagination = records.page(FormerName, call, query, is_shown)
        return FormerNamePage(former_names=page, pagination=pagination)

    @routes.delete(f"{path}/<record_id>", needs=Permission.MEMBER_REMOVE)
    def erase_former_name(call: Call, record_id: str) -> RemovedRecord:
        """Erase one of those names for good. The audit log keeps the id."""
        with records.change(call) as writes:
            writes.append(
                store.delete(call.organization, records.find(FormerName, call, record_id))
            )
        records.table.forget_deleted()
        return RemovedRecord(id=record_id)

    return routes
