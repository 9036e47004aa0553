import json
import re

from engrain_core.access.permissions import Permission
from engrain_core.dashboard.pages.memories import KINDS
from engrain_core.dashboard.section import DashboardSection, Download, flag
from engrain_core.dashboard.visit import Json, RefusedError, Visit
from engrain_core.foundation.limits import PAGE_ITEMS

section = DashboardSection("Users", is_scoped=True)
_LATEST_SHOWN = 10
# The API lists users in no order, so this many of its pages are sorted and shown as one.
_PAGES_SORTED = 5


@section.page("users", "Users")
def users(visit: Visit) -> Json:
    if not (visit.sees_all_users or visit.me["userId"]):
        return {}
    found: list[str] = []
    asked = visit.given("search", "namespace", "cursor")
    for _ in range(_PAGES_SORTED):
        page = visit.get("/users", limit=PAGE_ITEMS, **asked)
        found += (each["userId"] for each in page["users"])
        asked["cursor"] = page["pagination"]["cursor"]
        # A short page with more after it has read as much as one request may.
        if not asked["cursor"] or len(page["users"]) < PAGE_ITEMS:
            break
    return {"users": sorted(found, key=_as_people_sort), "pagination": page["pagination"]}


def _as_people_sort(user_id: str) -> list[int | str]:
    """In any case, and with user-9 before user-10."""
    parts = re.split(r"(\d+)", user_id.casefold())
    return [int(part) if n % 2 else part for n, part in enumerate(parts)]


@section.page("user", "User", tab=False)
def user(visit: Visit) -> Json:
    _require_user(visit)
    kind = visit.query.get("kind", "semantic")
    latest = visit.get("/sessions", limit=_LATEST_SHOWN, **visit.sessions_scope)
    packs = visit.get("/packs", limit=_LATEST_SHOWN, **visit.scope)["packs"]
    profile = visit.get("/profile", **visit.scope)["memories"]
    return visit.page("/memories", kind=kind, status="all", onlyUser=True, **visit.scope) | {
        "kind": kind,
        "kinds": KINDS,
        "profile": profile,
        "sessions": latest["sessions"],
        "packs": packs,
    }


@section.page("erasure", "Erase a user", Permission.NAMESPACE_WRITE, tab=False)
def erasure(visit: Visit) -> Json:
    _require_user(visit)
    path = "/users/-/erasure"
    return {
        "here": visit.get(path, userId=visit.user, namespace=visit.namespace.get("id")),
        "everywhere": visit.maybe(path, userId=visit.user),
    }


def _require_user(visit: Visit) -> None:
    if not visit.user:
        raise RefusedError(404, "The address names no user. Find one under Users.")


@section.action("export-user", "Exported.", Permission.NAMESPACE_READ)
def export_user(visit: Visit) -> Download:
    made = visit.call("POST", "/fingerprints", {"tier": "full"} | visit.scope)
    if made["fingerprint"] is None:
        raise RefusedError(413, "This is too much for a page. Use `engrain export`.")
    return Download(f"{made['id']}.json", "application/json", json.dumps(made["fingerprint"]))


@section.action("erase-user", "The user has been erased. Nothing of theirs can be read any more.")
def erase_user(visit: Visit) -> str:
    if visit.form.get("confirmation", "").strip() != (visit.user or "").strip():
        raise RefusedError(400, "Nothing was erased. Type the user's id exactly.")
    namespace = None if flag(visit.form.get("everywhere", "")) else visit.namespace.get("id", "?")
    erased = visit.call("DELETE", "/users/-", None, {"userId": visit.user, "namespace": namespace})
    if erased["status"] == "not_found":
        where = "in this namespace" if namespace else "in any namespace"
        raise RefusedError(404, f"Nothing was erased: there is no user with this id {where}.")
    return visit.link("users", userId="")
