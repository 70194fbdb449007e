import inspect
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

import pytest
from pydantic import AliasPath, BaseModel, Field, Secret, SecretStr, SkipValidation, field_validator
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column
from typing_extensions import TypedDict

from recado import Assistant, ConfigError, Day, Effect, Resource, User, anyone, read, scope, write
from recado.testing import Scripted
from tests.tools.bench import DELIVERIES, Delivery, Mine, owns

EMPTY = inspect.Parameter.empty


class Base(DeclarativeBase): ...


class Account(Base):
    __tablename__ = "accounts"
    id: Mapped[int] = mapped_column(primary_key=True)


class Staff(User): ...


@dataclass
class Envelope:
    sender: User


class OwnInit(BaseModel):
    delivery: Mine

    def __init__(self, **fields):
        super().__init__(**fields)


class OwnInitDay(BaseModel):
    day: Day

    def __init__(self, **fields):
        super().__init__(**fields)


class Bypassed(BaseModel):
    delivery: Mine

    @field_validator("delivery", mode="plain")
    @classmethod
    def keep(cls, value):
        return value


class Login(BaseModel):
    password: SecretStr


class Hidden(BaseModel):
    cost: int = Field(exclude=True)


class Nested(BaseModel):
    city: str = Field(validation_alias=AliasPath("address", "city"))


class Renamed(TypedDict):
    postcode: Annotated[str, Field(validation_alias="zip")]


def is_staff(user): ...


def load_account(id: int) -> Account: ...


async def reword(error): ...


def function(annotation=Mine, default=EMPTY, returns=Delivery):
    def move(it, later: int = 0): ...

    signature = inspect.signature(move)
    it, later = signature.parameters.values()
    it = it.replace(annotation=annotation, default=default)
    move.__signature__ = signature.replace(parameters=[it, later], return_annotation=returns)
    return move


def guarded(load=DELIVERIES.get, allow=owns, kind=Delivery, **more):
    return function(Annotated[kind, Resource(load, allow, **more)])


def refusal(*tools, **options):
    with pytest.raises(ConfigError) as caught:
        Assistant(Scripted(), tools=tools, store="sqlite:///:memory:", **options)
    return str(caught.value)


OBJECT = {"type": "object"}
CASES = [
    (function(str), {}, "Add allow= or a Resource"),
    (function(str), {"allow": False}, "Pass anyone, scope"),
    (function(str), {"allow": True}, "Pass anyone, scope"),
    (function(str), {"allow": "admin"}, "Pass anyone, scope"),
    (function(str), {"allow": scope}, "Write scope("),
    (function(str), {"allow": lambda user, it: True}, "It may take user"),
    (function(), {"approver": scope}, "Write scope("),
    (function(), {"approver": False}, "Pass anyone, scope"),
    (function(), {"name": "move it"}, "Pass name="),
    (function(), {"timeout": 0}, "above zero"),
    (function(), {"expires": "1h"}, "number of seconds"),
    (function(), {"auto": "yes"}, "True, False or a function"),
    (function(), {"idempotent": "no"}, "True or False"),
    (function(), {"auto": lambda amount: True}, "It may take"),
    (function(), {"lock": "orders"}, "Pass a function"),
    (function(), {"allow": scope("a"), "idempotent": True}, "refresh_user="),
    (guarded(allow=scope("a")), {"idempotent": True}, "refresh_user="),
    (function(), {"auto": True, "approver": anyone}, "would never ask its approver="),
    (function(), {"allow": lambda user: "a" in user.scopes, "approver": anyone}, "refresh_user="),
    (function(), {"allow": lambda user: is_staff(user), "approver": anyone}, "refresh_user="),
    (function(), {"allow": lambda user: "a" in user.scopes, "idempotent": True}, "refresh_user="),
    (guarded(allow=lambda user, it: "a" in user.scopes), {"approver": anyone}, "refresh_user="),
    (function(SecretStr), {"allow": anyone}, "stored and shown"),
    (function(list[Login] | None), {"allow": anyone}, "stored and shown"),
    (function(Secret[int]), {"allow": anyone}, "stored and shown"),
    (function(Hidden), {"allow": anyone}, "has exclude=True"),
    (function(Nested), {"allow": anyone}, "only from an AliasPath"),
    (function(Renamed), {"allow": anyone}, "Use alias="),
    (function(), {"refuses": [ValueError]}, "must be a dict"),
    (function(), {"refuses": {Exception: "No."}}, "prove nothing happened"),
    (function(), {"refuses": {OSError: "No."}}, "prove nothing happened"),
    (function(), {"refuses": {KeyError: lambda: "No."}}, "function of the error"),
    (function(), {"refuses": {KeyError: reword}}, "plain function"),
    (function(), {"confirm": "{when}"}, "It may name: user, it, later"),
    (function(), {"confirm": "{}"}, "It may name"),
    (function(), {"confirm": "{result}"}, "It may name"),
    (function(), {"confirm": "{quote}"}, "It may name"),
    (function(), {"confirm": "{it"}, "malformed"),
    (function(), {"confirm": "{it.colour}"}, "Delivery has no 'colour'"),
    (function(), {"confirm": "{it.__class__}"}, "private"),
    (function(), {"confirm": "{it.day.isoformat}"}, "a template calls nothing"),
    (function(), {"confirm": {"en": "Go?", "es": "{nada}"}}, "{nada}"),
    (function(), {"confirm": {"spanish": "¿Sí?"}}, "Use a tag such as"),
    (function(), {"confirm": {"en": lambda: "Go?"}}, "dict of templates"),
    (function(), {"done": "{result.colour}"}, "Delivery has no 'colour'"),
    (function(returns=None), {"done": "{result.id}"}, "the value is None"),
    (function(EMPTY), {"allow": anyone}, "Annotate it"),
    (function(sqlite3.Connection), {"allow": anyone}, "Assistant(provide=)"),
    (function(Annotated[str, Field(pattern="(")]), {"allow": anyone}, "constraints on 'it'"),
    (function(Staff), {"allow": anyone}, "typed exactly recado.User"),
    (function(Envelope), {"allow": anyone}, "supply the User"),
    (function(list[Effect]), {"allow": anyone}, "supply the Effect"),
    (function(returns=Account), {}, "show="),
    (function(returns=list[sqlite3.Connection]), {}, "show="),
    (function(default=DELIVERIES["B1"]), {}, "would skip its rule"),
    (function(Mine | str), {}, "can't be enforced"),
    (function(set[Mine]), {}, "can't be enforced"),
    (function(Iterable[Mine]), {}, "can't be enforced"),
    (function(dict[Mine, int]), {}, "can't be enforced"),
    (function(SkipValidation[Mine]), {}, "can't be enforced"),
    (function(SkipValidation[list[Mine]]), {}, "can't be enforced"),
    (function(Bypassed), {}, "mode='after'"),
    (function(Annotated[Delivery, Resource]), {"allow": anyone}, "Write Resource("),
    (function(Delivery, Resource(DELIVERIES.get, owns)), {"allow": anyone}, "in Annotated"),
    (function(Day, "today"), {"allow": anyone}, "user.today()"),
    (function(OwnInit), {}, "its own __init__"),
    (function(OwnInitDay), {"allow": anyone}, "its own __init__"),
    (function(Annotated[Mine, Resource(DELIVERIES.get, anyone)]), {}, "Merge their rules"),
    (function(), {"schema": OBJECT, "allow": anyone}, "can't be enforced under schema="),
    (function(str), {"schema": "{}", "allow": anyone}, "of type 'object'"),
    (function(str), {"schema": {"type": "array"}, "allow": anyone}, "of type 'object'"),
    (function(str), {"schema": {"properties": 1}, "allow": anyone}, "not valid"),
    (function(str), {"schema": {"$ref": "urn:elsewhere"}, "allow": anyone}, "not valid"),
    (function(str), {"schema": {"properties": {"a": {}}}, "allow": anyone}, "Add **arguments"),
    (function(User), {"schema": {"properties": {"it": {}}}, "allow": anyone}, "Rename it"),
    (guarded(kind=list[Delivery]), {}, "outside Annotated"),
    (guarded(kind=Delivery | None), {}, "outside Annotated"),
    (guarded(load=None), {}, "Pass a function"),
    (guarded(load=lambda: None), {}, "must take the id"),
    (guarded(load=load_account), {}, "Use the matching loader"),
    (guarded(load=lambda id, later: None), {}, "Put that parameter before 'it'"),
    (guarded(load=lambda id, session: None), {}, "Assistant(provide=)"),
    (guarded(allow=None), {}, "Pass a function"),
    (guarded(allow=lambda delivery: True), {}, "must take (user, delivery)"),
    (guarded(version="version"), {}, "Pass a function"),
    (guarded(kind=Account, choices=lambda user: []), {}, "show="),
]


@pytest.mark.parametrize(("body", "options", "fix"), CASES, ids=[case[2] for case in CASES])
def test_a_tool_that_cannot_be_made_safe_is_refused_with_its_name_and_the_fix(body, options, fix):
    message = refusal(write(body, **options))
    assert message.startswith("Tool 'move")
    assert fix in message


def test_a_function_must_name_its_parameters_and_return_its_result():
    def spread(**arguments): ...

    def lazy():
        yield

    def method(self): ...

    def look(effect: Effect): ...

    assert "pass schema=" in refusal(write(spread, allow=anyone))
    assert "Return the result" in refusal(write(lazy, allow=anyone))
    assert "from an instance" in refusal(write(method, allow=anyone))
    assert "Make it a @write" in refusal(read(look, allow=anyone))


def test_a_model_that_is_a_table_and_so_is_not_validated_is_refused():
    sqlmodel = pytest.importorskip("sqlmodel")  # It needs a newer pydantic than our oldest.

    class Hero(sqlmodel.SQLModel, table=True):
        id: int = sqlmodel.Field(primary_key=True)

    class Team(sqlmodel.SQLModel):
        leader: Hero

    for kind in (Hero, list[Team]):
        assert "without table=True" in refusal(read(function(kind), allow=anyone))


def test_the_list_holds_only_tools_with_names_of_their_own():
    assert "Decorate it" in refusal(function())
    assert "Pass name=" in refusal(read(function()), write(function()))
    with pytest.raises(ConfigError, match="takes a list"):
        Assistant(Scripted(), tools=read(function()))


def test_a_check_that_answers_instead_of_refusing_is_refused():
    tool = write(function())

    @tool.check
    def weekday(later: int) -> bool: ...

    assert "Raise Refused" in refusal(tool)


@pytest.mark.parametrize(
    ("declare", "fix"),
    [
        (lambda: read(function(), done="Done."), "no option done="),
        (lambda: write("move"), "Pass options by name"),
        (lambda: write(read(function())), "Keep one decorator"),
        (lambda: read(function()).quote(lambda: 1), "Only a @write"),
    ],
)
def test_a_wrong_declaration_fails_where_it_is_written(declare, fix):
    with pytest.raises(ConfigError, match=fix):
        declare()


def test_a_hook_added_after_start_up_is_checked_too():
    tool = write(function())
    assistant = Assistant(Scripted(), tools=[tool], store="sqlite:///:memory:")
    with pytest.raises(ConfigError, match=r"Tool 'move'.*'nothing'"):
        tool.check(lambda nothing: None)
    del assistant


def takes_account(account: Account): ...


@pytest.mark.parametrize(
    ("provide", "fix"),
    [
        ({Delivery: DELIVERIES["D1"]}, "Pass a function"),
        ({"session": lambda: 1}, "must be a type"),
        ({User: lambda: 1}, "application's own"),
        ({Delivery: lambda user, request: 1}, "'request'"),
        ({Delivery: takes_account, Account: lambda: 1}, "List that type before it"),
    ],
)
def test_a_factory_that_cannot_be_called_is_refused(provide, fix):
    assert fix in refusal(provide=provide)


def test_scopes_in_a_list_are_refused_with_the_right_spelling():
    with pytest.raises(ConfigError, match="each name by itself"):
        scope(["orders:read", "billing"])
