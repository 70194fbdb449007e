"""One assistant for every shop. `assistant.sync` opens it in each process, on first use."""

from django.conf import settings

from examples.django_shop.models import Shop
from examples.django_shop.tools import TOOLS
from recado import Assistant, User


def instructions(user: User) -> str:
    return f"You help the customers of {Shop.objects.get(slug=user.tenant).name}."


assistant = Assistant(
    settings.RECADO_MODEL, instructions=instructions, tools=TOOLS, store=settings.RECADO_STORE
)
