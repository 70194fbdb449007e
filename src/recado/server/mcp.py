"""`/mcp`: the assistant's tools for other agents, on the official SDK's stateless transport."""

import asyncio
import logging
import re
from collections.abc import Collection
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

import mcp_types as types
from fastapi import FastAPI, Request, Response
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.exceptions import MCPError
from starlette.exceptions import HTTPException
from starlette.types import Message, Receive, Scope, Send

from recado.errors import ConfigError, RecadoError
from recado.server import mcp_tools
from recado.server.admission import Admission
from recado.server.identity import JWT
from recado.server.problems import Unauthorized, as_http
from recado.user import User

log = logging.getLogger("recado")
METADATA = "/.well-known/oauth-protected-resource/mcp"
_ENDPOINT = re.compile(r"https?://\S+/mcp")
Context = ServerRequestContext[Any, Any]


def add_routes(app: FastAPI, admission: Admission, tokens: JWT, origins: Collection[str]) -> None:
    """Where the issuer is an address, a client can find out how to log in (RFC 9728)."""
    if tokens.resource and not _ENDPOINT.fullmatch(tokens.resource):
        raise ConfigError("resource= is the public address of /mcp, as in 'https://HOST/mcp'.")
    if tokens.scopes_supported is not None:

        @app.get(METADATA, include_in_schema=False)
        async def metadata(request: Request, response: Response) -> dict[str, Any]:
            response.headers["Cache-Control"] = "no-store"  # It may repeat the request's headers.
            scopes = tokens.scopes_supported
            return {
                "resource": f"{_public_root(request, tokens)}/mcp",
                "authorization_servers": [tokens.issuer],
                **({"scopes_supported": scopes} if scopes else {}),
            }

    app.router.add_route("/mcp", _Endpoint(admission, tokens, origins), include_in_schema=False)  # type: ignore[arg-type]


def _public_root(request: Request, tokens: JWT) -> str:
    """A client refuses a document that names another address than the one it called."""
    for address in (tokens.resource, tokens.audience):
        if address and _ENDPOINT.fullmatch(address):
            return address.removesuffix("/mcp")
    headers = request.headers
    secure = headers.get("x-forwarded-proto", request.url.scheme).startswith("https")
    host = headers.get("x-forwarded-host", request.url.netloc).partition(",")[0].strip()
    place = quote(host + request.scope.get("root_path", ""), safe="/:[]")
    return f"{'https' if secure else 'http'}://{place}"


def _challenge(request: Request, tokens: JWT) -> str:
    if (scopes := tokens.scopes_supported) is None:
        return "Bearer"
    scope = f', scope="{" ".join(scopes)}"' if scopes else ""
    return f'Bearer resource_metadata="{_public_root(request, tokens)}{METADATA}"{scope}'


class _Endpoint:
    def __init__(self, admission: Admission, tokens: JWT, origins: Collection[str]) -> None:
        self._admission = admission
        self._tokens = tokens
        self._origins = origins
        self._server: Server[Any] = Server(
            "recado",
            version=version("recado"),
            instructions=mcp_tools.INSTRUCTIONS,
            on_list_tools=self._list,
            on_call_tool=self._call,
            # Only the body's arguments are read. Without this, each call would list all the tools.
            get_tool_input_schema=lambda name: None,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = await self._admit(Request(scope, receive))
        unread = [{"type": "http.request", "body": await request.body()}]

        async def again() -> Message:
            return unread.pop() if unread else await receive()

        # One for each request: it holds no session, and a mounted app has no start-up to run it in.
        manager = StreamableHTTPSessionManager(
            self._server,
            json_response=True,
            stateless=True,
            max_request_body_size=self._admission.limits.body_size,
        )
        async with manager.run():
            await manager.handle_request(scope, again, send)

    async def _admit(self, request: Request) -> Request:
        if request.headers.get("origin") not in (None, *self._origins):  # As MCP requires.
            raise HTTPException(403, "This page's origin is not listed in origins=.")
        try:
            request = await self._admission.admit(request)
        except Unauthorized as error:
            challenge = {"WWW-Authenticate": _challenge(request, self._tokens)}
            raise HTTPException(401, error.detail, challenge) from None
        if request.method != "POST":
            raise HTTPException(405, "This endpoint keeps no session.", {"Allow": "POST"})
        return request

    async def _list(
        self, context: Context, params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        if params and params.cursor is not None:
            raise MCPError(types.INVALID_PARAMS, "There is no such page. All tools are in one.")
        guest = self._admission.assistant.guest(user=_user(context))
        return types.ListToolsResult(tools=await mcp_tools.listing(guest))

    async def _call(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        user = _user(context)
        try:
            guest = self._admission.assistant.guest(user=user)
            calling = self._admission.start(
                user, lambda: mcp_tools.call(guest, params.name, params.arguments or {})
            )
            return await asyncio.shield(calling)
        except MCPError:
            raise
        except Exception as error:  # Under older revisions the SDK would send its text.
            if not isinstance(error, RecadoError | HTTPException):
                log.exception("An MCP call failed.")
            http = as_http(error)
            passing = http.status_code in (409, 429, 503)
            return mcp_tools.result("unavailable" if passing else "error", message=http.detail)


def _user(context: Context) -> User:
    assert context.request
    user: User = context.request.state.user
    return user
