"""Brings a tenant up to date: within a request if it can, and otherwise as the compile job."""

import time
from collections import Counter
from contextlib import suppress

from engrain_core.access.webhooks.outbox import WebhookOutbox
from engrain_core.artifacts.compiler.runs import CompileOptions, CompileReport
from engrain_core.artifacts.compiler.service import Compiler
from engrain_core.artifacts.former_texts import FormerTexts
from engrain_core.artifacts.learning.models import (
    ArtifactCounts,
    LearnOptions,
    LearnResult,
    LearnStats,
)
from engrain_core.artifacts.learning.store import Depth, LearningRun, RunStore, run_span
from engrain_core.artifacts.withheld import WITHHELD, WithheldArtifacts
from engrain_core.events.eraser import Eraser
from engrain_core.events.rebuild import REBUILDS, Rebuild
from engrain_core.events.stale import TAKEN_BACK
from engrain_core.foundation.clock import Deadline
from engrain_core.foundation.errors import UnavailableError
from engrain_core.foundation.scope import Scope
from engrain_core.runtime.feature import Context
from engrain_core.runtime.jobs.backlog import subject_of
from engrain_core.runtime.jobs.leases import lease
from engrain_core.storage.queue import JobTask
from engrain_core.storage.table import drain


class Learning:
    def __init__(
        self,
        context: Context,
        rebuild: Rebuild,
        eraser: Eraser,
        compiler: Compiler,
        outbox: WebhookOutbox,
    ) -> None:
        self._outbox = outbox
        self._table = table = context.ports.table
        self._queue = context.ports.queue
        self._clock = context.ports.clock
        self._features = context.features
        self._request_seconds = context.request_seconds
        self._rebuild = rebuild
        self._eraser = eraser
        self._compiler = compiler
        self._withheld = WithheldArtifacts(table)
        self._former_texts = FormerTexts(table)
        self._runs = RunStore(table, self._clock)

    def learn(self, organization: str, depth: Depth, options: LearnOptions) -> LearnResult:
        task, done = JobTask("compile", organization), False
        self._compiler.audience.check_all(organization)
        run = self._runs.join(organization, depth, options)
        with lease(self._table, task, Deadline(self._request_seconds), wait=True) as deadline:
            # The job may have carried the run on while this request waited.
            current = self._runs.current(organization)
            run = current if current and current.id == run.id else run
            if deadline:
                run, done = self._advance(organization, run, deadline)
                self._runs.save(organization, run, reported=done)
        if not done:
            self._queue.send([task])
        return self._result(organization, run, done)

    def catch_up(self, organization: str, deadline: Deadline) -> bool:
        """Does the pending work now, outside any run. What is left, the jobs will do."""
        with lease(self._table, JobTask("compile", organization), deadline, wait=True) as leased:
            return (
                leased is not None
                and self._finish_stages(organization, leased)
                and self._compile(organization, CompileOptions(), leased).done
            )

    def finish_erasures(self, organization: str, deadline: Deadline) -> bool:
        """Completes what was answered with `partial`, for a request that would lack too much."""
        if self._eraser.is_pending(organization) or self._withheld.is_pending(Scope(organization)):
            return self._eraser.run(organization, deadline) and self.catch_up(
                organization, deadline
            )
        return True

    def follow_audience(self, namespace: Scope) -> None:
        """Compiles a namespace again if its audience has changed, as far as a request can."""
        task, deadline = JobTask("compile", namespace.organization), Deadline(self._request_seconds)
        with suppress(UnavailableError):  # the change stands, and the job does the rest
            if self._compiler.audience.check(namespace):
                return
            with lease(self._table, task, deadline, wait=True) as leased:
                if leased:
                    self._compiler.run(task.organization, CompileOptions(), leased)

    def tenants(self) -> set[str]:
        pending = (self._compiler.tenants_with_work(), self._rebuild.tenants())
        return WITHHELD.tenants(self._table).union(TAKEN_BACK.tenants(self._table), *pending)

    def run(self, organization: str, deadline: Deadline) -> bool:
        """The compile job: carries on a run that was asked for, or compiles what has changed."""
        run = self._runs.current(organization)
        if run and not run.finished_at:
            run, done = self._advance(organization, run, deadline)
            run.finished_at = self._clock() if done else None
            self._runs.save(organization, run)
            return done
        return (
            self._rebuild.run(organization, deadline)
            and self._compile(organization, CompileOptions(), deadline).done
        )

    def run_now(self, organization: str, deadline: Deadline) -> LearnResult | None:
        """As `learn`, for a caller that holds the compile job's lease."""
        run = self._runs.join(organization, "incremental", LearnOptions())
        run, done = self._advance(organization, run, deadline)
        self._runs.save(organization, run, reported=done)
        return self._result(organization, run, done) if done else None

    def erase_organization(self, organization: str, deadline: Deadline) -> bool:
        backlogs = [*REBUILDS.spans(organization), *WITHHELD.spans(organization)]
        return drain(self._table, [run_span(organization), *backlogs], deadline)

    def _advance(
        self, organization: str, run: LearningRun, deadline: Deadline
    ) -> tuple[LearningRun, bool]:
        if not self._rebuild.run(organization, deadline):
            return run, False
        if not self._finish_stages(organization, deadline):
            return run, False
        started = time.perf_counter()
        report = self._compile(organization, run.compile_options, deadline)
        return run.plus(report, round(1000 * (time.perf_counter() - started))), report.done

    def _compile(
        self, organization: str, options: CompileOptions, deadline: Deadline
    ) -> CompileReport:
        """A whole pass leaves nothing of the events that were erased before it began."""
        erased = self._withheld.ready(organization)
        taken_back = self._former_texts.taken_back(organization)
        report = self._compiler.run(organization, options, deadline)
        if report.done and options == CompileOptions():
            self._former_texts.drop_taken_back(organization, taken_back)
            for entry in erased:
                home = Scope(organization, entry.namespace)
                self._outbox.add(home, [("erasure.completed", subject_of(entry))])
            self._withheld.release(erased)
        return report

    def _finish_stages(self, organization: str, deadline: Deadline) -> bool:
        """Does each job's work here, once whoever is at it has let go."""
        stages = {name: job for name, job in self._features.jobs.items() if job.before_compiling}
        for name, job in stages.items():
            with lease(self._table, JobTask(name, organization), deadline, wait=True) as leased:
                if leased is None or not job.run(organization, leased):
                    return False
        return True

    def _result(self, organization: str, run: LearningRun, done: bool) -> LearnResult:
        changed = Counter(run.created) + Counter(run.updated)
        active = sum(self._compiler.active_counts(organization).values())
        return LearnResult(
            run_id=run.id,
            status="completed" if done else "partial",
            artifacts=ArtifactCounts(
                created=sum(run.created.values()),
                updated=sum(run.updated.values()),
                unchanged=max(0, active - changed.total()),
                by_type=changed,
            ),
            stats=LearnStats(
                memories_processed=run.events_read,
                patterns_found=run.patterns_found,
                compilation_ms=run.milliseconds,
            ),
        )
