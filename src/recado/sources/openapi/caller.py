"""Calling one operation for one user, and what the service's answer proves."""

import asyncio
import inspect
import logging
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from multidict import CIMultiDict
from pydantic_core import to_json, to_jsonable_python
from yarl import URL

from recado.errors import ConfigError, Refused, Stale, Unanswered
from recado.proposals import Effect, Running
from recado.sources.openapi.client import Answer, Client, Unsent
from recado.sources.openapi.operation import Field, Operation
from recado.sources.openapi.reasons import reason_in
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
# Slack says of these that some of the operation may have succeeded.
_PERHAPS_DONE = ("internal_error", "fatal_error")


class Rejected(Exception):
    """The service said no. Everywhere but in a reconcile hook, that is a refusal."""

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
        answer = await self.get(user, arguments, _ids)
        if answer.next_page is None:
            return answer.data
        # It goes first, where the cutting of a long result leaves it.
        more = {"next_page": self._way_to(answer.next_page, arguments)}
        is_object = isinstance(answer.data, dict) and "next_page" not in answer.data
        return more | (answer.data if is_object else {"results": answer.data})

    def _way_to(self, page: URL, arguments: Mapping[str, Any]) -> str:
        """The link itself is never shown or followed. It may hold a key, or lead anywhere."""
        changed = {}
        for field in self.operation.fields:
            if field.place == "query" and field.argument and not field.typed:
                text, sent = page.query.get(field.name), arguments.get(field.argument)
                if text is not None and not isinstance(sent, list | dict | bool):
                    whole = self.operation.type_of(field) in _NUMERIC and text.isdecimal()
                    if (value := int(text) if whole else text) != sent:
                        changed[field.argument] = value
        if not changed:
            return "There are more results, which this tool can't list. Narrow the search."
        return (
            f"There are more results. For them, repeat the call with {to_json(changed).decode()}."
        )

    async def get(self, user: User, arguments: Mapping[str, Any], ids: Ids | None) -> Answer:
        answer = await self._client.send(
            *await self._request(user, None, arguments, ids), once=False
        )
        if answer.status == 429:
            raise Unanswered(f"{self._name} answered 429.")
        self._require_success(answer)
        # To a read, a bare `"ok": false` may be the very answer that was asked for.
        if _denies_success(answer) and (reason := self._reason(answer)):
            raise Rejected(answer.status, reason)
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
        if _denies_success(answer):
            if answer.data.get("error") in _PERHAPS_DONE:
                raise Unanswered(f"{self._name} answered {answer.data['error']}.")
            raise Rejected(answer.status, self._reason(answer))
        if answer.status == 202:
            return Running({"location": answer.headers.get("Location"), "body": answer.data})
        return answer.data

    def _require_success(self, answer: Answer) -> None:
        if answer.status in (401, 407):
            log.error("%s answered %s. Check its credentials.", self._name, answer.status)
            raise Rejected(answer.status, "")
        if 400 <= answer.status < 500 and answer.status not in _GAVE_UP:
            raise Rejected(answer.status, self._reason(answer))
        if not 200 <= answer.status < 300:
            raise Unanswered(f"{self._name} answered {answer.status}.")

    def _reason(self, answer: Answer) -> str:
        """The service's own words, if it has any for a person."""
        if "html" in answer.headers.get("Content-Type", ""):
            return ""
        names = [field.name for field in self.operation.fields if answer.status in (400, 422)]
        return reason_in(answer.data, names)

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


def _denies_success(answer: Answer) -> bool:
    """Some services answer everything with 200, and say in the body that they refuse."""
    data = answer.data
    if not isinstance(data, dict) or answer.status == 201:
        return False
    errors = {name for name in ("error", "errors") if data.get(name)}
    if "id" in data and not errors:  # A record, with a field of such a name.
        return False
    flagged = data.get("ok") is False or data.get("success") is False
    erred = data.get("status") == "error" and "id" not in data
    return flagged or erred or (bool(errors) and data.keys() <= {*errors, "message", "code"})


def _is_secret(field: Field) -> bool:
    telling = _SECRET if field.place == "header" else _SECRET_FIELD
    return field.place in ("key", "cookie") or telling.search(field.name) is not None


async def _value(given: Any, values: Mapping[str, Any], *, blocks: bool = False) -> Any:
    if not isinstance(given, Hook):
        return given
    threaded = blocks and not given.is_async
    value = await asyncio.to_thread(given, values) if threaded else given(values)
    return await value if inspect.isawaitable(value) else value
