import functools
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Annotated, Any, Literal

import pytest
from pydantic import BaseModel, Field

from recado import Day, Effect, Refused, User, anyone, read, scope, write
from tests.tools.bench import ANA, Mine


class Size(Enum):
    SMALL = "small"
    LARGE = "large"


class Address(BaseModel):
    street: str
    floor: int = 0


DOCSTRINGS = {
    "google": "Find products.\n\nArgs:\n    words: What to look for.",
    "numpy": "Find products.\n\nParameters\n----------\nwords : str\n    What to look for.",
    "sphinx": "Find products.\n\n:param words: What to look for.",
}


@pytest.mark.parametrize("style", DOCSTRINGS)
async def test_the_schema_comes_from_the_signature_and_docstring(start, style):
    def search(words: str, user: User, limit: int = Field(5, le=20), *, new: bool = False): ...

    search.__doc__ = DOCSTRINGS[style]
    spec = await (await start(read(search, allow=anyone))).spec()
    assert (spec.name, spec.description) == ("search", "Find products.")
    assert spec.schema == {
        "type": "object",
        "properties": {
            "words": {"type": "string", "description": "What to look for."},
            "limit": {"type": "integer", "maximum": 20, "default": 5},
            "new": {"type": "boolean", "default": False},
        },
        "required": ["words"],
        "additionalProperties": False,
    }


async def test_name_and_description_override_the_functions(start):
    tool = read(lambda: 1, name="count-all", description="Count.", allow=anyone)
    spec = await (await start(tool)).spec()
    assert (spec.name, spec.description) == ("count-all", "Count.")


@read(allow=anyone)
def order(
    count: Annotated[int, Field(gt=0)] = 1,
    size: Size = Size.SMALL,
    speed: Literal["slow", "fast"] = "slow",
    price: Decimal | None = None,
    weight: float = 1.0,
    gift: bool = False,
    on: date | None = None,
    to: Address | None = None,
    tags: list[str] = Field(default_factory=list),  # noqa: B008
    extra: Any = None,
) -> list[str]:
    return [repr(each) for each in (count, size, price, on, to, tags)]


async def test_a_tool_receives_the_types_that_it_declares(start):
    sent = {"size": "large", "price": 1.1, "on": "2031-03-04", "to": {"street": "Sol"}}
    result = await (await start(order)).seen("order", count="2", **sent)
    expected = (2, Size.LARGE, Decimal("1.1"), date(2031, 3, 4), Address(street="Sol"), [])
    assert result["data"] == [repr(each) for each in expected]


def nested(depth):
    return functools.reduce(lambda inner, _: [inner], range(depth), 1)


@pytest.mark.parametrize(
    ("sent", "named"),
    [
        ({"count": 0}, "count"),
        ({"count": 1.5}, "count"),
        ({"count": True}, "count"),
        ({"count": "1.000"}, "may mark thousands"),
        ({"count": None}, "count"),
        ({"gift": 1}, "gift"),
        ({"size": "huge"}, "size"),
        ({"speed": "warp"}, "speed"),
        ({"price": "NaN"}, "price"),
        ({"price": "1e999999999"}, "too many digits"),
        ({"weight": "inf"}, "weight"),
        ({"on": 0}, "on"),
        ({"on": "0"}, "not a number"),
        ({"on": "martes"}, "on"),
        ({"to": {}}, "to.street"),
        ({"to": {"street": "Sol", "admin": True}}, "to.admin"),
        ({"to": {"street": "Sol", "floor": True}}, "to.floor"),
        ({"tags": '["a"]'}, "not as a string"),
        ({"tags": ["a\x00"]}, "tags"),
        ({"colour": "red"}, "colour"),
        ({"extra": nested(40)}, "extra: nested deeper than 32"),
        ({"extra": "x" * 100_001}, "longer than 100000"),
    ],
)
async def test_wrong_arguments_are_refused_by_name(start, sent, named):
    result = await (await start(order)).seen("order", **sent)
    assert result["status"] == "invalid_arguments"
    assert named in result["message"]


async def test_arguments_within_the_limits_pass(start):
    result = await (await start(order)).seen("order", extra=nested(30), tags=["x" * 90_000])
    assert result["status"] == "success"


async def test_the_user_and_effect_are_injected_and_cannot_be_sent(start):
    @write(allow=anyone, done="{result}")
    def stamp(who: User, effect: Effect) -> str:
        return f"{who.id} {effect.key}"

    bench = await start(stamp)
    assert (await bench.spec()).schema["properties"] == {}
    assert (await bench.seen("stamp", who={"id": "ben"}))["status"] == "invalid_arguments"
    proposal = await bench.propose("stamp")
    assert (await bench.approve(proposal)).text == f"ana {proposal.id}"


async def test_an_argument_called_user_never_stands_in_for_the_caller(start):
    @read(allow=lambda user: user.id == "ana")
    def greet(user: str, caller: User) -> str:
        return f"{caller.id} greets {user}"

    assert (await (await start(greet)).seen("greet", user="ben"))["data"] == "ana greets ben"


async def test_a_rule_that_denies_or_raises_hides_the_tool_and_still_refuses_it(start):
    scoped = read(lambda: 1, name="scoped", allow=scope("orders:read"))
    broken = read(lambda: 1, name="broken", allow=lambda user: 1 / 0)
    bench = await start(scoped, broken)
    for name in ("scoped", "broken"):
        assert (await bench.seen(name))["status"] == "denied"
    assert bench.model.requests[0].tools == []
    assert (await bench.call("scoped", User("ana", scopes="orders:read"))).data == 1


CITY = {
    "type": "object",
    "properties": {"city": {"type": "string"}, "days": {"type": "integer", "minimum": 1}},
    "required": ["city"],
}


async def test_a_raw_schema_validates_and_rejects_unknown_arguments(start):
    @read(allow=anyone, schema=CITY)
    def weather(user: User, **arguments):
        return [user.id, arguments]

    bench = await start(weather)
    assert (await bench.spec()).schema["properties"] == CITY["properties"]
    assert (await bench.call("weather", city="Lima")).data == ["ana", {"city": "Lima"}]
    for sent, named in [({}, "city"), ({"city": "L", "days": 0}, "days"), ({"zip": 1}, "zip")]:
        result = await bench.call("weather", **sent)
        assert result.status == "invalid_arguments"
        assert named in result.message


async def test_under_a_raw_schema_named_parameters_keep_their_defaults(start):
    tool = read(lambda city, days=3: [city, days], name="weather", allow=anyone, schema=CITY)
    assert (await (await start(tool)).call("weather", city="Lima")).data == ["Lima", 3]


@pytest.mark.parametrize("name", ["<user>", "user"])
async def test_an_open_schema_is_not_open_to_the_identity(start, name):
    @read(allow=anyone, schema={"type": "object", "additionalProperties": True})
    def whoami(user: User, **arguments):
        return str(user)

    bench = await start(whoami)
    assert (await bench.seen("whoami", **{name: "ben"}))["status"] == "invalid_arguments"
    assert (await bench.seen("whoami", other=1))["data"] == str(ANA)


async def test_a_raw_write_is_checked_confirmed_and_run(start):
    @write(allow=anyone, schema=CITY, confirm="Go to {city}, days: {days}?", done="{result}")
    def travel(**arguments):
        return arguments["city"]

    @travel.check
    def not_far(city):
        if city == "Mars":
            raise Refused("Too far.")

    bench = await start(travel)
    assert (await bench.call("travel", city="Mars")).message == "Too far."
    proposal = await bench.propose("travel", city="Lima")
    assert proposal.summary == "Go to Lima, days: none?"
    assert (await bench.approve(proposal)).text == "Lima"


async def test_under_a_raw_schema_a_resource_and_a_day_stand_in_for_their_properties(start):
    properties = {"delivery": {"type": "integer"}, "day": {}, "note": {"maxLength": 3}}

    @write(schema={"properties": properties}, done="{result}")
    def move(delivery: Mine, day: Day | None = None, **arguments):
        return f"{delivery.item} {day!r} {arguments}"

    bench = await start(move)
    assert (await bench.spec()).schema["required"] == ["delivery"]
    assert (await bench.call("move", delivery="B1")).status == "not_found"
    for sent in ({}, {"delivery": "D1", "note": "long"}, {"delivery": "D1", "day": "soon"}):
        assert (await bench.call("move", **sent)).status == "invalid_arguments"
    assert (await bench.run("move", delivery="D2")).text == "desk None {}"
    receipt = await bench.run("move", delivery="D1", day="2040-01-02", note="hi")
    assert receipt.text == "chair datetime.date(2040, 1, 2) {'note': 'hi'}"


class Shop:
    def __init__(self, closed):
        self.closed = closed

    async def price(self, sku: str) -> str:
        """The price of a product."""
        return f"{sku}: 5"

    @read(allow=anyone)
    def stock(self, sku: str) -> int:
        return len(sku)

    @stock.check
    def is_open(self):
        if self.closed:
            raise Refused("Closed.")


async def test_a_bound_method_is_a_tool(start):
    bench = await start(read(Shop(closed=False).price, allow=anyone))
    assert (await bench.spec()).description == "The price of a product."
    assert (await bench.call("price", sku="A")).data == "A: 5"


@pytest.mark.parametrize(("closed", "status"), [(False, "success"), (True, "refused")])
async def test_a_decorated_method_is_bound_to_its_instance_with_its_hooks(start, closed, status):
    shop = Shop(closed)
    assert shop.stock("AB") == 2
    assert (await (await start(shop.stock)).call("stock", sku="AB")).status == status


async def test_what_a_partial_fixes_is_out_of_the_models_reach(start):
    def search(words: str, table: str) -> str:
        """Search."""
        return table

    bench = await start(read(functools.partial(search, table="public"), allow=anyone))
    assert (await bench.spec()).description == "Search."
    assert (await bench.call("search", words="a")).data == "public"
    assert (await bench.call("search", words="a", table="staff")).status == "invalid_arguments"


async def test_a_tool_may_sit_under_the_applications_own_decorator(start):
    def logged(function):
        return functools.wraps(function)(lambda *args, **kwargs: function(*args, **kwargs))

    @read(allow=anyone)
    @logged
    async def double(n: int, /) -> int:
        return 2 * n

    assert await double(1) == 2
    assert (await (await start(double)).call("double", n=2)).data == 4


class Labels(BaseModel):
    numbers: set[int]


async def test_a_set_is_stored_in_one_order_wherever_it_stands(start):
    @write(allow=anyone)
    def label(rows: list[Labels]): ...

    bench = await start(label)
    for numbers in ([0, 8], [8, 0]):
        proposal = await bench.propose("label", rows=[{"numbers": numbers}])
        assert proposal.arguments == {"rows": [{"numbers": [0, 8]}]}
        assert "0, 8" in proposal.summary
        assert (await bench.approve(proposal)).state == "succeeded"
