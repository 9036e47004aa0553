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
from engrain_core.memories.extraction.vocabulary import any_of

_LONGEST = 300  # characters
_OPENER = (
    r"(?:^(?:(?:hola|olá|oi|ciao|bonjour|salut|hallo|hej|cześć|привет|por cierto|au fait|übrigens)"
    r",? )?| (?:y|e|et|und) )"
)
# "I am", "I have" and "my son is", with or without a "not".
_OF_ONESELF = {
    "es": r"(?:yo |ya |no )*(?:soy(?! allerg| intolerance)|estoy|tengo|sufro de|padezco)"
    r"|mi \w+ (?:ya |no )*(?:es|tiene)",
    "pt": r"(?:eu |já |não )*(?:sou|estou|tenho)|(?:[oa] )?m(?:eu|inha) \w+ (?:já |não )*(?:é|tem)",
    "it": r"(?:io |non )*(?:sono|ho|soffro di)|mi[oa] \w+ (?:non )?(?:è|ha)",
    "fr": r"je (?:ne )?suis|j(?:e n)?'ai|m(?:on|a) \w+ (?:n')?(?:est|a)",
    "de": r"(?:ich (?:bin|habe?|leide)|meine? \w+ (?:ist|hat))(?:(?: \w+){0,2} gegen \w+)?",
    "nl": r"ik (?:ben|heb)|mijn \w+ (?:is|heeft)",
    "sv, da, no": r"j[ae]g (?:är|er|har)",
    "pl": r"(?:ja |już |nie )*(?:jestem|mam)",
    "ru, uk": r"у м[ео]\w+(?: больше| більше)?|я",
}
# With any other word before it, it may be a subject of study.
_BETWEEN = any_of(r"""
    un[ae]? uma? eine?n? een en an muy muito molto très sehr grave severa sévère forte fuerte
    schwere starke ernstige pas plus nicht mehr keine? niet geen inte ikke più mais auch también
    leider w сильная нет
""")
_CONDITION = any_of(r"""
    \w*al+erg[iy]\w{0,5} uczulon[ay] ал+ерг[иі]\w+ \w{4,}intoleran\w+ \w+unverträglichkeit
    intol+éran\w+_(?:a|al|all[ae]|ao|aux?) непереносимость diab[eé]t(?:e|es|ic[oa]|ique|iker|ikerin)
    cukrzycę д[иі]абет c(?:o?e|œ|ø)lia[ckq]\w{1,3} zöliakie целиакия epilep[st]\w{1,4} эпилепсия
    asth?m(?:a|e|atic[oa]|atique) астма embarazada schwanger zwanger incinta (?<=suis_)enceinte
    gravida? ciąży беременна вагітна
""")
_WHOLE_PHRASES = {
    "tr": r"alerjim (?:var|yok)$",
    "ja": r"アレルギー(?:が(?:あります|ある)|はありません|です|を持っています|持ちです)$",
    "zh": r"^我(?:们|們|儿子|女儿)?(?:不?[对對][^,]{1,20}|有[^一个的,]{1,6})[过過]敏了?(?:$|,)",
    "ko": r"알레르기[가는]? [있없]\w{0,4}$",
    "hi": r"मुझे .{1,40} से एलर्जी है",
    "ar": r"(?:عندي|لدي) حساسية",
}
_TOLD = re.compile(
    fold_accents(
        rf"{_OPENER}(?:{'|'.join(_OF_ONESELF.values())})(?: {_BETWEEN}){{0,3}} {_CONDITION}\b"
        rf"|{'|'.join(_WHOLE_PHRASES.values())}"
    ),
    re.IGNORECASE,
)
_QUESTION = re.compile(r"(?:^|[,;，、]|(?=¿))(?:¿.*|[^,;，、¿]*[?？]\W*)$")
# After a colon or a question it may be a quotation, and beside these words a text to work on.
_LEADS_IN = re.compile(r"[:?：？]")
_WORKS_ON_TEXT = re.compile(
    r"\b(?:tradu(?:ce|cir|ci|is|ire|z\w*)\b|transl|übersetz[et]\b|vertaal|översätt|przetłumacz"
    r"|переведи|çevir|corr[ie]g|korrigier)|翻[訳译譯]|번역",
    re.IGNORECASE,
)


def foreign_danger(sentence: str, message: str) -> Statement | None:
    if len(sentence) > _LONGEST:
        return None
    told = _QUESTION.sub("", sentence, count=1).rstrip(".!。！, ")
    if not _TOLD.search(fold_accents(without_quotations(told))):
        return None
    before = message.partition(told)[0]
    if _LEADS_IN.search(before) or _WORKS_ON_TEXT.search(message):
        return None
    meaning = Meaning(label="danger", judge="words", standing="danger")
    return replace(facts.fact(told, "trait"), meaning=meaning)
