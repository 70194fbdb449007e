"""Set phrases. Most are respelled as plain words that the grammar in `claims.py` knows."""

import re


def _any(*patterns: str) -> str:
    return "(?:" + "|".join(patterns) + ")"


def _phrases(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b{_any(*patterns)}\b")


_CONTRACTIONS = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"n't\b", " not"),
        (r"'ve\b", " have"),
        (r"'re\b", " are"),
        (r"'m\b", " am"),
        (r"'ll\b", " will"),
        (r"'d\b", " would"),
        (r"'s (?=been\b|gone\b)", " has "),
        (r"(?:(?<=\bit)|(?<=\bthat)|(?<=thing))'s\b", " is"),
        (r"'s(?= (?:\w+ed|now|all|done|set|on|yours)\b)", " is"),
    )
]
# Each idiom is tried only on a sentence that holds one of the words before it.
_IDIOMS = [
    ("problem worries worry", r"no problem|no worries|not a problem|do not worry", ","),
    ("problema problemas", r"no hay problema|sin problemas?", ","),
    ("preocupes preocupe nada", r"no [ts]e preocupes?|de nada", ","),
    ("requested asked", r"as (?:you )?(?:requested|asked)", ","),
    ("long case soon sure", r"as long as|in case|as soon as|make sure", "if"),
    ("caso vez cuanto si", r"en caso|una vez|en cuanto|si(?= \w)", "if"),
    ("que", r"(?:siempre|hasta|a menos|despu[eé]s de|antes de|para) que", "if"),
    ("ahead", r"(?:went|gone) ahead and", ""),
    ("through", r"(?:went|gone) through(?! (?:your|the|all|our|it|them|every)\b)", "was processed"),
    ("search check look mistake error",
     r"(?:ran|run|did|done|made|took|taken) an? (?:\w+ )?(?:search|check|look|mistake|error)",
     "checked"),
    ("confirmed note noted", r"confirmed(?= that\b| with\b| in\b)|noted? that", "checked"),
    ("hice hecho realicé realice realizado",
     r"(?:hice|hecho|realic[eé]|realizado) (?:una?|la) (?:b[uú]squeda|consulta|revisi[oó]n)",
     "revisé"),
    ("confirmé confirmado", r"confirm(?:é|ado) que", "revisé"),
    ("eché eche echado cuenta", r"(?:ech[eé]|echado) un|di cuenta", "revisé"),
    ("checked",
     r"checked(?: you| him| her| them| both of you)?[ -]in(?! (?:the|our|your|with)\b)",
     "checkined"),
    ("check", r"check[ -](in|out)", r"check\1"),
    ("care", r"(?:took|taken) care of", "handled"),
    ("off", r"called (?:it |that )?off", "cancelled"),
    ("off", r"(?:took|taken|knocked) (?:\w+ ){0,3}off", "removed"),
    ("off", r"(?:turned|switched) (?:\w+ ){0,2}off", "disabled"),
    ("turned switched", r"(?:turned|switched) (?:\w+ ){0,2}on", "enabled"),
    ("signed", r"signed (?:you )?up", "enrolled"),
    ("locked", r"locked (?:it |that |you )?in", "confirmed"),
    ("got", r"got (?:you|it|that|them|your \w+)(?= \w+ed\b| set\b)", ""),
    ("got", r"got you(?= an?\b| on\b| in\b| down\b)", "booked"),
    ("baja", r"di de baja", "cancelé"),
    ("baja", r"dio de baja", "canceló"),
    ("baja", r"dimos de baja", "cancelamos"),
    ("baja", r"d(ad[oa]s?) de baja", r"cancel\1"),
    ("alta", r"di de alta", "creé"),
    ("alta", r"dio de alta", "creó"),
    ("alta", r"dimos de alta", "creamos"),
    ("alta", r"d(ad[oa]s?) de alta", r"cre\1"),
    ("di", r"(te|les?) di", r"\1 otorgué"),
    ("quedó quedo", r"qued[oó](?= para (?:el|la|ma[nñ]ana)| en el\b| a las\b)", "fue movido"),
]  # fmt: skip
_COMPILED = [(set(cues.split()), _phrases(pattern), plain) for cues, pattern, plain in _IDIOMS]
_CUES = {cue for cues, _, _ in _COMPILED for cue in cues}
_WORDS = re.compile(r"\w+")

# The patterns below read a clause without accents or punctuation.
DONE = _phrases(
    r"^(?:(?:ok|okay|great|perfect|all|both|todo|ya|bueno|perfecto|pues|eso|asunto) )*"
    + _any(
        "done|set|sorted|handled|success|list[oa]s?|hecho|resuelto|solucionado|arreglado",
        "marchando|ya esta|quedo|ya estuvo|ahi esta|ahi quedo",
    )
    + r"(?: (?:el pollo|now|for you|entonces))?$",
    r"(?:are|is) (?:now )?all (?:set|done|sorted|good|yours)",
    r"(?:are|is) (?:now )?(?:good to go|done|sorted|history|squared away)",
    r"consider (?:it|that|them|your \w+) \w+|d[ae]l[oa] por \w+",
    r"(?:esta|quedo) (?:todo (?:listo|hecho)|list[oa]$)",
    r"(?:was|were|has been|is) (?:successful|a success)|(?:fue|ha sido) (?:un exito|exitos[oa])",
    r"(?:that|it) (?:worked|did it)",
)
NOW = _phrases(
    r"(?:is|are|it|you|will|has|have) now|now (?:\w+s|have|on|in)|as of (?:now|today)|no longer",
    r"in effect|effective (?:immediately|now|today)|on (?:its|the|their) way",
    r"your new|(?:is|are) yours|[ts]u nuev[oa]|es tuy[oa]|(?:va|esta)n? en camino",
    r"^(?:desde )?ahora \w+|\w+ ahora (?:es|esta|tiene|llega|sale|queda|incluye|figura)",
    r"ya (?:no )?(?:tienes|tenes|tiene|teneis|estas|cuentas|contas|cuenta|debes|debe)",
)
DUE = _phrases(
    r"arriv\w+|com(?:es|ing)|delivered|see you|expect|is (?:on|for)",
    r"llega\w*|recib\w+|esperamos|entregara",
)
# Words that make "now" and "arrives" part of an offer, a request or a look-up.
OPEN = _phrases(
    "can|could|may|needs?|would|looking|checking|available|please|tell me|send me|give me",
    "puedes|podes|puede|puedo|necesito|dime|decime|voy|vamos|mismo|si|solo|falta|bien|reviso",
    "busco|que|seria|disponibles?|indic\\w+|pasame|enviame",
)


def respell(text: str) -> str:
    """`text` is in lower case, with its accents."""
    if "'" in text:
        for pattern, plain in _CONTRACTIONS:
            text = pattern.sub(plain, text)
    if present := _CUES.intersection(_WORDS.findall(text)):
        for cues, pattern, plain in _COMPILED:
            if cues & present:
                text = pattern.sub(plain, text)
    return text
