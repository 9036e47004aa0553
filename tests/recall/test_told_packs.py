import random

import pytest

from tests.compiler.histories import command, learned, says, session
from tests.compiler.test_little_evidence import booking
from tests.support.app import message
from tests.support.dump import dump, places_holding
from tests.support.history import deployments
from tests.support.memories import said, tell, write
from tests.support.people import ORG, other_organization, status, with_key

QUESTION = "When does the gate open?"
LIKES = [("love", "tram"), ("really like", "castle"), ("adore", "river"), ("love", "market")]
DEPLOY = "Deploy the billing service"


def told(client, pack):
    entries = client.get(f"/packs/{pack['packId']}")["entries"]
    return [(entry["state"], entry["content"]) for entry in entries]


def as_told(pack):
    return [("as_told", entry["content"]) for entry in pack["entries"]]


def test_a_pack_is_read_back_as_it_was_told_until_its_source_is_forgotten(app):
    fact = write(app, "The gate opens at 6.", userId="ada")
    pack = app.synthesize(QUESTION, userId="ada", sessionId="s1")
    app.patch(f"/memories/{fact['id']}", {"content": "The gate opens at 7."})
    assert told(app, pack) == as_told(pack) != []
    app.delete(f"/memories/{fact['id']}")
    assert told(app, pack) == [("gone", None)]
    app.delete("/users/ada")
    assert status(app, "GET", f"/packs/{pack['packId']}") == 404
    assert app.get("/packs", userId="ada")["packs"] == []


def test_a_lesson_is_read_back_whatever_has_become_of_it(embedded_app):
    app = embedded_app
    tell(app, *deployments(5))
    packs = [app.synthesize(DEPLOY, options={"sections": ["procedures", "failures"]})]
    lesson = f"/artifacts/{packs[0]['entries'][0]['provenance'][0]['sourceId']}"
    for change in (
        lambda: tell(app, *deployments(6)[60:]),
        lambda: app.patch(lesson, {"title": "Ship a service"}),
        lambda: app.patch(lesson, {"content": "To deploy a service, call `ship`."}),
        lambda: app.patch(lesson, {"deprecated": True}),
    ):
        change()
        packs.append(app.synthesize(DEPLOY))
        assert packs[-1]["entries"][:1] != packs[-2]["entries"][:1]
    app.learn(scope="full")
    assert [told(app, pack) for pack in packs] == list(map(as_told, packs))


def test_what_was_composed_or_cut_to_fit_is_read_back_after_a_recompile(embedded_app):
    app, asked = embedded_app, "Please extend my stay and add breakfast"
    wishes = [("Extend my stay", "extend_stay")] * 9 + [("Add breakfast", "add_breakfast")] * 3
    learned(app, [booking(n, *wish) for n, wish in enumerate(wishes)])
    whole, part = (
        app.synthesize(asked, options={"sections": ["procedures"], "maxTokens": tokens})
        for tokens in (500, 20)
    )
    assert "put together" in whole["entries"][0]["content"]
    assert "…" in part["entries"][0]["content"]
    learned(
        app, [booking(20 + n, "Extend my stay", "check_rooms", "extend_stay") for n in range(9)]
    )
    assert [told(app, whole), told(app, part)] == [as_told(whole), as_told(part)]
    [entry] = app.get(f"/packs/{whole['packId']}")["entries"]
    assert len(entry["otherSourceIds"]) == 1


def test_an_observation_is_read_back_as_it_was_before_it_grew(embedded_app):
    app, ada = embedded_app, {"userId": "ada"}
    likes = [f"I {verb} the Lisbon {thing}" for verb, thing in LIKES]
    *_, last = [write(app, text, "preference", **ada) for text in likes[:3]]
    [observation] = app.get("/memories", kind="observation", **ada)["memories"]
    pack = app.synthesize("On Lisbon", **ada)
    assert observation["id"] in str(pack)
    write(app, likes[3], "preference", **ada)
    assert app.get(f"/memories/{observation['id']}")["content"] != observation["content"]
    assert told(app, pack) == as_told(pack)
    app.delete(f"/memories/{last['id']}")
    assert likes[2] not in str(told(app, pack))


def test_any_turn_is_read_back_under_any_budget(embedded_app):
    app, chance = embedded_app, random.Random(7)
    pieces = [
        "gate ",
        "…",
        "… ",
        "@",
        "Jan ",
        "大门几点开。",
        "\n",
        "ada@example.org ",
        "3 runs. ",
        "🎉",
    ]
    for n, speaker in enumerate(["@", "Jan", "2026", "…", "李", "e"]):
        text = "".join(chance.choices(pieces, k=chance.choice([9, 60, 300]))) + " gate 大门"
        turn = said(text, userId=f"u{n}")
        turn["payload"]["name"] = speaker
        app.capture(turn)
        for tokens in (1, 2, 5, chance.randrange(6, 90), 900):
            options = {"maxTokens": tokens, "render": tokens > 5, "includeProvenance": n > 2}
            pack = app.synthesize("gate 大门", userId=f"u{n}", options=options)
            assert told(app, pack) == as_told(pack)
            assert all(entry["content"].strip("… ") for entry in pack["entries"])
        assert pack["entries"]


def test_contact_details_are_read_back_from_the_vault_alone(embedded_app, tmp_path):
    app, filler = embedded_app, "The committee met again and talked. " * 9
    tell(app, message(f"{filler}Send invoices to ada@example.org. {filler}", userId="ada"))
    for tokens in (30, 500):
        pack = app.synthesize("send invoices", userId="ada", options={"maxTokens": tokens})
        assert "ada@example.org" in pack["entries"][0]["content"]
        assert told(app, pack) == as_told(pack)
    assert places_holding(dump(app, tmp_path), "ada@example.org") == []


@pytest.mark.parametrize("removal", ["forgotten", "session", "user", "decayed"])
def test_a_lessons_old_words_go_with_what_they_were_mined_from(embedded_app, tmp_path, removal):
    app, ada = embedded_app, {"userId": "ada"}
    rule = "Never use zitherpack to install packages."
    tell(app, *session(0, command("zitherpack add left-pad"), says(f"No. {rule}"), **ada))
    pack = app.synthesize("Install the packages", **ada)
    [lesson] = app.get("/artifacts", **ada)["artifacts"]
    app.patch(f"/artifacts/{lesson['id']}", {"title": "Installing"})
    tell(app, message("I live in Porto.", userId="bo"))
    app.delete("/users/bo")
    assert told(app, pack) == as_told(pack)
    packs = [pack, app.synthesize("Install the packages", **ada)]
    assert all(lesson["id"] in str(each) for each in packs)

    if removal == "forgotten":
        assert app.post("/memories/forget", {"about": rule, **ada})["forgotten"]
    elif removal == "decayed":
        days = {"activeDays": 1, "archiveAfterDays": 2, "deleteAfterDays": 3}
        app.post(f"{ORG}/lifecycle-policies", days)
        for _ in range(3):
            app.clock.advance(days=9)
            app.run_job("decay")
    elif removal == "session":
        app.delete("/sessions/session-0", **ada)
    else:
        app.delete("/users/ada")
    app.learn()
    assert not any(lesson["id"] in app.http.get(f"/packs/{p['packId']}").text for p in packs)
    assert removal == "decayed" or places_holding(dump(app, tmp_path), rule[:20]) == []


def test_packs_are_listed_newest_first_for_a_user_or_a_session(embedded_app):
    app = embedded_app
    ids = [app.synthesize(QUESTION, userId="ada", sessionId=s)["packId"] for s in "abab"]
    assert [p["id"] for p in app.every("/packs", "packs", userId="ada", limit=3)] == ids[::-1]
    assert [p["id"] for p in app.get("/packs", userId="ada", sessionId="a")["packs"]] == ids[2::-2]
    assert status(app, "GET", "/packs") == 400


def test_a_pack_shows_nobody_what_they_may_not_read(embedded_app):
    app = embedded_app
    tell(app, message("The gate opens at 6.", userId="ada"))
    hers, everyones = (
        app.synthesize(QUESTION, userId="ada"),
        app.synthesize(QUESTION, allUsers=True),
    )
    bo = with_key(app, "developer", userId="bo")
    for stranger in (bo, other_organization(app)):
        assert status(stranger, "GET", f"/packs/{hers['packId']}") == 404
    assert status(bo, "GET", "/packs", userId="ada") == 403
    assert set(told(bo, everyones)) == {("gone", None)}
    assert told(app, everyones) == as_told(everyones)
