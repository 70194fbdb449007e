"""Parameters that a host fills in its own tools, and that are left over in a converted one."""

from typing import Any, get_args, get_origin

from recado.errors import ConfigError
from recado.tools import shapes
from recado.tools.bound import BoundTool

# By name, so that no host is imported. Their subclasses, such as `InjectedState`, count too.
_INJECTED = {"RunnableConfig", "InjectedToolArg", "RunContextWrapper"}


def require_nothing_injected(tool: BoundTool) -> None:
    """Such a parameter often says who the user is, and here the model would be the one to say."""
    for name, parameter in shapes.signature(tool.body.function).parameters.items():
        if name in tool.spec.schema.get("properties", ()) and _is_injected(parameter.annotation):
            raise ConfigError(
                f"Tool {tool.name!r}: the framework doesn't fill {name!r} in a Recado tool, so "
                "the model would. Remove it. Take `user: User` to know who is calling."
            )


def _is_injected(annotation: Any) -> bool:
    kind = get_origin(annotation) or annotation
    classes = (kind if isinstance(kind, type) else type(kind)).__mro__
    is_marker = any(each.__name__ in _INJECTED for each in classes)
    return is_marker or any(map(_is_injected, get_args(annotation)))
