"""OpenTelemetry spans, by the GenAI conventions. They cost nothing until a provider is set.

No span holds an exception's text. Payloads are added only where the environment asks for them.
"""

import contextlib
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pydantic_core import from_json, to_json

from recado.messages import Message

if TYPE_CHECKING:
    from opentelemetry import trace

_CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_FINISHES = {
    "tool_calls": "tool_call",
    "truncated": "length",
    "filtered": "content_filter",
    "refused": "content_filter",
    "malformed": "error",
}


class Span:
    """A span that nobody records."""

    is_recorded = False

    def __enter__(self) -> "Span":
        return self

    def __exit__(self, *failure: object) -> None:
        pass

    def set(self, attributes: Mapping[str, Any]) -> None:
        pass

    def payload(self, name: str, value: Any) -> None:
        pass

    def message(self, name: str, role: str, text: str) -> None:
        pass

    def prompt(self, instructions: str, messages: Sequence[Message]) -> None:
        pass

    def answer(self, message: Message, finish: str) -> None:
        pass

    def fail(self, kind: str) -> None:
        pass


class _Recorded(Span):
    is_recorded = True

    def __init__(self, span: "trace.Span") -> None:
        self._span = span

    def set(self, attributes: Mapping[str, Any]) -> None:
        self._span.set_attributes({k: v for k, v in attributes.items() if v is not None})

    def payload(self, name: str, value: Any) -> None:
        if _captures():
            self.set({name: to_json(value, fallback=str).decode()})

    def message(self, name: str, role: str, text: str) -> None:
        finish = {"finish_reason": "stop"} if role == "assistant" else {}
        self.payload(name, [{"role": role, "parts": [_text(text)], **finish}])

    def prompt(self, instructions: str, messages: Sequence[Message]) -> None:
        if _captures():
            self.payload("gen_ai.system_instructions", [_text(instructions)])
            self.payload("gen_ai.input.messages", list(map(_message, messages)))

    def answer(self, message: Message, finish: str) -> None:
        if _captures():
            ending = {"finish_reason": _FINISHES.get(finish, finish)}
            self.payload("gen_ai.output.messages", [_message(message) | ending])

    def fail(self, kind: str) -> None:
        from opentelemetry.trace import StatusCode

        self.set({"error.type": kind})
        self._span.set_status(StatusCode.ERROR)


_UNRECORDED = Span()


def _captures() -> bool:
    return os.environ.get(_CAPTURE, "").lower() in ("true", "span_only", "span_and_event")


def _text(text: str) -> dict[str, Any]:
    return {"type": "text", "content": text}


def _message(message: Message) -> dict[str, Any]:
    """Reasoning is left out: it is the provider's, and often sealed."""
    if message.role == "tool":
        result = {"id": message.answers, "response": _parsed(message.text)}
        return {"role": "tool", "parts": [{"type": "tool_call_response", **result}]}
    calls = [
        {
            "type": "tool_call",
            "id": call.id,
            "name": call.name,
            "arguments": _parsed(call.arguments),
        }
        for call in message.calls
    ]
    return {"role": message.role, "parts": [_text(message.text), *calls] if message.text else calls}


def _parsed(text: str) -> Any:
    try:
        return from_json(text, allow_inf_nan=False)
    except ValueError:
        return text


def span(
    operation: str, subject: str = "", *, client: bool = False, origin: str | None = None
) -> contextlib.AbstractContextManager[Span]:
    """`origin` is a stored `traceparent`: linked to, and the parent where there is no other."""
    return _recorded(operation, subject, client, origin) if _has_provider() else _UNRECORDED


def traceparent() -> str | None:
    """The current span, in a form that can be stored."""
    if not _has_provider():
        return None
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    carrier: dict[str, str] = {}
    TraceContextTextMapPropagator().inject(carrier)
    return carrier.get("traceparent")


def _has_provider() -> bool:
    """Whoever sets a provider has imported the API, so Recado never has to."""
    api = sys.modules.get("opentelemetry.trace")
    provider = getattr(api, "get_tracer_provider", None)
    return provider is not None and type(provider()).__name__ != "ProxyTracerProvider"


@contextlib.contextmanager
def _recorded(operation: str, subject: str, client: bool, origin: str | None) -> Iterator[Span]:
    from opentelemetry import trace
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    earlier = TraceContextTextMapPropagator().extract({"traceparent": origin}) if origin else None
    with trace.get_tracer("recado").start_as_current_span(
        f"{operation} {subject}".strip(),
        None if trace.get_current_span().get_span_context().is_valid else earlier,
        trace.SpanKind.CLIENT if client else trace.SpanKind.INTERNAL,
        {"gen_ai.operation.name": operation},
        [trace.Link(trace.get_current_span(earlier).get_span_context())] if earlier else None,
        record_exception=False,
        set_status_on_exception=False,
    ) as started:
        recorded = _Recorded(started)
        try:
            yield recorded
        except Exception as error:
            recorded.fail(getattr(error, "error_type", type(error).__name__))
            raise
