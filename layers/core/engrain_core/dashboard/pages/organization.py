import json
import zlib

from engrain_core.access.permissions import Permission
from engrain_core.dashboard.drawing import daily
from engrain_core.dashboard.section import (
    DashboardSection,
    Download,
    NewSecret,
    flag,
    number,
    number_or_never,
    texts,
    ticked,
    values,
)
from engrain_core.dashboard.visit import ORGANIZATION, Json, RefusedError, Visit
from engrain_core.foundation.limits import REQUEST_BYTES

section = DashboardSection("Organization", Permission.ORG_USAGE, Permission.POLICY_UPDATE)
_POLICIES = f"{ORGANIZATION}/lifecycle-policies"
_TERMS = {
    **dict.fromkeys(("activeDays", "archiveAfterDays"), number),
    **dict.fromkeys(("deleteAfterDays", "expireEventsAfterDays"), number_or_never),
    "frozen": flag,
}
_WEBHOOK_EVENTS = {
    "artifact.created": "new lessons",
    "artifact.updated": "changed lessons",
    "artifact.deleted": "deleted lessons",
    "review.created": "findings to review",
    "erasure.completed": "finished erasures",
}
_GZIP = b"\x1f\x8b"


@section.page("usage", "Usage")
def usage(visit: Visit) -> Json:
    report = visit.get("/usage-metrics", period=visit.query.get("period", "30d"), granularity="day")
    return report | {"days": daily(report)}


@section.page("jobs", "Jobs")
def jobs(visit: Visit) -> Json:
    aside = visit.page("/set-aside") if visit.may(Permission.AUDIT_READ) else None
    return visit.get("/jobs") | {"health": visit.get("/health"), "aside": aside}


section.listing("lifecycle", "Lifecycle", _POLICIES, Permission.POLICY_READ)


@section.page("moves", "Lifecycle preview", Permission.POLICY_UPDATE, tab=False)
def moves(visit: Visit) -> Json:
    """What a policy would do. It is saved from here, so none goes live unseen."""
    covered = visit.query.get("covers")
    asked: Json = {"namespace": covered} if covered else {"allNamespaces": True}
    asked |= {"policy": values(visit.query, _TERMS)} | visit.given("at")
    return {"run": visit.call("POST", "/lifecycle/dry-run", asked), "terms": visit.given(*_TERMS)}


@section.page("fingerprints", "Export and import", Permission.NAMESPACE_READ)
def fingerprints(visit: Visit) -> Json:
    return visit.page("/transfers", **visit.given("namespace"))


@section.page("webhooks", "Webhooks", Permission.ORG_UPDATE)
def webhooks(visit: Visit) -> Json:
    return visit.page("/webhooks") | {"events": _WEBHOOK_EVENTS}


@section.action("add-webhook", "Added.", Permission.ORG_UPDATE)
def add_webhook(visit: Visit) -> NewSecret:
    if not (events := ticked(visit.form, "events")):
        raise RefusedError(400, "Tick at least one thing to tell it of.")
    new = values(visit.form, texts("url")) | {"events": events}
    return NewSecret(visit.call("POST", "/webhooks", new)["secret"])


for name, route, done in [
    ("test-webhook", "POST /webhooks/{id}/test", "A test was sent. Its row says how that went."),
    ("delete-webhook", "DELETE /webhooks/{id}", "Deleted."),
]:
    section.forward(name, route, done, needs=Permission.ORG_UPDATE)


@section.action("save-lifecycle", "The policy has been saved, and holds from the next daily pass.")
def save_lifecycle(visit: Visit) -> None:
    terms, covered = values(visit.form, _TERMS), visit.form.get("covers") or None
    policies = visit.every(_POLICIES, "policies")
    if earlier := next((each for each in policies if each["namespace"] == covered), None):
        visit.call("PATCH", f"{_POLICIES}/{earlier['id']}", terms)
    else:
        visit.call("POST", _POLICIES, terms | {"namespace": covered})


section.forward("delete-lifecycle", f"DELETE {_POLICIES}/{{id}}", "Deleted.")
section.forward(
    "retry",
    "POST /set-aside/retry",
    "What was set aside has been tried again.",
    needs=Permission.ORG_UPDATE,
)


@section.action("export", "Exported.", Permission.NAMESPACE_READ)
def export(visit: Visit) -> Download:
    asked = values(visit.form, {**texts("tier", "namespace"), "allUsers": flag})
    made = visit.call("POST", "/fingerprints", asked)
    if made["fingerprint"] is None:
        raise RefusedError(413, "This one is too large for a page. Use `engrain export`.")
    return Download(f"{made['id']}.json", "application/json", json.dumps(made["fingerprint"]))


@section.action("import", "The file has been imported.", Permission.NAMESPACE_WRITE)
def import_(visit: Visit) -> str:
    content = visit.files.get("file", b"")
    try:
        if content.startswith(_GZIP):
            content = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(content, REQUEST_BYTES)
        fingerprint = json.loads(content)
    except (ValueError, RecursionError, zlib.error):
        message = "The file is not JSON, or is too large for a page. Use `engrain restore`."
        raise RefusedError(400, message) from None
    target = values(visit.form, texts("namespace"))
    if (
        visit.call("POST", "/transfers", {"fingerprint": fingerprint} | target)["status"]
        == "partial"
    ):
        raise RefusedError(409, "Time ran out. Import the same file again to finish it.")
    return visit.link("fingerprints", **target)
