"""Getting one reply: which model is asked, with what, how often, and what that costs.

Only inference is ever repeated here. No call has run, since none runs before its reply is whole.
"""

import asyncio
import itertools
import logging
import random
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import lru_cache

from recado import spans
from recado.actions.available import AvailableTools
from recado.chat import prompt, refusals
from recado.chat.budget import REASKS
from recado.chat.guard import Guard, TurnView
from recado.chat.prose import Prose
from recado.chat.turn import Turn
from recado.errors import ConfigError
from recado.messages import Message, Usage
from recado.models.protocol import Completion, Model, ModelError, Request
from recado.models.routing import Progress, Router, require_prices
from recado.text import digest
from recado.tools.hooks import SUBJECT

log = logging.getLogger("recado")
RETRIES = 2
BACK_OFF = 0.5  # Seconds before the first retry. It doubles, less some jitter.
MAX_WAIT = 120  # A server that asks for more seconds than this isn't waited for,
SHORT_WAIT = 2  # or than this, if another model could answer meanwhile.
ROUTING_SECONDS = 10
TOKEN = 4  # Characters, roughly.
_digest = lru_cache(maxsize=256)(digest)
_cutting: set[str] = set()  # The origins of the models that have been warned of.


class Inference:
    """`prose` is that of the latest try. Once some of it is shown, there is no other try."""

    prose: Prose

    def __init__(
        self,
        turn: Turn,
        models: Model | Router,
        available: AvailableTools,
        guards: Sequence[Guard],
        view: Callable[[Model], TurnView],
        new_prose: Callable[[], Prose],
        *,
        streamed: bool,
    ) -> None:
        self._turn = turn
        self._models = models
        self._specs = available.specs
        self._guards = guards
        self._view = view
        self._new_prose = new_prose
        self._streamed = streamed
        self._instructions = prompt.system_prompt(turn.conversation.instructions or "")
        self._fixed_size = len(self._instructions) + available.size
        self._fingerprints = available.fingerprints
        self._failed: set[str] = set()
        self._bound: Model | None = None
        self._shrunk = False
        self._uncounted = 0  # The tokens by which the last prompt exceeded our estimate.

    async def complete(self) -> tuple[Completion, Model]:
        """Raises `ModelError` if no model answers, and `Spent` if none may be asked."""
        given, self.prose = self._models, self._new_prose()
        models = await self._lineup(given) if isinstance(given, Router) else [given]
        while True:
            model = models.pop(0)
            try:
                async with given.using(model) if isinstance(given, Router) else nullcontext():
                    completion = await self._persist(model, last=not models)
            except ModelError as error:
                log.error("Model %r failed: %s", model.name, error)
                if error.reason == "model_refused":
                    self._turn.history.add(refusals.MARK)
                if self.prose.text or not models:
                    raise
            else:
                if completion.flaw not in ("refused", "filtered"):
                    return completion, model
                # A filter that cut a reply had let the prompt through.
                prompt_refused = completion.flaw == "refused" or not completion.message.text
                last_try = self._turn.budget.flaws >= REASKS
                if last_try or (models and prompt_refused):
                    self._turn.history.add(refusals.MARK)
                if self.prose.text or not models:
                    return completion, model
                self.prose = self._new_prose()
            self._failed.add(model.origin)

    async def _lineup(self, router: Router) -> list[Model]:
        """One that failed in this turn goes last: each switch costs a cache and its reasoning."""
        turn, picked = self._turn, router.order
        if router.route:
            invalid = sum(c.status in ("invalid_arguments", "unknown_tool") for c in turn.calls)
            so_far = (turn.budget.model_calls, turn.budget.setbacks + invalid)
            progress = Progress(turn.history.asked, turn.conversation.id, *so_far)
            try:
                picked = await turn.runtime.runner.call(
                    router.route, turn.user, {SUBJECT: progress}, ROUTING_SECONDS
                )
            except ConfigError:
                raise
            except Exception:
                log.exception("The routing function failed.")
                raise ModelError("model_error", "no model was picked") from None
        models = router.lineup(picked)
        for model in models if router.route else ():
            require_prices(model, turn.runtime.limits)
        return sorted(models, key=lambda model: model.origin in self._failed)

    async def _persist(self, model: Model, *, last: bool) -> Completion:
        """Ask one model until it answers, or until that is no use."""
        retries, history, forgot = itertools.count(), self._turn.history, False
        while True:
            try:
                return await self._ask(model, last=last)
            except ModelError as error:
                if self.prose.text:
                    again = False
                elif error.reason == "model_context":
                    again, self._shrunk = not self._shrunk and history.shrink(), True
                elif error.reason == "model_reasoning":
                    again, forgot = not forgot and history.forget_reasoning(), True
                else:
                    again = await self._waited(error, next(retries), last=last)
                if not again:
                    raise
                log.info("Model %r is asked again: %s", model.name, error)

    async def _waited(self, error: ModelError, retries: int, *, last: bool) -> bool:
        if error.retry_after is None or retries >= RETRIES:
            return False
        pause = error.retry_after or BACK_OFF * 2**retries * random.uniform(0.75, 1)
        if pause > min(MAX_WAIT if last else SHORT_WAIT, self._seconds_left()):
            return False
        await asyncio.sleep(pause)
        return True

    def _seconds_left(self) -> float:
        timer = self._turn.lease.timer
        deadline = timer.when() if timer else None
        return MAX_WAIT if deadline is None else deadline - asyncio.get_running_loop().time()

    async def _ask(self, model: Model, *, last: bool) -> Completion:
        """One request: budgeted before, and counted, audited and traced after."""
        turn, (request, estimate) = self._turn, await self._request(model)
        began = time.monotonic()
        with spans.span("chat", model.name, client=True) as span:
            span.set(
                {
                    "gen_ai.provider.name": model.provider,
                    "gen_ai.request.model": model.name,
                    "gen_ai.conversation.id": turn.conversation.id,
                }
            )
            span.prompt(request.instructions, request.messages)
            try:
                on_text = self.prose.feed if self._streamed else None
                asked = model.complete(request, on_text) if last else self._in_time(model, request)
                completion = await asked
            except ModelError as error:
                turn.audit("model", f"{model.name}: {error.reason}", began=began)
                self.prose = self.prose if self.prose.text else self._new_prose()
                raise
            except asyncio.CancelledError:  # It is billed all the same, so hanging up isn't free.
                heard = Completion(Message("assistant", self.prose.text))
                self._charge(model, "cancelled", _accounted(heard, model, estimate), began)
                raise
            usage = _accounted(completion, model, estimate)
            finish = completion.flaw or ("tool_calls" if completion.message.calls else "stop")
            span.set(
                {
                    "gen_ai.usage.input_tokens": usage.input_tokens,
                    "gen_ai.usage.output_tokens": usage.output_tokens,
                    "gen_ai.usage.cache_read.input_tokens": usage.cache_read_tokens,
                    "gen_ai.usage.cache_creation.input_tokens": usage.cache_write_tokens,
                    "gen_ai.usage.reasoning.output_tokens": usage.reasoning_tokens,
                    "gen_ai.response.finish_reasons": [finish],
                    "gen_ai.response.id": completion.id,
                    "gen_ai.response.model": completion.model,
                }
            )
            span.answer(completion.message, finish)
        self._uncounted = max(usage.input_tokens - estimate, 0)
        self._charge(model, finish, usage, began)
        return completion

    def _charge(self, model: Model, finish: str, usage: Usage, began: float) -> None:
        self._turn.budget.usage += usage
        self._turn.audit("model", f"{model.name}: {finish}", began=began, usage=usage)

    async def _request(self, model: Model) -> tuple[Request, int]:
        """With an estimate of its tokens."""
        turn, history = self._turn, self._turn.history
        if model is not self._bound:
            self._bound = model
            history.bind(
                _digest(model.origin, self._fingerprints, self._instructions),
                # As format 0001 has it. With no provider in it, it matches a lone model only.
                former=_digest(self._models.name, self._fingerprints),
            )
        if model.history_size and history.size > model.history_size:
            if model is not self._models:  # The others may have room for all of it.
                history = history.copy()
            history.fit(model.history_size, results=True)
        estimate = (self._fixed_size + history.size) // TOKEN
        room = await turn.allowance.room(
            estimate + self._uncounted, model, has_news=bool(turn.reported)
        )
        messages = refusals.without_refused(history.messages)
        request = Request(self._instructions, self._specs, messages, room)
        view = self._view(model)
        for guard in self._guards:
            request = guard.before_model(view, request)
        return request, estimate

    async def _in_time(self, model: Model, request: Request) -> Completion:
        """A model that hangs must leave time for the next, unless the user is already reading."""

        async def hear(text: str) -> None:
            await self.prose.feed(text)
            if patience.when() is not None and not patience.expired() and self.prose.text:
                patience.reschedule(None)

        seconds = self._seconds_left() / 2
        try:
            async with asyncio.timeout(seconds) as patience:
                return await model.complete(request, hear if self._streamed else None)
        except TimeoutError:
            # Late in a turn, so short a wait says nothing about the provider.
            fair = seconds > self._turn.runtime.limits.seconds / 4
            reason = "model_unreachable" if fair else "model_error"
            raise ModelError(reason, f"no reply in {seconds:.1f} s") from None


def _accounted(completion: Completion, model: Model, estimate: int) -> Usage:
    """A server that reports no usage mustn't escape the limits, so then it is estimated."""
    usage = completion.usage
    if estimate > 4096 and 0 < usage.input_tokens < estimate // 2 and model.origin not in _cutting:
        _cutting.add(model.origin)
        log.warning(
            "Model %r read %d tokens of a prompt of about %d. If its server cuts prompts, as "
            "Ollama does, give it a larger context or lower history_size.",
            *(model.name, usage.input_tokens, estimate),
        )
    if not (usage.input_tokens and usage.output_tokens):
        sent, made = usage.input_tokens, usage.output_tokens
        made = made or completion.message.size // TOKEN
        usage = replace(usage, input_tokens=sent or estimate, output_tokens=made)
    if usage.cost is None and (price := model.price_at(usage.input_tokens)):
        return replace(usage, cost=price.of(usage))
    return usage
