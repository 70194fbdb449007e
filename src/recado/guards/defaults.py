"""The guards that an assistant has."""

from recado.chat.guard import Guard
from recado.guards.clarify import Clarify
from recado.guards.consent import Consent
from recado.guards.review import Review
from recado.guards.small_model import SmallModel


def default_guards(*, reviews: bool, strict: bool) -> list[Guard]:
    """A template in strict mode is reviewed too, though it can cite nothing."""
    review = [Review(citations=not strict)] if reviews or strict else []
    return [Consent(), SmallModel(), Clarify(), *review]
