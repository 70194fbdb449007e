"""A real service on loopback, with a small shop behind it, and a browser's tabs on it."""

import asyncio
import contextlib
import socket
import threading
import time
from decimal import Decimal
from typing import Annotated

import uvicorn
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright
from pydantic import Field

from recado import (
    Assistant,
    Cap,
    Day,
    Effect,
    Limits,
    Moment,
    Refused,
    Resource,
    Running,
    User,
    anyone,
    read,
    requester,
    write,
)
from recado.server import JWT, create_app
from recado.testing import Scripted, call
from tests.browser.install import find

AUTH = JWT(secret="a secret of thirty-two bytes, or more")
ANA = User("ana", "casa")
BEN = User("ben", "casa")
SOL = User("sol", "casa", ["supervisor", "recado:operate"])
MOVE = call("move", parcel="P-1", day="2031-03-04")
SUMMARY = "Move the chair to 2031-03-04?"
SIDEWAYS = {"width": 667, "height": 320}
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 700}
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find(), args=FLAGS)


class Shop:
    """`effects` is what really happened. `answer` is what the next move does once it is made."""

    def __init__(self, expires=900):
        self.parcel = {"id": "P-1", "item": "chair", "version": 1}
        self.effects, self.answer, self.findable = [], None, False
        self.objection = None  # What the check of a move raises.
        mine = Resource(
            load=lambda id: self.parcel if id == "P-1" else None,
            allow=lambda user, parcel: True,
            version=lambda parcel: parcel["version"],
        )

        @read(allow=anyone)
        async def price(sku: str) -> int:
            return 90

        @write(confirm="Move the {parcel.item} to {day}?", done="Moved to {day}.", expires=expires)
        async def move(parcel: Annotated[dict, mine], day: str) -> None:
            if isinstance(self.answer, Refused):
                raise self.answer
            self.effects.append(day)
            if self.answer:
                raise self.answer

        @move.check
        async def no_holidays(day: str) -> None:
            if self.objection:
                raise self.objection
            if day.endswith("12-25"):
                raise Refused("Nobody delivers on that day.")

        @move.reconcile
        async def find_move(effect: Effect) -> bool | None:
            return self.findable or None

        async def supervisor(user, proposal):
            return "supervisor" in user.scopes

        @write(allow=anyone, confirm="Refund ${amount}?", done="Refunded.", approver=supervisor)
        async def refund(amount: int) -> None:
            self.effects.append(amount)

        caps = [Cap(100, of="amount", beyond=supervisor)]

        @write(allow=anyone, confirm="Credit ${amount}?", done="Credited.", caps=caps)
        async def credit(amount: int) -> None:
            self.effects.append(amount)

        @write(allow=anyone, confirm="Wire it?", approver=[requester, supervisor, supervisor])
        async def wire() -> None:
            self.effects.append("wired")

        @write(allow=anyone, confirm="Pack it?")
        async def pack(label: str, count: int, gift: bool, extras: list[str]) -> None:
            self.effects.append((label, count, gift, extras))

        orders = {"O-1": {"id": "O-1", "item": "mesa"}, "O-2": {"id": "O-2", "item": "silla"}}
        listed = Resource(
            load=lambda id: orders.get(id),
            allow=lambda user, order: True,
            choices=lambda user: orders.values() if user.id == "lola" else [],
            label=lambda order: order["item"],
        )

        @write
        async def pay(
            order: Annotated[dict, listed],
            amount: Annotated[Decimal, Field(gt=0, decimal_places=2)],
            when: Moment,
            day: Day | None = None,
        ) -> None:
            self.effects.append((order["id"], amount, when))

        @write(allow=anyone)
        async def export() -> Running:
            return Running("job-7")

        @export.reconcile
        async def find_export(effect: Effect) -> Running:
            return Running("job-7")

        @write(allow=lambda user: False)
        async def close() -> None: ...

        self.tools = [price, move, refund, pack, pay, export, close, credit, wire]


class Pause:
    """A model's step that waits for the test."""

    def __init__(self, answer):
        self.answer, self.reached, self.released = answer, threading.Event(), threading.Event()

    async def __call__(self, request):
        self.reached.set()
        while not self.released.is_set():
            await asyncio.sleep(0.01)
        return self.answer


class Server:
    """An app in a thread of its own, since Playwright has this one."""

    def __init__(self):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.origin = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        self.paths = []  # Of every request, with its query.

    @contextlib.contextmanager
    def serving(self, app, assistant=None):
        async def noting(scope, receive, send):
            self.paths.append(f"{scope['path']}?{scope['query_string'].decode()}")
            await app(scope, receive, send)

        async def serve():
            self.loop = asyncio.get_running_loop()
            async with assistant or contextlib.nullcontext():
                await self.uvicorn.serve([self.listener])

        options = {"lifespan": "off", "log_config": None, "ws": "none", "interface": "asgi3"}
        self.uvicorn = uvicorn.Server(uvicorn.Config(noting, **options))
        thread = threading.Thread(target=asyncio.run, args=[serve()], daemon=True)
        thread.start()
        while thread.is_alive() and not self.uvicorn.started:
            time.sleep(0.005)
        try:
            yield self
        finally:
            self.uvicorn.should_exit = self.uvicorn.force_exit = True
            thread.join()

    def run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self.loop).result()

    def drop_connections(self):
        async def drop():
            for each in list(self.uvicorn.server_state.connections):
                each.transport.abort()

        self.run(drop())


class Site(Server):
    def __init__(self, store, *, expires=900, auth=AUTH, origins=(), review=True, **limits):
        super().__init__()
        self.shop, self.model = Shop(expires), Scripted()
        self.assistant = Assistant(
            self.model, tools=self.shop.tools, store=store, review=review, limits=Limits(**limits)
        )
        self.app = create_app(self.assistant, auth=auth, origins=origins)

    def propose(self, tool, user=ANA, **arguments):
        return self.run(self.assistant.call(tool, arguments, user=user)).proposals[0]

    def leave_uncertain(self):
        self.shop.answer = ConnectionResetError()
        id = self.propose("move", parcel="P-1", day="Monday").id
        self.run(self.assistant.approve(id, user=ANA))
        return id

    def fill_conversation(self, messages):
        async def talk(id=None):
            for number in range(messages // 2):
                self.model.then(f"Answer **{number}**, with a list:\n\n- one\n- two")
                id = (await self.assistant.ask(f"Question {number}", id, user=ANA)).conversation
                self.model.requests.clear()

        self.run(talk())

    def fill_inbox(self, proposals):
        async def ask(number):
            await self.assistant.call("refund", {"amount": number}, user=User(f"u{number}", "casa"))

        async def fill():
            for start in range(0, proposals, 100):
                await asyncio.gather(*map(ask, range(start, min(start + 100, proposals))))

        self.run(fill())


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")


def composer(page):
    return page.locator("recado-chat .bottom textarea")


def say(page, text):
    replied(page)
    composer(page).fill(text)
    page.keyboard.press("Enter")


def replied(page):
    """Waits for the turn to end. A stale proposal's successor may be pending before that."""
    page.locator("recado-chat .bottom form button:enabled").wait_for()


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def card(page, state=None):
    return page.locator(f".card[data-state={state}]" if state else ".card")


def go(page, view):
    page.locator(f".tabs a[href='#{view}']").click()


def flaws(page):
    """What axe-core finds, of any impact, and whether anything needs scrolling sideways."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    found = page.evaluate("axe.run({ resultTypes: ['violations'] }).then((it) => it.violations)")
    wide = page.locator("html, main, header").evaluate_all(
        "all => all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.localName)"
    )
    return wide + [(each["id"], each["nodes"][0]["target"]) for each in found]
