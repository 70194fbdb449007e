"""The user's own resources, as the model is shown them."""

import asyncio
import logging
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_json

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
BRIEF_SIZE = 400  # Characters. A longer record is listed without its nested parts.
LEFT_OUT = "[…]"


@dataclass(frozen=True, slots=True)
class Choice:
    id: Any
    label: str
    shown: Any
    brief: Any  # What a listing gives of it.


@dataclass(frozen=True, slots=True)
class Listing:
    name: str
    choices: list[Choice]
    complete: bool
    trusted: bool = False

    @property
    def shown(self) -> list[Any]:
        return [each.brief for each in self.choices] + ([] if self.complete else ["[and more]"])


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
        label = str(await scope.call(resource.label, {SUBJECT: thing}))
    else:  # Any field but its id and its name may be meant only for the model.
        parts = ["" if own_id is None else str(own_id), _name_of(shown, scope.user)]
        label = ", ".join(filter(None, dict.fromkeys(parts)))
    return Choice(own_id, label, shown, _briefly(shown, scope.user))


def _briefly(shown: Any, user: User) -> Any:
    """The lines of a long order are given by their names alone."""
    if not isinstance(shown, dict) or len(to_json(shown)) <= BRIEF_SIZE:
        return shown

    def named(part: Any) -> Any:
        rows = part if isinstance(part, list) else [part]
        if not any(isinstance(row, dict) for row in rows):
            return part
        names = list(filter(None, (_name_of(row, user) for row in rows if isinstance(row, dict))))
        return [*names, LEFT_OUT] if names else LEFT_OUT

    return {key: named(value) for key, value in shown.items()}


def _name_of(shown: Any, user: User) -> str:
    naming = {key for each in code_languages(user) for key in each.words["name_fields"].first_words}
    names = [v for k, v in shown.items() if k in naming] if isinstance(shown, dict) else [shown]
    return next((each[:60] for each in names if isinstance(each, str) and CUT not in each), "")
