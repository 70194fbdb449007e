"""The demo's assistant, and the people who use it."""

from recado import Assistant, Escalation, Limits, User
from recado.demo.tools import TOOLS, call_a_person
from recado.models import Model

INSTRUCTIONS = "You help the customers of a furniture shop. Answer in one or two short sentences."
_BUENOS_AIRES = "America/Argentina/Buenos_Aires"
_STAFF = ["supervisor", "recado:operate", "recado:transcripts"]
USERS = {
    "ana": User("ana", "casa", locale="es-AR", timezone=_BUENOS_AIRES),
    "ben": User("ben", "casa", locale="en-GB", timezone="Europe/London"),
    "berg": User("ana", "nordic", locale="en", timezone="Europe/Stockholm"),
    "sol": User("sol", "casa", _STAFF, "es-AR", _BUENOS_AIRES),
    "nils": User("nils", "nordic", _STAFF, "en", "Europe/Stockholm"),
}


def _watched(issue: Escalation) -> None:
    """Whoever tries the demo is its staff too, and needs no telling."""


def build(
    model: str | Model = "local", store: str = "sqlite:///:memory:", *, staffed: bool = False
) -> Assistant:
    """Only the console is `staffed`: in a terminal nobody could answer a hand-off."""
    tools = [*TOOLS, call_a_person] if staffed else TOOLS
    limits = Limits(proposals=1, seconds=300)  # A terminal has no buttons, and a laptop is slow.
    return Assistant(
        model,
        instructions=INSTRUCTIONS,
        tools=tools,
        store=store,
        limits=limits,
        escalate=_watched if staffed else None,
    )


assistant = build()
