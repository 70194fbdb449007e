"""A model's key and headers: text that is given once, or functions that are asked each time."""

import asyncio
import contextvars
import inspect
import re
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from recado.errors import ConfigError
from recado.models.protocol import ModelError

Key = str | Callable[[], str | Awaitable[str]]
_Values = Mapping[str, Key | None]
Headers = _Values | Callable[[], _Values | Awaitable[_Values]]

SECONDS = 30
THREADS = 8  # A model's own, so that a function that hangs holds up nothing else.
SHORTEST_SECRET = 12  # A shorter header or query value would blank out ordinary words.
_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


class Credentials:
    """`headers_for` gives the protocol's own headers for a key. The application's go over them."""

    def __init__(
        self, key: Key, headers: Headers, headers_for: Callable[[str], dict[str, str | None]]
    ) -> None:
        if not (isinstance(key, str) or callable(key)):
            raise ConfigError("api_key= takes text, or a function that returns text.")
        if not (isinstance(headers, Mapping) or callable(headers)):
            raise ConfigError("headers= takes a mapping, or a function that returns one.")
        given = {} if callable(headers) else dict(headers)
        functions = list(filter(callable, (key, headers, *given.values())))
        for function in functions:
            _require_no_arguments(function)
        self._key, self._headers, self._headers_for = key, headers, headers_for
        self.rotates = bool(functions)
        self._threads = ThreadPoolExecutor(THREADS, "recado-credentials") if functions else None
        texts = {name: each for name, each in given.items() if not callable(each)}
        self.fixed, self._secrets = self._combined(key if isinstance(key, str) else "", texts)

    async def current(self) -> tuple[dict[str, str], list[str]]:
        """One request's headers, and the secrets among them. Caching is the functions' own job."""
        if not self.rotates:
            return self.fixed, self._secrets
        try:
            async with asyncio.timeout(SECONDS):
                key, given = await self._value(self._key), await self._value(self._headers)
                texts = {name: await self._value(each) for name, each in given.items()}
            if not isinstance(key, str) or (callable(self._key) and not key.strip()):
                raise ConfigError(
                    f"api_key= must return a token as text, not {type(key).__name__}."
                )
            return self._combined(key, texts)
        except Exception as error:
            detail = f"no key or header could be had: {type(error).__name__}: {error}"
            again = None if isinstance(error, ConfigError | TimeoutError) else 0
            raise ModelError("model_key", detail, retry_after=again) from None

    async def _value(self, source: Any) -> Any:
        if inspect.iscoroutinefunction(source):
            return await source()
        if callable(source):
            run = contextvars.copy_context().run
            source = await asyncio.get_running_loop().run_in_executor(self._threads, run, source)
        return await source if inspect.isawaitable(source) else source

    def _combined(self, key: str, given: Mapping[str, Any]) -> tuple[dict[str, str], list[str]]:
        key, given = key.strip(), {str(name).lower(): each for name, each in given.items()}
        headers = self._headers_for(key) | given
        sent = {name: value for name, value in headers.items() if value is not None}
        for name, value in sent.items():
            if not (_HEADER.fullmatch(name) and isinstance(value, str)):
                raise ConfigError(f"headers= takes names and text, and {name!r} isn't that.")
            if not (value.isascii() and value.isprintable()):
                raise ConfigError(
                    f"The key or header in {name!r} holds a line break or a stray mark."
                )
        words = " ".join(filter(None, given.values())).split()
        secrets = [word for word in words if len(word) >= SHORTEST_SECRET]
        return sent, [key, *secrets] if key else secrets


def _require_no_arguments(function: Any) -> None:
    try:
        inspect.signature(function).bind()
    except TypeError:
        raise ConfigError("A function in api_key= or headers= can't take arguments.") from None
    except ValueError:
        pass  # A built-in that has no signature.
