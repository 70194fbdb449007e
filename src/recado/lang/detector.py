"""A linear model over hashed features of each word and the word before it."""

import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise, repeat
from pathlib import Path
from typing import Self
from zlib import crc32

from recado.lang.tokens import Memo, plain

_ENTRY_SIZE = 6  # A file holds each feature's hash, and then each one's weight in thousandths.
_SCALE = 1000
_CUE = 0.3  # Log odds.
_ZEROS = repeat(0)
_START, _END = "^", "$"
_Class = Callable[[str], str]
BIAS = 0  # The feature that every text has.


class Detector:
    """`kind_of` names a word's class, so that what is learned of one verb holds for its like."""

    def __init__(self, weights: Mapping[int, int], kind_of: _Class, ending_of: _Class) -> None:
        self._weights = weights
        self._kind_of = kind_of
        self._ending_of = ending_of
        self._forms = Memo(self._forms_of)
        self._pair_weights = Memo(self._weigh, 50_000)
        self._is_cue = Memo(self._speaks_for_label)
        self._familiarity = Memo(self._familiarity_of)

    @classmethod
    def load(cls, path: Path, kind_of: _Class, ending_of: _Class) -> Self:
        data = path.read_bytes()
        count = len(data) // _ENTRY_SIZE
        values = struct.unpack(f"<{count}I{count}h", data)
        return cls(dict(zip(values[:count], values[count:], strict=True)), kind_of, ending_of)

    @staticmethod
    def save(path: Path, weights: Mapping[int, float]) -> None:
        features = sorted(weights)
        scaled = [round(weights[each] * _SCALE) for each in features]
        path.write_bytes(struct.pack(f"<{len(features)}I{len(features)}h", *features, *scaled))

    def score(self, tokens: Sequence[str]) -> float:
        """The log odds."""
        pairs = pairwise([_START, *tokens, _END])
        return (self._weights[BIAS] + sum(map(self._pair_weights.__getitem__, pairs))) / _SCALE

    def has_cue(self, tokens: Iterable[str]) -> bool:
        """Whether any word by itself speaks for the label. A text with none seldom has it."""
        return any(map(self._is_cue.__getitem__, tokens))

    def familiarity(self, tokens: Iterable[str]) -> int:
        """The words that it knows, less twice those that it doesn't."""
        return sum(map(self._familiarity.__getitem__, tokens))

    def knows(self, token: str) -> bool:
        return self.feature_of(token) in self._weights or bool(self._kind_of(plain(token)))

    def features(self, tokens: Sequence[str]) -> list[int]:
        pairs = pairwise([_START, *tokens, _END])
        return [BIAS, *(feature for pair in pairs for feature in self._features_of(*pair))]

    def feature_of(self, word: str) -> int:
        return self._forms[word][0]

    def _speaks_for_label(self, token: str) -> bool:
        return sum(map(self._weights.get, self._forms[token], _ZEROS)) > _CUE * _SCALE

    def _familiarity_of(self, token: str) -> int:
        if not token.replace("'", "").isalpha():
            return 0
        word, _, ending, _ = self._forms[token]
        is_known = word in self._weights or self._kind_of(plain(token))
        # Only its ending tells the Spanish "reservé" from the English "reserve".
        return 1 if is_known and (token[-2:].isascii() or ending in self._weights) else -2

    def _weigh(self, pair: tuple[str, str]) -> int:
        return sum(map(self._weights.get, self._features_of(*pair), _ZEROS))

    def _features_of(self, before: str, token: str) -> tuple[int, ...]:
        previous, _, _, previous_kind = self._forms[before]
        word, start, ending, kind = self._forms[token]
        after_word, after_kind = previous * 31 & 0xFFFFFFFF, previous_kind * 37 & 0xFFFFFFFF
        pairs = after_word ^ word, after_word ^ ending, after_word ^ kind, after_kind ^ word
        return word, start, ending, kind, *pairs

    def _forms_of(self, token: str) -> tuple[int, ...]:
        """The hashes of the word, its start, its ending and its class."""
        word = plain(token) if token.replace("'", "").isalpha() or not token[0].isalnum() else "0"
        ending = self._ending_of(token) if len(word) > 3 else word
        forms = word, f"{word[:5]}-", f"-{ending}", f"<{self._kind_of(word)}>"
        return tuple(map(crc32, map(str.encode, forms)))
