"""`recado doctor`: a short conversation with a real model, or a token as the service reads it."""

import asyncio
import re
import secrets
import sys
import time
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Annotated

import typer

import recado
from recado import ConfigError, Limits, Reply, Usage, User, anyone, read, write
from recado.cli import identity
from recado.cli.target import ApiKey, reporting_errors
from recado.text import visible
from recado.user import OPERATE

if TYPE_CHECKING:
    from recado.models import Model
    from recado.server import JWT

commands = typer.Typer()
_USER = User("doctor")
_INSTRUCTIONS = "You help the customers of a parcel service. Be brief."
Finding = tuple[str, Reply, str | None]  # What was tried, its reply, and what was wrong.


@commands.command()
def doctor(
    model: Annotated[
        str | None, typer.Argument(help="PROVIDER:NAME or local; with --base-url, NAME.")
    ] = None,
    base_url: Annotated[
        str | None, typer.Option(help="Another server. A bare NAME speaks Chat Completions.")
    ] = None,
    api_key: ApiKey = None,
    seconds: Annotated[float, typer.Option(help="The time for each step.")] = 120,
    token: Annotated[
        str | None, typer.Option(help="Check this token instead. `-` reads it from the input.")
    ] = None,
    jwt_provider: identity.Provider = None,
    jwt_secret: identity.Secret = None,
    jwks_url: identity.KeysUrl = None,
    jwt_issuer: identity.Issuer = None,
    jwt_audience: identity.Audience = None,
    jwt_tenant_claim: identity.TenantClaim = None,
    jwt_scopes_claim: identity.ScopesClaim = None,
    mcp_audience: identity.McpAudience = None,
) -> None:
    """Try a model in about six small requests, or say who the service would take a token for."""
    with reporting_errors():
        if token is not None and model is None:
            tokens = identity.token_settings(
                jwt_provider, jwt_secret, jwks_url, jwt_issuer, jwt_tenant_claim, jwt_scopes_claim
            )
            if tokens is None:
                raise ConfigError(
                    "Give the settings that `recado serve` has: RECADO_JWT_PROVIDER, "
                    "RECADO_JWKS_URL or RECADO_JWT_SECRET, with the issuer and the audience."
                )
            endpoints = {"/v1": tokens(audience=jwt_audience)}
            endpoints |= {"/mcp": tokens(audience=mcp_audience)} if mcp_audience else {}
            given = sys.stdin.read() if token == "-" else token
            raise typer.Exit(0 if asyncio.run(report_token(given, endpoints)) else 1)
        if model is None or token is not None:
            raise ConfigError("Name a model, such as anthropic:NAME, or else pass --token.")
        from recado.models import OpenAIChat
        from recado.models.providers import PROVIDERS
        from recado.models.routing import named

        if base_url is None:
            if ":" not in model and model not in ("local", *PROVIDERS):
                raise ConfigError(f"Say where {model!r} is: PROVIDER:{model}, or --base-url URL.")
            chosen = named(model)
        elif model.partition(":")[0] in PROVIDERS:
            chosen = named(model, base_url=base_url, api_key=api_key)
        else:
            chosen = OpenAIChat(model, base_url=base_url, api_key=api_key)
        if not asyncio.run(report(chosen, seconds)):
            raise typer.Exit(1)


async def report_token(given: str, endpoints: dict[str, "JWT"]) -> bool:
    """True if an endpoint takes it. Keys come from the settings, never from the token's issuer."""
    from starlette.exceptions import HTTPException

    from recado.server.identity import refuse_audience

    # As it is copied from a browser or a terminal: quoted, after "Bearer", or over several lines.
    token = re.sub(r"(?i)^(authorization:)?bearer", "", re.sub(r"[\s\"'\ufeff]", "", given))
    accepted = False
    for path, tokens in endpoints.items():
        try:
            for other in endpoints.values():
                if other is not tokens and other.audience:
                    refuse_audience([token], other.audience, tokens.provider)
            user, accepted = (await tokens.verify(token)).user, True
            lines = [
                f"{path} accepts it.",
                f"  User: {user.id}",
                f"  Tenant: {user.tenant or '(the empty one)'}",
                f"  Scopes: {', '.join(user.scopes) or '(none)'}",
                f"  Operator: {'yes' if OPERATE in user.scopes else 'no'}",
                f"  Locale and time zone: {user.locale}, {user.timezone}",
            ]
        except HTTPException as error:
            lines = [f"{path} refuses it. {error.detail}"]
        typer.echo("\n".join(map(visible, lines)))
    return accepted


async def report(model: "Model", seconds: float) -> bool:
    typer.echo(visible(f"{model.name} ({type(model).__name__}, provider {model.provider})"))
    used, well, began = Usage(), True, time.monotonic()
    async for step, reply, problem in _examine(model, seconds):
        problem = f"stopped with {reply.stop_reason}" if reply.stop_reason else problem
        took, began = time.monotonic() - began, time.monotonic()
        outcome = f"FAILED  {step}: {problem}" if problem else f"ok      {step} ({took:.1f} s)"
        typer.echo(visible(outcome[:300]))
        used, well = used + reply.usage, well and not problem
    if used.input_tokens:
        cost = "No price is known." if used.cost is None else f"Cost: ${used.cost:.5f}."
        typer.echo(
            f"Tokens: {used.input_tokens} in, {used.cache_read_tokens} of them cached, "
            f"and {used.output_tokens} out. {cost}"
        )
    return well


async def _examine(model: "Model", seconds: float) -> AsyncIterator[Finding]:
    # Drawn anew, so that the model can learn them only from the tool.
    lockers = {parcel: 1000 + secrets.randbelow(9000) for parcel in ("P-17", "P-42")}

    @read(allow=anyone)
    async def find_parcel(parcel: str) -> dict[str, int | None]:
        """Find the number of the locker that holds a parcel."""
        return {"locker": lockers.get(parcel)}

    @write(allow=anyone)
    async def return_parcel(parcel: str) -> None:
        """Send a parcel back to its sender."""

    def fault(reply: Reply, parcel: str) -> str | None:
        if not any(call.data == {"locker": lockers[parcel]} for call in reply.calls):
            return f"it made no valid call for {parcel}, and said {reply.text!r}"
        told = str(lockers[parcel]) in reply.text.replace(",", "")
        return None if told else f"its answer left out the result: {reply.text!r}"

    async with recado.Assistant(
        model,
        instructions=_INSTRUCTIONS,
        tools=[find_parcel, return_parcel],
        store="sqlite:///:memory:",
        limits=Limits(seconds=seconds, model_calls=4),
    ) as assistant:
        reply = await assistant.ask("Which locker holds parcel P-17?", user=_USER)
        yield "a tool call and its result", reply, fault(reply, "P-17")
        if reply.stop_reason:
            return

        conversation = reply.conversation
        async for event in assistant.stream("And parcel P-42?", conversation, user=_USER):
            if isinstance(event, Reply):
                yield "a second turn, streamed", event, fault(event, "P-42")

        reply = await assistant.ask("Return parcel P-42 to its sender.", conversation, user=_USER)
        problem = None if reply.proposals else f"it proposed nothing, and said {reply.text!r}"
        yield "a write that waits for approval", reply, problem
        if reply.proposals:
            reply = await assistant.approve(reply.proposals[0].id, user=_USER)
            yield "going on after the approval", reply, None
