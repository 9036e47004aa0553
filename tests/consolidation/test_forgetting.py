import json
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from unittest.mock import DEFAULT, patch

import pytest

from engrain import Engrain
from engrain_core.memories.forgetting.unfinished import UnfinishedDeletions
from tests.compatibility.stores import RELEASED, fingerprint_of, open_release
from tests.consolidation.conversations import everything_read, play
from tests.support.app import message, open_app
from tests.support.clocks import clock_off_by
from tests.support.dump import dump, places_holding
from tests.support.memories import contents, memories, pack_text, said, tell, write
from tests.support.people import ORG, declare, with_key
from tests.support.planted import Planter


def test_a_clear_match_is_forgotten_with_its_turn_and_the_rest_of_the_turn_stays(app, tmp_path):
    tell(app, "My cat is called Zorblax. I live in Lisbon.")

    tell(app, said("Forget what I told you about my cat.", day=1))
    app.post("/reindex", {})

    assert contents(app) == ["I live in Lisbon"]
    assert "Lisbon" in pack_text(app, "Where do I live?")
    assert places_holding(dump(app, tmp_path), "Zorblax") == []


def test_forgetting_takes_a_facts_history_and_the_request_that_repeats_it(embedded_app):
    app = embedded_app
    tell(app, "I live in Lisbon.", said("I live in Porto now.", 1))

    tell(app, said("Please forget that I live in Porto.", 2))

    assert contents(app, None, status="all") == []


def test_an_unclear_request_removes_nothing_and_leaves_the_candidates_in_the_session(embedded_app):
    app = embedded_app
    tell(app, "My cat is called Miso.", "I love drawing my cat.")

    tell(app, said("Forget what I told you about my cat.", day=1))

    assert len(contents(app)) == 2
    [note] = contents(app, "note")
    assert "Miso" in note
    assert "drawing" in note
    assert note in pack_text(app, "Anything else?", sessionId="day-1")
    answer = app.post("/memories/forget", {"about": "my cat"})
    assert (answer["forgotten"], len(answer["candidates"])) == ([], 2)


def test_a_request_spares_what_is_said_after_it_and_is_heeded_once(embedded_app):
    app = embedded_app
    request = "Hello. Forget what I told you about my dog."
    tell(app, "My dog is called Rex.", said(request, 1), said("My dog is called Ned.", 2))
    assert contents(app) == ["My dog is called Ned"]

    tell(app, said("I love walking my dog.", day=-5))
    app.post("/reindex", {})

    assert len(contents(app)) == 2


def test_a_user_cannot_have_a_shared_memory_forgotten(embedded_app):
    write(embedded_app, "The office cat is called Miso.")

    tell(embedded_app, said("Forget what I told you about the office cat.", userId="ada"))

    assert len(contents(embedded_app)) == 1


def test_asking_what_is_remembered_gives_the_users_own_memories(embedded_app):
    app, question = embedded_app, "What do you remember about me?"
    tell(app, said("I like tea. I work at Globex.", userId="ada"), said("I like rum.", userId="bo"))

    pack = pack_text(app, question, userId="ada")
    answer = app.post("/reflect", {"query": question, "userId": "ada"})["answer"]

    for text in (pack, answer):
        assert ("tea" in text, "Globex" in text, "rum" in text) == (True, True, False)


def test_forgetting_that_leaves_no_copy_in_any_store(app, tmp_path):
    play(app, ["My salary is 84,250. I like rowing.", "> Got it, 84,250 a year."])
    app.post("/mental-models", {"question": "What do I earn?"})
    write(app, "The user's salary is 84,250", "note", sessionId="other")
    app.learn()
    assert "84,250" in app.get("/mental-models")["mentalModels"][0]["answer"]

    app.capture(message("Forget that.", sessionId="day-0"))
    app.capture(message("Okay, I will not keep your 84,250.", "assistant", "day-0"))

    assert "84,250" not in everything_read(app, "What is my salary?", sessionId="day-0")
    app.learn(scope="full")
    assert places_holding(dump(app, tmp_path), "84,250") == []
    assert contents(app, "preference") == ["I like rowing"]


def test_deleting_and_editing_reach_the_turn_and_its_echo_at_once(app):
    told = ["I live in Lisbon. I work at Globex.", "> Lisbon is lovely. You must like Globex."]

    play(app, [*told, "DELETE Globex", "EDIT Lisbon: I live in Porto"])

    assert pack_text(app, "Where do I live and work?").count("\n") == 0
    read = everything_read(app, "Lisbon Globex")
    assert ("Lisbon" in read, "Globex" in read, "Porto" in read) == (False, False, True)


def test_an_edited_memory_still_goes_with_the_event_that_it_came_from(embedded_app):
    app = embedded_app
    play(app, ["I live in Lisbon.", "EDIT Lisbon: I live in Porto"])

    app.delete(f"/events/{app.get('/events')['events'][0]['id']}")

    assert contents(app) == []


@pytest.mark.parametrize("how", ["said", "edited"])
def test_a_done_intention_that_is_edited_into_a_fact_is_active(embedded_app, how):
    app = embedded_app
    tell(app, "I need to fix the login later.")
    path = f"/memories/{memories(app, 'intention')[0]['id']}"
    app.patch(path, {"priority": "high"})
    if how == "said":
        tell(app, said("I fixed the login.", 1))
    else:
        app.patch(path, {"status": "done"})

    edited = app.patch(path, {"kind": "fact", "content": "The login uses passkeys."})

    assert (edited["status"], "priority" in edited["details"]) == ("active", False)
    assert contents(app, "fact") == ["The login uses passkeys."]


def test_an_export_and_a_retry_bring_nothing_back(embedded_app, tmp_path):
    app, turn = embedded_app, said("My brother Teo is in rehab.", idempotencyKey="first")
    tell(app, turn, said("I hope Teo gets well.", role="assistant"))
    before = app.post("/fingerprints", {"tier": "full"})["fingerprint"]

    assert app.post("/memories/forget", {"about": "my brother"})["forgotten"]

    assert app.post("/capture", turn)["status"] == "duplicate"
    app.post("/transfers", {"fingerprint": before})
    assert "Teo" not in json.dumps(app.post("/fingerprints", {"tier": "full"}))
    assert "Teo" not in everything_read(app, "Teo")


def test_a_tools_input_a_clients_fact_and_a_lesson_lose_it_too(embedded_app, tmp_path):
    # Fewer digits turn up by chance in random ids.
    app, saving = embedded_app, {"tool": "save", "args": {"salary": 9153726, "folder": "taxes"}}
    facts = {"extractedMemories": ["User earns 9,153,726 a year", "User rows"]}
    tell(
        app,
        said("My salary is 9,153,726.", metadata=facts),
        said("") | {"type": "tool_call", "payload": saving | {"result": "ok"}},
        said("") | {"type": "outcome", "payload": {"success": True}},
    )
    [rows] = [m["id"] for m in memories(app, "fact") if "rows" in m["content"]]
    assert "9,153,726" in contents(app, "program")[0]

    tell(app, said("Please forget my salary.", 1))

    app.ports.table.forget_deleted()
    assert places_holding(dump(app, tmp_path), "9,153,726", "9153726") == []
    assert "taxes" in app.recall("taxes")[0]["content"]
    assert app.get(f"/memories/{rows}")["content"] == "User rows"


@pytest.mark.parametrize(
    ("told", "others", "own"),
    [
        (
            "I live in Lisbon.",
            ["Madonna lives in Lisbon.", "live music Lisbon", {"who": "Rui", "address": "Lisbon"}],
            "User lives in Lisbon",
        ),
        ("I use Postgres.", ["USE_POSTGRES=1", "Using postgres driver"], "I use Postgres"),
    ],
)
def test_a_tools_result_loses_only_what_it_says_of_the_user(embedded_app, told, others, own):
    app = embedded_app
    results = [{"tool": "search", "result": result} for result in (*others, own)]
    events = [said("", 1) | {"type": "tool_result", "payload": each} for each in results]
    ids = tell(app, told, *events)[1:]

    app.delete(f"/memories/{memories(app, 'fact')[0]['id']}")

    assert [app.get(f"/events/{i}")["payload"]["result"] for i in ids] == [*others, "[…]"]


def test_work_that_follows_a_preference_goes_on_naming_it(embedded_app):
    app, run = embedded_app, {"tool": "bash", "args": {"command": "python -m pytest"}}
    call = said("") | {"type": "tool_call", "payload": run}
    _, call_id = tell(app, "I prefer Python. Run the tests.", call)

    app.delete(f"/memories/{memories(app, 'preference')[0]['id']}")

    assert app.get(f"/events/{call_id}")["payload"] == run


def test_a_forgotten_secret_leaves_the_vault_and_another_of_its_turn_stays(embedded_app):
    app, planter = embedded_app, Planter()
    tell(app, f"My deploy token is {planter.github()}. Our CI uses {planter.github()}.")

    tell(app, said("Forget what I told you about my deploy token.", 1))

    [vault] = app.get("/vaults")["vaults"]
    [item] = app.get(f"/vaults/{vault['id']}/items")["items"]
    assert contents(app, "episodic") == [f"Our CI uses vault://{vault['id']}/{item['id']}."]


def test_a_deleted_decision_is_not_told_by_its_event(embedded_app):
    chosen = {"chosen": "Kafka", "options": ["Kafka", "SQS"], "reasoning": "it replays the log"}
    tell(embedded_app, said("") | {"type": "decision", "payload": chosen})

    play(embedded_app, ["DELETE Kafka"], learning=True)

    assert "Kafka" not in everything_read(embedded_app, "Kafka")


def test_deleting_a_turn_takes_its_echo(embedded_app):
    app = embedded_app
    play(app, ["I owe Marlowe 7,300 euros.", "> 7,300 is a lot. Anything else today?"])
    [turn] = [m for m in memories(app, "experience") if m["speaker"] == "user"]

    app.delete(f"/memories/{turn['id']}")

    assert contents(app, "experience") == ["Anything else today?"]


def test_a_shared_memory_is_deleted_from_what_each_user_was_told(embedded_app):
    app, echo = embedded_app, "The office cat is called Miso. Lunch is at one."
    shared = write(app, "The office cat is called Miso.")
    tell(app, said(echo, role="assistant", userId="ada"))

    app.delete(f"/memories/{shared['id']}")

    assert contents(app, "experience", userId="ada") == ["Lunch is at one."]


def test_one_users_request_leaves_what_another_said_and_was_told(embedded_app):
    app, told = embedded_app, ["My salary is 84k.", "> Got it, 84k a year."]
    play(app, told, userId="bo")

    play(app, [*told, "Forget that."], learning=True, userId="ada")

    assert contents(app, None, userId="ada") == []
    assert len(contents(app, None, userId="bo")) == 3


def test_among_many_users_a_session_forgets_only_its_own_also_from_before(embedded_app):
    app = embedded_app
    tell(app, *(said("I live in Lisbon.", sessionId=name) for name in "ab"))
    tell(app, said("My salary is 84k. I like rowing.", sessionId="a"))
    write(app, "Our office is in Lisbon.")
    declare(app, "multi")

    tell(app, said("Forget where I live. Forget my salary.", 1, sessionId="a"))

    def told(session):
        pack = pack_text(app, "Where do I live? Salary, rowing, office", sessionId=session)
        return [words for words in ("live in", "84k", "rowing", "office") if words in pack]

    assert [told(name) for name in "abc"] == [
        ["rowing", "office"],
        ["live in", "office"],
        ["office"],
    ]


def test_what_is_kept_to_catch_later_echoes_goes_after_a_day_or_with_its_user(
    embedded_app, tmp_path
):
    def orders():
        rows = b"".join(v for k, v in dump(app, tmp_path).items() if k.startswith("rows"))
        return rows.count(b'"traces"')

    app = embedded_app
    for user in ("ada", "bo"):
        play(app, ["My salary is 84k.", "Forget that."], userId=user)
    assert orders() == 2

    app.delete("/users/ada")
    assert orders() == 1
    app.clock.advance(hours=25)
    app.run_job("sweep")
    assert orders() == 0


def test_a_memory_that_a_policy_deletes_for_disuse_leaves_its_turn(embedded_app):
    app = embedded_app
    tell(app, "I like tea.")
    app.post(f"{ORG}/lifecycle-policies", {"deleteAfterDays": 400})
    app.clock.advance(days=2_000)
    app.run_job("decay")

    app.post("/reindex")
    app.clock.advance(minutes=21)
    for job in ("sweep", "consolidate"):
        app.run_job(job)

    assert (contents(app), contents(app, "episodic")) == ([], ["I like tea."])


@contextmanager
def as_the_last_release(app, days_ago):
    """Its ids had no era, and it cut no turns."""
    app.clock.now = datetime.now(UTC) + timedelta(seconds=30)  # audit entries follow their ids
    with (
        clock_off_by(timedelta(days=-days_ago), app),
        patch("engrain_core.foundation.ids._era", SimpleNamespace(get=int, set=id, reset=id)),
        patch("engrain_core.memories.forgetting.service.STATED_KINDS", ()),
        patch.multiple(UnfinishedDeletions, look_once=DEFAULT, notice=DEFAULT),
    ):
        yield


def test_an_upgrade_finishes_a_callers_deletion_and_not_a_policys(embedded_app):
    app = embedded_app
    with as_the_last_release(app, days_ago=900):
        app.post(f"{ORG}/lifecycle-policies", {"deleteAfterDays": 400})
        tell(app, "I like tea.", said("I live in Lisbon.", 1))
    with as_the_last_release(app, days_ago=800):
        app.delete(f"/memories/{memories(app, 'fact')[0]['id']}")
    with as_the_last_release(app, days_ago=100):
        app.run_job("decay")
    assert (contents(app), len(contents(app, "episodic"))) == ([], 2)

    app.learn()

    assert contents(app, "episodic") == ["I like tea."]


def test_what_the_last_release_deleted_leaves_its_turn_at_the_first_job(backend, tmp_path):
    with open_release(RELEASED / "format-1", backend, tmp_path) as (app, _):
        assert "I like tea." in contents(app, "episodic", userId="ada")

        app.learn()

        read = everything_read(app, "Do I like tea?", userId="ada")
        assert ("like tea" in read, "Lisbon" in read) == (False, True)


def test_it_also_leaves_a_turn_that_an_export_of_that_release_brings(tmp_path):
    file, _ = fingerprint_of(RELEASED / "format-1", tmp_path)
    with open_app("embedded", tmp_path) as app:
        Engrain(app.key, transport=app.transport).fingerprints.transfer(file)

        app.clock.advance(minutes=21)
        for job in ("sweep", "consolidate"):
            app.run_job(job)

        assert "like tea" not in everything_read(app, "Do I like tea?", userId="ada")


def test_no_summary_prefetched_pack_or_other_read_tells_it(embedded_app, tmp_path):
    app, query = embedded_app, "Which teas do I like?"
    tell(app, "I like green tea.", "I like zorbic tea.", said("I really like green tea.", 1))
    assert "zorbic" in contents(app, "observation")[0]
    for session in "abcde":
        for asked in ("Hello", query)[: 1 if session == "e" else 2]:
            app.synthesize(asked, sessionId=session)
    app.run_job("prefetch")
    assert app.get("/prefetch")["cached"]

    app.capture(said("Please forget that I like zorbic tea.", 2))

    reads = [app.synthesize(query, sessionId="c"), app.post("/reflect", {"query": query})]
    assert all("green tea" in str(read) for read in reads)
    assert places_holding(dump(app, tmp_path), "zorbic") == []


def test_a_call_for_a_session_reaches_what_it_said_before_there_were_many_users(embedded_app):
    app = embedded_app
    tell(app, *(said(f"My cat is called {name}.", sessionId=name) for name in ("Miso", "Tofu")))
    declare(app, "multi")

    assert app.post("/memories/forget", {"about": "my cat", "sessionId": "Miso"})["forgotten"]

    declare(app, "single")
    assert contents(app, None) == ["My cat is called Tofu", "My cat is called Tofu."]


def test_a_namespaces_only_user_can_forget_what_they_said_before_they_were_named(embedded_app):
    app, ada = embedded_app, {"userId": "ada"}
    tell(app, "I live in Lisbon. I row.", said("Lisbon is lovely.", role="assistant"))
    tell(app, said("My cat is called Miso.", 1), said("I live in Lisbon.", 2, **ada))
    write(app, "My cat is called Miso and is insured")

    tell(app, said("Forget that I live in Lisbon.", 3, **ada))
    app.post("/memories/forget", {"about": "everything about my cat", **ada})

    assert "Lisbon" not in everything_read(app, "Where do I live?", **ada)
    assert contents(app, "episodic", **ada) == ["I row."]
    assert "My cat is called Miso and is insured" in contents(app, **ada)


@pytest.mark.parametrize("is_held", [True, False])
def test_a_held_key_or_one_of_a_team_leaves_turns_with_no_user(embedded_app, is_held):
    app = asking = embedded_app
    tell(app, "I live in Lisbon.")
    if is_held:
        asking = with_key(app, "developer", userId="ada")
    else:
        declare(app, "single")

    asking.capture(said("Forget where I live.", 2, userId="ada"))
    asking.post("/memories/forget", {"about": "where I live", "userId": "ada"})
    app.learn()

    assert contents(app, "episodic") == ["I live in Lisbon."]
