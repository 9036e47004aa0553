"""On AWS a pack waits for its key with its reads, two requests to the index, and its write."""

import threading
from unittest.mock import patch

import pytest

from engrain_core.foundation.scope import Scope
from engrain_core.runtime.jobs.eras import Eras
from tests.support.app import message, open_app
from tests.support.aws import intercepting
from tests.support.memories import pack_text, said, tell

pytestmark = pytest.mark.slow


@pytest.fixture
def aws_app(tmp_path):
    with open_app("aws", tmp_path) as app:
        yield app


def test_a_known_keys_pack_takes_four_round_trips(aws_app):
    app, search = aws_app, aws_app.ports.index._client
    tell(app, *(said(f"I keep boat {n} in the harbour.", n) for n in range(3)))
    app.capture(*(message(f"Unrelated note {n}.", "assistant") for n in range(120)))
    app.post("/memories", {"content": "The tide turns at six.", "kind": "note", "sessionId": "now"})
    app.learn()
    for query in ("Where is my boat?", "Which boat is mine?"):
        app.synthesize(query)
    has_asked_inbox, waited_for = threading.Event(), []

    def hold_the_key(request):
        if "backlog/inbox" in str(request):
            has_asked_inbox.set()
        if "secret/" in str(request):
            assert has_asked_inbox.wait(60)
        if threading.current_thread().name.partition("_")[0] != "dynamodb":
            waited_for.append(request)

    asking = patch.object(search, "msearch", wraps=search.msearch)
    with intercepting("dynamodb", "*", hold_the_key), asking as searches:
        told = pack_text(app, "Where do I keep my boats?", sessionId="now")
    assert "harbour" in told
    assert "tide" in told
    assert (len(waited_for), searches.call_count) == (2, 2)


def test_what_was_read_before_a_removal_is_read_again(aws_app):
    app, table = aws_app, aws_app.ports.table
    for query in ("Where is my boat?", "Which boat is mine?"):
        app.synthesize(query)

    def inbox_reads():
        with intercepting("dynamodb", "Query") as requests:
            app.synthesize("Is the harbour open?")
        return sum("backlog/inbox" in str(request) for request in requests)

    usual = inbox_reads()
    Eras(table).revise(Scope(app.organization))
    assert (inbox_reads(), inbox_reads()) == (2 * usual, usual)
