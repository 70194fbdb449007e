"""Calling the application's functions with just the values that each one asks for."""

import inspect
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from recado.errors import ConfigError
from recado.proposals import Effect
from recado.tools import shapes
from recado.tools.declare import Function
from recado.tools.resource import resource_of
from recado.tools.rights import without_scopes
from recado.user import User

# A hook's values are found under a name, a provided type, or one of these. Names that the model
# can't choose keep an argument called "user" from ever standing in for the real one.
USER, EFFECT, QUOTE, RESULT, SUBJECT = "<user>", "<effect>", "<quote>", "<result>", "<subject>"
ARGUMENTS, IDS = "<arguments>", "<ids>"
RESERVED = frozenset({USER, EFFECT, QUOTE, RESULT, SUBJECT, ARGUMENTS, IDS})
Values = Mapping[Any, Any]


class Ids(dict[str, list[Any]]):
    """By parameter, the ids that its resources were loaded with. A source passes them on."""


class Hook:
    """A function, and where each of its parameters comes from.

    A parameter is filled by its type (`User`, `Effect` or a provided one); else by one of
    `leading`, whatever it is called; else by its name, from `names`. `blocks` says that a plain
    function may do I/O, and so must be kept off the event loop. `decides` says that a call
    goes on or stops by its answer.
    """

    def __init__(
        self,
        function: Function,
        role: str,
        *,
        leading: Sequence[str] = (),
        names: Mapping[str, Any] | None = None,
        provided: Collection[type] = (),
        blocks: bool = False,
        decides: bool = False,
    ) -> None:
        if not callable(function):
            raise ConfigError(f"its {role} is {function!r}. Pass a function.")
        if decides and shapes.yields(function):
            raise ConfigError(f"its {role} is a generator. Return its answer instead.")
        self.function = function
        self.role, self.decides = role, decides
        self.sees_scopes = True
        self.is_async = is_async(function)
        self._positional: list[Any] = []
        self._keywords: dict[str, Any] = {}
        self._optional: set[str] = set()
        self.takes_rest = False
        self.loads_for: str | None = None  # For a `load=`, the tool's parameter.
        self.subject: inspect.Parameter | None = None
        self.returns: Any = shapes.EMPTY
        try:
            signature = shapes.signature(function)
        except ValueError:  # A built-in that doesn't tell.
            self._positional = list(leading)
        else:
            self.returns = signature.return_annotation
            self._plan(signature, role, list(leading), {"user": USER, **(names or {})}, provided)
        self.sources = {*self._positional, *self._keywords.values()}
        self.needs = [kind for kind in provided if kind in self.sources]
        # What was handed a dependency stays on the thread that made the dependency.
        self.needs_thread = blocks and not self.is_async and not self.needs

    def _plan(
        self,
        signature: inspect.Signature,
        role: str,
        leading: list[str],
        names: Mapping[str, Any],
        provided: Collection[type],
    ) -> None:
        types: dict[Any, Any] = {User: USER, **{kind: kind for kind in provided}}
        if EFFECT in (*leading, *names.values()):
            types[Effect] = EFFECT
        parameters = signature.parameters
        sources = {name: injected(each.annotation, types) for name, each in parameters.items()}
        if "user" in sources and (USER in leading or names["user"] == USER):
            sources["user"] = sources["user"] or USER
        leading = [source for source in leading if source not in sources.values()]
        free = [
            p for name, p in parameters.items() if not sources[name] and names.get(name) != QUOTE
        ]
        for parameter in _takers(free, leading, names):
            sources[parameter.name] = leading.pop(0)

        for name, parameter in parameters.items():
            if parameter.kind is parameter.VAR_KEYWORD:
                self.takes_rest = ARGUMENTS in names.values()
            elif parameter.kind is parameter.VAR_POSITIONAL:
                self._positional += [*self._keywords.values(), *leading]
                self._keywords = {}
            elif source := sources[name] or names.get(name):
                self._fill(parameter, source)
            elif parameter.default is parameter.empty:
                raise ConfigError(
                    f"its {role} takes {name!r}, which nothing provides there. It may take "
                    f"{', '.join(filter(None, names))}, or a type listed in Assistant(provide=)."
                )

    def _fill(self, parameter: inspect.Parameter, source: Any) -> None:
        if source == SUBJECT:
            self.subject = parameter
        if parameter.kind is parameter.POSITIONAL_ONLY:
            self._positional.append(source)
            return
        self._keywords[parameter.name] = source
        if parameter.default is not parameter.empty:
            self._optional.add(parameter.name)

    def name_of(self, source: Any) -> str | None:
        """The parameter that gets this source by keyword."""
        return next((name for name, each in self._keywords.items() if each == source), None)

    def __call__(self, values: Values) -> Any:
        if not self.sees_scopes:
            values = {**values, USER: without_scopes(values[USER])}
        keywords = {
            name: values.get(source)
            for name, source in self._keywords.items()
            if source in values or name not in self._optional
        }
        if self.takes_rest:
            keywords = {**values[ARGUMENTS], **keywords}
        return self.function(*[values[source] for source in self._positional], **keywords)


def _takers(
    free: list[inspect.Parameter], leading: list[str], names: Mapping[str, Any]
) -> list[inspect.Parameter]:
    """The parameters that get the leading values: the first ones, or those with unknown names.

    So `lambda id, order` and `lambda order, id` mean the same.
    """
    free = [each for each in free if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    required = [each for each in free if each.default is each.empty]
    unknown = [each for each in required if each.name not in names]
    if len(unknown) >= len(leading):
        return unknown[: len(leading)]
    # The `bind` of `Session(bind=None)` isn't asking for the user.
    return (required if leading == [USER] else free)[: len(leading)]


def injected(annotation: Any, types: Mapping[Any, Any]) -> Any:
    """The source for a parameter of this type, if it is one that is injected."""
    if isinstance(annotation, str):  # Imported under TYPE_CHECKING, so only its name is known.
        named = [kind for kind in types if getattr(kind, "__name__", None) == annotation]
        return types[named[0]] if len(named) == 1 else None
    if any(map(resource_of, shapes.walk(annotation, shapes.is_class))):
        return None
    kinds = shapes.alternatives(annotation)
    return next((types[kind] for kind in types if kinds == [kind]), None)


def is_async(function: Function) -> bool:
    layers = shapes.layers(function)
    calls = [type(each).__call__ for each in layers]
    return any(map(inspect.iscoroutinefunction, [*layers, *calls]))
