"""Set phrases. Most are respelled as plain words that the grammar in `claims.py` knows."""

import re
from functools import cache
from itertools import chain

from recado.chat.review.lexicon import per_word
from recado.text import word_set


def _any(*patterns: str) -> str:
    return "(?:" + "|".join(patterns) + ")"


@cache
def phrases(*patterns: str) -> re.Pattern[str]:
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
        (r"'s(?:(?<=\bit's)|(?<=\bthat's)|(?<=thing's))\b", " is"),
        (r"'s(?= (?:\w+ed|now|all|done|set|on|off|in|good|yours|history)\b)", " is"),
    )
]
# Each idiom is tried only on a sentence that holds one of the words before it.
_IDIOMS = [
    ("problem worries worry", r"no problem|no worries|not a problem|do not worry", ","),
    ("problema problemas", r"no hay problema|sin problemas?", ","),
    ("preocupes preocupe nada", r"no [ts]e preocupes?|de nada", ","),
    ("requested asked", r"as (?:you )?(?:requested|asked)", ","),
    ("querías querias pediste pidió", r"como (?:quer[ií]as|pediste|pidió)", ","),
    ("had", r"^had (?=i|we|it|you|the)", "if "),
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
    ("eché eche echado cuenta", r"(?:ech[eé]|echado) (?:un|una)|di cuenta", "revisé"),
    ("checked",
     r"checked(?: you| him| her| them| both of you)?[ -]in(?! (?:the|our|your|with)\b)",
     "checkined"),
    ("check", r"check[ -](in|out)", r"check\1"),
    ("quedas queda", r"(\w+[ai]d[oa]) (quedas?)", r"\2 \1"),
    ("fijé fije", r"me fij[eé]", "revisé"),
    ("booked", r"(?:fully|all|solidly) booked|booked (?:up|out|solid)", "full"),
    ("todo", r"todo (?:reservado|ocupado)", "lleno"),
    ("down", r"turned down", "declined"),
    ("together through", r"put together|ran through", "reviewed"),
    ("plug", r"pulled the plug", "cancelled"),
    ("care", r"(?:took|taken) care of", "handled"),
    ("por", r"(?:di|dado) por (\w+)", r"\1"),
    ("off", r"called (?:it |that )?off", "cancelled"),
    ("off", r"(?:took|taken|knocked) (?:\S+ ){0,3}off", "removed"),
    ("off", r"(?:turned|switched) (?:\w+ ){0,2}off", "disabled"),
    ("turned switched", r"(?:turned|switched) (?:\w+ ){0,2}on", "enabled"),
    ("signed", r"signed (?:you )?up", "enrolled"),
    ("locked", r"locked (?:it |that |you )?in", "confirmed"),
    ("got", r"got (?:you|it|that|them|your \w+)(?= \w+ed\b| set\b)", ""),
    ("more", r"no more(?= \w+ ?\w* (?:on|in|for) your)", "removed"),
    ("acaba acaban", r"acaban? de ser", "fue"),
    ("acaba acaban", r"se acaban? de (\w+)[aei]r", r"fue \1ado"),
    ("got", r"(?<!i )(?<!have )got you(?= an?\b| down\b)", "i booked"),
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
_CUES = {cue for cues, _, _ in _IDIOMS for cue in cues.split()}
_WORDS = re.compile(r"\w+")

# The patterns below read a clause without accents or punctuation.
DONE = phrases(
    r"^(?:(?:ok|okay|great|perfect|all|both|todo|ya|bueno|perfecto|pues|eso|asunto) )*"
    + _any(
        "done|set|sorted|handled|success|list[oa]s?|hecho|resuelto|solucionado|arreglado",
        "marchando|ya esta|quedo|ya estuvo|ahi esta|ahi quedo",
    )
    + r"(?: (?:el pollo|now|for you|entonces))?$",
    r"^ya qued(?:o|aste) (?!claro)\w+|^(?:(?:va|vale) )?\w+ fuera$|^all squared away",
    r"(?:is|are) (?:off the books|off your plate|wrapped up|back in|golden|headed|in$)",
    r"(?:are|is) (?:now )?all (?:set|done|sorted|good|yours|squared|paid)",
    r"(?:are|is) (?:now )?(?:on ice|down for|in with|good to go|done|sorted|history|squared away)",
    r"consider (?:it|that|them|your \w+) \w+|d[ae]l[oa] por \w+",
    r"(?:esta|quedo) (?:todo (?:listo|hecho)|list[oa]$)",
    r"(?:was|were|has been|is) (?:successful|a success)|(?:fue|ha sido) (?:un exito|exitos[oa])",
    r"(?:that|it|the \w+) (?:worked|did it)|(?:is|are|has) gone(?: from .*)?$",
    r"^(?:boom|poof|voila|there you go|ahi (?:tenes|tienes))$",
    r"^all \w+ up$|^wrapped up|todo en orden|\w+day it is",
    r"(?:^\w+|is|is now) (?:complete|successful)$|^\w+ (?:exitos[oa]|complet[oa])$",
)
NOW = phrases(
    r"(?:is|are|it|you|will|has|have) now|now (?:\w+s|have|on|in)|as of (?:now|today)|no longer",
    r"(?:is|are|have|has|shows?) .* now$|you are (?:in|on|all \w+)$",
    r"ya (?:es|son|estan?|figuras?|aparece|incluye|queda|sale|llega|refleja|consta|se ve) \w+",
    r"(?:consta|figura|aparece) ya|vuelve a estar|(?:is|are) \w+ again",
    r"in effect|effective (?:immediately|now|today)|on (?:its|the|their) way",
    r"your new|the new (?:delivery )?date is|(?:is|are) yours",
    r"[ts]u nuev[oa]|la nueva fecha|^queda para|es tuy[oa]|(?:va|esta)n? en camino",
    r"^(?:desde )?ahora \w+|\w+ ahora (?:es|esta|tiene|llega|sale|queda|incluye|figura)",
    r"ya (?:no |l[oa] )?(?:tienes|tenes|tiene|teneis|estas|cuentas|contas|cuenta|debes|debe)",
    r"ya no (?:forma|esta)",
)
DUE = phrases(
    r"arriv\w+|com(?:es|ing)|delivered|see you|expect|is (?:on|for)",
    r"llega\w*|recib\w+|esperamos|entregara",
)
# Whatever `DONE` or `NOW` matches has one of these words,
STATE_WORDS = word_set(
    "done set sorted handled success listo lista listos listas hecho resuelto solucionado "
    "arreglado marchando ya quedo ahi fuera squared books plate wrapped back golden headed good "
    "yours paid ice down history consider dalo dala delo dela successful exito exitoso exitosa "
    "worked did gone boom poof voila go up orden complete completo completa now today longer "
    "vuelve again effect effective way new nuevo nueva queda tuyo tuya camino ahora"
)
# or is made of commoner ones, and ends its clause: "you are in". This captures the next word.
BARE_STATE = re.compile(
    r"(?:is|are)(?=[\W_]+(?:in|on|all[\W_]+[^\W_]+) ?([^\W_]*))|day(?=[\W_]+it)"
)
# Words that make "now" and "arrives" part of an offer, a request or a look-up.
OPEN = phrases(
    "can|could|may|needs?|would|looking|checking|available|please|tell me|send me|give me",
    "puedes|podes|puede|puedo|necesito|dime|decime|voy|vamos|mismo|si|solo|falta|bien|reviso",
    "busco|que|seria|disponibles?|indic\\w+|pasame|enviame",
)
# A sentence with any of these does something other than report that a request was met.
_HEDGE = phrases(
    "can|could|will|would|shall|should|may|might|must|let|wants?|needs?|like|prefer",
    "sorry|unfortunately|afraid|understand|happy|glad|help|about|sounds|please|tell|choose|pick",
    "but|still|yet|only|try|tried|failed|pending|waiting|awaiting|confirm",
    "declined|rejected|refused|denied|unknown|unclear|error|too|lleno",
    "free|open|available|availability|full|sold|taken|left|options?|possible|eligible|allowed",
    "works|costs?|fees?|price|extra|takes|requires?",
    r"pued\w+|pod\w+|quier\w+|quer\w+|necesit\w+|prefi?er\w+|voy|vamos|debe\w*|\w+ria|\w+[aei]re",
    r"siento|perdon|disculp\w+|lament\w+|entiendo|comprendo|gusto|alegr\w+|ayud\w+|favor",
    r"pero|todavia|aun|solo|sigue\w*|intent\w+|fall\w+|pendiente|falta\w*|espera\w*",
    r"pediste|rechaz\w+|dime|diga\w*|decime|hay|libres?|disponib\w+|huecos?|lugar|opcion\w*",
    r"posible|permit\w+|cuesta\w*|costo|coste|precio|cargo|tarda\w*|requiere\w*",
)
_HEDGING = phrases("going to|there (?:is|are)|asked (?:to|me|for it)")
_GENERAL = phrases(r"(?!your|you|they|both)(?:\w+ ){1,2}are \w+ed|l[oa]s (?:\w+ ){1,2}se")
_is_hedge = per_word(lambda word: bool(_HEDGE.search(word)))


def is_hedged(words: list[str]) -> bool:
    text = " ".join(words)
    return any(map(_is_hedge, words)) or bool(_GENERAL.match(text) or _HEDGING.search(text))


def respell(text: str) -> str:
    """`text` is in lower case, with its accents."""
    if "'" in text:
        for contraction, plain in _CONTRACTIONS:
            text = contraction.sub(plain, text)
    for number in sorted(set(chain.from_iterable(map(_idioms_cued_by, text.split())))):
        _, pattern, plain = _IDIOMS[number]
        text = phrases(pattern).sub(plain, text)
    return text


@per_word
def _idioms_cued_by(word: str) -> tuple[int, ...]:
    present = _CUES.intersection(_WORDS.findall(word))
    cued = (n for n, (cues, _, _) in enumerate(_IDIOMS) if not present.isdisjoint(cues.split()))
    return tuple(cued) if present else ()
