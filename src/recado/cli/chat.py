"""The terminal client. Whatever a model or a tool wrote is printed as text, never as markup."""

import contextlib
import json
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping

from rich.console import Console
from rich.panel import Panel
from rich.text import Text as Styled

from recado import (
    Assistant,
    Call,
    Calling,
    Event,
    Proposal,
    RecadoError,
    Receipt,
    Reply,
    Text,
    User,
)
from recado.guards.answers import plain_answer
from recado.models import Local
from recado.proposals import UNSETTLED
from recado.text import visible

LINGER_SECONDS = 20.0  # How long piped input waits, at its end, for outcomes that aren't known.
_COLOURS = {"succeeded": "green", "uncertain": "yellow", "running": "yellow", "executing": "yellow"}
Command = Callable[[], None]


class Chat:
    def __init__(self, assistant: Assistant, user: User, conversation: str | None = None) -> None:
        self.assistant = assistant
        self.user = user
        self.conversation = conversation
        self.console = Console(highlight=False, soft_wrap=True)
        self.commands: Mapping[str, Command] = {}
        self._shown: list[str] | None = None
        self._states: dict[str, str] = {}  # Of each proposal, as last printed.
        self._speaking = threading.Lock()
        self._mid_line = False
        self._interactive = sys.stdin.isatty()
        self._typed = self._lines()

    def run(self, greet: Callable[[], None] = lambda: None) -> None:
        if isinstance(self.assistant.model, Local):
            self.assistant.model.fetch()  # Before the spinner: it draws progress bars.
        with contextlib.ExitStack() as stack:
            with Console(stderr=True).status("Starting…"):
                stack.enter_context(self.assistant.sync)
            greet()
            done = threading.Event()
            watcher = threading.Thread(target=self._watch, args=[done], daemon=True)
            watcher.start()
            stack.callback(watcher.join)
            stack.callback(done.set)
            for line in self._typed:
                with self._speaking:
                    self._handle(line)
            self._linger()

    def print(self, text: str, style: str = "") -> None:
        self._end_line()
        self.console.print(Styled(visible(text, keep="\n\t"), style))

    def show(self, event: Event) -> None:
        match event:
            case Text(text):
                # Indented, so that prose can't pass for a receipt, which starts at the margin.
                lines = visible(text, keep="\n\t").splitlines(keepends=True)
                self.console.print(
                    Styled(("" if self._mid_line else "  ") + "  ".join(lines)), end=""
                )
                self._mid_line = not text.endswith("\n")
            case Calling(tool, arguments):
                self.print(f"  → {tool} {json.dumps(arguments, ensure_ascii=False)[:200]}", "dim")
            case Call(tool, _, status) if status != "pending":
                self.print(f"  ← {visible(tool)}: {status}", "dim")
            case Receipt(id, state, text) if self._states.get(id) != state:
                self._states[id] = state
                self._box(text, state, _COLOURS.get(state, "red"))
            case Proposal():
                self._states[event.id] = event.state
                self._box(event.summary, "pending", "cyan")
            case Reply():
                self._end_line()
                self.conversation = event.conversation
                self._shown = [each.id for each in event.proposals] or None
                if event.stop_reason:
                    self.print(f"  (stopped: {event.stop_reason})", "dim")

    def _lines(self) -> Iterator[str]:
        if self._interactive:
            with contextlib.suppress(ImportError):
                import readline  # noqa: F401  (gives `input` editing and history)
        else:
            sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")  # type: ignore[union-attr]
        while True:
            try:
                line = input("> " if self._interactive else "").strip()
            except (EOFError, KeyboardInterrupt):
                self._mid_line = self._interactive
                self._end_line()
                return
            if line in ("/quit", "/exit"):
                return
            if line:
                if not self._interactive:
                    self.print(f"> {line[:500]}", "bold")
                yield line

    def _handle(self, line: str) -> None:
        word = line.split()[0]
        try:
            if word in self.commands:
                self.commands[word]()
            elif word == "/new":
                self.conversation = self._shown = None
            elif word.startswith("/"):
                self.print(f"Commands: {' '.join([*self.commands, '/new', '/quit'])}", "dim")
            else:
                self._ask(line)
        except KeyboardInterrupt:
            if not self._interactive:
                raise
            self.print("  (interrupted)", "dim")
        except RecadoError as error:
            self.print(f"Error: {error}", "red")

    def _ask(self, text: str) -> None:
        sync = self.assistant.sync
        for event in sync.stream(text, self.conversation, user=self.user, shown=self._shown):
            self.show(event)
        if isinstance(event, Reply):
            self._prompt(event)

    def _say(self, name: str) -> str:
        return self.assistant.actions.phrases.say(self.user, name)

    def _prompt(self, reply: Reply) -> None:
        """Several proposals are put to the user in turn, who may also answer "yes to all"."""
        own = [each for each in reply.proposals if each.confirmable]
        if len(own) < len(reply.proposals):
            self.print(self._say("awaiting"), "cyan")
        if len(own) == 1:
            if not reply.text.endswith((self._say("type_yes"), self._say("type_approve"))):
                self.print(self._say("confirm"), "cyan")
            return
        for proposal in own:
            self.print(f"{proposal.summary} {self._say('confirm')}", "cyan")
            answer = next(self._typed, "")
            if (yes := plain_answer(answer, self.user)) is None:
                if answer:
                    self._handle(answer)
                return
            decide = self.assistant.sync.approve if yes else self.assistant.sync.reject
            decided = decide(proposal.id, user=self.user)
            self._replay(decided)
            if decided.proposals:
                self._prompt(decided)
                return

    def _replay(self, reply: Reply) -> None:
        """Show a reply that wasn't streamed."""
        text = reply.text
        boxed: list[Receipt | Proposal] = [*reply.receipts, *reply.proposals]
        for each in boxed:
            text = text.replace(each.text if isinstance(each, Receipt) else each.summary, "", 1)
            self.show(each)
        if text.strip():
            self.show(Text(text.strip()))
        self.show(reply)

    def _watch(self, done: threading.Event) -> None:
        """Print receipts that come later: a reconciled effect, a supervisor's decision."""
        while not done.wait(0.5):
            with self._speaking, contextlib.suppress(RecadoError):
                self._catch_up(prompted=self._interactive)

    def _catch_up(self, *, prompted: bool) -> None:
        for id, state in list(self._states.items()):
            if state == "pending" or state in UNSETTLED:
                receipt = self.assistant.sync.receipt(id, user=self.user)
                if receipt.state == "superseded":
                    del self._states[id]
                elif receipt.state != state:
                    self._mid_line = prompted
                    self.show(receipt)
                    if prompted:
                        self.console.print("> ", end="")

    def _linger(self) -> None:
        deadline = time.monotonic() + (0 if self._interactive else LINGER_SECONDS)
        while UNSETTLED.intersection(self._states.values()) and time.monotonic() < deadline:
            time.sleep(0.1)

    def _box(self, text: str, title: str, colour: str) -> None:
        self._end_line()
        text = visible(text, keep="\n")
        if self.console.is_terminal:
            box = Panel(
                Styled(text), title=title, title_align="left", border_style=colour, expand=False
            )
            self.console.print(box, soft_wrap=False)
        else:
            self.console.print(Styled(f"[{title}] {text}"))

    def _end_line(self) -> None:
        if self._mid_line:
            self._mid_line = False
            self.console.print()
