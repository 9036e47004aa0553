"""Rules for what is to be done later, for its being done, and for the work at hand."""

import re
from collections.abc import Iterator
from dataclasses import replace

from engrain_core.memories.extraction.rules import ADV, DAY_NAME, I_AM, ExtractionRules, I, core
from engrain_core.memories.extraction.statements import Statement, stems
from engrain_core.memories.extraction.vocabulary import POINTS_AWAY, TECHNICAL, any_of, mention

RULES = ExtractionRules()

_LATER = (
    r"(?:later(?: on| today)?|tomorrow|tonight|(?<!as )soon|eventually|some ?day|sometime"
    r"|at some point|asap|urgently|immediately|when I (?:get|have) (?:a chance|time)"
    r"|in (?:a|a few|\w+) (?:hour|day|week|month)s?"
    r"|(?:next|this) (?:week(?:end)?|month|year|sprint|summer|winter|spring|fall|autumn"
    r"|evening|afternoon)"
    rf"|(?:by|on|before|next|this|in) {DAY_NAME}|(?:by|before) the \w+)"
)
LATER = re.compile(rf"\b{_LATER}\b", re.IGNORECASE)
_ENGAGEMENT = any_of("meeting appointment interview exam flight deadline call")
_URGENT = mention("urgent(?:ly)? asap immediately critical must today tonight high_priority")
_LEISURELY = mention(
    "eventually some_?day sometime at_some_point low_priority no_rush when_I_(?:get|have)"
)
# These follow "I have to" without naming anything to do.
_NO_TASK = re.compile(
    rf"(?:have(?! an? (?:\w+ )?{_ENGAGEMENT})"
    r"|say|admit|agree|ask|know|think|be|go$|run$|keep|stay|remember|tell|let|see"
    r"|talk to)\b",
    re.I,
)
_NOT_THE_OBJECT = frozenset(stems("my our to up on for with out of about some new"))


def priority(text: str) -> str:
    return "high" if _URGENT.search(text) else "low" if _LEISURELY.search(text) else "normal"


def intention(text: str, task: str) -> Statement:
    verb, _, rest = LATER.sub("", core(task)).strip().partition(" ")
    return replace(_task(text, verb, rest), details={"priority": priority(text)})


def completion(text: str, task: str) -> Statement:
    """`task` starts with its verb, in any tense."""
    verb, _, rest = core(task).partition(" ")
    return replace(_task(text, verb, rest), retracts=True)


def _task(text: str, verb: str, rest: str) -> Statement:
    """Filed under the first word of its object, which is what its completion will also name."""
    named = [stem for stem in stems(rest) if stem not in _NOT_THE_OBJECT]
    words = [*stems(verb), *named]
    topic = ("task", *(named or words)[:1])
    return Statement("intention", "intention", text, topic, " ".join(words))


@RULES.add(
    r"(?:please |can you )?remind me (?:\w+ ){0,3}?to (?P<what>.+)",
    r"(?:to-?do|note to self):? (?P<what>.+)",
    rf"{I}(?:must|need to|have to|should) remember to (?P<what>.+)",
    r"(?:don't let me|I mustn't) forget to (?P<what>.+)",
    rf"(?:please )?(?:remember|don't forget) to (?P<what>.+ {_LATER})$",
)
def _reminder(match: re.Match[str]) -> Iterator[Statement]:
    yield replace(intention(match.string, match["what"]), explicit=True)


@RULES.add(
    rf"(?:{_LATER},? )?{I}(?:needs? to|have to|must|plan to|intend to) (?P<what>\w+ .+)",
    rf"{I_AM}planning (?:to|on) (?P<what>\w+ .+)",
    rf"(?=.*\b{_LATER}\b)(?:{I_AM}(?=(?:fly|mov|leav|start|travell?|visit|host|hav|plann)ing )"
    rf"|I (?=have an? (?:\w+ )?{_ENGAGEMENT}\b))(?P<what>\w+ .+)",
    rf"(?=.*\b{_LATER}\b){I_AM}hoping to (?P<what>\w+ .+)",
    r"I (?:want|hope) to (?P<what>\w+ .+ (?:some ?day|eventually|next year))$",
    rf"(?=.*\b{_LATER}\b)(?:{_LATER},? )?(?:{I}(?:should|will|gotta)|(?:I|we)'ll"
    rf"|{I_AM}(?:going to|gonna)) {ADV}(?P<what>\w+ .+)",
)
def _plan(match: re.Match[str]) -> Iterator[Statement]:
    task = match["what"]
    undated = LATER.sub("", core(task)).strip()
    # "I'll reorder later" does not say what.
    if _is_exhortation(match.string):
        return
    if " " in undated and not _NO_TASK.match(task) and not POINTS_AWAY.search(undated):
        yield intention(match.string, task)


def _is_exhortation(text: str) -> bool:
    """Outside work, "we need to be kinder" and "we should meet soon" plan nothing."""
    urges = re.search(rf"(?i)\bwe {ADV}(?:should|must|need to|have to|gotta)\b", text)
    is_dated = re.search(rf"(?i)\b(?:tomorrow|tonight|next \w+|{DAY_NAME})\b", text)
    return bool(urges) and not is_dated and not TECHNICAL.search(text)


def note(text: str) -> Statement:
    return Statement("note", "note", text, ("note", *stems(text)))


@RULES.add(
    rf"(?:(?:right now|today|currently),? )?{I_AM}"
    r"(?P<what>(?:working on|debugging|investigating|refactoring|fixing|reviewing|testing) .+)",
    r"(?:for now|for today|(?:just )?(?:for|in) this (?:session|conversation|chat|task)),? "
    r"(?P<what>.+)",
    r"(?:the |my |our )current (?P<what>(?:task|goal|branch|file|step|focus|ticket|error) is .+)",
    # An order with no "always" may be meant for this task alone.
    r"(?:please )?(?P<what>(?:(?:don't|do not) (?:use|add|touch)|stop (?:using|adding)) .+)",
    r"(?:please )?use (?P<what>.+(?:, not| instead of) .+)",
)
def _at_hand(match: re.Match[str]) -> Iterator[Statement]:
    if not POINTS_AWAY.search(match["what"]):
        yield note(match.string)
