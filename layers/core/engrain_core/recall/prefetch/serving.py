"""Answers a request for a pack from the cache where it can, and notes what was asked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from engrain_core.artifacts.withheld import WithheldArtifacts
from engrain_core.events.store import EventStore, Tombstones
from engrain_core.events.unindexed import Unindexed
from engrain_core.foundation.log import describe, logger
from engrain_core.foundation.scope import Scope
from engrain_core.recall.models import Pack, PackRequest
from engrain_core.recall.prefetch.cache import PackCache, cached_for
from engrain_core.recall.prefetch.questions import AskedQuestion, PackQuestion
from engrain_core.recall.prefetch.repeaters import Repeaters
from engrain_core.recall.prefetch.watch import MOST_FRESH_EVENTS
from engrain_core.recall.selection import Selection
from engrain_core.recall.service import Recall
from engrain_core.storage.table import Put


@dataclass(frozen=True)
class CachedPacks:
    recall: Recall
    cache: PackCache
    events: EventStore
    unindexed: Unindexed
    repeaters: Repeaters = field(default_factory=Repeaters)

    def synthesize(
        self, scope: Scope, request: PackRequest, audit: Callable[[str], Sequence[Put]]
    ) -> Pack:
        question = PackQuestion.of(scope, request) if self.cache.settings.prefetch_packs else None
        if question and not self.repeaters.observe(scope, question.key):
            question = None
        prefetched = question and self._prefetched(scope, question)
        selection = prefetched or self.recall.select(scope, request)
        noted = []
        if question:
            leading = {a.document.kind: a.document.id for a in reversed(selection.artifacts)}
            asking = AskedQuestion(
                scope=scope,
                question=question,
                artifacts=list(leading.values()),
                was_prefetched=bool(prefetched),
            )
            noted.append(asking.entry(self.cache.clock()))
        return self.recall.pack(
            scope, request, selection, lambda i: [*audit(i), *noted], contacts=True
        )

    def _prefetched(self, scope: Scope, question: PackQuestion) -> Selection | None:
        try:
            return self._brought_up_to_date(scope, question)
        except Exception as error:
            logger.warning("A prefetched pack was passed over: %s", describe(error))
            return None

    def _brought_up_to_date(self, reader: Scope, question: PackQuestion) -> Selection | None:
        scope = cached_for(reader)
        if (body := self.cache.body(scope, question)) is None:
            return None
        if scope != reader and self.events.has_private(reader):
            return None
        # Read before the watch, so that an event indexed in between is seen twice and never missed.
        waiting = self.unindexed.waiting(scope, MOST_FRESH_EVENTS)
        places = [(scope.namespace, owner) for owner in scope.visible_owners]
        is_erasing = Tombstones(self.cache.table).at(scope.organization, places)
        opened = self.cache.opened(scope, question, body)
        if opened is None or is_erasing or waiting.has_more:
            return None
        selection, watch = opened
        if WithheldArtifacts(self.cache.table).among(
            scope, (a.document.id for a in selection.artifacts)
        ):
            return None
        return self.recall.renewed(scope, question.request, selection, [*watch.fresh, *waiting.ids])
