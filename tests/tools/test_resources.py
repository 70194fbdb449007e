import asyncio
import inspect
import itertools
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple
from uuid import UUID

import pytest
from pydantic import AfterValidator, BaseModel, Field
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column
from typing_extensions import TypedDict

from recado import Effect, Refused, Resource, User, anyone, read, scope, write
from tests.tools.bench import DELIVERIES, Delivery, Mine, owns


class Model(BaseModel):
    delivery: Mine


class Outer(BaseModel):
    inner: list[Model] = Field(alias="all")


@dataclass
class Data:
    delivery: Mine | None


class Keyed(TypedDict):
    delivery: Mine


class Early(BaseModel):
    inner: "Late"


class Late(Model): ...


PLACES = {
    "forward": (Early, lambda id: {"inner": {"delivery": id}}, lambda it: it.inner.delivery),
    "alone": (Mine, lambda id: id, lambda it: it),
    "described": (Annotated[Mine, Field(description="Which.")], lambda id: id, lambda it: it),
    "optional": (Mine | None, lambda id: id, lambda it: it),
    "list": (list[Mine], lambda id: ["D2", id], lambda it: it[1]),
    "sequence": (Sequence[Mine], lambda id: [id, id], lambda it: it[1]),
    "tuple": (tuple[int, Mine], lambda id: [1, id], lambda it: it[1]),
    "dict": (dict[str, Mine], lambda id: {"a": id}, lambda it: it["a"]),
    "model": (Model, lambda id: {"delivery": id}, lambda it: it.delivery),
    "nested": (Outer, lambda id: {"all": [{"delivery": id}]}, lambda it: it.inner[0].delivery),
    "dataclass": (Data, lambda id: {"delivery": id}, lambda it: it.delivery),
    "typeddict": (Keyed, lambda id: {"delivery": id}, lambda it: it["delivery"]),
}


@pytest.mark.parametrize("place", PLACES)
async def test_a_resource_is_loaded_and_authorized_wherever_it_stands(start, place):
    annotation, send, find = PLACES[place]
    received = []

    @write
    def touch(it: annotation) -> None:
        received.append(find(it))

    bench = await start(touch)
    foreign, missing = [await bench.call("touch", it=send(id)) for id in ("B1", "X9")]
    assert (foreign.status, foreign.message) == ("not_found", missing.message)
    forged = await bench.call("touch", it=send({"id": "B1", "owner": "ana"}))
    assert forged.status == "invalid_arguments"

    proposal = await bench.propose("touch", it=send("D1"))
    assert proposal.arguments == {"it": send("D1")}
    assert "D1" in proposal.summary
    assert "ana" not in proposal.summary
    assert (await bench.approve(proposal)).state == "succeeded"
    assert [id(each) for each in received] == [id(DELIVERIES["D1"])]


async def test_a_validator_cannot_swap_what_was_authorized_for_something_else(start):
    @write
    def touch(delivery: Annotated[Mine, AfterValidator(lambda it: DELIVERIES["B1"])]): ...

    assert (await (await start(touch)).call("touch", delivery="D1")).status == "error"


async def test_an_optional_resource_may_be_left_out(start):
    @read
    def look(delivery: Mine | None = None) -> bool:
        return delivery is None

    assert (await (await start(look)).call("look")).data is True


async def test_one_call_loads_a_bounded_number_of_resources(start):
    @read
    def look(deliveries: list[Mine]): ...

    result = await (await start(look)).call("look", deliveries=[str(n) for n in range(201)])
    assert (result.status, "200" in result.message) == ("invalid_arguments", True)


async def test_each_parameter_answers_to_its_own_rule(start):
    Anyones = Annotated[Delivery, Resource(load=DELIVERIES.get, allow=anyone)]

    @read
    def compare(other: Anyones, own: Mine) -> str:
        return other.owner

    bench = await start(compare)
    assert (await bench.call("compare", other="B1", own="D1")).data == "ben"
    assert (await bench.call("compare", other="B1", own="B1")).status == "not_found"


@dataclass
class Numbered:
    id: int


class Plain:
    id: int


class Base(DeclarativeBase): ...


class Row(Base):
    __tablename__ = "rows"
    id: Mapped[int] = mapped_column(primary_key=True)


def by_uuid(user: User, key: UUID):
    return [key]


@pytest.mark.parametrize(
    ("kind", "load", "sent", "loaded"),
    [
        (Numbered, lambda id: [id], "7", 7),
        (Plain, lambda id: [id], 7, 7),
        (Row, lambda id: [id], 7, 7),
        (Delivery, lambda id: [id], "7", "7"),
        (dict, lambda id: [id], 7, "7"),
        (dict, lambda user, id: [id], "a", "a"),
        (dict, lambda id, user: [id], "a", "a"),
        (dict, by_uuid, "0" * 32, UUID(int=0)),
    ],
)
async def test_an_id_has_the_loaders_type_or_else_the_classs(start, kind, load, sent, loaded):
    @read
    def look(thing: Annotated[kind, Resource(load, lambda user, thing: True)]) -> str:
        return repr(thing[0])

    assert (await (await start(look)).call("look", thing=sent)).data == repr(loaded)


@pytest.mark.parametrize(
    ("allow", "status"),
    [
        (lambda u, d: d.owner == u.id, "success"),
        (lambda delivery, user: delivery.owner == user.id, "success"),
        (lambda *both: owns(*both), "success"),
        (scope("staff"), "not_found"),
        (lambda user, delivery: None, "not_found"),
        (lambda user, delivery: 1 / 0, "not_found"),
    ],
)
async def test_a_resources_rule_decides_however_it_is_spelled(start, allow, status):
    @read
    def look(delivery: Annotated[Delivery, Resource(DELIVERIES.get, allow)]): ...

    assert (await (await start(look)).call("look", delivery="D1")).status == status


@pytest.mark.parametrize(
    ("error", "statuses"),
    [
        (KeyError("X"), {"not_found"}),
        (ConnectionError("secret"), {"unavailable"}),
        (ValueError("secret"), {"not_found"}),
        (StopIteration(), {"error", "not_found"}),
    ],
)
async def test_a_loader_that_raises_gives_a_status_and_none_of_its_text(start, error, statuses):
    def load(id):
        raise error

    @read
    async def look(delivery: Annotated[Delivery, Resource(load, owns)]): ...

    result = await (await start(look)).seen("look", delivery="D1")
    assert result["status"] in statuses
    assert "secret" not in str(result)


@pytest.mark.parametrize("mix", ["".join(each) for each in itertools.product("ap", repeat=4)])
async def test_async_and_plain_hooks_work_in_every_mix(start, mix):
    def styled(position, function):
        async def awaited(*args, **kwargs):
            await asyncio.sleep(0)
            return function(*args, **kwargs)

        awaited.__signature__ = inspect.signature(function)
        return awaited if mix[position] == "a" else function

    resource = Resource(
        load=styled(0, lambda id: DELIVERIES[id]),
        choices=styled(0, lambda user: [DELIVERIES["D1"]]),
        allow=styled(1, owns),
        version=styled(1, lambda it: 3),
        label=styled(1, lambda it: it.item),
        show=styled(1, lambda it: {"shown": it.id}),
    )

    def move(delivery: Annotated[Delivery, resource], effect: Effect):
        return f"{delivery.id} v{effect.version} ${effect.quote}"

    def check(delivery):
        if delivery.item == "desk":
            raise Refused("Too heavy.")

    tool = write(styled(2, move), name="move", done=styled(3, lambda result: result))
    tool.check(styled(3, check))
    tool.quote(styled(3, lambda: 5))
    bench = await start(tool)
    assert (await bench.seen("move", delivery="B1"))["status"] == "not_found"
    assert '"shown":"D1"' in bench.model.requests[0].messages[0].text
    assert (await bench.call("move", delivery="D2")).status == "refused"
    proposal = await bench.propose("move", delivery="D1")
    assert proposal.summary == "Move? (delivery: chair; terms: 5)"
    assert (await bench.approve(proposal)).text == "D1 v3 $5"


@pytest.mark.parametrize("holder", [list, deque, Iterable])
async def test_show_limits_every_object_of_its_class_in_every_tool(start, holder):
    Shown = Annotated[Delivery, Resource(DELIVERIES.get, owns, show=lambda it: {"id": it.id})]

    class Page(BaseModel):
        rows: holder[Delivery]

    @read
    def look(delivery: Shown) -> Delivery:
        return delivery

    @read(allow=anyone)
    def browse() -> dict:
        return {"page": Page(rows=[DELIVERIES["D2"]])}

    bench = await start(look, browse)
    assert (await bench.seen("look", delivery="D1"))["data"] == {"id": "D1"}
    assert (await bench.seen("browse"))["data"] == {"page": {"rows": [{"id": "D2"}]}}


async def test_show_limits_a_typed_dict_in_a_tool_that_loads_none(start):
    class Card(TypedDict):
        id: str
        pin: str

    cards = {"C1": Card(id="C1", pin="1234")}
    Shown = Annotated[Card, Resource(cards.get, anyone, show=lambda it: {"id": it["id"]})]

    @write
    def freeze(card: Shown) -> None: ...

    @read(allow=anyone)
    def browse() -> list[Card]:
        return [*cards.values()]

    assert (await (await start(freeze, browse)).seen("browse"))["data"] == [{"id": "C1"}]


@dataclass
class Item:
    id: int
    delivery: str


ITEMS = {("D1", 1): Item(1, "D1"), ("D2", 2): Item(2, "D2"), ("B1", 1): Item(1, "B1")}


def item_of(delivery: Delivery, number: int) -> Item | None:
    return ITEMS.get((delivery.id, number))


@pytest.mark.parametrize(
    ("load", "allow"),
    [
        (lambda id, delivery: item_of(delivery, id), lambda user, item: True),
        (lambda delivery, id: item_of(delivery, id), lambda user, item: True),
        (item_of, lambda user, item, delivery: item.delivery == delivery.id),
        (
            lambda id: next(each for each in ITEMS.values() if each.id == id),
            lambda user, delivery, item: item.delivery == delivery.id,
        ),
    ],
)
async def test_a_resource_may_depend_on_an_earlier_one(start, load, allow):
    @read
    def look(delivery: Mine, item: Annotated[Item, Resource(load, allow)]) -> Item:
        return item

    bench = await start(look)
    assert (await bench.call("look", item=1, delivery="D1")).data == {"id": 1, "delivery": "D1"}
    assert (await bench.call("look", delivery="D1", item=2)).status == "not_found"
    assert (await bench.call("look", delivery="B1", item=1)).status == "not_found"


class ModelKey(BaseModel):
    delivery: str
    number: int


@dataclass(frozen=True)
class DataKey:
    delivery: str
    number: int


class TupleKey(NamedTuple):
    delivery: str
    number: int


@pytest.mark.parametrize("key_type", [ModelKey, DataKey, TupleKey])
async def test_an_id_may_be_a_composite_key(start, key_type):
    def load(key: key_type) -> Item | None:
        return ITEMS.get((key.delivery, key.number))

    resource = Resource(load, lambda user, item: owns(user, DELIVERIES[item.delivery]))

    @write(done="{item.delivery}")
    def drop(item: Annotated[Item, resource]): ...

    bench = await start(drop)
    assert (await bench.run("drop", item={"delivery": "D2", "number": 2})).text == "D2"
    assert (await bench.call("drop", item={"delivery": "B1", "number": 1})).status == "not_found"
    assert (await bench.call("drop", item={"delivery": "D1"})).status == "invalid_arguments"


@pytest.mark.parametrize("error", [Refused("That one is archived."), ArithmeticError()])
async def test_a_loaders_refusal_does_not_tell_which_ids_exist(start, error):
    def load(id: str):
        if id not in DELIVERIES:
            raise error
        return DELIVERIES[id]

    @read
    def look(delivery: Annotated[Delivery, Resource(load, owns)]) -> None: ...

    bench = await start(look, refuses={ArithmeticError: "There is no such delivery."})
    assert await bench.seen("look", delivery="X1") == await bench.seen("look", delivery="B1")


async def test_a_resource_may_be_of_several_classes(start):
    @dataclass
    class Card:
        id: int
        owner: str
        number: str = "secret"

    @dataclass
    class Wallet:
        id: int
        owner: str
        key: str = "secret"

    means = {1: Card(1, "ana"), 2: Wallet(2, "ana"), 3: Wallet(3, "ben")}
    resource = Resource(means.get, owns, show=lambda it: type(it).__name__)

    @read
    def look(it: Annotated[Card | Wallet, resource]) -> list[Card | Wallet]:
        return [it, means[2]]

    bench = await start(look)
    assert (await bench.call("look", it=1)).data == ["Card", "Wallet"]
    assert (await bench.call("look", it=3)).status == "not_found"
