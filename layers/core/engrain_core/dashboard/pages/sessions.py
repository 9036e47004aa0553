from datetime import datetime

from engrain_core.dashboard.lineage import drawn
from engrain_core.dashboard.section import DashboardSection, texts, values
from engrain_core.dashboard.visit import Json, Visit

section = DashboardSection("Sessions", is_scoped=True)
_FILTERS = ("outcome", "tool", "withFailures", "agentId", "since", "until")
_EVENTS_SHOWN = 50
# Each takes a call to the API. The rest link to their own pages.
_PACKS_OPENED = 12


@section.page("sessions", "Sessions")
def sessions(visit: Visit) -> Json:
    return visit.page("/sessions", **values(visit.query, texts(*_FILTERS)), **visit.sessions_scope)


@section.page("session", "Session", tab=False)
def session(visit: Visit) -> Json:
    """Its events, with each pack where it was built."""
    scope = visit.scope | {"sessionId": visit.query.get("id", "none")}
    page = visit.page("/events", limit=_EVENTS_SHOWN, **scope)
    events = page["events"]
    # A pack stands on the page of the first event that follows it.
    after = visit.query.get("after", "") if "cursor" in visit.query else ""
    until = _moment(events[-1]["timestamp"]) if events and page["pagination"]["hasMore"] else "~"
    built = visit.every("/packs", "packs", **scope)
    if visit.user and not visit.me["userId"]:  # an agent that forgot to name its user
        built += visit.every("/packs", "packs", **scope | {"userId": None})
    built.sort(key=lambda pack: pack["id"])
    packs = [pack for pack in built if after < _moment(pack["createdAt"]) <= until]
    for pack in packs[:_PACKS_OPENED]:
        pack |= visit.maybe(f"/packs/{pack['id']}", **scope | {"userId": pack["userId"]})
    steps = sorted([*events, *packs], key=lambda s: _moment(s.get("timestamp") or s["createdAt"]))
    return {"steps": steps, "pagination": page["pagination"], "until": until}


def _moment(time: str) -> str:
    """Sorts as time does, whatever its zone."""
    return f"{datetime.fromisoformat(time).timestamp():020.6f}"


@section.page("pack", "Pack", tab=False)
def pack(visit: Visit) -> Json:
    return {"pack": visit.get(visit.path("/packs/{id}"), **visit.scope)}


@section.page("event", "Event", tab=False)
def event(visit: Visit) -> Json:
    return {"event": visit.get(visit.path("/events/{id}"), **visit.scope), "lineage": drawn(visit)}


section.forward("erase-event", "DELETE /events/{id}", "The event has been erased.")
section.forward(
    "erase-session", "DELETE /sessions/-", "The session has been erased.", {"sessionId": str}
)
