import threading
from datetime import timedelta
from types import SimpleNamespace

import pytest

from engrain_core.foundation.clock import Deadline, system_clock
from engrain_core.foundation.scope import Scope
from engrain_core.runtime.jobs import leases
from engrain_core.runtime.jobs.backlog import Backlog, clear
from engrain_core.runtime.jobs.service import Job, Jobs, last_runs
from engrain_core.runtime.server import timer
from engrain_core.runtime.server.bulk_captures import BulkCaptures
from engrain_core.storage.queue import JobTask
from engrain_core.storage.table import Delete
from engrain_core.storage.table_keys import Key

BACKLOG = Backlog("test", shards=3)
TASK = JobTask("compile", "org_a")


def test_a_backlog_finds_its_tenants_and_each_ones_entries_in_order(stores):
    paths = [f"{n:02}" for n in range(20)]
    tenants = ["org_a", "org_ab", "org_b"]
    stores.table.write_each([BACKLOG.entry(Scope(t), path, {}) for t in tenants for path in paths])
    assert BACKLOG.tenants(stores.table) == set(tenants)
    pending = list(BACKLOG.pending(stores.table, "org_a", page=3))
    assert [entry.key.sort for entry in pending] == [f"org_a/{path}" for path in paths]
    clear(stores.table, pending)
    assert BACKLOG.tenants(stores.table) == {"org_ab", "org_b"}


def test_an_entry_marked_again_during_its_work_stays_pending(stores):
    stores.table.write_each([BACKLOG.entry(Scope("org_a"), path, {}) for path in "xy"])
    seen = list(BACKLOG.pending(stores.table, "org_a"))
    stores.table.write([BACKLOG.entry(Scope("org_a"), "y", {})])
    clear(stores.table, seen)
    assert [entry.key.sort for entry in BACKLOG.pending(stores.table, "org_a")] == ["org_a/y"]


def test_a_lease_keeps_others_from_its_tenants_job_only(stores):
    def can_take(task):
        with leases.lease(stores.table, task, Deadline(60), wait=False) as leased:
            return leased is not None

    with leases.lease(stores.table, TASK, Deadline(60), wait=False):
        assert not can_take(TASK)
        assert can_take(JobTask("compile", "org_b"))
        assert can_take(JobTask("ingest", "org_a"))
    assert can_take(TASK)


def test_a_holder_that_loses_its_lease_is_told_to_stop(stores, monkeypatch):
    monkeypatch.setattr(leases, "LEASE_SECONDS", 0.3)
    with leases.lease(stores.table, TASK, Deadline(600), wait=False) as leased:
        stores.table.write([Delete(Key("org_a/lease/compile"))])
        threading.Event().wait(0.35)
        assert leased.passed


def test_a_job_that_is_cut_off_queues_itself_again(stores):
    turns = iter([False, True])
    jobs = Jobs(
        stores.table,
        stores.queue,
        {"compile": Job(lambda *_: next(turns), list, timedelta(minutes=1))},
        system_clock,
    )
    assert jobs.run(TASK, Deadline(60)) is False
    assert stores.queue.receive("compile", 60).task == TASK
    assert jobs.run(TASK, Deadline(60)) is True
    assert stores.queue.receive("compile", 60) is None


def test_the_note_of_a_jobs_last_run_outlasts_other_holders_of_its_lease(stores):
    job = Job(lambda *_: True, list, timedelta(minutes=1))
    Jobs(stores.table, stores.queue, {"compile": job}, system_clock).run(TASK, Deadline(60))
    with leases.lease(stores.table, TASK, Deadline(60), wait=False) as leased:
        assert leased
        during = last_runs(stores.table, "org_a", ["compile", "seal"])
    assert last_runs(stores.table, "org_a", ["compile", "seal"]) == during
    assert {job: run["outcome"] for job, run in during.items()} == {"compile": "completed"}


@pytest.mark.slow
def test_a_tenant_whose_job_always_throws_does_not_block_the_others(stores):
    served = threading.Event()

    def work(organization, _deadline):
        if organization == "org_a":
            raise RuntimeError
        served.set()
        return True

    jobs = Jobs(
        stores.table,
        stores.queue,
        {"compile": Job(work, lambda: ["org_a", "org_b"], timedelta(minutes=1))},
        system_clock,
    )
    with timer.running([timer.job_task(jobs, stores.queue, "compile", 0.01, lambda: False)]):
        assert served.wait(60)


def test_a_bulk_capture_holds_jobs_back_but_not_for_ever(monkeypatch):
    now = [100.0]
    monkeypatch.setattr(
        "engrain_core.runtime.server.bulk_captures.time", SimpleNamespace(monotonic=lambda: now[0])
    )
    bursts, held = BulkCaptures(), []
    for _ in range(30):
        with bursts.batch():
            held.append(bursts.hold_back())
            now[0] += 1
    now[0] += 0.1

    assert held == [True] * 10 + [False] * 10 + [True] * 10
    assert not bursts.hold_back()
