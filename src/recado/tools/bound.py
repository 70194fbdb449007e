"""A declared tool, checked and made ready to run: schema, validators and hooks are built once."""

import contextlib
import inspect
from collections.abc import Collection, Mapping
from functools import cached_property, partial
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from recado.errors import ConfigError
from recado.messages import ToolSpec
from recado.proposals import Effect, StoredProposal
from recado.text import digest
from recado.tools import docstrings, rights, shapes
from recado.tools.annotation_checks import require_storable
from recado.tools.arguments import Typed
from recado.tools.caps import bind_caps, require_number
from recado.tools.declare import Function, Refusals, Tool, Wording
from recado.tools.hooks import (
    ARGUMENTS,
    EFFECT,
    IDS,
    QUOTE,
    RESULT,
    SUBJECT,
    USER,
    Hook,
    Ids,
    injected,
)
from recado.tools.kinds import ignores_user
from recado.tools.options import require_rule, require_sane
from recado.tools.raw import Raw
from recado.tools.resource import Resource, attribute
from recado.tools.rules import Scopes
from recado.tools.templates import Template
from recado.tools.terms import with_decimals
from recado.user import User

_DECIDING = ("allow=", "approver=", "Cap's beyond=", "auto=", "check", "reconcile")


class BoundResource:
    """A resource in one parameter of one tool. `earlier` are the names that its hooks may take."""

    def __init__(
        self, resource: Resource, kind: Any, earlier: Mapping[str, Any], provided: Collection[type]
    ) -> None:
        def hook(function: Function, role: str, *leading: str, blocks: bool = False) -> Hook:
            names = earlier if role in ("load=", "allow=") else {}
            return Hook(
                function,
                f"{self.name}'s {role}",
                leading=leading,
                names=names,
                provided=provided,
                # Any attribute of a Django model may run a query, which Django forbids on the loop.
                blocks=blocks or any(map(shapes.is_django, self.classes)),
                decides=role == "allow=",
            )

        def optional(function: Function | None, role: str) -> Hook | None:
            return None if function is None else hook(function, role, SUBJECT)

        self.declared = resource
        self.kind = kind
        self.classes = shapes.alternatives(kind)  # Several, for a union.
        self.name = "|".join(sorted(getattr(each, "__name__", str(each)) for each in self.classes))
        self.kinds = self.name.split("|")  # What locks call it. The toolbox names plain data.
        require_rule(resource.allow, f"the allow= of {self.name}")
        self.load = hook(resource.load, "load=", SUBJECT, blocks=True)
        self.allow = hook(resource.allow, "allow=", USER, SUBJECT)
        self.version = optional(resource.version, "version=")
        self.label = optional(resource.label, "label=")
        self.show = optional(resource.show, "show=")
        self.choices = resource.choices and hook(resource.choices, "choices=", USER, blocks=True)
        self.stands_alone = self.load.sources <= {SUBJECT, USER, *provided}
        self._id_name = self.load.subject.name if self.load.subject else "id"

        if SUBJECT not in self.allow.sources and not isinstance(resource.allow, Scopes):
            raise ConfigError(f"the allow= of {self.name} must take (user, {self.name.lower()}).")
        self._require_fitting_loader()

    def _require_fitting_loader(self) -> None:
        taken, advertised = self.load.subject, self.declared.id_parameter()
        differs = taken and advertised and repr(taken.annotation) != repr(advertised.annotation)
        if SUBJECT not in self.load.sources or differs:
            raise ConfigError(f"the load= of {self.name} must take the id as its first parameter.")
        loads = [each for each in shapes.alternatives(self.load.returns) if shapes.is_class(each)]
        if loads and not any(_related(each, kind) for each in loads for kind in self.classes):
            raise ConfigError(
                f"the load= of {self.name} returns {loads[0].__name__}. Use the matching loader."
            )

    @property
    def hooks(self) -> list[Hook]:
        return [
            hook for hook in (self.load, self.allow, self.version, self.label, self.show) if hook
        ]

    @cached_property
    def ignores_user(self) -> bool:
        """Whether its rule lets every user of a tenant act on the same records."""
        return self.stands_alone and USER not in self.load.sources and ignores_user(self.allow)

    def kind_of(self, thing: Any) -> str:
        """Of a union, the arm that was loaded, so that a tool over that arm alone agrees."""
        names = (each.__name__ for each in type(thing).__mro__)
        return next((name for name in names if name in self.kinds), self.kinds[0])

    def id_of(self, thing: Any) -> Any:
        """The id under which `load` finds this object, as JSON, if the object tells."""
        return to_jsonable_python(attribute(thing, self._id_name, "id", "pk"), fallback=str)


def _related(one: type, other: Any) -> bool:
    if not shapes.is_class(other):
        return True
    try:
        return issubclass(one, other) or issubclass(other, one)
    except TypeError:  # A protocol or a TypedDict, which can't be asked.
        return True


class BoundTool:
    def __init__(
        self,
        tool: Tool[..., Any],
        provided: Collection[type],
        refuses: Refusals,
        *,
        refreshes: bool,
    ) -> None:
        options = self.options = tool.options
        self.name = options.name
        require_sane(options, tool.function)
        self.refuses = {**refuses, **options.refuses}
        self._tool = tool
        self.confined = tool.confined
        self._provided = provided
        self._knows_rights = refreshes or not rights.runs_while_away(options)

        signature = shapes.signature(tool.function)
        self.returns = signature.return_annotation
        self._names, sent = self._sort_parameters(signature)
        description = docstrings.text_of(tool.function)
        self.arguments: Typed | Raw
        if options.schema is None:
            description, notes = docstrings.split(description, signature.parameters)
            self.arguments = Typed(sent, notes)
        else:
            self.arguments = Raw(options.schema, sent, injected=set(self._names))
        self._names |= {name: name for name in self.arguments.annotations}
        self.spec = ToolSpec(self.name, options.description or description, self.arguments.schema)

        self.resources: dict[tuple[str, Resource], BoundResource] = {}
        for parameter in self.arguments.parameters:
            if options.writes or options.discloses:
                require_storable(parameter.annotation, parameter.name)
            for resource, kind in parameter.resources.items():
                bound = self._bind_resource(resource, kind, parameter.name)
                self.resources[parameter.name, resource] = bound
        if options.allow is None and not self.resources:
            raise ConfigError("it has no rule. Add allow= or a Resource parameter.")

        kinds = [each.name for each in self.resources.values()]
        self.signature = digest(options.writes, _without_prose(self.arguments.schema), kinds)
        self.shows: dict[Any, Hook] = {}  # Filled by the toolbox, which sees every tool.
        self.bind_hooks()
        tool.bindings.add(self)

    def bind_hooks(self) -> None:
        options, attached = self.options, self._tool.hooks
        given = {k: v for k, v in self._names.items() if v != EFFECT}
        given = {"arguments": ARGUMENTS, "args": ARGUMENTS, **given}
        quoted = {"quote": QUOTE, **given} if "quote" in attached else given
        everything = {"effect": EFFECT, **quoted, **self._names}

        self.body = self._hook(self._tool.function, "function", {**self._names, "": ARGUMENTS})
        self.allow = options.allow and self._hook(options.allow, "allow=", {}, USER)
        self.quote = self._attached("quote", given)
        self.check = self._attached("check", given)
        if self.check and self.check.returns is bool:
            raise ConfigError("its check returns a bool. Raise Refused('why') to stop the call.")
        self.reconcile = self._attached("reconcile", {}, EFFECT)
        self.lock = options.lock and self._hook(options.lock, "lock=", given)
        self.auto = self._hook(options.auto, "auto=", quoted) if callable(options.auto) else None
        self.approvers = [self._rule(each, "approver=") for each in options.approvers]
        self.caps = bind_caps(
            options.caps,
            self.name,
            self.arguments.annotations,
            [name for name, _ in self.resources],
            partial(self._hook, names=quoted),
            self._rule,
        )
        self.confirm = self._wording(options.confirm, "confirm=", quoted)
        self.done = self._wording(options.done, "done=", {**everything, "result": RESULT})
        self._quotes = _adapter(self.quote.returns) if self.quote else None

        if not self._knows_rights:
            self._withhold_scopes()

        hooks = [self.body, self.allow, self.quote, self.check, self.lock, self.auto]
        optional = [self.confirm, self.done, *(it for cap in self.caps for it in (cap.of, cap.per))]
        hooks += [each for each in optional if isinstance(each, Hook)]
        hooks += [hook for each in self.resources.values() for hook in each.hooks]
        self._needs = {kind for hook in hooks if hook for kind in hook.needs}

    def require_complete(self) -> None:
        """For what a hook that is attached after the declaration can put right."""
        if any(cap.of == QUOTE for cap in self.caps):
            if self.quote is None:
                raise ConfigError("its Cap has of='quote', and it has no quote hook.")
            require_number(self.quote.returns, "quote")

    def rules_for(self, record: StoredProposal) -> list[Hook]:
        """One for each person who must approve. Caps with the same `beyond` need only one."""
        passed = {each.cap for each in record.passed}
        further = [cap.beyond for cap in self.caps if cap.beyond and cap.id in passed]
        functions = [each.function for each in further]
        return self.approvers + [
            each for place, each in enumerate(further) if each.function not in functions[:place]
        ]

    def approvals_of(self, record: StoredProposal) -> list[User]:
        """The last rule is always awaited, even if a deploy has shortened the list."""
        return record.approvals and record.approvals[: len(self.rules_for(record)) - 1]

    def awaited(self, record: StoredProposal) -> list[Hook]:
        return self.rules_for(record)[len(self.approvals_of(record)) :]

    @property
    def needs(self) -> list[type]:
        """The provided types that a call needs, in the order of `provide=`."""
        if not self._provided:
            return []
        needed = self._needs.union(*(show.needs for show in self.shows.values()))
        return [kind for kind in self._provided if kind in needed]

    def needs_with(self, hook: Hook) -> list[type]:
        """The same, for work that also calls a hook which no call does."""
        needed = {*self.needs, *hook.needs}
        return [kind for kind in self._provided if kind in needed]

    @property
    def threaded(self) -> bool:
        return not self.body.is_async

    @property
    def by_scope(self) -> bool:
        rules = [self.options.allow, *(each.declared.allow for each in self.resources.values())]
        return any(isinstance(rule, Scopes) and rule.needed for rule in rules)

    @property
    def in_done(self) -> set[str]:
        """The arguments that `done` may quote."""
        done, names = self.done, set(self.arguments.annotations)
        if isinstance(done, Hook) and (done.takes_rest or ARGUMENTS in done.sources):
            return names
        return names & done.sources if done else set()

    def revive_quote(self, stored: Any) -> Any:
        """Stored terms, as the type that the quote hook declares."""
        terms = with_decimals(stored)
        if self._quotes:
            for reading in (terms, stored):  # A field of text may look like a stored decimal.
                with contextlib.suppress(ValidationError):
                    return self._quotes.validate_python(reading)
        return terms

    def _withhold_scopes(self) -> None:
        deciding = [self.allow, self.check if self.options.asks_others else None]  # No resend does.
        deciding += [hook for each in self.resources.values() for hook in (each.load, each.allow)]
        rights.require_no_stored_rights(self.options, [hook.function for hook in deciding if hook])
        for hook in filter(None, deciding):
            hook.sees_scopes = False

    def _sort_parameters(
        self, signature: inspect.Signature
    ) -> tuple[dict[str, Any], list[inspect.Parameter]]:
        """The source of each injected parameter, and the parameters that the model sends."""
        types: dict[Any, Any] = {User: USER, Effect: EFFECT, Ids: IDS}
        types |= {kind: kind for kind in self._provided}
        names, sent = {}, []
        for name, parameter in signature.parameters.items():
            if source := injected(parameter.annotation, types):
                names[name] = source
            elif name == "self" and parameter.annotation is parameter.empty:
                raise ConfigError("it is a method. List it from an instance: tools=[shop.method].")
            else:
                sent.append(parameter)
        if EFFECT in names.values() and not self.options.writes:
            raise ConfigError("a read has no Effect. Make it a @write, or drop the parameter.")
        return names, sent

    def _bind_resource(self, resource: Resource, kind: Any, parameter: str) -> BoundResource:
        order = list(self.arguments.annotations)
        later = order[order.index(parameter) + 1 :]
        others = {k: v for k, v in self._names.items() if k != parameter and v != EFFECT}
        bound = BoundResource(resource, kind, others, self._provided)
        bound.load.loads_for = parameter
        if too_soon := (bound.load.sources | bound.allow.sources).intersection(later):
            raise ConfigError(
                f"the Resource of {parameter!r} takes {too_soon.pop()!r}, which isn't loaded yet. "
                f"Put that parameter before {parameter!r}."
            )
        return bound

    def _hook(self, function: Function, role: str, names: Mapping[str, Any], *leading: str) -> Hook:
        return Hook(
            function,
            role,
            leading=leading,
            names=names,
            provided=self._provided,
            blocks=role in ("quote", "check", "reconcile", "Cap's of=", "Cap's per="),
            decides=role in _DECIDING,
        )

    def _rule(self, function: Function, role: str) -> Hook:
        return self._hook(function, role, {"quote": QUOTE}, USER, SUBJECT)

    def _attached(self, role: str, names: Mapping[str, Any], *leading: str) -> Hook | None:
        function = self._tool.hooks.get(role)
        return self._hook(function, role, names, *leading) if function else None

    def _wording(
        self, wording: Wording | None, role: str, names: Mapping[str, Any]
    ) -> Template | Hook | None:
        if wording is None or callable(wording):
            return self._hook(wording, role, names) if wording else None
        roots = {"user": User, **self.arguments.annotations}
        if self.quote:
            roots.setdefault("quote", self.quote.returns)
        if "result" in names:
            roots["result"] = self.returns
        return Template(wording, role, roots)


def _adapter(annotation: Any) -> TypeAdapter[Any] | None:
    try:
        return None if annotation is shapes.EMPTY else TypeAdapter(annotation)
    except PydanticUserError:
        return None


def _without_prose(schema: Any) -> Any:
    """Rewording a description doesn't change what an approved call would do."""
    if isinstance(schema, list):
        return [_without_prose(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: _without_prose(value)
        for key, value in schema.items()
        if not (key in ("description", "title") and isinstance(value, str))
    }
