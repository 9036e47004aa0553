"""What a released store holds: some of everything, and the answers that it gave."""

from tests.support.app import message
from tests.support.history import deployments
from tests.support.memories import memories, said, tell, write
from tests.support.people import ORG, as_member, declare, with_key
from tests.support.planted import Planter
from tests.support.spans import TOOL, export, span

BUGS = "id,title,components\n1,Cart is empty,cart\n2,Cart is slow,cart\n3,Cart loses items,cart\n"
ADA = "userId=ada"
# What a fingerprint carries. Each is a path, and the field of its list.
PORTABLE = {
    f"/events?{ADA}&limit=100": "events",
    "/events?namespace=ops": "events",
    f"/memories?{ADA}&status=all&kind=fact&limit=100": "memories",
    "/artifacts": "artifacts",
    "/goals": "goals",
    "/processors/bug-import/patterns": "patterns",
    "/adaptation": "parameters",
    f"{ORG}/lifecycle-policies": "policies",
}
_LISTS = [
    *PORTABLE,
    *(f"{ORG}/{name}" for name in ("members", "teams", "agents", "namespaces", "policies")),
    *("/adaptation/history", "/telemetry/packs", "/secret-reviews", "/vaults", "/transfers"),
    *("/sessions", "/behavior/tools", "/disposition", "/memory-policies?agentId=careful"),
    f"/mental-models?{ADA}",
    *(f"/profile?{ADA}", f"/documents?{ADA}", "/users?search=ada", "/webhooks"),
    f"/memories?{ADA}&status=all&limit=100",
    f"/memories?{ADA}&sessionId=live&kind=note",
]


def live(app):
    """Returns the questions to ask of the store, each a method and a path, and its other keys."""
    declare(app, "single")
    app.post(f"{ORG}/namespaces", {"name": "ops", "sensitivity": "confidential"})
    reads = [*_LISTS, *_remember(app), *_work(app)]
    reveals, keys = _keep_secrets(app), _govern(app)
    app.learn()
    for job in ("compile", "consolidate", "tally", "seal"):
        app.run_job(job)
    return [*(("GET", path) for path in reads), *(("POST", path) for path in reveals)], keys


def leave_work_undone(app):
    app.capture(said("The lighthouse keeper is called Quill.", 40, userId="late"))


def _remember(app):
    ada = {"userId": "ada"}
    tell(app, said("I live in Lisbon.", **ada, idempotencyKey="first"), said("I like tea.", **ada))
    tell(app, said("I live in Porto now.", 30, **ada), said("ゲートは青い", namespace="ops"))
    tell(app, message("A large attachment", metadata={"blob": "large " * 10_000}, **ada))
    tell(app, said("I live in Zanzibar.", userId="erased"))
    app.delete("/users/erased")
    app.delete(f"/memories/{memories(app, 'preference', **ada)[0]['id']}")
    edited = f"/memories/{write(app, 'The gate opens at 6.')['id']}"
    app.patch(edited, {"content": "The gate opens at 7."})
    deleted = app.post("/mental-models", {"question": "Who keeps the gate?", **ada})
    app.delete(f"/mental-models/{deleted['id']}")
    marks = {"tags": ["gate"], "metadata": {"shift": 2}, "expiresAt": "2099-01-01T00:00:00Z"}
    write(app, "My pass is for the side gate.", **marks, **ada)
    write(app, "Trying the side gate.", "note", sessionId="live", **ada)
    options = {
        "tags": ["home"],
        "metadata": {"floor": 2},
        "pinned": True,
        "expiresAt": "2999-01-01",
    }
    app.post("/memories", {"content": "The boiler is upstairs.", **options, **ada})
    app.post("/documents", {"title": "House rules", "content": "Shoes stay outside.", **ada})
    app.post("/mental-models", {"question": "Where do I live?", **ada})
    app.patch("/disposition", {"skepticism": 5})
    app.patch("/memory-policies", {"agentId": "careful", "onErrorLearn": False})
    return [f"{edited}/versions"]


def _work(app):
    tell(app, *deployments(3, agentId="deployer"))
    app.http.post("/traces?userId=ada", json=export(span(1, TOOL))).raise_for_status()  # held
    first, second, *_ = (f"/artifacts/{a['id']}" for a in app.get("/artifacts")["artifacts"])
    app.patch(first, {"pinned": True})
    app.patch(second, {"deprecated": True, "title": "Mend a deployment"})
    app.post("/artifacts", {"title": "Order toner", "content": "Call `order_toner`."})
    verdict = {
        "packId": app.synthesize("Deploy the billing service")["packId"],
        "verdict": "helpful",
    }
    app.capture({"type": "feedback", "sessionId": "judge", "payload": verdict})
    app.data("PUT", "/control-group", {"share": 0.01})
    app.synthesize("Deploy the billing service", userId="ada", sessionId="compared")
    app.data("PUT", "/control-group", {"share": 0})
    for visit in range(6):  # so often that its pack is prefetched
        app.synthesize("Where do I live?", userId="ada", sessionId=f"visit-{visit}")
    app.run_job("prefetch")
    app.patch("/adaptation", {"values": {"confidence.evidence": 1.5}})
    app.post(f"{ORG}/lifecycle-policies", {"namespace": "ops", "frozen": True})
    opened = app.post("/goals", {"text": "Train a classifier", "idempotencyKey": "once"})
    goal = f"/goals/{opened['id']}"
    app.post(f"{goal}/attempts", {"success": False, "error": "CUDA out of memory", "score": 0.2})
    app.post("/processors/bug-import/records", {"content": BUGS})
    app.post("/processors/bug-import/run")
    template = app.post("/fingerprints", {"tier": "compact"})["fingerprint"]
    app.post("/transfers", {"fingerprint": template, "namespace": "ops"})
    lineage = first.replace("/artifacts/", "/lineage/")
    return [f"{first}/versions", second, lineage, f"{goal}/attempts", "/artifacts?namespace=ops"]


def _keep_secrets(app):
    token = Planter().github()
    tell(app, said(f"The token is {token}"), said(f"Try {Planter().unnamed()}"))
    items = f"/vaults/{app.post('/vaults', {'name': 'Ledger'})['id']}/items"
    item = app.post(items, {"title": "Ledger", "value": "the first value"})["id"]
    app.post("/vault/rotation")
    app.patch(f"{items}/{item}", {"value": "the second value"})
    app.run_job("vault")
    found = app.post("/vault/query", {"query": token})["query"].rpartition("/")[2]
    return [f"/vault/query/{each}/reveal" for each in (item, found)]


def _govern(app):
    member = as_member(app, "analyst")
    team = app.post(f"{ORG}/teams", {"name": "Platform"})["id"]
    app.post(f"{ORG}/teams/{team}/members", {"id": member.id, "role": "team_viewer"})
    app.post(f"{ORG}/agents", {"name": "deployer"})
    app.delete(f"{ORG}/agents/{app.post(f'{ORG}/agents', {'name': 'retired'})['id']}")
    rule = {"name": "Rule", "effect": "deny", "resource": "agent:none", "action": "manage"}
    app.post(f"{ORG}/policies", rule)
    app.post("/webhooks", {"url": "https://hooks.invalid/engrain", "events": ["artifact.deleted"]})
    revoked = with_key(app, "viewer")
    app.delete(f"/api-keys/{revoked.id}")
    return {"analyst": member.key, "revoked": revoked.key}
