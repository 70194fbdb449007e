from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import pytest

from recado import ConfigError, Day, Resource, User, anyone, read, write
from tests.tools.bench import DELIVERIES, Delivery, Mine, owns

if TYPE_CHECKING:
    from fractions import Fraction
    from queue import Queue


@dataclass
class Move:
    delivery: Mine
    day: Day


@dataclass
class Inline:
    delivery: Annotated[Delivery, Resource(DELIVERIES.get, owns)]


async def test_postponed_annotations_are_enforced_like_any_others(start):
    @write(done="{result}")
    def move(change: Move, user: User) -> str:
        return f"{user.id} {change.delivery.item} {change.day.year}"

    bench = await start(move)
    own, foreign = ({"delivery": id, "day": "4 March 2031"} for id in ("D1", "B1"))
    assert (await bench.run("move", change=own)).text == "ana chair 2031"
    assert (await bench.call("move", change=foreign)).status == "not_found"


def make_tool(rows):
    Local = Annotated[Delivery, Resource(rows.get, owns)]

    @read
    def look(delivery: Local, other: Annotated[Delivery, Resource(rows.get, owns)]) -> str:
        return delivery.item + rows[other.id].item

    return look


async def test_a_tool_made_in_a_function_finds_that_functions_names(start):
    bench = await start(make_tool(DELIVERIES))
    assert (await bench.call("look", delivery="D1", other="D2")).data == "chairdesk"
    assert (await bench.call("look", delivery="B1", other="D2")).status == "not_found"


async def test_a_provided_type_may_be_imported_for_type_checking_only(start):
    import queue

    @read(allow=anyone)
    def waiting(jobs: Queue) -> int:
        return jobs.qsize()

    assert (
        await (await start(waiting, provide={queue.Queue: queue.Queue})).call("waiting")
    ).data == 0


async def test_a_type_that_cannot_be_found_is_named(start):
    @read(allow=anyone)
    def share(part: Fraction): ...

    with pytest.raises(ConfigError, match=r"'share'.*Fraction.*module level"):
        await start(share)


async def test_a_resource_written_inside_a_dataclasss_annotation_is_refused(start):
    @read
    def look(it: Inline): ...

    with pytest.raises(ConfigError, match=r"'look'.*a name at module level"):
        await start(look)
