"""`@read` and `@write`. They only take note: the assistant checks each tool at start-up."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, ParamSpec, Protocol, TypedDict, TypeVar, Unpack, overload
from weakref import WeakSet

from recado.errors import ConfigError

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

Function = Callable[..., Any]
Wording = str | Mapping[str, str] | Function
Refusals = Mapping[type[Exception], str | Function]


class _Options(TypedDict, total=False):
    name: str
    description: str
    schema: dict[str, Any]
    allow: Function
    timeout: float
    trusted: bool
    refuses: Refusals
    confirm: Wording
    expires: float


class ReadOptions(_Options, total=False):
    discloses: bool


class WriteOptions(_Options, total=False):
    done: Wording
    approver: Function
    auto: bool | Function
    idempotent: bool
    lock: Function


@dataclass(frozen=True, slots=True)
class Options:
    writes: bool
    name: str
    description: str | None = None
    schema: dict[str, Any] | None = None
    allow: Function | None = None
    timeout: float = 30
    trusted: bool = False
    refuses: Refusals = field(default_factory=dict)
    discloses: bool = False
    confirm: Wording | None = None
    done: Wording | None = None
    expires: float = 900
    approver: Function | None = None
    auto: bool | Function = False
    idempotent: bool = False
    lock: Function | None = None


class Binding(Protocol):
    def bind_hooks(self) -> None: ...


class Tool(Generic[P, R]):
    """A function that the model may propose to call. Calling it yourself skips the gate."""

    def __init__(self, function: Callable[P, R], options: Options) -> None:
        functools.update_wrapper(self, function, updated=())
        self.function = function
        self.options = options
        self.hooks: dict[str, Function] = {}
        self.bindings: WeakSet[Binding] = WeakSet()

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.function(*args, **kwargs)

    def check(self, hook: F) -> F:
        """Add a domain rule. It takes any of the tool's arguments, and raises `Refused`."""
        return self._attach("check", hook)

    def quote(self, hook: F) -> F:
        """Add terms, such as a fee, that are shown for approval and must still hold after it."""
        return self._attach("quote", hook)

    def reconcile(self, hook: F) -> F:
        """Add the way to learn what became of an effect whose outcome is not known."""
        return self._attach("reconcile", hook)

    def _attach(self, role: str, hook: F) -> F:
        name = self.options.name
        if role != "check" and not self.options.writes:
            raise ConfigError(f"Tool {name!r} is a read. Only a @write has a {role} hook.")
        if role in self.hooks:
            raise ConfigError(f"Tool {name!r} already has a {role} hook. Merge the two.")
        self.hooks[role] = hook
        # An assistant that was built before this line must not go on without the hook.
        for binding in self.bindings:
            binding.bind_hooks()
        return hook


class Declarer(Protocol):
    def __call__(self, function: Callable[P, R], /) -> Tool[P, R]: ...


@overload
def read(function: Callable[P, R], /, **options: Unpack[ReadOptions]) -> Tool[P, R]: ...
@overload
def read(**options: Unpack[ReadOptions]) -> Declarer: ...
def read(function: Function | None = None, /, **options: Any) -> Any:
    """Declare a tool that changes nothing."""
    return _declare(function, options, writes=False)


@overload
def write(function: Callable[P, R], /, **options: Unpack[WriteOptions]) -> Tool[P, R]: ...
@overload
def write(**options: Unpack[WriteOptions]) -> Declarer: ...
def write(function: Function | None = None, /, **options: Any) -> Any:
    """Declare a tool that changes something. It runs once, after approval."""
    return _declare(function, options, writes=True)


def _declare(function: Function | None, options: dict[str, Any], *, writes: bool) -> Any:
    if function is None:
        return functools.partial(_declare, options=options, writes=writes)
    options = {"name": getattr(function, "__name__", ""), **options}
    known = (WriteOptions if writes else ReadOptions).__optional_keys__
    if unknown := sorted(options.keys() - known):
        raise ConfigError(
            f"Tool {options['name']!r} has no option {unknown[0]}=. "
            f"A {'write' if writes else 'read'} takes: {', '.join(sorted(known))}."
        )
    return Tool(function, Options(writes, **options))
