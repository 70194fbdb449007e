"""A message, with the words of the language that it is written in."""

from recado.lang import language_in
from recado.lang.tokens import MARKS, plain, tokens_in
from recado.user import User

_OPENING = 6  # The words within which an answer says yes.


class Utterance:
    def __init__(self, text: str, user: User) -> None:
        tokens = tokens_in(text)
        self.text = text
        self.lists = language_in(tokens, user).words
        self.tokens = list(map(plain, tokens))
        self.words = [token for token in self.tokens if token not in MARKS]

    def has(self, *lists: str) -> bool:
        return any(self.lists[name].occur_in(self.words) for name in lists)

    def starts(self, *lists: str) -> bool:
        return any(self.lists[name].start(self.words) for name in lists)

    def opens_with(self, *lists: str) -> bool:
        opening = self.words[:_OPENING]
        return not self.starts("no") and any(self.lists[name].occur_in(opening) for name in lists)

    @property
    def stems(self) -> set[str]:
        return self.lists.stems_of(self.words)

    @property
    def orders(self) -> set[str]:
        return self.lists.orders_in(self.words)

    @property
    def is_request(self) -> bool:
        """Whether it asks for something to be done, rather than told."""
        return not self.starts("looking_back") and (bool(self.orders) or self.has("wishes"))
