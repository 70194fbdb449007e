"""Tools as applications write them: under decorators, as objects, and as partials."""

import functools

import pytest

from recado import Refused, anyone, read, write
from tests.tools.test_start_up import refusal


def logged(function):
    return functools.wraps(function)(hidden(function))


def hidden(function):
    return lambda: function()


async def later():
    yield


def lazily():
    yield


class Stream:
    async def __call__(self):
        yield


@pytest.mark.parametrize(
    "body", [logged(later), logged(lazily), Stream(), functools.partial(logged(later))]
)
def test_a_generator_is_refused_however_it_is_wrapped(body):
    assert "is a generator" in refusal(write(body, name="send", allow=anyone))
    assert "is a generator" in refusal(write(lambda: None, name="send", allow=body))
    tool = write(lambda: None, name="send", allow=anyone)
    tool.check(body)
    assert "is a generator" in refusal(tool)


async def test_a_write_that_hides_a_generator_succeeds_only_if_its_code_ran(start):
    sent = []

    def send():
        for each in range(20_000):  # More than a result has room for.
            sent.append(each)
            yield each

    bench = await start(
        write(hidden(send), name="plain", allow=anyone),
        write(hidden(later), name="awaited", allow=anyone),
    )
    assert ((await bench.run("plain")).state, len(sent)) == ("succeeded", 20_000)
    assert (await bench.run("awaited")).state == "uncertain"


@pytest.mark.parametrize("generator", [later, lazily])
async def test_a_rule_or_a_check_that_hides_a_generator_lets_nothing_through(start, generator):
    checked = read(lambda: 1, name="checked", allow=anyone)
    checked.check(hidden(generator))
    bench = await start(checked, read(lambda: 1, name="ruled", allow=hidden(generator)))
    assert (await bench.call("checked")).status == "error"
    assert (await bench.call("ruled")).status == "denied"


async def test_a_coroutine_that_a_decorator_hands_back_is_awaited(start):
    async def send():
        raise Refused("It ran.")

    async def forgetful():
        return send()

    bench = await start(write(forgetful, allow=anyone))
    assert "It ran." in (await bench.run("forgetful")).text


class FindOrder:
    """A client of the shop."""

    async def __call__(self, shop: "str", number: "int") -> "list[str | int]":
        """Find an order."""
        return [shop, number]


def find_order(shop: str, number: int):
    """Find an order."""
    return [shop, number]


@pytest.mark.parametrize(
    "body",
    [
        functools.partial(FindOrder(), "tea"),
        functools.partial(find_order, shop="tea"),
        functools.update_wrapper(functools.partial(find_order, "tea"), find_order),
        functools.update_wrapper(functools.partial(find_order, shop="tea"), find_order),
        functools.lru_cache(functools.partial(find_order, shop="tea")),
    ],
)
async def test_the_model_cannot_see_or_change_what_a_partial_fixed(start, body):
    bench = await start(read(body, allow=anyone))
    spec = await bench.spec()
    assert (spec.name, spec.description) == ("find_order", "Find an order.")
    assert list(spec.schema["properties"]) == ["number"]
    assert (await bench.call("find_order", number=7)).data == ["tea", 7]
    assert (await bench.call("find_order", number=7, shop="x")).status == "invalid_arguments"


async def test_a_callable_object_is_named_after_its_class(start):
    bench = await start(read(FindOrder(), allow=anyone))
    assert (await bench.spec()).description == "Find an order."
    assert (await bench.call("find_order", shop="tea", number=7)).data == ["tea", 7]


SECTIONS = {
    "google": (
        "Find.\n\nArgs:\n    words: What to\n        look for.\n\n",
        "Never guess.\n\nReturns:\n    Prices in cents.\n\nNote:\n    Slow.",
    ),
    "numpy": (
        "Find.\n\nParameters\n----------\nwords : str\n    What to\n    look for.\n\n",
        "Returns\n-------\nint\n    Prices in cents.\n\nNotes\n-----\nSlow.",
    ),
    "sphinx": (
        "Find.\n\n:param words: What to\n    look for.\n:type words: str\n",
        ":returns: Prices in cents.\n\n.. note:: Slow.",
    ),
}


@pytest.mark.parametrize("style", SECTIONS)
async def test_the_model_reads_every_section_of_a_docstring_once(start, style):
    def find(words: str): ...

    find.__doc__ = "".join(SECTIONS[style])
    spec = await (await start(read(find, allow=anyone))).spec()
    assert spec.description == f"Find.\n\n{SECTIONS[style][1]}"
    assert spec.schema["properties"]["words"]["description"] == "What to\nlook for."


async def test_a_list_of_parameters_that_cannot_be_read_stays_in_the_description(start):
    def find(words: str):
        """Find.

        Args:
            words - what to look for
        """

    assert "what to look for" in (await (await start(read(find, allow=anyone))).spec()).description
