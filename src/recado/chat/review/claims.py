"""Finds what a sentence claims was done, in Spanish or English, by its grammar.

Questions, negations, conditions, offers and general rules claim nothing. Whether a claim is true
is for `evidence.py`.
"""

import re
from dataclasses import dataclass
from itertools import chain, compress, takewhile

from recado.chat.review import idioms
from recado.chat.review.lexicon import WORDS, Word, fold_word, look_up, lowered, per_word
from recado.chat.review.verbs import FINITE, Clause, Kind, kind_of, may_claim
from recado.text import fold, word_set


@dataclass(frozen=True, slots=True)
class Claim:
    kind: Kind
    clause: list[str]
    verb: str = ""
    word: Word | None = None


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
_ASKING = word_set(
    "do does did is are was were has have had can could will would shall should may want need "
    "what which who when where why how anything any"
)
_SO = ("so", "así que", "asi que")
_OFFERS = word_set("can could would will puedo podria podemos")
_DOUBTS = _NEGATIONS | _CONDITIONS
_GENERAL = _HABITS | _CONDITIONS
# What may follow "you are in" and leave it a claim.
_STATE_ENDS = _DOUBTS | {""} | word_set("with and but so because y pero asi porque por")
_BREAK = re.compile(
    r"(,(?!\d)|:(?!\d)|[;()—–!¡|\u2600-\u27bf\U0001f300-\U0001faff]| - "
    r"|\b(?:and|but|so|because|y|pero|as[ií] que|porque|por eso)\b)"
)
_TOKEN = re.compile(r"[^\W_]+(?:[-.,:][0-9][^\W_]*)*")


def find_claims(sentence: str, *, plain: bool = False, due: bool = False) -> list[Claim]:
    """Claims of these two kinds have no telling word, so they are found only on request."""
    text = idioms.respell(lowered(sentence).replace("’", "'").replace("*", ""))
    cues = _cues(text)
    if not (cues or plain or due):
        return []
    clauses = _statements(text)
    # What follows "so" is a consequence: it doesn't hedge what came before.
    main = list(takewhile(lambda each: each.joint not in _SO, clauses))
    habitual = not _GENERAL.isdisjoint(chain.from_iterable([each.plain for each in main]))
    habitual = habitual or ("?" in sentence and " or " in sentence)
    claims = _by_clause(clauses, cues, habitual=habitual) if cues or due else []
    claims = [each for each in claims if due or each.kind != "due"]
    plain = plain and not habitual and "?" not in sentence
    if (plain or "state" in cues) and _reports_a_look(clauses):
        # "Listo, ya lo encontré" says that the looking is done.
        return [each for each in claims if each.kind != "done"]
    if plain:
        first = list(takewhile(lambda each: each.joint not in ("and", "y"), main))
        if part := next(filter(_is_flat, (clauses, main, first)), None):
            claims.append(Claim("plain", [token for each in part for token in each.tokens][:60]))
    return claims


def _cues(text: str) -> set[str]:
    """Whether it could claim with a "verb", or with a phrase for a "state". Most text can't."""
    cues = set(chain.from_iterable(map(_cues_in, text.split())))
    bare = not _STATE_ENDS.isdisjoint(map(fold_word, idioms.BARE_STATE.findall(text)))
    return cues | {"state"} if bare else cues


@per_word
def _cues_in(word: str) -> tuple[str, ...]:
    tokens = _TOKEN.findall(word)
    verb = any(map(may_claim, tokens))
    state = not idioms.STATE_WORDS.isdisjoint(WORDS.findall(fold(" ".join(tokens))))
    return tuple(compress(("verb", "state"), (verb, state)))


def _by_clause(clauses: list[Clause], cues: set[str], *, habitual: bool) -> list[Claim]:
    before, claims, found = None, list[Claim](), list[Claim]()
    for clause in clauses:
        clause.habitual = habitual
        clause.supposed = bool(before and _continues_a_doubt(before, clause, claimed=bool(claims)))
        if claims and claims[-1].word and clause.joint in ("and", "y", ","):
            clause.inherited = claims[-1].kind
        asserted = 0 if clause.supposed else _first_doubt(clause.plain)
        claims = _by_verb(clause, asserted) if "verb" in cues else []
        claims = claims or _by_phrase(clause, asserted, states="state" in cues)
        found += claims
        before = clause
    return found


def _continues_a_doubt(before: Clause, clause: Clause, *, claimed: bool) -> bool:
    """As in "if it was moved and refunded", or "I can move it, so you're all set"."""
    if clause.joint in _SO:
        return not _OFFERS.isdisjoint(before.plain)
    if clause.joint not in ("and", "y") or clause.plain[0] in ("i", "we", "ya"):
        return False
    general = "are" in before.plain and not claimed and FINITE.isdisjoint(clause.plain)
    return general or before.supposed or not _CONDITIONS.isdisjoint(before.plain)


def _reports_a_look(clauses: list[Clause]) -> bool:
    for clause in clauses:
        for before, token in zip(["", *clause.plain], clause.tokens, strict=False):
            if before in ("i", "have", "he") or token[-1] in "éí":
                verb = look_up(token)
                if verb and verb.sense == "harmless" and token not in ("got", "had", "was"):
                    return True
    return False


def _is_flat(clauses: list[Clause]) -> bool:
    words = [word for clause in clauses for word in clause.plain]
    return _NEGATIONS.isdisjoint(words) and not idioms.is_hedged(words)


def _statements(text: str) -> list[Clause]:
    """The clauses that aren't questions."""
    if "¿" in text:
        text = re.sub(r"¿[^?]*\??", ";", text)
    parts = ["", *_BREAK.split(text)]
    clauses = [
        Clause(joint, tokens, tokens if part.isascii() else list(map(fold_word, tokens)))
        for joint, part in zip(parts[::2], parts[1::2], strict=True)
        if (tokens := _TOKEN.findall(part))
    ]
    if "?" not in text:
        return clauses
    return clauses[: next((n for n, each in enumerate(clauses) if each.plain[0] in _ASKING), -1)]


def _first_doubt(plain: list[str]) -> int:
    """Where a negation or a condition begins. Nothing after it is asserted."""
    for index, word in enumerate(plain):
        if word in _DOUBTS:
            around = " ".join(plain[max(0, index - 1) : index + 2])
            if not re.search(r"no longer|ya no|after \w+ing", around):
                return index
    return len(plain)


def _by_verb(clause: Clause, asserted: int) -> list[Claim]:
    tokens = clause.tokens
    return [
        # A claim is judged by the words near it, which also bounds the work.
        Claim(kind, tokens[max(0, index - 20) : index + 30], tokens[index], word)
        for index, word in enumerate(map(look_up, tokens[:asserted]))
        if word and word.sense != "harmless" and (kind := kind_of(clause, index, word))
    ]


def _by_phrase(clause: Clause, asserted: int, *, states: bool) -> list[Claim]:
    text, whole = " ".join(clause.plain[: min(asserted, 60)]), asserted == len(clause.plain)
    if states and idioms.DONE.search(text) and (whole or asserted > 2):
        return [Claim("done", clause.tokens[:60])]
    now = states and idioms.NOW.search(text) and (whole or "now" in text)
    now = now and "not" not in clause.plain
    if (now or (not clause.habitual and idioms.DUE.search(text))) and not idioms.OPEN.search(text):
        return [Claim("now" if now else "due", clause.tokens[:60])]
    return []
