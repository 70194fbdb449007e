"""What docs/guarantees.md leaves to the application, as far as it shows without running anything.

An error is a hazard unless the application knows better. A warning is what can't be told from here.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from recado.testing.bodies import WHOLE, Code
from recado.testing.parameters import plain_values, words_of
from recado.text import word_set
from recado.tools import shapes
from recado.tools.bound import BoundResource, BoundTool
from recado.tools.caps import may_be_number
from recado.tools.hooks import ARGUMENTS, EFFECT, USER, Hook
from recado.tools.rules import Scopes, anyone
from recado.tools.toolbox import Toolbox

_IDENTITY = word_set(
    "user username user_name userid customer tenant owner requester actor on_behalf_of is_admin "
    "scopes usuario cliente"
)
_ID_WORDS = word_set("id ids uuid uuids guid pk")
_NUMBERS = word_set("number no ref reference code")
_NUMBERED = word_set("order account booking invoice ticket reservation policy case pedido cuenta")
_CHANGES = word_set(
    "delete remove cancel update reschedule refund charge pay transfer insert revoke approve "
    "borrar eliminar cancelar actualizar reprogramar reembolsar pagar transferir"
)
_MAY_CHANGE = word_set("create add set send submit save place crear agregar enviar guardar")
_INFORMS = word_set(
    "policy status fee fees history options quote estimate preview info details rules terms "
    "eligibility deadline date dates times amount rate rates limit limits list log slip stub"
)
_WRITING_SQL = re.compile(r"\s*(insert\s+into|update\s+\S+\s+set|delete\s+from)\s", re.IGNORECASE)
_WRITING_METHODS = word_set("commit save delete patch sendmail send_message")
_LOST = re.compile(r"(?<!Connect)(?<!Pool)Timeout|Connection(Error|Reset)|Transport|Disconnect")
_REFUSAL = re.compile(r"raise (\w+\.)?(Refused|Stale|Handoff)\b")
_BROAD = word_set("Exception BaseException OSError HTTPError ClientError RequestException")
_FREE_TEXT = word_set("note notes comment comments body message messages review reviews subject")


@dataclass(frozen=True, slots=True)
class Finding:
    level: Literal["error", "warning"]
    name: str  # TOOL.PARAMETER or TOOL.RULE, by which it can be accepted.
    message: str
    where: str = ""


_error, _warning = partial(Finding, "error"), partial(Finding, "warning")


class Inspection:
    def __init__(self, toolbox: Toolbox) -> None:
        tools = toolbox.tools.values()
        kinds = {resource.name for tool in tools for resource in tool.resources.values()}
        self._kinds = {"_".join(words_of(each)) for each in kinds} - {"dict", "str", "any"}
        self._factories = toolbox.factories
        self._unasked = any(each.options.auto or each.options.discloses for each in tools)

    def findings(self, tool: BoundTool) -> list[Finding]:
        body = Code(tool.body)
        found = [*self._ids(tool), *self._rules(tool), *self._trust(tool)]
        for look in (_recovery, _refusals, _version, _split) if tool.options.writes else (_read,):
            found += look(tool, body)
        return [replace(each, name=f"{tool.name}.{each.name}", where=body.where) for each in found]

    def plain_ids(self, tool: BoundTool) -> Iterator[tuple[str, bool]]:
        """The path of each value that names a thing, and whether that thing is a user."""
        for path in plain_values(tool):
            words = words_of(path.rpartition(".")[2])
            numbered = not _NUMBERS.isdisjoint(words[-1:])
            stem = "_".join(w for w in (words[:-1] if numbered else words) if w not in _ID_WORDS)
            is_id = _ID_WORDS & {*words[:1], *words[-1:]} or (numbered and stem in _NUMBERED)
            if is_id or stem in _IDENTITY or stem in self._kinds:
                yield path, stem in _IDENTITY

    def _knows_user(self, hook: Hook) -> bool:
        """Itself, or through a dependency that was made for the user."""
        code, made = Code(hook), (self._factories[kind] for kind in hook.needs)
        itself = bool(code.uses(USER)) or code.may_read(EFFECT, "user")
        return itself or any(map(self._knows_user, made))

    def _is_guarded(self, tool: BoundTool, name: str) -> bool:
        """Whether a rule takes this parameter, and also the user or another resource."""
        rules = [hook for each in tool.resources.values() for hook in (each.load, each.allow)]
        others = {each for each, _ in tool.resources} - {name}
        return any(
            rule.sources & {name, ARGUMENTS} and (self._knows_user(rule) or rule.sources & others)
            for rule in filter(None, [tool.check, *rules])
        )

    def _ids(self, tool: BoundTool) -> Iterator[Finding]:
        confined = tool.confined
        for path, is_user in self.plain_ids(tool):
            if (confined and not is_user) or self._is_guarded(tool, path.partition(".")[0]):
                continue
            chosen = f"The model chooses {path!r}, and no rule guards it"
            fix = "Make it a Resource, or add a check that takes it and the user."
            if is_user:
                fix = "Take `user: User`, which comes from the caller, or make it a Resource."
                yield _error(path, f"{chosen}, so a user can act as anyone. {fix}")
            elif confined is None and self._knows_user(tool.body):
                yield _warning(path, f"{chosen}. The tool knows the user, and may check it. {fix}")
            else:
                yield _error(path, f"{chosen}, so a user can reach anyone's. {fix}")

    def _rules(self, tool: BoundTool) -> Iterator[Finding]:
        resources, allow = list(tool.resources.values()), tool.options.allow
        open_to_all = allow in (None, anyone) and not any(map(self._is_personal, resources))
        if resources and tool.options.writes and open_to_all:
            message = "No rule of this write looks at the user, so anyone may use it on anything."
            yield _warning("allow", message)
        required = tool.spec.schema.get("required", ())
        if allow is None and not any(name in required for name, _ in tool.resources):
            message = "A call that leaves out its resources meets no rule. Add allow=."
            yield _warning("optional", message)
        for each in filter(self._ignores_tenant, resources):
            yield _warning(
                "tenant",
                f"{each.name} has a tenant, and its allow= reads only user.id. The same id "
                "in another tenant passes. Compare user.tenant too.",
            )

    def _is_personal(self, resource: BoundResource) -> bool:
        if isinstance(rule := resource.declared.allow, Scopes) and rule.needed:
            return True
        hooks = [resource.load] if rule is anyone else [resource.load, resource.allow]
        return any(map(self._knows_user, hooks))

    def _ignores_tenant(self, resource: BoundResource) -> bool:
        fields = shapes.hints(resource.kind) if shapes.is_class(resource.kind) else {}
        if not fields.keys() & {"tenant", "tenant_id"}:
            return False
        return Code(resource.allow).uses(USER) == {"id"} and not self._knows_user(resource.load)

    def _trust(self, tool: BoundTool) -> Iterator[Finding]:
        if not self._unasked:
            return  # Everything is confirmed, whatever the model has read.
        harm = "Planted text could then act with no confirmation. Drop trusted=."
        if tool.options.trusted and tool.options.discloses:
            yield _error("trusted", f"It talks to outsiders, and its results are trusted. {harm}")
        names = _trusted_fields(tool)
        if free := min((n for n in names if _FREE_TEXT & {*words_of(n)[-1:]}), default=None):
            message = f"{free!r} is trusted, and looks like an outsider's text. {harm}"
            yield _warning("text", message)


def _trusted_fields(tool: BoundTool) -> Iterator[str]:
    """What a `show=` lets through can't be told, so its class is passed over."""
    kinds = [tool.returns] if tool.options.trusted else []
    for kind in kinds + [each.kind for each in tool.resources.values() if each.declared.trusted]:
        for part in shapes.walk(kind, lambda each: shapes.is_class(each) and each in tool.shows):
            if (fields := shapes.fields(part)) and part not in tool.shows:
                yield from fields


def _recovery(tool: BoundTool, body: Code) -> Iterator[Finding]:
    keyed = body.may_read(EFFECT, "key")
    if tool.options.idempotent and not keyed:
        yield _error(
            "idempotent",
            "It is idempotent=True and never reads effect.key, so a resend repeats the effect. "
            "Send the key to the service.",
        )
    if not tool.options.idempotent and not tool.reconcile:
        yield _warning(
            "reconcile",
            "It can't be reconciled: after a lost answer it holds its locks until an operator "
            "resolves it. Add a reconcile hook, or idempotent=True.",
        )
    if tool.reconcile and not keyed and "key" in Code(tool.reconcile).uses(EFFECT):
        message = "Its reconcile hook looks for effect.key, which the write never sends."
        yield _warning("key", message)
    if not keyed and re.search("retry|backoff", " ".join(body.decorators), re.IGNORECASE):
        yield _error(
            "retry",
            "It retries without effect.key, so one approval can make several effects. "
            "Send the key, or leave retries to recovery.",
        )


def _refusals(tool: BoundTool, body: Code) -> Iterator[Finding]:
    lost = [kind.__name__ for kind in tool.refuses if _may_be_lost(kind)]
    for node in body.nodes:
        if isinstance(node, ast.ExceptHandler) and _always_refuses(node):
            caught = re.findall(r"\w+", ast.unparse(node.type)) if node.type else ["Exception"]
            lost += [name for name in caught if name in _BROAD or _LOST.search(name)]
    if lost:
        yield _error(
            "refuses",
            f"It treats {lost[0]} as a refusal, though the service may have acted. The user "
            "would be told that nothing happened. Let that exception through.",
        )


def _always_refuses(handler: ast.ExceptHandler) -> bool:
    """One that looks at the error first may know better."""
    looks = any(isinstance(each, ast.If) for each in handler.body)
    return not looks and any(_REFUSAL.match(ast.unparse(each)) for each in handler.body)


def _may_be_lost(kind: type) -> bool:
    return bool(_LOST.search(kind.__name__)) or any(map(_may_be_lost, kind.__subclasses__()))


def _version(tool: BoundTool, body: Code) -> Iterator[Finding]:
    versioned = [(name, each) for (name, _), each in tool.resources.items() if each.version]
    # An ORM's row, or an object that is handed on whole, brings its version along.
    used = " ".join(word for name, _ in versioned for word in body.uses(name)).lower()
    carried = re.search(rf"\{WHOLE}|version|etag", used) or any(
        getattr(getattr(each.kind, "__mapper__", None), "version_id_col", None) is not None
        for _, each in versioned
    )
    if versioned and not carried and not body.may_read(EFFECT, "version"):
        yield _warning(
            "version",
            "It never reads effect.version, so a change from outside can slip in after the "
            "last check. Have the service compare it.",
        )


def _split(tool: BoundTool, body: Code) -> Iterator[Finding]:
    for rule in () if tool.caps else filter(None, [*tool.approvers, tool.auto]):
        if amounts := thresholds_in(rule, tool):
            yield _warning(
                "split",
                f"Its {rule.role} has a threshold on {amounts[0]!r} and sees one call, so "
                f"several smaller requests pass it. Add caps=[Cap(..., of={amounts[0]!r})].",
            )
            return


def thresholds_in(rule: Hook, tool: BoundTool) -> list[str]:
    """The numeric parameters that a rule names, if it asks whether anything is more or less."""
    nodes = list(Code(rule).nodes)
    if not any(isinstance(each, ast.Gt | ast.GtE | ast.Lt | ast.LtE) for each in nodes):
        return []
    named = rule.sources | {each.value for each in nodes if isinstance(each, ast.Constant)}
    annotations = tool.arguments.annotations
    return [
        name
        for name, annotation in annotations.items()
        if name in named and all(map(may_be_number, shapes.alternatives(annotation)))
    ]


def _read(tool: BoundTool, body: Code) -> Iterator[Finding]:
    verb, *rest = words_of(tool.name) or [""]
    verb = "" if _INFORMS.intersection(rest) else verb
    nodes = list(body.nodes)
    prose = {id(each.value) for each in nodes if isinstance(each, ast.Expr)}
    texts = [n.value for n in nodes if isinstance(n, ast.Constant) and id(n) not in prose]
    methods = {getattr(each.func, "attr", "") for each in nodes if isinstance(each, ast.Call)}
    fix = "A read runs unconfirmed, and may run again. If it changes anything, make it a @write."
    if any(isinstance(each, str) and _WRITING_SQL.match(each) for each in texts):
        yield _error("read", f"It is a read with SQL that writes. {fix}")
    elif verb in _CHANGES or (rest and verb in _MAY_CHANGE):
        finding = _error if verb in _CHANGES else _warning
        yield finding("read", f"It is a read named like a change. {fix}")
    elif calls := sorted(methods & _WRITING_METHODS):
        yield _warning("read", f"It is a read that calls .{calls[0]}(). {fix}")
    addresses = [path for path in plain_values(tool) if words_of(path)[-1:] in (["url"], ["uri"])]
    if addresses and not tool.options.discloses:
        chosen = f"The model chooses {addresses[0]!r}, and can put private data in it."
        yield _warning("discloses", f"{chosen} Add discloses=True.")
