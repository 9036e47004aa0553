from tests.support.app import message
from tests.support.dashboard import UNSURE
from tests.support.dump import dump, places_holding
from tests.support.memories import memories, tell, write


def test_confirming_a_rejected_finding_takes_it_out_of_memory_again(app):
    def is_anywhere():
        app.learn()
        reads = (app.get("/events"), app.get("/memories", status="all"), app.recall("It said then"))
        return [UNSURE in str(read) for read in reads]

    tell(app, message(f"I live in Porto. It said {UNSURE} then."))
    [review] = app.get("/secret-reviews")["reviews"]
    app.post(f"/secret-reviews/{review['id']}/reject")
    tell(app, message(f"I like the word {UNSURE} a lot.", sessionId="later"))
    write(app, f"It said {UNSURE} again.")
    assert all(is_anywhere())
    assert app.get("/secret-reviews", status="rejected")["reviews"][0]["id"] == review["id"]

    assert app.post(f"/secret-reviews/{review['id']}/confirm")["status"] == "confirmed"
    assert not any(is_anywhere())
    assert app.get("/secret-reviews", status="rejected")["reviews"] == []


def test_it_also_leaves_earlier_versions_packs_and_exports(embedded_app, tmp_path):
    app = embedded_app
    tell(app, message(f"My favourite build is {UNSURE}. I live in Porto."))
    [review] = app.get("/secret-reviews")["reviews"]
    app.post(f"/secret-reviews/{review['id']}/reject")
    app.learn()
    [extracted] = (each for each in memories(app) if UNSURE in each["content"])
    written = write(app, f"The staging build is {UNSURE}")
    packs = [app.synthesize(asked) for asked in ("My favourite build?", "The staging build?")]
    assert all(UNSURE in str(pack) for pack in packs)
    assert UNSURE in str(app.post("/mental-models", {"question": "My favourite build?"}))
    app.patch(f"/memories/{written['id']}", {"content": f"The staging build is {UNSURE} now"})
    app.patch(f"/memories/{extracted['id']}", {"tags": ["builds"]})
    app.patch(f"/memories/{extracted['id']}", {"kind": "opinion"})

    app.post(f"/secret-reviews/{review['id']}/confirm")
    app.learn()
    reads = [app.get(f"/packs/{pack['packId']}") for pack in packs]
    assert UNSURE not in str([*reads, app.post("/fingerprints", {"tier": "full"})])
    # The databases' logs are left to housekeeping.
    assert [p for p in places_holding(dump(app, tmp_path), UNSURE) if p.startswith("rows")] == []
