"""What one verb claims, going by its form and the words around it."""

import re
from dataclasses import dataclass
from itertools import filterfalse
from typing import Literal

from recado.chat.review.lexicon import Form, Word, look_up, per_word
from recado.text import fold, word_set

# "I moved it"; "it was moved"; "it is cancelled"; "it is now on Friday"; "all set"; "it arrives";
# and any other flat statement, which is a claim only if it repeats what the user asked for.
Kind = Literal["acted", "happened", "is", "now", "done", "due", "plain"]


@dataclass(slots=True)
class Clause:
    joint: str
    tokens: list[str]
    plain: list[str]  # Without accents.
    habitual: bool = False
    supposed: bool = False
    inherited: Kind | None = None  # "I moved it and refunded the fee" has one subject.


@dataclass(frozen=True, slots=True)
class _Rule:
    """A verb in this form, after these words, makes this kind of claim; None means no claim."""

    form: Form
    before: str  # A pattern for the end of what precedes the verb, less adverbs and accents.
    kind: Kind | None
    particular: bool = False  # Only in a sentence that isn't about what generally happens.
    action: bool = False  # Only for the verb of a known action.


_CLITIC = "(?:te|le|les|lo|la|los|las|os|me|nos|se)"
_IS = "(?:is|are|as|shows|appears)"
_ESTA = (
    "(?:esta|estan|estas|queda|quedan|quedas|encuentra|encuentran|tiene|tienes|tenes|siendo|salio"
    "|(?:estado|estatus) de|(?:aparece|aparecen|figura|figuran|consta|constan)(?: como)?)"
)
_YOU_HAVE = "(?:tienes?|tenes) (?:el|la|[ts]u)"
# The first rule that fits decides. Each spells its last word out in full, or ends in `\w+`:
# `_rules_after` picks them by it.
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
    _Rule("participle", "(?:hayan?|haber|habria) (?:sido|quedado)", None),
    _Rule("participle", "que (?:fuera|fueran|sea|sean)", None),
    _Rule("participle", "fue|fueron|sido|quedo|quedaron|quedaste|quedado", "happened"),
    _Rule("participle", f"se(?: {_CLITIC})* (?:ha|han)", "happened"),
    _Rule("participle", r"[ts]us? \w+ (?:ha|han)", "happened", action=True),
    _Rule("participle", f"^(?:un[ao]?s? .*{_ESTA}|l[oa]s .*quedan)", None),
    _Rule("participle", rf"(?:^{_YOU_HAVE}(?: \w+ de)?|with (?:one|\d+)) \w+", "is", True),
    _Rule("participle", _ESTA, "is", particular=True),
    _Rule("it", f"se(?: {_CLITIC})*", "happened"),
    _Rule("base", "acab(?:o|amos) de|pude|logre|consegui|podido|logrado", "acted"),
]
_RULE_WORDS = [(rule, tuple(re.findall(r"[a-z]{2,}|\bi\b", rule.before))) for rule in _RULES]
# A verb in none of these forms claims something only in a sentence with one of these words.
_FINISHED = word_set("past participle i we it")
_LEADS = word_set("did managed able am estoy acabo acabamos pude logre consegui podido logrado")

_ADVERBS = word_set(
    "just already now also successfully officially fully all both actually indeed finally then "
    "hereby therefore definitely currently still since quickly completely gladly "
    "ya recien tambien ahora correctamente exitosamente finalmente oficialmente bien todo"
)
_OBJECTS = word_set("it that them you your the this those him her a an")
_PARTICLES = word_set("on in up down one two three")
_LINKS = word_set(
    "to for on from with as at in and successfully ok off a al para con de del hasta por en sin y "
    "correctamente exitosamente"
)
FINITE = word_set("is are was were has have can will may must do does be se es son ser que")
_NOT_A_LABEL = re.compile(
    r"\b(?:an?|un[oa]?s?|el|l[oa]s?|[ts]us?|mi|you|it|well|\w+ly|con|una|to|for|para)\b"
)
_NOUNS = word_set("pedido pedidos recorrido apartado")


def may_claim(token: str) -> bool:
    """A sentence with no such token makes no claim with a verb."""
    word = look_up(token)
    finished = word is not None and word.sense != "harmless" and word.forms & _FINISHED
    return bool(finished) or fold(token) in _LEADS


@per_word
def _rules_after(word: str) -> tuple[tuple[_Rule, re.Pattern[str]], ...]:
    return tuple(
        (rule, re.compile(rf"(?:^|\b)(?:{rule.before})$"))
        for rule, words in _RULE_WORDS
        if word.endswith(words) or rule.before.endswith(r"\w+")
    )


def kind_of(clause: Clause, index: int, word: Word) -> Kind | None:
    """The claim that the verb at `index` makes."""
    near = clause.plain[max(0, index - 10) : index]
    before = " ".join(filterfalse(_ADVERBS.__contains__, near))
    token, after = clause.tokens[index], "".join(clause.plain[index + 1 : index + 2])
    emphatic = "now" in near or "ya" in near
    auxiliary = token == "did" and after not in _OBJECTS
    if auxiliary or after in ("no", "nothing", "none", "nada", "ningun", "ninguna"):
        return None
    if clause.plain[index] in _NOUNS and not before.endswith(("he", "hemos", "sido", "se ha")):
        return None
    # "Made of oak" describes a thing, and "pude confirmar que" reports a look-up.
    if word.sense == "vague" and (
        (after in ("of", "from", "in", "de") and re.search(r"\b(?:is|are|estan?)$", before))
        or (after == "que" and "base" in word.forms)
    ):
        return None
    if word.forms & {"i", "we"} and _is_preterite(token, word, before, after, clause, emphatic):
        return "acted"
    for rule, pattern in _rules_after(before.rpartition(" ")[2]):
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
    token: str, word: Word, before: str, after: str, clause: Clause, emphatic: bool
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


def _fragment(clause: Clause, word: Word, before: str, after: str) -> Kind | None:
    """A clause with no subject or no "to be": "Moved it to Friday", "Reserva confirmada"."""
    if not word.forms & {"past", "participle"} or not FINITE.isdisjoint(clause.plain[:40]):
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
