"""The `/v1` API. Each route is one of the assistant's methods."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from datetime import date
from functools import partial
from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Header, HTTPException, Query, Request, Response
from fastapi.routing import APIRoute
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from recado.api import MAX_AT_ONCE, MAX_REASON
from recado.assistant import Assistant
from recado.errors import BadInput
from recado.proposals import Proposal, State
from recado.replies import (
    AuditEvent,
    Briefing,
    Conversation,
    DayOfUse,
    Decision,
    Line,
    Reply,
    TimelineEntry,
)
from recado.server import details, streams
from recado.server.admission import Admission
from recado.server.problems import MEDIA_TYPE, Problem
from recado.user import OPERATE, User

Limit = Annotated[int, Query(ge=1, le=1000)]
EventNumber = Annotated[int, Query(ge=0, le=2**53)]
_PROBLEM = {"content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "A repeat gets the first reply; 409 while that runs; 422 for another body.",
    "schema": {"type": "string", "minLength": 1, "maxLength": 255},
}
_KEYED = {"parameters": [_KEY]}


class Body(BaseModel):
    """A field that isn't listed is refused: history, identity and approval aren't a client's."""

    model_config = ConfigDict(extra="forbid")


class TurnBody(Body):
    text: str = Field(min_length=1)
    conversation: str | None = None
    shown: str | list[str] | None = Field(None, description="The ids of the proposals displayed.")


class CallBody(Body):
    tool: str
    arguments: dict[str, Any] = {}


class AmendBody(Body):
    arguments: dict[str, Any]


class ApproveAllBody(Body):
    ids: list[str] = Field(min_length=1, max_length=MAX_AT_ONCE)


class RejectBody(Body):
    reason: str | None = Field(None, max_length=MAX_REASON, description="The requester reads it.")


class NoteBody(Body):
    note: str = ""


class TakeBody(Body):
    force: bool = Field(False, description="Take it even from a colleague.")


class AnswerBody(Body):
    text: str = Field(min_length=1)


class ResolveBody(NoteBody):
    state: Literal["succeeded", "failed"]


def router_for(admission: Admission, room: int = 1) -> APIRouter:
    """For routes that only an identified user reaches. `room` multiplies the body's limit."""

    class Guarded(APIRoute):
        def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
            handle = super().get_route_handler()

            async def guarded(request: Request) -> Response:
                response = await handle(await admission.admit(request, room))
                response.raw_headers += [
                    (b"cache-control", b"no-store"),
                    (b"x-content-type-options", b"nosniff"),
                ]
                return response

            return guarded

    return APIRouter(
        prefix="/v1",
        route_class=Guarded,
        responses={each: {"description": "A problem", **_PROBLEM} for each in ("4XX", "503")},
        generate_unique_id_function=lambda route: route.name,
    )


def add_decisions(api: APIRouter, admission: Admission) -> None:
    assistant = admission.assistant
    post = partial(api.post, response_model=Reply, openapi_extra=_KEYED)
    act = partial(_act, admission)

    @post("/calls")
    async def call(request: Request, body: CallBody) -> Response:
        """One call through the gate, with no model."""
        return await act(request, assistant.call, body.tool, body.arguments)

    @post("/proposals/{id}/approve")
    async def approve(request: Request, id: str, body: Body | None = None) -> Response:
        """Run a proposal as it was stored. Approving it again returns the same receipt."""
        return await act(request, assistant.approve, id)

    @post("/proposals/approve")
    async def approve_all(request: Request, body: ApproveAllBody) -> Response:
        """Approve several in order, and stop at the first that doesn't succeed."""
        return await act(request, assistant.approve_all, body.ids)

    @post("/proposals/{id}/reject")
    async def reject(request: Request, id: str, body: RejectBody | None = None) -> Response:
        return await act(request, assistant.reject, id, reason=body.reason if body else None)

    @post("/proposals/{id}/amend")
    async def amend(request: Request, id: str, body: AmendBody) -> Response:
        """Replace one's own proposal. Arguments that aren't given keep their values."""
        return await act(request, assistant.amend, id, body.arguments)

    @post("/proposals/{id}/resolve")
    async def resolve(request: Request, id: str, body: ResolveBody) -> Response:
        """As an operator, settle an uncertain or running effect."""
        holder(request, OPERATE)
        return await act(request, assistant.resolve, id, body.state, note=body.note)


def add_conversations(api: APIRouter, admission: Admission, assistant: Assistant) -> None:
    @api.post("/turns", response_model=Reply, openapi_extra=_KEYED, responses=streams.RESPONSES)
    async def ask(request: Request, body: TurnBody) -> Response:
        """One turn. With `Accept: text/event-stream` it comes as events, the `reply` last."""
        method = partial(assistant.ask, body.text, body.conversation, shown=body.shown)
        if streams.MEDIA_TYPE not in request.headers.get("accept", ""):
            return await _act(admission, request, method)
        user, key = request.state.user, _key(request)
        return await streams.turn(
            admission, user, lambda emit: method(user=user, key=key, listen=emit)
        )

    @api.delete("/conversations/{id}", status_code=204)
    async def delete_conversation(request: Request, id: str) -> None:
        """Remove what was said and reject what is pending. The record of effects stays."""
        await assistant.delete(id, user=request.state.user)

    @api.get("/conversations", response_model=list[Conversation])
    async def list_conversations(
        request: Request, before: str | None = None, limit: Limit = 100
    ) -> Response:
        user = request.state.user
        found = await assistant.conversations(user=user, before=before, limit=limit + 1)
        return _page(request, found, limit, lambda last: {"before": last.id})

    @api.get("/conversations/{id}", response_model=Conversation)
    async def get_conversation(
        request: Request,
        id: str,
        before: Annotated[int | None, Query(ge=0, le=10**9)] = None,
        limit: Limit = 100,
    ) -> Response:
        """Its last exchanges, and what is open in it. `earlier` is the `before` for more."""
        user = request.state.user
        return _json(await assistant.conversation(id, user=user, before=before, limit=limit))


def add_handoffs(api: APIRouter, assistant: Assistant) -> None:
    @api.get("/handoffs", response_model=list[Conversation])
    async def list_handoffs(
        request: Request, after: AwareDatetime | None = None, limit: Limit = 100
    ) -> Response:
        """As an operator: the conversations that wait for a person, longest wait first."""
        user = holder(request, OPERATE)
        found = await assistant.handoffs(user=user, after=after, limit=limit + 1)
        return _page(request, found, limit, lambda last: {"after": last.handed_off_at.isoformat()})

    @api.post("/conversations/{id}/take", status_code=204)
    async def take(request: Request, id: str, body: TakeBody | None = None) -> None:
        """As an operator, take a handed-off conversation. 409 if a colleague has it."""
        await assistant.take(id, user=holder(request, OPERATE), force=bool(body and body.force))

    @api.post("/conversations/{id}/answer", response_model=Line, openapi_extra=_KEYED)
    async def answer(request: Request, id: str, body: AnswerBody) -> Response:
        """As an operator, write in a handed-off conversation. 409 if a colleague has it."""
        user = holder(request, OPERATE)
        return _json(await assistant.answer(id, body.text, user=user, key=_key(request)))

    @api.post("/conversations/{id}/resume", status_code=204)
    async def resume(request: Request, id: str, body: NoteBody | None = None) -> None:
        """As an operator, hand a conversation back to the assistant."""
        await assistant.resume(id, user=holder(request, OPERATE), note=body.note if body else "")


def add_readings(api: APIRouter, admission: Admission) -> None:
    assistant = admission.assistant
    actions = assistant.actions if isinstance(assistant, Assistant) else assistant

    @api.get("/me", response_model=User)
    async def get_user(request: Request) -> Response:
        return _json(request.state.user)

    @api.get("/proposals", response_model=list[Proposal])
    async def list_proposals(
        request: Request,
        state: State | None = None,
        own: bool | None = None,
        decidable: bool = False,
        before: str | None = None,
        limit: Limit = 100,
    ) -> Response:
        """One's own, and those that one may decide; newest first."""
        user = request.state.user
        found = await assistant.proposals(
            state, user=user, own=own, decidable=decidable, before=before, limit=limit + 1
        )
        return _page(request, found, limit, lambda last: {"before": last.id})

    @api.get("/proposals/{id}", response_model=Proposal)
    async def get_proposal(request: Request, id: str) -> Response:
        return _json(await assistant.proposal(id, user=request.state.user))

    @api.get("/proposals/{id}/fields", response_model=list[details.FormField])
    async def list_proposal_fields(request: Request, id: str) -> Response:
        """For a form that edits one's own proposal: each argument, with the records to pick."""
        return _json(await details.fields(actions.runtime, request.state.user, id))

    @api.get("/proposals/{id}/details", response_model=details.Details)
    async def get_proposal_details(request: Request, id: str) -> Response:
        """Who decided it and, for an operator, the reference of a running effect."""
        return _json(await details.details(actions.runtime, request.state.user, id))

    @api.get("/proposals/{id}/briefing", response_model=Briefing)
    async def get_briefing(request: Request, id: str) -> Response:
        """The context for a decision. Reading the requester's words is audited."""
        return _json(await assistant.briefing(id, user=request.state.user))

    @api.get("/decisions", response_model=list[Decision])
    async def list_decisions(
        request: Request, before: EventNumber = 0, limit: Limit = 100
    ) -> Response:
        """What one has decided for others, newest first."""
        found = await assistant.decisions(user=request.state.user, before=before, limit=limit + 1)
        return _page(request, found, limit, lambda last: {"before": last.number})

    @api.get("/events", response_class=Response, responses=streams.RESPONSES)
    async def follow_proposals(
        request: Request, last_event_id: Annotated[float | None, Header(ge=0, le=1e11)] = None
    ) -> Response:
        """A `proposal` event for each of one's own that is open, and for each change of state."""
        return await streams.changes(admission, request, last_event_id)

    @api.get("/timeline", response_model=list[TimelineEntry])
    async def list_timeline(
        request: Request,
        user: str | None = None,
        day: date | None = None,
        tool: str | None = None,
        outcome: str | None = None,
        resource: str | None = None,
        conversation: str | None = None,
        before: EventNumber = 0,
        limit: Annotated[int, Query(ge=1, le=100)] = 25,
    ) -> Response:
        """As an operator: whole turns in which one event meets every filter, newest first."""
        found = await assistant.timeline(
            user=holder(request, OPERATE),
            requester=user,
            day=day,
            tool=tool,
            outcome=outcome,
            resource=resource,
            conversation=conversation,
            before=before,
            limit=limit + 1,
        )
        return _page(request, found, limit, lambda last: {"before": last.number})

    @api.get("/audit", response_model=list[AuditEvent])
    async def list_audit_events(
        request: Request,
        conversation: str | None = None,
        proposal: str | None = None,
        after: EventNumber = 0,
        newest_first: bool = False,
        limit: Limit = 100,
    ) -> Response:
        found = await assistant.audit(
            user=holder(request, OPERATE),
            conversation=conversation,
            proposal=proposal,
            after=after,
            limit=limit + 1,
            newest_first=newest_first,
        )
        return _page(request, found, limit, lambda last: {"after": last.number})

    @api.get("/usage", response_model=list[DayOfUse])
    async def get_usage(
        request: Request, days: Annotated[int, Query(ge=1, le=400)] = 30
    ) -> Response:
        return _json(await assistant.usage(user=holder(request, OPERATE), days=days))


async def _act(
    admission: Admission,
    request: Request,
    method: Callable[..., Coroutine[Any, Any, Reply]],
    *args: Any,
    **more: Any,
) -> Response:
    user = request.state.user
    work = partial(method, *args, user=user, key=_key(request), **more)
    return _json(await asyncio.shield(admission.start(user, work)))


def _json(value: Any, headers: dict[str, str] | None = None) -> Response:
    return Response(streams.as_json(value), headers=headers, media_type="application/json")


def _page(
    request: Request, found: Sequence[Any], limit: int, cursor: Callable[[Any], dict[str, Any]]
) -> Response:
    """`found` holds one more than the page, if there is a next. The link to that is relative."""
    if len(found) <= limit:
        return _json(found)
    query = urlencode(dict(request.query_params) | cursor(found[limit - 1]))
    name = request.scope["path"].rpartition("/")[2]
    return _json(found[:limit], {"Link": f'<{name}?{query}>; rel="next"'})


def _key(request: Request) -> str | None:
    """The standard asks for a quoted string, and most clients send a bare one."""
    if (key := request.headers.get("idempotency-key")) is None:
        return None
    if not 0 < len(key := key.removeprefix('"').removesuffix('"')) <= 255:
        raise BadInput("Idempotency-Key takes 1 to 255 characters.")
    return key


def holder(request: Request, scope: str) -> User:
    """The request's user, who must have this scope."""
    user: User = request.state.user
    if scope not in user.scopes:
        raise HTTPException(403, f"This needs the scope {scope}.")
    return user
