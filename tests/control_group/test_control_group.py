import random

import pytest

from engrain_core.recall.control_group.comparison import compare_counts, compare_rates
from tests.support.app import open_app
from tests.support.dashboard import Visitor, words
from tests.support.memories import write
from tests.support.people import with_key

QUERY = "Order toner for the printer"


@pytest.fixture
def app(tmp_path):
    with open_app("embedded", tmp_path, lambda _: {"embedder": None}) as opened:
        opened.post("/artifacts", {"title": "Order toner", "content": "Call `order_toner`."})
        yield opened


def set_share(app, share):
    return app.data("PUT", "/control-group", {"share": share})


def is_told(app, session=None):
    pack = app.synthesize(QUERY, sessionId=session)
    told = "order_toner" in str(pack["entries"])
    assert pack["controlGroup"] == (not told)
    return told


def run(app, session, *, well):
    results = ["ok"] if well else ["Error: no such supplier"] * 3
    payloads = [("tool_call", {"tool": "order_toner", "result": each}) for each in results]
    payloads.append(("outcome", {"success": well}))
    return [
        {"type": kind, "sessionId": session, "sequence": n, "payload": payload}
        for n, (kind, payload) in enumerate(payloads)
    ]


def test_it_is_off_until_it_is_set_and_after_it_is_stopped(app):
    report = app.get("/control-group")
    assert (report["share"], report["success"]["verdict"]) == (0, "too_little")
    assert all(is_told(app, f"s{n}") for n in range(8))
    set_share(app, 0.5)
    assert set_share(app, 0)["until"]
    assert all(is_told(app, f"s{n}") for n in range(8))


def test_a_session_in_the_group_never_gets_a_lesson_and_still_gets_facts(app):
    write(app, "The printer takes cyan toner.")
    began = set_share(app, 0.5)["since"]
    session = next(f"s{n}" for n in range(40) if not is_told(app, f"s{n}"))
    app.clock.advance(minutes=5)
    assert set_share(app, 0.5)["since"] == began
    assert not is_told(app, session)
    assert "cyan" in str(app.synthesize(QUERY, sessionId=session)["entries"])
    assert [hit["kind"] for hit in app.recall(QUERY, sessionId=session)] == ["fact"]
    assert is_told(app)


def test_reflect_and_a_briefing_tell_lessons_only_outside_the_group(app):
    set_share(app, 0.5)
    sessions = {is_told(app, f"s{n}"): f"s{n}" for n in range(40)}
    for told, session in sessions.items():
        goal = app.post("/goals", {"text": QUERY, "sessionId": session})
        briefing = app.post(f"/goals/{goal['id']}/briefing", {})
        reflection = app.post("/reflect", {"query": QUERY, "sessionId": session})
        assert ["order_toner" in each for each in (briefing["text"], reflection["answer"])] == [
            told
        ] * 2
    assert len(sessions) == 2


@pytest.mark.slow
def test_the_groups_are_compared_once_each_has_enough_sessions(app):
    set_share(app, 0.5)
    told = {f"s{n}": is_told(app, f"s{n}") for n in range(120)}
    runs = [run(app, session, well=well) for session, well in told.items()]
    app.capture(*(event for events in runs[:20] for event in events))
    app.learn()
    early = app.get("/control-group")["success"]
    assert (early["verdict"], early["difference"]) == ("too_little", None)

    app.capture(
        *(e for events in [*runs[20:], run(app, "never-asked", well=False)] for e in events)
    )
    app.learn()
    app.clock.advance(minutes=1)
    report = set_share(app, 0)
    assert [report[name]["verdict"] for name in ("success", "errors", "steps")] == ["better"] * 3
    assert report["steps"]["difference"]["value"] == -2
    sizes = [report["success"][group]["sessions"] for group in ("withLessons", "control")]
    assert sizes == [sum(told.values()), 120 - sum(told.values())]

    manager = Visitor(app.key, transport=app.transport)
    assert words(manager.get("control-group")).count("Lessons helped") == 3
    again = manager.post("set-control-group", share="0.2", namespace="")
    assert again.status_code == 200
    assert words(manager.get("control-group")).count("Too little to tell") == 3


def test_only_a_manager_sets_or_reads_it(app):
    developer = with_key(app, "developer")
    assert developer.error("PUT", "/control-group", {"share": 0.1})["status"] == 403
    assert developer.error("GET", "/control-group")["status"] == 403
    assert "share" in app.error("PUT", "/control-group", {"share": 10})["message"]


def test_groups_that_are_alike_seldom_get_a_verdict():
    chance, verdicts = random.Random(1), []
    for _ in range(300):
        outcomes = [[chance.random() < 0.7 for _ in range(size)] for size in (90, 30)]
        counts = [[int(chance.expovariate(0.3)) for _ in range(size)] for size in (90, 30)]
        verdicts += [compare_rates(*outcomes).verdict, compare_counts(*counts).verdict]
    assert 0.91 < verdicts.count("no_clear_difference") / len(verdicts) < 0.99


def test_a_difference_of_rates_has_the_interval_that_newcombe_published():
    found = compare_rates([True] * 56 + [False] * 14, [True] * 48 + [False] * 32).difference
    assert (found.low, found.high) == pytest.approx((0.0524, 0.3339), abs=2e-4)
