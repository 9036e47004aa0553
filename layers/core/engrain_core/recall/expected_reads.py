"""What a search reads from the table besides the index. Begun together, they are one round trip."""

from collections.abc import Iterator
from contextlib import contextmanager

from engrain_core.access.call import Call
from engrain_core.artifacts.withheld import withheld_page
from engrain_core.events.store import tombstone_keys
from engrain_core.events.unindexed import waiting_ranges
from engrain_core.foundation.scope import Scope
from engrain_core.memories.consolidation.notes import note_ranges, standing_ranges
from engrain_core.memories.store import records_named_in
from engrain_core.memories.work import reindexing_keys
from engrain_core.recall.adaptation.store import state_key
from engrain_core.recall.models import PackOptions, PackRequest, Question
from engrain_core.storage.table import Reads, Table


@contextmanager
def expecting_reads(table: Table, scope: Scope, question: Question) -> Iterator[None]:
    with table.reading_ahead():
        table.read_ahead(_expected(scope, question))
        if isinstance(question, PackRequest):  # the notes then come while the index is searched
            table.read_ahead(records_named_in(table, note_ranges(scope, _budget(question))))
        yield


def reads_of_request(call: Call, body: Question) -> Reads:
    return _expected(call.scope(body), body)


def _expected(scope: Scope, question: Question) -> Reads:
    yield state_key(scope.organization)
    yield from waiting_ranges(scope, all_users=question.all_users)
    yield from reindexing_keys(scope)
    # These two stay until the index is clean, so they can be read before it is searched.
    yield from tombstone_keys(scope)
    yield from withheld_page(scope)
    if isinstance(question, PackRequest):
        yield from standing_ranges(scope, _budget(question))


def _budget(request: PackRequest) -> int:
    return (request.options or PackOptions()).max_tokens
