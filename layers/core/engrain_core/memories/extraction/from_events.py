"""The statements of one event. Only a user's own message speaks for the user.

An assistant's reply is never read: it would turn each recalled fact into evidence for itself.
"""

from dataclasses import replace

from engrain_core.events import payloads
from engrain_core.events.models import Event
from engrain_core.events.sessions.turns import is_users, speaker_of, typed
from engrain_core.memories.extraction import intentions
from engrain_core.memories.extraction.cues import tokens
from engrain_core.memories.extraction.filing import ending
from engrain_core.memories.extraction.interpreting import meaning_of
from engrain_core.memories.extraction.reading import MessageReading, read
from engrain_core.memories.extraction.statements import Statement, stems
from engrain_core.storage.embedder import Embedder

_FIELD_CHARACTERS = 300
_MOST_OPTIONS = 12


def reading_of(event: Event, embedder: Embedder | None) -> MessageReading:
    payload = event.payload
    if is_users(event):
        return read(typed(payload), event.timestamp.date(), speaker_of(event), embedder=embedder)
    if event.type == "decision":
        return MessageReading(_decisions(payload), [])
    task = _field(payload.get("task")) if event.type == "outcome" else ""
    if " " in task and payloads.succeeded(event.type, payload):
        done = meaning_of(
            task, [(word, "about") for word in tokens(task)], "done", ["done"], "words"
        )
        return MessageReading([intentions.completion(task, task), ending(task, done)], [])
    return MessageReading([], [])


def _decisions(payload: payloads.Payload) -> list[Statement]:
    chosen, reason = _field(payload.get("chosen")), _field(payload.get("reasoning"))
    if not chosen:
        return []
    offered = payload.get("options")
    options = (
        [_field(each) for each in offered[:_MOST_OPTIONS]] if isinstance(offered, list) else []
    )
    rivals = [option for option in options if option != chosen]
    text = f"Chose {chosen}" + (f" over {', '.join(rivals)}" if rivals else "")
    topic = ("choice", *sorted({chosen, *options}))
    details = {"category": "decision", "what": chosen}
    statement = Statement("fact", "decision", text, topic, " ".join(stems(chosen)), details=details)
    if reason:
        text, details = f"{text}, because {reason}", details | {"reason": reason}
    return [replace(statement, text=text, details=details)]


def tells_choice_of(text: str, option: str) -> bool:
    """Reads back what `_decisions` wrote."""
    return f"{text},".startswith((f"Chose {option} over ", f"Chose {option},"))


def _field(value: object) -> str:
    return " ".join(payloads.text_of(value)[:_FIELD_CHARACTERS].split())
