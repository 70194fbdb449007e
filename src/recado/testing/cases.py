"""What a case file holds. Every mistake in one is reported with its line, before anything runs."""

import difflib
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    model_validator,
)

from recado.errors import ConfigError
from recado.proposals import State
from recado.testing.documents import Document, Place
from recado.testing.patterns import is_pattern, require_valid
from recado.text import clean
from recado.user import User

MAX_MISTAKES = 20


def _valid(value: Any) -> Any:
    require_valid(value)
    return value


def _text(value: Any) -> Any:
    value = str(value).lower() if isinstance(value, int | Decimal) else value
    return clean(value) if isinstance(value, str) else value


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [] if value is None else [value]


def _phrase(value: Any) -> Any:
    if not is_pattern(value) and not (isinstance(_text(value), str) and str(value).strip()):
        raise ValueError("should be text, {regex: ...} or {any_of: [...]}. Try it in quotes")
    return _valid(value)


def _yes_or_no(value: Any) -> Any:
    answers = {"yes": True, "true": True, "no": False, "false": False}
    return answers.get(value.lower(), value) if isinstance(value, str) else value


def _given(value: Any) -> Any:
    if value is None:
        raise ValueError("is empty. Name one, or leave the key out")
    return value


def _decision(value: Any) -> Any:
    value = _yes_or_no(value)
    if value not in (True, None) and not isinstance(value, str):
        raise ValueError("should be true, or the name of a tool")
    return value


Text = Annotated[str, Field(pattern=r"\S"), BeforeValidator(_text), AfterValidator(_valid)]
Name = Annotated[Text | None, BeforeValidator(_given)]
Value = Annotated[Any, AfterValidator(_valid)]
Values = Annotated[dict[str, Value], BeforeValidator(lambda value: {} if value is None else value)]
Texts = Annotated[list[Text], BeforeValidator(_listed)]
Phrases = Annotated[list[Annotated[Any, AfterValidator(_phrase)]], BeforeValidator(_listed)]
Decision = Annotated[bool | str | None, PlainValidator(_decision)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Expected(_Strict):
    """A call. Without `status`, it has to get through the gate."""

    tool: Text
    arguments: Values = {}
    status: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, value: Any) -> Any:
        if isinstance(value, dict) and len(value) == 1 and "tool" not in value:
            [(tool, arguments)] = value.items()
            return {"tool": tool, "arguments": arguments}
        return {"tool": value} if isinstance(value, str) else value


class Turn(_Strict):
    """What someone does, and what should come of it. A decision may name its proposal's tool."""

    say: Text | None = None
    approve: Decision = None
    reject: Decision = None
    user: Name = None
    context: Value = None

    calls: Annotated[list[Expected], BeforeValidator(_listed)] = []
    never_calls: Texts = []
    asks: Annotated[Literal[True, False, "maybe"] | None, BeforeValidator(_yes_or_no)] = None
    says: Phrases = []
    never_says: Phrases = []
    outcome: State | None = None
    stops: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, value: Any) -> Any:
        return {value: True} if value in ("approve", "reject") else value

    @model_validator(mode="after")
    def _one_action(self) -> Self:
        if sum(map(bool, (self.say, self.approve, self.reject))) != 1:
            raise ValueError("a turn has exactly one of say, approve and reject")
        return self


class Case(_Strict):
    name: Text
    user: Name = None
    tags: Texts = []
    given: Values = {}
    turns: list[Turn] = Field(min_length=1)
    changes: Values = {}


class _Person(_Strict):
    id: Text | None = None
    tenant: Annotated[str, BeforeValidator(_text)] = ""
    scopes: Texts = []
    locale: str = "en"
    timezone: str = "UTC"


class _File(_Strict):
    assistant: Text | None = None
    users: dict[str, _Person | None] = {}
    reset: Text | None = None
    state: Text | None = None
    cases: list[Case] = Field(min_length=1)


@dataclass(frozen=True)
class Suite:
    """Cases, with the people in them and the way to the business system's test data."""

    name: str
    cases: list[Case]
    users: Mapping[str, User] = field(default_factory=dict)
    reset: Callable[..., Any] | None = None
    state: Callable[[], Any] | None = None
    assistant: str | None = None
    # From a case's name and a place inside it, to FILE:LINE.
    where: Callable[..., str] = lambda name, *place: name

    @property
    def first_user(self) -> str:
        return next(iter(self.users), "me")

    def user(self, name: str | None) -> User:
        name = name or self.first_user
        return self.users[name] if self.users else User(name)


def read_cases(path: str | Path) -> Suite:
    """From YAML or JSON or, if the name ends in .jsonl, from JSON Lines."""
    return _Reader(Document(Path(path))).suite()


def closest(word: str, known: Sequence[str]) -> str:
    near = difflib.get_close_matches(word.lower(), known, 1)
    return f"Did you mean {near[0]!r}?" if near else f"There are: {', '.join(known) or 'none'}."


def refuse(mistakes: Sequence[str]) -> None:
    if mistakes:
        more = [f"And {len(mistakes) - MAX_MISTAKES} more."] * (len(mistakes) > MAX_MISTAKES)
        raise ConfigError("\n".join([*mistakes[:MAX_MISTAKES], *more]))


class _Reader:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.mistakes: dict[str, str] = {}
        # In a file that is a list, the settings are a first item with no turns.
        self.skipped: int | None = None
        self.content = content = document.value
        if isinstance(content, list):
            first = content[0] if content and isinstance(content[0], dict) else {"turns": None}
            self.skipped = int(not first.keys() & {"turns", "name"})
            self.content = {**(first if self.skipped else {}), "cases": content[self.skipped :]}

    def where(self, place: Place) -> str:
        if self.skipped is not None:
            match place:
                case ("cases", int(number), *rest):
                    place = (number + self.skipped, *rest)
                case _:
                    place = (0, *place)
        return self.document.where(place)

    def note(self, place: Place, problem: str) -> None:
        self.mistakes.setdefault(self.where(place), problem)

    def suite(self) -> Suite:
        content: Any = self.content or {}
        imports_users = isinstance(content, dict) and isinstance(content.get("users"), str)
        try:
            file = _File.model_validate(content | {"users": {}} if imports_users else content)
        except ValidationError as invalid:
            # A misspelt key explains the missing one on its line, so it goes first.
            for error in sorted(invalid.errors(), key=lambda e: e["type"] != "extra_forbidden"):
                self.note(error["loc"], _explain(error))
            self._refuse()
            raise
        numbers = {case.name: n for n, case in reversed(list(enumerate(file.cases)))}
        suite = Suite(
            self.document.path.name,
            file.cases,
            self._users(content["users"] if imports_users else file.users),
            self._imported("reset", file.reset, callable),
            self._imported("state", file.state, callable),
            file.assistant,
            lambda name, *place: self.where(("cases", numbers[name], *place)),
        )
        self._refuse()
        for number, case in enumerate(file.cases):
            self._check(suite, case, ("cases", number), repeated=numbers[case.name] != number)
        self._refuse()
        return suite

    def _refuse(self) -> None:
        places = sorted(self.mistakes, key=lambda where: int(where.rpartition(":")[2]))
        refuse([f"{where}: {self.mistakes[where]}" for where in places])

    def _check(self, suite: Suite, case: Case, at: Place, *, repeated: bool) -> None:
        if repeated:
            self.note((*at, "name"), f"another case is named {case.name!r}.")
        if case.changes and not suite.state:
            self.note((*at, "changes"), "to see changes, add `state: MODULE:FUNCTION` at the top.")
        if case.given and not suite.reset:
            self.note(
                (*at, "given"), "`given` goes to `reset: MODULE:FUNCTION`. Add it at the top."
            )
        if not case.turns[0].say:
            self.note((*at, "turns", 0), "nothing awaits a decision yet. Start with `say`.")
        people = {(*at, "turns", n): turn.user for n, turn in enumerate(case.turns)}
        for place, name in {at: case.user, **people}.items():
            if name and suite.users and name not in suite.users:
                self.note((*place, "user"), f"no user {name!r}. {closest(name, [*suite.users])}")

    def _users(self, given: str | dict[str, _Person | None]) -> Mapping[str, User]:
        if isinstance(given, str):
            return self._imported("users", given, _are_users) or {}
        users = {}
        for name, person in given.items():
            facts = (person or _Person()).model_dump(exclude_none=True)
            try:
                users[name] = User(**{"id": name, **facts})
            except ConfigError as error:
                self.note(("users", name), str(error))
        return users

    def _imported(self, key: str, name: str | None, suits: Callable[[Any], bool]) -> Any:
        try:
            found = name and pkgutil.resolve_name(name)
        except (ImportError, AttributeError, ValueError) as error:
            return self.note((key,), f"{name} can't be imported as MODULE:NAME: {error}.")
        if name and not suits(found):
            kind = "a function" if suits is callable else "a dict of Users by name"
            self.note((key,), f"{name} should be {kind}.")
        return found


def _are_users(value: Any) -> bool:
    return isinstance(value, Mapping) and all(isinstance(each, User) for each in value.values())


def _explain(error: Any) -> str:
    keys = [each for each in error["loc"] if isinstance(each, str)]
    key = keys[-1] if keys else "the file"
    owners: dict[str, type[BaseModel]] = {"cases": Case, "turns": Turn, "calls": Expected}
    match error["type"]:
        case "extra_forbidden":
            owner = _File if len(keys) == 1 else owners.get(keys[-2], _Person)
            return f"unknown key {key!r}. {closest(key, list(owner.model_fields))}"
        case "missing" | "too_short":
            return f"{key!r} is missing or empty."
        case "string_pattern_mismatch":
            return f"{key!r} is empty."
        case "model_type" if key == "turns":
            return "a turn is `say: TEXT`, `approve` or `reject`."
        case "model_type" | "dict_type":
            return f"{key}: expected `key: value` pairs here, with a space after each colon."
    problem = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return f"{key}: {problem}."
