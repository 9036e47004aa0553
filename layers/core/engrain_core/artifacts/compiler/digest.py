"""Reduces a session to what it says about each topic. Pure functions of its events."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from pydantic_core import to_json

from engrain_core.artifacts.patterns import (
    choices,
    failures,
    policies,
    repository,
    rules,
    runs,
    trails,
)
from engrain_core.artifacts.patterns.evidence import Observation
from engrain_core.events.models import Event
from engrain_core.events.sessions.masking import Mask
from engrain_core.events.sessions.model import Task
from engrain_core.events.sessions.pieces import Piece, pieces_of
from engrain_core.events.sessions.tasks import people_in, read_tasks
from engrain_core.foundation.clock import sortable

# A session is one witness, however long it is, so only its most salient facts on a topic count.
MAX_FACTS = 6
# Unlike errors can share a topic. Each gets a fact, as far as one item of the table has room.
MAX_ERROR_BYTES = 120_000
# For each fact.
MAX_CITED_EVENTS = 60


@dataclass(frozen=True)
class TopicEvidence:
    """What a session, or a piece of one, says about one topic."""

    observations: list[Observation]
    # When the session last bore on the topic, as sortable text.
    time: str

    @property
    def facts(self) -> list[Any]:
        return [observation.fact for observation in self.observations]

    @property
    def supports(self) -> bool:
        return any(observation.supports for observation in self.observations)

    @property
    def events(self) -> dict[str, list[str]]:
        """Event ids by label."""
        events: dict[str, list[str]] = defaultdict(list)
        for label, event_id in dict.fromkeys(p for o in self.observations for p in _cited(o)):
            events[label].append(event_id)
        return dict(events)

    def then(self, later: "TopicEvidence") -> "TopicEvidence":
        observations = _most_telling([*self.observations, *later.observations])
        return TopicEvidence(observations, max(self.time, later.time))


def digest_session(events: Sequence[Event]) -> dict[str, TopicEvidence]:
    """`events` is a whole session, in order."""
    found: dict[str, TopicEvidence] = {}
    for piece in pieces_of(events):
        for topic, said in digest_piece(piece).items():
            found[topic] = found[topic].then(said) if topic in found else said
    return found


def digest_piece(piece: Piece) -> dict[str, TopicEvidence]:
    tasks = read_tasks(piece.events)
    if not tasks:
        return {}
    mask = Mask(tasks, people_in(piece.events), piece.received.private_words)
    observed: dict[str, list[Observation]] = defaultdict(list)
    happened = {event.id: event.timestamp for event in piece.events}
    times: dict[str, str] = {}
    for task in tasks:
        for observation in _observe(piece, task, mask):
            observed[observation.topic].append(observation)
            time = sortable(_time_of(observation, task, happened))
            times[observation.topic] = max(time, times.get(observation.topic, ""))
    return {
        topic: TopicEvidence(_most_telling(observed[topic]), times[topic]) for topic in observed
    }


def ids_in(observation: Observation) -> list[str]:
    return [event_id for ids in observation.events.values() for event_id in ids]


def _time_of(observation: Observation, task: Task, happened: Mapping[str, datetime]) -> datetime:
    """Evidence is stored under its time. A task that is not judged may go on, and move its end."""
    cited = () if task.reported else (happened[i] for i in ids_in(observation))
    return max(cited, default=task.ended)


def _observe(piece: Piece, task: Task, mask: Mask) -> Iterator[Observation]:
    # A failure and a rule cite their own event first, and a call cites it last.
    for observe, own in (
        (repository.observe, 0),
        (failures.observe, 0),
        (rules.observe, 0),
        (policies.observe, -1),
    ):
        yield from (o for o in observe(task, mask) if piece.reports(ids_in(o)[own]))
    if piece.finishes(task):
        for observe in (runs.observe, choices.observe, trails.observe):
            yield from observe(task, mask)
        return
    # A decision waits for its task's outcome, unless the recap had no room for one on its topic.
    decided, handed = list(choices.observe(task, mask)), piece.handed
    waiting = {o.topic for o in decided if ids_in(o)[0] in handed.outline + handed.pending}
    yield from (o for o in decided if o.topic not in waiting)


def _most_telling(observations: Sequence[Observation]) -> list[Observation]:
    """Of one topic's observations those that count, in their order."""
    distinct = list({to_json(each.fact): each for each in observations}.values())
    family = distinct[0].topic.partition(".")[0]
    ranked = sorted(
        range(len(distinct)), key=lambda n: (distinct[n].supports, distinct[n].salience, n)
    )
    # A session is one run of a kind of task, however often it repeats it.
    kept = ranked[-1:] if family == runs.FAMILY else ranked[-MAX_FACTS:]
    if family == failures.FAMILY:
        kept += _other_errors(distinct, kept, ranked[::-1])
    return [_trimmed(distinct[n]) for n in sorted(kept)]


def _other_errors(
    observations: Sequence[Observation], kept: Sequence[int], ranked: Sequence[int]
) -> list[int]:
    """A case of each error that is not among those kept, or is there only without its fix."""

    def error(n: int) -> tuple[str, bool]:
        return failures.label(observations[n].fact), "fix" in observations[n].fact

    known, others = set(map(error, kept)), []
    size = sum(len(to_json(observations[n])) for n in kept)
    for n in sorted(ranked, key=lambda n: "fix" not in observations[n].fact):
        label, _ = found = error(n)
        if known.isdisjoint([found, (label, True)]):
            if (size := size + len(to_json(observations[n]))) > MAX_ERROR_BYTES:
                break
            known.add(found)
            others.append(n)
    return others


def _cited(observation: Observation) -> list[tuple[str, str]]:
    return [(label, id_) for label, ids in observation.events.items() for id_ in ids]


def _trimmed(observation: Observation) -> Observation:
    events: dict[str, list[str]] = defaultdict(list)
    for label, event_id in _cited(observation)[:MAX_CITED_EVENTS]:
        events[label].append(event_id)
    return replace(observation, events=dict(events))
