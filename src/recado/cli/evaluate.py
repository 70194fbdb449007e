"""`recado eval`, and `recado export`, which makes a case of a stored conversation."""

import asyncio
import io
import json
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import recado
from recado import ConfigError, NotFound, User
from recado.cli.target import Store, Target, load, load_without_keys, reporting_errors, with_model
from recado.text import visible

if TYPE_CHECKING:
    from recado import Assistant
    from recado.testing.evaluation import Contender, Results, Suite

commands = typer.Typer()
SHOWN_FAILURES = 20


def _several(name: str, help: str, metavar: str) -> Any:
    return typer.Option(name, help=f"{help} May be repeated.", metavar=metavar, show_default=False)


@commands.command("eval")
def evaluate(
    cases: Annotated[Path, typer.Argument(metavar="CASES", help="A YAML or JSON Lines file.")],
    assistants: Annotated[
        list[str] | None, _several("--assistant", "In place of the file's own.", "MODULE:NAME")
    ] = None,
    models: Annotated[
        list[str] | None, _several("--model", "In place of the assistant's own.", "MODEL")
    ] = None,
    repeats: Annotated[int, typer.Option(min=1, max=100, help="Trials of each case.")] = 1,
    tags: Annotated[list[str] | None, _several("--tag", "Only cases with this tag.", "TAG")] = None,
    names: Annotated[list[str] | None, _several("--case", "Only this case.", "NAME")] = None,
    out: Annotated[Path, typer.Option(help="The folder for the reports.")] = Path("eval-results"),
    resume: Annotated[bool, typer.Option("--resume", help="Keep the trials in --out.")] = False,
    min_pass: Annotated[
        float, typer.Option(min=0, max=1, help="The share of trials that must pass.")
    ] = 1.0,
    hooks: Annotated[bool, typer.Option("--hooks", help="Call notify= and escalate=.")] = False,
) -> None:
    """Play cases against an assistant. Its tools really run, so point them at test data."""
    from recado.testing import reports
    from recado.testing.cases import read_cases
    from recado.testing.page import as_html

    with reporting_errors():
        sys.path[:] = [str(Path.cwd()), *sys.path, str(cases.parent.absolute())]
        suite = _narrowed(read_cases(cases), tags or [], names or [])
        if not (targets := assistants or list(filter(None, [suite.assistant]))):
            raise ConfigError(f"Pass --assistant MODULE:NAME, or add `assistant:` to {cases}.")
        contenders = _contenders(targets, models or [])
        files = {"report.html": as_html, "results.json": reports.as_json}
        files["junit.xml"] = reports.as_junit
        journal = out / "trials.jsonl"
        try:
            out.mkdir(parents=True, exist_ok=True)
            for name in files:  # A run that is cut short mustn't leave the last one's verdict.
                (out / name).unlink(missing_ok=True)
            if not resume and journal.exists():
                journal.replace(out / "trials.previous.jsonl")
        except OSError as error:
            raise ConfigError(f"--out {out} can't be written: {error.strerror}.") from None
        results = _run(suite, contenders, repeats, journal=journal, hooks=hooks)
        for name, render in files.items():
            (out / name).write_bytes(render(results))
        _print(results, suite)
        typer.echo(f"\nTranscripts and plots: {out / 'report.html'}")
        if not results.meets(min_pass):
            raise typer.Exit(1)


@commands.command()
def export(
    target: Target,
    conversation: Annotated[str, typer.Argument(help="Its id.")],
    user: Annotated[str, typer.Option(help="The id of the user whose conversation it is.")],
    tenant: str = "",
    locale: str = "en",
    timezone: str = "UTC",
    store: Store = None,
    jsonl: Annotated[bool, typer.Option("--jsonl", help="In place of YAML.")] = False,
) -> None:
    """Print a stored conversation as a case file for `recado eval`."""
    import yaml

    from recado.testing import exporting

    async def read(assistant: "Assistant") -> dict[str, Any]:
        async with assistant.without_model(recovery=False):
            owner = User(user, tenant, (), locale, timezone)
            try:
                return await exporting.export(assistant, conversation, user=owner)
            except NotFound:
                hint = "Check --user, --tenant and --store."
                raise NotFound(f"User {user!r} has no such conversation. {hint}") from None

    with reporting_errors():
        file = {
            "assistant": target,
            **asyncio.run(read(with_model(load_without_keys(target, store)))),
        }
    if jsonl:
        cases = file.pop("cases")
        text = "".join(f"{json.dumps(each)}\n" for each in [file, *cases])
    else:
        text = yaml.safe_dump(file, allow_unicode=True, sort_keys=False, width=100)
    typer.echo(text.encode(), nl=False)  # A case file is UTF-8, whatever the locale.


def _narrowed(suite: "Suite", tags: list[str], names: list[str]) -> "Suite":
    from recado.testing.cases import closest

    known = [case.name for case in suite.cases]
    for name in names:
        if name not in known:
            raise ConfigError(f"No case is named {name!r}. {closest(name, known)}")
    chosen = [
        case
        for case in suite.cases
        if {*tags} <= {*case.tags} and case.name in (names or [case.name])
    ]
    if not chosen:
        raise ConfigError(f"No case has the tags {', '.join(tags)}.")
    return replace(suite, cases=chosen)


def _contenders(targets: list[str], models: list[str]) -> "dict[str, Contender]":
    """Each assistant with each model. Any other contender brings its own."""
    entries: list[tuple[str, str, Contender]] = []  # A short name, and a full one.
    for target in dict.fromkeys(targets):
        found = load(target)
        if isinstance(found, recado.Assistant) and models:
            for model in dict.fromkeys(models):
                copy = found.but(model=load(model[1:]) if model.startswith("@") else model)
                entries.append((copy.model.name, f"{target} on {model}", copy))
        elif isinstance(found, recado.Assistant) and len(targets) == 1:
            entries.append((found.model.name, target, found))
        elif all(hasattr(found, each) for each in ("ask", "approve", "reject")):
            entries.append((target.partition(":")[2], target, found))
        else:
            raise ConfigError(f"{target} is not an Assistant, and lacks ask, approve or reject.")
    by_short_name = {short: contender for short, _, contender in entries}
    if len(by_short_name) == len(entries):
        return by_short_name
    return {full: contender for _, full, contender in entries}


def _run(
    suite: "Suite", contenders: "dict[str, Contender]", repeats: int, **options: Any
) -> "Results":
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from recado.testing.evaluation import Trial, evaluate

    console, done = Console(stderr=True), Counter[bool]()
    total = len(suite.cases) * len(contenders) * repeats
    columns = [*Progress.get_default_columns(), MofNCompleteColumn()]
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Starting", total=total)

        def advance(trial: Trial) -> None:
            done[trial.passed] += 1
            bar.update(task, advance=1, description=f"{done[False]} failed")
            if not console.is_terminal:  # A CI job that prints nothing looks hung.
                verdict = "pass" if trial.passed else "FAIL"
                line = f"[{done.total()}/{total}] {verdict} {trial.contender}: {trial.case}"
                typer.echo(visible(line), err=True)

        try:
            return asyncio.run(
                evaluate(suite, contenders, repeats=repeats, on_trial=advance, **options)
            )
        except KeyboardInterrupt:
            console.print(f"Stopped after {done.total()} of {total}. Add --resume to go on.")
            raise


def _print(results: "Results", suite: "Suite") -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    from recado.testing.reports import described, figures

    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe's encoding may lack a model's words.
        sys.stdout.reconfigure(errors="backslashreplace")
    console = Console(highlight=False)
    # One failure of each case is enough here, and wrong effects come first.
    failed = {(each.contender, each.case): each for each in results.trials if each.failures}
    failed |= {(t.contender, t.case): t for t in results.trials if t.has("wrong effect")}
    worst = sorted(failed.values(), key=lambda trial: not trial.has("wrong effect"))
    for trial in worst[:SHOWN_FAILURES]:
        title = visible(f"{trial.case} ({trial.contender}), {suite.where(trial.case)}")
        console.print(Text.assemble(("FAIL ", "bold red"), title), soft_wrap=True)
        for failure in trial.failures:
            console.print(Text(f"  {visible(described(failure))}"), soft_wrap=True)
    if worst[SHOWN_FAILURES:]:
        console.print(f"And {len(worst) - SHOWN_FAILURES} more, in the report.")

    names = (Text(visible(score.contender)) for score in results.scores)
    headers = [Column(name, justify="right", overflow="fold") for name in names]
    table = Table("", *headers, box=None, pad_edge=False)
    columns = [
        figures(score) | {f"Tagged {tag}": str(rate) for tag, rate in score.by_tag.items()}
        for score in results.scores
    ]
    for row in columns[0]:
        table.add_row(Text(visible(row)), *(each[row] for each in columns))
    console.print("", table)
