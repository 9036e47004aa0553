"""An allergy or an illness told in a language that the classifier cannot read.

Their names are much the same in every language, so rules can find them. The sentence is kept as it
was said and ends nothing. A later denial is kept too, and a pack tells both with their dates.
"""

import re
from dataclasses import replace

from engrain_core.foundation.meaning import Meaning
from engrain_core.foundation.text.terms import fold_accents
from engrain_core.memories.extraction import facts
from engrain_core.memories.extraction.sentences import without_quotations
from engrain_core.memories.extraction.statements import Statement

_LONGEST = 300  # characters
# "I am", "I have" and "my son is", with or without a "not".
_OF_ONESELF = {
    "es": r"(?:yo |ya |no )*(?:soy|estoy|tengo|sufro de|padezco)|mi \w+ (?:ya |no )*(?:es|tiene)",
    "pt": r"(?:eu |já |não )*(?:sou|estou|tenho)|(?:[oa] )?m(?:eu|inha) \w+ (?:já |não )*(?:é|tem)",
    "it": r"(?:io |non )*(?:sono|ho|soffro di)|mi[oa] \w+ (?:non )?(?:è|ha)",
    "fr": r"je (?:ne )?suis|j(?:e n)?'ai|m(?:on|a) \w+ (?:n')?(?:est|a)",
    "de": r"(?:ich (?:bin|habe?|leide)|meine? \w+ (?:ist|hat))(?:(?: \w+){0,2} gegen \w+)?",
    "nl": r"ik (?:ben|heb)|mijn \w+ (?:is|heeft)",
    "sv, da, no": r"j[ae]g (?:är|er|har)",
    "pl": r"(?:ja |już |nie )*(?:jestem|mam)",
    "ru, uk": r"у м[ео]\w+(?: больше| більше)?|я",
}
_CONDITION = (
    r"\w*(?:al+erg[iy]|uczulon|diabet[ei]|c(?:o?e|œ)lia[ckq]|zöliak|intol+[eé]ran|unverträglich"
    r"|epilep[st]|asth?m[ae]|embarazad|enceinte|schwanger|zwanger|incinta|gr[aá]vid"
    r"|ал+ерг[иі]|диабет\b|беременна)"
)
_WHOLE_PHRASES = {
    "tr": r"alerjim (?:var|yok)",
    "ja": r"アレルギー(?:[がは](?:あり|ある|ない)|です|を持|持ち)",
    "zh": r"(?:^|[,，])我(?:们|們|儿子|女儿)?(?:[对對有不没沒]).{0,20}[过過]敏",
    "ko": r"알레르기[가는]? (?:있|없)",
    "hi": r"मुझे .{0,40}एलर्जी",
    "ar": r"(?:عندي|لدي) حساسية",
}
_TOLD = re.compile(
    fold_accents(
        rf"(?:^|[,;] )(?:{'|'.join(_OF_ONESELF.values())})(?: \w+){{0,2}} {_CONDITION}"
        rf"|{'|'.join(_WHOLE_PHRASES.values())}"
    ),
    re.IGNORECASE,
)
_QUESTION = re.compile(r"(?:^|[,;，、]|(?=¿))(?:¿.*|[^,;，、¿]*[?？]\W*)$")
_TO_TRANSLATE = re.compile(
    r"\b(?:tradu[cizg]|transl|übersetz|vertaal|översätt|przetłumacz|перев[ео]д|çevir)|翻[訳译譯]|번역",
    re.IGNORECASE,
)


def foreign_danger(sentence: str, message: str) -> Statement | None:
    if len(sentence) > _LONGEST:
        return None
    told = _QUESTION.sub("", sentence, count=1).rstrip(".!。！, ")
    if not _TOLD.search(fold_accents(without_quotations(told))) or _TO_TRANSLATE.search(message):
        return None
    meaning = Meaning(label="danger", judge="words", standing="danger")
    return replace(facts.fact(told, "trait"), meaning=meaning)
