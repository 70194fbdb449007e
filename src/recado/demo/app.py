"""The demo's assistant, and the people who use it."""

from recado import Assistant, Limits, User
from recado.demo.tools import TOOLS
from recado.models import Model

INSTRUCTIONS = "You help the customers of a furniture shop. Answer in one or two short sentences."
_BUENOS_AIRES = "America/Argentina/Buenos_Aires"
USERS = {
    "ana": User("ana", "casa", locale="es-AR", timezone=_BUENOS_AIRES),
    "ben": User("ben", "casa", locale="en-GB", timezone="Europe/London"),
    "berg": User("ana", "nordic", locale="en", timezone="Europe/Stockholm"),
    "sol": User("sol", "casa", ["supervisor", "recado:operate"], "es-AR", _BUENOS_AIRES),
    "nils": User("nils", "nordic", ["supervisor", "recado:operate"], "en", "Europe/Stockholm"),
}


def build(model: str | Model = "local", store: str = "sqlite:///:memory:") -> Assistant:
    limits = Limits(proposals=1, seconds=300)  # A terminal has no buttons, and a laptop is slow.
    return Assistant(model, instructions=INSTRUCTIONS, tools=TOOLS, store=store, limits=limits)


assistant = build()
