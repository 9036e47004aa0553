"""The procedures of a pack: the one that a request asks for, and few others."""

import re
from collections.abc import Callable, Sequence

from engrain_core.artifacts.patterns.repository import JOBS
from engrain_core.artifacts.recency import RecencyDecay
from engrain_core.events.search.documents import artifact_from
from engrain_core.foundation.text.terms import terms
from engrain_core.recall.artifact_ranking import confidence_of
from engrain_core.recall.candidates import Candidates
from engrain_core.recall.procedure_ranking import chances_of
from engrain_core.recall.query import asks_of_own_case
from engrain_core.recall.ranking.artifact_fit import RELEVANT_FIT, fits_of, ranked_rivals
from engrain_core.recall.ranking.composition import wanted_terms, with_composed
from engrain_core.recall.ranking.tailoring import tailored
from engrain_core.recall.scored import Scored
from engrain_core.storage.index import Document

# An agent can follow only one. Another is worth its tokens if it may well be the right one.
_MOST_PROCEDURES = 3
_LEAST_CHANCE_OF_ANOTHER = 0.02
# "Build a birdhouse" has a job's word too, and fits a little less than this.
_JOB_FIT = 0.35
_CUES = frozenset(terms(" ".join(job.cues for job in JOBS.values())))
_RUN_IT = re.compile(r"\brun (?:it|this)\b", re.IGNORECASE)
_REPOSITORY = frozenset(terms("repo repository project codebase"))


def pack_procedures(
    found: Candidates,
    documents: Sequence[Document],
    fading: RecencyDecay,
    admitted: Callable[[Sequence[Scored]], list[Scored]],
) -> tuple[list[Scored], list[Scored]]:
    """Those to tell, and all the likely ones, which show what tools the task will use."""
    if asks_of_own_case(found.query):
        return [], []
    commands = [d for d in documents if "job" in artifact_from(d.details, d.text).details]
    rivals = [document for document in documents if document not in commands]
    jobs = admitted(_jobs(found, commands, fading))
    # A procedure that only shares words with "how do I run the tests" is no answer to it.
    floor = max([RELEVANT_FIT, *(each.score for each in jobs)])
    ranked = admitted(ranked_rivals(found, rivals, fading, floor=floor)) if rivals else []
    ranked = _without_closing(ranked, set(found.query.terms))
    chances = chances_of([each.score for each in ranked])
    likely = [
        each
        for at, (each, chance) in enumerate(zip(ranked, chances, strict=True))
        if not at or (chance >= _LEAST_CHANCE_OF_ANOTHER and _basis(each) == "counted")
    ]
    asked = wanted_terms(found.query.text)
    likely = with_composed(asked, likely, ranked)[:_MOST_PROCEDURES]
    return [*tailored(asked, likely), *jobs], [*likely, *jobs]


def _jobs(found: Candidates, documents: Sequence[Document], fading: RecencyDecay) -> list[Scored]:
    """How to test, lint or run the repository, for a query that asks."""
    asked, named, general = set(found.query.terms), [], []
    if _RUN_IT.search(found.query.text):
        asked.update(terms("launch"))
    names_a_job = not asked.isdisjoint(_CUES)
    for document, fit in zip(documents, fits_of(found, documents), strict=True):
        artifact = artifact_from(document.details, document.text)
        confidence = confidence_of(artifact, found.query.now, fading)
        scored = Scored(document, round(fit, 4), confidence, artifact=artifact)
        commands = (terms(action.partition(" -")[0]) for action in artifact.actions)
        # "How do I run frobnicate?" has no word but the title's.
        is_title = not names_a_job and asked.issuperset(set(terms(artifact.title)) - _REPOSITORY)
        is_named = not asked.isdisjoint(artifact.details["job"]) or any(
            map(asked.issuperset, commands)
        )
        if (is_named or is_title) and fit >= _JOB_FIT:
            named.append(scored)
        elif fit >= RELEVANT_FIT and asked & _REPOSITORY and not names_a_job:
            general.append(scored)
    return named or general


def _without_closing(ranked: list[Scored], asked: set[int]) -> list[Scored]:
    """Leaving a note for somebody never fails. It is advice only where nothing else would do."""

    def closes(each: Scored) -> bool:
        details = each.artifact.details if each.artifact else {}
        is_named = any(asked.issuperset(change) for change in details.get("changes", ()))
        return bool(details.get("closes")) and not is_named

    others = [each for each in ranked if not closes(each)]
    has_other = any(each.artifact and each.artifact.details.get("changes") for each in others)
    return others if has_other else ranked


def _basis(scored: Scored) -> str:
    return scored.artifact.basis if scored.artifact else ""
