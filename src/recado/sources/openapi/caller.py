"""Calling one operation for one user, and what the service's answer proves."""

import asyncio
import inspect
import logging
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from multidict import CIMultiDict
from pydantic_core import to_jsonable_python

from recado.errors import ConfigError, Refused, Stale, Unanswered
from recado.proposals import Effect, Running
from recado.sources.openapi.client import Answer, Client, Unsent
from recado.sources.openapi.operation import Field, Operation
from recado.sources.openapi.request import Filled, Request, write_request
from recado.tools.hooks import EFFECT, USER, Hook, Ids
from recado.user import User

log = logging.getLogger("recado")
_SECRET = re.compile(r"authorization|auth\b|key|token|secret|password|cookie", re.IGNORECASE)
_SECRET_FIELD = re.compile(r"^key$|(?:api|access).?key|token|secret|password", re.IGNORECASE)
_CREDENTIAL = re.compile(r"[^\s;,=\"]{12,}")
_NUMERIC = ("integer", "number")
_BREAK = re.compile(r"[\x00-\x1f\x7f]")
# In the 400s, but sent by whoever stopped waiting, which may be a proxy.
_GAVE_UP = (408, 499)


class Rejected(Exception):
    """The service answered in the 400s. Everywhere but in a reconcile hook, that is a refusal."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(status, reason)
        self.status = status
        self.reason = reason


class Caller:
    def __init__(
        self,
        client: Client,
        operation: Operation,
        bound: Mapping[str, Any],
        headers: Mapping[str, str] | Hook,
    ) -> None:
        self._client, self.operation, self._bound, self._headers = client, operation, bound, headers
        self._name = f"{operation.method} {operation.path}"
        # A version is an entity tag, in quotes, unless the service declares it as a number.
        self._bare_version = any(
            field.name.lower() == "if-match" and operation.type_of(field) in _NUMERIC
            for field in operation.fields
        )

    async def read(self, *, user: User, _ids: Ids | None = None, **arguments: Any) -> Any:
        return (await self.get(user, arguments, _ids)).data

    async def get(self, user: User, arguments: Mapping[str, Any], ids: Ids | None) -> Answer:
        answer = await self._client.send(
            *await self._request(user, None, arguments, ids), once=False
        )
        if answer.status == 429:
            raise Unanswered(f"{self._name} answered 429.")
        self._require_success(answer)
        if not answer.whole:
            raise ValueError(f"The answer to {self._name} was too long, or broke off.")
        return answer

    async def write(
        self, *, user: User, effect: Effect, _ids: Ids | None = None, **arguments: Any
    ) -> Any:
        try:
            request, secrets = await self._request(user, effect, arguments, _ids)
        except Refused:
            raise
        except Exception as error:
            log.exception("%s was not sent.", self._name)
            raise Refused from error
        try:
            answer = await self._client.send(request, secrets, once=True)
        except Unsent as error:
            log.error("%s was not sent. %s", self._name, error)
            raise Refused from error
        if answer.status == 412:
            raise Stale
        self._require_success(answer)
        if answer.status == 202:
            return Running({"location": answer.headers.get("Location"), "body": answer.data})
        return answer.data

    def _require_success(self, answer: Answer) -> None:
        if answer.status in (401, 407):
            log.error("%s answered %s. Check its credentials.", self._name, answer.status)
            raise Rejected(answer.status, "")
        if 400 <= answer.status < 500 and answer.status not in _GAVE_UP:
            raise Rejected(answer.status, answer.reason)
        if not 200 <= answer.status < 300:
            raise Unanswered(f"{self._name} answered {answer.status}.")

    async def _request(
        self, user: User, effect: Effect | None, arguments: Mapping[str, Any], ids: Ids | None
    ) -> tuple[Request, list[str]]:
        """And the credentials in it."""
        values = {USER: user, EFFECT: effect}
        bound = {name: await _value(each, values) for name, each in self._bound.items()}
        if missing := [name for name, value in bound.items() if value in (None, "", [])]:
            raise ConfigError(f"bind= gave nothing for {missing[0]!r}, which might match everyone.")
        filled: Filled = []
        for field in self.operation.fields:
            if field.name in bound:
                filled.append((field, self._fitted(field, bound[field.name])))
            elif field.argument and field.argument in arguments:
                value = arguments[field.argument]
                if loaded := ids and ids.get(field.argument):  # The very ids that were authorized.
                    value = self._fitted(field, loaded if isinstance(value, list) else loaded[-1])
                if value is not None or not field.typed:  # A typed one that is left out is None.
                    filled.append((field, to_jsonable_python(value)))
        request = write_request(self.operation, filled)

        headers = CIMultiDict(self._of_effect(effect) if effect else {})
        headers.update(request.headers)
        own = await _value(self._headers, values, blocks=True)
        headers.update(own)
        if broken := [name for name, value in headers.items() if _BREAK.search(value)]:
            raise ConfigError(f"The header {broken[0]} holds a line break or a control character.")
        secret = [value for name, value in own.items() if _SECRET.search(name)]
        secret += [str(v) for f, v in filled if f.name in bound and _is_secret(f)]
        return replace(request, headers=headers), _CREDENTIAL.findall(" ".join(secret))

    def _fitted(self, field: Field, value: Any) -> Any:
        """Ids are text in Recado, and often numbers in a service's JSON."""
        value, kind = to_jsonable_python(value), self.operation.type_of(field)
        if isinstance(value, list):
            return [self._fitted(field, each) for each in value]
        if kind in _NUMERIC and isinstance(value, str) and re.fullmatch("0|[1-9][0-9]*", value):
            return int(value)
        if kind == "number" and isinstance(value, str):
            return float(value)
        return str(value) if kind == "string" and type(value) is int else value

    def _of_effect(self, effect: Effect) -> dict[str, str]:
        headers = {"Idempotency-Key": effect.key}
        if effect.version is not None:
            version = str(to_jsonable_python(effect.version))  # A resend has only this form.
            as_is = self._bare_version or version.startswith(('"', 'W/"'))
            headers["If-Match"] = version if as_is else f'"{version}"'
        return headers


def _is_secret(field: Field) -> bool:
    telling = _SECRET if field.place == "header" else _SECRET_FIELD
    return field.place in ("key", "cookie") or telling.search(field.name) is not None


async def _value(given: Any, values: Mapping[str, Any], *, blocks: bool = False) -> Any:
    if not isinstance(given, Hook):
        return given
    threaded = blocks and not given.is_async
    value = await asyncio.to_thread(given, values) if threaded else given(values)
    return await value if inspect.isawaitable(value) else value
