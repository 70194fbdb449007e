"""Commands for operators. They load no model, and never create a store."""

import asyncio
import difflib
import getpass
from collections.abc import Awaitable, Callable, Mapping, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, cast

import typer
from pydantic_core import to_json

from recado import ConfigError, User
from recado.cli.target import Store, Target, actions_of, load_without_keys, option, reporting_errors
from recado.proposals import State
from recado.text import visible
from recado.user import OPERATE

if TYPE_CHECKING:
    from recado import Actions

T = TypeVar("T")
commands = typer.Typer()
Tenant = Annotated[str, option("TENANT", "Whose records. By default, users with no tenant.")]
AsJSON = Annotated[bool, typer.Option("--json", help="Print JSON in place of a table.")]
Limit = Annotated[int, typer.Option(min=1, max=100_000, help="The most rows to print.")]


class Outcome(StrEnum):
    succeeded = "succeeded"
    failed = "failed"


@commands.command()
def proposals(
    target: Target,
    state: Annotated[str | None, typer.Option(help="By default, pending and unsettled.")] = None,
    tenant: Tenant = "",
    before: Annotated[str | None, typer.Option(help="The id that ended the last page.")] = None,
    limit: Limit = 50,
    store: Store = None,
    json: AsJSON = False,
) -> None:
    """List a tenant's proposals, newest first."""
    found = _as_operator(
        target,
        store,
        tenant,
        lambda actions, user: actions.proposals(
            cast(State | None, state), user=user, before=before, limit=limit
        ),
    )
    columns: dict[str, Callable[[Any], Any]] = {
        "id": lambda each: each.id,
        "created (UTC)": lambda each: f"{each.created_at:%F %T}",
        "state": lambda each: each.state,
        "requester": lambda each: each.requester.id,
        "summary": lambda each: each.summary,
    }
    missing = f"{state} proposals" if state else "open proposals. --state lists others"
    _print(found, None if json else columns, f"Tenant {tenant!r} has no {missing}.")


@commands.command()
def audit(
    target: Target,
    proposal: Annotated[str | None, typer.Option(help="Only this proposal's events.")] = None,
    conversation: Annotated[str | None, typer.Option(help="Only this one's events.")] = None,
    tenant: Tenant = "",
    after: Annotated[
        int | None, typer.Option(min=0, max=2**53, help="Those after this number, not the latest.")
    ] = None,
    limit: Limit = 50,
    store: Store = None,
    json: AsJSON = False,
) -> None:
    """Print a tenant's latest audit events, oldest first."""
    found = _as_operator(
        target,
        store,
        tenant,
        lambda actions, user: actions.audit(
            user=user,
            conversation=conversation,
            proposal=proposal,
            after=after or 0,
            limit=limit,
            newest_first=after is None,
        ),
    )
    columns: dict[str, Callable[[Any], Any]] = {
        "number": lambda each: each.number,
        "at (UTC)": lambda each: f"{each.at:%F %T}",
        "event": lambda each: each.event,
        "actor": lambda each: each.actor,
        "tool": lambda each: each.tool,
        "detail": lambda each: " ".join(filter(None, [each.proposal, each.detail])),
    }
    found.sort(key=lambda each: each.number)
    _print(found, None if json else columns, f"Tenant {tenant!r} has no such events.")


@commands.command()
def resolve(
    target: Target,
    id: Annotated[str, typer.Argument(help="An uncertain or running proposal.")],
    outcome: Annotated[Outcome, typer.Argument(help="What the business system shows.")],
    note: Annotated[str, typer.Option(help="The evidence, for the audit trail.")] = "",
    tenant: Tenant = "",
    operator: Annotated[str | None, option("OPERATOR", "By default, your login.")] = None,
    store: Store = None,
    json: AsJSON = False,
) -> None:
    """Settle an effect whose outcome Recado could not learn."""
    state: Any = outcome.value
    reply = _as_operator(
        target,
        store,
        tenant,
        lambda actions, user: actions.resolve(id, state, user=user, note=note),
        operator or getpass.getuser(),
    )
    typer.echo(_as_json(reply.receipts[0]) if json else visible(f"{id} {state}: {reply.text}"))


@commands.command()
def adopt(target: Target, store: Store = None) -> None:
    """Give the store's unnamed rows to this assistant's name. Stop the unnamed one first."""
    from recado.store import owners, store_for

    async def move(actions: "Actions") -> dict[str, int]:
        if actions.name is None:
            raise ConfigError("This assistant has no name. Give it a name= first.")
        await (opened := store_for(actions.store, actions.name)).open(create=False)
        try:
            return await opened.write(owners.adopt, synced=True)
        finally:
            await opened.close()

    with reporting_errors():
        moved = asyncio.run(move(actions := actions_of(load_without_keys(target, store))))
        counts = (f"{name}: {moved[name]}" for name in ("conversations", "proposals", "audit"))
        typer.echo(f"Moved to {actions.name!r}: {', '.join(counts)}.")


@commands.command()
def pins(
    target: Target,
    accept: Annotated[
        list[str] | None, typer.Option(help="A tool whose change you have read. May be repeated.")
    ] = None,
    store: Store = None,
) -> None:
    """Show how MCP tools differ from their pinned definitions, or accept a change."""
    from recado.sources.mcp import MCP

    async def review(actions: "Actions", user: User) -> None:
        servers = [each for each in actions.toolbox.sources if isinstance(each, MCP)]
        changed = {tool: server for server in servers for tool in server.changed()}
        if unknown := [tool for tool in accept or () if tool not in changed]:
            raise ConfigError(f"No MCP tool called {unknown[0]!r} has changed.")
        for tool in accept or changed:
            then, now = (_as_json(each).splitlines() for each in changed[tool].changed()[tool])
            lines = difflib.unified_diff(then, now, f"{tool}, pinned", f"{tool}, now", lineterm="")
            typer.echo("\n".join(map(visible, lines)))
            if accept:
                await changed[tool].accept(tool)
                typer.echo(f"Accepted. Restart the service to offer {tool} again.")
        if not changed:
            typer.echo("No tool differs from its pin.")

    _as_operator(target, store, "", review)


def _as_operator(
    target: str,
    store: str | None,
    tenant: str,
    ask: Callable[["Actions", User], Awaitable[T]],
    name: str = "(operator)",
) -> T:
    async def run(actions: "Actions") -> T:
        async with actions.opened(recovery=False, create=False):
            return await ask(actions, User(name, tenant, [OPERATE]))

    with reporting_errors():
        return asyncio.run(run(actions_of(load_without_keys(target, store))))


def _as_json(value: Any) -> str:
    """In ASCII, so that it can't drive a terminal either."""
    return to_json(value, indent=2, fallback=str, ensure_ascii=True).decode()


def _print(
    rows: Sequence[Any], columns: Mapping[str, Callable[[Any], Any]] | None, otherwise: str
) -> None:
    if columns is None:
        typer.echo(_as_json(rows))
    elif not rows:
        typer.echo(otherwise, err=True)
    else:
        from rich.console import Console
        from rich.table import Table
        from rich.text import Text

        table = Table(box=None, pad_edge=False)
        *short, long = columns
        for name in short:
            table.add_column(name, no_wrap=True)
        table.add_column(long, overflow="fold")
        for row in rows:
            table.add_row(*(Text(visible(str(cell(row) or ""))) for cell in columns.values()))
        console = Console()
        # An id that is cut can't be copied, so a narrow terminal wraps whole lines instead.
        Console(width=max(console.width, 140) if console.is_terminal else 10_000).print(table)
