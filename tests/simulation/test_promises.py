"""The promises of docs/concepts/promises.md, under random work and random faults.

ENGRAIN_TEST_SEEDS=0-99 runs those seeds, each for longer, on both back ends.
"""

import hashlib
import logging
import os
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from engrain_core.foundation.clock import Deadline
from engrain_core.foundation.errors import UnavailableError
from tests.compiler.histories import artifacts
from tests.simulation.chaos import POISON, SPACING, Chaos
from tests.simulation.model import marks_in
from tests.simulation.world import PLACES, QUERIES, SECRETS, World
from tests.support.app import message, open_app
from tests.support.backends import BACKENDS
from tests.support.dump import dump, places_holding
from tests.support.people import ORG, declare, other_organization

if chosen := os.environ.get("ENGRAIN_TEST_SEEDS"):
    first, _, last = chosen.partition("-")
    seeds = range(int(first), int(last or first) + 1)
    RUNS = [(backend, seed, 250) for backend in BACKENDS for seed in seeds]
else:
    RUNS = [("embedded", 0, 150), ("embedded", 1, 150), ("aws", 1, 60)]


class QuickEmbedder:
    model, problem = "quick", None

    def embed(self, texts):
        return [hashlib.shake_128(text.encode()).digest(384) for text in texts]


@pytest.mark.parametrize(("backend", "seed", "steps"), RUNS)
@pytest.mark.slow
def test_the_promises_hold(backend, seed, steps, tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "engrain")
    chaos, folder = Chaos(seed), tmp_path / "simulated"
    folder.mkdir()

    def faulty(ports):
        ports.clock.now = datetime(2026, 3, 2, tzinfo=UTC)
        return chaos.ports(replace(ports, embedder=QuickEmbedder()))

    with chaos.in_charge(), open_app(backend, folder, faulty) as app:
        world = World(app, chaos, seed, answer_is_within_its_scope_and_budget)
        try:
            for step in range(steps):
                world.step()
                if step % 10 == 0:
                    each_event_and_memory_is_there_once(world)
            jobs_finish_beside_a_broken_tenant(world)
            each_event_and_memory_is_there_once(world)
            nothing_secret_or_erased_is_anywhere(world, folder, caplog.text)
            all_but_the_bad_events_are_found(world)
            packs_trace_to_what_exists(world)
            the_audit_log_is_intact(world)
            requests_read_only_what_they_need(world)
            artifacts_are_those_of_a_quiet_history(world, tmp_path / "quiet")
        finally:
            print(*chaos.log, f"{chaos.struck.total()} faults", sep="\n")
    assert {port for port, _ in chaos.struck} == {*SPACING, "clock"}
    assert chaos.struck["table", "torn"]


def answer_is_within_its_scope_and_budget(answer, allowed_marks, budget):
    assert marks_in(answer) <= allowed_marks
    assert not any(secret in str(answer) for secret in SECRETS)
    if "entries" in answer:
        assert sum(len(entry["content"]) for entry in answer["entries"]) <= 4 * budget
        assert answer["budget"]["used"] <= budget
        assert all(entry["provenance"] for entry in answer["entries"])


def each_event_and_memory_is_there_once(world):
    for place in PLACES:
        expected = world.model.where(lambda record, place=place: record.place == place)
        assert world.listed(place) == sorted((record.mark, record.id) for record in expected)


def jobs_finish_beside_a_broken_tenant(world):
    """By the schedule alone: nobody asks."""
    app, broken = world.app, other_organization(world.app)
    world.chaos.broken_tenant = broken.organization
    broken.capture(message("The shard of this tenant is down."))
    for minutes in (0, 0, 21, 21, 1):
        app.clock.advance(minutes=minutes)
        for job in app.services.jobs.by_name:
            app.services.jobs.dispatch(job)
            for delivery in list(iter(lambda job=job: app.ports.queue.receive(job, 600), None)):
                with suppress(UnavailableError):
                    app.services.jobs.run(delivery.task, Deadline(600))
                app.ports.queue.acknowledge(delivery)
    assert "failed" in {job["outcome"] for job in broken.get("/jobs")["jobs"]}


def nothing_secret_or_erased_is_anywhere(world, folder, log):
    world.app.ports.table.forget_deleted()
    held = dump(world.app, folder) | {"the log": log.encode()}
    assert places_holding(held, *SECRETS) == []
    for word, (*_, request) in world.taken_back.items():
        if request.mark in world.model.live:
            assert places_holding(held, word, word.lower()) == [], word
    holding = {place: marks_in(content) for place, content in held.items()}
    assert {
        p: marks & world.model.gone for p, marks in holding.items() if marks & world.model.gone
    } == {}
    assert set().union(*holding.values()) >= world.model.live.keys()


def all_but_the_bad_events_are_found(world):
    bad = world.model.where(lambda record: POISON in str(record.event))
    aside = [each for tenant in world.tenants for each in tenant.every("/set-aside", "items")]
    assert {each["subject"] for each in aside} == {record.id for record in bad}
    for record in world.model.where(lambda r: not r.event or r.event["type"] == "message"):
        if record not in bad:
            client = world.tenants[record.place.tenant]
            hits = client.recall(record.mark, limit=50, **record.place.fields)
            assert any(record.mark in hit["content"] for hit in hits), record


def packs_trace_to_what_exists(world):
    ids = {record.id for record in world.model.live.values()}
    for place in PLACES:
        client, sources = world.tenants[place.tenant], set()
        for query in QUERIES:
            pack = client.synthesize(query, options={"maxTokens": 400}, **place.fields)
            answer_is_within_its_scope_and_budget(pack, world.model.visible_marks(place), 400)
            sources |= {s["sourceId"] for entry in pack["entries"] for s in entry["provenance"]}
        for source in sources - ids:
            nodes = client.get(f"/lineage/{source}", limit=100, **place.fields)["nodes"]
            events = {node["id"] for node in nodes if node["type"] == "event"}
            assert events <= ids
            assert events or ids & {node["id"] for node in nodes}, source


def the_audit_log_is_intact(world):
    for tenant in world.tenants:
        assert tenant.post(f"{ORG}/audit/verify")["findings"] == []


def requests_read_only_what_they_need(world):
    """With nothing new, learning reads no event. A pack reads nothing of another tenant."""
    app, other = world.app, world.tenants[1].organization
    app.learn()
    world.chaos.read.clear()
    assert app.learn()["stats"]["memoriesProcessed"] == 0
    assert [key for key in world.chaos.read if "/event/" in key.partition] == []
    app.synthesize(QUERIES[0], userId="a")
    assert world.chaos.read
    assert [key for key in world.chaos.read if other in str(key)] == []


def artifacts_are_those_of_a_quiet_history(world, folder):
    def comparable(client):
        listed = artifacts(client, status=None, userId="a")
        return {a["id"]: a | {"createdAt": None, "updatedAt": None} for a in listed}

    left = world.model.where(lambda record: record.event and record.place[:2] == PLACES[0][:2])
    ports = {"embedder": None, "clock": world.app.clock}
    with open_app("embedded", folder, lambda _: ports) as quiet:
        declare(quiet, "single")
        quiet.capture(*sorted((record.event for record in left), key=lambda e: e["timestamp"]))
        quiet.learn()
        assert comparable(world.app) == comparable(quiet)
