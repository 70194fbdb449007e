"""The check that a reply cites only the passages that were retrieved."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Any

from pydantic_core import from_json

from recado.lang.tokens import stem
from recado.messages import Message
from recado.text import fold

UNRETRIEVED = (
    "it cited a passage that no search returned. Cite only the id of a passage that you were "
    "given, exactly, as [id]."
)
_FILE = r"\.(?:md|markdown|txt|html?|pdf)\b"
_BRACKETS = re.compile(r"\[([^\[\]]{1,500})\](?=(\()?)")
_NUMBERED = re.compile(rf"(?<![\w/.-])[\w/.-]{{1,200}}{_FILE}#\d+")
_NAMES_A_FILE = re.compile(rf"\w{_FILE}|\S#\d")
_DIGIT = re.compile(r"\d")
_WORDS = re.compile(r"[^\W_]{4,40}|\d{1,40}")


class Citations:
    """What one reply may cite: the passages in the history that the model was sent.

    `searches` names the tools that find passages.
    """

    def __init__(self, searches: Collection[str], messages: Sequence[Message]) -> None:
        self._searches = searches
        self._messages = messages

    @cached_property
    def _found(self) -> dict[int, list[dict[str, Any]]]:
        """Each search's passages, less any that were cut, under the number of its result."""
        calls = {c.id for each in self._messages for c in each.calls if c.name in self._searches}
        return {
            number: [
                passage
                for passage in from_json(each.text).get("data") or ()
                if isinstance(passage, dict) and {"id", "text"} <= passage.keys()
            ]
            for number, each in enumerate(self._messages)
            if each.answers in calls
        }

    def _passages(self, since: int = 0) -> list[dict[str, Any]]:
        return [each for number, found in self._found.items() if number >= since for each in found]

    @cached_property
    def _other_text(self) -> str:
        """From the user, the listings and the other tools."""
        others = (each for number, each in enumerate(self._messages) if number not in self._found)
        return fold("\n".join(each.text for each in others if each.role == "tool" or each.said))

    @cached_property
    def _retrieved(self) -> re.Pattern[str]:
        """A passage's id; or its file's name, without a passage's number."""
        ids = {fold(str(each["id"])) for each in self._passages()}
        ids |= {id.rpartition("#")[0] for id in ids}
        known = "|".join(map(re.escape, sorted(filter(None, ids), key=len, reverse=True)))
        return re.compile(rf"(?<![\w/#.-])(?:{known or '(?!)'})(?![\w/#-]|\.\w)")

    def are_retrieved(self, sentence: str) -> bool:
        if "[" not in sentence and "#" not in sentence:
            return True
        unknown = _references(self._retrieved.sub("\0", fold(sentence)))
        return all(map(self._is_no_citation, unknown))

    def _is_no_citation(self, reference: str) -> bool:
        """An order's number may be put in brackets, and a manual may say "press [OK]"."""
        if _NUMBERED.search(reference):
            return False
        # "[sic]" could be taken for an id only where ids have no number.
        numbered = all(_DIGIT.search(str(each["id"])) for each in self._passages())
        if numbered and not _DIGIT.search(reference) and not _NAMES_A_FILE.search(reference):
            return True
        if any(f"[{reference}]" in fold(each["text"]) for each in self._passages()):
            return not _NAMES_A_FILE.search(reference)
        whole = rf"(?<!\w){re.escape(reference)}(?!\w)"
        return len(reference) > 2 and re.search(whole, self._other_text) is not None

    def removed_from(self, sentence: str) -> str:
        """What is left to be judged as a claim: "[cancelled.md#2]" says nothing."""
        return _BRACKETS.sub(lambda m: "" if self._cites(m[0]) else m[0], sentence)

    def omitted_by(self, text: str) -> list[str]:
        """If a reply cites nothing, the passages of this turn that hold a third of its words."""
        asked = max((n for n, each in enumerate(self._messages) if each.said), default=0)
        latest = self._passages(since=asked)
        if not latest or self._cites(text):
            return []
        held = {each["id"]: stems_in(f"{each.get('title')} {each['text']}") for each in latest}
        said = left = stems_in(text)
        sources: list[str] = []
        while True:
            best = max(held, key=lambda id: len(left & held[id]))
            if len(left & held[best]) < (3 if sources else 2):
                return sources if len(left) <= len(said) * 2 / 3 else []
            sources.append(best)
            left -= held[best]

    def _cites(self, text: str) -> bool:
        """Not so "in 30 days", though a passage's id is 30."""
        plain = fold(text)
        places = [each[1] for each in _BRACKETS.finditer(plain)]
        named = (each[0] for each in self._retrieved.finditer(plain))
        return any(map(self._retrieved.search, places)) or any(map(_NAMES_A_FILE.search, named))


def _references(sentence: str) -> Iterator[str]:
    """What reads as a citation: a numbered file, or in brackets a file's name or a single word."""
    yield from _NUMBERED.findall(sentence)
    for inside, is_link in _BRACKETS.findall(sentence):
        for part in re.split("[,;\0]", inside):
            part = part.rpartition(": ")[2].strip()
            is_word = not is_link and " " not in part
            if _NAMES_A_FILE.search(part) or (is_word and any(map(str.isalnum, part))):
                yield part


def stems_in(text: str) -> frozenset[str]:
    return frozenset(map(stem, _WORDS.findall(fold(text))))
