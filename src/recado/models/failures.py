"""What a server's error means: its cause, and whether asking again could help."""

import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from recado.models.protocol import ModelError

# Codes, not the word "billing": messages about plain rate limits link to the billing page too.
_SPENT = re.compile(
    r"insufficient_quota|credit[_ ]balance|spend_limit|usage_limit|billing_(?:not|hard|error)"
)
_OVERFLOW = re.compile(
    r"context[ _](?:length|size|window)|(?:prompt|input) (?:is )?too long|too many tokens", re.I
)
_INNER_STATUS = re.compile(r'"(?:code|status|status_code)": ?"?([45]\d\d)\b')
_PASSING = (200, 408, 409, 429)


def failure(status: int, body: bytes, headers: Mapping[str, str]) -> ModelError:
    """Classify an error by its status and its body, which may also come inside a 200."""
    text = body[:4000].decode(errors="replace")
    if status == 200 and (inner := _INNER_STATUS.search(text)):
        status = int(inner[1])
    detail = f"HTTP {status}: {text}"
    if b"tool_use_failed" in body:
        return ModelError("malformed", detail)
    if status == 402 or _SPENT.search(text):
        return ModelError("model_quota", f"the account is out of credit. {detail}")
    if status in (401, 403):  # The body is left out, since it often quotes part of the key.
        return ModelError("model_key", f"HTTP {status}: the API key is missing, wrong or barred")
    if status == 404:
        return ModelError("model_unknown", f"no such model or base_url. {detail}")
    if 300 <= status < 400:
        return ModelError("model_error", f"HTTP {status}: a redirect. Put its target in base_url")
    if status != 429 and _OVERFLOW.search(text):
        return ModelError("model_context", detail)
    advice = headers.get("X-Should-Retry")
    passing = advice == "true" if advice else status in _PASSING or status >= 500
    return ModelError("model_error", detail, retry_after=_wait(headers) if passing else None)


def _wait(headers: Mapping[str, str]) -> float:
    """The seconds that the server asks for, or 0."""
    for name, unit in (("Retry-After-Ms", 0.001), ("Retry-After", 1)):
        if re.fullmatch(r"\d+(?:\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    try:
        return max(
            parsedate_to_datetime(headers.get("Retry-After", "")).timestamp() - time.time(), 0
        )
    except (ValueError, OverflowError):
        return 0
