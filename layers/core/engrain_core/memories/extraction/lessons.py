"""What one session's work teaches at once: error patterns, and programs for finished tasks.

The compiler masks what it learns and shares it. These keep their values, and stay with their owner.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from engrain_core.events.sessions import errors, fixes
from engrain_core.events.sessions.fixes import Fix
from engrain_core.events.sessions.masking import Mask
from engrain_core.events.sessions.model import Effect, Task
from engrain_core.events.sessions.pieces import Piece
from engrain_core.events.sessions.tasks import read_tasks
from engrain_core.memories.extraction.statements import Statement

# A longer run of steps is a search for a way, not a way to follow.
_MOST_STEPS = 20
_QUOTED_CHARACTERS = 160

# A statement, and the events that it was drawn from.
Lesson = tuple[Statement, list[str]]

_ERROR_PATTERN = re.compile(r"(.+?) failed\. Cause: (.*?)\.?( What worked: .*)?", re.DOTALL)


class ErrorPattern(NamedTuple):
    action: str
    cause: str
    is_mended: bool


def lessons_of(piece: Piece) -> Iterator[Lesson]:
    tasks = read_tasks(piece.events)
    if any(step.failed for task in tasks for step in task.steps):
        mask = Mask(tasks, (), piece.received.private_words)
        for task in tasks:
            yield from (each for each in _error_patterns(task, mask) if piece.reports(each[1][0]))
    for task in filter(piece.finishes, tasks):
        yield from _programs(task)


def _error_patterns(task: Task, mask: Mask) -> Iterator[Lesson]:
    for position, step in enumerate(task.steps):
        if not step.failed or (template := errors.template(step, mask)) == errors.UNEXPLAINED:
            continue
        cause = _short(errors.message_of(step.output))
        action = fixes.subject_of(step)
        text = f"{action or 'A step'} failed. Cause: {cause}."
        details, events = {"action": action, "cause": cause}, step.event_ids[::-1]
        found = fixes.fix_of(task, position, mask)
        if found and (recovery := _what_worked(action, found[0])):
            details["recovery"] = recovery
            text += f" What worked: {details['recovery']}."
            events += found[1][-1].event_ids
        topic = ("error", action, template)
        yield Statement("error_pattern", "lesson", text, topic, details=details), events


def error_pattern_in(text: str) -> ErrorPattern | None:
    """Reads what `_error_patterns` wrote, which is all that the index has of one."""
    match = _ERROR_PATTERN.fullmatch(text)
    return ErrorPattern(match[1], match[2], is_mended=bool(match[3])) if match else None


def _what_worked(action: str, fix: Fix) -> str:
    """Empty where the evidence does not show it."""
    if fix.get("does_less"):
        return ""
    steps = [name if "<" in usage else usage or name for name, usage in fix["preparation"]]
    how = " and ".join(change.phrase for change in fixes.changes_in(fix))
    if fix["action"] != action:
        is_known = not (action and fix.get("guessed"))
        return ", then ".join([*steps, fix["usage"] or fix["action"]]) if is_known else ""
    if steps or how:
        return ", then ".join([*steps, f"{action} {how}".strip()])
    return "the same call again, with nothing done between" if fix.get("at_once") else ""


def _programs(task: Task) -> Iterator[Lesson]:
    worked = [step for step in task.steps if step.action and not step.failed]
    actions = [action for action, _ in groupby(step.action for step in worked)]
    if any(step.effect is Effect.HANDOFF for step in worked):
        return  # giving up is no way to do a task
    if not (task.reported and task.succeeded and 0 < len(actions) <= _MOST_STEPS):
        return
    events, name = list(task.verdict_ids), task.label
    if " " not in name and task.messages:  # an id says nothing of what was wanted
        events.append(task.messages[0].event_id)
        name = task.messages[0].text
    text = f"Completed “{_short(name) or 'a task'}” with: {', then '.join(actions)}."
    details = {"task": _short(name), "steps": actions}
    yield Statement("program", "lesson", text, ("program", *actions), details=details), events


def _short(text: str) -> str:
    line = " ".join(text[: 4 * _QUOTED_CHARACTERS].split())
    return line if len(line) <= _QUOTED_CHARACTERS else f"{line[:_QUOTED_CHARACTERS]}…"
