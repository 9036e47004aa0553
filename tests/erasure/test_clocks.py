"""What was stored before a removal goes, and what comes after it stays, whatever the clocks say."""

from datetime import timedelta

import pytest

from engrain import Engrain, InvalidRequestError
from engrain_core.foundation.clock import Deadline
from engrain_core.runtime.jobs.leases import LEASE_SECONDS
from engrain_core.storage.queue import JobTask
from engrain_core.transfer.hmx.fingerprint import NO_RECORDS, chained, fingerprint_hash
from tests.support.app import message, open_app
from tests.support.clocks import YEAR, clock_off_by
from tests.support.dump import dump, places_holding
from tests.support.faults import Interposed, unavailable
from tests.support.memories import contents, memories, pack_text, said, tell, write
from tests.support.people import ORG
from tests.support.planted import Planter

SECRET = Planter().github()
ADA = {"userId": "ada", "sessionId": "s1"}
# Of the earlier step, and of the later one. Either way the later one has the earlier time.
SKEWS = pytest.mark.parametrize(("first", "then"), [(YEAR, 0 * YEAR), (0 * YEAR, -YEAR)])


def fingerprints(app):
    return Engrain(app.key, transport=app.transport).fingerprints


def interposed(ports):
    return {name: Interposed(getattr(ports, name)) for name in ("table", "index")}


def live_in(app, place):
    """Stores one of each thing that an erasure takes, and returns the id of a pack."""
    app.capture(message(f"I live in {place}.", **ADA))
    write(app, f"The ferry to {place} opens with the token {SECRET}", **ADA)
    app.post("/goals", {"text": f"Sail to {place}", **ADA})
    app.learn()
    return app.synthesize(f"Ferries to {place}", **ADA)["packId"]


def what_is_held(app):
    return (
        [event["payload"]["content"] for event in app.every("/events", "events", **ADA)],
        [content.partition(" vault://")[0] for content in contents(app, "fact", **ADA)],
        [goal["text"] for goal in app.every("/goals", "goals", **ADA)],
        app.post("/vault/query", {"query": SECRET, **ADA})["query"].startswith("vault://"),
    )


def all_about(place):
    said = f"I live in {place}"
    return (
        [f"{said}."],
        [said, f"The ferry to {place} opens with the token"],
        [f"Sail to {place}"],
        True,
    )


def assert_nothing_is_left(app, folder, pack_id):
    assert what_is_held(app) == ([], [], [], False)
    assert app.error("GET", f"/lineage/{pack_id}")["status"] == 404
    app.ports.table.forget_deleted()
    assert places_holding(dump(app, folder), "Zanzibar") == []


def test_a_user_captured_with_the_clock_ahead_is_erased_once_it_is_corrected(app, tmp_path):
    with clock_off_by(YEAR, app):
        pack_id = live_in(app, "Zanzibar")
    assert what_is_held(app) == all_about("Zanzibar")
    assert app.delete("/users/ada")["status"] == "completed"
    assert_nothing_is_left(app, tmp_path, pack_id)


def test_a_process_whose_clock_is_behind_erases_a_session_whole(embedded_app, tmp_path):
    pack_id = live_in(embedded_app, "Zanzibar")
    with clock_off_by(-YEAR, embedded_app):
        assert embedded_app.delete("/sessions/s1")["status"] == "completed"
    assert_nothing_is_left(embedded_app, tmp_path, pack_id)


@SKEWS
def test_what_follows_an_unfinished_erasure_outlasts_it(tmp_path, first, then):
    with open_app("embedded", tmp_path, interposed) as app:
        live_in(app, "Zanzibar")
        app.ports.index.around("remove", unavailable)
        with clock_off_by(first, app):
            assert app.delete("/users/ada")["status"] == "partial"
        app.ports.index.restore("remove")
        with clock_off_by(then, app):
            live_in(app, "Porto")
        app.run_job("erase")
        app.learn()
        assert what_is_held(app) == all_about("Porto")


@SKEWS
def test_a_deleted_memory_is_not_derived_again_from_what_came_before(embedded_app, first, then):
    app = embedded_app
    with clock_off_by(first, app):
        tell(app, "I live in Zanzibar.")
    with clock_off_by(then, app):
        app.delete(f"/memories/{memories(app, 'fact')[0]['id']}")
    app.learn(scope="full")
    assert contents(app, "fact") == []


@SKEWS
def test_what_is_said_again_after_its_deletion_is_remembered(embedded_app, first, then):
    app = embedded_app
    tell(app, "I live in Porto.")
    with clock_off_by(first, app):
        app.delete(f"/memories/{memories(app, 'fact')[0]['id']}")
    with clock_off_by(then, app):
        tell(app, said("I live in Porto.", 1))
    assert contents(app, "fact") == ["I live in Porto"]


@SKEWS
def test_a_status_that_a_caller_set_overrules_what_came_before(embedded_app, first, then):
    app = embedded_app
    with clock_off_by(first, app):
        tell(app, "I need to renew the lease later.")
    with clock_off_by(then, app):
        app.patch(f"/memories/{memories(app, 'intention')[0]['id']}", {"status": "done"})
    assert [each["status"] for each in memories(app, "intention", status="all")] == ["done"]


@pytest.mark.parametrize("namespace", [None, "copy"])
def test_an_export_from_the_future_is_restored_and_can_be_erased_there(
    embedded_app, tmp_path, namespace
):
    source, folder = embedded_app, tmp_path / "target"
    for _ in range(3):  # the source has seen more removals than the target
        source.delete(f"/events/{source.capture(message('Hello'))[0]}")
    with clock_off_by(YEAR, source):
        live_in(source, "Zanzibar")
    folder.mkdir()
    with open_app("embedded", folder) as target:
        exported = fingerprints(source).export("full", namespace="default")
        fingerprints(target).transfer(exported, namespace=namespace)
        assert "I live in Zanzibar" in contents(
            target, "fact", namespace=namespace or "default", **ADA
        )
        assert target.delete("/users/ada")["status"] == "completed"
        assert places_holding(dump(target, folder), "Zanzibar") == []


def test_an_id_that_no_erasure_could_get_beyond_is_refused(embedded_app):
    embedded_app.capture(message("Hello"))
    forged = fingerprints(embedded_app).export("full")
    [event] = [record for record in forged["records"] if record["type"] == "event"]
    event["data"]["event_id"] = "evt_" + "f" * 32
    forged["records_hash"] = NO_RECORDS
    for record in forged["records"]:
        forged["records_hash"] = chained(forged["records_hash"], record)
    forged["fingerprint_hash"] = fingerprint_hash(forged)
    with pytest.raises(InvalidRequestError, match="event_id: is not an id that Engrain made"):
        fingerprints(embedded_app).transfer(forged)


def test_a_job_that_died_with_its_clock_ahead_holds_up_an_erasure_only_for_a_lease(tmp_path):
    def die_at_the_release(write, writes):
        if "/lease/" in writes[0].key.partition and not writes[0].data["until"]:
            unavailable()
        write(writes)

    with open_app("embedded", tmp_path, interposed) as app:
        app.capture(message("I live in Zanzibar.", **ADA))
        app.ports.table.around("write", die_at_the_release)
        with clock_off_by(YEAR, app):
            app.run_job("ingest")
        app.ports.table.restore("write")
        task = JobTask("ingest", app.organization)
        assert not app.services.jobs.run(task, Deadline(60))
        with clock_off_by(timedelta(seconds=LEASE_SECONDS), app):
            assert app.services.jobs.run(task, Deadline(60))


def test_a_day_of_decay_in_the_future_does_not_stop_events_from_expiring(embedded_app):
    app = embedded_app
    with clock_off_by(YEAR, app):
        app.run_job("decay")
    app.post(f"{ORG}/lifecycle-policies", {"expireEventsAfterDays": 30})
    app.capture(message("Hello"))
    app.clock.advance(days=31)
    app.run_job("decay")
    assert app.every("/events", "events") == []


def test_what_a_capture_left_as_it_died_with_its_clock_ahead_is_swept_on_time(tmp_path):
    def die_at_the_event(write, writes):
        return unavailable() if any("/event/" in w.key.partition for w in writes) else write(writes)

    with open_app("embedded", tmp_path, interposed) as app:
        app.ports.table.around("write", die_at_the_event)
        with clock_off_by(YEAR, app):
            app.error("POST", "/capture", message(f"token {SECRET} " + "Zanzibar " * 5_000, **ADA))
        app.ports.table.restore("write")
        for is_left in (True, False):
            app.run_job("sweep")
            app.run_job("vault")
            assert bool(places_holding(dump(app, tmp_path), "Zanzibar")) == is_left
            assert what_is_held(app) == ([], [], [], is_left)
            app.clock.advance(minutes=21)


def test_words_said_under_a_clock_that_was_ahead_do_not_make_later_ones_duplicates(embedded_app):
    with clock_off_by(YEAR, embedded_app):
        embedded_app.capture(message("Yes, please."))
    assert embedded_app.post("/capture", message("Yes, please."))["status"] == "ingested"


def test_a_request_to_forget_reaches_what_was_said_under_a_clock_that_was_ahead(embedded_app):
    app, echo = embedded_app, message("Got it, 84k a year.", "assistant", **ADA)
    with clock_off_by(YEAR, app):
        tell(app, message("My salary is 84k.", **ADA), echo)
    tell(app, message("Please forget my salary.", **ADA))
    for _ in range(2):  # an order to forget waits for a day, and the sweep must let it
        app.run_job("sweep")
        app.clock.advance(minutes=30)
    tell(app, message("Your salary is 84k.", "assistant", **ADA))
    assert "84k" not in pack_text(app, "What is my salary?", **ADA)


def test_forget_that_means_the_turn_that_came_last_even_if_it_is_dated_ahead(embedded_app):
    app, echo = embedded_app, message("Got it, 84k a year.", "assistant", **ADA)
    tell(app, message("I keep bees.", **ADA))
    app.clock.advance(hours=1)
    with clock_off_by(YEAR, app):
        tell(app, message("My salary is 84k.", **ADA), echo)

    tell(app, message("Forget that.", **ADA))

    assert contents(app, "episodic", userId="ada") == ["I keep bees."]


def test_forget_that_means_a_turn_that_came_after_one_dated_ahead(embedded_app):
    app, next_year = embedded_app, (embedded_app.clock() + YEAR).isoformat()
    with clock_off_by(YEAR, app):
        tell(app, message("I keep bees.", **ADA))
    tell(app, message("I row.", **ADA), message("I owe 9,310.", timestamp=next_year, **ADA))

    tell(app, message("Forget that.", **ADA))

    assert contents(app, "episodic", userId="ada") == ["I keep bees.", "I row."]
