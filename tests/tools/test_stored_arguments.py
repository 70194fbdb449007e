"""What the tool gets after approval is what was sent, however its models are declared."""

import random
from dataclasses import dataclass
from typing import Annotated
from uuid import UUID, uuid4

import pytest
from pydantic import (
    AliasChoices,
    AliasPath,
    BaseModel,
    ConfigDict,
    Field,
    RootModel,
    SecretStr,
    field_serializer,
)
from pydantic.alias_generators import to_camel

from recado import anyone, read, write
from tests.tools.bench import ANA, Mine


class Address(BaseModel):
    street: str | None = None
    floor: int = 0


class Patch(BaseModel):
    phone: str | None = None
    email: str | None = None
    news: bool = True
    tags: list[str] = Field(default_factory=list)
    home: Address = Field(default_factory=Address)
    others: dict[str, list[Address]] = Field(default_factory=dict)


class Ticket(BaseModel):
    title: str
    id: UUID = Field(default_factory=uuid4, validation_alias="ticketId")


def taking(kind, got, declare=write):
    def save(it: kind) -> None:
        got.append(it)

    return declare(save, allow=anyone)


def some_of(rng, **fields):
    return {name: value for name, value in fields.items() if rng.random() < 0.5}


async def test_unset_fields_stay_unset_through_storage_and_approval(start):
    bench, rng = await start(taking(Patch, got := [])), random.Random(1)
    for _ in range(25):
        home, other = (some_of(rng, street=None, floor=rng.choice([0, 2])) for _ in range(2))
        sent = some_of(rng, phone="5", email=None, news=True, tags=[], home=home)
        sent |= some_of(rng, others={"work": [other]})
        assert (await bench.run("save", it=sent)).state == "succeeded"
        assert got.pop().model_dump(exclude_unset=True) == sent


async def test_a_confirmation_tells_a_field_that_is_erased_from_one_that_is_left_out(start):
    bench = await start(taking(Address, []))
    assert "street" not in (await bench.propose("save", it={"floor": 2})).summary
    assert "street" in (await bench.propose("save", it={"street": None})).summary


@pytest.mark.parametrize("kind", [list[Ticket], RootModel[list[Ticket]]])
async def test_a_default_that_is_worked_out_runs_as_it_was_shown_and_stays_unset(start, kind):
    bench = await start(taking(kind, got := []))
    proposal = await bench.propose("save", it=[{"title": "Late"}])
    assert (await bench.approve(proposal)).state == "succeeded"
    [ticket] = getattr(got[0], "root", got[0])
    assert str(ticket.id) in proposal.summary
    assert ticket.model_fields_set == {"title"}


async def test_a_patch_may_hold_a_resource(start):
    class Move(BaseModel):
        delivery: Mine = Field(validation_alias="deliveryId")
        note: str | None = None

    bench = await start(taking(Move, got := []))
    assert (await bench.run("save", it={"deliveryId": "D1"})).state == "succeeded"
    assert (got[0].delivery.item, got[0].model_fields_set) == ("chair", {"delivery"})


class Read(BaseModel):
    post_code: str = Field(validation_alias="zip")


class Written(BaseModel):
    post_code: str = Field(serialization_alias="zip")


class Chosen(BaseModel):
    post_code: str = Field(validation_alias=AliasChoices(AliasPath("a", 0), "zip", "cp"))


class Camel(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)
    post_code: str


@dataclass
class Plain:
    post_code: Annotated[str, Field(validation_alias="zip")]


@pytest.mark.parametrize("kind", [Read, Written, Chosen, Camel, Plain])
async def test_a_field_is_stored_under_the_key_that_the_schema_asks_for(start, kind):
    bench = await start(taking(kind, got := []))
    [key] = (await bench.spec()).schema["$defs"][kind.__name__]["properties"]
    proposal = await bench.propose("save", it={key: "28001"})
    assert proposal.arguments == {"it": {key: "28001"}}
    assert (await bench.approve(proposal)).state == "succeeded"
    assert got[0].post_code == "28001"


async def test_a_secret_reaches_a_read_and_a_write_whose_model_stores_it(start):
    class Login(BaseModel):
        pin: SecretStr

        @field_serializer("pin")
        def reveal(self, pin):
            return pin.get_secret_value()

    got = []
    await (await start(taking(SecretStr, got, read))).call("save", ANA, it="1234")
    await (await start(taking(Login, got))).run("save", it={"pin": "5678"})
    assert [got[0].get_secret_value(), got[1].pin.get_secret_value()] == ["1234", "5678"]
