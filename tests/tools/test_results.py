import itertools
import json
from collections import namedtuple
from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import pytest
from pydantic import BaseModel, Field, SecretStr
from pydantic.dataclasses import dataclass

from recado import Limits, anyone, read, write


class Account(BaseModel):
    name: str = "ana"
    pin: SecretStr = SecretStr("1234")
    cost: int = Field(3, exclude=True)


@dataclass
class Product:
    name: str = "chair"
    cost: int = Field(3, exclude=True)


class Markup(str): ...


class Opaque:
    secret = "hidden"


def cycle():
    loop = []
    loop.append(loop)
    return loop


def returning(make, declare=read):
    return declare(lambda: make(), name="get", allow=anyone)


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (None, None),
        ("añil ☃", "añil ☃"),
        (Markup("<b>"), "<b>"),
        ("a\x00b\ud800", "a\ufffdb\ufffd"),
        (b"\xff\x00", "[2 bytes]"),
        ([float("nan"), float("inf")], [None, "inf"]),
        ({1: Decimal("1.50"), date(2031, 3, 4): {2}}, {"1": "1.50", "2031-03-04": [2]}),
        (datetime(2031, 3, 4, tzinfo=UTC), "2031-03-04T00:00:00Z"),
        ({"a\x00": (1,)}, {"a\ufffd": [1]}),
        (UUID(int=0), str(UUID(int=0))),
        (range(2), [0, 1]),
        (namedtuple("Row", "a b")(1, 2), {"a": 1, "b": 2}),
        (Account(), {"name": "ana", "pin": "**********"}),
        (Product(), {"name": "chair"}),
    ],
    ids=ascii,
)
async def test_a_result_reaches_the_model_as_json(start, value, shown):
    bench = await start(returning(lambda: value))
    assert await bench.seen("get") == {"status": "success", "data": shown}


HUGE = {
    "text": lambda: "x" * 5_000_000,
    "endless": itertools.count,
    "floats": lambda: [1 / 3] * 100_000,
    "long numbers": lambda: [10**1000] * 1000,
    "one number": lambda: 10**5000,
    "keys": lambda: {f"key{n}": n for n in range(100_000)},
    "one key": lambda: {"k" * 100_000: 1},
    "cycle": cycle,
}


@pytest.mark.parametrize("kind", HUGE)
async def test_a_huge_result_is_cut_and_marked(start, kind):
    bench = await start(returning(HUGE[kind]), limits=Limits(result_size=5000))
    text = json.dumps(await bench.seen("get"))
    assert "[cut" in text
    assert len(text) < 7000


async def test_an_object_with_no_chosen_fields_is_never_shown(start):
    result = await (await start(returning(Opaque))).seen("get")
    assert result["status"] == "error"
    assert "hidden" not in str(result)


@pytest.mark.parametrize("make", [Opaque, cycle, HUGE["text"], lambda: "\x00\ud800"])
async def test_a_write_stays_succeeded_whatever_it_returns(start, make):
    assert (await (await start(returning(make, write))).run("get")).state == "succeeded"
