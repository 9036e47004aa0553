"""An organization that has a real record for every id that a route takes."""

import secrets
from functools import cached_property
from urllib.parse import parse_qs, urlsplit

from tests.support.app import message
from tests.support.history import deployments
from tests.support.memories import tell, write
from tests.support.people import ORG, declare, other_organization
from tests.support.planted import Planter

BUGS = "id,title,components\n1,Cart is empty,cart\n2,Cart is slow,cart\n"
RULE = {"name": "Rule", "effect": "deny", "resource": "agent:none", "action": "manage"}
# These can lock an organization's owner out, so each call gets an organization of its own.
_DISRUPTIVE = {"create_policy", "update_policy", "transfer_ownership", "erase_organization"}
# After these a record is no longer what its id was made for.
_CONSUMING = ("/confirm", "/reject", "/rotate", "/attempts", "/end")


def _fresh():
    return secrets.token_hex(4)


class Tenant:
    def __init__(self, app, client=None):
        self.app, self.client = app, client or app
        self._planter, self._made = Planter(), {}
        declare(self.client, "single")  # so that its artifacts stay listed as users are named

    def caller_of(self, operation):
        if operation["operationId"] in _DISRUPTIVE:
            return Tenant(self.app, self._other())
        return self

    def id_of(self, name, path):
        """For the path's parameter of this name."""
        name = "lifecycle_id" if name == "policy_id" and "lifecycle" in path else name
        if name not in self._made:
            self._made[name] = getattr(self, f"_{name}")()
        return self._made[name]

    def note_success(self, method, path):
        if method == "DELETE" or (method == "POST" and path.endswith(_CONSUMING)):
            self._made.clear()

    def valid_request(self, method, path):
        """The query and the body of a call that succeeds, where the schema alone does not tell."""
        asked = {"query": "Deploy the billing service"}
        bodies = {
            "/capture": lambda: message(f"I live in Porto {_fresh()}."),
            "/capture/batch": lambda: {"events": [message(_fresh())]},
            "/hmx/events": lambda: {"events": self.client.get("/hmx/events", limit=1)["events"]},
            "/recall": lambda: asked,
            "/synthesize": lambda: asked,
            "/hmx/synthesize": lambda: asked,
            "/reflect": lambda: asked,
            "/artifacts/{artifact_id}": lambda: {"pinned": True},
            "/memories/{memory_id}": lambda: {"content": f"The gate is {_fresh()}."},
            "/webhooks": self._room_for_a_webhook,
            "/control-group": lambda: {"share": 0.1},
            "/disposition": lambda: {"empathy": 2},
            "/goals/{goal_id}/attempts": lambda: {"error": "CUDA out of memory, batch_size=32"},
            "/processors/{name}/records": lambda: {"content": BUGS},
            "/adaptation": lambda: {"values": {"ranking.layer": 1}},
            "/fingerprints/inspect": lambda: {"fingerprint": self.fingerprint},
            "/fingerprints/compare": lambda: dict.fromkeys(("before", "after"), self.fingerprint),
            "/transfers": lambda: {"fingerprint": self.fingerprint},
            "/invitations/accept": lambda: {"invitation": self._invited()["invitation"]},
            "/organizations/{tenant_id}/plan": lambda: {"plan": "free"},
            "~/lifecycle-policies": lambda: {"namespace": self._namespace_id()},
            "~/members": lambda: {"email": f"{_fresh()}@example.org"},
            "~/transfer": lambda: {"memberId": self._member_id()},
            "~/teams/{team_id}/members": lambda: {"id": self._member_id()},
            "~/policies": lambda: RULE,
            "~/policies/explain": lambda: {"resource": "namespace:default", "role": "viewer"},
        }
        queries = {
            ("GET", "/fingerprints/{fingerprint_id}"): lambda: {"cursor": self._download[1]},
            ("GET", "/packs"): lambda: {"sessionId": "s1"},
            ("DELETE", "/processors/{name}/records"): lambda: {"all": "true"},
        }
        path = path.removeprefix("/v1").replace("/organizations/{organization_id}", "~")
        body = bodies.get(path, dict)() if method in ("POST", "PATCH", "PUT") else {}
        return queries.get((method, path), dict)(), body

    def assert_unharmed(self):
        """Every job gets through what was written, now and a year on."""
        for days in (0, 400):
            self.app.clock.advance(days=days)
            for job in self.app.services.jobs.by_name:
                self.app.run_job(job)
            assert self.client.get("/set-aside")["items"] == []
        assert all(job["outcome"] == "completed" for job in self.client.get("/jobs")["jobs"])

    @cached_property
    def fingerprint(self):
        self._artifact_id()
        return self.client.post("/fingerprints", {"tier": "compact"})["fingerprint"]

    @cached_property
    def _download(self):
        self._artifact_id()
        made = self.client.post("/fingerprints", {"tier": "full", "partBytes": 1_000})
        return made["id"], parse_qs(urlsplit(made["download"]).query)["cursor"][0]

    def _other(self):
        return other_organization(self.app)

    def _invited(self):
        member = {"email": f"{_fresh()}@example.org", "role": "viewer"}
        return self.client.post(f"{ORG}/members", member)

    def _organization_id(self):
        return "current"

    def _record_id(self):
        return self.client.delete(f"{ORG}/members/{self._invited()['id']}")["id"]

    def _tenant_id(self):
        return self._other().organization

    def _event_id(self):
        return self.client.capture(message(_fresh()))[0]

    def _session_id(self):
        self.client.capture(message("Hello", sessionId=(session := _fresh())))
        return session

    def _user_id(self):
        self.client.capture(message("I like tea.", userId=(user := _fresh())))
        return user

    def _artifact_id(self):
        if not self.client.get("/artifacts")["artifacts"]:
            tell(self.client, *deployments(5, agentId="deployer"))
        return self.client.get("/artifacts")["artifacts"][0]["id"]

    def _pack_id(self):
        return self.client.post("/synthesize", {"query": "Deploy the billing service"})["packId"]

    def _node_id(self):
        return self._artifact_id()

    def _memory_id(self):
        return write(self.client, f"Gate {_fresh()} opens at 6.")["id"]

    def _document_id(self):
        return self.client.post("/documents", {"title": "Leave", "content": _fresh()})["id"]

    def _model_id(self):
        for model in self.client.get("/mental-models")["mentalModels"]:
            return model["id"]
        return self.client.post("/mental-models", {"question": "How do we deploy?"})["id"]

    def _goal_id(self):
        return self.client.post("/goals", {"text": "Train a classifier"})["id"]

    def _name(self):
        self.client.post("/processors/bug-import/records", {"content": BUGS})
        self.client.post("/processors/bug-import/run")
        return "bug-import"

    def _job(self):
        return "compile"

    def _fingerprint_id(self):
        return self._download[0]

    def _vault_id(self):
        return self.client.post("/vaults", {"name": _fresh()})["id"]

    def _item_id(self):
        item = {"title": "Ledger", "value": _fresh()}
        return self.client.post(f"/vaults/{self.id_of('vault_id', '')}/items", item)["id"]

    def _review_id(self):
        self.client.capture(message(f"Try {self._planter.unnamed()}"))
        return self.client.get("/secret-reviews")["reviews"][0]["id"]

    def _room_for_a_webhook(self):
        for webhook in self.client.get("/webhooks")["webhooks"]:
            self.client.delete(f"/webhooks/{webhook['id']}")
        self._made.pop("webhook_id", None)
        return {"url": "https://hooks.invalid/engrain"}

    def _webhook_id(self):
        return self.client.post("/webhooks", self._room_for_a_webhook())["id"]

    def _key_id(self):
        return self.client.post("/api-keys", {"name": "Key", "role": "viewer"})["id"]

    def _member_id(self):
        invited = self._invited()
        self.app.client(None).post("/invitations/accept", {"invitation": invited["invitation"]})
        if team := self._made.get("team_id"):
            joining = {"id": invited["id"], "role": "team_viewer"}
            self.client.post(f"{ORG}/teams/{team}/members", joining)
        return invited["id"]

    def _team_id(self):
        self._made.pop("member_id", None)  # the next one joins it
        return self.client.post(f"{ORG}/teams", {"name": _fresh()})["id"]

    def _agent_id(self):
        return self.client.post(f"{ORG}/agents", {"name": _fresh()})["id"]

    def _namespace_id(self):
        return self.client.post(f"{ORG}/namespaces", {"name": _fresh()})["id"]

    def _policy_id(self):
        return self.client.post(f"{ORG}/policies", RULE)["id"]

    def _lifecycle_id(self):
        policy = {"namespace": self._namespace_id()}
        return self.client.post(f"{ORG}/lifecycle-policies", policy)["id"]
