"""Runs jobs, one tenant at a time. The same code serves the embedded timer and the Lambdas."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from pydantic import BaseModel

from engrain_core.foundation.clock import Clock, Deadline
from engrain_core.foundation.ids import in_era
from engrain_core.foundation.log import describe
from engrain_core.runtime.jobs.eras import Eras
from engrain_core.runtime.jobs.leases import last_notes, lease
from engrain_core.runtime.jobs.rechecks import RECHECKS
from engrain_core.runtime.jobs.set_aside import set_aside_partition
from engrain_core.storage.queue import JobTask, Queue
from engrain_core.storage.table import Table
from engrain_core.storage.table_keys import Range


@dataclass(frozen=True)
class Job:
    # Works for one organization until done (True) or the deadline (False), saving as it goes.
    run: Callable[[str, Deadline], bool]
    # The organizations that have work for it.
    tenants: Callable[[], Iterable[str]]
    # How often it looks for work.
    rate: timedelta
    # The same on a local server, if it has a pace of its own there.
    local_seconds: float | None = None
    # A learn, an export and an erasure finish its work before they compile.
    before_compiling: bool = False
    # For POST /jobs/{name}: runs it, due or not. Gives what it did, or None if it was cut off.
    on_request: Callable[[str, Deadline], BaseModel | None] | None = None
    # Whether each run's outcome is stored. Not for the job that erases its tenant, which must leave
    # nothing behind.
    is_noted: bool = True


class Jobs:
    def __init__(self, table: Table, queue: Queue, jobs: Mapping[str, Job], clock: Clock) -> None:
        self._clock = clock
        self._table = table
        self._queue = queue
        self.by_name = jobs

    def dispatch(self, job: str) -> int:
        """Queues a task for each tenant with work, and says how many."""
        tasks = [JobTask(job, organization) for organization in sorted(self.by_name[job].tenants())]
        self._queue.send(tasks)
        return len(tasks)

    def run(self, task: JobTask, deadline: Deadline) -> bool:
        """Says whether the job finished. One that is cut off queues itself again."""
        note: dict[str, Any] = {}
        with lease(self._table, task, deadline, wait=False, note=note) as leased:
            if leased is None:
                return False  # the holder, or the next dispatch, sees to it
            try:
                with in_era(Eras(self._table).current(task.organization)):
                    finished = self.by_name[task.job].run(task.organization, leased)
            except Exception as error:
                note |= self._note(task, "failed", describe(error))
                raise
            note |= self._note(task, "completed" if finished else "partial")
        if not finished:
            self._queue.send([task])
        return finished

    def _note(self, task: JobTask, outcome: str, cause: str | None = None) -> dict[str, Any]:
        data = {"lastRunAt": self._clock(), "outcome": outcome, "cause": cause}
        return data if self.by_name[task.job].is_noted else {}


def last_runs(table: Table, organization: str, jobs: Iterable[str]) -> dict[str, dict[str, Any]]:
    """How each job's last run for a tenant ended."""
    older = {run.key.sort: run.data for run in table.query(_runs(organization))}
    return dict(sorted((older | last_notes(table, organization, jobs)).items()))


def job_records(organization: str) -> list[Range]:
    """Where running a tenant's jobs leaves items, for erasing it."""
    set_aside = Range(set_aside_partition(organization))
    return [*RECHECKS.spans(organization), set_aside, _runs(organization)]


def _runs(organization: str) -> Range:
    """Where format 1 noted them."""
    return Range(f"{organization}/job-runs")
