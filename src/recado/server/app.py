"""The ASGI app: the API, and the routes for whoever runs it."""

import contextlib
import re
from collections.abc import AsyncIterator, Iterable, Mapping
from importlib.metadata import version
from typing import Any, Protocol, runtime_checkable

from fastapi import FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from prometheus_client import CONTENT_TYPE_LATEST

from recado.api import Actions
from recado.assistant import Assistant
from recado.errors import ConfigError, needing
from recado.server import ag_ui, console, metrics, problems, routes
from recado.server.admission import Admission, Auth, arriving, bounded, is_stopping
from recado.server.identity import JWT

_REQUEST_HEADERS = (
    *("Authorization", "Content-Type", "Idempotency-Key", "Last-Event-ID"),
    *("MCP-Protocol-Version", "Mcp-Method", "Mcp-Name"),
)


@runtime_checkable
class _Slack(Protocol):
    """`recado.slack.Slack`, which can't be imported without its extra."""

    async def receive(
        self, assistant: Assistant | Actions, body: bytes, headers: Mapping[str, str]
    ) -> int: ...


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Admission is no dependency of FastAPI's, so what it asks for is added here."""
        described = super().openapi()
        described["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        for path, operations in described["paths"].items():
            for operation in operations.values() if path.startswith("/v1/") else ():
                operation["security"] = [{"token": []}]
        return described


def create_app(
    assistant: Assistant | Actions,
    *,
    auth: Auth,
    mcp: JWT | None = None,
    origins: Iterable[str] = (),
) -> FastAPI:
    """`auth` is a `JWT`, or any function from the request to its `User`, or to None.

    An `Actions` gets every route but those of turns and conversations.
    `mcp` turns on `/mcp`, for tokens with an audience of their own.
    `origins` are the other sites whose pages may call the API, such as "https://shop.example".
    """
    if not isinstance(assistant, Assistant | Actions):
        raise ConfigError("create_app takes an Assistant or an Actions.")
    if not callable(auth):
        raise ConfigError("auth= takes a JWT or a function of the request. Nobody is anonymous.")
    allowed = [_origin(each) for each in ([origins] if isinstance(origins, str) else origins)]
    own_audience = auth.audience if isinstance(auth, JWT) else None
    if mcp is not None and (not isinstance(mcp, JWT) or mcp.audience in (None, own_audience)):
        raise ConfigError(
            "/mcp needs a JWT with an audience of its own, other than that of /v1. With one token "
            "for both, an agent could approve its own proposals."
        )
    admission = Admission(assistant, auth, allowed, barred=mcp.audience if mcp else None)

    @contextlib.asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with assistant:
            yield

    app = _App(
        title="Recado",
        version=version("recado"),
        lifespan=lifespan,
        docs_url=None,  # These pages would load scripts from a third party.
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"logs": False, "operation_spans": False},  # Its logs would quote requests.
    )
    problems.handle_errors(app)
    api = routes.router_for(admission)
    routes.add_decisions(api, admission)
    routes.add_readings(api, admission)
    if isinstance(assistant, Assistant):
        routes.add_conversations(api, admission, assistant)
        routes.add_handoffs(api, assistant)
        app.include_router(ag_ui.router_for(admission, assistant))
    app.include_router(api)
    if mcp:
        with needing("mcp"):
            from recado.server.mcp import add_routes
        # It has its own admission, so that a runaway agent can't use up its user's requests.
        add_routes(app, Admission(assistant, mcp, allowed, barred=own_audience), mcp, allowed)
    actions = assistant.actions if isinstance(assistant, Assistant) else assistant
    if isinstance(inbox := actions.options["inbox"], _Slack):
        _add_slack(app, admission, inbox)
    _add_probes(app, admission)
    console.add_console(app)
    if allowed:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=allowed,
            allow_methods=["GET", "POST", "DELETE"],
            allow_headers=_REQUEST_HEADERS,
            expose_headers=["Date", "Link", "Retry-After", "WWW-Authenticate"],
        )
    return app


def _add_slack(app: FastAPI, admission: Admission, slack: _Slack) -> None:
    @app.post("/slack", operation_id="slack", response_class=Response)
    async def interact(request: Request) -> Response:
        """Slack's Request URL for interactivity. Its signature stands in for a token."""
        async with arriving():
            body = await bounded(request, admission.limits.body_size).body()
        await admission.open_assistant()
        return Response(None, await slack.receive(admission.assistant, body, request.headers))


def _add_probes(app: FastAPI, admission: Admission) -> None:
    @app.get("/healthz", operation_id="health")
    async def health() -> dict[str, str]:
        """The process is alive."""
        return {"status": "ok"}

    @app.get("/readyz", operation_id="readiness")
    async def readiness() -> dict[str, str]:
        """The store answers, and the process isn't stopping. Otherwise 503."""
        if is_stopping():
            raise problems.try_again(503, "The server is stopping.")
        await admission.open_assistant()
        await admission.assistant.ping()
        return {"status": "ok"}

    @app.get("/metrics", operation_id="metrics", response_class=Response)
    async def scrape(request: Request) -> Response:
        """From outside the private network, or through a proxy, it needs `recado:metrics`."""
        if not metrics.is_inside(request):
            routes.holder(await admission.admit(request), metrics.SCOPE)
        await admission.open_assistant()
        return Response(
            await metrics.exposition(admission.assistant), media_type=CONTENT_TYPE_LATEST
        )


def _origin(given: str) -> str:
    origin = given.strip().lower().removesuffix("/")
    if not re.fullmatch(r"https?://[\w.:\[\]-]+", origin):
        raise ConfigError(f"{given!r} is not an origin. List each, as in 'https://shop.example'.")
    return origin
