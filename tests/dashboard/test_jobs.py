"""What people come to the dashboard to do, through plain HTTP."""

import html
import re

import pytest

from engrain_core.dashboard.wording import in_plain_words
from tests.dashboard.test_site import is_signed_in, visitor
from tests.support.app import message
from tests.support.dashboard import Visitor, furnish, links, words
from tests.support.history import deployments
from tests.support.memories import contents, pack_text, tell, write
from tests.support.people import ORG, ROLES, as_member, declare, status, with_key


@pytest.fixture
def app(embedded_app):
    return embedded_app


@pytest.fixture
def owner(app):
    return visitor(app)


def alert(page):
    return html.unescape(re.search(r'role="alert">(.*?)</p>', page.text, re.S)[1])


def test_a_long_session_shows_each_pack_once_and_in_its_place(app, owner):
    write(app, "The gate opens at 6.")
    for n in range(3):
        app.capture(*(message(f"Turn {n}.{m}") for m in range(40)))
        app.clock.advance(seconds=1)
        app.synthesize("When does the gate open?", sessionId="s1")
        app.clock.advance(seconds=1)
    page, shown = owner.get("session", id="s1"), ""
    while "Next page" in page.text:
        shown, page = shown + words(page), owner.follow(page, "Next page")
    marks = re.findall(r"Turn \d\.0\b|opens at 6", shown + words(page))
    assert marks == [mark for n in range(3) for mark in (f"Turn {n}.0", "opens at 6")]


def test_a_pack_is_found_though_its_request_named_no_user_or_no_session(app, owner):
    shop = {"namespace": app.post(f"{ORG}/namespaces", {"name": "shop"})["id"]}
    tell(app, message("I live in Graz.", userId="ada", **shop))
    app.synthesize("Where do I live?", sessionId="s1", **shop)
    pack = app.synthesize("Where do I live?", userId="ada", **shop)
    assert "with no user's id" in words(owner.get("session", id="s1", userId="ada", **shop))
    assert pack["packId"] in owner.get("user", userId="ada", **shop).text
    source = owner.follow(owner.get("pack", id=pack["packId"]), "The memory and its sources")
    assert dict(source.url.params).items() >= {**shop, "userId": "ada"}.items()


def test_users_are_sorted_across_the_pages_of_the_api(app, owner, monkeypatch):
    def listed(page):
        return re.findall(r">(customer-\d+)</a>", page.text, re.I)

    ids = [f"{'cC'[n % 2]}ustomer-{n}" for n in range(5, 16)]
    app.capture(*(message("Hi", userId=each) for each in ids))
    monkeypatch.setattr("engrain_core.dashboard.pages.users.PAGE_ITEMS", 3)
    assert listed(owner.get("users")) == ids
    monkeypatch.setattr("engrain_core.dashboard.pages.users.PAGE_ITEMS", 2)
    first = owner.get("users")
    assert "only some" in words(first)
    assert sorted(listed(first) + listed(owner.follow(first, "Next page"))) == sorted(ids)


def test_the_overview_follows_its_selectors(app, owner):
    app.post(f"{ORG}/namespaces", {"name": "empty"})
    tell(app, *deployments(2, userId="ada"), message("Hello", sessionId="chat", userId="bo"))
    assert "2 of 4 calls failed" in words(owner.get(userId="ada"))
    assert not re.search("deploy-|calls failed", words(owner.get(userId="bo")))
    assert not re.search("deploy-|chat", words(owner.get(namespace="empty")))


def test_one_failure_in_210_is_counted_and_leads_to_its_session(app, owner):
    def call(n):
        payload = {"tool": "ping", "args": {"n": n}, "result": "pong", "success": n != 7}
        return {"type": "tool_call", "sessionId": f"s{n // 70}", "payload": payload, "userId": "a"}

    tell(app, *map(call, range(210)))
    tools = owner.get("tools")
    assert "ping 1 failed 210 99.5%" in words(tools)
    assert re.findall(r">(s\d)</a>", owner.follow(tools, "1 failed").text) == ["s0"]
    assert ">s0</a>" in owner.get("sessions", tool="ping ").text
    developer = visitor(app, with_key(app, "developer"))
    for name in ("tools", "sessions", "overview"):
        assert "leaves out every session that has a user" in words(developer.get(name))


@pytest.mark.slow
def test_the_playground_says_why_what_missed_and_marks_a_verdict(app, owner):
    fact = write(app, "The gate opens at 6.")
    write(app, "The gate of the north yard is painted green every spring by the caretaker.")
    asked = owner.get("playground", query="When does the gate open?", maxTokens=16)
    assert re.search("opens at 6. It (is close|has the).*narrowly missed.*painted", words(asked))

    assert "you marked it harmful" in words(owner.submit(asked, "judge", nth=1))
    app.learn()
    assert "harmful or failed × 1" in words(
        owner.get("playground", query="When does the gate open?")
    )
    assert app.get("/telemetry/packs")["packs"][0]["sourceIds"] == [fact["id"]]
    assert (app.get("/sessions")["sessions"], contents(app, "experience")) == ([], [])


def test_an_edit_changes_one_field_of_a_lesson_and_keeps_the_rest(app, owner):
    tell(app, *deployments(3))
    [before] = app.get("/artifacts", type="failure_playbook")["artifacts"]
    page = owner.get("artifact", id=before["id"])
    owner.submit(page, "edit-lesson", **{"content.recoverySteps": "Ask for a token.\r\nPush."})
    after = app.get(f"/artifacts/{before['id']}")["content"]
    assert after["recoverySteps"] == ["Ask for a token.", "Push."]
    kept = {n: v for n, v in after.items() if n != "recoverySteps"}
    assert kept
    assert kept.items() <= before["content"].items()
    assert "Ask for a token." in pack_text(app, "push_image failed: registry token expired")


@pytest.mark.slow
def test_a_users_page_has_their_memories_behind_more_than_a_page_of_shared_ones(app, owner):
    write(app, "Ada keeps bees.", userId="ada")
    for n in range(30):
        app.clock.advance(seconds=1)
        write(app, f"Gate {n} opens at {n}.")
    shown = words(owner.follow(owner.get("users", search="D"), "ada"))
    assert ("keeps bees" in shown, "Gate" in shown) == (True, False)


def test_a_memory_is_for_everyone_only_if_its_form_says_so(app, owner):
    refused = owner.submit(owner.get("memories"), "remember", content="Ada keeps bees.")
    assert "For everyone" in alert(refused)
    assert "Whose ada" in words(owner.submit(refused, "remember", userId="ada"))
    owner.submit(owner.get("memories"), "remember", content="We open at 6.", forEveryone="true")
    assert contents(app, "fact") == ["We open at 6."]
    assert "Ada keeps bees." in contents(app, "fact", userId="ada")


def test_forgetting_an_experience_lists_what_goes_with_it(app, owner):
    tell(app, message("I live in Porto. I love jazz.", userId="ada"))
    [turn] = app.get("/memories", kind="experience", userId="ada")["memories"]
    derived = app.get("/memories", kind="semantic", userId="ada")["memories"]
    page = owner.get("memory", id=turn["id"], userId="ada")
    warning = re.search(r'class="confirm".*?</details>', page.text, re.S)[0]
    assert "The whole event is erased" in warning
    assert [memory["id"] in warning for memory in derived] == [True, True]
    owner.submit(page, "forget")
    assert app.get("/memories", userId="ada")["memories"] == []


def test_an_erasure_is_counted_first_and_needs_the_users_id(app, owner):
    app.post(f"{ORG}/namespaces", {"name": "shop"})
    app.capture(*(message("Hi", userId="a/b", namespace=name) for name in ("default", "shop")))
    page = owner.get("erasure", userId="a/b")
    assert "Only default 1 0 0 0 Every namespace default, shop 2 0 0 0" in words(page)
    assert "Nothing was erased" in alert(owner.submit(page, "erase-user", confirmation="a"))
    owner.submit(page, "erase-user", confirmation="a/b", everywhere="false")
    assert app.get("/users/-/erasure", userId="a/b")["namespaces"] == ["shop"]


def test_no_form_creates_a_mistyped_namespace(app, owner):
    typed = {"name": "x", "role": "viewer", "content": "x", "title": "x", "forEveryone": "true"}
    for action in ("add-team", "create-key", "import"):
        assert "no such namespace" in alert(owner.post(action, namespace="defualt", **typed))
    for action in ("remember", "write-lesson", "judge"):
        assert "no such namespace" in alert(owner.post(action, {"namespace": "defualt"}, **typed))
    assert "no such namespace" in alert(owner.get("memories", namespace="defualt"))
    assert [each["name"] for each in app.get(f"{ORG}/namespaces")["namespaces"]] == ["default"]


def test_a_reader_to_whom_the_default_namespace_is_closed_can_choose_another(app):
    app.patch(f"{ORG}/namespaces/default", {"sensitivity": "confidential"})
    app.post(f"{ORG}/namespaces", {"name": "shop"})
    landing = visitor(app, with_key(app, "developer")).get()
    assert "confidential" in alert(landing)
    assert ">shop</option>" in landing.text


def test_a_team_is_not_added_where_it_would_have_no_access(app, owner):
    team = app.post(f"{ORG}/teams", {"name": "Payroll"})
    pay = app.post(f"{ORG}/namespaces", {"name": "pay", "sensitivity": "internal"})
    assert "pay internal Payroll" in words(
        owner.post("change-namespace", id="pay", teamId=team["id"], back="/dashboard/namespaces")
    )
    refused = owner.submit(owner.get("teams"), "add-team", name="Sales", namespace=pay["id"])
    assert "another team's" in alert(refused)
    assert app.error("POST", f"{ORG}/teams", {"name": "Sales", "namespace": "pay"})["status"] == 409
    assert len(app.get(f"{ORG}/teams")["teams"]) == 1


def test_a_removed_member_is_named_until_the_name_is_erased(app, owner):
    ann = as_member(app, "developer", "ann")
    rule = {"name": "Keep out", "effect": "deny", "resource": "namespace:default", "action": "read"}
    policy = app.post(f"{ORG}/policies", rule | {"conditions": {"actorIds": [ann.id]}})
    app.delete(f"{ORG}/members/{ann.id}")
    owner.submit(owner.get("policy", id=policy["id"]), "save-policy", userIds="bo")
    assert "ann@example.com (removed) the users bo" in words(owner.get("policies"))
    app.delete(f"{ORG}/policies/{policy['id']}")
    log = words(owner.get("audit"))
    assert "ann@example.com (removed) accept invitation" in log
    assert "delete policy Keep out (deleted policy)" in log

    owner.submit(owner.get("members"), "erase-name")
    assert "ann@" not in owner.get("audit").text + owner.get("keys").text
    assert app.post(f"{ORG}/audit/verify")["intact"]


def test_a_webhook_is_added_and_tested_and_its_secret_shown_once(app, owner):
    made = owner.submit(owner.get("webhooks"), "add-webhook", url="https://hooks.invalid/engrain")
    assert re.search(r">whsec_[\w+/]{43}=<", made.text)
    assert "whsec_" not in owner.http.get(made.url).text
    tested = words(owner.submit(owner.get("webhooks"), "test-webhook"))
    assert re.search("hooks.invalid/engrain new lessons, .* finished erasures failed", tested)
    assert "create webhook https://hooks.invalid/engrain" in words(owner.get("audit"))


def test_keys_show_their_holders_and_a_reload_makes_no_second_one(app, owner):
    as_member(app, "analyst", "ann")
    app.delete(f"{ORG}/members/{as_member(app, 'manager', 'max').id}")
    keys = owner.get("keys")
    assert "ann@example.com analyst" in words(keys)
    assert re.search(
        r"max@example.com \(removed\) – – – ended .*holder has been removed", words(keys)
    )

    made = owner.submit(keys, "create-key", name="Build")
    assert "hx_live_" in made.text
    assert "hx_live_" not in str(made.url) + owner.http.get(made.url).text
    assert len(app.get("/api-keys")["apiKeys"]) == 4


def test_an_invitation_works_once(app, owner):
    invited = owner.submit(owner.get("members"), "invite", email="ann@example.com")
    link, guest = (
        re.search(r"/dashboard/join\S+(?=<)", invited.text)[0],
        Visitor(transport=app.transport),
    )
    guest.submit(guest.submit(guest.open(link), "join"), "sign-in")
    assert is_signed_in(guest)
    assert "has been used" in alert(guest.submit(guest.open(link), "join"))


def test_policies_are_edited_tested_and_logged_by_name(app, owner):
    ann, team = as_member(app, "developer", "ann"), app.post(f"{ORG}/teams", {"name": "Sales"})
    rule = {"name": "Keep out", "effect": "deny", "resource": "namespace:default", "action": "read"}
    conditions = {"actorIds": [ann.id], "sensitivities": ["public"]}
    policy = app.post(f"{ORG}/policies", rule | {"priority": 9, "conditions": conditions})
    owner.submit(owner.get("policy", id=policy["id"]), "save-policy", priority="7")
    assert policy | {"priority": 7} in app.get(f"{ORG}/policies")["policies"]
    assert re.search("namespace: default .*ann@example.com", words(owner.get("policies")))

    def decision(who):
        return words(owner.get("decision", who=who, resource="namespace:default", action="read"))

    for who in (ann.id, ann.get("/me")["keyId"]):
        assert "The policy “Keep out” denies this" in decision(who)
    assert "Decision allow" in decision("developer")
    app.patch(f"{ORG}/policies/{policy['id']}", {"conditions": {"teamIds": [team["id"]]}})
    assert ("deny" in decision(team["id"]), "Decision allow" in decision(ann.id)) == (True, True)
    logged = words(owner.get("audit", actorId=ann.id))
    assert "ann@example.com accept invitation ann@example.com" in logged
    assert "get me" not in logged
    assert "get me" in words(owner.get("audit", actorId=ann.id, lookups="true"))


def test_a_lifecycle_policy_is_previewed_in_all_that_it_governs_before_it_is_saved(app, owner):
    for name in ("default", "shop", "exempt"):
        write(app, "The gate opens at 6.", namespace=name)
    app.post(f"{ORG}/lifecycle-policies", {"namespace": "exempt"})
    app.clock.advance(days=10)
    owner = visitor(app)
    preview = owner.get("moves", activeDays=1, archiveAfterDays=2, deleteAfterDays=3)
    assert "deleted 2" in words(preview)
    assert len(app.get(f"{ORG}/lifecycle-policies")["policies"]) == 1

    owner.submit(preview, "save-lifecycle")
    app.post("/jobs/decay")
    left = [len(contents(app, "fact", namespace=name)) for name in ("default", "shop", "exempt")]
    assert left == [0, 0, 1]


def test_a_refused_form_keeps_what_was_typed_but_no_secret(app, owner):
    refused = owner.submit(owner.get("members"), "invite", email="ann", name="Ann", role="analyst")
    assert alert(refused) == "Email: must be an address, such as ada@example.com."
    again = owner.submit(refused, "invite", email="ann@example.com")
    assert "/dashboard/join" in again.text
    assert "Ann ann@example.com" in words(owner.get("members"))

    asked = owner.get("playground", query="the gate", maxTokens=0)
    assert (alert(asked)[:12], 'value="the gate"' in asked.text) == ("Tokens: must", True)
    tested = owner.get("decision", who="viewer", resource="namespace:typo", action="read")
    assert ("no namespace" in alert(tested), 'value="namespace:typo"' in tested.text) == (
        True,
        True,
    )
    vault = owner.get("vault", id=app.post("/vaults", {"name": "v"})["id"])
    refused = owner.submit(vault, "add-secret", title="t" * 999, value="hush-hush")
    assert (refused.status_code, "hush-hush" in refused.text) == (400, False)


@pytest.mark.parametrize(
    ("told", "shown"),
    [
        ("The role viewer lacks the permission team:create.", "The role viewer may not do this."),
        ("name: String should match pattern '^a$'", "Name: is not written in the right way."),
        ("It has no key. POST /v1/api-keys gives it one.", "It has no key."),
        ("onlyAgent: needs agentId", "Only agent: needs “Agent”."),
    ],
)
def test_a_refusal_is_in_plain_words(told, shown):
    assert in_plain_words(told) == shown


@pytest.mark.slow
def test_no_role_is_offered_a_page_or_a_form_that_refuses_it(app):
    furnish(app)
    declare(app, "multi")
    app.learn()
    clients = [with_key(app, role) for role in ROLES] + [with_key(app, "developer", userId="Porto")]
    for client in clients:
        guest = visitor(app, client)
        waiting, seen, posted = ["/dashboard", "/dashboard?userId=Porto"], set(), {"sign-out"}
        while waiting:
            page = guest.open(address := waiting.pop())
            assert page.status_code == 200, (client.get("/me")["role"], address, words(page))
            for target in (
                set(re.findall(r'"post" action="/dashboard/([\w-]+)', page.text)) - posted
            ):
                posted.add(target)
                # With ids that name nothing, so that only the role can be what refuses.
                answer = guest.submit(page, target, id="none", team="none", sessionId="none")
                assert answer.status_code != 403, (client.get("/me")["role"], target)
            for address, _ in links(page):
                kind = (address.partition("?")[0], "userId" in address)
                waiting += [address] * (kind not in seen)
                seen.add(kind)
    closed = visitor(app, clients[0]).get("reviews")
    assert (closed.status_code, "Sign out" in closed.text) == (403, True)
    assert status(clients[0], "GET", "/secret-reviews") == 403
