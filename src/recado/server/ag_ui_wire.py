"""AG-UI 1.0 on the wire: the part of a run's input that is read, and the events that answer it."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool
from pydantic.alias_generators import to_camel

from recado.api import MAX_REASON
from recado.ids import new_id
from recado.messages import Usage
from recado.proposals import Proposal, Receipt
from recado.replies import Call, Event, Reply, Started, Text
from recado.server.problems import as_http
from recado.server.streams import Write, as_json
from recado.text import clean

_SPENT = {"model_calls", "tool_calls", "tokens", "cost", "seconds", "no_progress"}
_ANSWER = {
    "type": "object",
    "properties": {"approved": {"type": "boolean"}, "editedArgs": {"type": "object"}},
    "required": ["approved"],
}


class _Wire(BaseModel):
    """The protocol has other fields ignored. Among them are `tools`, `state` and `context`."""

    model_config = ConfigDict(alias_generator=to_camel)


class RunToolCall(_Wire):
    id: str


class RunPart(_Wire):
    type: str
    text: str = ""


class RunMessage(_Wire):
    id: str = ""
    role: str
    content: str | list[RunPart] | dict[str, Any] | None = None
    tool_calls: list[RunToolCall] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text for part in self.content if part.type == "text")
        return self.content if isinstance(self.content, str) else ""


class RunAnswer(_Wire):
    interrupt_id: str = Field(max_length=255)
    status: Literal["resolved", "cancelled"]
    payload: Any = None


class RunInput(_Wire):
    thread_id: str = Field(min_length=1, max_length=255)
    run_id: str = Field(min_length=1, max_length=255)
    messages: list[RunMessage]
    resume: list[RunAnswer] | None = Field(None, max_length=100)

    def take_newest(self) -> RunMessage | None:
        """The user's message that ends the thread. The rest isn't kept in memory for the run."""
        talk = [each for each in self.messages if each.role in ("user", "assistant", "tool")]
        self.messages = []
        return talk[-1] if talk and talk[-1].role == "user" else None


class Decision(_Wire):
    approved: StrictBool
    edited_args: dict[str, Any] | None = None
    reason: str | None = Field(default=None, max_length=MAX_REASON)


class Events:
    """One run's events, in an order that the protocol allows.

    A proposal's id is also that of its tool call and its interrupt, so any replica can resume it.
    """

    def __init__(self, run: RunInput, write: Write) -> None:
        self._ids = {"threadId": clean(run.thread_id), "runId": clean(run.run_id)}
        self._write = write
        # Starting a call that the client holds would append to its arguments.
        self.held = {call.id for each in run.messages for call in each.tool_calls or ()}
        self.awaited: dict[str, str] = {}  # For each proposal, the call that its result answers.
        self._started = False
        self._message: str | None = None  # The id of the text message that is open.
        self._said: list[str] = []
        self._streamed = False
        self._usage = Usage()
        self._stop: Reply | None = None

    def listen(self, event: Event | Started) -> None:
        match event:
            case Started():
                self._streamed = True
                self._start()
            case Text():
                self._add_text(event.text)
            case Receipt():
                self.receipt(event)
                self.say(event.text)
            case Call() if event.status != "pending":
                self._result(self._call(new_id("call"), event.tool, event.arguments), event)

    def reply(self, reply: Reply) -> None:
        """Whatever of it wasn't streamed. A stored reply wasn't streamed at all."""
        for receipt in reply.receipts:
            self.receipt(receipt)
        for call in () if self._streamed else reply.calls:
            self.listen(call)
        for proposal in reply.proposals:
            self.propose(proposal)
        said = "".join(self._said)
        lines = [line for line in reply.text.split("\n") if not said or line.strip() not in said]
        self.say("\n".join(lines))
        self._said, self._streamed = [], False
        self._usage += reply.usage
        self._stop = reply if reply.stop_reason not in (None, "handoff") else None

    def propose(self, proposal: Proposal) -> None:
        if proposal.id not in self.held:
            self.held.add(self._call(proposal.id, proposal.tool, proposal.arguments))
            if not proposal.confirmable:
                self._result(proposal.id, Call("", None, "pending"))
        elif not proposal.confirmable and (call := self.awaited.pop(proposal.id, None)):
            self._result(call, Call("", None, "pending"))  # It has gone to its next approver.

    def receipt(self, receipt: Receipt) -> None:
        if call := self.awaited.pop(receipt.proposal, None):
            self._result(call, Call("", None, receipt.state, message=receipt.text))

    def say(self, text: str) -> None:
        """As a message of its own, so that code's words never run into the model's."""
        self._end_text()
        self._add_text(text)
        self._end_text()

    def finish(self, waiting: list[Proposal], *, resumed: bool) -> bytes:
        """A client keeps its interrupts after an error, so a resume outlives a failed model."""
        for proposal in waiting:
            self.propose(proposal)
        self._start()
        used, stop = self._usage, self._stop
        counts = {"inputTokens": used.input_tokens, "outputTokens": used.output_tokens}
        total = sum(counts.values())
        usage = {"usage": [counts | {"totalTokens": total}]} if total else {}
        outcome: dict[str, Any] = {"type": "cancelled" if stop else "success"}
        if waiting:
            outcome = {"type": "interrupt", "interrupts": [_interrupt(each) for each in waiting]}
        elif stop and stop.stop_reason not in _SPENT and not (resumed or stop.receipts):
            return _frame("RUN_ERROR", message=stop.text, code=stop.stop_reason, **usage)
        return _frame("RUN_FINISHED", **self._ids, outcome=outcome, **usage)

    def refuse(self, message: str, code: str) -> bytes:
        self._start()
        return _frame("RUN_ERROR", message=clean(message), code=code)

    def _call(self, id: str, tool: str, arguments: Any) -> str:
        self._end_text()
        self._send("TOOL_CALL_START", toolCallId=id, toolCallName=tool)
        self._send("TOOL_CALL_ARGS", toolCallId=id, delta=as_json(arguments).decode())
        self._send("TOOL_CALL_END", toolCallId=id)
        return id

    def _result(self, id: str, call: Call) -> None:
        body = {"status": call.status, "data": call.data, "message": call.message or None}
        content = as_json({k: v for k, v in body.items() if v is not None}).decode()
        self._end_text()
        self._send("TOOL_CALL_RESULT", messageId=f"{id}_result", toolCallId=id, content=content)

    def _add_text(self, text: str) -> None:
        if not text:
            return
        if self._message is None:
            self._message = new_id("m")
            self._send("TEXT_MESSAGE_START", messageId=self._message, role="assistant")
        self._said.append(text)
        self._send("TEXT_MESSAGE_CONTENT", messageId=self._message, delta=text)

    def _end_text(self) -> None:
        if self._message is not None:
            self._send("TEXT_MESSAGE_END", messageId=self._message)
            self._message = None

    def _start(self) -> None:
        if not self._started:
            self._started = True
            self._write(_frame("RUN_STARTED", **self._ids, protocolVersion="1.0"))

    def _send(self, kind: str, **fields: Any) -> None:
        self._start()
        self._write(_frame(kind, **fields))


def failure(error: Exception) -> bytes:
    http = as_http(error)
    return _frame("RUN_ERROR", message=http.detail, code=f"http_{http.status_code}")


def _interrupt(proposal: Proposal) -> dict[str, Any]:
    return {
        "id": proposal.id,
        "reason": "tool_call",
        "toolCallId": proposal.id,
        "message": " ".join([proposal.summary, *(each.text for each in proposal.caps)]),
        "responseSchema": _ANSWER,
        # Past an `expiresAt` of its own, CopilotKit sends no answer, and its thread can't go on.
        "metadata": {"expiresAt": proposal.expires_at},
    }


def _frame(kind: str, **fields: Any) -> bytes:
    return b"data: %b\n\n" % as_json({"type": kind, **fields})
