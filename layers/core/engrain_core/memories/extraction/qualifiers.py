"""Words that narrow a clause, so that it can be true beside the statement it seems to deny."""

import re

_SPAN = r"(?:day|night|week|weekend|month)s?"
_NOT_ONLY = re.compile(
    r"(?:\bnot|n't) (?:only|just|merely|simply|always|purely|strictly)\b", re.IGNORECASE
)
# What is denied is a reason or an occasion: "not vegan for my health", "no coffee after dinner".
_DENIES_A_PART = re.compile(
    r"(?:\bnot|n't|\bhate|\bdislike) (?!(?:\w+ )?(?:care|work|working|go|one|looking) for\b)"
    r"\S.*? (?:for|by|after|before|during|while|when|unless|at night|on \w+days|in the \w+ings?)\b",
    re.IGNORECASE,
)
_HAS_CHANGED = re.compile(
    r"\b(?:any ?more|(?:any|no) longer|now|these days|lately|after all|used to|turns out)\b",
    re.IGNORECASE,
)
_FOR_A_WHILE = re.compile(
    rf"^(?:I|we)\b.*\b(?:stopped|quit|gave up|paused|off)\b.* for (?:an?|the|\w+|a few) {_SPAN}\b",
    re.IGNORECASE,
)
_AT_TIMES = re.compile(
    r"\b(?:live|living|work|working|based) (?:in|at|for|out of) .*"
    r"\b(?:when(?:ever)?|sometimes|all day|on (?:weekends|\w+days)|during|part of"
    r"|in (?:the )?(?:summer|winter)|(?-i:[A-Z]\w+) (?:office|branch|site|campus))\b",
    re.IGNORECASE,
)
_LONG_AGO = re.compile(r"\b(?:last year|years ago|a year ago)\b", re.IGNORECASE)
_AS_IT_WAS = re.compile(
    r"\b(?:my|our|the) (?:old|former|previous|prior|last|first|original|ex)\b"
    r"(?! (?:day|week|month)\b).* (?:was|were)\b"
    r"|\b(?:I|we) (?:\w+ly )?"
    r"(?:worked|lived|drove|(?:was|were) (?:an?|at|on|in|with|based|\w+ing))\b"
    r"|\b(?:originally|previously|formerly|back then|at the time|before that|when I was"
    r"|in my (?:teens|\w+ties|\d0s))\b",
    re.IGNORECASE,
)
_MOVED_THEN = re.compile(
    r"\b(?:I|we) moved to \w+(?: \w+)? (?:in \d{4}|at \d\d"
    r"|for (?:a few|\w+) (?:day|week|weekend|month|semester|summer|winter)s?)\b",
    re.IGNORECASE,
)
_AS_IT_IS = re.compile(
    r"\b(?:now|these days|but|am|is|are|(?:I|we) (?:live|work|drive|use|own))\b|'(?:m|re)\b",
    re.IGNORECASE,
)


def is_qualified(clause: str) -> bool:
    if _NOT_ONLY.search(clause) or _FOR_A_WHILE.search(clause):
        return True
    is_narrowed = _DENIES_A_PART.search(clause) or _AT_TIMES.search(clause)
    return bool(is_narrowed) and not _HAS_CHANGED.search(clause)


def is_former(clause: str) -> bool:
    """ "My old car was a Golf" says nothing of today's."""
    is_past = _AS_IT_WAS.search(clause) or _MOVED_THEN.search(clause)
    return bool(is_past) and not _AS_IT_IS.search(clause)


def is_long_ago(clause: str) -> bool:
    """What was done then is not what is to be done now."""
    return bool(_LONG_AGO.search(clause))
