"""On AWS every write is billed, so work that changes nothing must write nothing."""

from tests.compiler.histories import release
from tests.support.app import message, open_app
from tests.support.faults import Interposed


def test_a_remark_that_changes_no_evidence_rewrites_none(tmp_path):
    *work, outcome = release(0)
    remark = message("Shipped.", sessionId=outcome["sessionId"], timestamp=outcome["timestamp"])
    remark["payload"]["role"] = "assistant"
    written = []

    def note(write, writes):
        written.extend(each.key.partition for each in writes)
        write(writes)

    with open_app("embedded", tmp_path, lambda ports: {"table": Interposed(ports.table)}) as app:
        app.capture(*work)
        app.learn()
        app.ports.table.around("write_each", note)
        app.capture(remark)
        app.learn()
        assert app.get("/sessions")["sessions"][0]["events"] == len(work) + 1
        assert not [partition for partition in written if "topic" in partition]
        app.capture(outcome)
        app.learn()
        assert [partition for partition in written if "topic" in partition]
