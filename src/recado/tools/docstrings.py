"""What a docstring tells the model. Every word of it arrives, each in one place."""

import functools
import inspect
import re
from collections.abc import Collection

import docstring_parser

from recado.tools import shapes
from recado.tools.declare import Function

_INDENTED = r"(?:(?:[ \t]+.*)?\n)*"
_HEADING = r"^(?:Args|Arguments|Parameters|Params)"
_GOOGLE = rf"{_HEADING}:[ \t]*\n{_INDENTED}"
_SPHINX = r"^[:@](?:param|parameter|arg|argument|keyword|type) [^:\n]+:.*\n(?:[ \t]+.*\n)*"


def text_of(function: Function) -> str:
    """A partial's own docstring comes before its function's, and a method's before its class's."""
    layers = shapes.layers(function)
    if inspect.isfunction(layers[-1]) and layers[-1].__name__ == "__call__":
        layers.insert(-1, layers.pop())
    texts = (each.__doc__ and inspect.getdoc(each) for each in layers)
    stock = inspect.getdoc(functools.partial)
    found = next((text for text in texts if text and text != stock), None)
    inherited = inspect.getdoc(function) if inspect.ismethod(function) else None
    return found or inherited or ""


def split(text: str, parameters: Collection[str]) -> tuple[str, dict[str, str]]:
    """The text without its list of parameters, and what that list says of each."""
    notes = {
        name.strip(): note.description or ""
        for note in docstring_parser.parse(text).params
        for name in note.arg_name.split(",")
    }
    if not notes:
        return text, {}
    name = "|".join(parameters)
    numpy = rf"{_HEADING}\n-+\n(?:(?:{name})(?:, ?\w+)*(?: ?:.*)?\n{_INDENTED})*"
    rest = re.sub(f"{_GOOGLE}|{numpy}|{_SPHINX}", "", f"{text}\n", flags=re.MULTILINE)
    return rest.strip(), notes
