"""`engrain mcp` and POST /v1/mcp, through the official client."""

import asyncio
import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters

from engrain import Engrain
from engrain_core.integrations.coding.project import project_namespace
from tests.support.mcp import call_tool
from tests.support.server import ENGRAIN

STEPS = [
    {"tool": "shell", "command": "make site", "error": "Error: Cannot find module 'left-pad'"},
    {"tool": "shell", "command": "pnpm install"},
    {"tool": "shell", "command": "make site"},
    {"tool": "upload_site"},
]


@asynccontextmanager
async def session(folder, *options, mode="auto", **environment):
    environment = {**os.environ, "CLAUDE_PROJECT_DIR": "", **environment}
    command = StdioServerParameters(
        command=ENGRAIN, args=["mcp", *map(str, options)], env=environment, cwd=folder
    )
    async with Client(command, mode=mode) as client:

        async def call(tool, fails=False, **arguments):
            result = await client.call_tool(tool, arguments)
            assert result.is_error == fails, result.content
            return result.content[0].text if fails else result.structured_content

        call.tools = (await client.list_tools()).tools
        yield call


@pytest.mark.slow
def test_with_nothing_running_what_one_process_is_told_the_next_knows(tmp_path):
    options = ("--data-dir", tmp_path / "data", "--user", "ada")

    async def play():
        async with session(tmp_path, *options, mode="legacy") as call:
            old = await call("record_knowledge", content="The staging database is on port 5433.")
            new = {"content": "The staging database is on port 6543."}
            await call("record_knowledge", **new, memory_id=old["written"]["id"])
            await call("record_knowledge", content="Answer in German", kind="preference")
            pack = await call("get_context", task="Publish the site")
            done = {"success": True, "steps": STEPS, "pack_id": pack["pack_id"]}
            await call("report_outcome", task="Publish the site", **done)

        async with session(tmp_path, *options, ENGRAIN_COMPILE_INTERVAL_SECONDS="0.3") as call:
            question = "Which port is the staging database on?"
            [best, *_] = (await call("unified_search", query=question))["results"]
            reflected = await call("reflect", question=question)
            assert "6543" in best["content"]
            assert "6543" in reflected["answer"]
            assert best["id"] in [citation["id"] for citation in reflected["citations"]]

            # Nothing asks for learning.
            context = ""
            while "a worked example" not in context:
                await asyncio.sleep(0.1)
                context = (await call("get_context", task="Publish the site"))["context"]
            assert "1. Run `pnpm install`.\n  2. Run `make site`.\n  3. Call `upload" in context

            refusal = await call("write_lesson", True, title="Publish", steps=["Run `make up`."])
            assert "record_knowledge" in refusal

            await call("record_knowledge", action="delete", memory_id=best["id"])
            listed = json.dumps(await call("record_knowledge", action="list"))
            assert "German" in listed
            assert "6543" not in listed + json.dumps(await call("unified_search", query=question))

        async with session(tmp_path, *options[:2]) as call:
            lesson = await call("write_lesson", title="Mist the ferns", steps=["Run `spray`."])
            await call("write_lesson", title="Mist the ferns", steps=["Run `fog`."], **lesson)
            context = (await call("get_context", task="Mist the ferns"))["context"]
            assert "`fog`" in context
            assert "`spray`" not in context

    asyncio.run(asyncio.wait_for(play(), 300))


@pytest.mark.slow
def test_with_a_server_the_tools_keep_to_their_scope_and_explain_each_failure(server, tmp_path):
    remote = {"ENGRAIN_BASE_URL": server.url, "ENGRAIN_API_KEY": server.key}
    api = Engrain(server.key, base_url=server.url, namespace=project_namespace(str(tmp_path)))
    others = api.memories.write("Bo's locker code word is heron.", user_id="bo")

    async def play():
        async with session(tmp_path, "--by-project", "--user", "ada", **remote) as call:
            tools = {tool.name: tool for tool in call.tools}
            reading = {name for name, tool in tools.items() if tool.annotations.read_only_hint}
            assert reading == {"get_context", "unified_search", "reflect"}
            assert tools.keys() - reading == {"record_knowledge", "write_lesson", "report_outcome"}

            kinds = tools["record_knowledge"].input_schema["properties"]["kind"]["anyOf"][0]["enum"]
            for kind in kinds:
                written = await call("record_knowledge", content=f"My {kind}", kind=kind)
                assert api.memories.get(written["written"]["id"], user_id="ada").kind == kind
            await call("record_knowledge", content="Publish the site", kind="intention")
            for _ in range(3):
                await call("report_outcome", task="Publish the site", success=True, steps=STEPS)
            api.learn()
            mended = await call("get_context", task=STEPS[0]["error"])
            assert "pnpm install" in mended["context"].partition("# failures")[2]
            assert list(api.artifacts.list(type="task_schema", user_id="ada"))
            still_open = await call("record_knowledge", action="list", kind="intention")
            assert [each["content"] for each in still_open["memories"]] == ["My intention"]

            assert "heron" not in json.dumps(await call("unified_search", query="locker code word"))
            await call("record_knowledge", True, action="delete", memory_id=others.id)
            assert "no user_id" in await call("unified_search", True, query="x", user_id="bo")
            assert "since" in await call("unified_search", True, query="x", since="last week")
            assert "needs content" in await call("record_knowledge", True)
            assert "needs a memory_id" in await call("record_knowledge", True, action="delete")

            server.stop()
            assert server.url in await call("get_context", True, task="Anything")
            server.start(server.port)
            assert await call("get_context", task="Anything")

    with api:
        asyncio.run(play())


@pytest.mark.slow
def test_over_http_each_caller_has_the_reach_of_their_key(server):
    url, users = f"{server.url}/v1/mcp", {"ada": "auto", "bo": "legacy"}
    new = {"name": "held", "role": "developer"}
    keys = {user: server.post("/api-keys", new | {"userId": user})["key"] for user in users}

    def write_and_list(user):
        call = {"url": url, "key": keys[user], "tool": "record_knowledge", "mode": users[user]}
        call_tool(**call, content=f"The locker belongs to {user}.")
        return [each["content"] for each in call_tool(**call, action="list")["memories"]]

    with ThreadPoolExecutor() as threads:
        listed = list(threads.map(write_and_list, users))
    assert listed == [[f"The locker belongs to {user}."] for user in users]

    task = {"task": "Whose is the locker?"}
    assert "to bo" in call_tool(f"{url}?userId=bo", server.key, "get_context", **task)["context"]
    assert "another user" in call_tool(
        f"{url}?userId=bo", keys["ada"], "get_context", fails=True, **task
    )
    entries = server.every("/organizations/current/audit", "entries")
    assert {e["metadata"]["ip"] for e in entries if e["action"] == "synthesize"} == {"127.0.0.1"}

    def status(path="/mcp", **headers):
        ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
        return server.http.post(path, json=ping, headers=headers).status_code

    assert status() == 200
    assert status(Authorization="Bearer hx_live_unknown") == 401
    assert status(Origin="https://app.example.com") == 403
    assert status("/mcp?user=bo") == 400
    assert server.http.post("/mcp", json="{").status_code == 400
    assert server.http.get("/mcp").status_code == 405
    assert server.http.delete("/mcp").headers["Allow"] == "POST"
    refused = server.http.post("/mcp", headers={"Authorization": "Bearer hx_live_unknown"})
    assert refused.headers["WWW-Authenticate"] == "Bearer"

    wrong = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": []}}
    assert server.http.post("/mcp", json=wrong).status_code == 202
    assert "string" in call_tool(url, server.key, "get_context", fails=True, task=["heron"])
    assert not any(sent in server.log for sent in ("heron", "cancelled"))
