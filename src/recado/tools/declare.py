"""`@read` and `@write`. They only take note: the assistant checks each tool at start-up."""

import functools
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import MethodType
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Generic,
    ParamSpec,
    Protocol,
    Self,
    TypedDict,
    TypeVar,
    Unpack,
    overload,
)
from weakref import WeakSet

from recado.errors import ConfigError
from recado.tools import shapes
from recado.tools.rules import requester

if TYPE_CHECKING:
    from recado.tools.caps import Cap
    from recado.tools.source import Source

P = ParamSpec("P")
Q = ParamSpec("Q")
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
    approver: Function | Sequence[Function]
    caps: "Sequence[Cap]"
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
    approver: Function | Sequence[Function] | None = None
    caps: "Sequence[Cap]" = ()
    auto: bool | Function = False
    idempotent: bool = False
    lock: Function | None = None

    @property
    def approvers(self) -> list[Function]:
        """The rules that every proposal must satisfy, in order."""
        if isinstance(self.approver, Sequence):
            return list(self.approver)
        return [requester if self.approver is None else self.approver]

    @property
    def asks_others(self) -> bool:
        """Whether someone other than the requester may have to approve."""
        return self.approvers != [requester] or any(cap.beyond for cap in self.caps)


@contextmanager
def blaming(subject: str) -> Iterator[None]:
    """Put the name of what is being set up in front of a `ConfigError`."""
    try:
        yield
    except ConfigError as error:
        raise ConfigError(f"{subject}: {error}") from None


class Binding(Protocol):
    def bind_hooks(self) -> None: ...


class Hookable(ABC):
    def check(self, hook: F) -> F:
        """Add a domain rule. It takes any of the tool's arguments, and raises `Refused`."""
        return self._attach("check", hook)

    def quote(self, hook: F) -> F:
        """Add terms, such as a fee, that are shown for approval and must still hold after it."""
        return self._attach("quote", hook)

    def reconcile(self, hook: F) -> F:
        """Add the way to learn what became of an effect whose outcome is not known."""
        return self._attach("reconcile", hook)

    @abstractmethod
    def _attach(self, role: str, hook: F) -> F: ...


class Tool(Hookable, Generic[P, R]):
    """A function that the model may propose to call. Calling it yourself skips the gate."""

    def __init__(self, function: Callable[P, R], options: Options) -> None:
        functools.update_wrapper(self, function, updated=())
        self.function = function
        self.options = options
        self.hooks: dict[str, Function] = {}
        self.source: Source | None = None  # Opened with any assistant that lists this tool.
        # For `recado check`, from a source: whether it reaches only the caller's data, if known.
        self.confined: bool | None = None
        self.bindings: WeakSet[Binding] = WeakSet()
        self._attribute: str | None = None
        shapes.enclosing_names(function)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.function(*args, **kwargs)

    def __set_name__(self, owner: type, name: str) -> None:
        self._attribute = name

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(
        self: "Tool[Concatenate[Any, Q], R]", instance: object, owner: type
    ) -> "Tool[Q, R]": ...
    def __get__(self, instance: object, owner: type) -> Any:
        """A tool declared on a method is bound, with its hooks, to each instance."""
        if instance is None or not _is_method(self.function):
            return self
        bound: Tool[..., R] = Tool(MethodType(self.function, instance), self.options)
        for role, hook in self.hooks.items():
            bound.hooks[role] = MethodType(hook, instance) if _is_method(hook) else hook
        if self._attribute and hasattr(instance, "__dict__"):
            vars(instance).setdefault(self._attribute, bound)  # So that a hook added to it stays.
        return bound

    def _attach(self, role: str, hook: F) -> F:
        name = self.options.name
        if role != "check" and not self.options.writes:
            raise ConfigError(f"Tool {name!r} is a read. Only a @write has a {role} hook.")
        if role in self.hooks:
            raise ConfigError(f"Tool {name!r} already has a {role} hook. Merge the two.")
        self.hooks[role] = hook
        shapes.enclosing_names(hook)
        # An assistant that was built before this line must not go on without the hook.
        with blaming(f"Tool {name!r}"):
            for binding in self.bindings:
                binding.bind_hooks()
        return hook


def _is_method(function: Function) -> bool:
    return next(iter(inspect.signature(function).parameters), None) == "self"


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
    if isinstance(function, Tool):
        raise ConfigError(f"Tool {function.options.name!r} is declared twice. Keep one decorator.")
    if not callable(function):
        raise ConfigError(f"{function!r} is not a function. Pass options by name, as in name=.")
    options = {"name": shapes.name_of(function), **options}
    known = (WriteOptions if writes else ReadOptions).__optional_keys__
    if unknown := sorted(options.keys() - known):
        raise ConfigError(
            f"Tool {options['name']!r} has no option {unknown[0]}=. "
            f"A {'write' if writes else 'read'} takes: {', '.join(sorted(known))}."
        )
    return Tool(function, Options(writes, **options))
