"""Calling the application's functions with just the values that each one asks for."""

import inspect
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from recado.errors import ConfigError
from recado.proposals import Effect
from recado.tools import shapes
from recado.tools.declare import Function
from recado.user import User

# A hook's values are found under a name, a provided type, or one of these. Names that the model
# can't choose keep an argument called "user" from ever standing in for the real one.
USER, EFFECT, QUOTE, RESULT, SUBJECT = "<user>", "<effect>", "<quote>", "<result>", "<subject>"
ARGUMENTS = "<arguments>"
Values = Mapping[Any, Any]


class Hook:
    """A function, and where each of its parameters comes from.

    A parameter is filled by its type (`User`, `Effect` or a provided one); else by the next of
    `leading`, whatever it is called; else by its name, from `names`.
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
    ) -> None:
        if not callable(function):
            raise ConfigError(f"its {role} is {function!r}. Pass a function.")
        self.function = function
        self.is_async = is_async(function)
        self._positional: list[Any] = []
        self._keywords: dict[str, Any] = {}
        self._takes_rest = False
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
        typed = {name: injected(p.annotation, types) for name, p in signature.parameters.items()}
        leading = [source for source in leading if source not in typed.values()]
        for name, parameter in signature.parameters.items():
            if parameter.kind is parameter.VAR_KEYWORD:
                self._takes_rest = ARGUMENTS in names.values()
            elif parameter.kind is parameter.VAR_POSITIONAL:
                self._positional += [*self._keywords.values(), *leading]
                self._keywords, leading = {}, []
            elif source := typed[name] or _pick(name, leading, names):
                if parameter.kind is parameter.POSITIONAL_ONLY:
                    self._positional.append(source)
                else:
                    self._keywords[name] = source
            elif parameter.default is parameter.empty:
                raise ConfigError(
                    f"its {role} takes {name!r}, which nothing provides there. It may take "
                    f"{', '.join(names)}, or a type listed in Assistant(provide=)."
                )

    def __call__(self, values: Values) -> Any:
        keywords = {name: values.get(source) for name, source in self._keywords.items()}
        if self._takes_rest:
            keywords = {**values[ARGUMENTS], **keywords}
        return self.function(*[values[source] for source in self._positional], **keywords)


def _pick(name: str, leading: list[str], names: Mapping[str, Any]) -> Any:
    if name == "user" and USER in leading:
        leading.remove(USER)
        return USER
    if leading and not (name == "user" and names[name] == USER):
        return leading.pop(0)
    return names.get(name)


def injected(annotation: Any, types: Mapping[Any, Any]) -> Any:
    """The source for a parameter of this type, if it is one that is injected."""
    if "Resource" in (type(note).__name__ for note in getattr(annotation, "__metadata__", ())):
        return None
    kinds = shapes.alternatives(annotation)
    return next((types[kind] for kind in types if kinds == [kind]), None)


def is_async(function: Function) -> bool:
    candidates = (function, inspect.unwrap(function), type(function).__call__)
    return any(map(inspect.iscoroutinefunction, candidates))
