"""What a screen needs to know of one proposal: how to edit it, and who decided it."""

from dataclasses import dataclass
from typing import Any

from recado.actions import queries
from recado.actions.available import AvailableTools
from recado.actions.choices import listings
from recado.actions.runtime import Runtime
from recado.replies import Verdict
from recado.store import audit
from recado.tools import shapes
from recado.tools.arguments import Parameter
from recado.tools.day import takes_words
from recado.user import OPERATE, User

_LIMITS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")


@dataclass(frozen=True, slots=True)
class Option:
    value: Any
    label: str


@dataclass(frozen=True, slots=True)
class FormField:
    """One of a proposal's arguments."""

    name: str
    title: str | None  # The application's own, from `Field(title=)` or a schema.
    type: str | None  # JSON Schema's, or "date" or "datetime". None if it may be of several.
    optional: bool  # It may be null.
    limits: dict[str, float]
    choices: list[Option]  # The user's own records, or an enumeration's values.


@dataclass(frozen=True, slots=True)
class Details:
    decision: Verdict | None  # The last that a person made.
    decided_by: str | None  # Customers aren't told the names of staff.
    reference: Any  # What a `Running` write returned. It is for operators.


async def fields(runtime: Runtime, user: User, id: str) -> list[FormField]:
    record = await queries.proposal(runtime, user, id)
    if user != record.requester or (tool := runtime.tools.get(record.tool)) is None:
        raise queries.no_proposal()
    available = AvailableTools([tool], [tool], ())
    listed = await listings(runtime.runner, available, user, runtime.limits.result_size)
    records = {
        name: [Option(each.id, each.label) for each in listed[kind].choices if each.id is not None]
        for name, kind in tool.resources
        if kind in listed
    }
    parameters = {each.name: each for each in tool.arguments.parameters}

    def field(name: str) -> FormField:
        whole = tool.spec.schema.get("properties", {}).get(name)
        schema, optional = _simplified(whole if isinstance(whole, dict) else {}, tool.spec.schema)
        parameter, kind = parameters.get(name), schema.get("type")
        if kind == "string" and parameter and parameter.has_times:
            kind = "datetime"
        elif schema.get("format") == "date" or (kind == "string" and _is_day(parameter)):
            kind = "date"
        values = [Option(each, str(each)) for each in schema.get("enum", ()) if each is not None]
        return FormField(
            name,
            parameter.field.title if parameter else schema.get("title"),
            kind,
            optional,
            {key: schema[key] for key in _LIMITS if type(schema.get(key)) in (int, float)},
            values or (records.get(name, []) if _holds_ids(record.arguments[name]) else []),
        )

    return [field(name) for name in record.arguments]


def _simplified(schema: dict[str, Any], root: dict[str, Any]) -> tuple[dict[str, Any], bool]:
    """The one kind of value that a schema takes beside null, and whether it takes null."""
    kinds = schema.get("type")
    several = [{"type": each} for each in kinds] if isinstance(kinds, list) else [schema]
    arms = [each for each in schema.get("anyOf", several) if isinstance(each, dict)]
    others = [each for each in arms if each.get("type") != "null"]
    only: dict[str, Any] = others[0] if len(others) == 1 else {"type": None}
    named = root.get("$defs", {}).get(only.get("$ref", "").rpartition("/")[2], {})
    return named | schema | only, len(others) < len(arms)


def _is_day(parameter: Parameter | None) -> bool:
    return parameter is not None and any(map(takes_words, shapes.walk(parameter.annotation)))


def _holds_ids(value: Any) -> bool:
    """A resource may also lie within an object, which no list of records can stand for."""
    return not any(
        isinstance(it, dict | list) for it in (value if isinstance(value, list) else [value])
    )


async def details(runtime: Runtime, user: User, id: str) -> Details:
    record = await queries.proposal(runtime, user, id)
    decision, actor = await runtime.store.read(lambda tx: audit.last_verdict(tx, record))
    operates = OPERATE in user.scopes
    may_know = operates or user != record.requester or actor == user.id
    return Details(decision, actor if may_know else None, record.reference if operates else None)
