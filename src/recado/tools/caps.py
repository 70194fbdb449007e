"""`Cap`, and its start-up checks against a tool."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from decimal import Decimal
from types import NoneType
from typing import Any

from recado.errors import ConfigError
from recado.text import digest
from recado.tools import shapes
from recado.tools.hooks import QUOTE, Hook
from recado.tools.rules import requester, scope

MAX_DIGITS = 40  # On each side of the point, so that sums can be exact.


@dataclass(frozen=True, slots=True)
class Cap:
    """A limit on a running total of writes, across conversations and replicas.

    `of` is what is added up: a parameter's name, "quote" or a function. None counts writes.
    `per` says whose total it is: "user", "tenant", a resource parameter's name or a function.
    `seconds` is a sliding window, and None is for ever. `beyond` is the rule for a further
    approver of a write that passes the limit, which is otherwise refused. Caps with one `name`
    share a total.
    """

    limit: int | float | Decimal
    _: KW_ONLY
    of: str | Callable[..., Any] | None = None
    per: str | Callable[..., Any] = "user"
    seconds: float | None = None
    beyond: Callable[..., Any] | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        if (limit := exact(self.limit)) is None or limit < 0:
            raise ConfigError(f"A Cap's limit is a number, zero or more, not {self.limit!r:.80}.")
        if self.seconds is not None and not 0 < (exact(self.seconds) or 0) < 10**10:
            raise ConfigError("A Cap's seconds= is a number above zero, or None for ever.")
        if not (self.of is None or isinstance(self.of, str) or callable(self.of)):
            raise ConfigError("A Cap's of= is a parameter's name, 'quote' or a function.")
        if not (isinstance(self.per, str) or callable(self.per)):
            raise ConfigError("A Cap's per= is 'user', 'tenant', a parameter's name or a function.")
        if self.beyond in (scope, requester) or not (self.beyond is None or callable(self.beyond)):
            raise ConfigError(
                "A Cap's beyond= is a rule for someone other than the requester, such as "
                "scope('supervisor')."
            )
        if self.name is not None and not (isinstance(self.name, str) and self.name):
            raise ConfigError("A Cap's name= is text that isn't empty.")


@dataclass(frozen=True, slots=True)
class BoundCap:
    id: str  # Among its tool's caps.
    name: str
    total: str  # Names its totals, so it is stored data. It holds no class's or parameter's name.
    limit: Decimal
    of: str | Hook | None  # A text is the name of one of the call's values.
    per: str | Hook
    seconds: float | None
    beyond: Hook | None


def exact(value: Any) -> Decimal | None:
    """None unless it is a number that can be added up. A float means the digits that it prints."""
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        return None
    number = Decimal(repr(value) if isinstance(value, float) else value)
    exponent = number.as_tuple().exponent
    fits = isinstance(exponent, int) and exponent >= -MAX_DIGITS and number.adjusted() < MAX_DIGITS
    return number if fits else None


def bind_caps(
    caps: Sequence[Cap],
    tool: str,
    annotations: Mapping[str, Any],
    resources: Collection[str],
    hook: Callable[[Callable[..., Any], str], Hook],
    rule: Callable[[Callable[..., Any], str], Hook],
) -> list[BoundCap]:
    """`annotations` and `resources` are of the tool's parameters."""
    bound: list[BoundCap] = []
    alike: dict[str, list[Any]] = {}
    for cap in caps:
        of = hook(cap.of, "Cap's of=") if callable(cap.of) else _amount_in(cap.of, annotations)
        per = hook(cap.per, "Cap's per=") if callable(cap.per) else cap.per
        if isinstance(per, str) and per not in ("user", "tenant", *resources):
            raise ConfigError(
                f"its Cap has per={per!r}, which is no Resource parameter. Use one of "
                f"{', '.join(map(repr, ('user', 'tenant', *resources)))}, or a function."
            )
        name, seconds = cap.name or tool, cap.seconds and float(cap.seconds)
        total = digest(name, of is None, per if per in ("user", "tenant") else "", seconds)
        # Unnamed caps of one kind that add up different things are told apart by their order.
        others, added = alike.setdefault(total, []), None if cap.name else (cap.of, cap.per)
        others += [added] * (added not in others)
        total += f".{0 if cap.name else others.index(added)}"
        id = f"{total}.{sum(each.total == total for each in bound)}"
        beyond = cap.beyond and rule(cap.beyond, "Cap's beyond=")
        bound.append(BoundCap(id, name, total, Decimal(str(cap.limit)), of, per, seconds, beyond))
    return bound


def require_shareable(caps_by_tool: Iterable[Sequence[BoundCap]]) -> None:
    """Caps that have one name, and yet no total in common, would each allow the whole limit."""
    seen: dict[str, set[str]] = {}
    for caps in caps_by_tool:
        for name in {each.name for each in caps}:
            totals = {each.total for each in caps if each.name == name}
            if seen.setdefault(name, totals).isdisjoint(totals):
                raise ConfigError(
                    f"The caps named {name!r} can't share a total. Give them the same per= and "
                    "seconds=, and let all of them count writes or all add up amounts."
                )


def _amount_in(name: str | None, annotations: Mapping[str, Any]) -> str | None:
    if name is None:
        return None
    if name not in annotations:
        if name == "quote":
            return QUOTE  # Its hook may be attached later.
        raise ConfigError(
            f"its Cap has of={name!r}, which is no parameter. It has: {', '.join(annotations)}."
        )
    require_number(annotations[name], name)
    return name


def require_number(annotation: Any, name: str) -> None:
    """A value that may be None is no number: it could mean "all of it"."""
    kinds = shapes.alternatives(annotation)
    optional = any(each in (None, NoneType) for each in shapes.walk(annotation, shapes.is_class))
    if optional or not all(map(may_be_number, kinds)):
        raise ConfigError(
            f"its Cap has of={name!r}, which isn't always a number. Make it an int, a float or a "
            "Decimal, or pass a function that gives the amount."
        )


def may_be_number(kind: Any) -> bool:
    if kind in (Any, shapes.EMPTY):
        return True
    return isinstance(kind, type) and kind is not bool and issubclass(kind, int | float | Decimal)
