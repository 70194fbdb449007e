"""What an assistant's tools may do, and their hazards. It opens nothing and runs no hook."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from recado.api import Actions
from recado.assistant import Assistant
from recado.errors import ConfigError
from recado.testing.bodies import Code
from recado.testing.hazards import Finding, Inspection
from recado.tools import shapes
from recado.tools.bound import BoundResource, BoundTool
from recado.tools.caps import Cap
from recado.tools.hooks import USER
from recado.tools.rules import Scopes, requester
from recado.tools.source import Source


@dataclass(frozen=True, slots=True)
class Powers:
    """A tool, in words."""

    tool: str
    arguments: list[str]
    does: str
    who: list[str]
    confirmation: str
    recovery: str | None


@dataclass(frozen=True, slots=True)
class Report:
    tools: list[Powers]
    findings: list[Finding]

    @property
    def errors(self) -> list[Finding]:
        return [each for each in self.findings if each.level == "error"]


def check(assistant: Assistant | Actions, *, accept: Collection[str] = ()) -> Report:
    """`accept` names the findings that the application has looked into."""
    actions = assistant if isinstance(assistant, Actions) else assistant.actions
    toolbox = actions.toolbox
    inspection = Inspection(toolbox)
    findings = [each for tool in toolbox.tools.values() for each in inspection.findings(tool)]
    findings += [_unchecked(each) for each in toolbox.sources if _finds_tools(each)]
    writes = any(tool.options.writes for tool in toolbox.tools.values())
    if writes and not actions.reviews_claims:
        message = 'With review=False, the model\'s false "done" reaches the user.'
        findings.append(Finding("warning", "assistant.review", message))
    # Left in place, it would hide the hazard if that came back.
    if stale := sorted(set(accept) - {each.name for each in findings}):
        raise ConfigError(f"{stale[0]!r} is accepted, and there is no such finding. Remove it.")
    kept = [each for each in dict.fromkeys(findings) if each.name not in accept]
    powers = [_powers(tool) for tool in toolbox.tools.values()]
    return Report(powers, sorted(kept, key=lambda each: each.level))


def _finds_tools(source: Source) -> bool:
    """Recado's own either know all their tools or none. Another may know some."""
    connects = type(source).opened is not Source.opened
    ours = type(source).opened.__module__.startswith("recado.")
    return connects and not (ours and any(source.tools()))


def _unchecked(source: Source) -> Finding:
    kind, listed = type(source).__name__, ", ".join(getattr(source, "listed", ()))
    name = " ".join(filter(None, [kind, str(getattr(source, "name", ""))]))
    tools = f"its tools ({listed})" if listed else "any tools that connecting finds"
    message = f"{name} was not connected to, so {tools} are unchecked."
    return Finding("warning", f"{kind}.unchecked", message)


def _powers(tool: BoundTool) -> Powers:
    options = tool.options
    does = "writes" if options.writes else "reads" + ", and sends data out" * options.discloses
    who = [_rule(options.allow)] if options.allow else []
    who += [f"{name}: {_guard(each)}" for (name, _), each in tool.resources.items()]
    who += [f"unless {_named(tool.check.function)} refuses"] if tool.check else []
    return Powers(
        tool.name,
        list(tool.spec.schema.get("properties", ())),
        does + "; its results are trusted" * options.trusted,
        who,
        "; ".join(_confirmation(tool)),
        _recovery(tool) if options.writes else None,
    )


def _guard(resource: BoundResource) -> str:
    rule = resource.declared.allow
    if isinstance(rule, Scopes):
        return f"any {resource.name} that loads, for {_rule(rule)}"
    if not Code(resource.allow).uses(USER):
        return f"any {resource.name} that loads and passes a rule that ignores the user"
    return f"each {resource.name} that {_named(rule)} allows"


def _rule(rule: Any) -> str:
    if not isinstance(rule, Scopes):
        return f"users whom {_named(rule)} allows"
    return f"users with the scope {' and '.join(sorted(rule.needed))}" if rule.needed else "anyone"


def _confirmation(tool: BoundTool) -> Iterator[str]:
    options = tool.options
    if not options.writes and not options.discloses:
        yield "none"
        return
    who = ", then ".join(map(_approver, options.approvers))
    minutes, seconds = divmod(options.expires, 60)
    within = f"by {who}, within " + (f"{options.expires:g} s" if seconds else f"{minutes:g} min")
    if options.auto is True or options.discloses:
        yield f"none until the conversation holds untrusted text, then {within}"
    elif options.auto:
        yield f"none if {_named(options.auto)} says so and all text is trusted, else {within}"
    else:
        yield within
    if tool.quote:
        yield f"with terms from {_named(tool.quote.function)}"
    yield from map(_cap, options.caps)


def _approver(rule: Any) -> str:
    if isinstance(rule, Scopes):
        return _rule(rule)
    return "the requester" if rule is requester else f"whoever {_named(rule)} accepts"


def _cap(cap: Cap) -> str:
    of, per = (_named(each) if callable(each) else each for each in (cap.of, cap.per))
    total = f"over {cap.limit} {f'in {of}' if of else 'writes'} per {per}"
    total += f" in {cap.seconds:,.0f} s" if cap.seconds else ""
    return f"{total}, also by {_approver(cap.beyond)}" if cap.beyond else f"refused {total}"


def _recovery(tool: BoundTool) -> str:
    ways = [f"reconciled by {_named(tool.reconcile.function)}"] if tool.reconcile else []
    ways += ["resent with the same key"] * tool.options.idempotent
    return ", or ".join(ways) or "by an operator only"


def _named(function: Any) -> str:
    name = getattr(shapes.definition(function), "__name__", type(function).__name__)
    return "a lambda" if name == "<lambda>" else f"{name}()"
