"""The listed operations, checked against what the application binds and guards."""

import contextlib
import os
import re
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from dataclasses import replace
from inspect import Parameter
from typing import Any

from recado.errors import ConfigError, Unanswered
from recado.sources.listed import Listing
from recado.sources.openapi.caller import Caller, Rejected
from recado.sources.openapi.client import Client
from recado.sources.openapi.operation import IN_HEADERS, Operation, identifier
from recado.sources.openapi.request import Misfit
from recado.sources.openapi.spec import Spec
from recado.sources.signatures import outlined, resources_in
from recado.tools import shapes
from recado.tools.declare import Declarer, Function, Refusals, Tool, blaming
from recado.tools.hooks import EFFECT, USER, Hook
from recado.tools.raw import needs_code
from recado.user import User


class OpenAPI(Listing):
    """A service at `url`. The `servers` of its specification are not used.

    `bind` gives values that the model never sees: constants, or functions of `user` and `effect`.
    `types` gives a parameter a `Resource`, a `Day` or a `Moment`. Their keys are a parameter's name
    in the specification, or "operation.name" for one operation alone.
    """

    def __init__(
        self,
        spec: str | os.PathLike[str] | Mapping[str, Any],
        *,
        url: str,
        tools: Mapping[str, Declarer],
        headers: Mapping[str, str] | Function | None = None,
        bind: Mapping[str, Any] | None = None,
        types: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(tools)
        with _reading("OpenAPI"):
            self._spec, self._client = Spec(spec), Client(url)
            self._headers = _hook(headers or {}, "headers=")
            self._bind = {
                key: _hook(each, f"bind= for {key!r}") for key, each in (bind or {}).items()
            }
        fixed = {} if callable(headers) else headers or {}
        if not isinstance(fixed, Mapping) or not all(isinstance(v, str) for v in fixed.values()):
            raise ConfigError("OpenAPI: headers= must be a dict of texts, or a function of user.")
        self._types = dict(types or {})
        self._used: set[str] = set()
        self._collections: dict[str, str] = {}
        self._fetchers: dict[str, Caller] = {}
        self._tools = [self._tool(name) for name in self.listed]
        # A misspelt key would leave to the model what it was meant to keep from it.
        if unused := {*self._bind, *self._types} - self._used:
            raise ConfigError(
                f"OpenAPI: bind= or types= names {min(unused)!r}, which no listed operation takes. "
                "Spell it as the specification does."
            )

    def tools(self) -> Iterable[Tool[..., Any]]:
        return self._tools

    @contextlib.asynccontextmanager
    async def opened(self) -> AsyncIterator[Iterable[Tool[..., Any]]]:
        async with self._client.opened():
            yield ()

    async def fetch(self, operation: str, user: User, /, **arguments: Any) -> Any:
        """For hooks: any GET of the specification, past the gate. None if it finds nothing.

        An object gets the answer's `ETag` under that name, for a resource's `version=`.
        """
        with _reading(f"Operation {operation!r}"):
            if operation not in self._fetchers:
                self._fetchers[operation] = self._caller(operation, {}, writes=False)
            caller = self._fetchers[operation]
            if caller.operation.method != "GET":
                raise ConfigError("fetch() takes only a GET. List it as a tool instead.")
            fields = {each.argument: each for each in caller.operation.fields if each.argument}
            needed = {name for name, each in fields.items() if each.required}
            if not needed <= arguments.keys() <= fields.keys():
                raise ConfigError(
                    f"it takes {', '.join(fields) or 'nothing'}, and needs {sorted(needed)}."
                )
        try:
            answer = await caller.get(user, arguments, None)
        except Misfit:
            return None
        except Rejected as error:
            if error.status in (403, 404, 410):
                return None
            if error.status in (401, 407):  # As a refusal, it would read as "not found".
                raise Unanswered(f"{operation} answered {error.status}.") from None
            raise
        if isinstance(answer.data, dict) and "ETag" in answer.headers:
            return {"ETag": answer.headers["ETag"], **answer.data}
        return answer.data

    def _tool(self, name: str) -> Tool[..., Any]:
        entry = self[name]
        with _reading(f"Operation {name!r}"):
            types = _for_operation(self._types, name)
            caller = self._caller(name, types, writes=entry.writes)
            operation = caller.operation
            if not entry.writes and operation.method in ("PUT", "PATCH", "DELETE"):
                raise ConfigError(f"it is a {operation.method}. List it with write(...).")
            self._require_one_kind(name, operation)
            typed = list(_typed(operation, types))
            self._require_headers(name, operation, typed, writes=entry.writes)
            schema = operation.schema()
        body = caller.write if entry.writes else caller.read
        parameters = [*typed, Parameter("arguments", Parameter.VAR_KEYWORD)]
        tool = entry.tool(
            outlined(body, parameters, writes=entry.writes),
            name=re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_"),
            description=operation.description,
            schema=schema,
        )
        refuses: Refusals = {Rejected: lambda error: error.reason, **tool.options.refuses}
        tool.options = replace(tool.options, refuses=refuses)
        hooks = [self._headers, *_for_operation(self._bind, name).values()]
        if not any(isinstance(each, Hook) and USER in each.sources for each in hooks):
            tool.confined = False  # The service isn't told who is asking.
        return tool

    def _caller(self, name: str, types: Mapping[str, Any], *, writes: bool) -> Caller:
        bound = _for_operation(self._bind, name)
        operation = Operation(self._spec, self._spec.find(name), bound, types)
        taken = {field.name for field in operation.fields}
        self._used |= {key for each in taken for key in (each, f"{name}.{each}")}
        bound = {key: each for key, each in bound.items() if key in taken}
        if both := bound.keys() & types.keys():
            raise ConfigError(f"{min(both)!r} is in both bind= and types=. Keep one.")
        for key, each in {**bound, "headers=": self._headers}.items():
            if not writes and isinstance(each, Hook) and EFFECT in each.sources:
                raise ConfigError(f"a read has no effect, which {key!r} takes.")
        return Caller(self._client, operation, bound, self._headers)

    def _require_one_kind(self, name: str, operation: Operation) -> None:
        """Owning /orders/{id} says nothing about /invoices/{id}."""
        for collection, key in re.findall(r"([^/]*)/(?=\{([^{}]+)\})", operation.path):
            shared = resources_in(self._types.get(key)) and f"{name}.{key}" not in self._types
            if shared and (other := self._collections.setdefault(key, collection)) != collection:
                raise ConfigError(
                    f"one Resource would guard {key!r} under both /{other} and /{collection}. "
                    f"Give types= the key '{name}.{key}'."
                )

    def _require_headers(
        self, name: str, operation: Operation, typed: list[Parameter], *, writes: bool
    ) -> None:
        if isinstance(self._headers, Hook):
            return  # What it gives is known only when it is called.
        given = {each.lower() for each in (*self._headers, *_for_operation(self._bind, name))}
        if writes:
            versioned = any(it.version for each in typed for it in resources_in(each.annotation))
            given |= {"idempotency-key", "if-match"} if versioned else {"idempotency-key"}
        for field in operation.fields:
            if field.required and field.place in IN_HEADERS and field.name.lower() not in given:
                if field.name.lower() == "if-match":
                    raise ConfigError("it needs If-Match. Give types= a Resource with version=.")
                raise ConfigError(
                    f"it needs the {field.place} {field.name}, which the model never sets. "
                    "Add it to bind=."
                )


def _typed(operation: Operation, types: Mapping[str, Any]) -> Iterator[Parameter]:
    """In the order of the path, so that an item's loader may take its order."""
    for name in dict.fromkeys(field.name for field in operation.fields if field.name in types):
        fields = [field for field in operation.fields if field.name == name and field.argument]
        if not needs_code(types[name]) or not fields:
            raise ConfigError(
                f"types= takes a Resource or a Day or Moment, for a value that the model sends: "
                f"{name!r}."
            )
        # Left out, a guarded filter would match everyone's, so only `| None` makes it optional.
        guards = resources_in(types[name]) and not shapes.is_union(types[name])
        required = guards or any(field.required for field in fields)
        yield Parameter(
            identifier(name),
            Parameter.KEYWORD_ONLY,
            annotation=types[name],
            default=Parameter.empty if required else None,
        )


def _for_operation(given: Mapping[str, Any], name: str) -> dict[str, Any]:
    own = {key[len(name) + 1 :]: each for key, each in given.items() if key.startswith(f"{name}.")}
    return {**given, **own}


def _hook(given: Any, role: str) -> Any:
    return Hook(given, role, names={"effect": EFFECT}) if callable(given) else given


@contextlib.contextmanager
def _reading(subject: str) -> Iterator[None]:
    """A specification is checked only as far as it is used, and may have any shape there."""
    with blaming(subject):
        try:
            yield
        except (AttributeError, KeyError, TypeError, RecursionError) as error:
            problem = f"{type(error).__name__}: {error}"
            raise ConfigError(f"its specification is malformed ({problem}).") from None
