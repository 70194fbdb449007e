"""What a search returns."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from recado.tools.bound import BoundTool


@dataclass(frozen=True, slots=True)
class Passage:
    """Text that a reply may cite, as `[id]`. Any read that returns a list of them is a search."""

    id: str
    text: str
    title: str = ""


def searches_among(tools: Iterable[BoundTool]) -> set[str]:
    return {tool.name for tool in tools if _lists_passages(tool.returns)}


def _lists_passages(annotation: Any) -> bool:
    return getattr(annotation, "__args__", ())[:1] == (Passage,)
