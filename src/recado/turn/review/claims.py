"""Finds what a sentence claims was done, in Spanish or English, by its grammar.

Questions, negations, conditions, offers and general rules claim nothing. Whether a claim is true
is for `evidence.py`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from recado.text import fold, word_set
from recado.turn.review.idioms import DONE, DUE, HEDGES, NOW, OPEN, respell
from recado.turn.review.lexicon import Form, Word, look_up

# "I moved it"; "it was moved"; "it is cancelled"; "it is now on Friday"; "all set"; "it arrives";
# and any other flat statement, which is a claim only if it repeats what the user asked for.
Kind = Literal["acted", "happened", "is", "now", "done", "due", "plain"]


@dataclass(frozen=True, slots=True)
class Claim:
    kind: Kind
    clause: list[str]
    verb: str = ""
    word: Word | None = None


@dataclass(frozen=True, slots=True)
class _Rule:
    """A verb in this form, after these words, makes this kind of claim; None means no claim."""

    form: Form
    before: str  # A pattern for the end of what precedes the verb, less adverbs and accents.
    kind: Kind | None
    particular: bool = False  # Only in a sentence that isn't about what generally happens.
    action: bool = False  # Only for the verb of a known action.


_CLITIC = "(?:te|les?|l[oa]s?|os|me|nos|se)"
_IS = "(?:is|are|as|shows|appears)"
_ESTA = (
    "(?:esta[ns]?|queda[ns]?|encuentran?|tienes?|tenes|siendo|salio|(?:estado|estatus) de"
    "|(?:aparece|figura|consta)n?(?: como)?)"
)
# The first rule that fits decides.
_RULES = [
    _Rule("past", "i|we", "acted"),
    _Rule("participle", "(?:i|we|^) ?have", "acted"),
    _Rule("base", "(?:i|we) did|managed to|(?:was|were|been) able to", "acted", action=True),
    _Rule("gerund", "i am|estoy", "acted", action=True),
    _Rule("participle", r"\w+ (?:that|which|who) (?:are|were|have been|has been)", None),
    _Rule("participle", "(?:could|will|would|should|may|might|must|to) have been", None),
    _Rule("participle", "been|was|were|got", "happened"),
    _Rule("participle", r"(?:your|the) \w+(?: \w+)? (?:has|have)|it has", "happened", action=True),
    _Rule("participle", "(?:is|are) being|(?:i|we) have you", "is", particular=True),
    _Rule("participle", f"^an? .*{_IS}", None),
    _Rule("participle", rf".+ is|(?:^(?:your|the|it|th\w+|you|both)\b.*|\d) ?{_IS}", "is", True),
    _Rule("participle", r"\w+ as", "is", particular=True),
    _Rule("participle", "he|hemos", "acted"),
    _Rule("participle", "(?:hayan?|haber|habria) (?:sido|quedado)|que (?:fueran?|sean?)", None),
    _Rule(
        "participle", f"fue|fueron|sido|qued(?:o|aron|aste|ado)|se(?: {_CLITIC})* han?", "happened"
    ),
    _Rule("participle", r"[ts]us? \w+ han?", "happened", action=True),
    _Rule("participle", f"^(?:un[ao]?s? .*{_ESTA}|l[oa]s .*quedan)", None),
    _Rule(
        "participle",
        r"^(?:tienes?|tenes) (?:el|la|[ts]u) \w+(?: de \w+)?|with (?:one|\d+) \w+",
        "is",
        True,
    ),
    _Rule("participle", _ESTA, "is", particular=True),
    _Rule("it", f"se(?: {_CLITIC})*", "happened"),
    _Rule("base", "acab(?:o|amos) de|pude|logre|consegui|podido|logrado", "acted"),
]
_COMPILED = [(rule, re.compile(rf"(?:^|\b)(?:{rule.before})$")) for rule in _RULES]

_NEGATIONS = word_set(
    "not never no nothing none neither nor cannot unable without nobody "
    "nada ni nunca tampoco ningun ninguna ninguno sin jamas"
)
_CONDITIONS = word_set(
    "if once when whenever unless until after before while whether although though assuming "
    "provided suppose said say says mentioned think thought believe wrote ensure "
    "hope wish espero ojala cuando mientras aunque salvo apenas dices decis dijiste dijo "
    "mencionaste mencionas crees"
)
_HABITS = word_set(
    "within usually normally typically generally always only automatically every each any anything "
    "default immediately instantly sundays saturdays mondays weekends holidays siempre normalmente "
    "defecto general generalmente solo automaticamente cada cualquier toda tras plazo suele suelen "
    "domingos sabados"
)
_ADVERBS = word_set(
    "just already now also successfully officially fully all both actually indeed finally then "
    "hereby therefore definitely currently still since quickly completely gladly "
    "ya recien tambien ahora correctamente exitosamente finalmente oficialmente bien todo"
)
_ASKING = word_set(
    "do does did is are was were has have had can could will would shall should may want need "
    "what which who when where why how anything any"
)
_SO = ("so", "así que", "asi que")
_OFFERS = word_set("can could would will puedo podria podemos")
_OBJECTS = word_set("it that them you your the this those him her a an")
_PARTICLES = word_set("on in up down one two three")
_LINKS = word_set(
    "to for on from with as at in and successfully ok off a al para con de del hasta por en sin y "
    "correctamente exitosamente"
)
_FINITE = word_set("is are was were has have can will may must do does be se es son ser que")
_NOT_A_LABEL = re.compile(
    r"\b(?:an?|un[oa]?s?|el|l[oa]s?|[ts]us?|mi|you|it|well|\w+ly|con|una|to|for|para)\b"
)
_NOUNS = word_set("pedido pedidos recorrido apartado")
_BREAK = re.compile(
    r"(,(?!\d)|:(?!\d)|[;()—–!¡|\u2600-\u27bf\U0001f300-\U0001faff]| - "
    r"|\b(?:and|but|so|because|y|pero|as[ií] que|porque|por eso)\b)"
)
_TOKEN = re.compile(r"[^\W_]+(?:[-.,:][0-9][^\W_]*)*")


@dataclass(slots=True)
class _Clause:
    joint: str
    tokens: list[str]
    plain: list[str]  # Without accents.
    habitual: bool = False
    supposed: bool = False
    inherited: Kind | None = None  # "I moved it and refunded the fee" has one subject.


def find_claims(sentence: str, *, plain: bool = False) -> Iterator[Claim]:
    clauses = _statements(respell(sentence.lower().replace("’", "'").replace("*", "")))
    # What follows "so" is a consequence: it doesn't hedge what came before.
    main = list(takewhile(lambda each: each.joint not in _SO, clauses))
    habitual = any(word in _HABITS or word in _CONDITIONS for c in main for word in c.plain)
    habitual = habitual or ("?" in sentence and " or " in sentence)
    looked = _reports_a_look(clauses)
    before, claims = _Clause("", [], []), list[Claim]()
    for clause in clauses:
        clause.habitual = habitual
        clause.supposed = _continues_a_doubt(before, clause, claimed=bool(claims))
        if claims and claims[-1].word and clause.joint in ("and", "y", ","):
            clause.inherited = claims[-1].kind
        asserted = 0 if clause.supposed else _first_doubt(clause.plain)
        claims = list(_by_verb(clause, asserted)) or list(_by_phrase(clause, asserted))
        # "Listo, ya lo encontré" says that the looking is done.
        yield from (each for each in claims if not (looked and each.kind == "done"))
        before = clause
    if plain and not habitual and not looked and "?" not in sentence:
        first = list(takewhile(lambda each: each.joint not in ("and", "y"), main))
        if part := next(filter(_is_flat, (clauses, main, first)), None):
            yield Claim("plain", [token for clause in part for token in clause.tokens][:60])


def _continues_a_doubt(before: _Clause, clause: _Clause, *, claimed: bool) -> bool:
    """As in "if it was moved and refunded", or "I can move it, so you're all set"."""
    if clause.joint in _SO:
        return not _OFFERS.isdisjoint(before.plain)
    if clause.joint not in ("and", "y") or clause.plain[0] in ("i", "we", "ya"):
        return False
    general = "are" in before.plain and not claimed and _FINITE.isdisjoint(clause.plain)
    return general or before.supposed or not _CONDITIONS.isdisjoint(before.plain)


def _reports_a_look(clauses: list[_Clause]) -> bool:
    for clause in clauses:
        for before, token in zip(["", *clause.plain], clause.tokens, strict=False):
            if before in ("i", "have", "he") or token[-1] in "éí":
                verb = look_up(token)
                if verb and verb.sense == "harmless" and token not in ("got", "had", "was"):
                    return True
    return False


def _is_flat(clauses: list[_Clause]) -> bool:
    words = [word for clause in clauses for word in clause.plain]
    return _NEGATIONS.isdisjoint(words) and not HEDGES.search(" ".join(words))


def _statements(text: str) -> list[_Clause]:
    """The clauses that aren't questions."""
    text = re.sub(r"¿[^?]*\??", ";", text)
    parts = ["", *_BREAK.split(text)]
    clauses = [
        _Clause(joint, tokens, fold("\n".join(tokens)).split("\n"))
        for joint, part in zip(parts[::2], parts[1::2], strict=True)
        if (tokens := _TOKEN.findall(part))
    ]
    if "?" not in text:
        return clauses
    return clauses[: next((n for n, each in enumerate(clauses) if each.plain[0] in _ASKING), -1)]


def _first_doubt(plain: list[str]) -> int:
    """Where a negation or a condition begins. Nothing after it is asserted."""
    for index, word in enumerate(plain):
        if word in _NEGATIONS or word in _CONDITIONS:
            around = " ".join(plain[max(0, index - 1) : index + 2])
            if not re.search(r"no longer|ya no|after \w+ing", around):
                return index
    return len(plain)


def _by_verb(clause: _Clause, asserted: int) -> Iterator[Claim]:
    for index, token in enumerate(clause.tokens[:asserted]):
        word = look_up(token)
        if word and word.sense != "harmless" and (kind := _kind(clause, index, word)):
            # A claim is judged by the words near it, which also bounds the work.
            yield Claim(kind, clause.tokens[max(0, index - 20) : index + 30], token, word)


def _kind(clause: _Clause, index: int, word: Word) -> Kind | None:
    near = clause.plain[max(0, index - 10) : index]
    before = " ".join(each for each in near if each not in _ADVERBS)
    token, after = clause.tokens[index], "".join(clause.plain[index + 1 : index + 2])
    emphatic = "now" in near or "ya" in near
    auxiliary = token == "did" and after not in _OBJECTS
    if auxiliary or after in ("no", "nothing", "none", "nada", "ningun", "ninguna"):
        return None
    if clause.plain[index] in _NOUNS and not before.endswith(("he", "hemos", "sido", "se ha")):
        return None
    # "Made of oak" describes a thing, and "pude confirmar que" reports a look-up.
    describes = after in ("of", "from", "in", "de") and re.search(r"\b(?:is|are|estan?)$", before)
    if word.sense == "vague" and (describes or (after == "que" and "base" in word.forms)):
        return None
    if word.forms & {"i", "we"} and _is_preterite(token, word, before, after, clause, emphatic):
        return "acted"
    for rule, pattern in _COMPILED:
        if rule.form in word.forms and pattern.search(before):
            general = clause.habitual and not emphatic
            same_as_present = rule.form == "past" and "base" in word.forms  # "We reset them."
            offer = rule.form == "it" and token.endswith("o") and before.endswith(("lo", "la"))
            doubtful = (general and (rule.particular or same_as_present)) or offer
            return None if doubtful or (rule.action and word.sense != "action") else rule.kind
    if near[-1:] == ["ya"] and clause.plain[0] == "veo" and "participle" in word.forms:
        return "is"
    return _fragment(clause, word, before, after)


def _is_preterite(
    token: str, word: Word, before: str, after: str, clause: _Clause, emphatic: bool
) -> bool:
    """Unaccented, "cancele" is also "please cancel"; "cancelamos" is also "we cancel"."""
    if "i" in word.forms and (token[-1] in "éí" or token in ("hice", "puse", "pospuse")):
        return True
    if "que" in before.split()[-3:] and not emphatic:
        return False
    led = emphatic or re.search(r"\b(?:te|les?|os)(?: l[oa]s?)?$|^l[oa]s?$|se l[oa]s?$", before)
    if "we" in word.forms:
        return not clause.habitual and bool(led or after in ("tu", "su"))
    return bool(led or after in ("tu", "tus")) and not before.endswith("se")


def _fragment(clause: _Clause, word: Word, before: str, after: str) -> Kind | None:
    """A clause with no subject or no "to be": "Moved it to Friday", "Reserva confirmada"."""
    if not word.forms & {"past", "participle"} or not _FINITE.isdisjoint(clause.plain[:40]):
        return None
    if word.sense == "unknown":
        acts = after in _OBJECTS or after in _PARTICLES or after[:1].isdecimal()
        return "acted" if not before and acts and "past" in word.forms else None
    if clause.inherited and (not before or (" " not in before and not after)):
        return clause.inherited
    if "base" in word.forms or clause.habitual:
        return None
    if not before and after in _OBJECTS | _PARTICLES - {"on", "in"} and "past" in word.forms:
        return "acted"
    if after and after not in _LINKS and not after[0].isdigit():
        return None
    if not before:  # "Done" alone says no more than "all set", which is read as a phrase.
        return None if word.sense == "vague" and not after else "happened"
    return "happened" if before.count(" ") < 3 and not _NOT_A_LABEL.search(before) else None


def _by_phrase(clause: _Clause, asserted: int) -> Iterator[Claim]:
    text, whole = " ".join(clause.plain[: min(asserted, 60)]), asserted == len(clause.plain)
    if DONE.search(text) and (whole or asserted > 2):
        yield Claim("done", clause.tokens[:60])
    elif (
        NOW.search(text)
        and (whole or "now" in text)
        and not OPEN.search(text)
        and "not" not in clause.plain
    ):
        yield Claim("now", clause.tokens[:60])
    elif DUE.search(text) and not clause.habitual and not OPEN.search(text):
        yield Claim("due", clause.tokens[:60])
