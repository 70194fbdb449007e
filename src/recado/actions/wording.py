"""The words for a call, before it runs and after. Code writes all of them."""

import logging
import re
from collections.abc import Collection
from decimal import Decimal
from typing import Any

from pydantic_core import to_jsonable_python

from recado.actions.gate import PreparedCall, as_json
from recado.actions.snapshots import fields_of
from recado.errors import ConfigError
from recado.proposals import StoredProposal
from recado.text import clean, digest, visible
from recado.tools import shapes
from recado.tools.bound import BoundTool
from recado.tools.formats import heading, parts, readable
from recado.tools.hooks import ARGUMENTS, QUOTE, RESULT, Hook
from recado.tools.templates import Path, Template
from recado.tools.terms import with_decimals

log = logging.getLogger("recado")
Shown = set[tuple[Path, str]]  # Fields, each with the format that it is shown in.
MAX_DONE = 10_000  # Characters. A template may quote a result of any size.


async def summary(call: PreparedCall, omit: Collection[str] = ()) -> str:
    """The tool's `confirm`, and after it whatever that left out: nothing is approved unseen."""
    tool, user, values = call.tool, call.scope.user, call.scope.values
    labels = await call.labels()
    text = await _word(tool.confirm, call, labels)
    seen = _covered(tool.confirm, text, call, labels) if text else set()

    unset = {each.name for each in tool.arguments.parameters if each.field.default is None}
    hidden = [
        f"{heading(name)}: {readable(value, user, labels)}"
        for name, value in values[ARGUMENTS].items()
        if name not in omit
        and not (value is None and name in unset)
        and not _within(seen, (name,), value, labels)
    ]
    if tool.quote and values[QUOTE] is not None:
        is_row = shapes.is_orm(type(values[QUOTE]))
        terms = with_decimals(call.quote) if is_row else values[QUOTE]
        named = parts(terms)
        for name, value in (named or {None: terms}).items():
            if not _within(seen, ("quote", name) if named else ("quote",), value, labels):
                title = heading(name) if named else call.scope.phrases.say(user, "terms")
                hidden.append(f"{title}: {readable(value, user, labels)}")
    text = text or call.scope.phrases.say(user, "ask", heading(tool.name).capitalize())
    return f"{text} ({'; '.join(hidden)})" if hidden else text


def template_of(tool: BoundTool) -> str:
    """A digest of the tool's `confirm`, or of the fixed text in it if it is a function."""
    confirm = tool.options.confirm
    constants = getattr(getattr(confirm, "__code__", None), "co_consts", [confirm])
    return digest([each for each in constants if isinstance(each, str)])


async def changes(call: PreparedCall, fields: list[list[str]]) -> str:
    """What follows a new proposal's summary. It gives only values that a read would show."""
    user, labels, lines = call.scope.user, await call.labels(), []
    for loaded, names in zip(call.loaded, fields, strict=False):
        try:
            shown: Any = await call.show(loaded.thing, MAX_DONE) if names else None
        except ConfigError:  # A row with no `show=`.
            shown = None
        values, shown = fields_of(loaded.thing) or {}, shown if isinstance(shown, dict) else {}
        for name in names:
            if name in shown and name not in ("version", "updated_at"):
                # The field's own value has its type, but `show=` may have masked it.
                is_whole = to_jsonable_python(values.get(name), fallback=str) == shown[name]
                value = values.get(name) if is_whole else shown[name]
                lines.append(f"{heading(name)}: {readable(value, user, labels):.200}")
    return " " + (
        call.scope.phrases.say(user, "changed_to", "; ".join(lines))
        if lines
        else call.scope.phrases.say(user, "changed")
    )


async def done(call: PreparedCall, result: Any) -> str:
    """The tool's `done`, or nothing, which leaves the default words."""
    call.scope.values[RESULT] = result
    words = await _word(call.tool.done, call, await call.labels())
    return words if len(words) <= MAX_DONE else f"{words[:MAX_DONE]}…"


def quoted(call: PreparedCall) -> str | None:
    """A digest of the resources' fields that a `done` template quotes, if it quotes any."""
    tool, values = call.tool, call.scope.values.get(ARGUMENTS, {})
    if not (tool.resources and isinstance(tool.done, Template)):
        return None
    try:
        fields = tool.done.read({n: values[n] for n, _ in tool.resources}, call.scope.user)
    except Exception as error:
        keep_transaction_honest(error, tool)
        return None
    return digest(fields) if fields else None


def as_proposed(call: PreparedCall, record: StoredProposal) -> bool:
    """Whether `done` can be trusted on resources that were loaded after the write may have run."""
    tool = call.tool
    if ARGUMENTS not in call.scope.values:  # They no longer pass the gate.
        return not tool.in_done
    if isinstance(tool.done, Hook):  # There is no telling which fields a function reads.
        return tool.in_done.isdisjoint(name for name, _ in tool.resources)
    return quoted(call) == record.quoted


async def _word(wording: Template | Hook | None, call: PreparedCall, labels: dict[int, str]) -> str:
    scope = call.scope
    try:
        if isinstance(wording, Hook):
            # Its own line breaks stay, unless one of them could have come from its inputs.
            forgeable = "\\n" in as_json([call.arguments, call.quote, [*labels.values()]])
            return visible(await scope.call(wording), keep="" if forgeable else "\n")
        if wording:
            roots = {"user": scope.user, "quote": scope.values.get(QUOTE)}
            roots |= scope.values.get(ARGUMENTS, {})
            roots |= {"result": scope.values[RESULT]} if RESULT in scope.values else {}
            return wording.render(roots, scope.user, labels)
    except Exception as error:
        keep_transaction_honest(error, call.tool)
        log.exception("The wording of tool %r failed; default words are used.", call.tool.name)
    return ""


def keep_transaction_honest(error: Exception, tool: BoundTool) -> None:
    """After a failed query PostgreSQL answers COMMIT by rolling back, so that can't be ignored."""
    if tool.needs and shapes.named(error, "DatabaseError", "DBAPIError"):
        raise error


def _covered(
    wording: Template | Hook | None, text: str, call: PreparedCall, labels: dict[int, str]
) -> Shown:
    """The arguments and terms that a rendered confirmation shows."""
    user, values = call.scope.user, call.scope.values
    if isinstance(wording, Template):
        return set(wording.fields(user))
    taken = {**values[ARGUMENTS], "quote": values.get(QUOTE)}
    sources = wording.sources if wording else set()
    return {
        ((name,), "")
        for name, value in taken.items()
        if (QUOTE if name == "quote" else name) in sources
        and (id(value) in labels or _says(text, readable(value, user, labels), f"{value}"))
    }


def _says(text: str, *spellings: str) -> bool:
    """As a whole: an amount of 5 is not shown by "Order 1500", or by "2.5"."""
    pattern = "|".join(map(re.escape, spellings))
    return re.search(rf"(?<!\w)(?<!\d[.,])(?:{pattern})(?!\w|[.,]\d)", text) is not None


def _keeps_all(value: Any, spec: str) -> bool:
    """Whether a format loses nothing. `.0f` may round an amount, and `%A` hides which Tuesday."""
    try:
        text = format(value, spec)
        return str(value) in text.split() or Decimal(text.replace(",", "")) == Decimal(str(value))
    except (ArithmeticError, TypeError, ValueError):
        return False


def _within(seen: Shown, path: Path, value: Any, labels: dict[int, str]) -> bool:
    """Whether all of a value is shown. Any field of a resource is taken to name it."""
    if any((path[:length], "") in seen for length in range(1, len(path) + 1)):
        return True
    if any(each == path and _keeps_all(value, spec) for each, spec in seen):
        return True
    if id(value) in labels:
        return any(each[: len(path)] == path for each, _ in seen)
    named = parts(value) or {}
    return bool(named) and all(_within(seen, (*path, k), v, labels) for k, v in named.items())


def reason(words: str) -> str:
    """A refusal's reason, which may quote another system."""
    return visible(clean(words[:2000]))
