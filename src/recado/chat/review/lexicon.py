"""Looks words up in `words.toml`, whose verbs are conjugated here."""

import re
import tomllib
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, TypeVar

from recado.text import fold, word_set

T = TypeVar("T")
WORDS = re.compile(r"[^\W\d_]{2,}")
_NOT_PRETERITES = tuple(word_set("aré eré iré dré bré rré qué aquí josé puré café bebé allí"))
_FILLERS = word_set(
    "the a an of to for and or in on at it is your you with from that my me de la el los las un "
    "una en para por con al del y o tu su mi que se te le lo"
)

# "past" is English; "i", "we" and "it" are the persons of the Spanish preterite.
Form = Literal["base", "past", "participle", "gerund", "i", "we", "it", "present", "noun"]
Sense = Literal["action", "vague", "harmless", "unknown"]


@dataclass(frozen=True, slots=True, eq=False)
class Word:
    forms: frozenset[Form]
    actions: frozenset[str]  # Empty for a verb that is vague, harmless or unknown.
    sense: Sense


@dataclass(frozen=True, slots=True)
class Lexicon:
    words: dict[str, Word]
    things: dict[str, str]  # From each word for a thing to its one name.
    thing_names: frozenset[str]
    kin: dict[str, set[str]]


class _Memo(dict[str, T]):
    def __init__(self, function: Callable[[str], T]) -> None:
        self._function = function

    def __missing__(self, word: str) -> T:
        value = self._function(word)
        if len(word) <= 40:
            if len(self) >= 20_000:
                self.clear()
            self[word] = value
        return value


def per_word(function: Callable[[str], T]) -> Callable[[str], T]:
    """A cache that is bounded in bytes: `lru_cache` would keep a "word" of any length."""
    return _Memo(function).__getitem__


fold_word = per_word(fold)


@cache
def lexicon() -> Lexicon:
    data = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
    words: dict[str, Word] = {}

    @cache  # Thousands of spellings share a few hundred values.
    def merged(old: Word | None, form: Form, action: str, sense: Sense) -> Word:
        old = old or Word(frozenset(), frozenset(), sense)  # A word keeps its first sense.
        return Word(old.forms | {form}, old.actions.union(action.split()), old.sense)

    def add(sense: Sense, action: str, en: str, es: str, nouns: str = "") -> None:
        forms = [pair for verb in en.split() for pair in _english(*verb.split("/"))]
        forms += [pair for verb in es.split() for pair in _spanish(*verb.split("/"))]
        for text, form in [*forms, *((noun, "noun") for noun in nouns.split())]:
            plain = fold(text)
            words[plain] = merged(words.get(plain), form, action, sense)

    add("harmless", "", **data["harmless"])
    for action, lists in data["actions"].items():
        add("action", action, *lists.split("|"))
    add("vague", "", **data["vague"])
    groups = [fold(group).split(",") for group in data["things"]["groups"].split()]
    things = {name + s: group[0] for group in groups for name in group for s in ("", "s", "es")}
    kin = {action: set(others.split()) for action, others in data["kin"].items()}
    return Lexicon(words, things, frozenset(things.values()), kin)


@per_word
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


def lowered(text: str) -> str:
    """With each accent joined to its letter, since a loose one would cut the word in two."""
    return unicodedata.normalize("NFC", text.lower())


def actions_of(tokens: Iterable[str]) -> frozenset[str]:
    return frozenset(each for token in tokens if (word := look_up(token)) for each in word.actions)


def stems_of(tokens: Iterable[str]) -> frozenset[str]:
    return frozenset(map(stem, set(tokens) - _FILLERS))


@per_word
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
