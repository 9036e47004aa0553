"""Every route of the server is reachable through the SDK."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path

import httpx
import pytest

from engrain import ConflictError, Engrain
from tests.support.history import deployments
from tests.support.planted import Planter

HISTORY = Path(__file__).parents[2] / "examples" / "history.jsonl"


def use_the_core_loop(memory):
    lines = HISTORY.read_text(encoding="utf-8").splitlines()
    now = {"timestamp": datetime.now(UTC)}
    assert memory.capture_batch(json.loads(line) | now for line in lines).ingested == len(lines)
    assert memory.capture("message", {"content": "Hello"}, session_id="s").status == "ingested"
    assert memory.learn().artifacts.created > 0
    assert memory.learn(full=True, artifact_types=["task_schema"]).artifacts.created == 0
    assert memory.reindex().status == "completed"
    assert memory.retry_set_aside().status == "completed"
    assert list(memory.set_aside()) == list(memory.jobs.list()) == []
    assert next(memory.events.sessions(all_users=True)).session_id
    assert memory.neighbours("staging").mentions
    [hit] = memory.recall("mail relay connections", limit=1, explain=True).results
    assert "connections" in hit.content
    assert hit.explain
    pack = memory.synthesize("Deploy to staging", max_tokens=900, sections=["procedures"])
    assert pack.entries[0].provenance[0].artifact_type == "task_schema"
    assert 0 < pack.budget.used <= pack.budget.limit == 900


def use_packs(memory):
    pack = memory.synthesize("Deploy to staging", session_id="told")
    [listed] = memory.packs.list(session_id="told")
    assert len(memory.packs.get(listed.id).entries) == len(pack.entries) > 0


def use_events(memory):
    assert all(each.failures for each in memory.events.sessions(with_failures=True, all_users=True))
    [outcome] = memory.events.list(type="outcome", limit=1)
    assert memory.events.get(outcome.id) == outcome


def use_artifacts(memory):
    [best] = memory.artifacts.list(type="task_schema", sort="evidenceCount", limit=1)
    assert memory.artifacts.get(best.id).title == best.title
    assert memory.artifacts.versions(best.id)[0].version == best.version
    assert memory.artifacts.update(best.id, pinned=True).pinned
    lesson = memory.artifacts.create("Water the ferns", "Call `mist`.")
    assert memory.artifacts.update(lesson.id, content={"steps": ["Call `soak`."]}).version == 2
    lineage = memory.lineage(best.id)
    assert "event" in {node.type for node in lineage.nodes}
    assert best.id in {edge.target for edge in lineage.edges}


def use_behavior(memory):
    behavior = memory.behavior
    [busiest] = behavior.tools(limit=1, all_users=True, since="2020-01-01")
    assert busiest.interval.low <= busiest.success_rate <= busiest.interval.high
    assert next(behavior.sequences()).tasks > 1
    assert next(behavior.decisions()).choices
    assert None in {transition.source for transition in next(behavior.flows()).transitions}
    assert next(behavior.approaches()).actions
    assert next(behavior.agents()).calls >= busiest.calls
    assert list(behavior.anomalies(until="2020-01-01")) == []


def use_telemetry(memory):
    pack = memory.synthesize("Deploy to staging")
    memory.capture("feedback", {"packId": pack.pack_id, "verdict": "helpful"}, session_id="s")
    assert memory.jobs.run("compile").status == "completed"
    assert [(j.pack_id, j.helpful) for j in memory.telemetry.packs()] == [(pack.pack_id, True)]


def use_upkeep(memory):
    lifecycle, adaptation = memory.lifecycle, memory.adaptation
    policy = lifecycle.update_policy(lifecycle.create_policy().id, delete_after_days=None)
    assert list(lifecycle.policies()) == [policy]
    assert {move.after for move in lifecycle.dry_run(at="2099-01-01").moves} == {"archived"}
    lifecycle.delete_policy(policy.id)
    before = adaptation.get()
    assert adaptation.set({"ranking.recency": 2}) != before == adaptation.rollback()
    assert adaptation.freeze().frozen
    assert [revision.action for revision in adaptation.history()] == ["freeze", "rollback", "set"]
    assert memory.telemetry.prefetch().hits == 0


def use_vaults(memory):
    planter, vaults = Planter(), memory.vaults
    first, second = planter.password(), planter.password()
    vault = vaults.create("Billing", archive_after_days=30)
    assert vaults.update(vault.id, description="Ours").description == "Ours"
    assert vaults.get(vault.id) in list(vaults.list())
    item = vaults.add_item(vault.id, "Ledger login", first, item_type="password", tags=["prod"])
    assert vaults.update_item(item.reference, value=second).version == 2
    assert list(vaults.items(vault.id)) == [vaults.get_item(item.reference)]
    assert [each.version for each in vaults.versions(item.reference)] == [2, 1]
    [match] = vaults.query("ledger", tags=["prod"], item_type="password")
    assert (match.vault_name, match.item_type) == ("Billing", "password")
    assert vaults.rotate_key() == vaults.rotation()
    assert (vaults.reveal(match.id), vaults.reveal(item.reference, version=1)) == (second, first)
    vaults.delete_item(item.reference)
    vaults.delete(vault.id)


def use_secret_reviews(memory):
    planter, reviews = Planter(), memory.secret_reviews
    content = f"Either {planter.unnamed()} or {planter.unnamed()}"
    memory.capture("message", {"content": content}, session_id="s")
    one, other = reviews.list()
    assert reviews.confirm(one.id).status == "confirmed"
    assert reviews.reject(other.id) == reviews.get(other.id)


def use_goals(memory):
    goal = memory.goals.open("Train a model")
    assert goal.report(error="Out of memory at batch_size=8").action == "retry"
    assert memory.goals.resume(goal.goal.id).briefing().insights
    assert [attempt.number for attempt in goal.attempts()] == [1]
    memory.goals.delete(goal.goal.id)
    assert list(memory.goals.list()) == []


def use_processors(memory):
    assert memory.processors.submit("bug-import", HISTORY.with_name("bugs.csv")).added == 6
    created = memory.processors.run("bug-import").created
    assert len(list(memory.processors.patterns("bug-import"))) == created > 0
    assert next(memory.processors.list()).patterns == created
    memory.processors.remove("bug-import", "SHOP-101")
    assert memory.processors.clear("bug-import") == 5


def use_memories(memory):
    memories = memory.memories
    written = memories.write("My cat is called Miso.", user_id="bo")
    assert memories.update(written.id, confidence=0.5).confidence == 0.5
    assert [version.version for version in memories.versions(written.id)] == [2, 1]
    assert memories.get(written.id) in memories.list(kind="fact", user_id="bo")
    assert memories.forget("my cat", user_id="bo").forgotten == [written.id]
    assert memories.dry_run("I like tea.").candidates[0].scores.long_term > 5
    memories.delete(memories.write("On step 3.", "note", session_id="s").id)
    assert memories.end_session("s").notes_cleared == 0
    assert memories.set_policy(on_error_learn=False, agent_id="a") == memories.policy(agent_id="a")


def use_labels_and_the_profile(memory):
    labels = {"tags": ["home", "pets"], "metadata": {"floor": 2}, "user_id": "bo"}
    written = memory.memories.write("The dog sleeps upstairs.", expires_at="2999-01-01", **labels)
    kept = memory.memories.update(written.id, pinned=True, expires_at="never")
    assert (written.expires_at.year, kept.expires_at) == (2999, None)
    assert list(memory.memories.list(**labels)) == [kept]
    assert kept in memory.memories.profile(user_id="bo").memories
    assert [hit.id for hit in memory.recall("dog", **labels).results] == [kept.id]
    assert "build" not in memory.synthesize("Deploy to staging", **labels).prompt
    assert [user.user_id for user in memory.users.list("BO")] == ["bo"]
    memory.memories.delete(kept.id)


def use_documents(memory):
    documents = memory.documents
    added = documents.add("Leave", "Ask a week ahead.", tags=["hr"])
    assert documents.replace(added.id, "Ask a day ahead.") == documents.get(added.id)
    assert [each.version for each in documents.list(tags=["hr"])] == [2]
    documents.delete(added.id)


def use_control_group(memory):
    assert memory.control_group.set(0.1).share == 0.1
    assert memory.control_group.set(0) == memory.control_group.get()


def use_webhooks(memory):
    made = memory.webhooks.create("https://hooks.invalid/engrain", events=["review.created"])
    assert made.secret not in repr(made)
    assert memory.webhooks.test(made.id) == memory.webhooks.get(made.id).last_attempt
    assert [each.events for each in memory.webhooks.list()] == [["review.created"]]
    memory.webhooks.delete(made.id)


def use_reflection(memory):
    memory.memories.write("I live in Porto.", user_id="bo")
    assert "Porto" in memory.reflect("Where do I live?", user_id="bo").citations[0].content
    assert memory.set_disposition(empathy=5) == memory.disposition()
    model = memory.mental_models.save("Where do I live?", user_id="bo")
    assert memory.mental_models.refresh(model.id) == memory.mental_models.get(model.id) == model
    memory.mental_models.delete(model.id)
    assert list(memory.mental_models.list(user_id="bo")) == []


def use_fingerprints(memory):
    fingerprints = memory.fingerprints
    standard = fingerprints.export(part_bytes=8_000)
    count = fingerprints.inspect(standard).records["artifact"]
    report = fingerprints.transfer(standard, namespace="copy", part_bytes=8_000)
    assert report.records["artifact"]["added"] == count
    [transfer] = fingerprints.transfers(namespace="copy")
    assert (
        next(memory.artifacts.list(namespace="copy")).imported_from.transfer_id
        == transfer["transfer_id"]
    )
    assert fingerprints.compare(standard, standard).identical
    memory.capture_batch(deployments(5, agentId="shipper", namespace="fleet"))
    memory.learn()
    assert memory.behavior.template(namespace="fleet")["agent_id"] == "shipper"


def use_hmx(memory):
    assert memory.hmx.capture(memory.hmx.events(limit=2), namespace="copy").ingested == 2
    assert next(memory.hmx.artifacts(type="task_schema"))["source_events"]
    assert memory.hmx.synthesize("Deploy to staging", max_tokens=500)["entries"]


def use_status(memory):
    assert memory.health().checks["store"] == "ok"
    assert memory.usage_metrics(period="1h", granularity="minute").usage.events.ingested > 0


def use_administration(memory):
    assert memory.organization.rename("Acme").name == memory.organization.get().name == "Acme"
    other = memory.organization.create("Other")
    assert memory.organization.set_plan(other.id, "pro").plan == "pro"
    assert other.api_key not in repr(other)

    key = memory.api_keys.create("ci", "analyst", user_id="ada")
    assert memory.api_keys.rotate(key.id).key != key.key
    assert memory.api_keys.revoke(key.id) in memory.api_keys.list()

    team = memory.teams.update(memory.teams.create("Web").id, name="Site")
    memory.namespaces.create("site", sensitivity="internal", team_id=team.id)
    site = memory.namespaces.update("site", readable_from=["default"])
    assert site == memory.namespaces.get("site") in memory.namespaces.list()
    agent = memory.agents.update(memory.agents.create("Bot").id, role="analyst")
    assert list(memory.agents.list()) == [agent]
    assert memory.teams.add_member(team.id, agent.id, "team_agent") == memory.teams.get(team.id)
    assert memory.teams.remove_member(team.id, agent.id).members == []
    memory.agents.delete(agent.id)
    memory.teams.delete(team.id)
    assert list(memory.teams.list()) == []

    deny = memory.policies.create(
        "No", "deny", "namespace:site", "*", conditions={"roles": ["admin"]}
    )
    assert memory.policies.update(deny.id, priority=5) == next(memory.policies.list())
    assert memory.policies.explain("namespace:site", "read", role="admin").policy_id == deny.id
    memory.policies.delete(deny.id)

    assert next(memory.audit.list(action="delete_policy")).resource_id == deny.id
    assert "".join(memory.audit.export("csv")).count("organizationId") == 1
    assert memory.audit.verify().intact
    assert deny.name in [each.name for each in memory.audit.former_names()]
    memory.audit.erase_former_name(deny.id)


def use_erasure(memory):
    for erase in memory.erase.session, memory.erase.user:
        memory.capture("message", {"content": "Hi"}, session_id="a/b", user_id="a/b")
        assert memory.erase.preview_user("a/b").counts.events == 1
        assert erase("a/b").status == "completed"
    unknown = memory.erase.user("a/c")
    assert (unknown.status, unknown.removed.events, unknown.namespaces) == ("not_found", 0, [])
    event = memory.capture("message", {"content": "Bye"}, session_id="s")
    assert memory.erase.event(event.event_id).status == "completed"
    with pytest.raises(ConflictError, match="operator"):
        memory.organization.erase(memory.organization.me().organization_id)


def hand_over(memory):
    """Comes last, since the key is no longer an owner's after it."""
    memory.members.remove(memory.members.invite("gone@example.com", "viewer").id)
    invited = memory.members.invite("heir@example.com", "viewer")
    heir = memory.members.update(memory.members.accept(invited.invitation).member.id, name="Heir")
    assert memory.members.transfer_ownership(heir.id) in memory.members.list()


def take(memory):
    uses = [use for name, use in globals().items() if name.startswith("use_")]
    for use in *uses, hand_over:
        use(memory)


@pytest.mark.slow
def test_every_route_has_an_sdk_method(embedded_app):
    called = []

    def record(request):
        called.append(f"{request.method} {request.url.raw_path.decode().partition('?')[0]}")
        return embedded_app.transport.handle_request(request)

    memory = Engrain(embedded_app.key, transport=httpx.MockTransport(record))
    take(memory)

    routes = {
        f"{method.upper()} /v1{path.removeprefix('/v1')}"
        for path, methods in memory.openapi()["paths"].items()
        for method in methods
    }
    missing = sorted(routes - {route_of(call, routes) for call in called})
    assert "POST /v1/capture" in routes
    assert not missing, f"Add an SDK method, and a call in this file, for: {', '.join(missing)}"


def route_of(call, routes):
    """The route that a call matches, a fixed one before one with parameters."""
    by_fixedness = sorted(routes, key=lambda route: route.count("{"))
    return next((r for r in by_fixedness if re.fullmatch(re.sub("{.*?}", "[^/]+", r), call)), None)
