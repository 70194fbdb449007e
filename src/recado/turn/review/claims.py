"""Finds what a sentence claims was done, in Spanish or English, by its grammar.

Questions, negations, conditions, offers and general rules claim nothing. Whether a claim is true
is for `evidence.py`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from recado.text import fold, word_set
from recado.turn.review.idioms import DONE, DUE, NOW, OPEN, respell
from recado.turn.review.lexicon import Word, look_up

# "I moved it"; "it was moved"; "it is cancelled"; "it is now on Friday"; "all set"; "it arrives".
Kind = Literal["acted", "happened", "is", "now", "done", "due"]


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
    "cuando mientras aunque salvo apenas dices decis dijiste dijo mencionaste mencionas crees"
)
_MODALS = word_set("can could will would shall should may might must to need needs want like")
_HABITS = word_set(
    "within usually normally typically generally always only automatically every each any per "
    "immediately instantly siempre normalmente generalmente solo automaticamente cada cualquier "
    "tras plazo suele suelen"
)
_ADVERBS = word_set(
    "just already now also successfully officially fully all both actually indeed finally then "
    "therefore definitely currently still since quickly completely gladly "
    "ya recien tambien ahora correctamente exitosamente finalmente oficialmente bien todo"
)
_CLITICS = word_set("te le les lo la los las os me nos se")
_DEFINITE = word_set("your the it that this these those they you both everything its their")
_INDEFINITE = word_set("a an un una unos unas")
_ARTICLES = _DEFINITE | _INDEFINITE | word_set("el la los las tu tus su sus mi my our")
_OBJECTS = word_set("it that them you your the this those him her a an")
_LINKS = word_set(
    "to for on from with as at in and successfully ok off a al para con de del hasta por en y "
    "correctamente exitosamente"
)
_FINITE = word_set(
    "is are was were has have can will may must do does se es son puede pueden tiene tienen"
)
_ASKING = word_set(
    "do does did is are was were has have had can could will would shall should may want need "
    "what which who when where why how anything any"
)
_STATES = word_set(
    "esta estan estas queda quedan quedas encuentra encuentran aparece aparecen figura figuran "
    "tienes tenes tiene"
)
_EVENTS = word_set("fue fueron sido quedo quedaron quedaste quedado")

_BREAK = re.compile(
    r"(,(?!\d)|:(?!\d)|[;()—–!¡|\u2600-\u27bf\U0001f300-\U0001faff]| - "
    r"|\b(?:and|but|so|because|y|pero|as[ií] que|porque|por eso)\b)"
)
_TOKEN = re.compile(r"[^\W_]+(?:[-.,:][0-9][^\W_]*)*")


def find_claims(sentence: str) -> Iterator[Claim]:
    clauses = _statements(respell(sentence.lower().replace("’", "'").replace("*", "")))
    everything = {token for _, _, plain in clauses for token in plain}
    habitual = bool(everything & (_HABITS | _CONDITIONS))
    previous: Kind | None = None
    supposed = False
    for joint, tokens, plain in clauses:
        # "If it was moved and refunded", "I can't move and refund": a doubt carries across "and".
        supposed = supposed and joint in ("and", "y") and plain[0] not in ("i", "we", "ya")
        doubt = 0 if supposed else _first_doubt(plain)
        supposed = supposed or any(token in _CONDITIONS for token in plain)
        inherited = previous if joint in ("and", "y", ",") else None
        claims = list(_in_clause(tokens, plain, doubt, inherited, habitual=habitual))
        previous = claims[-1].kind if claims and claims[-1].word else None
        yield from claims


def _statements(text: str) -> list[tuple[str, list[str], list[str]]]:
    """The clauses that aren't questions: each one's joint, its words, and those unaccented."""
    text = re.sub(r"¿[^?]*\??", ";", text)
    parts = ["", *_BREAK.split(text)]
    clauses = [
        (joint, tokens, fold(" ".join(tokens)).split(" "))
        for joint, part in zip(parts[::2], parts[1::2], strict=True)
        if (tokens := _TOKEN.findall(part))
    ]
    if "?" not in text:
        return clauses
    return clauses[: next((n for n, c in enumerate(clauses) if c[2][0] in _ASKING), -1)]


def _first_doubt(plain: list[str]) -> int:
    """Where a negation or a condition begins. Nothing after it is asserted."""
    for index, token in enumerate(plain):
        gone = plain[index : index + 2] == ["no", "longer"] or plain[index - 1 : index + 1] == [
            "ya",
            "no",
        ]
        if (token in _NEGATIONS and not gone) or token in _CONDITIONS:
            return index
    return len(plain)


def _in_clause(
    tokens: list[str], plain: list[str], doubt: int, inherited: Kind | None, *, habitual: bool
) -> Iterator[Claim]:
    found = False
    for index, token in enumerate(tokens[:doubt]):
        word = look_up(token)
        if word is None or word.sense == "harmless":
            continue
        before = [each for each in plain[max(0, index - 10) : index] if each not in _ADVERBS]
        kind = (
            _english(word, before, plain, habitual=habitual)
            or _spanish(word, token, before, plain, index, habitual=habitual)
            or _fragment(word, before, plain, index, inherited, habitual=habitual)
        )
        if kind:
            found = True
            yield Claim(kind, tokens, token, word)
    if found:
        return
    asserted = " ".join(plain[:doubt])
    if DONE.search(asserted) and (doubt == len(plain) or doubt > 2):
        yield Claim("done", tokens)
    elif NOW.search(asserted) and not OPEN.search(asserted) and "not" not in plain:
        yield Claim("now", tokens)
    elif DUE.search(asserted) and not habitual and not OPEN.search(asserted):
        yield Claim("due", tokens)


def _english(word: Word, before: list[str], plain: list[str], *, habitual: bool) -> Kind | None:
    """`before` holds the clause's earlier words, less adverbs."""
    finished = bool(word.forms & {"past", "participle"})
    match before:
        case [*_, "i" | "we"] if "past" in word.forms:
            return None if "base" in word.forms and habitual else "acted"
        case [*_, "i" | "we", "have"] | ["have"] if finished:
            return "acted"
        case (
            [*_, "i" | "we", "did"]
            | [*_, "managed", "to"]
            | [*_, "was" | "were" | "been", "able", "to"]
        ):
            return "acted" if "base" in word.forms and word.sense == "action" else None
        case [*_, "i", "am"] if "gerund" in word.forms and word.sense == "action":
            return "acted"
        case [_, *_, "that" | "which" | "who", "have" | "are" | "were"] | [
            _,
            *_,
            "that" | "which",
            "have" | "has",
            "been",
        ]:
            return None  # "Orders that have been shipped..."
        case [*_, modal, "have", "been"] if modal in _MODALS:
            return None
        case [*_, "been" | "was" | "were" | "got"] if "participle" in word.forms:
            return "happened"
        case [*_, "is" | "are", "being"] if "participle" in word.forms and not habitual:
            return "is"
        case [*subject, "is" | "are" | "as" | "shows" | "appears"] if (
            "participle" in word.forms and subject
        ):
            particular = subject[0] in _DEFINITE or any(c.isdigit() for c in subject[-1])
            singular = before[-1] == "is" and subject[0] not in _INDEFINITE
            return "is" if "now" in plain or ((particular or singular) and not habitual) else None
        case [*_, "i" | "we", "have", "you"] if "participle" in word.forms:
            return "is"
    return None


def _spanish(
    word: Word, token: str, before: list[str], plain: list[str], index: int, *, habitual: bool
) -> Kind | None:
    last, after = before[-1] if before else "", plain[index + 1 : index + 2]
    led = last in _CLITICS or plain[index - 1 : index] in (["ya"], ["recien"])
    if "participle" in word.forms and token.rstrip("s")[-1] in "oa":
        if last in ("he", "hemos"):
            return "acted"
        if last in _EVENTS or (last in ("ha", "han") and "se" in before):
            return (
                None
                if before[-2:-1] in (["haya"], ["hayan"], ["haber"], ["habria"])
                else "happened"
            )
        if last in _STATES or before[-2:] in (
            ["aparece", "como"],
            ["figura", "como"],
            ["esta", "siendo"],
        ):
            general = before[0] in _INDEFINITE or habitual
            return "is" if "ya" in plain or not general else None
    if "i" in word.forms:
        # Without its accent, "cancele" is also "that I cancel" and "please cancel".
        marked = token[-1] in "éí" or token in ("hice", "puse", "pospuse", "repuse")
        bare = "que" not in before[-3:] and last != "se" and (led or after in (["tu"], ["tus"]))
        if (
            marked
            or (bare and token[-1] in "ei" and last not in ("la", "los", "las", "el"))
            or (bare and before[-2:-1] in (["te"], ["se"], []))
        ):
            return "acted"
    if "we" in word.forms and not habitual and (led or after in (["tu"], ["su"])):
        return "acted" if "ya" in plain or "que" not in before else None
    if "it" in word.forms and "se" in before[-3:] and last in _CLITICS:
        # Without its accent, "se lo dejo" is an offer.
        return None if token.endswith("o") and last in ("lo", "la", "los", "las") else "happened"
    if "base" in word.forms and (
        before[-2:] in (["acabo", "de"], ["acabamos", "de"])
        or last in ("pude", "logre", "consegui", "podido", "logrado")
    ):
        return None if word.sense == "vague" and after == ["que"] else "acted"
    if "gerund" in word.forms and last == "estoy" and word.sense == "action":
        return "acted"
    return None


def _fragment(
    word: Word,
    before: list[str],
    plain: list[str],
    index: int,
    inherited: Kind | None,
    *,
    habitual: bool,
) -> Kind | None:
    """A clause with no subject or no verb "to be": "Moved it to Friday", "Reserva confirmada"."""
    if (
        not word.forms & {"past", "participle"}
        or word.sense == "unknown"
        or _FINITE.intersection(plain)
    ):
        return None
    after = plain[index + 1] if index + 1 < len(plain) else ""
    if not before and inherited:
        return inherited
    if "base" in word.forms or habitual:
        return None
    if not before and after in _OBJECTS and "past" in word.forms:
        return "acted"
    if after and after not in _LINKS and not after[0].isdigit():
        return None
    if not before:
        # "Pedido 1042" opens a line of a list, and "Done" alone is no more than "all set".
        noun = plain[index].rstrip("s") in ("pedido", "recorrido", "apartado", "agregado")
        return None if noun or (word.sense == "vague" and not after) else "happened"
    return (
        "happened"
        if len(before) <= 3
        and not _ARTICLES.intersection(before)
        and before[-1] not in _MODALS | _LINKS | {"be", "ser"}
        else None
    )
