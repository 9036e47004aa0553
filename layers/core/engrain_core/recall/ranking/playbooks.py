"""The playbooks for a pack: the answer to an error, or the pitfalls of a task that lies ahead."""

import re
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import replace
from itertools import islice
from math import log
from typing import NamedTuple

from engrain_core.artifacts.patterns.playbook_text import NO_FIX, as_warning, messages_in
from engrain_core.artifacts.recency import RecencyDecay
from engrain_core.events.search.artifact_document import ArtifactDocument
from engrain_core.events.search.documents import artifact_from
from engrain_core.events.sessions import errors
from engrain_core.foundation.kinds import EXPERIENCE
from engrain_core.memories.extraction.lessons import ErrorPattern, error_pattern_in
from engrain_core.recall.artifact_ranking import confidence_of
from engrain_core.recall.candidates import Candidates
from engrain_core.recall.error_reports import ErrorReport, names_in, symptom_in
from engrain_core.recall.ranking.matching import cosines
from engrain_core.recall.ranking.pool import Pool
from engrain_core.recall.scored import Scored
from engrain_core.storage.index import Document

# Worth less than quoting a message whole and not in part, and more than any amount of evidence.
_SAME_TOOL = 0.15
_PER_EVIDENCE = 0.01
# A request is this close to those in which a tool went wrong if it is for the same sort of work.
_SAME_WORK = 0.3
# Or it has so many of their words, and they are such a share of its own.
_SHARED_TERMS, _SHARED_SHARE = 2, 0.4
# A question of fact calls for no tool, so it has to be about the very error.
_ABOUT_THE_ERROR = 0.5
# A tool that fits much less than the best belongs to another sort of task.
_SHARE_OF_BEST = 0.6
# How close a tool counts as if a procedure in the pack uses it, and one beside it as a share.
_PLANNED = 0.45
_BESIDE = 0.8
# A warning with no way round is worth less.
_WITHOUT_FIX = 0.6
# An error about a table or file that the task does not name is a warning only if so many met it.
_COMMON_SESSIONS = 3
# Two errors of one tool that share this much of their words are one warning.
_VARIANT = 0.7
# Warnings come before any mistake, so they take a small part of a pack.
_MOST_PITFALLS = 6
_PITFALL_SCORE = 0.5
_PITFALL_CHARACTERS = 2_000

_UNMENDED = "An earlier session met this too, and found no fix."

_QUESTION_OF_FACT = re.compile(r"\W*(?:what|who|when|where|which)\b[^\n]*\?\s*", re.IGNORECASE)
_ASKS_ABOUT_FAILURE = re.compile(r"\b(?:fail|error|wrong|broke|problem|pitfall)", re.IGNORECASE)


class _Rival(NamedTuple):
    scored: Scored
    playbook: ArtifactDocument
    # How near the query is to its error and to the requests that led to it, from 0 to 1.
    closeness: float

    @property
    def failing(self) -> list[str]:
        return [action for action in self.playbook.details.get("failing", ()) if action]

    @property
    def symptom(self) -> list[int]:
        return list(self.playbook.details.get("symptom", ()))

    @property
    def names(self) -> set[str]:
        return {
            name for message in messages_in(self.playbook.text)[:1] for name in names_in(message)
        }


def with_playbooks(
    found: Candidates,
    documents: Sequence[Document],
    fading: RecencyDecay,
    admitted: Callable[[Sequence[Scored]], list[Scored]],
    procedures: Sequence[Scored],
    likely: Sequence[Scored],
) -> list[Scored]:
    """The pack's `procedures`, then its playbooks. `likely` ones show what tools will be used."""
    rivals = [rival for rival in _rivals(found, documents, fading) if admitted([rival.scored])]
    report = ErrorReport.of(found.query.text)
    answers = list(_answers(report, rivals))
    if report.message:
        kept = (p for p in procedures if not (answers and any(map(report.quotes, _warned_of(p)))))
        return [*kept, *answers]
    plans = [each.artifact for each in likely if each.artifact]
    planned = {name for plan in plans for name in (*plan.actions, *plan.tools)}
    told = [symptom for each in (*procedures, *answers) for symptom in _warned_of(each)]
    others = [rival for rival in rivals if rival.symptom not in told]
    return [*procedures, *answers, *_pitfalls(found.query.text, report, others, planned)]


def without_repeats(
    query: str, memories: Sequence[Scored], artifacts: Sequence[Scored]
) -> list[Scored]:
    """One failure is one entry: its playbook, or else its error pattern, and never its turns."""
    told = [symptom for each in artifacts for symptom in _warned_of(each)]
    patterns = {each.document.id: found for each in memories if (found := _pattern_in(each))}
    if not (told or patterns):
        return list(memories)
    report, kept = ErrorReport.of(query), set()
    is_answered = bool(report.message and told)
    fits = {
        i: report.quotes(symptom_in(each.cause)) * report.can_be_about(names_in(each.cause))
        for i, each in patterns.items()
    }
    for pattern_id in sorted(patterns, key=lambda i: (-fits[i], not patterns[i].is_mended)):
        action, cause, _ = patterns[pattern_id]
        is_asked = not report.message and (
            report.names([action]) or _ASKS_ABOUT_FAILURE.search(query)
        )
        if (fits[pattern_id] or is_asked) and not (is_answered or _repeats(cause, told)):
            kept.add(pattern_id)
            told.append(symptom_in(cause))
            is_answered = bool(report.message)

    def stays(scored: Scored) -> bool:
        if scored.document.id in patterns:
            return scored.document.id in kept
        return not (_is_tool_use(scored) and (is_answered or _repeats(scored.content, told)))

    def worded(scored: Scored) -> Scored:
        """To an agent that has just met the error, the news is that nobody has mended it."""
        document = scored.document
        if not (report.message and document.id in patterns) or patterns[document.id].is_mended:
            return scored
        return scored._replace(document=document._replace(text=f"{document.text} {_UNMENDED}"))

    return [worded(each) for each in memories if stays(each)]


def _rivals(found: Candidates, documents: Sequence[Document], fading: RecencyDecay) -> list[_Rival]:
    if not documents:
        return []
    query, pool = found.query, Pool(documents, found.model)
    similarity = cosines(query, pool) * (not query.foreign)
    shared = (pool.terms.counts(query.terms) > 0).sum(axis=0).tolist()
    rivals = []
    for document, cosine, count in zip(documents, similarity.tolist(), shared, strict=True):
        playbook = artifact_from(document.details, document.text)
        share = count / len(query.terms) if count >= _SHARED_TERMS else 0
        closeness = max(cosine, share * _SAME_WORK / _SHARED_SHARE)
        scored = Scored(document, 0, confidence_of(playbook, query.now, fading), artifact=playbook)
        rivals.append(_Rival(scored, playbook, closeness))
    return rivals


def _answers(report: ErrorReport, rivals: Sequence[_Rival]) -> Iterator[Scored]:
    """The best for each error that is quoted. A fix for a similar one sends an agent astray."""

    def fit(rival: _Rival) -> float:
        return report.quotes(rival.symptom, rival.failing) * report.can_be_about(rival.names)

    def merit(rival: _Rival) -> float:
        evidence = _PER_EVIDENCE * log(rival.playbook.evidence_count)
        return fit(rival) + _SAME_TOOL * report.names(rival.failing) + evidence

    told: set[int] = set()
    quoted = sorted(filter(fit, rivals), key=merit, reverse=True)
    for place, rival in enumerate(quoted):
        if 2 * len(told.intersection(rival.symptom)) < len(rival.symptom):
            told.update(rival.symptom)
            yield rival.scored._replace(score=round(1 / (1 + place * _PER_EVIDENCE), 4))


def _pitfalls(
    query: str, report: ErrorReport, rivals: Sequence[_Rival], planned: Set[str]
) -> Iterator[Scored]:
    """The errors of the tools that the task will use, the likeliest first."""
    # What led to any of a tool's errors shows what sort of work the tool is for.
    of_tool: dict[str, float] = {}
    for rival in rivals:
        for action in rival.failing:
            of_tool[action] = max(of_tool.get(action, 0), rival.closeness)
    for action in planned:
        of_tool[action] = max(of_tool.get(action, 0), _PLANNED)
    least = max(_SAME_WORK, _SHARE_OF_BEST * max(of_tool.values(), default=0))
    is_task = not (_QUESTION_OF_FACT.fullmatch(query) or report.is_report)

    def risk(rival: _Rival) -> float:
        """How often it was met, by how like those tasks this one is."""
        tool = max((of_tool[action] for action in rival.failing), default=rival.closeness)
        # Tools that are used beside each other serve the same tasks.
        beside = max((of_tool.get(action, 0) for action in rival.playbook.actions), default=0)
        tool = max(tool, _BESIDE * beside)
        is_named, is_planned = report.names(rival.failing), not planned.isdisjoint(rival.failing)
        is_near = rival.closeness >= _ABOUT_THE_ERROR or (is_task and tool >= least)
        if not (is_named or is_planned or is_near):
            return 0.0
        is_particular = not all(report.names([name]) for name in rival.names)
        if is_particular and rival.playbook.evidence_count < _COMMON_SESSIONS:
            return 0.0
        likeness = max(0, rival.closeness) + tool + is_named
        worth = _WITHOUT_FIX if NO_FIX in rival.playbook.text else 1
        return likeness * rival.playbook.evidence_count * worth

    room, ranked = _PITFALL_CHARACTERS, sorted(filter(risk, rivals), key=risk, reverse=True)
    for rival in islice(_distinct(ranked), _MOST_PITFALLS):
        warning = as_warning(rival.playbook.text)
        if (room := room - len(warning)) < 0:
            return
        score = round(_PITFALL_SCORE * (1 + risk(rival) / risk(ranked[0])) / 2, 4)
        yield rival.scored._replace(score=score, artifact=replace(rival.playbook, text=warning))


def _distinct(ranked: Sequence[_Rival]) -> Iterator[_Rival]:
    """Without variants of a better one's error."""
    told: list[_Rival] = []
    for rival in ranked:
        own = set(rival.symptom)
        same_tool = (set(each.symptom) for each in told if each.failing == rival.failing)
        if all(len(own & other) < _VARIANT * len(own | other) for other in same_tool):
            told.append(rival)
            yield rival


def _warned_of(lesson: Scored) -> list[list[int]]:
    """The errors that it tells of. A procedure can name one too."""
    own = lesson.artifact.details.get("symptom") if lesson.artifact else None
    return [list(own)] if own else [*map(errors.symptom_terms, messages_in(lesson.content))]


def _pattern_in(scored: Scored) -> ErrorPattern | None:
    is_pattern = scored.document.kind == "error_pattern"
    return error_pattern_in(scored.document.text) if is_pattern else None


def _is_tool_use(scored: Scored) -> bool:
    return scored.document.kind == EXPERIENCE and scored.document.speaker in ("", "tool")


def _repeats(text: str, symptoms: Sequence[Sequence[int]]) -> bool:
    report = ErrorReport.of(text) if symptoms else None
    return report is not None and any(map(report.quotes, symptoms))
