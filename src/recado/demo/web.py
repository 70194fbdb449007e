"""The demo's console: the service, and beside it routes that sign anyone in and break things."""

import asyncio
import contextlib
import secrets
from datetime import date, timedelta
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import Lifespan

from recado import Assistant, Stale, User
from recado.demo.app import USERS
from recado.demo.courier import Delivery, courier
from recado.server import JWT, create_app
from recado.server.console import add_files

SILENCE_SECONDS = 4.0  # Recovery is quick, and a person needs time to read "unknown".


def create_demo(
    assistant: Assistant, first: str | None = None, lifespan: Lifespan[FastAPI] | None = None
) -> FastAPI:
    """`first` names the person whom the page begins as. Otherwise its language decides."""
    signer = JWT(secret=secrets.token_urlsafe(32))
    dispatcher = asyncio.Lock()  # Two moves at once would race for the delivery's version.
    demo = APIRouter(prefix="/demo/people", dependencies=[Depends(_require_own_page)])

    @demo.get("")
    async def people() -> dict[str, Any]:
        return {"people": {name: user.locale for name, user in USERS.items()}, "first": first}

    @demo.post("/{name}/token")
    async def token(user: Person) -> str:
        return signer.token(user)

    @demo.get("/{name}/courier")
    async def records(user: Person) -> dict[str, Any]:
        deliveries = await _deliveries(user)
        ids = {each.id for each in deliveries}
        changes = [each for each in await courier.changes() if each["delivery"] in ids]
        return {"deliveries": deliveries, "changes": changes, "losing": await _is_losing()}

    @demo.post("/{name}/lose")
    async def lose() -> None:
        courier.silence = SILENCE_SECONDS
        await courier.switch(lose_answer=True)

    @demo.post("/{name}/plant")
    async def plant() -> None:
        await courier.switch(plant_instruction=True)

    @demo.post("/{name}/meddle")
    async def meddle(user: Person) -> bool:
        """As a dispatcher, move each delivery that a card waits to move. True if one waits."""
        pending = await assistant.proposals("pending", user=user)
        asked = [each.arguments for each in pending if each.tool == "reschedule"]
        ids, days = {each["delivery"] for each in asked}, {each["day"] for each in asked}
        async with dispatcher:
            deliveries = await _deliveries(user)
            losing = await _is_losing()  # That fault is meant for the assistant's move.
            await courier.switch(lose_answer=False)
            for delivery in [each for each in deliveries if each.id in ids] or deliveries[:1]:
                await _dispatch(delivery, days, user)
            await courier.switch(lose_answer=losing)
        return bool(asked)

    app = FastAPI(openapi_url=None, lifespan=lifespan, telemetry={"logs": False})
    # Another site's name may be made to point at loopback, and its pages would count as ours.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    app.include_router(demo)
    add_files(app, Path(__file__).with_name("static"))
    app.mount("/", create_app(assistant, auth=signer))
    return app


async def _require_own_page(request: Request) -> None:
    local = request.client and ip_address(request.client.host).is_loopback
    if not local or request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        raise HTTPException(403, "The demo answers only its own page, on this machine.")


async def _person(name: str) -> User:
    if name not in USERS:
        raise HTTPException(404, f"The demo has: {', '.join(USERS)}.")
    return USERS[name]


Person = Annotated[User, Depends(_person)]


async def _deliveries(user: User) -> list[Delivery]:
    """A customer's own or, for the supervisor, the whole shop's."""
    staff = "supervisor" in user.scopes
    owners = [each for each in USERS.values() if each.tenant == user.tenant] if staff else [user]
    return [delivery for owner in owners for delivery in await courier.open_for(owner)]


async def _dispatch(delivery: Delivery, avoided: set[str], user: User) -> None:
    days = (date.today() + timedelta(ahead) for ahead in range(8, 29))
    day = next(
        it for it in days if it.weekday() < 5 and it != delivery.day and str(it) not in avoided
    )
    fee, key = await courier.fee(delivery.id, day, user), f"dispatcher-{secrets.token_hex(8)}"
    with contextlib.suppress(Stale):  # An approval has just moved it.
        await courier.move(delivery.id, day, fee, key, delivery.version)


async def _is_losing() -> bool:
    return bool((await courier.switch()).get("lose_answer"))
