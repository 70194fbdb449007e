import json
import random

import pytest

from recado.models.stream import Events
from recado.models.transport import decode
from tests.models.conftest import each_protocol
from tests.models.protocols import MODELS, Answer, Think, Use, message_events, response_events

PIECES = ["aaaa", " lamp", '"', "\\", "\n\n", "é", "😀", "}", "{", '"}}', "data: ", "    }"]
PIECES += [',"obfuscation":"x"}', ',"sequence_number":1', '"delta":{"content":"']


def chat_events(answer):
    def chunk(delta, finish=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return f"data: {json.dumps({'id': 'c', 'choices': [choice]})}\n\n"

    for index, part in enumerate(answer.parts):
        match part:
            case Think(text):
                yield from (chunk({"reasoning_content": each}) for each in text)
            case Use(name, arguments):
                yield chunk({"tool_calls": [{"index": index, "function": {"name": name}}]})
                for each in arguments:  # A repeated letter makes two events that are the same.
                    call = {"index": index, "function": {"arguments": each}}
                    yield chunk({"content": "", "tool_calls": [call]})
            case text:
                yield from (chunk({"content": each}) for each in text)
    yield chunk({"content": "."}, "length")


def stream_of(protocol, answer, chance):
    """In the compact form that providers send, with their padding."""
    events = {
        "chat": lambda: chat_events(answer),
        "responses": lambda: response_events(answer.response()),
        "messages": lambda: message_events(answer.message()),
    }[protocol]()
    written = []
    for number, event in enumerate(events):
        name, _, data = event.partition("data: ")
        fields = json.loads(data)
        if protocol != "messages":
            fields |= {"sequence_number": number, "obfuscation": "x" * chance.randrange(9)}
        compact = json.dumps(fields, separators=(",", ":"), ensure_ascii=False)
        spaces = " " * chance.randrange(9) * (protocol == "messages")
        written.append(f"{name}data: {compact[:-1]}{spaces}}}\n\n")
    return "".join(written).encode()


def read(protocol, chunks, *, coalescing):
    reader = MODELS[protocol]._reader(None)
    events = Events(reader.coalescer) if coalescing else Events()
    heard = [reader.feed(decode(data)) for chunk in chunks for data in events.feed(chunk)]
    return reader.completion(), "".join(heard), len(heard)


@each_protocol
@pytest.mark.parametrize("seed", range(3))
def test_a_reply_reads_the_same_however_its_events_are_joined(protocol, seed):
    chance = random.Random(seed)
    for _ in range(15):
        first, thought, value, last = ("".join(chance.choices(PIECES, k=20)) for _ in range(4))
        parts = [first, Think(thought), Use("price", json.dumps({"sku": value})), last]
        stream = stream_of(protocol, Answer(*chance.sample(parts, 4)), chance)
        cuts = sorted(chance.sample(range(len(stream)), 3))
        chunks = [stream[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
        *joined, fewer = read(protocol, chunks, coalescing=True)
        *apart, every = read(protocol, chunks, coalescing=False)
        assert joined == apart
        assert fewer < every


@each_protocol
def test_prose_that_arrives_at_once_is_read_at_once(protocol):
    stream = stream_of(protocol, Answer("A word. " * 200), random.Random(0))
    _, heard, events = read(protocol, [stream], coalescing=True)
    assert heard.startswith("A word. " * 200)
    assert events < 10


def test_a_counter_that_is_no_whole_number_stays_where_it_is():
    event = b'data: {"output_index":1,"sequence_number":1.5}\n\n' * 30
    assert MODELS["responses"]._reader.coalescer(event) == event


def test_a_finish_among_prose_is_not_lost():
    events = list(chat_events(Answer("a" * 30)))
    stream = "".join([*events, *events[:-1]]).encode()
    completion, heard, _ = read("chat", [stream], coalescing=True)
    assert (completion.flaw, heard) == ("truncated", f"{'a' * 30}.{'a' * 30}")
