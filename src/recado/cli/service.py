"""Commands that run the service: `serve`, `worker`, `migrate`, `prune` and `token`."""

import asyncio
import contextlib
import logging
import os
import signal
import socket
from typing import TYPE_CHECKING, Annotated, Any

import typer

import recado
from recado import ConfigError, User
from recado.cli import identity
from recado.cli.target import (
    Scopes,
    Store,
    Target,
    actions_of,
    load,
    load_either,
    load_without_keys,
    option,
    reporting_errors,
)
from recado.errors import needing
from recado.imports import importing

if TYPE_CHECKING:
    from recado import Actions, Assistant

log = logging.getLogger("recado")
commands = typer.Typer()
LogLevel = Annotated[str, option("LOG_LEVEL", "debug, info, warning or error.")]


@commands.command()
def serve(
    target: Target,
    host: Annotated[str, option("HOST", "0.0.0.0 lets other machines connect.")] = "127.0.0.1",
    port: Annotated[int, option("PORT", "0 picks a free one.", min=0, max=65535)] = 8000,
    store: Store = None,
    jwt_provider: identity.Provider = None,
    jwt_secret: identity.Secret = None,
    jwks_url: identity.KeysUrl = None,
    jwt_issuer: identity.Issuer = None,
    jwt_audience: identity.Audience = None,
    jwt_tenant_claim: identity.TenantClaim = None,
    jwt_scopes_claim: identity.ScopesClaim = None,
    auth: Annotated[
        str | None, option("AUTH", "MODULE:FUNCTION, from a request to its User, in place of JWT.")
    ] = None,
    mcp_audience: identity.McpAudience = None,
    mcp_url: Annotated[
        str | None, option("MCP_URL", "The public address of /mcp, if a proxy changes it.")
    ] = None,
    mcp_scopes: Annotated[
        str | None, option("MCP_SCOPES", "What MCP clients ask for as they log in, with commas.")
    ] = None,
    origins: Annotated[str, option("ORIGINS", "Other sites that may call, with commas.")] = "",
    grace: Annotated[
        int, option("GRACE", "Seconds that turns get to end after SIGTERM.", min=0)
    ] = 20,
    log_level: LogLevel = "info",
) -> None:
    """Serve an assistant over HTTP."""
    with reporting_errors(logs=False):
        with importing():
            from recado.server import create_app
            from recado.server.identity import MAKE_SECRET, is_guessable
            from recado.server.keys import LOOPBACK

        tokens = identity.token_settings(
            jwt_provider, jwt_secret, jwks_url, jwt_issuer, jwt_tenant_claim, jwt_scopes_claim
        )
        # Beside --auth, the tokens of /mcp still need a key.
        if bool(tokens) != bool(mcp_audience or not auth):
            raise ConfigError(
                "The service needs one way to identify users. Set RECADO_JWT_SECRET, or pass "
                "--jwt-provider, --jwks-url or --auth. /mcp needs one of the first three."
            )
        identify: Any = load(auth) if auth else tokens and tokens(audience=jwt_audience)
        mcp = None
        if tokens and mcp_audience:
            mcp = tokens(audience=mcp_audience, resource=mcp_url, scopes_supported=mcp_scopes)
        if jwt_secret and is_guessable(jwt_secret) and host not in LOOPBACK:
            raise ConfigError(
                "The JWT secret is a placeholder or a pattern, so others could guess it and sign "
                f"in as anyone. {MAKE_SECRET.format(32)}"
            )
        assistant = _prepare(target, store, log_level)
        app = create_app(
            assistant, auth=identify, mcp=mcp, origins=origins.replace(",", " ").split()
        )
        run_server(app, assistant, listen(host, port), grace=grace)


@commands.command()
def worker(target: Target, store: Store = None, log_level: LogLevel = "info") -> None:
    """Run recovery and deliver notices, with no model and no HTTP."""

    async def work(actions: "Actions") -> None:
        stopping = asyncio.Event()
        for each in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(each, stopping.set)
        async with actions.opened(recovery=True):
            log.info("The worker is running.")
            await stopping.wait()

    with reporting_errors(logs=False):
        asyncio.run(work(actions_of(_prepare(target, store, log_level))))


@commands.command()
def migrate(
    target: Annotated[
        str | None, typer.Argument(metavar="[MODULE:ASSISTANT]", envvar="RECADO_ASSISTANT")
    ] = None,
    store: Store = None,
) -> None:
    """Bring a store up to this version's format. Opening an assistant does the same."""
    from recado.store import store_for
    from recado.store.tables import REVISION

    async def open_and_close(url: str) -> None:
        await (opened := store_for(url)).open()
        await opened.close()

    with reporting_errors():
        if not (url := store or (target and load_without_keys(target).store)):
            raise ConfigError("Name the store: pass MODULE:ASSISTANT or --store.")
        asyncio.run(open_and_close(url))
        typer.echo(f"The store has format {REVISION}.")


@commands.command()
def prune(
    target: Target,
    days: Annotated[float, option("RETENTION_DAYS", "Delete conversations idle for this long.")],
    record_days: Annotated[
        float | None,
        option("RECORD_DAYS", "Also delete settled proposals and audit events this old."),
    ] = None,
    store: Store = None,
) -> None:
    """Apply a retention period. Nothing pending or unsettled is deleted."""

    async def apply(actions: "Actions") -> dict[str, int]:
        async with actions.opened(recovery=False, create=False):
            return await actions.prune(days, record_days=record_days)

    with reporting_errors():
        gone = asyncio.run(apply(actions_of(load_without_keys(target, store))))
        typer.echo(f"Deleted {', '.join(f'{name}: {count}' for name, count in gone.items())}.")


@commands.command()
def token(
    user: Annotated[str, typer.Argument(help="The user's id.")],
    tenant: str = "",
    scope: Scopes = None,
    locale: str = "en",
    timezone: str = "UTC",
    seconds: Annotated[int, typer.Option(help="How long it is valid.")] = 3600,
    jwt_secret: identity.Secret = None,
    jwt_issuer: identity.Issuer = None,
    jwt_audience: identity.Audience = None,
    mcp: Annotated[bool, typer.Option("--mcp", help="For /mcp: RECADO_MCP_AUDIENCE.")] = False,
    mcp_audience: Annotated[str | None, typer.Option(help="For /mcp, with this `aud`.")] = None,
) -> None:
    """Sign a token with the shared secret, for development."""
    with reporting_errors():
        from recado.server import JWT

        if not jwt_secret:
            raise ConfigError("Set RECADO_JWT_SECRET to the secret that the service has.")
        if mcp and not (mcp_audience := mcp_audience or os.getenv("RECADO_MCP_AUDIENCE")):
            raise ConfigError("Set RECADO_MCP_AUDIENCE to the audience that /mcp has.")
        signer = JWT(secret=jwt_secret, issuer=jwt_issuer, audience=mcp_audience or jwt_audience)
        typer.echo(signer.token(User(user, tenant, scope or (), locale, timezone), seconds))


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=4096)
    except OSError as error:
        raise ConfigError(f"Can't listen on {host}:{port}: {error.strerror}.") from None


def run_server(
    app: Any, assistant: "Assistant | Actions", listener: socket.socket, *, grace: int
) -> None:
    with needing("server"):
        import uvicorn

    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=log.isEnabledFor(logging.DEBUG),
        server_header=False,
        ws="none",
        backlog=4096,
        timeout_keep_alive=75,  # Longer than load balancers keep a connection idle.
    )

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            hurrying = asyncio.create_task(self._hurry())
            await super().shutdown(sockets)
            hurrying.cancel()

        async def _hurry(self) -> None:
            """uvicorn's own timeout would answer 500 to requests whose turns run on."""
            await asyncio.sleep(grace)
            log.info("The grace period is over, so turns are stopped.")
            if isinstance(assistant, recado.Assistant):
                await assistant.stop_turns()
            await asyncio.sleep(2)
            for connection in list(self.server_state.connections):
                connection.transport.abort()

    async def run() -> None:
        async with assistant:  # Here, so that a wrong set-up is an error of one line.
            host, port = listener.getsockname()[:2]
            log.info("Serving on http://%s:%s", f"[{host}]" if ":" in host else host, port)
            # uvicorn raises the signal again as it ends, and claimed effects have yet to finish.
            for each in (signal.SIGINT, signal.SIGTERM):
                signal.signal(each, lambda *_: setattr(server, "should_exit", True))
            await server.serve([listener])

    server = Server(config)
    with (
        contextlib.closing(listener),
        asyncio.Runner(loop_factory=config.get_loop_factory()) as loop,
    ):
        loop.run(run())


def _prepare(target: str, store: str | None, log_level: str) -> "Assistant | Actions":
    """The application is imported first, so that its own logging and tracing come before ours."""
    if (level := logging.getLevelNamesMapping().get(log_level.upper())) is None:
        raise ConfigError(
            f"There is no log level {log_level!r}. Use debug, info, warning or error."
        )
    assistant = load_either(target, store)
    logging.basicConfig(level=level, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    for name in ("alembic", "mcp.server"):
        logging.getLogger(name).setLevel(logging.WARNING)
    if any(map(os.getenv, ["OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"])):
        _export_spans()
    return assistant


def _export_spans() -> None:
    with needing("otel"):
        from opentelemetry import trace
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor

    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        provider = TracerProvider()
        provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        trace.set_tracer_provider(provider)
