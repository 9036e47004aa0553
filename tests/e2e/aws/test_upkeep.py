import json
from contextlib import closing

from engrain_core.storage.adapters.aws.opensearch import connect
from tests.compatibility.stores import RELEASED, fill_index, unpack
from tests.e2e.aws.test_trust import run_every_job
from tests.support.app import KEY, Client
from tests.support.opensearch import opensearch_url


def test_the_schedules_run_decay_adaptation_and_prefetch(cloud):
    api = cloud.api
    api.post("/memories", {"content": "The gate opens at 6.", "kind": "fact"})
    for session in "xyzab":
        pack = api.synthesize("When does the gate open?", sessionId=session)
    verdict = {"packId": pack["packId"], "verdict": "helpful"}
    api.capture({"type": "feedback", "sessionId": "b", "payload": verdict})
    run_every_job(cloud)

    assert api.synthesize("When does the gate open?", sessionId="c")["entries"] == pack["entries"]

    run_every_job(cloud)
    outcomes = {run["job"]: run["outcome"] for run in api.get("/jobs")["jobs"]}
    assert [outcomes[job] for job in ("decay", "adapt", "prefetch")] == ["completed"] * 3
    assert (api.get("/prefetch")["hits"], api.get("/adaptation")["health"]["helpful"]) == (1, 1)


def test_the_functions_roles_suffice_to_migrate_a_released_index(cloud, tmp_path):
    unpack(RELEASED / "format-1", "aws", tmp_path)
    held, api = json.loads((tmp_path / "aws.json").read_text()), Client(KEY, cloud.url)
    for item in held["items"]:
        cloud.client("dynamodb").put_item(TableName=cloud.stack.output("Table"), Item=item)

    def gates():
        found = api.post("/recall", {"query": "When does the gate open?"})
        assert "index" not in found["degraded"]
        return {hit["content"] for hit in found["results"] if "gate" in hit["content"]}

    with closing(connect(opensearch_url())) as search, closing(api.http):
        fill_index(search, cloud.index, held["index"])
        released = gates()
        api.post("/memories", {"content": "The gate is green."})
        assert gates() == {*released, "The gate is green."} != {"The gate is green."}
        assert len(search.indices.get_alias(name=cloud.index)) == 2

        cloud.fire_schedules("migrate")
        cloud.tasks.deliver()

        assert list(search.indices.get_alias(name=cloud.index)) == [f"{cloud.index}-2"]
        assert gates() == {*released, "The gate is green."}
