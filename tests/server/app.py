"""An assistant for commands in other processes. Its write loses its answer when it is told to."""

from pathlib import Path

from recado import Assistant, Effect, User, anyone, read, write
from recado.testing import Scripted, call


@read(allow=anyone)
async def peek(secret: str) -> str:
    raise RuntimeError(secret)


@write(allow=anyone, confirm="Note {text}?")
def note(text: str) -> str:
    if "lose" in text:
        raise ConnectionResetError(text)
    return text


@note.reconcile
def find_note(effect: Effect) -> str | None:
    return "found" if Path("found").exists() else None


def by_header(request):
    return User(request.headers["x-user"]) if "x-user" in request.headers else None


def proposing(request):
    said = next(each.said for each in reversed(request.messages) if each.said)
    return [call("peek", secret=said), call("note", text=said)]


assistant = Assistant(
    Scripted(*[proposing] * 1000), tools=[peek, note], store="sqlite:///recado.db"
)
