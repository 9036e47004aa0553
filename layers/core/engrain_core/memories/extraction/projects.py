"""Rules for facts about work: what is used, what was decided, and what must hold."""

import re
from collections.abc import Iterator
from dataclasses import replace

from engrain_core.memories.extraction.facts import fact
from engrain_core.memories.extraction.rules import (
    I_AM,
    I_HAVE,
    SELF,
    ExtractionRules,
    I,
    core,
)
from engrain_core.memories.extraction.statements import Statement, gist, stems
from engrain_core.memories.extraction.vocabulary import ATTRIBUTES, TECHNICAL, mention

RULES = ExtractionRules()

_TROUBLE = mention("broken down failing crashing slow stuck wrong missing incorrect \\w+ing$")
# "Refunds over 200" are a kind of thing, and "these changes" one case.
_WHICH = r"(?: (?:over|above|under|below|of|to|in|on|from|for)(?: (?!I\b)\S+){1,5}?)?"
_ALL_OF_A_KIND = rf"(?!(?:the|these|those|my|your|his|her|their) )(?:[\w-]+ )?[\w-]+s{_WHICH}"
_EACH_OF_A_KIND = rf"(?:anything|everything|(?:any|every|each)(?: [\w-]+){{1,2}}?){_WHICH}"
_APPROVAL = (
    r"(?:approval|sign-?off|authori[sz]ation|review|go-ahead)s?(?: (?:first|from|by|before)\b.*)?$"
)


@RULES.add(
    rf"{I_HAVE}(?:switched|migrated|moved)(?: from (?P<old>[\w .+#-]+?))? to (?P<what>.+)",
    rf"{I_AM}(?:using|on(?= \S+ v?\d)) (?P<what>(?-i:[A-Z`]).+?)(?: instead of (?P<old>.+))?$",
    rf"{I}uses? (?P<what>.+?)(?:,? (?:instead of|rather than) (?P<old>.+))?$",
)
def _usage(match: re.Match[str]) -> Iterator[Statement]:
    statement = _use(match.string, match["what"])
    yield statement
    if match["old"] and statement.topic[0] != "ours":
        yield replace(_use(match.string, match["old"]), retracts=True)


def _use(text: str, phrase: str) -> Statement:
    tool, *rest = re.split(r"(?i) (?:as|for) (?:our |my |the |an? )?", core(phrase), maxsplit=1)
    value, purpose = " ".join(stems(tool)), "".join(rest)
    if purpose and gist(purpose)[-1] in ATTRIBUTES:
        whose = "ours" if text[0] in "Ww" else SELF
        return Statement("fact", "attribute", text, (whose, *stems(purpose)), value)
    return Statement("fact", "trait", text, (SELF, "uses", value, *stems(purpose)))


@RULES.add(
    rf"{I_HAVE}(?:decided (?:on|to|against|not to|that)|chose|chosen|settled on|opted (?:for|to)"
    r"|agreed (?:on|to)|went with) (?P<what>.+)",
    r"(?:let's|we'll|we're going to) (?:go with|use|stick with) (?P<what>.+ (?:because|since) .+)",
    rf"(?:{I_HAVE}picked|{I_AM}going with) (?P<what>(?-i:[A-Z`]).* (?:over|because|for) .+)",
    r"decision: (?P<what>.+)",
)
def _decision(match: re.Match[str]) -> Iterator[Statement]:
    statement = fact(match.string, "decision")
    choice = re.sub(r"(?i)^(?:use|go with|switch to|adopt) ", "", match["what"])
    used = _use(match.string, choice)
    if used.form == "attribute":
        statement = replace(used, form="decision")
    yield replace(statement, details={"category": "decision"})


@RULES.add(
    rf"{I_AM}(?:severely |very )?(?:allergic to|intolerant (?:to|of)) (?P<what>.+)",
    r"(?:I|we) (?:can't|cannot|never|don't|do not) (?:eat|drink) (?P<what>.+)",
    r"(?:we|our [\w -]{2,40}?|(?:all|every|the) [\w -]{2,40}?) "
    r"(?:must|(?:should |can )?never|should always|always|(?:is|are) (?:required|not allowed) to) "
    r"(?!have been|be so|\w+[^e]ed\b)(?P<what>.+)",
)
def _constraint(match: re.Match[str]) -> Iterator[Statement]:
    # "The view must be lovely" is a guess, and "we always have fun" no rule.
    is_rule = re.match(r"(?i)I\b|(?:we|our|all|every)\b.*\b(?:must|never|req)", match.string)
    if is_rule or TECHNICAL.search(match.string):
        yield replace(fact(match.string, "constraint"), details={"category": "constraint"})


@RULES.add(
    r"we (?:can't|cannot|don't|do not) (?P<what>(?:use|deploy|release|support|allow|store) .+)",
    r"(?:all|every) (?:PR|pull request|commit|release|change|deploy)s? (?:need|require)s? "
    r"(?P<what>.+)",
    r"[\w -]{2,40}? (?:must|has to|have to) (?:not )?(?:be|stay) (?P<what>(?:under|below|above"
    r"|within|at (?:most|least)|(?:less|more|shorter|longer) than) \W?\d.*)",
    r"[\w -]{2,40}? (?:can't|cannot|must not) exceed (?P<what>\W?\d.*)",
    rf"(?:{_EACH_OF_A_KIND} (?:needs|requires)|{_ALL_OF_A_KIND} (?:need|require)) "
    rf"(?P<what>(?:[\w']+ ){{0,2}}{_APPROVAL})",
    rf"(?:{_EACH_OF_A_KIND}|{_ALL_OF_A_KIND}) (?:must|ha(?:s|ve) to|needs? to) be "
    r"(?P<what>(?:approved|authori[sz]ed|reviewed|signed off)\b.*)",
    r"only [\w ]{2,30}? (?:can|may|(?:is|are) allowed to) (?P<what>(?:approve|authori[sz]e|sign off"
    r"|merge|deploy|release|delete|issue) .+)",
)
def _limit(match: re.Match[str]) -> Iterator[Statement]:
    yield replace(fact(match.string, "constraint"), details={"category": "constraint"})


@RULES.add(
    r"(?P<subject>(?:our|the|this|my) [\w ./`-]{2,50}?|production|staging) "
    r"(?:uses?|runs? (?:on|in|at|every)|requires?|needs(?= \S+ v?\d)|depends? on"
    r"|listens? on|lives? (?:in|at|on)"
    r"|supports? only|only supports?|(?:is|are) (?:written|hosted|deployed|stored|built|kept"
    r"|located|limited|managed) (?:in|on|at|to|with|by)|happens? (?:on|every|at)) (?P<what>.+)",
    r"(?P<subject>we) (?:deploy|release|host|run|store|support|target|build) (?P<what>.+)",
)
def _system(match: re.Match[str]) -> Iterator[Statement]:
    is_ours = re.match(r"(?i)(?:our|this|my) (?:team|project|company|product)", match["subject"])
    if (is_ours or TECHNICAL.search(match.string)) and not _TROUBLE.search(match["what"]):
        statement = fact(match.string, "system")
        if port := re.search(r"(?i)\bport (\d+)", match["what"]):
            topic = ("ours", *stems(re.sub(r"(?i)^our ", "", match["subject"]) + " port"))
            statement = replace(statement, topic=topic, value=port[1])
        yield statement
