"""The gate. Every call passes here, whoever makes it, and a write passes again before it runs.

`prepare` validates a call's arguments, and loads and authorizes its resources. `check` then applies
the domain's rules. Either raises `Denial`, which callers of `calls.submit` get as a value.
"""

import logging
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from pydantic_core import to_json, to_jsonable_python

from recado.actions.snapshots import Snapshot, snapshot
from recado.errors import BadInput, Handoff, Refused, Stale, StoreError, log_failure
from recado.messages import ToolCall
from recado.proposals import StoredProposal
from recado.text import clean, digest
from recado.tools import arguments, shapes
from recado.tools.arguments import Invalid, Parameter
from recado.tools.bound import BoundResource, BoundTool
from recado.tools.hooks import ARGUMENTS, QUOTE, SUBJECT, Hook
from recado.tools.remote import Remote
from recado.tools.resource import Loading, attribute
from recado.tools.results import ResultEncoder, identity
from recado.tools.rules import Scopes
from recado.tools.scope import Runner, Scope
from recado.tools.terms import Storing
from recado.user import User

log = logging.getLogger("recado")
T = TypeVar("T")
MAX_RESOURCES = 200
UNAVAILABLE = "A system that this needs is not answering. Nothing was changed."


class Denial(Exception):
    """A call goes no further. `message` is for the model and `cause` for the audit trail."""

    def __init__(
        self,
        status: str,
        message: str,
        cause: str = "",
        refusal: Refused | None = None,
        holder: StoredProposal | None = None,
    ) -> None:
        self.status = status
        self.message = message
        self.cause = cause or status
        self.refusal = refusal
        self.holder = holder  # The unsettled write that stands in this one's way.

    @property
    def handoff(self) -> str | None:
        """The summary for the person who is to take over, if that is why."""
        return clean(self.refusal.summary) if isinstance(self.refusal, Handoff) else None


class Loaded(NamedTuple):
    """A resource that the user may act on."""

    resource: BoundResource
    id: Any  # As it was sent.
    thing: Any
    key: str  # The same for every spelling of the id, and for every tool.
    snapshot: Snapshot  # Of its data as it was loaded, if the call may become a proposal.


class PreparedCall:
    def __init__(self, tool: BoundTool, scope: Scope) -> None:
        self.tool = tool
        self.scope = scope
        self.arguments: dict[str, Any] = {}  # Normalized JSON: what is stored, shown and run.
        self.loaded: list[Loaded] = []
        self.loading = Loading(scope.user)
        self.quote: Any = None

    async def _admit(self, sent: dict[str, Any]) -> None:
        tool, values = self.tool, self.scope.values
        if tool.allow and not await permits(self.scope, tool.allow):
            raise Denial("denied", "This user may not use this tool.", "denied: allow=")
        try:
            validated = tool.arguments.validate(sent, self.loading)
            values.update((name, value) for name, (value, _) in validated.items())
            for parameter in tool.arguments.parameters:
                if parameter.resources:
                    validated[parameter.name] = await self._load(parameter, sent)
                    values[parameter.name] = validated[parameter.name][0]
        except Invalid as invalid:
            raise Denial("invalid_arguments", clean(str(invalid))) from None
        values[ARGUMENTS] = {name: value for name, (value, _) in validated.items()}
        self.arguments = {name: plain for name, (_, plain) in validated.items()}

    async def check(self) -> None:
        if isinstance(function := self.tool.body.function, Remote):
            await self.scope.wait(function.require_ready(self.scope.user))
        if self.tool.check:
            _heed(await self.scope.call(self.tool.check))
        if self.tool.quote:
            terms = self.scope.values[QUOTE] = await self.scope.call(self.tool.quote)
            self.quote = await self.show(terms, 2**31, Storing)

    async def versions(self) -> list[tuple[str, Any]]:
        """Each resource's key, and its version as the app gave it."""
        return [
            (each.key, each.resource.version and await self._of(each.resource.version, each))
            for each in self.loaded
        ]

    async def labels(self) -> dict[int, str]:
        """What people call each resource, under its `id()`."""
        return {id(each.thing): await self._label(each) for each in self.loaded}

    async def show(self, value: Any, size: int, form: type[ResultEncoder] = ResultEncoder) -> Any:
        shown = [(each.thing, each.resource.show) for each in self.loaded if each.resource.show]
        own = {identity(thing): show for thing, show in shown}
        shows = {**self.tool.shows, **own} if own else self.tool.shows
        return await form(self.scope, shows, size).json(value)

    async def _load(self, parameter: Parameter, sent: dict[str, Any]) -> tuple[Any, Any]:
        loading = self.loading
        loading.wanted.clear()
        parameter.validate(sent, loading)
        if len(self.loaded) + len(loading.wanted) > MAX_RESOURCES:
            raise Invalid(f"{parameter.name}: more than {MAX_RESOURCES} ids in one call.")
        for key, wanted in loading.wanted.items():
            resource = self.tool.resources[parameter.name, key[0]]
            loading.loaded[key] = await self._authorized(resource, parameter.name, wanted)
        loading.wanted.clear()
        validated = parameter.validate(sent, loading)
        # What was loaded for this parameter doesn't vouch for the next, which has its own rule.
        loading.loaded.clear()
        if loading.wanted:
            raise Invalid(f"{parameter.name}: its ids changed while they were being validated.")
        return validated

    async def _authorized(self, resource: BoundResource, name: str, wanted: Any) -> Any:
        failure = None
        try:
            thing = await self.scope.call(resource.load, {SUBJECT: wanted})
        except Exception as error:
            # No rule has run yet, so a loader's own error would tell anyone which ids exist.
            if not (_means_missing(error) or refusal_in(error, self.tool)):
                if _is_outage(error) or isinstance(error, StoreError):
                    raise
                log.exception("The load= of %s failed, so nothing was found.", resource.name)
                failure = type(error).__name__
            thing = None
        if thing is None or not await permits(self.scope, resource.allow, {SUBJECT: thing}):
            # The model can't tell the two apart, so it can't learn which ids exist.
            cause = f"error: {failure}" if failure else "not_found" if thing is None else "denied"
            raise Denial(
                "not_found",
                f"{name}: this user has none with that id. Look it up, or ask the user.",
                f"{cause}: {resource.name} {spell(wanted)}",
            )
        own_id = attribute(thing, "id", "pk")
        key = f"{resource.kind_of(thing)}:{spell(wanted if own_id is None else own_id)}"
        # An item that is loaded through its order may be numbered within that order only.
        sources = () if resource.stands_alone else resource.load.sources
        parents = [self.scope.values.get(source) for source in sources]
        above = [each.key for each in self.loaded if any(each.thing is p for p in parents)]
        options = self.tool.options
        data = snapshot(thing) if options.writes or options.discloses else {}
        self.loaded.append(Loaded(resource, wanted, thing, "/".join([*above, key]), data))
        return thing

    async def _label(self, loaded: Loaded) -> str:
        if loaded.resource.label:
            try:
                return str(await self._of(loaded.resource.label, loaded))
            except Exception:
                log.exception("The label= of %s failed.", loaded.resource.name)
        return loaded.id if isinstance(loaded.id, str) else spell(loaded.id)

    async def _of(self, hook: Hook, loaded: Loaded) -> Any:
        return await self.scope.call(hook, {SUBJECT: loaded.thing})


async def prepare(tool: BoundTool, scope: Scope, sent: dict[str, Any]) -> PreparedCall:
    """The only way to a tool's arguments: for a read, a proposal, an approval and a resend."""
    call = PreparedCall(tool, scope)
    await call._admit(sent)
    return call


def _heed(answer: Any) -> None:
    """A check should raise, but one that returns False, a reason or an error can only mean no."""
    match answer:
        case False:
            raise Refused
        case str() if answer:
            raise Refused(answer)
        case Exception():
            raise answer


def parse(text: str) -> dict[str, Any]:
    try:
        return arguments.parse(text)
    except Invalid as invalid:
        raise Denial("invalid_arguments", clean(str(invalid))) from None


def as_json(sent: Any) -> str:
    """Arguments from the application, in the form that a model's have: one gate reads both."""
    try:
        return to_json(sent).decode()
    except ValueError as error:
        raise BadInput(f"The arguments must be JSON values, dates or decimals: {error}") from None


def as_call(tool: str, sent: Any, id: str = "call") -> ToolCall:
    return ToolCall(id, clean(str(tool))[:200], as_json(sent))


async def through(
    runner: Runner,
    tool: BoundTool,
    user: User,
    sent: dict[str, Any],
    work: Callable[[PreparedCall], Awaitable[T]],
) -> T:
    """Prepare a call and do `work` on it, within the tool's time. Any failure is a `Denial`."""

    async def prepared(scope: Scope) -> T:
        return await work(await prepare(tool, scope, sent))

    try:
        return await runner.within(
            user,
            prepared,
            threaded=tool.threaded,
            needs=tool.needs,
            timeout=tool.options.timeout,
            owner=tool,
        )
    except (Denial, StoreError):
        raise
    except Exception as error:
        raise denial_for(error, tool) from None


async def permits(scope: Scope, rule: Hook, values: Mapping[Any, Any] | None = None) -> bool:
    """A rule that raises denies. One that couldn't reach a system has said nothing: that raises."""
    if isinstance(rule.function, Scopes) and rule.sees_scopes:
        return rule.function(scope.user)
    try:
        return bool(await scope.call(rule, values))
    except Exception as error:
        if _is_outage(error):
            raise
        log.exception("A rule raised, so it denies.")
        return False


def refusal_in(error: BaseException, tool: BoundTool) -> Refused | None:
    """The statement that nothing happened, if this exception is one."""
    if isinstance(error, Refused):
        return error
    wording = next(
        (tool.refuses[kind] for kind in type(error).__mro__ if kind in tool.refuses), None
    )
    if wording is None:
        return None
    try:
        return Refused(wording if isinstance(wording, str) else wording(error))
    except Exception:
        log.exception("The refuses= of tool %r failed.", tool.name)
        return Refused()


def denial_for(error: BaseException, tool: BoundTool) -> Denial:
    """An exception's text may hold a secret, so it goes to the log and nowhere else."""
    if refusal := refusal_in(error, tool):
        cause = {Handoff: "handoff", Stale: "stale"}.get(type(refusal), "refused")
        return Denial("refused", clean(refusal.reason[:2000]), cause, refusal)
    log_failure(logging.ERROR, error, "Tool %r failed.", tool.name)
    cause = type(error).__name__
    if _is_outage(error):
        return Denial("unavailable", UNAVAILABLE, f"unavailable: {cause}")
    return Denial("error", "The tool failed. Nothing was changed.", f"error: {cause}")


# Of aiohttp, httpx, and database drivers.
_TRANSPORT_ERRORS: tuple[str, ...] = (
    "ClientError",
    "TransportError",
    "OperationalError",
    "InterfaceError",
)
_TRANSPORT_ERRORS += ("TimeoutError", "ConnectionError", "APIConnectionError")  # Libraries' own.


def _is_outage(error: BaseException) -> bool:
    if status := _http_status(error):
        return status >= 500 or status in (401, 408, 429)
    return isinstance(error, OSError) or shapes.named(error, *_TRANSPORT_ERRORS)


def _http_status(error: BaseException) -> int | None:
    """As urllib, requests, httpx, aiohttp, Starlette and most SDKs give it."""
    for holder in (error, getattr(error, "response", None)):
        for name in ("status_code", "status", "http_status"):
            if isinstance(status := getattr(holder, name, None), int) and 400 <= status < 600:
                return status
    return None


def _means_missing(error: Exception) -> bool:
    """How loaders say "none". A bare `next()` comes out of a coroutine as a `RuntimeError`."""
    return (
        isinstance(error, LookupError | FileNotFoundError)
        or _http_status(error) in (403, 404, 410)
        or isinstance(error.__cause__, StopIteration)
        or shapes.named(error, "ObjectDoesNotExist", "NoResultFound", "Http404")
    )


def spell(value: Any) -> str:
    plain = to_jsonable_python(value, fallback=str)
    text = clean(plain) if isinstance(plain, str) else to_json(plain).decode()
    return text if len(text) <= 200 else digest(text)
