"""A job or a retry that runs while a transaction shows only in part loses nothing."""

import pytest

from engrain_core.events.inbox import INBOX
from engrain_core.foundation.errors import UnavailableError
from engrain_core.storage.table import Put
from tests.audit.test_audit import findings
from tests.compiler.histories import artifacts
from tests.goals.test_goals import OOM, insights, open_goal
from tests.support.app import message, open_app
from tests.support.faults import Interposed
from tests.support.history import deployments
from tests.support.memories import tell, write
from tests.support.planted import Planter
from tests.support.torn import TornTable

SAID = "The lighthouse is red."


def open_torn(backend, folder):
    return open_app(backend, folder, lambda ports: {"table": TornTable(ports.table)})


@pytest.fixture
def torn(tmp_path):
    with open_torn("embedded", tmp_path) as app:
        yield app


def tear(app, late, *jobs, dies=False):
    """Runs jobs while the keys with `late` in them lag. If the writer `dies`, they are all."""
    ran = []

    def meanwhile():
        ran.extend(map(app.run_job, jobs))
        if dies:
            raise UnavailableError("The process died.")

    app.ports.table.tear_next(late, meanwhile)
    return ran


def test_an_event_whose_inbox_entry_shows_first_is_indexed(backend, tmp_path):
    with open_torn(backend, tmp_path) as app:
        ran = tear(app, "/event/", "ingest")
        app.capture(message(SAID))
        app.learn()
        assert ran
        assert [hit["content"] for hit in app.recall("lighthouse")] == [SAID]


def test_also_when_the_stream_delivers_the_entry(torn):
    def deliver():
        entries = INBOX.pending(torn.ports.table, torn.organization)
        torn.services.ingest.process([entry.key for entry in entries])

    torn.ports.table.tear_next("/event/", deliver)
    torn.capture(message(SAID))
    assert [hit["content"] for hit in torn.recall("lighthouse")] == [SAID]


def test_a_session_is_compiled_with_the_events_whose_pointers_show_last(torn):
    events = deployments(1)
    ran = tear(torn, "/session/", "ingest", "compile")
    torn.capture(*events)
    torn.learn()
    assert ran
    assert [each["events"] for each in torn.get("/sessions")["sessions"]] == [len(events)]


@pytest.mark.parametrize("late", ["/secret/", "/event/"])
def test_the_text_of_a_rejected_finding_is_put_back_and_indexed(torn, late):
    text = Planter(1).unnamed()
    tell(torn, message(f"The build is {text}"))
    [review] = torn.get("/secret-reviews")["reviews"]
    ran = tear(torn, late, "vault", "ingest")
    torn.post(f"/secret-reviews/{review['id']}/reject")
    torn.learn()
    assert ran
    assert text in torn.recall("build")[0]["content"]


def test_an_edit_is_indexed_though_its_request_dies(torn):
    fact = write(torn, SAID)
    tear(torn, "/memory/", "consolidate", dies=True)
    change = {"content": "The lighthouse is green."}
    assert torn.error("PATCH", f"/memories/{fact['id']}", change)["status"] == 503
    torn.learn()
    assert [hit["content"] for hit in torn.recall("lighthouse")] == [change["content"]]


def test_an_insight_is_published_though_its_report_dies(torn):
    goal = open_goal(torn)
    tear(torn, "/sightings/", "insights", dies=True)
    assert torn.error("POST", f"{goal}/attempts", {"error": OOM.format(32)})["status"] == 503
    torn.run_job("insights")
    assert len(insights(torn)) == 1


def test_a_compilation_does_not_undo_a_deprecation(torn):
    events = deployments(7)
    tell(torn, *events[:-12])
    procedure = artifacts(torn, "task_schema")[0]
    torn.capture(*events[-12:])
    ran = tear(torn, "/artifact-controls/", "ingest", "compile")
    torn.patch(f"/artifacts/{procedure['id']}", {"deprecated": True})
    torn.learn()
    assert ran
    assert torn.get(f"/artifacts/{procedure['id']}")["status"] == "deprecated"


@pytest.mark.parametrize("late", ["/receipt/", "/attempt/"])
def test_a_report_sent_again_meanwhile_gets_the_same_verdict(torn, late):
    path, report, again = f"{open_goal(torn)}/attempts", {"score": 1, "idempotencyKey": "k"}, []
    torn.ports.table.tear_next(late, lambda: again.append(torn.post(path, report)))
    assert [torn.post(path, report)] == again


def test_a_goal_opened_again_meanwhile_is_the_same_goal(torn):
    again = []
    torn.ports.table.tear_next("/goal/", lambda: again.append(open_goal(torn, idempotencyKey="k")))
    assert [open_goal(torn, idempotencyKey="k")] == again


def test_an_event_sent_again_while_its_erasure_shows_in_part_is_stored(torn):
    event, again = message(SAID, idempotencyKey="k"), []
    [first] = torn.capture(event)
    torn.ports.table.tear_next("/claim/", lambda: again.extend(torn.capture(event)))
    torn.delete(f"/events/{first}")
    assert [each["id"] for each in torn.get("/events")["events"]] == again != []


def test_an_audit_entry_that_shows_after_its_mark_is_sealed_later(torn):
    ran = tear(torn, "/audit/", "seal")
    torn.post("/capture", message(SAID))
    assert ran
    assert findings(torn) == []
    assert torn.post("/organizations/current/audit/verify")["entries"] == 2


def test_a_read_that_wrote_only_its_mark_does_not_look_like_tampering(tmp_path):
    def only_marks(write_each, writes):
        write_each([w for w in writes if isinstance(w, Put) and "unsealed" in w.key.partition])
        raise UnavailableError("The batch failed half way.")

    with open_app("embedded", tmp_path, lambda ports: {"table": Interposed(ports.table)}) as app:
        app.ports.table.around("write_each", only_marks)
        assert app.error("POST", "/synthesize", {"query": "lighthouse"})["status"] == 503
        app.ports.table.restore("write_each")
        assert findings(app) == []
        app.clock.advance(minutes=21)
        app.run_job("seal")
        assert app.services.jobs.dispatch("seal") == 0
