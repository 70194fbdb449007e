"""The tools that a user is offered. What follows from a set of them is worked out once."""

import logging
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache, partial

from recado.actions.gate import permits
from recado.messages import ToolSpec
from recado.tools.bound import BoundTool
from recado.tools.hooks import Hook
from recado.tools.passages import searches_among
from recado.tools.remote import Remote
from recado.tools.rules import Scopes
from recado.tools.scope import Runner
from recado.user import User

log = logging.getLogger("recado")


class AvailableTools:
    """`writes` and `searches` are of all tools, since a history may hold calls to any.

    `more` are specs that a model is offered beside the tools'.
    """

    def __init__(
        self, every: Collection[BoundTool], tools: list[BoundTool], more: Sequence[ToolSpec]
    ) -> None:
        self.tools = tools
        self.specs = (*(tool.spec for tool in tools), *more)
        self.size = sum(spec.size for spec in self.specs)
        self.fingerprints = tuple(spec.fingerprint for spec in self.specs)
        self.listed = {
            each.declared: (tool, each)
            for tool in reversed(tools)
            for each in reversed(tool.resources.values())
            if each.choices
        }
        self.writes = {tool.name: tool.spec.description for tool in every if tool.options.writes}
        self.searches = searches_among(every)


class ToolFilter:
    def __init__(
        self, every: Mapping[str, BoundTool], runner: Runner, more: Sequence[ToolSpec] = ()
    ) -> None:
        tools = self._tools = every.values()
        self._runner, self._more = runner, more
        # A rule is asked once, however many tools share it.
        self._rules = {id(t.options.allow): (t, t.allow) for t in reversed([*tools]) if t.allow}
        functions: dict[str, object] = {tool.name: tool.body.function for tool in tools}
        self._remote = {name: each for name, each in functions.items() if isinstance(each, Remote)}
        self._without = lru_cache(maxsize=256)(self._make)

    async def to(self, user: User) -> AvailableTools:
        denied = [id for id, pair in self._rules.items() if not await self._allows(*pair, user)]
        withheld = [name for name, function in self._remote.items() if function.withheld]
        return self._without(frozenset(denied), frozenset(withheld))

    def _make(self, denied: frozenset[int], withheld: frozenset[str]) -> AvailableTools:
        allowed = (each for each in self._tools if id(each.options.allow) not in denied)
        return AvailableTools(
            self._tools, [t for t in allowed if t.name not in withheld], self._more
        )

    async def _allows(self, tool: BoundTool, rule: Hook, user: User) -> bool:
        if isinstance(scopes := tool.options.allow, Scopes):
            return scopes(user)
        try:
            return await self._runner.within(
                user,
                partial(permits, rule=rule),
                threaded=tool.threaded,
                needs=rule.needs,
                timeout=tool.options.timeout,
                owner=rule,
            )
        except Exception:
            log.exception("The allow= of tool %r could not be asked, so it denies.", tool.name)
            return False
