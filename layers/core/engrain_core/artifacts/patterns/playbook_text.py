"""Words a failure playbook."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from engrain_core.artifacts.patterns import diagnosis, prose
from engrain_core.artifacts.patterns.evidence import NEARLY_ALWAYS, USUAL, Sample
from engrain_core.artifacts.patterns.failures import Failure
from engrain_core.artifacts.patterns.remedies import Remedy, remedy_of
from engrain_core.events.sessions.actions import removes
from engrain_core.events.sessions.changes import Change
from engrain_core.events.sessions.errors import TESTS_FAILED, UNEXPLAINED, symptom
from engrain_core.events.sessions.fixes import changes_in

MAX_TITLE_MESSAGE_CHARACTERS = 90
MAX_ACTIONS_NAMED = 3
MAX_EXAMPLES = 3
NO_FIX = "No dependable fix is known."

_AFTERWARDS = "Called next, not always as a fix"
_QUOTED_MESSAGE = re.compile(r'fails with "(.+)"')
_ALTERNATIVES = re.compile(r"(?<=sessions\)\.) Or[ ,].*")


class PlaybookText(NamedTuple):
    title: str
    content: dict[str, Any]
    # What an agent reads in a pack.
    entry: str


def worded(
    sample: Sample[Failure],
    actions: list[str],
    message: str,
    remedies: list[Remedy],
    following: Sequence[str],
) -> PlaybookText:
    """`following` are the actions that came next, the most frequent first."""
    failing = prose.code(filter(None, actions[:MAX_ACTIONS_NAMED]), "or")
    causes = diagnosis.causes(sample, failing, message, remedies)
    steps = list(_way_round(sample, message, remedies)) or [
        step for n, remedy in enumerate(remedies) for step in _steps(remedy, sample, n > 0)
    ]
    content = {
        "symptoms": [f"{_symptom(failing, message)}."],
        "rootCauses": [cause.text for cause in causes],
        "recoverySteps": steps or [NO_FIX],
        "prevention": [cause.prevention for cause in causes if cause.prevention],
        "recoveryActions": list(following),
    }
    lines = [f"{_symptom(failing, message)} ({prose.counted(sample.sessions, 'session')})."]
    lines += prose.labelled("Likely cause", [cause.text for cause in causes if cause.adds_to_fix])
    lines += prose.labelled("Fix", steps) or [NO_FIX]
    # What came after a command is a look around, and beside a sure fix it is noise.
    unnamed = [a for a in following if f"`{a}`" not in "".join(lines) and not removes(a)]
    is_settled = (
        sample.where(lambda f: remedy_of(f) == remedies[:1] != []).sessions == sample.sessions
    )
    if unnamed and not (is_settled or sample.cases[0].fact["is_command"]):
        lines += prose.labelled(_AFTERWARDS, [f"{prose.code(unnamed, 'or')}."])
    return PlaybookText(_title(failing, message), content, "\n".join(lines))


def as_warning(entry: str) -> str:
    """An entry on one line, for before the error: without other fixes, and what came after."""
    lines = (line for line in entry.splitlines() if not line.startswith(_AFTERWARDS))
    return "Pitfall: " + _ALTERNATIVES.sub("", " ".join(lines))


def messages_in(entry: str) -> list[str]:
    """The errors that a lesson quotes. Its text is all that an edited or imported one has."""
    return _QUOTED_MESSAGE.findall(entry)


def _title(failing: str, message: str) -> str:
    if message in (UNEXPLAINED, TESTS_FAILED):
        return f"What to do when {_symptom(failing, message)}"
    short = textwrap.shorten(symptom(message), MAX_TITLE_MESSAGE_CHARACTERS, placeholder="…")
    return f'What to do when {failing or "a step"} fails with "{short}"'


def _symptom(failing: str, message: str) -> str:
    if message == UNEXPLAINED:
        return f"{failing or 'a step'} fails without a message"
    return f'{failing} fails with "{message}"' if failing else f'Error "{message}"'


def _way_round(sample: Sample[Failure], message: str, remedies: list[Remedy]) -> Iterator[str]:
    """For a server that refuses something, however the statement is put."""
    mended = sample.where(lambda failure: set(remedy_of(failure)).intersection(remedies))
    is_mended = mended.where(_has_exact_change).sessions >= USUAL * sample.sessions
    if is_mended or not (suspect := diagnosis.suspect_in(sample, message)):
        return
    sequels = sample.tally(lambda failure: filter(None, [failure.get("sequel")]))
    usable = [sequel for sequel in sequels if suspect not in sequel.lower()]
    usable.sort(key=lambda sequel: ("<" in sequel, -sequels[sequel], len(sequel)))
    yield f"Do without `{suspect}`."
    if usable:
        yield f"What worked next: {prose.code(usable[:MAX_EXAMPLES], 'or')}."


def _has_exact_change(failure: Failure) -> bool:
    return any(not change.is_vague for change in changes_in(failure["fix"]))


def _steps(remedy: Remedy, every: Sample[Failure], is_alternative: bool) -> Iterator[str]:
    """One remedy, as a sentence for each step. The last says how often it worked."""
    group = every.having(remedy_of, remedy)
    looks = group.usual(lambda failure: failure["fix"]["looks"], USUAL)
    is_chance = group.sessions == 1 and (len(looks) > 1 or any(c.new for c in remedy.changes))
    parts = [f"call `{look}`" for look in looks if not is_chance]
    usages = diagnosis.preparation_usages(group)
    for action, usage in group.cases[0].fact["fix"]["preparation"]:
        parts.append(prose.instruction(action, usages.get(action, ""), bool(usage)))
    parts.append(_last_step(remedy, group))
    if every.sessions > 1:
        parts[-1] += f" (worked in {group.sessions} of {every.sessions} sessions)"
    # Only what sets this remedy's failures apart from the others is worth a mention.
    common = every.usual(diagnosis.circumstances, 1.0)
    special = [c for c in group.usual(diagnosis.circumstances, NEARLY_ALWAYS) if c not in common]
    if special:
        parts[0] = f"{special[0]}, {parts[0]}"
    if is_alternative:
        parts[0] = f"or, {parts[0]}" if special else f"or {parts[0]}"
    yield from (prose.sentence(f"then {part}" if n else part) for n, part in enumerate(parts))


def _last_step(remedy: Remedy, group: Sample[Failure]) -> str:
    example = group.cases[0].fact
    usage = "".join(group.usual(lambda failure: [failure["fix"]["usage"]], USUAL)[:1])
    if remedy.substitute:
        step = prose.instruction(remedy.substitute, usage, bool(example["fix"]["usage"]))
        step += " instead" if example["action"] else ""
        seen = () if usage else group.tally(lambda failure: [failure["fix"]["usage"]])
        return step + "".join([f", as in `{each}`" for each in seen if " " in each][:1])
    is_one_action = all(case.fact["action"] == example["action"] for case in group.cases)
    what = f"`{example['action']}`" if is_one_action else "it"
    if remedy.is_plain_retry:
        return f"retry {what} unchanged"
    how = prose.listed(phrase for change in remedy.changes for phrase in _phrases(change, group))
    shows_more = how and usage.strip("()") != example["action"] and usage and "<" not in usage
    return f"retry {what} {how}{f': `{usage}`' if shows_more else ''}".strip()


def _phrases(change: Change, group: Sample[Failure]) -> list[str]:
    """With the values that most sessions used or, where each had its own, with an example."""

    def exact(failure: Failure) -> list[tuple[Change, ...]]:
        own = [c for c in changes_in(failure["fix"]) if c.has_values]
        same = tuple(c for c in own if c.without_values() == change)
        return [same] if same else []

    for changes, count in group.tally(exact).items():
        if count >= USUAL * group.sessions:
            return [each.phrase for each in changes]
        if change.is_vague:
            return [f"{changes[0].phrase}, or the like"]
    return [change.phrase]
