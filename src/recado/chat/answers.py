"""A typed yes or no. Code matches it, never the model."""

import re

from recado.text import fold

_YES = (
    "yes|yeah|yep|yup|ok|okay|sure|confirm|confirmed|i confirm|approve|approved|go ahead|do it|"
    "correct|si|sip|confirmo|confirmar|confirmado|lo confirmo|dale|vale|de acuerdo|adelante|claro|"
    "claro que si|hacelo|hazlo|correcto|acepto|apruebo"
)
_NO = "no|nope|nah|reject|decline|don't|do not|never mind|rechazo|rechazar|mejor no|no confirmo"
_POLITE = "please|thanks|thank you|por favor|porfa|gracias"


def _only(initial: str, words: str) -> re.Pattern[str]:
    """An initial counts only by itself: in "y gracias" it is the Spanish for "and"."""
    return re.compile(rf"{initial}|(?:(?:{_POLITE}) )?(?:{words})(?: (?:{words}|{_POLITE})){{0,3}}")


_ANSWERS = ((True, _only("y", _YES)), (False, _only("n", _NO)))


def has_yes(message: str) -> bool:
    return re.search(rf"\b(?:{_YES})\b", fold(message)) is not None


def has_no(message: str) -> bool:
    return re.search(rf"\b(?:{_NO}|not|dont)\b", fold(message)) is not None


def plain_answer(message: str) -> bool | None:
    """None unless the whole message is a yes or a no. "¿Sí?", "si..." and "sí, hoy" are neither."""
    if len(message) > 60 or message.rstrip().endswith(("..", "…")):
        return None
    words = " ".join(re.sub(r"[.,!¡;]", " ", fold(message)).split())
    return next((answer for answer, pattern in _ANSWERS if pattern.fullmatch(words)), None)
