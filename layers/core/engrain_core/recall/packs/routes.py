from contextlib import suppress

from engrain_core.access.call import Call
from engrain_core.access.permissions import Permission
from engrain_core.foundation.errors import ForbiddenError, InvalidInputError, NotFoundError
from engrain_core.foundation.models import ScopeFields
from engrain_core.foundation.paging import page_of
from engrain_core.recall.packs.models import PackPage, PackQuery, PackSummary, ToldPack
from engrain_core.recall.packs.retelling import Reteller
from engrain_core.recall.packs.store import PackRecord, PackStore
from engrain_core.runtime.web.routes import Routes

_NO_SUCH_PACK = "There is no pack with this id. One is kept for 90 days."


def routes(store: PackStore, reteller: Reteller) -> Routes:
    routes = Routes("Packs")

    @routes.get("/packs", needs=Permission.NAMESPACE_READ)
    def list_packs(call: Call, query: PackQuery) -> PackPage:
        """List the packs that were built for a user or a session, newest first."""
        scope = call.scope(query)
        if scope.user is None and scope.session is None:
            raise InvalidInputError.of("sessionId", "is needed if there is no userId")
        ids, pagination = page_of(store.ids_before(scope, query.position), query, str)
        found = store.get_many(scope.organization, ids)
        kept = (found[pack_id] for pack_id in ids if pack_id in found)
        packs = [_summary(pack) for pack in kept if scope.agent in (None, pack.scope.agent)]
        return PackPage(packs=packs, pagination=pagination)

    @routes.get("/packs/<pack_id>", needs=Permission.NAMESPACE_READ)
    def get_pack(call: Call, pack_id: str, query: ScopeFields) -> ToldPack:
        """Get what an agent was told, without what has been forgotten or erased since."""
        if (pack := store.get(call.organization, pack_id)) is None:
            raise NotFoundError(_NO_SUCH_PACK)
        all_users = False
        if pack.all_users:
            with suppress(ForbiddenError):
                call.require_all_users()
                all_users = True
        reader = call.scope_for(pack.scope, query, _NO_SUCH_PACK)
        call.audit.about("pack", pack.id)
        entries = reteller.entries(reader, pack, all_users=all_users)
        return ToldPack(**dict(_summary(pack)), entries=entries)

    return routes


def _summary(pack: PackRecord) -> PackSummary:
    return PackSummary(
        id=pack.id,
        namespace=pack.scope.namespace,
        user_id=pack.scope.user,
        agent_id=pack.scope.agent,
        session_id=pack.scope.session,
        created_at=pack.created_at,
        entry_count=len(pack.entries),
    )
