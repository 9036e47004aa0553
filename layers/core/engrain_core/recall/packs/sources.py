"""Notes which stored texts an entry was made from, where ranking has reworded it."""

from collections.abc import Iterable

from engrain_core.events.search.documents import (
    artifact_from,
    is_later_passage,
    memory_id,
    source_events,
)
from engrain_core.foundation.text.passages import sentences
from engrain_core.memories.observations import quotes_in
from engrain_core.recall.candidates import Candidates
from engrain_core.recall.scored import Scored


def with_sources(found: Candidates, chosen: Iterable[Scored]) -> list[Scored]:
    """It compares texts, so a new way of rewording needs nothing here."""
    stored = {document.id: document for document in (*found.memories, *found.artifacts)}

    def traced(each: Scored) -> Scored:
        if artifact := each.artifact:
            documents = (stored[i] for i in (artifact.id, *artifact.also))
            sources = [(d.id, artifact_from(d.details, d.text).text) for d in documents]
            is_reworded = sources != [(artifact.id, artifact.text)]
            return each._replace(made_from=sources) if is_reworded else each
        own = stored.get(each.document.id, each.document)
        # An observation is made again as it grows, but the memories that it quotes stay.
        if own.kind == "observation" and own.text.endswith("”") and not is_later_passage(own):
            return each._replace(made_from=[(memory_id(own), q) for q in quotes_in(own.text)])
        if own.text == each.document.text:
            return each
        # A fact may be told in the words of a turn that stated it.
        events, opening = source_events(own), sentences(each.document.text)[0]
        turns = (d for d in found.memories if d.source in events and d.id != own.id)
        quoted = [turn for turn in turns if opening in turn.text]
        return each._replace(made_from=[(memory_id(d), d.text) for d in (own, *quoted)])

    return list(map(traced, chosen))
