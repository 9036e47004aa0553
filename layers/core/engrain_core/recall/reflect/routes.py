from engrain_core.access.call import Call
from engrain_core.access.permissions import Permission
from engrain_core.access.sharing import require_may_configure, require_may_write
from engrain_core.foundation.errors import NotFoundError
from engrain_core.foundation.kinds import MEMORY_KINDS
from engrain_core.foundation.memory import Memory
from engrain_core.foundation.models import ScopeFields
from engrain_core.foundation.paging import page_of
from engrain_core.memories.editing import Editor
from engrain_core.memories.listing import Listing
from engrain_core.memories.models import Deleted
from engrain_core.memories.visible import VisibleMemories
from engrain_core.recall.control_group.service import ControlGroups
from engrain_core.recall.reflect.disposition import Disposition, DispositionChange
from engrain_core.recall.reflect.mental_models import KIND, NO_SUCH_MODEL, MentalModels, view
from engrain_core.recall.reflect.models import (
    MentalModel,
    MentalModelPage,
    MentalModelQuery,
    NewMentalModel,
    Reflection,
    ReflectRequest,
)
from engrain_core.recall.reflect.service import Reflect
from engrain_core.runtime.web.routes import Routes
from engrain_core.vault.contacts import Contacts
from engrain_core.vault.queries import Queries

READ, WRITE = Permission.NAMESPACE_READ, Permission.NAMESPACE_WRITE


def routes(service: Reflect, queries: Queries, contacts: Contacts, groups: ControlGroups) -> Routes:
    routes = Routes("Reflect")

    @routes.post("/reflect", needs=READ)
    def reflect(call: Call, body: ReflectRequest) -> Reflection:
        """Answer a question from memory, with citations."""
        scope = call.scope(body)
        question = queries.question(scope, body.query)
        reflection = service.answer(scope, question, in_control_group=groups.withholds(call, scope))
        # Only now, so that no language model is sent them.
        quoted = [each for each in reflection.citations if each.kind in MEMORY_KINDS]
        fill = contacts.filler(scope, (each.content for each in quoted))
        for citation in quoted:
            citation.content = fill(citation.content)
        reflection.answer = fill(reflection.answer)
        return reflection

    @routes.get("/disposition", needs=READ)
    def get_disposition(call: Call, query: ScopeFields) -> Disposition:
        """Get how reflect weighs evidence in a namespace."""
        return service.dispositions.of(call.scope(query))

    @routes.patch("/disposition", needs=WRITE)
    def change_disposition(call: Call, body: DispositionChange) -> Disposition:
        """Change how reflect weighs evidence in a namespace."""
        scope = call.scope(body, write=True)
        require_may_configure(call, scope)
        return service.dispositions.change(scope, body)

    return routes


def mental_model_routes(
    models: MentalModels, listing: Listing, visible: VisibleMemories, editor: Editor
) -> Routes:
    routes = Routes("Reflect")

    def find(call: Call, model_id: str, fields: ScopeFields, *, write: bool) -> Memory:
        found = listing.find(call, model_id, fields, write=write)
        if found.kind != KIND:
            raise NotFoundError(NO_SUCH_MODEL)
        return found

    @routes.post("/mental-models", needs=WRITE)
    def save_mental_model(call: Call, body: NewMentalModel) -> MentalModel:
        """Save a question, and answer it."""
        scope = call.scope_to_store(body)
        require_may_write(call, scope)
        model = models.save(scope, body.question)
        call.audit.about("memory", model.id)
        return view(model)

    @routes.get("/mental-models", needs=READ)
    def list_mental_models(call: Call, query: MentalModelQuery) -> MentalModelPage:
        """List the saved questions, with their answers."""
        scope = call.scope(query)
        saved = [model for owner in scope.visible_owners for model in models.of(scope, owner)]
        saved = visible.among(scope.organization, saved)
        ahead = sorted((m for m in saved if m.id > (query.position or "")), key=lambda m: m.id)
        page, pagination = page_of(ahead, query, lambda model: model.id)
        shown = [view(models.current(scope, model)) for model in page]
        return MentalModelPage(mental_models=shown, pagination=pagination)

    @routes.get("/mental-models/<model_id>", needs=READ)
    def get_mental_model(call: Call, model_id: str, query: ScopeFields) -> MentalModel:
        """Get a saved question and its answer."""
        model = find(call, model_id, query, write=False)
        return view(models.current(call.scope_for(model.home, query, NO_SUCH_MODEL), model))

    @routes.post("/mental-models/<model_id>/refresh", needs=WRITE)
    def refresh_mental_model(call: Call, model_id: str, body: ScopeFields) -> MentalModel:
        """Answer a saved question again, now."""
        return view(models.refresh(find(call, model_id, body, write=True)))

    @routes.delete("/mental-models/<model_id>", needs=WRITE)
    def delete_mental_model(call: Call, model_id: str, query: ScopeFields) -> Deleted:
        """Delete a saved question."""
        editor.delete(find(call, model_id, query, write=True).scope, [model_id])
        return Deleted(id=model_id)

    return routes
