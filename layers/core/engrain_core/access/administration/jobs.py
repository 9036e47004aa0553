"""Reports on the scheduled jobs, and runs one now, for the caller's organization."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from engrain_core.access.call import Call
from engrain_core.access.permissions import Permission
from engrain_core.foundation.clock import Deadline
from engrain_core.foundation.errors import NotFoundError
from engrain_core.foundation.models import Model
from engrain_core.runtime.feature import Context
from engrain_core.runtime.jobs.leases import lease
from engrain_core.runtime.jobs.service import last_runs
from engrain_core.runtime.web.routes import Routes
from engrain_core.storage.queue import JobTask


class JobRun(Model):
    job: str
    status: Literal["completed", "partial"] = Field(
        description="With `partial` it goes on. Call again to wait for it."
    )
    result: dict[str, Any] | None = Field(description="What a completed run did.")


class JobHealth(Model):
    job: str
    last_run_at: datetime
    outcome: Literal["completed", "partial", "failed"]
    cause: str | None


class JobsHealth(Model):
    jobs: list[JobHealth]


def routes(context: Context) -> Routes:
    table, queue = context.ports.table, context.ports.queue
    routes = Routes("Jobs")

    @routes.get("/jobs", needs=Permission.ORG_USAGE)
    def list_jobs(call: Call) -> JobsHealth:
        """Say how each job's last scheduled run ended. A job runs only when it has work."""
        runs = last_runs(table, call.organization, context.features.jobs)
        return JobsHealth(jobs=[JobHealth(job=job, **run) for job, run in runs.items()])

    @routes.post("/jobs/<job>", needs=Permission.ORG_UPDATE)
    def run_job(call: Call, job: str) -> JobRun:
        """Run a scheduled job now: compile, adapt, decay or prefetch."""
        jobs = {name: run for name, j in context.features.jobs.items() if (run := j.on_request)}
        if job not in jobs:
            raise NotFoundError(f"There is no such job. These can be run: {', '.join(jobs)}.")
        call.audit.about("job", job)
        task = JobTask(job, call.organization)
        with lease(table, task, Deadline(context.request_seconds), wait=True) as deadline:
            result = jobs[job](call.organization, deadline) if deadline else None
        if result is None:
            queue.send([task])
            return JobRun(job=job, status="partial", result=None)
        return JobRun(job=job, status="completed", result=result.model_dump(mode="json"))

    return routes
