"""Reads that were begun before they were needed, so that one request waits for many at once."""

from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from engrain_core.storage.table import Item
from engrain_core.storage.table_keys import Key, Range


@dataclass
class ReadsAhead:
    keys: dict[Key, Future[dict[Key, Item]]] = field(default_factory=dict)
    ranges: dict[Range, Future[list[Item]]] = field(default_factory=dict)

    def forget(self) -> None:
        # Lambda freezes a thread that outlives the response.
        wait(self.keys.values())
        wait(self.ranges.values())
        self.keys.clear()
        self.ranges.clear()


_of_this_request: ContextVar[ReadsAhead | None] = ContextVar("reads_ahead", default=None)


def current() -> ReadsAhead | None:
    return _of_this_request.get()


@contextmanager
def block() -> Iterator[None]:
    token = _of_this_request.set(reads := current() or ReadsAhead())
    try:
        yield
    finally:
        _of_this_request.reset(token)
        reads.forget()


def forget() -> None:
    if reads := current():
        reads.forget()
