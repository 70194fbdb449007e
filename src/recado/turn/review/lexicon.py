"""Looks words up in `words.toml`, whose verbs are conjugated here."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal

from recado.text import fold, word_set

WORDS = re.compile(r"[^\W\d_]{2,}")
_FILLERS = word_set(
    "the a an of to for and or in on at it is your you with from that my me de la el los las un "
    "una en para por con al del y o tu su mi que se te le lo"
)

# "past" is English; "i", "we" and "it" are the persons of the Spanish preterite.
Form = Literal["base", "past", "participle", "gerund", "i", "we", "it", "present", "noun"]


@dataclass(frozen=True, slots=True)
class Word:
    forms: frozenset[Form]
    actions: frozenset[str]  # Empty for a verb that is vague, harmless or unknown.
    sense: Literal["action", "vague", "harmless", "unknown"]


@dataclass(frozen=True, slots=True)
class Lexicon:
    words: dict[str, Word]
    things: dict[str, str]  # From each word for a thing to its one name.
    thing_names: frozenset[str]
    kin: dict[str, set[str]]


@cache
def lexicon() -> Lexicon:
    data = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
    words: dict[str, Word] = {}

    def add(english: str, spanish: str, nouns: str, word: Word) -> None:
        forms = [pair for verb in english.split() for pair in _english(*verb.split("/"))]
        forms += [pair for verb in spanish.split() for pair in _spanish(*verb.split("/"))]
        for text, form in [*forms, *((noun, "noun") for noun in nouns.split())]:
            old = words.get(fold(text), word)
            words[fold(text)] = Word(old.forms | {form}, old.actions | word.actions, old.sense)

    # A word keeps the first sense that it is given.
    add(
        data["harmless"]["en"],
        data["harmless"]["es"],
        "",
        Word(frozenset(), frozenset(), "harmless"),
    )
    for action, lists in data["actions"].items():
        english, spanish, nouns = lists.split("|")
        add(english, spanish, nouns, Word(frozenset(), frozenset([action]), "action"))
    add(data["vague"]["en"], data["vague"]["es"], "", Word(frozenset(), frozenset(), "vague"))
    groups = [fold(group).split(",") for group in data["things"]["groups"].split()]
    things = {name + s: group[0] for group in groups for name in group for s in ("", "s", "es")}
    return Lexicon(
        words,
        things,
        frozenset(things.values()),
        {k: set(v.split()) for k, v in data["kin"].items()},
    )


@lru_cache(maxsize=20_000)
def look_up(token: str) -> Word | None:
    """A verb that isn't listed is known by its ending. `token` still has its accents."""
    plain = fold(token)
    if word := lexicon().words.get(plain):
        return word
    forms: list[Form] = []
    if len(plain) > 4 and plain.endswith("ed") and not plain.endswith(("eed", "usted")):
        forms = ["past", "participle"]
    elif len(plain) > 5 and plain.rstrip("s").endswith(("ado", "ada", "ido", "ida")):
        forms = ["participle"]
    elif len(plain) > 3 and token.endswith(("é", "í")) and not token.endswith(_NOT_PRETERITES):
        forms = ["i"]
    elif len(plain) > 4 and token.endswith("ó"):
        forms = ["it"]
    return Word(frozenset(forms), frozenset(), "unknown") if forms else None


_NOT_PRETERITES = (
    "aré",
    "eré",
    "iré",
    "dré",
    "bré",
    "rré",
    "qué",
    "aquí",
    "josé",
    "puré",
    "café",
    "bebé",
    "allí",
)


def actions_of(tokens: Iterable[str]) -> frozenset[str]:
    return frozenset(each for token in tokens if (word := look_up(token)) for each in word.actions)


def stems_of(tokens: Iterable[str]) -> frozenset[str]:
    return frozenset(stem(token) for token in tokens if token not in _FILLERS)


@lru_cache(maxsize=20_000)
def stem(token: str) -> str:
    """Enough of a word to match its other forms, and often its twin in the other language."""
    plain = fold(token)
    if thing := lexicon().things.get(plain):
        return thing
    for ending in ("ados", "adas", "ado", "ada", "ido", "ida", "ing", "ed", "ar", "er", "es", "s"):
        if plain.endswith(ending) and len(plain) - len(ending) >= 3:
            plain = plain.removesuffix(ending)
            break
    return plain.rstrip("aeio")[:6] or plain


def _english(base: str, past: str = "", participle: str = "") -> Iterator[tuple[str, Form]]:
    root = base.removesuffix("e")
    roots = (
        [base[:-1] + "i"]
        if base[-1] == "y" and base[-2] not in "aeiou"
        else [root, root + root[-1]]
    )
    yield from ((base, "base"), (base + "s", "present"))
    yield from ((each + "ing", "gerund") for each in (root, root + root[-1]))
    for each in [past] if past else [each + "ed" for each in roots]:
        yield from ((each, "past"), (participle or each, "participle"))


def _spanish(
    base: str, i: str = "", it: str = "", participle: str = ""
) -> Iterator[tuple[str, Form]]:
    base = base.removesuffix("se")
    root, first = base[:-2], base.endswith("ar")
    soft = root[:-1] + {"c": "qu", "g": "gu", "z": "c"}.get(root[-1:], root[-1:])
    third = it or root + ("ó" if first else "ió")
    yield from (
        (base + clitic, "base")
        for clitic in ("", "lo", "la", "los", "las", "te", "le", "telo", "tela")
    )
    yield i or (soft + "é" if first else root + "í"), "i"
    yield (i[:-1] + "imos" if i else root + ("amos" if first else "imos")), "we"
    yield from (
        (third, "it"),
        (third[:-1] + "aron" if first else third[:-1].rstrip("i") + "ieron", "it"),
    )
    if root.endswith(("ed", "et", "eg", "fer", "vert")) and base.endswith("ir"):  # pidió, eligió
        changed = "i".join(root.rsplit("e", 1))
        yield from ((changed + "ió", "it"), (changed + "ieron", "it"))
    yield root + ("ando" if first else "iendo"), "gerund"
    yield from ((root + ending, "present") for ending in (("a", "á") if first else ("e",)))
    done = (participle or root + ("ado" if first else "ido"))[:-1]
    yield from ((done + ending, "participle") for ending in ("o", "a", "os", "as"))
