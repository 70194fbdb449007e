"""`recado check`."""

from dataclasses import asdict
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from recado.cli.operating import AsJSON
from recado.cli.target import Target, load_without_keys, reporting_errors
from recado.text import visible

if TYPE_CHECKING:
    from recado.testing.checks import Report

commands = typer.Typer()


@commands.command()
def check(
    target: Target,
    accept: Annotated[
        list[str] | None,
        typer.Option(metavar="FINDING", help="One that you have looked into. May be repeated."),
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    json: AsJSON = False,
) -> None:
    """Print what each tool may do, and fail on hazards. It runs no model and no tool."""
    from recado.testing import checks

    with reporting_errors():
        report = checks.check(load_without_keys(target), accept=accept or ())
    if json:
        typer.echo(dumps(asdict(report), indent=2))
    else:
        _print(report)
    if report.errors or (strict and report.findings):
        raise typer.Exit(1)


def _print(report: "Report") -> None:
    for each in report.tools:
        name = typer.style(each.tool, bold=True)
        typer.echo(f"{name}({visible(', '.join(each.arguments))}) {each.does}")
        rows = [("" if n else "For", who) for n, who in enumerate(each.who)]
        rows += [("Confirmed", each.confirmation)] * (each.confirmation != "none")
        rows += [("Recovery", each.recovery)] if each.recovery else []
        for label, text in rows:
            typer.echo(f"  {typer.style(f'{label:<10}', dim=True)} {visible(text)}")
        typer.echo()
    for found in report.findings:
        level = typer.style(found.level, "red" if found.level == "error" else "yellow", bold=True)
        where = found.where.removeprefix(f"{Path.cwd()}/")
        typer.echo(f"{level} {visible(found.name)}  {typer.style(visible(where), dim=True)}")
        typer.echo(f"  {visible(found.message)}\n")
    errors = len(report.errors)
    counts = {"tool": len(report.tools), "error": errors, "warning": len(report.findings) - errors}
    typer.echo(", ".join(f"{n} {noun}{'s' * (n != 1)}" for noun, n in counts.items()) + ".")
    if errors:
        typer.echo("If one is no hazard in your application, pass its name to --accept.")
