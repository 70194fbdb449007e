"""`chat` spans, in the shapes of the GenAI conventions' schemas for input and output messages."""

import json
from dataclasses import replace

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from tests.models.conftest import each_protocol
from tests.models.protocols import Answer, Think, Use

CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
NAMES = {"id": "reply-1", "model": "test-2027"}


class Named(Answer):
    def response(self, id="rs_1"):
        return super().response(id) | NAMES

    def message(self, sign):
        return super().message(sign) | NAMES

    def completion(self):
        reply = super().completion()
        return replace(reply, body=reply.body | NAMES)


@pytest.fixture
def chats(monkeypatch):
    """The attributes of each `chat` span. The process's own provider is left as it is."""
    provider, exporter = TracerProvider(shutdown_on_exit=False), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    return lambda: [s.attributes for s in exporter.get_finished_spans() if s.name == "chat test"]


@each_protocol
@pytest.mark.parametrize("streamed", [False, True])
async def test_a_span_names_the_response_and_holds_no_content(chat, server, chats, streamed):
    server.plays(Named("Five dollars.", stream=streamed))
    await chat.ask("private")
    [span] = chats()
    assert {name: span[f"gen_ai.response.{name}"] for name in NAMES} == NAMES
    assert ("private" in str(span), "Five" in str(span)) == (False, False)


async def test_with_capture_on_a_span_holds_its_messages(chat, server, chats, monkeypatch):
    monkeypatch.setenv(CAPTURE, "true")
    server.plays(Answer(Think("Hm."), Use("price", '{"sku": "A"}')), Answer("Five dollars."))
    await chat.ask("How much?")
    first, second = chats()
    call = {"type": "tool_call", "id": "c1", "name": "price", "arguments": {"sku": "A"}}
    assert json.loads(first["gen_ai.output.messages"]) == [
        {"role": "assistant", "parts": [call], "finish_reason": "tool_call"}
    ]
    asked, called, result = json.loads(second["gen_ai.input.messages"])
    assert (asked["role"], asked["parts"][0]["content"][-9:]) == ("user", "How much?")
    assert called == {"role": "assistant", "parts": [call]}
    response = {"status": "success", "data": 5}
    assert result["parts"] == [{"type": "tool_call_response", "id": "c1", "response": response}]
    assert json.loads(second["gen_ai.system_instructions"])[0]["type"] == "text"
    assert "Five dollars." in second["gen_ai.output.messages"]
