"""Expands the model-labelled sentences in `sentences/` into examples, the same ones every time."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from engrain_core.memories.extraction.cues import tokens

SENTENCES = Path(__file__).parent / "sentences"
# So many fillings of a sentence teach that its label does not depend on the filling.
_FILLINGS = 6
_REPEATS = 3  # of a sentence with nothing to fill in
_FILLINGS_IF_COMMON = 40  # marked "*": the plain way to say it, which is most of what people say
_LEAD_IN_SHARE = 0.12
_WRAPPED_SHARE = 0.2
_ADVERB_SHARE = 0.15
_ADVERBS = ("actually", "really", "honestly", "also", "definitely", "just")
_NAME = re.compile(r"\{([\w-]+)\}")
_PART = re.compile(r"\[([^]]*)]|<([^>]*)>|([^[<]+)")
# Under these labels, these fillers are the value of an attribute.
_VALUES = {
    "value": {"date", "time", "amount", "name", "city"},
    "home": {"city"},
    "employer": {"firm"},
    "role": {"job"},
    "team": {"team"},
    "plan": {"tier"},
    "diet": {"diet"},
    "car": {"car"},
    "phone": {"phone"},
    "language": {"tongue"},
}
# These stand in for each other at times, or the subject alone would tell the label.
_SUBJECTS = ("thing", "topic", "matter", "work")
_SWAPPED_SHARE = 0.35
_NAME_NOTHING = {"when", "ago", "lately", "aim", "keen", "adored", "revisited", "praise"}


@dataclass(frozen=True)
class Example:
    text: str
    label: str
    is_change: bool
    words: list[str]
    tags: list[str]
    sentence: str  # before it was filled in


def names(*kinds: str) -> list[str]:
    fillers = _sections(SENTENCES / "fillers.txt")
    return [name for kind in kinds for name in fillers[kind]]


def examples() -> list[Example]:
    fillers = _sections(SENTENCES / "fillers.txt")
    found: list[Example] = []
    for path in sorted(set(SENTENCES.glob("*.txt")) - {SENTENCES / "fillers.txt"}):
        for label, sentences in _sections(path).items():
            for sentence in sentences:
                found += _filled(sentence, label, fillers)
    return found


def _sections(path: Path) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("= "):
            entries = sections.setdefault(line[2:], [])
        elif line and not line.startswith("#"):
            entries += line.split(" | ")
    return sections


def _filled(sentence: str, label: str, fillers: dict[str, list[str]]) -> Iterator[Example]:
    chance = random.Random(sentence)
    count = _FILLINGS if _NAME.search(sentence) else _REPEATS
    if sentence.startswith("* "):
        sentence, count = sentence[2:], _FILLINGS_IF_COMMON
    for number in range(count):
        marked = _NAME.sub(lambda m: _filling(m, label, fillers, chance), sentence.lstrip("+ "))
        if label != "nothing" and number and chance.random() < _ADVERB_SHARE:
            marked = re.sub(
                r"^I(?:'ve)? (?=(?:just |finally )?(?:\w+ed|got|left|quit|sold) )", "", marked
            )
        if number and chance.random() < _ADVERB_SHARE:
            marked = re.sub(r"^(I(?:'m|'ve)?) ", rf"\1 {chance.choice(_ADVERBS)} ", marked)
        if number and re.match(r"I\b|my ", marked) and chance.random() < _WRAPPED_SHARE:
            marked = f"{chance.choice(fillers['preamble'])} {marked}"
        elif number and chance.random() < _LEAD_IN_SHARE:
            marked = f"{chance.choice(fillers['lead-in'])}, {marked}"
        if number and not marked.endswith("?") and chance.random() < _WRAPPED_SHARE:
            tail = chance.choice(fillers["tail"] + fillers["afterword"])
            marked = f"{marked} {tail}".replace(" ,", ",")
        if number % 2:
            marked = re.sub(r"\w", lambda first: first[0].upper(), marked, count=1)
        tagged = [
            (word, "about" if about else "value" if value else "other")
            for about, value, other in _PART.findall(marked)
            for word in tokens(about or value or other)
        ]
        words, tags = map(list, zip(*tagged, strict=True))
        text = re.sub(r"[][<>]", "", marked)
        yield Example(text, label, sentence.startswith("+"), words, tags, sentence)


def _filling(
    match: re.Match[str], label: str, fillers: dict[str, list[str]], chance: random.Random
) -> str:
    name = match[1]
    verbs = {
        "task": ("do", "doing", "did", "chore"),
        "habit": ("habit", "habiting"),
        "order": ("order", "ordering"),
    }
    for group, forms in verbs.items():
        if name in forms:
            parts = chance.choice(fillers[group]).split(" ", 2 if group == "order" else 3)
            if group == "task" and chance.random() < _SWAPPED_SHARE:
                parts[-1] = chance.choice(fillers[chance.choice(("matter", "work"))])
            text = parts[-1] if name == "chore" else f"{parts[forms.index(name)]} {parts[-1]}"
            break
    else:
        is_swapped = name in _SUBJECTS and chance.random() < _SWAPPED_SHARE
        text = chance.choice(fillers[chance.choice(_SUBJECTS) if is_swapped else name])
        if name == "thing" and "(" not in text and chance.random() < _SWAPPED_SHARE:
            text = chance.choice(fillers["around"]).replace("%", text)
    before = match.string[: match.start()]
    if name in _NAME_NOTHING or re.search(r"[\[<][^\]>]*$", before):
        return re.sub(r"[()]", "", text)
    opening, closing = "<>" if name in _VALUES.get(label, ()) else "[]"
    return opening + text.replace("(", closing).replace(")", opening) + closing
