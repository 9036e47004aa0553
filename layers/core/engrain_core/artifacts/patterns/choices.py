"""Decision policies from `decision` events: which option works, and under what circumstances."""

from collections.abc import Iterator
from typing import TypedDict

from engrain_core.artifacts.patterns import prose, wording
from engrain_core.artifacts.patterns.evidence import (
    USUAL,
    ArtifactDraft,
    Observation,
    Sample,
    topic_id,
)
from engrain_core.artifacts.patterns.significance import binomial_tail, fisher_tail
from engrain_core.artifacts.patterns.versions import VersionPeriod, eras, versioned
from engrain_core.events.sessions import errors, state
from engrain_core.events.sessions.masking import Mask
from engrain_core.events.sessions.model import Choice, Task

FAMILY = "choice"
MAX_OPTION_CHARACTERS = 80
MAX_REASON_CHARACTERS = 240
# How many steps back an error can be and still be what a decision answers.
RECENT_STEPS = 3
MAX_POLICIES = 4
# As much as that of a late decision or an error: a task has few, and each is deliberate.
SALIENCE = 0.8
AFTER_ERROR = "the error is "
_BECAUSE = "the reason is: "


class ObservedDecision(TypedDict):
    options: list[str]
    chosen: str
    reason: str
    # Phrases that can follow "when".
    circumstances: list[str]
    request: list[str]
    succeeded: bool
    reported: bool


def observe(task: Task, mask: Mask) -> Iterator[Observation]:
    for choice in task.choices:
        chosen = _option(choice.chosen, mask)
        options = sorted({chosen, *(_option(option, mask) for option in choice.options)})
        decision = ObservedDecision(
            options=options,
            chosen=chosen,
            reason=mask.text(choice.reasoning[:MAX_REASON_CHARACTERS]),
            circumstances=list(_circumstances(task, choice, mask)),
            request=wording.request(task, mask),
            succeeded=task.succeeded,
            reported=task.reported,
        )
        # Options that are all values, such as which of two orders, teach nothing.
        if wording.keywords([wording.clause(chosen, mask)]):
            topic = topic_id(FAMILY, *(option.lower() for option in options))
            events = {"decision": [choice.event_id, *task.verdict_ids]}
            yield Observation(topic, decision, events, SALIENCE, task.succeeded)


def _option(text: str, mask: Mask) -> str:
    return mask.text(text[:MAX_OPTION_CHARACTERS])


def _circumstances(task: Task, choice: Choice, mask: Mask) -> Iterator[str]:
    recent = task.steps[max(0, choice.position - RECENT_STEPS) : choice.position]
    for step in [step for step in recent if step.failed][-1:]:
        yield f'{AFTER_ERROR}"{errors.template(step, mask)}"'
    seen = state.observations(choice.observed, mask)
    seen |= state.state_after(recent[-1], mask) if recent else {}
    yield from (f"`{name}` is `{value}`" for name, value in seen.items())


def mine(sample: Sample[ObservedDecision]) -> list[ArtifactDraft]:
    decisions = sample.latest_of_each_session()
    # Where different options win in different circumstances, neither overturns the other.
    special = _by_circumstance(decisions)
    if len({draft.claim for draft in special}) > 1 and len(eras(decisions, _claim)) == 1:
        return special
    return _versions(decisions, "", 1) or special


def _by_circumstance(decisions: Sample[ObservedDecision]) -> list[ArtifactDraft]:
    counts = decisions.tally(_conditions)
    common = [c for c, count in counts.items() if count >= decisions.parameters.min_sessions]
    drafts: dict[str, ArtifactDraft] = {}
    for condition in common:
        group = decisions.having(_conditions, condition)
        for draft in _versions(group, condition, len(common)):
            drafts.setdefault(draft.claim, draft)
    return list(drafts.values())[:MAX_POLICIES]


def _conditions(decision: ObservedDecision) -> list[str]:
    stated = [_BECAUSE + decision["reason"].rstrip(".")] if decision["reason"] else []
    return decision["circumstances"] + stated


def _claim(decision: ObservedDecision) -> str | None:
    return decision["chosen"] if decision["succeeded"] else None


def _versions(
    decisions: Sample[ObservedDecision], condition: str, rivals: int
) -> list[ArtifactDraft]:
    return versioned(eras(decisions, _claim), lambda era: _draft(era, condition, rivals), _explain)


def _explain(old: VersionPeriod[ObservedDecision], new: VersionPeriod[ObservedDecision]) -> str:
    since = new.sample.where(lambda decision: _claim(decision) == new.claim).sessions
    return (
        f'The choice that worked had been "{old.claim}", but from '
        f'{new.sample.cases[0].time[:10]} on it was "{new.claim}" '
        f"({prose.counted(since, 'session')})."
    )


def _draft(
    decisions: Sample[ObservedDecision], condition: str, rivals: int
) -> ArtifactDraft | None:
    parameters = decisions.parameters
    wins = decisions.where(lambda d: d["succeeded"]).tally(lambda d: [d["chosen"]])
    tries = decisions.tally(lambda decision: [decision["chosen"]], quorum=1)
    best = max(wins, key=lambda option: (wins[option] + 1) / (tries[option] + 2), default="")
    if wins.get(best, 0) < parameters.min_sessions:
        return None
    if _chance(decisions, best) * rivals > parameters.significance:
        return None
    support = decisions.where(lambda decision: _claim(decision) == best)
    others = [option for option in support.cases[-1].fact["options"] if option != best]
    title = f'Choose "{best}"' + (f" over {_quoted(others)}" if others else "")
    when = condition or next(iter(support.usual(lambda d: d["circumstances"], USUAL)), "")
    phrases = wording.typical_phrases(support, lambda decision: decision["request"])
    evidence = [
        f'"{option}" succeeded in {wins.get(option, 0)} of {prose.counted(count, "session")}.'
        for option, count in tries.items()
    ]
    reasons = [reason for reason in support.tally(lambda d: [d["reason"]]) if reason]
    if reasons and not when.startswith(_BECAUSE):
        evidence.append(prose.sentence(f"Reason given: {reasons[0]}"))
    situation = when or f"the choice is between {_quoted([best, *others])}"
    return ArtifactDraft(
        type="decision_policy",
        key=condition,
        title=title,
        content={
            "condition": prose.sentence(situation),
            "actions": [f'Choose "{best}".'],
            "evidence": evidence,
        },
        text=" ".join([f"{title}{when and ' when ' + when}.", *evidence]),
        search_text=". ".join(filter(None, [title, when, *reasons[:1], *phrases])),
        actions=[],
        method="frequency",
        held=wins[best] / tries[best],
        support=support.cases,
        inferred=sum(not case.fact["reported"] for case in support.cases),
    )


def option_advised(title: str) -> str:
    """Reads back what `_draft` wrote. Empty for the title of any other lesson."""
    return title.split('"')[1] if title.startswith('Choose "') else ""


def _chance(decisions: Sample[ObservedDecision], best: str) -> float:
    """How easily luck would make an option succeed this often, or this much more than others."""
    outcomes = [(case.fact["chosen"] == best, case.fact["succeeded"]) for case in decisions.cases]
    wins, losses = outcomes.count((True, True)), outcomes.count((True, False))
    other_wins, rest = outcomes.count((False, True)), len(outcomes) - wins - losses
    options = max(2, len(decisions.cases[-1].fact["options"]))
    chance = fisher_tail(wins, wins + losses, other_wins, rest)
    if wins >= decisions.parameters.required_step_share * len(outcomes):
        chance = min(chance, binomial_tail(wins, len(outcomes), 0.5 / options))
    return chance * options


def _quoted(options: list[str]) -> str:
    return prose.listed(f'"{option}"' for option in options)
