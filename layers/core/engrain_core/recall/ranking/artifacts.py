"""The artifacts that a query gets: ranked for a search, or chosen for a pack."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from engrain_core.artifacts.models import FROM_PEOPLE
from engrain_core.artifacts.recency import RecencyDecay
from engrain_core.events.search.documents import artifact_from
from engrain_core.recall.candidates import Candidates
from engrain_core.recall.ranking.artifact_fit import RELEVANT_FIT, ranked_rivals
from engrain_core.recall.ranking.playbooks import with_playbooks
from engrain_core.recall.ranking.procedures import pack_procedures
from engrain_core.recall.scored import Scored
from engrain_core.recall.steering import Steering
from engrain_core.storage.index import Document

_IN_A_PACK = 5  # of each type


def best_artifacts(found: Candidates, fading: RecencyDecay, explain: bool) -> list[Scored]:
    by_type = _by_type(found.artifacts).values()
    return [each for rivals in by_type for each in ranked_rivals(found, rivals, fading, explain)]


def pack_artifacts(found: Candidates, steering: Steering, min_confidence: float) -> list[Scored]:
    """The counted artifacts that fit the query. `authority` adds what people said and wrote."""
    counted = [
        d for d in found.artifacts if artifact_from(d.details, d.text).basis not in FROM_PEOPLE
    ]
    if not counted:
        return []
    found = replace(found, artifacts=counted)

    def admitted(ranked: Sequence[Scored]) -> list[Scored]:
        return [
            each
            for each in ranked
            if each.artifact
            and each.confidence >= min_confidence
            and steering.promotion.admits(each.confidence, each.artifact.evidence_count)
        ]

    by_type = _by_type(counted)
    chosen, likely = pack_procedures(
        found, by_type.pop("task_schema", []), steering.fading, admitted
    )
    playbooks = by_type.pop("failure_playbook", [])
    chosen = with_playbooks(found, playbooks, steering.fading, admitted, chosen, likely)
    for rivals in by_type.values():
        ranked = ranked_rivals(found, rivals, steering.fading, floor=RELEVANT_FIT)
        chosen += admitted(ranked)[:_IN_A_PACK]
    return sorted(_on_course(_without_repeats(chosen)), key=lambda scored: -scored.score)


def _without_repeats(chosen: list[Scored]) -> list[Scored]:
    """An import can repeat what was learned here, and a procedure makes a strategy needless."""
    artifacts = [scored.artifact for scored in chosen if scored.artifact]
    has_procedure = any(artifact.type == "task_schema" for artifact in artifacts)
    repeats = {a.id for a in artifacts if a.type == "strategy_template" and has_procedure}
    first = {(a.title, a.actions): a.id for a in reversed(artifacts)}
    repeats |= {a.id for a in artifacts if first[a.title, a.actions] != a.id}
    return [scored for scored in chosen if not (scored.artifact and scored.artifact.id in repeats)]


def _on_course(chosen: list[Scored]) -> list[Scored]:
    """Policies of one domain all sound alike. Beside procedures, keep those about their steps."""
    procedures = [each for each in chosen if each.document.kind == "task_schema"]
    steps = {action for each in procedures if each.artifact for action in each.artifact.actions}
    best = max((each.score for each in procedures), default=0)
    policies = [each for each in chosen if each.document.kind == "decision_policy"]
    # The first stays if the query is more about it than about any procedure.
    aside = [
        each
        for at, each in enumerate(policies)
        if each.artifact and not steps.issuperset(each.artifact.actions[:1])
        if procedures and (at or each.score < best)
    ]
    return [each for each in chosen if each not in aside]


def _by_type(documents: Iterable[Document]) -> dict[str, list[Document]]:
    rivals = defaultdict(list)
    for document in sorted(documents, key=lambda document: document.id):
        rivals[document.kind].append(document)
    return rivals
