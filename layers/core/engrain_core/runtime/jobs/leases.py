"""Lets one process at a time run a job for a tenant.

Between runs a lease's item holds a note on the last one, so one write ends a run and records it.
"""

import secrets
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from engrain_core.foundation.clock import Deadline
from engrain_core.foundation.errors import UnavailableError
from engrain_core.foundation.scope import Scope
from engrain_core.storage.queue import JobTask
from engrain_core.storage.table import ABSENT, ConditionFailedError, Delete, Put, Table
from engrain_core.storage.table_keys import Key

# How long a killed holder blocks the job. A live one renews three times within it.
LEASE_SECONDS = 10.0
_POLL_SECONDS = 0.1


@contextmanager
def lease(
    table: Table,
    task: JobTask,
    deadline: Deadline,
    *,
    wait: bool,
    note: Mapping[str, Any] | None = None,
) -> Iterator[Deadline | None]:
    """Gives a deadline that also passes if the lease is lost, or None if another holds it.

    What `note` holds when the block ends replaces the last note, unless it is empty.
    """
    held = _Lease(table, task)
    while not held.take():
        if not wait or deadline.passed:
            yield None
            return
        time.sleep(_POLL_SECONDS)
    done = threading.Event()
    heartbeat = threading.Thread(target=held.renew_until, args=(done,), daemon=True)
    heartbeat.start()
    try:
        yield deadline.unless(held.is_lost)
    finally:
        done.set()
        heartbeat.join()
        held.release(note)


def last_notes(table: Table, organization: str, jobs: Iterable[str]) -> dict[str, dict[str, Any]]:
    names = {_key(JobTask(job, organization)): job for job in jobs}
    items = table.get_many(list(names)).values()
    return {names[item.key]: item.data["note"] for item in items if item.data.get("note")}


def forget_notes(table: Table, organization: str, jobs: Iterable[str]) -> None:
    """Leaves the leases that are held."""
    items = table.get_many([_key(JobTask(job, organization)) for job in jobs]).values()
    table.write_each([Delete(i.key, i.version) for i in items if i.data["until"] <= time.time()])


def _key(task: JobTask) -> Key:
    return Key(f"{task.organization}/lease/{task.job}")


class _Lease:
    def __init__(self, table: Table, task: JobTask) -> None:
        self._table = table
        self._scope = Scope(task.organization)
        self._key = _key(task)
        self._note: Mapping[str, Any] | None = None
        self._version = ""
        self._until = 0.0

    def take(self) -> bool:
        current = self._table.get(self._key)
        self._note = current.data.get("note") if current else None
        if current is None or (left := current.data["until"] - time.time()) <= 0:
            return self._write(current.version if current else None)
        if left > 2 * LEASE_SECONDS:
            # The holder's clock was ahead, so the lease is cut to its usual length. Its version is
            # kept, so that a holder that is still alive can renew it.
            data = current.data | {"until": time.time() + LEASE_SECONDS}
            with suppress(ConditionFailedError):
                self._table.write(
                    [Put(self._key, self._scope, data, current.version, current.version)]
                )
        return False

    def renew_until(self, done: threading.Event) -> None:
        while not done.wait(LEASE_SECONDS / 3):
            with suppress(UnavailableError):  # tried again, until the lease runs out
                if not self._write(self._version):
                    self._until = 0.0
                    return

    def is_lost(self) -> bool:
        return time.time() >= self._until

    def release(self, note: Mapping[str, Any] | None) -> None:
        data = {"until": 0, "note": note or self._note}
        ended = Put(self._key, self._scope, data, secrets.token_hex(8), self._version)
        with suppress(ConditionFailedError, UnavailableError):  # it runs out by itself
            self._table.write([ended if data["note"] else Delete(self._key, self._version)])

    def _write(self, replacing: str | None) -> bool:
        # Real time, not the injected clock: this measures whether a process is alive.
        version, until = secrets.token_hex(8), time.time() + LEASE_SECONDS
        data = {"until": until, "note": self._note}
        try:
            self._table.write([Put(self._key, self._scope, data, version, replacing or ABSENT)])
        except ConditionFailedError:
            return False
        self._version, self._until = version, until
        return True
