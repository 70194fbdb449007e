"""The records in what was read, and which of them a sentence names."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from recado.guards.claims.evidence import Read
from recado.guards.claims.facts import Facts
from recado.lang import Language
from recado.lang.tokens import MARKS, stem, words_in

ID_KEY = re.compile(r"(?:^|_)(?:id|pk|ref|reference|code)$|Id$|(?<!phone_)number$")
_SHORTEST_NAME = 3
Id = tuple[str, ...]  # Its words, so that "#W-12" and "w 12" are one.


@dataclass(frozen=True, slots=True)
class Record:
    id: Id | None
    facts: Facts


class Records:
    def __init__(
        self, reads: Iterable[Read], labels: Mapping[str, str], languages: Sequence[Language]
    ) -> None:
        self.all: list[Record] = []
        naming = {key for each in languages for key in each.words["name_fields"].first_words}
        names = {id_of(id): _stems(label) for id, label in labels.items()}
        for read in reads:
            for data in _rows(read.data):
                id = _own_id(data) or _own_id(read.arguments)
                self.all.append(Record(id, Facts({read.tool.partition("_")[2]: data}, languages)))
                if id and id not in names:
                    fields = data if isinstance(data, dict) else {}
                    names[id] = _stems(" ".join(str(fields[key]) for key in naming & {*fields}))
        self._ids = set(names)
        counts = Counter(word for words in names.values() for word in words)
        self._by_name = {
            word: id
            for id, own in names.items()
            for word in own
            if counts[word] == 1 and not any(word in _general_stems(each) for each in languages)
        }

    def with_id_in(self, words: Sequence[str]) -> set[Id]:
        """A number of one or two digits could be anything, so it names nothing."""
        return {id for id in self._ids if len("".join(id)) > 1 + id[0].isdigit() and has(words, id)}

    def with_name_in(self, words: Sequence[str]) -> set[Id]:
        return set(filter(None, map(self._by_name.get, map(stem, words))))


def id_of(value: Any) -> Id:
    return tuple(word for word in words_in(str(value)) if word not in MARKS) or ("",)


def has(words: Sequence[str], id: Id) -> bool:
    if id[-1] not in words:
        return "".join(id) in words
    return f" {' '.join(id)} " in f" {' '.join(words)} "


@cache
def _general_stems(language: Language) -> frozenset[str]:
    return language.words.common_stems.union(map(stem, language.words.things))


def _stems(name: str) -> set[str]:
    return {stem(word) for word in words_in(name) if len(word) >= _SHORTEST_NAME and word.isalpha()}


def _own_id(data: Any) -> Id | None:
    fields = data if isinstance(data, dict) else {}
    ids = [fields["id"]] if "id" in fields else [v for k, v in fields.items() if ID_KEY.search(k)]
    return next((id_of(each) for each in ids if type(each) in (str, int)), None)


def _rows(data: Any) -> Iterator[Any]:
    """A result is one record, a list of them, or such lists under keys."""
    if isinstance(data, list):
        yield from data
    elif isinstance(data, dict):
        lists = {
            key: value
            for key, value in data.items()
            if isinstance(value, list) and value and all(map(_own_id, value))
        }
        if _own_id(data) and not any("status" in row for rows in lists.values() for row in rows):
            lists = {}
        yield {key: value for key, value in data.items() if key not in lists}
        yield from ({**row, "": key} for key, rows in lists.items() for row in rows)
    else:
        yield data
