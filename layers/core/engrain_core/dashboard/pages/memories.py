from engrain_core.dashboard.lineage import drawn
from engrain_core.dashboard.section import DashboardSection, flag, number, texts, values
from engrain_core.dashboard.visit import PAGE_ROWS, Json, RefusedError, Visit
from engrain_core.foundation.kinds import DOCUMENT, MEMORY_KINDS

section = DashboardSection("Memories", is_scoped=True)
KINDS = [
    ("semantic", "what is known"),
    *((kind, kind.replace("_", " ")) for kind in MEMORY_KINDS if kind != DOCUMENT),
]


@section.page("memories", "Memories")
def memories(visit: Visit) -> Json:
    filters = {"kind": "semantic"} | visit.given("kind", "status", "lifecycle")
    return visit.page("/memories", **filters, **visit.scope) | {"kinds": KINDS}


@section.page("search", "Search")
def search(visit: Visit) -> Json:
    if "query" not in visit.query:
        return {}
    asked = {"query": visit.query["query"], "kinds": list(MEMORY_KINDS), "includeCold": True}
    # With `explain`, looking does not count as a use.
    options = {"limit": PAGE_ROWS, "explain": True}
    return visit.call("POST", "/recall", asked | options | visit.widest)


@section.page("trends", "Trends")
def trends(visit: Visit) -> Json:
    return visit.page("/memories", kind="observation", **visit.scope)


@section.page("entity", "Entities")
def entity(visit: Visit) -> Json:
    if not (name := visit.query.get("name", "").strip()):
        return {}
    return visit.call("POST", "/entities/neighbours", {"query": name} | visit.widest)


@section.page("memory", "Memory", tab=False)
def memory(visit: Visit) -> Json:
    versions = visit.get(visit.path("/memories/{id}/versions"), **visit.scope)["memories"]
    return {"memory": versions[0], "versions": versions[1:], "lineage": drawn(visit)}


@section.action("remember", "Remembered.")
def remember(visit: Visit) -> str:
    """The form says whose it is. What the page above it shows does not count."""
    new = values(visit.form, texts("content", "kind", "userId")) | visit.given("namespace")
    if ("userId" in new) == flag(visit.form.get("forEveryone", "")):
        raise RefusedError(400, "Either name the user whose memory it is, or tick “For everyone”.")
    written = visit.call("POST", "/memories", new)
    return visit.link("memory", id=written["id"], userId=written["userId"])


section.forward(
    "edit-memory", "PATCH /memories/{id}", "Saved.", {"content": str, "version": number}
)
section.forward("forget", "DELETE /memories/{id}", "Forgotten.")
