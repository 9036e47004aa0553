"""Mines a topic for all its readers, and for each user who may be told more. A pure function.

Each is mined from the same evidence, less the free text that its readers may not be told.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from engrain_core.artifacts.compiler import mining
from engrain_core.artifacts.compiler.mining import SessionEvidence
from engrain_core.artifacts.compiler.parameters import Parameters
from engrain_core.artifacts.compiler.versioning import ArtifactVersion, DraftSource, editions
from engrain_core.artifacts.patterns import failures, repository, rules, runs, trails
from engrain_core.artifacts.patterns.evidence import OWN_SESSIONS, ArtifactDraft
from engrain_core.artifacts.patterns.free_text import withheld
from engrain_core.artifacts.records import (
    Control,
    Matching,
    View,
    controlled,
    short_key,
    stand_in,
    with_views,
)
from engrain_core.foundation.scope import EVERYONE

# Up to here, a kind of task may have no more than a worked example.
_FEW_SESSIONS = 5
_MIN_MATCHED = 3


def compile_topic(
    source: DraftSource, controls: Mapping[str, Control], parameters: Parameters, now: datetime
) -> tuple[list[ArtifactVersion], dict[str, str]]:
    """Every version of the topic's artifacts and, from the overview, the topics' leaders."""
    topic, is_single = source.topics[0], source.sharing == "single"
    texts = _Texts(source, parameters)
    whole = source.window
    # Requests show which kinds of task are one, and which procedure is asked for. Neither is told.
    has_requests = topic == trails.TOPIC or topic.startswith(runs.FAMILY)
    unmasked = mining.mine(topic, whole, parameters) if has_requests else None
    leaders = unmasked.leaders if unmasked else {}

    def mined_for(reader: str | None) -> dict[str, ArtifactVersion]:
        voice = None if is_single else reader
        window = mining.window(topic, source.evidence, parameters, voice) if voice else whole
        told = texts.told_to(reader, window)
        if unmasked and not voice and told == whole:
            drafts = unmasked.drafts
        else:
            drafts = mining.mine(topic, told, parameters, voice, leaders).drafts
        own = replace(source, window=window)
        found = (e for draft in drafts for e in editions(draft, own, controls, parameters, now))
        return {e.artifact.id: _matched(e, matching.get(e.artifact.id)) for e in found}

    matching = {source.artifact_id(d): d for d in unmasked.drafts} if unmasked else {}
    users = {item.session: item.owner for item in source.evidence if item.has_user}
    shared = mined_for(None)
    views: dict[str, dict[str, ArtifactVersion]] = defaultdict(dict)
    for artifact_id, edition in shared.items():
        if not edition.pattern.shared:
            views[artifact_id] = dict.fromkeys(_supporters(edition, users), edition)
    for reader in texts.readers():
        for artifact_id, edition in mined_for(reader).items():
            is_told = edition.pattern.shared and edition == shared.get(artifact_id)
            if reader in _supporters(edition, users) and not is_told:
                views[artifact_id][reader] = edition
    joined = [
        _joined(shared.get(i), views[i], controls.get(i, Control()))
        for i in dict.fromkeys([*shared, *views])
    ]
    read = {item.session for item in whole}
    for pattern in (each.pattern for each in joined):
        pattern.other_sessions = sorted(map(short_key, read.difference(pattern.sessions)))
    return joined, leaders


class _Texts:
    """Who gave each free text of a topic, and so who may be told it."""

    def __init__(self, source: DraftSource, parameters: Parameters) -> None:
        self._source = source
        self._parameters = parameters
        self._topic = source.topics[0]
        self._is_single = source.sharing == "single"
        self._is_open = self._is_single and all(e.owner == EVERYONE for e in source.evidence)
        # For each text, in how many facts each owner gave it.
        self._givers: dict[str, Counter[str | None]] = defaultdict(Counter)
        for item in () if self._is_open else source.evidence:
            if item.has_user or (self._is_single and item.owner == EVERYONE):
                for fact in item.facts:
                    withheld(self._topic, fact, partial(self._note, item.owner))

    def told_to(
        self, reader: str | None, window: Sequence[SessionEvidence]
    ) -> list[SessionEvidence]:
        """With no reader, what everybody may be told."""
        if self._is_open:
            return list(window)

        def may_tell(text: str) -> bool:
            givers = self._givers.get(_folded(text), ())
            return reader in givers or self._is_public(givers)

        def told(item: SessionEvidence) -> SessionEvidence:
            facts = (withheld(self._topic, fact, may_tell) for fact in item.facts)
            return item._replace(facts=[fact for fact in facts if fact is not None])

        return [*map(told, window)]

    def readers(self) -> list[str]:
        """The users who may be told more than all. First those who repeat words of their own."""
        own = [givers for givers in self._givers.values() if not self._is_public(givers)]
        repeating = {owner for givers in own for owner, count in givers.items() if count > 1}
        users = [item for item in self._source.evidence if item.has_user]
        sessions = Counter(item.owner for item in users)
        newest = {item.owner: item.position for item in sorted(users, key=lambda e: e.position)}
        # These lessons need only one session.
        is_few = len(self._source.evidence) <= _FEW_SESSIONS
        is_rare = is_few and self._topic.startswith((runs.FAMILY, failures.FAMILY))
        at_once = is_rare or self._topic.startswith((rules.FAMILY, repository.FAMILY))
        giving = {owner for givers in own for owner in givers} if at_once else set()
        found = [
            owner
            for owner, count in sessions.items()
            if owner
            and (
                owner in giving
                or (count >= OWN_SESSIONS and (owner in repeating or not self._is_single))
            )
        ]
        found.sort(key=lambda owner: (owner in repeating, newest[owner]), reverse=True)
        return found[: self._parameters.own_views]

    def _note(self, owner: str | None, text: str) -> bool:
        self._givers[_folded(text)][owner] += 1
        return True

    def _is_public(self, givers: Iterable[str | None]) -> bool:
        owners = set(givers)
        return EVERYONE in owners or len(owners) >= self._parameters.min_users


def _folded(text: str) -> str:
    return text.casefold().rstrip(".!")


def _supporters(edition: ArtifactVersion, users: Mapping[str, str | None]) -> list[str]:
    return sorted({owner for session in edition.pattern.sessions if (owner := users.get(session))})


def _matched(edition: ArtifactVersion, unmasked: ArtifactDraft | None) -> ArtifactVersion:
    """Lets a procedure be found by the words of all its requests, if that says more."""
    pattern = edition.pattern
    # A score must not confirm a guess at what one request said.
    if unmasked is None or unmasked.type != "task_schema" or len(pattern.sessions) < _MIN_MATCHED:
        return edition
    is_same = (unmasked.search_text, unmasked.ranking) == (pattern.search_text, pattern.ranking)
    if is_same or len(unmasked.ranking["wording"]) < len(pattern.ranking["wording"]):
        return edition
    matching = Matching(search_text=unmasked.search_text, ranking=unmasked.ranking)
    return replace(edition, pattern=pattern.model_copy(update={"matching": matching}))


def _joined(
    shared: ArtifactVersion | None, own: Mapping[str, ArtifactVersion], control: Control
) -> ArtifactVersion:
    if shared:
        artifact, pattern = shared.artifact, shared.pattern
    else:
        newest = max((own[o] for o in sorted(own)), key=lambda each: each.artifact.last_seen_at)
        artifact, pattern = stand_in(newest.artifact, newest.pattern)
        pattern.sessions = sorted({s for each in own.values() for s in each.pattern.sessions})
        artifact = controlled(artifact, pattern, control)
    views = {owner: View.of(each.artifact, each.pattern) for owner, each in own.items()}
    return ArtifactVersion(*with_views(artifact, pattern, views))
