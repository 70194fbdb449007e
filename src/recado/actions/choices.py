"""The user's own resources, as the model is shown them with each message."""

import asyncio
import logging
from dataclasses import dataclass
from typing import Any

from recado.actions.available import AvailableTools
from recado.actions.gate import permits
from recado.lang import code_languages
from recado.tools.bound import BoundResource, BoundTool
from recado.tools.hooks import SUBJECT
from recado.tools.resource import Resource
from recado.tools.results import CUT, ResultEncoder, identity
from recado.tools.scope import Runner, Scope
from recado.user import User

log = logging.getLogger("recado")
MAX_CHOICES = 50


@dataclass(frozen=True, slots=True)
class Choice:
    id: Any
    label: str
    shown: Any


@dataclass(frozen=True, slots=True)
class Listing:
    name: str
    choices: list[Choice]
    complete: bool
    trusted: bool = False

    @property
    def shown(self) -> list[Any]:
        return [each.shown for each in self.choices] + ([] if self.complete else ["[and more]"])


async def listings(
    runner: Runner, available: AvailableTools, user: User, size: int
) -> dict[Resource, Listing]:
    if not (wanted := available.listed):
        return {}
    found = await asyncio.gather(*(_listing(runner, *pair, user, size) for pair in wanted.values()))
    return {resource: listing for resource, listing in zip(wanted, found, strict=True) if listing}


async def _listing(
    runner: Runner, tool: BoundTool, resource: BoundResource, user: User, size: int
) -> Listing | None:
    """A listing only helps the model, so a turn goes on without one that fails."""
    hook, trusted = resource.choices, resource.declared.trusted
    assert hook
    # "dict" would tell the model nothing.
    name = (resource.name == "dict" and resource.load.loads_for) or resource.name

    async def collect(scope: Scope) -> Listing:
        choices: list[Choice] = []
        # A rule that needs the call's other arguments can only be asked at the gate.
        standalone = resource.allow.sources <= {*scope.values, SUBJECT}
        for thing in await scope.call(hook) or ():
            if standalone and not await permits(scope, resource.allow, {SUBJECT: thing}):
                continue
            if len(choices) == MAX_CHOICES:
                return Listing(name, choices, complete=False, trusted=trusted)
            choices.append(await _choice(scope, tool, resource, thing, size))
        return Listing(name, choices, complete=True, trusted=trusted)

    needs = tool.needs_with(hook)
    # A plain hook may return a lazy query, which must be read off the event loop too.
    threaded = tool.threaded or hook.needs_thread
    try:
        return await runner.within(
            user,
            collect,
            threaded=threaded,
            needs=needs,
            timeout=tool.options.timeout,
            owner=resource,
        )
    except Exception:
        log.exception("The choices= of %s failed.", resource.name)
        return None


async def _choice(
    scope: Scope, tool: BoundTool, resource: BoundResource, thing: Any, size: int
) -> Choice:
    shows = {**tool.shows, identity(thing): resource.show} if resource.show else tool.shows
    shown = await ResultEncoder(scope, shows, size // MAX_CHOICES).json(thing)
    own_id = resource.id_of(thing)
    if own_id is not None and not (isinstance(shown, dict) and own_id in shown.values()):
        shown = {"id": own_id, **(shown if isinstance(shown, dict) else {"is": shown})}
    if resource.label:
        return Choice(own_id, str(await scope.call(resource.label, {SUBJECT: thing})), shown)
    return Choice(own_id, _default_label(own_id, shown, scope.user), shown)


def _default_label(own_id: Any, shown: Any, user: User) -> str:
    """Its id, and its name if it has one. Any other field may be meant only for the model."""
    fields = shown if isinstance(shown, dict) else {}
    naming = {key for each in code_languages(user) for key in each.words["name_fields"].first_words}
    names = [value for key, value in fields.items() if key in naming]
    words = [each for each in names or [shown] if isinstance(each, str) and CUT not in each]
    parts = ["" if own_id is None else str(own_id), *(each[:60] for each in words[:1])]
    return ", ".join(filter(None, dict.fromkeys(parts)))
