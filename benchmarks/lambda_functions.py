"""The api function's cold start, and the AWS calls that each route and trigger makes.

    make ci-tools && .venv/bin/python benchmarks/lambda_functions.py

The built assets run under the Lambda runtime client, against moto and a local OpenSearch. Calls
and DynamoDB units carry over to AWS. Waiting time does not, so none is reported. CPU time is a
bound: here every call opens a TLS connection, which on AWS is kept alive.
"""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from itertools import starmap
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
COLD_STARTS = 9
EVENTS_IN_A_MINUTE = 23  # a million a month
QUESTION = {"query": "Deploy the checkout service to staging"}
TIME_THE_IMPORT = (
    "import time; t = time.perf_counter(); import handler; print(time.perf_counter() - t)"
)
# What DynamoDB adds to each item when it bills storage.
ITEM_OVERHEAD_BYTES = 100

Step = tuple[str, Callable[[], object]]


def report_cold_start(cloud: Any, python: Path) -> None:
    api = cloud.runtimes["api"]
    command = [str(python), "-c", TIME_THE_IMPORT]
    imports = [
        float(subprocess.check_output(command, cwd=api.function.code, env=api.environment()))
        for _ in range(COLD_STARTS)
    ]
    print(f"Cold start of api, median of {COLD_STARTS}")
    print(f"  imports and wiring: {statistics.median(imports):.2f} s (most {max(imports):.2f} s)")
    event = {"type": "message", "sessionId": "cold", "payload": {"content": "hello"}}
    for path, body in (("/capture", event), ("/synthesize", QUESTION)):
        seconds = []
        for number in range(COLD_STARTS):
            api.kill()
            cloud.api.post(path, body | {"sessionId": f"cold-{number}"})
            seconds.append(api.cpu_seconds())
        model = "the model" if "onnxruntime" in api.loaded_libraries() else "no model"
        print(f"  to the first answer of {path}: {statistics.median(seconds):.2f} s CPU, {model}")
    # A fork stands in for SnapStart's restore. Lambda's own work is not in the figure.
    questions = ({"query": f"{QUESTION['query']} {number}"} for number in range(COLD_STARTS))
    copies = api.restore_copies([[cloud.post_event("/synthesize", each)] for each in questions])
    restored = statistics.median(copy["cpu"][0] for copy in copies)
    print(f"  from a restore to the first answer of /synthesize: {restored:.2f} s CPU")


def steps(cloud: Any, history: list[Any]) -> Iterator[Step]:
    api = cloud.api
    yield "POST /capture/batch, 100 events", partial(api.capture, *history[:100])
    yield "stream, those 100", cloud.stream.deliver
    yield "POST /learn, those 100", api.learn
    run_jobs(cloud)
    yield "POST /capture", partial(api.post, "/capture", history[100])
    yield "stream, that one", cloud.stream.deliver
    yield "every schedule once", cloud.fire_schedules
    yield "jobs, for that one", cloud.tasks.deliver
    busy_minute = partial(one_by_one, cloud, history[101 : 101 + EVENTS_IN_A_MINUTE])
    yield f"{EVENTS_IN_A_MINUTE} events one by one, each with its stream", busy_minute
    cloud.fire_schedules()
    yield f"jobs, for those {EVENTS_IN_A_MINUTE}", cloud.tasks.deliver
    yield "POST /synthesize", partial(api.post, "/synthesize", QUESTION)
    cloud.fire_schedules()
    yield "jobs, for that pack", cloud.tasks.deliver
    yield "POST /recall", partial(api.post, "/recall", QUESTION)
    artifact = api.get("/artifacts")["artifacts"][0]["id"]
    yield "GET /artifacts", partial(api.get, "/artifacts")
    yield "GET /artifacts/{id}", partial(api.get, f"/artifacts/{artifact}")
    yield "GET /lineage/{id}", partial(api.get, f"/lineage/{artifact}")
    for path in ("/events", "/usage-metrics", "/health"):
        yield f"GET {path}", partial(api.get, path)
    run_jobs(cloud)
    # One event is no fair sample: a tool's result or an outcome teaches more than a remark does.
    later = history[101 + EVENTS_IN_A_MINUTE :][:EVENTS_IN_A_MINUTE]
    name = f"{EVENTS_IN_A_MINUTE} more, each with its stream and its jobs"
    yield name, partial(far_apart, cloud, later)


def one_by_one(cloud: Any, events: list[Any]) -> None:
    for event in events:
        cloud.api.post("/capture", event)
        cloud.stream.deliver()


def far_apart(cloud: Any, events: list[Any]) -> None:
    for event in events:
        one_by_one(cloud, [event])
        cloud.fire_schedules()
        cloud.tasks.deliver()
    # The schedules look for work whether or not there is any.
    calls = cloud.endpoint.calls
    calls[:] = [call for call in calls if call.function != "dispatch" or call.service == "sqs"]


def run_jobs(cloud: Any) -> None:
    cloud.stream.deliver()
    cloud.fire_schedules()
    cloud.tasks.deliver()


def report_calls(cloud: Any, history: list[Any]) -> None:
    print("\n| warm | calls | DynamoDB write units | read units, at least | CPU ms |")
    print("|---|---|---|---|---|")
    for name, step in steps(cloud, history):
        cloud.endpoint.calls.clear()
        before = cpu_seconds(cloud)
        step()
        cpu_ms = 1000 * (cpu_seconds(cloud) - before)
        calls = list(cloud.endpoint.calls)
        counts = Counter(map(label, calls))
        requests = [(c.operation, json.loads(c.body)) for c in calls if c.service == "dynamodb"]
        listed = ", ".join(f"{count} {operation}" for operation, count in counts.items())
        writes, reads = sum(starmap(write_units, requests)), sum(starmap(read_units, requests))
        print(f"| {name} | {listed} | {writes} | {reads} | {cpu_ms:.0f} |")


def report_storage(cloud: Any) -> None:
    pages = cloud.client("dynamodb").get_paginator("scan")
    items = pages.paginate(TableName=cloud.stack.output("Table")).build_full_result()["Items"]
    lasting = sum(size(item) + ITEM_OVERHEAD_BYTES for item in items if "expires" not in item)
    events = len(cloud.api.every("/events", "events"))
    print(f"\nStored for each of {events} events: {lasting / events:,.0f} bytes in the table,")
    print(f"{cloud.index_bytes() / events:,.0f} in the index.")


def warm_up(cloud: Any) -> None:
    """Takes every function past its imports and the loading of the model."""
    run_jobs(cloud)
    cloud.api.learn()


def cpu_seconds(cloud: Any) -> float:
    return float(sum(runtime.cpu_seconds() for runtime in cloud.runtimes.values()))


def label(call: Any) -> str:
    if call.service == "es":
        return f"OpenSearch {call.path.rpartition('/')[2]}"
    return f"S3 {call.operation}" if call.service == "s3" else str(call.operation)


def size(item: dict[str, Any]) -> int:
    return sum(len(f"{name}{text}".encode()) for name, v in item.items() for text in v.values())


def write_units(operation: str, request: dict[str, Any]) -> int:
    """One for each KB written, and twice that in a transaction. A deletion counts as 1 KB."""

    def units(writes: Any) -> int:
        items = (write.get("Item") for step in writes for write in step.values())
        return sum(math.ceil(size(item) / 1024) if item else 1 for item in items)

    if operation == "TransactWriteItems":
        return 2 * units(request["TransactItems"])
    if operation == "BatchWriteItem":
        return sum(map(units, request["RequestItems"].values()))
    is_write = operation in ("PutItem", "UpdateItem", "DeleteItem")
    return units([{operation: request}]) if is_write else 0


def read_units(operation: str, request: dict[str, Any]) -> int:
    """One for each item and each query, which is exact up to 4 KB apiece. Two in a transaction."""
    if operation == "TransactGetItems":
        return 2 * len(request["TransactItems"])
    if operation == "BatchGetItem":
        return sum(len(each["Keys"]) for each in request["RequestItems"].values())
    return int(operation in ("GetItem", "Query"))


def main() -> None:
    # The harness belongs to the tests, which are not an installed package.
    sys.path[:0] = [str(ROOT), str(ROOT / "infra")]
    tools = import_module("tests.support.aws_tools")
    deployed = import_module("tests.support.aws_cloud.cloud").deployed

    lines = (ROOT / "examples" / "history.jsonl").read_text(encoding="utf-8").splitlines()
    with tempfile.TemporaryDirectory() as folder:
        template = tools.synthesize(tools.built_assets(), Path(folder, "cdk.out"))
        with deployed(template, Path(folder)) as cloud:
            print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
            report_cold_start(cloud, tools.LAMBDA_PYTHON)
            warm_up(cloud)
            report_calls(cloud, [json.loads(line) for line in lines])
            report_storage(cloud)


if __name__ == "__main__":
    main()
