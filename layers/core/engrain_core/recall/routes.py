from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial

from engrain_core.access.call import Call
from engrain_core.access.permissions import Permission
from engrain_core.foundation.errors import InvalidInputError
from engrain_core.foundation.kinds import MEMORY_KINDS
from engrain_core.foundation.limits import PAGE_ITEMS
from engrain_core.foundation.scope import Scope
from engrain_core.recall.control_group.service import ControlGroups
from engrain_core.recall.conversation import subject_of
from engrain_core.recall.expected_reads import reads_of_request
from engrain_core.recall.models import Hit, Pack, PackRequest, Question, Recalled, RecallRequest
from engrain_core.recall.neighbours import Neighbourhood, neighbourhood
from engrain_core.recall.service import Recall
from engrain_core.runtime.web.routes import Routes
from engrain_core.storage.table import Put
from engrain_core.vault.queries import Queries

# Stores what a search found, in one write with its audit entry.
RecordSearch = Callable[[Call, Scope, Sequence[Hit]], None]
# Gets a function from the pack's id to what is stored in the pack's one write.
Synthesize = Callable[[Scope, PackRequest, Callable[[str], Sequence[Put]]], Pack]
ExpectingReads = Callable[[Scope, Question], AbstractContextManager[None]]


def routes(
    service: Recall,
    build: Synthesize,
    queries: Queries,
    record_search: RecordSearch,
    expecting_reads: ExpectingReads,
    groups: ControlGroups,
) -> Routes:
    routes = Routes("Recall")

    @routes.post("/recall", needs=Permission.NAMESPACE_READ, expects=reads_of_request)
    def recall(call: Call, body: RecallRequest) -> Recalled:
        """Search memories and artifacts, best first."""
        scope = _scope(call, body, queries)
        body.query = queries.question(scope, body.query, all_users=body.all_users)
        if groups.withholds(call, scope):
            body.withhold_lessons()
        with expecting_reads(scope, body):
            recalled = service.recall(scope, body, contacts=True)
        if not body.explain:  # that inspects the ranking, and uses nothing that it finds
            record_search(call, scope, recalled.results)
        return recalled

    @routes.post("/synthesize", needs=Permission.NAMESPACE_READ, expects=reads_of_request)
    def synthesize(call: Call, body: PackRequest) -> Pack:
        """Build a pack: what an agent should know for a query, within a token budget."""
        scope = _scope(call, body, queries)
        body.query = queries.question(scope, body.query, all_users=body.all_users)
        without_secrets = partial(queries.rewrite, scope, all_users=body.all_users)
        body.lean_on(subject_of(body.query, body.conversation or (), without_secrets))
        if groups.withholds(call, scope):
            body.withhold_lessons()
        with expecting_reads(scope, body):
            pack = build(scope, body, lambda pack_id: call.audit.about("pack", pack_id).entry())
        pack.revision = call.revision(scope)
        return pack

    @routes.post("/entities/neighbours", needs=Permission.NAMESPACE_READ)
    def list_neighbours(call: Call, body: Question) -> Neighbourhood:
        """List what is named together with the entity that `query` names."""
        scope = _scope(call, body, queries)
        body.query = queries.rewrite(scope, body.query, all_users=body.all_users)
        request = RecallRequest(**dict(body), limit=PAGE_ITEMS, kinds=list(MEMORY_KINDS))
        return neighbourhood(body.query, service.recall(scope, request))

    return routes


def _scope(call: Call, question: Question, queries: Queries) -> Scope:
    if question.all_users:
        call.require_all_users()
        call.audit.add(allUsers=True)
        if question.user_id is not None:
            raise InvalidInputError.of("allUsers", "cannot be combined with userId")
    if question.only_agent and question.agent_id is None:
        raise InvalidInputError.of("onlyAgent", "needs agentId")
    scope = call.scope(question)
    question.rewrite_values(partial(queries.rewrite, scope, all_users=question.all_users))
    return scope
