"""How a small model is asked: first to decide, under a grammar, and only then to speak.

Left free, it describes a call instead of making it. Made to call something, it picks well, so
"no tool is needed" is offered as one more tool.
"""

import re
from dataclasses import replace
from functools import partial
from typing import Any

from recado.lang import languages
from recado.lang.tokens import MARKS, words_in
from recado.messages import Message, ToolCall, ToolSpec
from recado.models.chat import OpenAIChat
from recado.models.protocol import Completion, Model, OnText, Request
from recado.text import digest

MAX_TOKENS = 400
SECOND_CHOICE_TOKENS = 40  # With no good one, it rambles.
TALK = ToolSpec(
    "just_talk",
    "Only for greetings, thanks, and requests that have nothing to do with the other tools.",
    {"type": "object", "properties": {}, "additionalProperties": False},
)
_CALL_TAGS = ("<tool_call>", "</tool_call>")
_EAGER = ["<tool_call>", 12]
_SPEAK = "Now write your answer to the user, as plain text in their language."
_NO_TOOL = f"You can do nothing beyond your tools. If more was asked, say that you can't. {_SPEAK}"
_SMALL_TALK = "Answer that courtesy in a few words, in the same language. Mention nothing else."
# llama.cpp reads these as the chat's own structure wherever they stand.
_MARKUP = re.compile(r"<(?=\||/?(?:tool_call|tool_response|tools|think)>)")


class _Escaping(OpenAIChat):
    def _follows_references(self) -> bool:
        return True  # llama.cpp makes its grammar from them.

    def _content(self, message: Message) -> str:
        return _MARKUP.sub("‹", message.text)


class _Speaks(Exception):
    """The model has begun a sentence that nobody needs."""


class Client(Model):
    def __init__(self, name: str, address: str, key: str) -> None:
        self.name = name
        self._connect = partial(
            _Escaping, name, base_url=f"{address}/v1", api_key=key, idle_seconds=600
        )
        self._chats: dict[str, OpenAIChat] = {}

    async def open(self, typical: Request) -> None:
        # Reading the instructions and tools is most of a first turn's time, so do it now.
        greeting = replace(typical, messages=[Message("user", "Hello")])
        await self._ask(_with_talk(greeting), None, max_tokens=1)

    async def close(self) -> None:
        while self._chats:
            await self._chats.popitem()[1].close()

    async def complete(self, request: Request, on_text: OnText | None) -> Completion:
        request = _with_talk(request)
        last = request.messages[-1]
        # Made to choose after a "thanks", it looks something up at random.
        if request.tools and _is_small_talk(last.said or ""):
            return await self._speak(request, _SMALL_TALK, on_text)
        must_choose = request.tools and last.role == "user"
        if must_choose:
            first = await self._choose(request)
        elif request.calls_only:
            first = await self._call_or_nothing(request)
        else:
            first = await self._ask(request, on_text)
        calls = tuple(call for call in first.message.calls if call.name != TALK.name)
        if request.calls_only and not calls:
            return Completion(Message("assistant"), first.usage)
        if calls or not first.message.calls:
            return replace(first, message=replace(first.message, calls=calls))
        spoken = await self._speak(request, _NO_TOOL if must_choose else _SPEAK, on_text)
        return replace(spoken, usage=first.usage + spoken.usage)

    async def _choose(self, request: Request) -> Completion:
        """For a second choice the name is barred: leaving its tool out would lose the cache."""
        choose = partial(
            self._ask, request, None, tool_choice="required", parallel_tool_calls=False
        )
        first = await choose(logit_bias=[_EAGER])
        name = first.message.calls[0].name if first.message.calls else ""
        if name not in request.doubted:
            return first
        barred = [name.partition("_")[0], False]
        second = await choose(logit_bias=[_EAGER, barred], max_tokens=SECOND_CHOICE_TOKENS)
        others = [each for each in second.message.calls if each.name != name and not second.flaw]
        message = replace(first.message, calls=(*first.message.calls, *others))
        return replace(first, message=message, usage=first.usage + second.usage)

    async def _call_or_nothing(self, request: Request) -> Completion:
        async def interrupt(text: str) -> None:
            if text.strip():
                raise _Speaks

        try:
            return await self._ask(request, interrupt)
        except _Speaks:
            return Completion(Message("assistant"))

    async def _speak(self, request: Request, cue: str, on_text: OnText | None) -> Completion:
        talk = ToolCall(TALK.name, TALK.name, "{}")
        told = [Message("assistant", calls=(talk,)), Message("tool", cue, answers=talk.id)]
        request = replace(request, messages=[*request.messages, *told])
        return await self._ask(request, on_text, logit_bias=[[tag, False] for tag in _CALL_TAGS])

    async def _ask(
        self, request: Request, on_text: OnText | None, max_tokens: int = MAX_TOKENS, **how: Any
    ) -> Completion:
        if (kind := digest(max_tokens, how)) not in self._chats:
            chat = self._connect(max_tokens=max_tokens, settings={"temperature": 0, **how})
            await self._chats.setdefault(kind, chat).open(request)
        return await self._chats[kind].complete(request, on_text)


def _is_small_talk(message: str) -> bool:
    words = [word for word in words_in(message) if word not in MARKS]
    return any(
        each.words["greetings"].occur_in(words)
        and not each.words["beside_greetings"].removed_from(
            each.words["greetings"].removed_from(words)
        )
        for each in languages().values()
    )


def _with_talk(request: Request) -> Request:
    return replace(request, tools=[*request.tools, TALK]) if request.tools else request
