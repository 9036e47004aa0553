"""Reads a pack again from its sources. Its record has no words, so what is forgotten stays so."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from engrain_core.artifacts.service import Artifacts
from engrain_core.events.search.documents import memory_passages
from engrain_core.foundation.memory import Memory
from engrain_core.foundation.scope import Scope
from engrain_core.foundation.text.checksums import checksum, counted_checksum, with_counts
from engrain_core.memories.listing import Listing
from engrain_core.memories.observations import quote, quotes_in
from engrain_core.memories.store import MemoryStore
from engrain_core.memories.topics import Topics
from engrain_core.recall.packs.models import ToldEntry
from engrain_core.recall.packs.recipes import retold
from engrain_core.recall.packs.store import PackedEntry, PackRecord
from engrain_core.recall.telemetry.use import UseFinder
from engrain_core.vault.contacts import Contacts

# A source's id, and the checksum of one of its texts.
_Wanted = tuple[str, str]


@dataclass(frozen=True)
class Reteller:
    artifacts: Artifacts
    listing: Listing
    memories: MemoryStore
    topics: Topics
    contacts: Contacts
    uses: UseFinder

    def entries(self, reader: Scope, pack: PackRecord, *, all_users: bool) -> list[ToldEntry]:
        cited = [entry for entry in pack.entries if entry.sources]
        ids = [i for entry in cited for i in (entry.sources[0], *entry.recipe.other_source_ids)]
        lesson_ids = [i for i in ids if i.startswith("art_")]
        lessons = self.artifacts.texts(reader, lesson_ids, all_users=all_users)
        memory_ids = [i for i in ids if i not in lesson_ids]
        memories = self.listing.seen_by(reader, memory_ids, all_users=all_users)
        texts = self._texts(reader, cited, lessons, memories)
        used = self.uses.find(reader, ids)

        def told(entry: PackedEntry) -> ToldEntry:
            own_id, recipe = entry.sources[0], entry.recipe
            memory, content = memories.get(own_id), None
            if recipe.checksums and all(each in texts for each in _wanted(entry)):
                pairs = zip(_wanted(entry), recipe.checksums, strict=True)
                sources = [with_counts(texts[each], *counts) for each, (_, *counts) in pairs]
                fill = self.contacts.filler(reader, sources if recipe.filled_length else ())
                content = retold(recipe, sources, memory.said_by if memory else "", fill, pack.id)
            present = memory.content if memory else next(iter(lessons.get(own_id, ())), None)
            if content is None and present is None:
                return ToldEntry(section=entry.section, state="gone")
            verdicts = used[own_id].use.verdicts if own_id in used else []
            return ToldEntry(
                section=entry.section,
                state="changed" if content is None else "as_told",
                content=content or present,
                source_type="memory" if memory else "artifact",
                source_id=own_id,
                other_source_ids=[] if memory else list(entry.sources[1:]),
                event_ids=memory.source_event_ids if memory else [],
                helpful=sum(verdict.is_good for verdict in verdicts),
                harmful=sum(not verdict.is_good for verdict in verdicts),
            )

        return list(map(told, cited))

    def _texts(
        self,
        reader: Scope,
        entries: Sequence[PackedEntry],
        lessons: Mapping[str, Sequence[str]],
        memories: Mapping[str, Memory],
    ) -> dict[_Wanted, str]:
        """What the sources say now, and where that is not what was told, what they said before."""
        texts = {(i, counted_checksum(t)[0]): t for i, now in lessons.items() for t in now}
        texts |= {(i, checksum(t)): t for i, m in memories.items() for t in memory_passages(m)}
        missing = {each for entry in entries for each in _wanted(entry)} - texts.keys()
        for memory in (memories[i] for i in {i for i, _ in missing} & memories.keys()):
            texts |= {(memory.id, checksum(text)): text for text in self._said_before(memory)}
        of_lessons = [each for each in missing if each[0].startswith("art_")]
        return texts | self.artifacts.former_texts(reader, of_lessons)

    def _said_before(self, memory: Memory) -> list[str]:
        """Its versions, and the other words in which it has been stated."""
        if memory.kind == "observation":
            members = self.memories.get_many(memory.scope.organization, memory.sources).values()
            own = (each for passage in memory_passages(memory) for each in quotes_in(passage))
            return [*own, *map(quote, members)]
        earlier = self.memories.versions(memory) if memory.version > 1 else []
        topics = self.topics.read(memory.scope, [each.topic for each in (memory, *earlier)])
        stated = (claim.content for topic in topics.values() for claim in topic.claims)
        earlier += (memory.changed(content=content) for content in stated)
        return [passage for each in earlier for passage in memory_passages(each)]


def _wanted(entry: PackedEntry) -> list[_Wanted]:
    ids = entry.sources[0], *entry.recipe.other_source_ids
    return [(i, first) for i, (first, *_) in zip(ids, entry.recipe.checksums, strict=False)]
